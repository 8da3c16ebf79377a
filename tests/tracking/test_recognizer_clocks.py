"""The recognizer's decisions do not depend on a source's clock or frame rate."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamrec.layouts import BODY_13
from streamrec.recognize.recognizer import Recognizer
from streamrec.recognize.results import Event, Prediction
from streamrec.recognize.window import resample
from streamrec.skeleton import Frame
from streamrec.sources.figure import DEMO_ACTIONS, demo_frames

TIMES = np.array([frame.t for frame in demo_frames()])
POSES = np.concatenate([frame.poses for frame in demo_frames()])
DAY_S = 86_400


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer(backend="onnx")


def filmed_at(moments, clock=None):
    """The demo's figure at those moments, stamped with the times of `clock`."""
    poses = resample(TIMES, POSES, np.asarray(moments))[:, None]
    stamps = moments if clock is None else clock
    return [Frame(float(t), BODY_13, pose) for t, pose in zip(stamps, poses, strict=True)]


def play(recognizer, frames):
    return [result for frame in frames for result in recognizer.push(frame)] + recognizer.end()


def starts(results):
    return [r for r in results if isinstance(r, Event) and r.phase == "start"]


def labels(results):
    return [start.label for start in starts(results)]


@pytest.fixture(scope="module")
def clean(recognizer):
    results = play(recognizer, filmed_at(TIMES))
    assert len(set(labels(results)) & set(DEMO_ACTIONS)) >= 3
    return results


@pytest.mark.parametrize("rate", [10, 15, 30, 60])
def test_any_rate_with_jitter_and_loss_gives_the_same_events(recognizer, clean, rate):
    rng = np.random.default_rng(rate)
    moments = np.arange(0.05, TIMES[-1] - 0.05, 1 / rate)
    moments += rng.uniform(-0.3, 0.3, len(moments)) / rate
    results = play(recognizer, filmed_at(moments[rng.random(len(moments)) > 0.1]))
    assert labels(results) == labels(clean)
    assert [s.t for s in starts(results)] == pytest.approx([s.t for s in starts(clean)], abs=0.4)
    assert len({result.person for result in results}) == 1


@pytest.mark.parametrize("origin", [30 * DAY_S, 1.8e9, -1000])
def test_uptime_and_the_clock_s_origin_change_nothing(recognizer, clean, origin):
    results = play(recognizer, filmed_at(TIMES, TIMES + origin))
    assert labels(results) == labels(clean)
    late, early = ([r for r in rs if isinstance(r, Prediction)] for rs in (results, clean))
    assert [p.t - origin for p in late] == pytest.approx([p.t for p in early], abs=1e-5)
    assert [p.score for p in late] == pytest.approx([p.score for p in early], abs=0.01)


def test_repeated_backward_and_invalid_times_are_counted_and_change_nothing(recognizer, clean):
    results, bad = [], 0
    for i, frame in enumerate(filmed_at(TIMES)):
        results += recognizer.push(frame)
        if i % 7 == 0:
            t = frame.t - [0, 0.02, 0.9, np.nan, np.inf][bad % 5]
            results += recognizer.push(Frame(t, BODY_13, POSES[None, -1 - i]))
            bad += 1
    assert recognizer.bad_frames["api"] == bad
    results += recognizer.end()
    assert [(r.t, r.label, r.score) for r in results] == [(r.t, r.label, r.score) for r in clean]


@pytest.mark.parametrize("jump", [3600, -3600, 30 * DAY_S, -5])
def test_a_clock_jump_between_actions_loses_none(recognizer, clean, jump):
    first_end = next(r for r in clean if isinstance(r, Event) and r.phase == "end")
    results = play(recognizer, filmed_at(TIMES, TIMES + jump * (first_end.t < TIMES)))
    assert labels(results) == labels(clean)


@pytest.mark.parametrize("jump", [3600, -3600])
def test_a_clock_jump_during_an_action_leaves_no_event_open_or_reversed(recognizer, clean, jump):
    results = play(recognizer, filmed_at(TIMES, TIMES + jump * (starts(clean)[0].t < TIMES)))
    assert set(labels(results)) == set(labels(clean))
    assert_paired(results)


def assert_paired(results):
    """Each start has one end, and a person has one open event at most."""
    opened, seen = {}, Counter()
    for event in (r for r in results if isinstance(r, Event)):
        who = event.source, event.person
        seen[event.id] += 1
        if event.phase == "start":
            assert who not in opened
            assert event.label != "none"
            opened[who] = event
        else:
            start = opened.pop(who)
            assert (event.id, event.label, event.start_t) == (start.id, start.label, start.start_t)
            assert event.t >= start.t >= start.start_t
            assert event.reason
    assert not opened
    assert set(seen.values()) <= {2}


STRETCH = st.tuples(
    st.sampled_from(["a", "a", "b"]),
    st.sampled_from([0, 0, 0, -0.5, -10, 1, 100]),
    st.lists(st.integers(0, len(POSES) - 61), max_size=3),
    st.sampled_from([None, None, None, "interrupt", "end", "late"]),
)


def test_every_start_gets_exactly_one_end_whatever_happens(recognizer):
    events = Counter()

    @settings(max_examples=25)
    @given(st.lists(STRETCH, min_size=2, max_size=5))
    def check(stretches):
        results, t = [], 0
        for source, jump, cast, mishap in stretches:
            t += jump
            places = np.float32([[[2 * i, 0, 0, 0]] for i in range(len(cast))]).reshape(-1, 1, 4)
            for step in range(0, 60, 3):
                t += 0.1
                recognizer.add(Frame(t, BODY_13, POSES[[i + step for i in cast]] + places), source)
                results += [] if mishap == "late" else recognizer.step()
            if mishap in ("interrupt", "end"):
                results += getattr(recognizer, mishap)(source, "test")
        results += recognizer.end("a") + recognizer.end("b")
        assert_paired(results)
        events.update(r.reason for r in results if isinstance(r, Event))

    check()
    assert len(events) >= 4
