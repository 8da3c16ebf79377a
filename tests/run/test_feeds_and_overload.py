"""`live --feed`, and more frames than there is time for."""

import json
import signal
import subprocess
import time

import pytest
import zmq
from hypothesis import given
from hypothesis import strategies as st
from running import PROMISE_S, decisions

from streamrec.run.items import thinned
from streamrec.run.names import Names

SLOW_MODEL = """
import time
from streamrec.backends.onnx import OnnxBackend
embed = OnnxBackend.embed
OnnxBackend.embed = lambda self, x: time.sleep(5 / 15) or embed(self, x)
"""
FRESH_S = 2


class Estimator:
    """Another program's pose publisher, with nothing but pyzmq."""

    def __init__(self, frames):
        self.socket = zmq.Context.instance().socket(zmq.XPUB)
        self.socket.linger, self.socket.sndhwm, self.socket.rcvtimeo = 0, 0, 60_000
        self.socket.bind("tcp://127.0.0.1:*")
        self.endpoint = self.socket.last_endpoint.decode()
        self._people = [[{"joints": frame.joints[0].tolist()}] for frame in frames]

    def subscribed(self):
        while not self.socket.recv().startswith(b"\x01"):
            pass

    def send(self, indices, source="door", **fields):
        for index in indices:
            people = self._people[index % len(self._people)]
            body = {"t": index / 30, "seq": index, "layout": "body-13", "people": people} | fields
            self.socket.send_multipart([f"pose/{source}/".encode(), json.dumps(body).encode()])

    def play(self, indices, **fields):
        """Not in one burst, of which a busy machine would classify only the last frame."""
        for index in indices:
            self.send([index], **fields)
            time.sleep(1 / 60)


@pytest.fixture
def estimator(figure):
    made = Estimator(figure)
    yield made
    made.socket.close()


def counted(run, source, captured):
    run.until(lambda: run.source(source).get("captured", 0) >= captured)
    assert run.source(source)["captured"] == captured
    return run.source(source)


def test_capture_machines_feed_one_recognizer_with_keys(
    start, command, eager, recording, figure, free_endpoint, tmp_path
):
    subprocess.run([*command, "keys", "door", "yard", "server"], cwd=tmp_path, check=True)
    path, machines, feeds = recording("cam0", figure[:90]), [], []
    for name in ("door", "yard"):
        endpoint = free_endpoint()
        playing = "replay", path, "--publish-poses", "--wait-for-subscriber", "--speed", "3"
        keys = "--key", f"{name}.key_secret", "--allow", "server.key"
        machines.append(start(*playing, "--bind", endpoint, *keys, *eager, cwd=tmp_path))
        feeds += "--feed", endpoint, "--server-key", f"{name}.key"
    run = start("live", "--key", "server.key_secret", *feeds, *eager, cwd=tmp_path)
    assert [machine.finish() for machine in machines] == [0, 0]
    for source in ("cam0", "cam0-2"):
        offline = run.reaches(source, "offline")
        assert offline["used"] == 90
        if not offline["skipped"] + machines[0].source("cam0")["skipped"]:
            assert decisions(run.messages, source) == decisions(machines[0].messages) != []
    assert "no publisher answers" in run.reaches("feed0", "offline")["error"]
    assert run.stop() == 0


def test_a_feed_counts_what_is_malformed_huge_or_lost_and_carries_on(start, eager, estimator):
    run = start("live", "--feed", estimator.endpoint, *eager)
    estimator.subscribed()
    estimator.send(range(40))
    counted(run, "door", 40)
    for body in (b"{", b"\xff", b"[]", b'{"layout":"body-13","people":[{"joints":[[1]]}]}'):
        estimator.socket.send_multipart([b"pose/door/", body])
    estimator.socket.send(b"pose/")
    estimator.send([44], layout="unheard-of")
    estimator.send(range(50, 60))
    door = counted(run, "door", 60)
    assert (door["used"], door["bad"], door["dropped"]) == (50, 5, 10)
    estimator.socket.send_multipart([b"pose/door/", b" " * 2**23])
    estimator.subscribed()
    assert "larger than the limit" in counted(run, "feed0", 2)["warning"]
    estimator.play(range(60, 100))
    counted(run, "door", 100)
    event = run.open_event("door")
    estimator.play(range(60), run="another")
    assert run.end_of(event)["reason"] in ("source_restarted", "source_offline")
    assert run.end_of(run.open_event("door"), PROMISE_S)["reason"] == "source_offline"
    assert run.stop() == 0
    assert len(run.errors) < 10


