import io
import zipfile

import numpy as np
import pytest
from skeleton_files import BIG_ID, kinect_joints, ntu_text

from streamrec.errors import InputError
from streamrec.sources.files import read_frames, read_motion
from streamrec.sources.ntu import read_ntu
from streamrec.sources.text import Lines

JOINTS = kinect_joints(25)


def frames_of(text):
    return read_ntu(Lines(io.BytesIO(text.encode()), "clip"))


def test_ids_stay_exact_and_empty_frames_keep_their_time():
    three = {BIG_ID + i: kinect_joints(25, x=i) for i in (1, 0, 2)}
    empty, full = frames_of(ntu_text([{}, three]))
    assert (empty.t, empty.poses.shape, empty.ids) == (0, (0, 25, 4), ())
    assert (full.t, full.ids) == (1 / 30, (BIG_ID + 1, BIG_ID, BIG_ID + 2))
    assert full.joints[:, 0, 0].tolist() == [-1, 0, -2]


def test_confidence_follows_the_state_and_holes_are_zeros():
    joints = np.column_stack([JOINTS, np.full(25, 2)])
    joints[0, 3], joints[1, 3], joints[2, 0], joints[3, :3], joints[4, 1] = 0, 1, np.nan, 0, np.inf
    (frame,) = frames_of(ntu_text([{1: joints}]))
    assert frame.confidence[0, :6].tolist() == [0, 0.5, 0, 0, 0, 1]
    assert np.isfinite(frame.poses).all()


def test_a_member_of_a_zip_file_is_read_in_place(tmp_path):
    with zipfile.ZipFile(tmp_path / "ntu.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a", ntu_text([{7: kinect_joints(25, x=i)} for i in range(300)]))
    with zipfile.ZipFile(tmp_path / "ntu.zip") as archive, archive.open("a") as member:
        places = [frame.joints[0, 0, 0] for frame in read_ntu(Lines(member, "a"))]
    assert places == [-i for i in range(300)]


def test_the_first_frame_comes_before_most_of_the_file_is_read():
    frame = ntu_text([{1: JOINTS}]).partition("\n")[2]
    stream = io.BytesIO(f"9999\n{frame * 9999}".encode())
    frames = read_ntu(Lines(stream, "clip"))
    next(frames)
    assert stream.tell() < 500_000


def test_a_file_cut_anywhere_gives_its_whole_frames_and_then_an_error():
    text = ntu_text([{1: JOINTS, 2: JOINTS}] * 2)
    first_ends = len(ntu_text([{1: JOINTS, 2: JOINTS}])) - 1
    for cut in [*range(0, len(text) - 1, 13), first_ends - 1, first_ends, len(text) - 2]:
        frames = []
        with pytest.raises(InputError, match=r"clip, line \d+: "):
            frames.extend(frames_of(text[:cut]))
        assert len(frames) == (cut >= first_ends)


@pytest.mark.parametrize(
    ("text", "whole", "message"),
    [
        (
            ntu_text([{1: JOINTS}] * 2, claimed=10**12),
            2,
            "line 57: .* after 2 of its 1000000000000",
        ),
        (ntu_text([{1: JOINTS}] * 2, claimed=1), 1, "line 30: .* goes on after the 1 frames"),
        ("2\n0\n1000000\n", 1, "line 3: the body count is 1000000; the limit is 128"),
        ("-1\n", 0, "line 1: expected the frame count"),
        (
            ntu_text([{1: JOINTS}]).replace("\n25\n", "\n20\n"),
            0,
            "line 4: expected the joint count",
        ),
        (ntu_text([{"7.2e16": JOINTS}]), 0, "line 3: expected a body's id"),
        (ntu_text([{1: JOINTS}, {1: JOINTS[1:]}, {1: JOINTS}]), 1, "line 57: expected 12 numbers"),
    ],
    ids=["too few", "too many", "bodies", "negative", "joints", "id", "missing row"],
)
def test_wrong_counts_are_reported_at_their_line(text, whole, message):
    frames = []
    with pytest.raises(InputError, match=message):
        frames.extend(frames_of(text))
    assert len(frames) == whole


def test_the_main_person_is_the_one_who_moves(tmp_path):
    ghost = kinect_joints(25, x=-2)
    frames = [{5: ghost, 10 + i // 8: kinect_joints(25, x=i / 50)} for i in range(30)]
    (tmp_path / "a.skeleton").write_text(ntu_text([{5: ghost}, *frames]))
    motion = read_motion(tmp_path / "a.skeleton")
    assert not motion.poses[0].any()
    assert motion.poses[1:, 0, 0] == pytest.approx(-np.arange(30) / 50)


@pytest.mark.parametrize("name", ["ghost_first", "id_changes", "three_bodies"])
def test_the_waver_is_found_among_ghosts_and_changing_ids(cases, name):
    found, wave = (read_motion(cases / f"{n}.skeleton").poses for n in (name, "wave"))
    np.testing.assert_allclose(found - found[0], wave - wave[0], atol=1e-3)


@pytest.mark.parametrize(("name", "whole"), [("truncated", 30), ("absurd_count", 2)])
def test_the_broken_cases_play_their_whole_frames(cases, name, whole):
    frames = []
    with pytest.raises(InputError, match=rf"{name}.skeleton, line \d+"):
        frames.extend(read_frames(cases / f"{name}.skeleton"))
    assert len(frames) == whole
