import numpy as np
import pytest
from view_samples import STANDING, sight, status, waving, without

from streamrec.view.board import TIMELINE_S, Board
from streamrec.wire.messages import SourceStatus, Status

BLACK, GREY = (np.full((48, 64, 3), value, np.uint8) for value in (3, 120))


def board_of(*news):
    board = Board()
    for each in news:
        board.update(each)
    return board


@pytest.mark.parametrize(
    ("poses", "picture", "hint"),
    [
        (STANDING, None, None),
        (without("left_knee"), None, None),
        (without("left_knee", "right_knee"), None, "step back: legs not visible"),
        (without("left_shoulder", "right_shoulder"), None, "step back: shoulders not visible"),
        (
            STANDING * np.float32([0.05, 0.05, 0.05, 1]),
            GREY,
            "come closer: too small in the picture",
        ),
        (STANDING[:0], GREY, "nobody in view"),
        (STANDING[:0], BLACK, "too dark: add light, or uncover the lens"),
    ],
)
def test_a_hint_comes_only_once_its_cause_has_lasted(poses, picture, hint):
    board, hints = Board(), []
    for t in (0, 0.5, 1.1):
        board.update(sight(t, poses=poses, picture=picture))
        hints.append(board.scenes["cam0"].hint())
    assert hints == [None, None, hint]


def test_an_offline_source_shows_its_error_and_nobody():
    offline = Status("running", "onnx", [], {"cam0": SourceStatus("offline", error="unplugged")})
    scene = board_of(sight(), waving(), offline).scenes["cam0"]
    assert (scene.hint(), scene.present()) == ("unplugged", [])


def test_the_clock_runs_on_through_jumps_and_from_file_to_file():
    board, clocks = Board(), []
    steps = [
        (1e9, "a"),
        (1e9 + 1, "a"),
        (0, "a"),
        (1, "a"),
        (900, "a"),
        (901, "a"),
        (0, "b"),
        (1, "b"),
    ]
    for t, source in steps:
        board.update(sight(t, source))
        clocks.append(board.clock)
    assert clocks == [0, 1, 1, 2, 2, 3, 3, 4]


def test_an_ended_file_stays_until_the_next_and_a_feeds_connection_has_no_tile():
    board = board_of(sight(source="a"), status(a="ended"))
    assert list(board.scenes) == ["a"]
    board.update(sight(source="b"))
    board.update(status(a="ended", b="running", feed0="running"))
    assert list(board.scenes) == ["b"]


def test_state_stays_bounded_as_people_and_sources_come_and_go():
    board = Board()
    for t in range(500):
        source = f"file{t // 5}"
        for news in (sight(t, source), waving(t, source, person=t), status(**{source: "running"})):
            board.update(news)
    assert len(board.scenes) == len(board.scenes[source].predictions) == 1
    assert len(board.spans) < 2 * TIMELINE_S
    assert board.actions() == {}
