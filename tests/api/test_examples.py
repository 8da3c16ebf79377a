"""Each example, and each program in docs/python.md, runs against the real command."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from streamrec.sources.figure import DEMO_ACTIONS

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
PROGRAMS = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.S)


@pytest.fixture
def start():
    """Call it to start a process, whose lines can be read, and which ends with the test."""
    with ExitStack() as stack:

        def run(*arguments, **options):
            process = subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, **options)
            stack.callback(stack.enter_context(process).kill)
            return process.stdout

        yield run


@pytest.fixture
def demo(command, start, free_endpoint):
    """The endpoint of a demo that plays once its first subscriber is there."""
    endpoint = free_endpoint()
    options = ["--fast", "--wait-for-subscriber", "--publish-poses", "--bind", endpoint]
    start(*command, "demo", *options)
    return endpoint


def lines_until(output, last):
    lines = []
    while last not in lines:
        lines.append(output.readline().strip())
        assert lines[-1], f"it ended after {lines}"
    return lines


def expect_the_first_action(output):
    wanted = [f"person 1: {DEMO_ACTIONS[0]} {phase}" for phase in ("start", "end")]
    assert [output.readline().strip() for _ in wanted] == wanted


def test_the_pyzmq_subscriber(start, demo):
    expect_the_first_action(start(sys.executable, EXAMPLES / "subscribe.py", demo))


def test_the_node_subscriber(start, demo, tmp_path):
    if not (shutil.which("node") and shutil.which("npm")):
        pytest.skip("needs Node.js and npm")
    quiet = ["--no-audit", "--no-fund", "--no-update-notifier", "--prefer-offline"]
    subprocess.run(["npm", "install", "--prefix", tmp_path, *quiet, "zeromq@6"], check=True)
    expect_the_first_action(start("node", shutil.copy(EXAMPLES / "subscribe.mjs", tmp_path), demo))


def test_a_wave_triggers_a_command(start, demo):
    echo = [sys.executable, "-c", "import sys; print(sys.argv[1])", "$hello; there"]
    output = start(sys.executable, EXAMPLES / "wave_trigger.py", "--connect", demo, *echo)
    assert output.readline() == "$hello; there\n"


def test_repetitions_are_counted(start, demo):
    output = start(sys.executable, EXAMPLES / "count_reps.py", demo)
    lines = lines_until(output, "person 1: squat x 1")
    assert [line for line in lines if "jacks" in line][-1] == "person 1: jumping_jacks x 3"


def test_joints_from_another_estimator_are_recognized(command, start, free_endpoint):
    feed = free_endpoint()
    start(sys.executable, EXAMPLES / "feed_joints.py", feed)
    output = start(*command, "live", "--feed", feed, "--bind", free_endpoint(), "--jsonl", "-")
    messages = (m for m in map(json.loads, output) if m["type"] != "status")
    first = next(m for m in messages if m["type"] == "event" or m["t"] > 60)
    assert (first["type"], first["label"], first["source"]) == ("event", "wave", "mine")


@pytest.mark.parametrize("program", PROGRAMS, ids=range(len(PROGRAMS)))
def test_the_programs_in_the_manual_see_a_wave(request, start, cases, program):
    if "Subscriber" in program:
        program = program.replace("tcp://127.0.0.1:5556", request.getfixturevalue("demo"))
    program = program.replace('"clip.mp4"', repr(str(cases / "wave.skeleton")))
    assert "wave" in start(sys.executable, "-u", "-c", program).readline()
