from dataclasses import replace

import numpy as np
import pytest
from acted import examples, motion
from hypothesis import given
from hypothesis import strategies as st

from streamrec.layouts import BODY_13
from streamrec.skeleton import Motion
from streamrec.teach.example import Example
from streamrec.teach.teacher import actions_of
from streamrec.teach.windows import WindowMaker


def test_an_action_with_a_hold_is_one_span_between_the_rests():
    acted = motion("salute", pause=3)
    ((start, end),) = Example.of("salute", "", acted).spans
    assert start == pytest.approx(3, abs=0.3)
    assert end == pytest.approx(acted.times[-1] - 3, abs=0.3)


def test_each_performance_in_one_file_is_found():
    assert len(Example.of("salute", "", motion(*["salute"] * 3, pause=2)).spans) == 3


def test_walking_into_place_and_away_is_not_the_action():
    acted = motion("salute", pause=4)
    away = np.maximum(2 - np.minimum(acted.times, acted.times[-1] - acted.times), 0)
    acted.poses[..., 0] += away[:, None]
    ((start, _),) = Example.of("salute", "", acted).spans
    assert start == pytest.approx(4, abs=0.4)


@pytest.mark.parametrize(("gesture", "repeats"), [("stir", True), ("salute", False)])
def test_a_repeated_movement_is_told_from_a_single_one(gesture, repeats):
    (example,) = examples(gesture, people=[0])
    assert example.repeats(*example.spans[0]) == repeats


def test_nobody_is_no_example():
    acted = motion("salute")
    assert Example.of("salute", "", replace(acted, poses=np.zeros_like(acted.poses))) is None


@pytest.mark.parametrize(
    ("names", "sided"),
    [
        ({"salute": "salute", "port": "port"}, {"port": False, "salute": False}),
        ({"port": "port", "starboard": "starboard"}, {"port": True, "starboard": True}),
        ({"point_left": "port", "upright": "salute"}, {"point_left": True, "upright": False}),
    ],
)
def test_an_action_keeps_its_side_only_if_that_matters(names, sided):
    actions = actions_of([e for pair in names.items() for e in examples(*pair, people=range(3))])
    assert {action.label: action.is_sided(actions) for action in actions} == sided


@given(
    st.integers(0, 10**6), st.integers(3, 60), st.floats(0, 1), st.sampled_from([0.03, 0.3, 1e6])
)
def test_any_motion_gives_sound_training_windows(seed, count, shown, step):
    rng = np.random.default_rng(seed)
    poses = rng.normal(0, 10.0 ** rng.integers(-2, 4), (count, 13, 4)).astype(np.float32)
    poses[..., 3] = rng.random((count, 13)) < shown
    if example := Example.of("a", "", Motion(np.arange(count) * step, BODY_13, poses)):
        (action,) = actions_of([example])
        assert np.isfinite(action.templates(False, set())).all()
        assert np.isfinite(WindowMaker([example], ["a"], [False], 32).draw(20, rng).poses).all()
