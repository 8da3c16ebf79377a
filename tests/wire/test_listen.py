import json
import os
import pty
import signal
import subprocess

import pytest
from wire_samples import end, prediction, start, status

from streamrec import Keys
from streamrec.wire.keys import make_keys
from streamrec.wire.publisher import Publisher


@pytest.fixture
def listen(command, stack):
    def run(publisher, *options, stdout=subprocess.PIPE):
        arguments = [*command, "listen", "--connect", publisher.endpoint, *options]
        process = subprocess.Popen(arguments, stdout=stdout, stderr=subprocess.PIPE, text=True)
        stack.enter_context(process)
        stack.callback(process.kill)
        assert publisher.wait_for_subscriber(60)
        return process

    return run


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_pipe_gets_the_json_of_the_wanted_topics(publisher, listen, stop):
    process = listen(publisher, "--topic", "event/wave/", "--topic", "event/clap/")
    publisher.publish([status(), prediction(), start(), start(2, "kick"), start(3, "clap")])
    lines = [json.loads(process.stdout.readline()) for _ in range(2)]
    assert [(line["label"], line["run"]) for line in lines] == [
        ("wave", publisher.run),
        ("clap", publisher.run),
    ]
    process.send_signal(stop)
    out, errors = process.communicate(timeout=20)
    assert (out, process.returncode, "Traceback" in errors) == ("", 0, False)


def test_a_terminal_gets_short_harmless_lines(publisher, listen, stack):
    screen, terminal = pty.openpty()
    listen(publisher, stdout=terminal)
    os.close(terminal)
    publisher.publish([start(source="\x1b[2J\x9b"), prediction(), status()])
    lines = stack.enter_context(os.fdopen(screen))
    assert [lines.readline().strip() for _ in range(3)] == [
        "1.00 s  ?[2J?  person 1  wave  start (score 0.90)",
        "0.00 s  cam0  person 1  none 1.00",
        "status  running, onnx back end",
    ]


def test_it_reports_a_restart_and_the_stale_event(publisher, listen):
    process = listen(publisher, "--topic", "event/")
    publisher.publish([start()])
    process.stdout.readline()
    publisher.close()
    with Publisher(publisher.endpoint) as second:
        assert second.wait_for_subscriber(60)
        second.publish([status()])
    notices = []
    while not notices or "restarted" not in "".join(notices) or "wave  end" not in "".join(notices):
        notices.append(process.stderr.readline())
        assert notices[-1].startswith("streamrec: ")


def test_with_keys_and_a_reader_that_leaves(listen, stack, tmp_path):
    (server, server_secret), (client, client_secret) = (make_keys(tmp_path / n) for n in "ab")
    keys = Keys.load(server_secret, allow=[client])
    publisher = stack.enter_context(Publisher("tcp://127.0.0.1:*", keys=keys))
    process = listen(publisher, "--key", client_secret, "--server-key", server)
    publisher.publish([start()])
    assert json.loads(process.stdout.readline())["label"] == "wave"
    process.stdout.close()
    publisher.publish([end()])
    assert process.wait(20) == 0
    assert "Traceback" not in process.stderr.read()
