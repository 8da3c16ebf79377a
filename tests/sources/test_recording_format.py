import signal
import subprocess
import sys

import numpy as np
import pytest
from skeleton_files import pose, write_recording

from streamrec.errors import InputError
from streamrec.layouts import BODY_13, LAYOUTS
from streamrec.skeleton import Frame
from streamrec.sources.files import read_frames
from streamrec.sources.recording import Captured, Ended, Interrupted, Recorder, read_recording

WRITER = """
import os, resource, signal, sys
from pathlib import Path
from streamrec.errors import SetupError
from streamrec.skeleton import Frame
from streamrec.sources.recording import Recorder

if sys.argv[2] == "full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, resource.RLIM_INFINITY))
with Recorder(Path(sys.argv[1])) as recorder:
    try:
        for i in range(100):
            recorder.add(Frame.of(i, "body-13", [[1, 2, 3]] * 13), "cam0")
    except SetupError as error:
        print(i, error)
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        recorder.end("cam0", "error")
    else:
        os.kill(os.getpid(), signal.SIGKILL)
"""


def run_writer(path, fault):
    command = [sys.executable, "-B", "-c", WRITER, path, fault]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def test_sources_come_back_exactly_and_in_order(tmp_path):
    rng = np.random.default_rng(0)
    frames = [
        Frame(rng.random() * 1e7, layout, rng.random((n, len(layout.joints), 4), np.float32), ids)
        for layout in LAYOUTS.values()
        for n, ids in [(0, None), (1, None), (2, (2**70, -1))]
    ]
    with Recorder(tmp_path / "a") as recorder:
        for frame in frames:
            recorder.add(frame, frame.layout.name)
        recorder.interrupt("küche\n", "offline")
        recorder.end("body-13", "source_ended")
    *captured, gap, end = read_recording(tmp_path / "a")
    assert (gap, end) == (Interrupted("küche\n", "offline"), Ended("body-13", "source_ended"))
    for entry, frame in zip(captured, frames, strict=True):
        assert entry.source == frame.layout.name
        assert (entry.frame.t, entry.frame.layout) == (frame.t, frame.layout)
        assert entry.frame.ids == frame.ids
        np.testing.assert_array_equal(entry.frame.poses, frame.poses)


def test_read_frames_gives_the_first_source_from_zero(tmp_path):
    with Recorder(tmp_path / "a") as recorder:
        for t, source in [(100, "b"), (3, "a"), (100.5, "b")]:
            recorder.add(Frame(t, BODY_13, pose()[None]), source)
    assert [frame.t for frame in read_frames(tmp_path / "a")] == [0, 0.5]


def test_version_1_keeps_opening(tmp_path):
    stored = bytes.fromhex(
        "1d000000e2ffffffb67c3db196a56672616d65a161cb3ff8000000000000a7626f64792d3133c400"
        "c00e000000f1ffffff3cceeb5193a5656e646564a161a473746f70"
    )
    (tmp_path / "a").write_bytes(b"streamrec recording 1\n" + stored)
    captured, end = read_recording(tmp_path / "a")
    assert (captured.source, captured.frame.t, captured.frame.layout) == ("a", 1.5, BODY_13)
    assert end == Ended("a", "stop")


def test_a_later_version_is_refused(tmp_path):
    (tmp_path / "a").write_bytes(b"streamrec recording 2\n")
    with pytest.raises(InputError, match="newer streamrec"):
        next(read_frames(tmp_path / "a"))


def test_nothing_is_overwritten(tmp_path):
    path = write_recording(tmp_path / "a")
    before = path.read_bytes()
    with pytest.raises(InputError, match="exists"):
        Recorder(path)
    assert path.read_bytes() == before


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot record to .*gone"):
        Recorder(tmp_path / "gone" / "a")


def test_a_killed_writer_loses_nothing(tmp_path):
    assert run_writer(tmp_path / "a", "kill").returncode == -signal.SIGKILL
    assert [frame.t for frame in read_frames(tmp_path / "a")] == list(range(100))


def test_a_full_disk_is_reported_and_earlier_frames_stay_readable(tmp_path):
    done = run_writer(tmp_path / "a", "full")
    written, message = done.stdout.split(" ", 1)
    assert (done.returncode, done.stderr) == (0, "")
    assert "what came before can be replayed" in message
    assert len(list(read_frames(tmp_path / "a"))) == int(written) > 10


def test_a_cut_anywhere_leaves_the_whole_records(tmp_path):
    whole = write_recording(tmp_path / "a").read_bytes()
    counts = []
    for cut in range(whole.index(b"\n") + 1, len(whole) + 1):
        (tmp_path / "b").write_bytes(whole[:cut])
        counts.append(len(list(read_recording(tmp_path / "b"))))
    assert counts == sorted(counts)
    assert set(counts) == {0, 1, 2, 3, 4}


def test_a_changed_byte_anywhere_is_noticed(tmp_path):
    whole = write_recording(tmp_path / "a", frames=2).read_bytes()
    for at in range(len(whole)):
        (tmp_path / "b").write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
        entries = []
        with pytest.raises(InputError, match=r"damaged|recording"):
            entries.extend(read_recording(tmp_path / "b"))
        assert all(isinstance(entry, Captured) for entry in entries)
    assert len(entries) == 2
