import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from view_samples import STANDING, sight, status, waving, where, without

from streamrec.layouts import LAYOUTS
from streamrec.skeleton import Frame
from streamrec.view import brush
from streamrec.view.board import Board, Sight
from streamrec.view.painter import Painter

STAGE, CARDS, TIMELINE = np.s_[56:572, 16:928], np.s_[56:572, 940:], np.s_[584:]


def painted(*news):
    board, painter = Board(), Painter()
    for each in news:
        board.update(each)
        canvas = painter.paint(board)
    return canvas


@pytest.mark.parametrize("unit", [0.001, 1, 1000])
def test_a_stick_figure_stands_whole_in_the_middle_in_any_unit(unit):
    poses = (STANDING + np.float32([7, 3, 2, 0])) * np.float32([unit, unit, unit, 1])
    stage = painted(sight(poses=poses))[STAGE]
    figure = where(stage, brush.person_colour(1))
    assert figure[:, 1].mean() == pytest.approx(stage.shape[1] / 2, abs=20)
    assert 20 < figure[:, 0].min() < 150 < 420 < figure[:, 0].max() < 500


def test_the_view_comes_back_after_a_wild_pose():
    wild = STANDING * np.float32([500, 500, 500, 1])
    later = [sight(t / 10) for t in range(2, 30)]
    figure = where(painted(sight(), sight(0.1, poses=wild), *later)[STAGE], brush.person_colour(1))
    assert np.ptp(figure[:, 0]) > 180


def test_joints_lie_where_the_picture_has_them():
    picture = np.zeros((480, 640, 3), np.uint8)
    picture[110:130, 470:490] = (0, 0, 255)
    poses = np.zeros((1, 33, 4), np.float32)
    poses[0, [11, 12, 13], :] = [(0.5, 0.6, 0, 1), (0.3, 0.6, 0, 1), (1.0, 0.25, 0, 1)]
    stage = painted(Sight("cam0", 0, "mediapipe-33", poses, [1], picture))[STAGE]
    dots = where(stage, brush.BRIGHT)
    elbow = dots[dots[:, 0] < 200].mean(0)
    np.testing.assert_allclose(elbow, where(stage, (0, 0, 255)).mean(0), atol=3)


def test_an_action_shows_on_the_card_and_the_timeline():
    colour = brush.label_colour("wave", ["none", "wave"])
    before, during = painted(sight(5)), painted(sight(0), sight(4), waving(4))
    for part in (CARDS, TIMELINE):
        assert len(where(before[part], colour)) == 0
        assert len(where(during[part], colour)) > 1000


def test_a_hint_is_drawn():
    legless = without("left_knee", "right_knee")
    assert len(where(painted(sight(0), sight(2)), brush.AMBER)) == 0
    assert len(where(painted(sight(0, poses=legless), sight(2, poses=legless)), brush.AMBER)) > 3000


def test_each_source_has_a_tile():
    names = "abcd"
    stage = painted(
        *(sight(source=name) for name in names), status(**dict.fromkeys(names, "running"))
    )
    quarters = where(stage[STAGE], brush.person_colour(1)) // (258, 456)
    assert np.unique(quarters, axis=0).tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]


@settings(max_examples=20)
@given(
    st.text(max_size=300),
    st.sampled_from(list(LAYOUTS.values())),
    st.sampled_from([0, 1, 2, 3, 4, 20]),
    st.sampled_from([1, 2, 12]),
    st.sampled_from([1e-30, 1, 1e5]),
    st.sampled_from([None, (1, 1), (2, 3000), (720, 405)]),
)
def test_anything_can_be_painted(name, layout, people, sources, reach, size):
    rng, joints = np.random.default_rng(people), len(layout.joints)
    points = reach * rng.normal(size=(people, joints, 3 if layout.axes[2] else 2))
    frame = Frame.of(0, layout, points, rng.random((people, joints)) ** 2)
    picture = size and np.zeros((*size, 3), np.uint8)
    board = Board()
    for source in (f"{name}{number}" for number in range(sources)):
        board.update(Sight(source, 0, layout.name, frame.poses, list(range(people)), picture))
        for person in range(people):
            board.update(waving(0, source, person, name))
    with np.errstate(invalid="raise", divide="raise", over="raise"):
        assert Painter().paint(board).shape == (brush.HEIGHT, brush.WIDTH, 3)
