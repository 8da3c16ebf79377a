import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from skeleton_files import pose

from streamrec.recognize.matching import cheapest_matching
from streamrec.recognize.tracker import Tracker
from streamrec.skeleton import MAX_PEOPLE


def follow(frames, rate=30, ids=None, unit=1):
    """The numbers in each frame. A frame is a list of poses."""
    tracker, numbers = Tracker(), []
    for i, poses in enumerate(frames):
        bodies = np.array(poses, np.float32).reshape(-1, 13, 4) * np.float32([unit, unit, unit, 1])
        tracker.expire(i / rate)
        numbers.append(tracker.update(i / rate, bodies, ids and ids(i)))
    return numbers


def lying(x, size=1.0):
    body = pose(size=size)
    body[:, 0], body[:, 1] = x + body[:, 1], -0.8 + 0.3 * body[:, 0]
    return body


@pytest.mark.parametrize("unit", [0.001, 0.2, 1, 100, 1000])
@pytest.mark.parametrize("rate", [10, 30])
def test_twins_who_pass_through_each_other_keep_their_numbers(unit, rate):
    frames = [[pose(x), pose(-x)] for x in np.arange(-2, 2, 1.1 / rate)]
    numbers = follow(frames, rate, unit=unit)
    assert numbers[0] == numbers[-1] == [1, 2]
    assert max(n or 0 for frame in numbers for n in frame) == 2


def test_two_who_meet_and_turn_back_are_told_apart_by_build():
    frames = [[pose(-abs(x) - 0.02), pose(abs(x) + 0.02, size=0.8)] for x in np.arange(-1, 1, 0.04)]
    assert follow(frames)[-1] == [1, 2]


@pytest.mark.parametrize("rate", [5, 10, 15, 30, 120])
@pytest.mark.parametrize("speed", [0, 1.5, 8])
def test_one_person_keeps_their_number_at_any_speed_and_rate(rate, speed):
    numbers = follow([[pose(speed * i / rate)] for i in range(2 * rate)], rate)
    assert numbers == [[1]] * 2 * rate


@pytest.mark.parametrize("company", [[], [pose(-0.6)]], ids=["alone", "beside someone"])
@pytest.mark.parametrize("size", [0.5, 1, 1.6])
def test_someone_lost_in_mid_fall_is_found_again_lying(company, size):
    frames = [[pose(), *company]] * 15 + [company] * 15 + [[lying(0.8, size), *company]] * 3
    assert follow(frames, 15)[-1][0] == 1


def test_a_small_ghost_near_the_floor_is_not_the_person_who_just_left():
    assert follow([[pose()]] * 15 + [[]] * 6 + [[lying(0.8, 0.28)]] * 3, 15)[-1] == [2]


def test_a_pose_that_is_upside_down_for_a_moment_is_the_same_person():
    upended = pose() * (1, -1, 1, 1) - (0, 0.25, 0, 0)
    assert follow([[pose()]] * 9 + [[upended]] * 2 + [[pose()]]) == [[1]] * 12


def test_a_walker_comes_out_from_behind_someone_as_the_same_person():
    places = np.arange(-1.5, 1.5, 0.5 / 30)
    frames = [[pose(), *[pose(x, size=0.9)] * bool(abs(x) > 0.5)] for x in places]
    assert follow(frames)[-1] == [1, 2]


@pytest.mark.parametrize(
    ("gap_s", "newcomer"),
    [(0, pose(1.2)), (0.5, pose(2)), (0.5, pose(size=0.6)), (2, pose())],
    ids=["estimator jumps", "far away", "a child", "much later"],
)
def test_somebody_else_gets_a_new_number_whatever_the_sensor_says(gap_s, newcomer):
    frames = [[pose()]] * 30 + [[]] * int(gap_s * 30) + [[newcomer]]
    assert follow(frames, ids=lambda i: [7] * len(frames[i]))[-1] == [2]


