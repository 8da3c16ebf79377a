import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
import zmq
from wire_samples import end, prediction, received, start, status

from streamrec.errors import InputError, SetupError
from streamrec.wire import publisher as publisher_module
from streamrec.wire.endpoints import is_local
from streamrec.wire.publisher import Publisher

ANY_PORT = "tcp://127.0.0.1:*"
SMALL_BUFFERS = {"rcvhwm": 10, "rcvbuf": 65536}


def test_topics_and_common_fields(publisher, subscribe):
    socket = subscribe(publisher)
    publisher.publish([prediction(), start(), prediction(), end(), status()])
    got = [received(socket) for _ in range(5)]
    assert [(topic, body["type"], body["seq"]) for topic, body in got] == [
        ("prediction/cam0/", "prediction", 0),
        ("event/wave/cam0/", "event", 0),
        ("prediction/cam0/", "prediction", 1),
        ("event/wave/cam0/", "event", 1),
        ("status/", "status", 0),
    ]
    assert {(body["v"], body["run"]) for _, body in got} == {(1, publisher.run)}
    assert got[0][1]["wall"] == pytest.approx(time.time(), abs=60)
    assert "reason" not in got[1][1]
    assert got[3][1]["reason"] == "finished"


@pytest.mark.parametrize(
    ("label", "source", "topic", "shown"),
    [
        ("wave/big", "a/b", "event/wave%2Fbig/a%2Fb/", "a/b"),
        ("挥手", '100% "%s"\n.mp4', 'event/挥手/100% "%s"\n.mp4/', '100% "%s"\n.mp4'),
        ("wave", "caf\udce9.mp4", "event/wave/caf?.mp4/", "caf?.mp4"),
    ],
)
def test_names_stay_text(publisher, subscribe, label, source, topic, shown):
    socket = subscribe(publisher)
    publisher.publish([start(label=label, source=source)])
    got, body = received(socket)
    assert (got, body["label"], body["source"]) == (topic, label, shown)


def test_a_busy_topic_keeps_its_count_among_endless_others(monkeypatch, stack, subscribe):
    monkeypatch.setattr(publisher_module, "MAX_TOPICS", 8)
    publisher = stack.enter_context(Publisher(ANY_PORT))
    socket = subscribe(publisher, "prediction/cam0/")
    for number in range(100):
        publisher.publish([prediction(), prediction(source=f"file{number}")])
    assert [received(socket)[1]["seq"] for _ in range(100)] == list(range(100))
    assert publisher._topic.cache_info().currsize == 8


def test_each_new_subscriber_is_noticed_once(publisher, subscribe):
    assert not publisher.wait_for_subscriber(0.05)
    subscribe(publisher, "status/")
    subscribe(publisher, "status/")
    assert not publisher.joined()


def test_a_stalled_subscriber_sees_a_gap_and_costs_nothing(publisher, subscribe):
    stalled, healthy = subscribe(publisher, **SMALL_BUFFERS), subscribe(publisher)
    batch, seqs, memory = [prediction(labels=100)] * 500, [], []
    for _ in range(60):
        publisher.publish(batch)
        seqs += [received(healthy)[1]["seq"] for _ in batch]
        memory.append(psutil.Process().memory_info().rss)
    assert seqs == list(range(30_000))
    assert memory[-1] - memory[15] < 10e6, "45 MB were published meanwhile"
    kept = []
    while not kept or kept[-1] < 30_000:
        if not stalled.poll(50):
            publisher.publish([prediction()])
            continue
        kept.append(received(stalled)[1]["seq"])
    assert len(kept) < 2 * publisher_module.QUEUE


@pytest.mark.parametrize(("lossless", "count"), [(False, 1500), (True, 6000)])
def test_a_slow_reader_gets_everything_up_to_the_close(subscribe, lossless, count):
    def read_slowly():
        time.sleep(0.3 * lossless)
        return [received(socket)[1]["seq"] for _ in range(count)]

    with ThreadPoolExecutor() as pool, Publisher(ANY_PORT, lossless=lossless) as publisher:
        socket = subscribe(publisher, **SMALL_BUFFERS)
        seqs = pool.submit(read_slowly)
        publisher.publish([prediction()] * count)
    assert seqs.result() == list(range(count))


