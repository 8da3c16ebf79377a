"""Real input and the default model, to a subscriber that has nothing but pyzmq."""

import json
import re
import shutil
import subprocess

import numpy as np
import pytest
import zmq
from running import DEADLINE_S, Running, assert_events_are_paired, matching

from streamrec.skeleton import Frame
from streamrec.sources.figure import DEMO_ACTIONS
from streamrec.sources.files import read_frames

KARD = {"a02_s07_e01": "wave", "a13_s07_e01": "clap", "a09_s07_e01": "kick", "a12_s07_e01": "bend"}


@pytest.fixture
def subscribe():
    """Gives an iterator over an endpoint's messages, up to the last status."""
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.linger, socket.rcvtimeo = 0, DEADLINE_S * 1000

        def subscribe(endpoint):
            socket.subscribe(b"")
            socket.connect(endpoint)
            message = {}
            while message.get("state") != "stopped":
                topic, body = socket.recv_multipart()
                message = json.loads(body)
                yield message | {"topic": topic.decode()}

        yield subscribe


def starts(messages, source):
    return matching(messages, "event", phase="start", source=source)


def labels(messages, source):
    return [event["label"] for event in starts(messages, source)]


def test_videos_and_a_skeleton_file_reach_a_subscriber(
    start, subscribe, free_endpoint, data, cases
):
    expected = {data / "kard" / "video" / f"{clip}.mp4": label for clip, label in KARD.items()}
    expected[cases / "wave.skeleton"] = "wave"
    endpoint = free_endpoint()
    run = start("replay", *expected, "--fast", "--wait-for-subscriber", "--bind", endpoint)
    messages = list(subscribe(endpoint))
    assert run.finish() == 0
    assert_events_are_paired(messages)
    assert [{k: m[k] for k in m if k != "topic"} for m in messages] == run.messages
    for path, label in expected.items():
        assert [e["topic"] for e in starts(messages, path.name)] == [f"event/{label}/{path.name}/"]


def test_a_network_camera_reaches_a_late_subscriber(start, subscribe, free_endpoint, camera):
    endpoint = free_endpoint()
    run = start("live", "--camera", camera.url, "--bind", endpoint)
    assert run.open_event("cam0")["label"] == "wave"
    messages = subscribe(endpoint)
    status = next(message for message in messages if message.get("open_events"))
    assert status["open_events"][0]["label"] == "wave"
    assert status["sources"]["cam0"]["people"] == 1
    assert run.stop() == 0
    assert "event/wave/cam0/" in [message["topic"] for message in messages]


def test_the_demo_prints_its_actions(command):
    arguments = [*command, "demo", "--fast", "--bind", "tcp://127.0.0.1:*"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert re.findall(r"(\w+) +start", done.stdout) == list(DEMO_ACTIONS)
    assert done.stderr.startswith("streamrec: onnx back end, publishing on tcp://127.0.0.1:")


def test_the_frame_rate_changes_no_event(start, recording, cases):
    frames, rng = list(read_frames(cases / "wave.skeleton")), np.random.default_rng(0)
    paths = []
    for rate in (10, 15, 30, 60):
        times = np.arange(0, frames[-1].t - 0.1, 1 / rate)
        times = (times + rng.uniform(0, 0.4 / rate, len(times)))[rng.random(len(times)) > 0.1]
        shown = [Frame(t, frames[0].layout, frames[round(t * 30)].poses) for t in times]
        paths.append(recording(str(rate), shown))
    run = start("replay", *paths, "--fast")
    assert run.finish() == 0
    assert [labels(run.messages, path.name) for path in paths] == [["wave"]] * 4
    assert not any(run.source(path.name)["warning"] for path in paths)


def test_a_video_run_connects_to_nothing_beyond_loopback(start, waving_video, tmp_path):
    """Native libraries connect where Python cannot see it, so this watches the system calls."""
    if not shutil.which("strace") or subprocess.run(["strace", "-o/dev/null", "true"]).returncode:
        pytest.skip("needs strace, and the right to use it")
    calls = "trace=bind,connect,sendto,sendmsg,sendmmsg"
    strace = ["strace", "-f", "--seccomp-bpf", "-s0", "-e", calls, "-o", tmp_path / "calls"]
    run = start("replay", waving_video, "--fast", before=strace)
    assert run.finish() == 0
    assert run.of("prediction")
    addressed = [
        line for line in (tmp_path / "calls").read_text().splitlines() if "AF_INET" in line
    ]
    assert len(addressed) == 1
    assert "bind(" in addressed[0]


@pytest.fixture(scope="module")
def played(command, cases):
    """All the awkward files that are whole, in one run."""
    paths = [p for p in cases.glob("*.skeleton") if p.stem not in ("truncated", "absurd_count")]
    run = Running([*command, "replay", *paths, "--fast", "--jsonl=-", "--bind=tcp://127.0.0.1:*"])
    try:
        assert run.finish() == 0
        return run
    finally:
        run.kill()


@pytest.mark.parametrize("case", ["wave", "late_entry", "holes", "ghost_first", "id_changes"])
def test_one_person_waves(played, case):
    source = f"{case}.skeleton"
    assert labels(played.messages, source) == ["wave"]
    if case != "ghost_first":
        assert len({p["person"] for p in played.of("prediction", source=source)}) == 1


def test_a_late_entry_waves_that_much_later(played):
    early, late = (starts(played.messages, f"{c}.skeleton")[0] for c in ("wave", "late_entry"))
    assert late["t"] - early["t"] == pytest.approx(1 / 3, abs=0.1)


def test_three_bodies_are_a_waver_a_clapper_and_a_ghost(played):
    events = starts(played.messages, "three_bodies.skeleton")
    acts = sorted({(event["label"], event["person"]) for event in events})
    assert [label for label, _ in acts] == ["clap", "wave"]
    assert acts[0][1] != acts[1][1]


def test_nobody_gives_no_prediction(played):
    assert not played.of("prediction", source="nobody.skeleton")
    assert played.source("nobody.skeleton")["state"] == "ended"


@pytest.mark.parametrize(("case", "whole_frames"), [("truncated", 30), ("absurd_count", 2)])
def test_the_whole_frames_of_a_broken_file_play(start, cases, case, whole_frames):
    run = start("replay", cases / f"{case}.skeleton", "--fast")
    assert run.finish() == 1
    assert run.source(f"{case}.skeleton")["used"] == whole_frames
    assert run.of("prediction")
    assert re.search(rf"{case}\.skeleton, line \d+", run.errors[-1])