@pytest.mark.parametrize(
    "ids", [lambda i: [i, -i], lambda i: [0, 0], lambda i: [i // 20 % 2, 1 - i // 20 % 2]]
)
def test_wrong_sensor_ids_change_nothing(ids):
    assert follow([[pose(), pose(0.4)]] * 60, ids=ids) == [[1, 2]] * 60


def test_steady_sensor_ids_settle_what_nothing_else_can():
    deep = [pose() + np.float32([0, 0, z, 0]) for z in (-0.2, 0.2)]
    frames = [[pose(-0.2), pose(0.2)]] * 30 + [[]] * 10 + [deep]
    for last, expected in [([5, 6], [1, 2]), ([6, 5], [2, 1])]:
        ids = [[5, 6]] * 30 + [[]] * 10 + [last]
        assert follow(frames, ids=ids.__getitem__)[-1] == expected


@pytest.mark.parametrize("offset", [0, 0.05, 0.15])
def test_a_second_detection_of_one_person_is_nobody(offset):
    numbers = follow([[pose()]] * 5 + [[pose(offset), pose()]] * 20 + [[pose()]])
    assert {n for frame in numbers for n in frame} == {1, None}
    assert all(frame.count(1) == 1 for frame in numbers)


def test_a_pose_without_a_limb_is_nobody():
    unseen, point = pose() * (1, 1, 1, 0), np.ones((13, 4))
    assert follow([[unseen, pose(), point]]) == [[None, 1, None]]


def test_a_flickering_ghost_does_not_disturb_a_person():
    rng = np.random.default_rng(0)
    ghosts = [[pose(rng.uniform(-2, 2), rng.uniform(0.4, 0.7))] * (i % 7 == 3) for i in range(300)]
    frames = [[pose(math.sin(i / 30)), *ghost] for i, ghost in enumerate(ghosts)]
    assert {frame[0] for frame in follow(frames)} == {1}


def test_numbers_stay_small_and_are_not_soon_reused():
    numbers = [frame[0] for frame in follow([[pose()]] * 1000, rate=1 / 3600)]
    assert numbers[:3] == [1, 2, 3]
    assert max(numbers) == 99
    assert all(len(set(numbers[i : i + 99])) == 99 for i in range(900))


def test_a_full_crowd_in_any_order_keeps_its_numbers():
    rng = np.random.default_rng(0)
    crowd = np.array([pose(i % 16 * 0.6) - (0, 0, i // 16 * 0.6, 0) for i in range(MAX_PEOPLE)])
    orders = [np.arange(MAX_PEOPLE), *(rng.permutation(MAX_PEOPLE) for _ in range(10))]
    frames = [crowd[order] + (i / 30, 0, 0, 0) for i, order in enumerate(orders)]
    assert follow(frames) == [(order + 1).tolist() for order in orders]


def test_a_flood_of_strangers_cannot_grow_the_state():
    frames = [[pose(200 * i + x) for x in range(MAX_PEOPLE)] for i in range(40)]
    assert max(map(max, follow(frames, rate=1000))) <= 3 * MAX_PEOPLE + 32


POSES = st.builds(
    lambda x, size, seen: pose(x, size) * [[1, 1, 1, seen >> joint & 1] for joint in range(13)],
    st.floats(-2, 2),
    st.sampled_from([1e-30, 0.5, 1, 1, 1e5]),
    st.just(2**13 - 1) | st.integers(0, 2**13 - 1),
)
STEPS = st.tuples(st.sampled_from([1e-9, 0.03, 0.03, 0.2, 1, 5]), st.lists(POSES, max_size=6))


@given(st.lists(STEPS | st.none(), max_size=20))
def test_every_number_is_given_once_a_frame_and_expires_once(steps):
    tracker, t, tracked = Tracker(), 0, set()
    for step in steps:
        if step is None:
            tracker.reset()
            tracked.clear()
            continue
        t += step[0]
        for person in tracker.expire(t):
            tracked.remove(person)
        numbers = tracker.update(t, np.array(step[1], np.float32).reshape(-1, 13, 4), None)
        people = [person for person in numbers if person is not None]
        assert len(numbers) == len(step[1])
        assert len(set(people)) == len(people)
        tracked.update(people)
    assert sorted(tracker.expire(t + 3)) == sorted(tracked)


@given(st.lists(st.dictionaries(st.integers(0, 6), st.floats(-2, 9)), min_size=1, max_size=8))
def test_the_matching_is_as_cheap_as_scipys(options):
    costs = np.full((len(options), 7 + len(options)), 1e6)
    costs[:, 7:] = 6
    for row, choices in enumerate(options):
        costs[row, list(choices)] = list(choices.values())
    chosen = cheapest_matching(options, alone=6)
    columns = [column for column in chosen if column is not None]
    total = sum(6 if c is None else row[c] for row, c in zip(options, chosen, strict=True))
    assert len(set(columns)) == len(columns)
    assert total == pytest.approx(costs[linear_sum_assignment(costs)].sum(), abs=1e-9)


def test_reading_and_tracking_import_nothing_heavy():
    code = "import sys, streamrec.sources.files; print(*{'scipy', 'cv2', 'torch'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