def test_lossless_passes_over_a_subscriber_that_stopped(monkeypatch, subscribe, capsys):
    monkeypatch.setattr(publisher_module, "PATIENCE_S", 0.5)
    with Publisher(ANY_PORT, lossless=True) as publisher:
        subscribe(publisher, **SMALL_BUFFERS)
        healthy = subscribe(publisher, rcvhwm=0)
        publisher.publish([prediction()] * 6000)
        assert [received(healthy)[1]["seq"] for _ in range(6000)] == list(range(6000))
    assert 1 <= capsys.readouterr().err.count("stopped reading") <= 5


def test_hurry_ends_the_wait(monkeypatch, subscribe, capsys):
    monkeypatch.setattr(publisher_module, "PATIENCE_S", 1000)
    with Publisher(ANY_PORT, lossless=True) as publisher:
        subscribe(publisher, **SMALL_BUFFERS)
        threading.Timer(0.3, publisher.hurry).start()
        publisher.publish([prediction()] * 6000)
    assert not capsys.readouterr().err
    Publisher(publisher.endpoint).close()


def test_a_busy_port_gives_one_line_and_no_file(publisher, tmp_path):
    with pytest.raises(SetupError, match=r"^tcp://127.0.0.1:\d+ is in use: .*--bind$"):
        Publisher(publisher.endpoint, jsonl=tmp_path / "out.jsonl")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "bind", ["5556", "127.0.0.1:5556", "tcp://127.0.0.1", "tcp://127.0.0.1:99999", "ipc://", ""]
)
def test_a_mistyped_endpoint_is_refused(bind):
    with pytest.raises(InputError, match="tcp://HOST:PORT"):
        Publisher(bind)


def test_what_counts_as_this_machine():
    local = ["tcp://localhost:1", "tcp://127.0.0.2:1", "tcp://[::1]:1", "ipc:///run/a"]
    beyond = ["tcp://*:1", "tcp://0.0.0.0:1", "tcp://[::]:1", "tcp://eth0:1", "tcp://127.0.0.1.a:1"]
    assert [is_local(endpoint) for endpoint in local + beyond] == [True] * 4 + [False] * 5


def test_beyond_loopback_needs_keys_or_insecure(monkeypatch):
    monkeypatch.setattr(publisher_module, "is_local", lambda _: False)
    with pytest.raises(SetupError, match=r"--key and --allow.*--insecure"):
        Publisher(ANY_PORT)
    with Publisher(ANY_PORT, insecure=True) as publisher:
        assert publisher.socket.mechanism == zmq.NULL


def test_ipc_replaces_only_a_dead_socket(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes").write_text("mine")
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind("live")
    with Publisher("ipc://live"):
        for taken in ("ipc://notes", "ipc://live"):
            with pytest.raises(SetupError, match="in use"):
                Publisher(taken)
    assert Path("notes").read_text() == "mine"


def test_jsonl_holds_what_was_sent_and_keeps_earlier_runs(tmp_path, subscribe):
    path = tmp_path / "out.jsonl"
    path.write_text('{"v":1,"type":"cut sho')
    with Publisher(ANY_PORT, jsonl=path) as publisher:
        socket = subscribe(publisher)
        publisher.publish([start(), end()])
        sent = [socket.recv_multipart()[1] for _ in range(2)]
        assert path.read_bytes().splitlines() == [b'{"v":1,"type":"cut sho', *sent]


def test_jsonl_leaves_another_kind_of_file_alone(tmp_path):
    (path := tmp_path / "wave.skeleton").write_text("103\n")
    for wrong, why in [(path, "holds no messages"), (tmp_path / "no" / "a", "cannot write")]:
        with pytest.raises(InputError, match=why):
            Publisher(ANY_PORT, jsonl=wrong)
    assert path.read_text() == "103\n"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_events_can_still_end_after_the_disk_fills(subscribe):
    with Publisher(ANY_PORT, jsonl="/dev/full") as publisher:
        socket = subscribe(publisher)
        with pytest.raises(SetupError, match="No space left"):
            publisher.publish([start()])
        publisher.publish([end()])
        assert [received(socket)[1]["phase"] for _ in range(2)] == ["start", "end"]
