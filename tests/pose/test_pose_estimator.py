"""With real MediaPipe. Cost is counted in looks, since each costs about the same on any machine."""

from contextlib import closing
from itertools import islice

import cv2
import numpy as np
import pytest

from streamrec.capture.pose import PoseEstimator
from streamrec.capture.pose_follower import Follower
from streamrec.capture.pose_model import fetch_pose_model
from streamrec.capture.video import video_pictures

RATE = 15


@pytest.fixture
def looks(monkeypatch):
    """The shape of each picture that MediaPipe was asked to look at."""
    shapes, look = [], Follower.look

    def counted(self, t, picture):
        shapes.append(picture.shape[:2])
        return look(self, t, picture)

    monkeypatch.setattr(Follower, "look", counted)
    return shapes


def pictures(path, start=0, stop=None):
    return [picture for _, picture in islice(video_pictures(path), start, stop)]


@pytest.fixture(scope="module")
def waver(data):
    return pictures(data / "kard/video/a02_s01_e01.mp4", 15, 60)


@pytest.fixture(scope="module")
def clapper(data):
    return pictures(data / "kard/video/a13_s04_e01.mp4", 0, 45)


@pytest.fixture(scope="module")
def room(data):
    """An empty room with a table, into which someone walks."""
    return pictures(data / "videos/people/one-by-one-person-detection.mp4", 40, 80)


def run(shots, people=1):
    with closing(PoseEstimator(fetch_pose_model(), people)) as estimator:
        return [estimator.estimate(i / RATE, picture) for i, picture in enumerate(shots)]


def counts(frames):
    return [len(frame.poses) for frame in frames]


def noisy(picture, count, sigma=8):
    """A poor webcam in flickering, fading light."""
    rng = np.random.default_rng(0)
    grain = rng.normal(0, sigma, (2 * len(picture), *picture.shape[1:])).astype(np.int16)
    for i in range(count):
        lit = cv2.convertScaleAbs(picture, alpha=0.9 - 0.001 * i + 0.04 * (i % 2))
        top = rng.integers(len(picture))
        yield cv2.add(lit, grain[top : top + len(picture)], dtype=cv2.CV_8U)


def side_by_side(*clips):
    return [np.hstack([p[:, 170:470] for p in moment]) for moment in zip(*clips, strict=False)]


def test_one_moving_person_gets_plain_mediapipe_joints(waver):
    with closing(Follower(fetch_pose_model())) as plain:
        expected = [plain.look(i / RATE, p[..., ::-1]) for i, p in enumerate(waver[:20])]
    found = np.concatenate([frame.poses for frame in run(waver[:20])])
    assert np.allclose(found, expected, atol=1e-5)


def test_a_still_empty_room_is_seldom_looked_at(room, looks):
    assert not any(counts(run(noisy(room[0], 20 * RATE))))
    assert len(looks) <= 20


def test_someone_entering_is_seen_as_soon_as_by_looking_at_everything(room):
    with closing(Follower(fetch_pose_model())) as plain:
        always = [plain.look(i / RATE, p[..., ::-1]) is not None for i, p in enumerate(room)]
    seen = counts(run([room[0]] * 70 + room))[70:]
    assert seen.index(1) <= always.index(True)


def test_someone_already_there_and_still_is_found_kept_and_seen_to_move(waver, looks):
    frames = run([*noisy(waver[0], 14 * RATE), *waver[:12]])
    assert set(counts(frames)) == {1}
    assert len(looks) < 70
    moved = np.abs(frames[-1].joints - frames[-13].joints)[..., :2].max()
    assert moved > 0.05


def test_four_places_cost_little_more_than_one(waver, looks):
    assert set(counts(run(waver, people=4))) == {1}
    assert len(looks) <= 1.3 * len(waver)


def test_a_newcomer_is_found_soon_and_both_are_followed_well(waver, clapper):
    empty = np.full_like(clapper[0], 200)
    frames = run(side_by_side(waver, [empty] * 20 + clapper[:25]), people=4)
    found = counts(frames)
    assert set(found[:20]) == {1}
    assert set(found[20 + RATE // 2 :]) == {2}
    for clip, delay, left, person in [(waver, 0, -170, 0), (clapper[:25], 20, 130, 1)]:
        alone = np.concatenate([frame.poses for frame in run(clip)])[30 - delay :]
        together = np.stack([frame.poses[person] for frame in frames[30:]])
        errors = together[..., :2] - alone[..., :2] - (left / 480, 0)
        assert np.abs(errors).mean() < 0.01


def test_no_more_than_the_places_are_filled(waver, clapper):
    assert counts(run(side_by_side(waver, clapper, waver)[:8], people=2))[-4:] == [2] * 4


def test_a_poster_gives_its_place_to_someone_who_moves(waver, clapper):
    empty = np.full_like(clapper[0], 200)
    frames = run(side_by_side([clapper[0]] * 40, [empty] * 15 + waver[:25]))
    noses = [frame.joints[0, 0, 0] * 480 for frame in frames]
    assert noses[10] < 300 < noses[-1]


def test_two_small_people_outdoors_are_both_followed(data):
    found = counts(run(pictures(data / "videos/people/sports2d_demo.mp4", 0, 70), people=4))
    assert set(found[8:20]) == {1}
    assert set(found[38:]) == {2}


def test_someone_who_falls_is_not_lost(data):
    found = counts(run(pictures(data / "gmdcsa24/Subject3_Fall_19.mp4", 0, 60)))
    assert np.mean(found[25:]) > 0.75


def test_a_blurry_person_is_found_once_they_move(data):
    (video,) = data.glob("videos/weizmann/*s0_wave2*")
    assert np.mean(counts(run(pictures(video)))) > 0.5


def test_the_table_does_not_become_the_person_who_left(data):
    video = data / "videos/people/one-by-one-person-detection.mp4"
    found = counts(run(pictures(video, 425, 475)))
    assert found[10] == 1
    assert not any(found[25:])


@pytest.mark.parametrize("size", [(2880, 2160), (1620, 2160)])
def test_large_and_portrait_pictures_are_shrunk_and_give_the_same_joints(waver, looks, size):
    margin = (640 - size[0] * 480 // size[1]) // 2
    small = [picture[:, margin : 640 - margin] for picture in waver[:6]]
    large = run(cv2.resize(picture, size) for picture in small)[-1]
    assert max(height * width for height, width in looks) < 1.25 * 1280 * 720
    assert np.abs(large.joints - run(small)[-1].joints)[..., :2].mean() < 0.01


def test_odd_pictures_and_clocks_are_survived(waver):
    shots = [waver[0], np.zeros((1, 1, 3), np.uint8), np.ones((2, 900, 3), np.uint8), *waver[:3]]
    with closing(PoseEstimator(fetch_pose_model(), 2)) as estimator:
        frames = [
            estimator.estimate(t, p) for t, p in zip([9, 9, 10, 0, 0.1, 0.2], shots, strict=True)
        ]
    assert counts(frames)[-1] == 1