def test_a_feed_that_repeats_one_frame_goes_offline(start, eager, estimator):
    run = start("live", "--feed", estimator.endpoint, *eager)
    estimator.subscribed()
    estimator.play(range(60))
    event = run.open_event("door")
    run.until(lambda: estimator.send([59]) or run.source("door").get("state") == "offline")
    assert run.end_of(event)["reason"] == "source_offline"
    assert run.source("door")["bad"] > 0


def test_a_flood_is_counted_and_spares_the_other_sources(start, estimator):
    run = start("live", "--feed", estimator.endpoint)
    estimator.subscribed()
    estimator.send([0], "flood")
    estimator.send([0], "calm")
    counted(run, "calm", 1)
    for index in range(1, 31):
        estimator.send(range(index * 500 - 499, index * 500 + 1), "flood")
        estimator.send([index], "calm")
    flood = counted(run, "flood", 15_001)
    assert flood["dropped"] > 5000
    assert counted(run, "calm", 31)["dropped"] == 0
    assert run.stop() == 0


def test_sources_beyond_the_limit_are_refused(start, estimator):
    run = start("live", "--feed", estimator.endpoint)
    estimator.subscribed()

    def refused():
        for index in range(1100):
            estimator.send([0], f"source-{index}", people=[])
        time.sleep(0.3)
        return "the limit is 1024" in (run.source("feed0").get("warning") or "")

    run.until(refused)
    assert max(len(status["sources"]) for status in run.of("status")) == 1024 + 1
    assert run.stop() == 0
    assert len(run.messages[-1]["sources"]) == 1024 + 1


def lags(run, speed):
    first, *rest = run.of("prediction")
    return [p["wall"] - first["wall"] - (p["t"] - first["t"]) / speed for p in rest]


def test_a_slow_model_sees_every_frame_and_stays_fresh(start, recording, figure):
    run = start("replay", recording("a", figure[:120]), patch=SLOW_MODEL)
    assert run.finish() == 0
    source = run.source("a")
    assert (source["used"], source["dropped"]) == (120, 0)
    assert source["skipped"] > 30
    assert source["skipped"] + len(run.of("prediction")) in (60, 61)
    assert source["latency_ms"] > 300
    assert max(lags(run, 1)) < FRESH_S


def test_a_video_too_fast_for_pose_estimation_drops_and_counts(start, data):
    video = data / "videos" / "kth" / "person01_jogging_d1.mp4"
    run = start("replay", video, "--speed", "40")
    assert run.finish() == 0
    source = run.source(video.name)
    assert source["captured"] == 249
    assert 0 < source["dropped"] < 249


def test_a_file_too_fast_to_use_drops_and_counts(start, recording, figure):
    path = recording("a", figure * 10, [index / 30 for index in range(5000)])
    run = start("replay", path, "--speed", "10000")
    assert run.finish() == 0
    assert run.source("a")["captured"] == 5000
    assert run.source("a")["dropped"] > 0


def test_a_suspended_run_catches_up_at_once_and_blames_no_capture_process(start, camera):
    run = start("live", "--camera", camera.url)
    run.next("prediction")
    for number, pause in [(signal.SIGSTOP, 3), (signal.SIGCONT, 0)]:
        for process in run.family():
            process.send_signal(number)
        time.sleep(pause)
    run.until(lambda: run.of("prediction")[-1]["t"] > 3.5 and lags(run, 1)[-1] < 1)
    assert run.stop() == 0
    assert run.source("cam0")["restarts"] == 0


@given(st.integers(0, 300), st.integers(0, 300))
def test_thinning_keeps_the_newest_in_order(count, keep):
    kept = list(thinned(range(count), keep))
    assert kept == sorted(set(kept))
    assert len(kept) == min(count, keep)
    assert not kept or kept[-1] == count - 1


@given(st.lists(st.sampled_from(["a", "a-2", "a-3", "b", None]), max_size=30))
def test_no_two_sources_share_a_name(wishes):
    names, held = Names(), []
    for wish in wishes:
        if wish:
            held.append(names.claim(wish))
        elif held:
            names.release(held.pop(0))
        assert len(names) == len(set(held)) == len(held)
