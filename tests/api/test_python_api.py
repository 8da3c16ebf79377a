import subprocess
import sys
from contextlib import closing
from itertools import islice

import psutil
import pytest

import streamrec
from streamrec import Event, InputError, Prediction, Recognizer, watch
from streamrec.api import _file_or_camera
from streamrec.sources.figure import demo_frames
from streamrec.sources.recording import Recorder


def phases(results):
    return [(r.label, r.phase) for r in results if isinstance(r, Event)]


def test_every_export_resolves_and_the_import_is_light():
    assert all(getattr(streamrec, name).__name__ == name for name in dir(streamrec))
    assert not hasattr(streamrec, "Nothing")
    heavy = "{'numpy', 'zmq', 'onnxruntime', 'cv2', 'torch'} & set(sys.modules)"
    code = f"import sys, streamrec; print({heavy}); streamrec.Subscriber; print(sorted({heavy}))"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.splitlines() == ["set()", "['numpy', 'zmq']"]


def test_watching_a_file_equals_pushing_its_frames(tmp_path):
    frames, recognizer = list(islice(demo_frames(), 100)), Recognizer()
    with Recorder(tmp_path / "demo.joints") as recorder:
        for frame in frames:
            recorder.add(frame, "demo.joints")
    pushed = [result for frame in frames for result in recognizer.push(frame, "demo.joints")]
    pushed += recognizer.end("demo.joints")
    assert list(watch(str(tmp_path / "demo.joints"))) == pushed
    assert phases(pushed) == [("wave", "start"), ("wave", "end")]


def test_a_file_that_breaks_ends_its_events_before_the_error(cases, tmp_path):
    whole = (cases / "wave.skeleton").read_bytes()
    (tmp_path / "cut.skeleton").write_bytes(whole[: len(whole) * 3 // 5])
    results = []
    with pytest.raises(InputError, match=r"cut\.skeleton"):
        for result in watch(tmp_path / "cut.skeleton"):
            results.append(result)
    assert phases(results) == [("wave", "start"), ("wave", "end")]
    assert results[-1].reason == "source_failed"


def test_leaving_the_loop_over_a_video_leaves_no_process(data):
    before = psutil.Process().children()
    with closing(watch(data / "kard" / "video" / "a03_s01_e01.mp4")) as results:
        first = next(results)
        assert len(psutil.Process().children()) == len(before) + 1
    assert (type(first), first.source) == (Prediction, "a03_s01_e01.mp4")
    assert psutil.Process().children() == before


def test_what_is_a_camera(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "7").touch()
    cameras, files = [0, 7, "1", "/dev/video0", "rtsp://127.0.0.1/a"], ["7", "a.mp4", tmp_path]
    kinds = [isinstance(_file_or_camera(source), str) for source in cameras + files]
    assert kinds == [True] * 5 + [False] * 3
