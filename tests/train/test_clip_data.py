"""NW-UCLA, and the windows made from clips."""

import numpy as np
import pytest
from generated_clips import swinging, write_ucla

from streamrec.errors import InputError
from streamrec.layouts import KINECT_20
from streamrec.model.spec import InputSpec
from streamrec.recognize.window import History, newest_windows
from streamrec.train.datasets.clips import Clips, ClipSamples, clip_index
from streamrec.train.datasets.ucla import UclaData

WINDOW = InputSpec(layout="kinect-20", space="sensor", frames=10, rate=5)


def windows(clips, rng=None, **settings):
    frames = np.array([len(clip) for clip in clips])
    index = clip_index(frames, np.ones_like(frames), np.zeros_like(frames))
    stored = Clips(KINECT_20, 15, np.concatenate(clips).astype(np.float32), index)
    samples = ClipSamples(stored, ("a",), WINDOW, UclaData(**settings), 1)
    return samples.batch(np.arange(len(clips)), rng)[0][:, 0]


def test_the_real_set_has_the_published_split(data):
    split = UclaData().open(data / "nw_ucla", WINDOW, None)
    assert (len(split.train), len(split.test)) == (1020, 464)
    assert len(split.subsets["without_duplicates"]) == 464 - 95
    rows = [line.split(",") for line in (data / "nw_ucla/split.csv").read_text().split()]
    published = [int(row[3]) - 1 for row in sorted(rows) if row[1] == "test"]
    assert split.test.batch(np.arange(464), None)[1].tolist() == published


def test_validation_never_reads_view_3_and_bad_files_are_skipped(tmp_path, capsys):
    write_ucla(tmp_path)
    for name in "a01_s01_e00_v01.json", "a01_s01_e00_v03.json":
        (tmp_path / name).write_text("{")
    split = UclaData(split="view2", repeats=2).open(tmp_path, WINDOW, None)
    assert (len(split.train), len(split.test)) == (22, 12)
    (skipped,) = capsys.readouterr().err.splitlines()
    assert "a01_s01_e00_v01.json" in skipped


def test_a_folder_without_clips_is_refused(tmp_path):
    with pytest.raises(InputError, match="NW-UCLA needs"):
        UclaData().open(tmp_path, WINDOW, None)


def test_clips_of_any_length_are_stretched_over_the_window():
    clips = [swinging(7, 20, frames, frames) for frames in (1, 2, 19, 200)]
    for clip, window in zip(clips, windows(clips), strict=True):
        assert (window[..., 3] == 1).all()
        np.testing.assert_allclose(window[[0, -1], :, :3], clip[[0, -1]], atol=1e-5)


def test_a_stream_window_is_the_one_that_the_recognizer_makes():
    clip, history = swinging(7, 20, 14), History(WINDOW)
    for frame, pose in enumerate(clip):
        history.add(frame / 15, np.c_[pose, np.ones(20)])
    ours = windows([swinging(3, 20), clip], windows="stream")[1]
    np.testing.assert_allclose(ours, newest_windows([history])[0], atol=1e-5)
    assert not ours[0].any()


def test_turning_and_mirroring_keep_the_bodys_shape_and_handedness():
    pose = swinging(7, 20, 1)
    changed = windows([pose] * 16, np.random.default_rng(0), rotate=(60, 180, 30), mirror=True)
    mirror = pose[0, list(KINECT_20.mirrored)] * (-1, 1, 1)
    volumes = {
        round(np.linalg.det(body[5:8] - body[4]), 4) for body in changed[:, 0, :, :3].astype(float)
    }
    assert volumes == {round(np.linalg.det(body[5:8] - body[4]), 4) for body in (pose[0], mirror)}
    assert changed[:, 0, 0, 0].std() > 0.5


def test_another_path_changes_where_the_body_goes_and_not_its_pose():
    clip = swinging(7, 20, 1) + np.linspace(0, 2, 10)[:, None, None] * [1, 0, 0]
    changed = windows([clip] * 64, np.random.default_rng(0), travel=0.5, veer=30)[..., :3]
    assert changed[:, 0] == pytest.approx(np.repeat(clip[:1], 64, 0), abs=1e-5)
    way = changed[:, -1] - changed[:, 0]
    assert np.ptp(way, axis=1).max() < 1e-5
    x, y, z = way[:, 0].T
    lengths, turns = np.hypot(x, z), np.degrees(np.arctan2(z, x))
    assert not y.any()
    assert (lengths.min(), lengths.max()) == pytest.approx((1, 3), abs=0.1)
    assert (turns.min(), turns.max()) == pytest.approx((-30, 30), abs=3)
