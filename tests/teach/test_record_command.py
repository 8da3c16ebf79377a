import subprocess
from contextlib import closing

import numpy as np
import pytest
from acted import frames, motion
from run.mjpeg import MjpegCamera, jpegs

from streamrec.errors import InputError
from streamrec.run.items import Arrival, Change
from streamrec.skeleton import Frame
from streamrec.sources.files import read_motion
from streamrec.teach.folder import read_examples
from streamrec.teach.labels import checked_label
from streamrec.teach.takes import Session


def test_takes_from_a_real_stream_are_added_and_can_be_taught_from(command, data, tmp_path):
    (tmp_path / "draw x").mkdir()
    (tmp_path / "draw x/take-1.joints").write_text("kept")
    with closing(MjpegCamera(jpegs(data / "kard/video/a06_s01_e01.mp4"))) as camera:
        options = f"--camera {camera.url} --takes 2 --seconds 1 --countdown 1".split()
        done = subprocess.run(
            [*command, "record", "draw x", "--out", tmp_path, *options],
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("  1\n  Go!") == 2
    assert (tmp_path / "draw x/take-1.joints").read_text() == "kept"
    examples = read_examples(tmp_path, (), lambda line: None)
    assert [example.name for example in examples] == [f"draw x/take-{n}.joints" for n in (2, 3)]


def test_no_camera_is_one_line_and_leaves_nothing(command, tmp_path):
    done = subprocess.run(
        [*command, "record", "a", "--camera", tmp_path / "video9", "--out", tmp_path / "out"],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert not list(tmp_path.iterdir())


def camera(absent=lambda t: False, drops_at=None):
    for frame in frames(motion("rest", pause=20)):
        if frame.t == drops_at:
            yield Change("cam0", "offline", "camera_offline", "no pictures")
        poses = frame.poses[:0] if absent(frame.t) else frame.poses
        yield Arrival("cam0", Frame(frame.t, frame.layout, poses), frame.t)


@pytest.mark.parametrize(
    ("trouble", "said"),
    [
        ({"absent": lambda t: t < 3}, "Waiting for someone"),
        ({"absent": lambda t: 1 < t < 4}, "nobody was in view"),
        ({"drops_at": 2}, "the camera dropped out"),
    ],
)
def test_only_a_whole_take_with_someone_in_it_is_kept(tmp_path, trouble, said):
    lines = []
    (path,) = Session(camera(**trouble), lines.append, 1, 2).record(tmp_path, 1)
    take = read_motion(path)
    assert take.times[-1] == pytest.approx(2, abs=0.05)
    assert np.all(take.poses[..., 3] == 1)
    assert said in "\n".join(lines)


def test_it_gives_up_on_an_empty_room(tmp_path):
    with pytest.raises(InputError, match="nobody came"):
        list(Session(camera(lambda t: True), print, 1, 2).record(tmp_path, 1))


@pytest.mark.parametrize("label", ["", "..", "../up", "a/b", "a\\b", " a", "a\x1b[2J", "a" * 101])
def test_a_label_cannot_leave_its_folder_or_steer_a_terminal(label):
    with pytest.raises(InputError, match="cannot be a label"):
        checked_label(label)
