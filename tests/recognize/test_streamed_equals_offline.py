"""A frame at a time gives what whole windows, cut from the whole motion, give."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_models import random_model

from streamrec.backends.select import open_backend
from streamrec.layouts import BODY_13
from streamrec.model.file import load_model
from streamrec.model.spec import InputSpec
from streamrec.recognize.recognizer import Recognizer
from streamrec.recognize.results import Prediction
from streamrec.recognize.scorer import Scorer
from streamrec.recognize.window import History, newest_windows, resample, window_offsets
from streamrec.skeleton import Frame
from streamrec.sources.figure import demo_frames


@pytest.fixture(scope="module")
def figure():
    return np.concatenate([frame.poses for frame in demo_frames()])


def predictions(results):
    return [result for result in results if isinstance(result, Prediction)]


def table(found):
    return np.array([list(prediction.scores.values()) for prediction in found])


@pytest.mark.parametrize("offline", ["onnx", "torch"])
def test_streamed_scores_equal_offline_scores(figure, offline):
    random, model = np.random.default_rng(0), load_model()
    kept = np.flatnonzero(random.random(200) > 0.1)
    times, poses = (kept + random.uniform(0, 0.5, len(kept))) / 30, figure[kept]
    recognizer = Recognizer(model, "onnx")
    frames = (Frame(t, BODY_13, pose[None]) for t, pose in zip(times, poses, strict=True))
    found = predictions(result for frame in frames for result in recognizer.push(frame))
    assert 90 < len(found) < 105
    assert all(type(prediction.t) is float for prediction in found)
    ends = np.array([prediction.t for prediction in found])
    windows = resample(times, poses, ends[:, None] + window_offsets(model.spec.input))
    expected = Scorer(model, open_backend(model, offline)).scores(windows[:, None])
    np.testing.assert_allclose(table(found), expected, atol=2e-4)


def test_sources_batched_into_one_call_score_as_they_do_alone(figure):
    together, alone = Recognizer(backend="onnx"), Recognizer(backend="onnx")
    found, expected = [], []
    for i in range(40):
        for source in range(11):
            frame = Frame(i / 30, BODY_13, figure[None, i + 40 * source])
            together.add(frame, str(source))
            expected += predictions(alone.push(frame, str(source)))
        found += predictions(together.step())
    assert [(p.source, p.t) for p in found] == [(p.source, p.t) for p in expected]
    np.testing.assert_allclose(table(found), table(expected), atol=2e-4)


def test_a_model_of_two_people_gets_each_person_with_the_nearest_of_their_source(figure):
    model = random_model(InputSpec(bodies=2), blocks=3)
    recognizer, times = Recognizer(model, "onnx"), np.arange(41) / 30
    people = [figure[60 * i :][:41] + np.float32([x, 0, 0, 0]) for i, x in enumerate([0, 2, 9, 1])]
    for i, t in enumerate(times):
        for source, group in {"three": people[:3], "nobody": [], "one": people[3:]}.items():
            poses = np.array([person[i] for person in group], np.float32).reshape(-1, 13, 4)
            recognizer.add(Frame(t, BODY_13, poses), source)
    a, b, c, d = (resample(times, p, times[-1] + window_offsets(model.spec.input)) for p in people)
    pairs = np.array([(a, b), (a, b), (b, c), (d, 0 * d)])
    expected = Scorer(model, recognizer.backend).scores(pairs)
    np.testing.assert_allclose(table(predictions(recognizer.step())), expected, atol=2e-4)


@given(st.integers(0, 1000), st.sampled_from([5, 15, 30, 60, 120]))
def test_a_history_keeps_all_that_its_window_needs(seed, rate):
    random, spec = np.random.default_rng(seed), InputSpec()
    count = random.integers(1, 1600)
    times = np.cumsum(random.uniform(0.6, 1.4, count) / rate + (random.random(count) < 0.005))
    poses, history = random.random((count, 13, 4), np.float32), History(spec)
    for t, pose in zip(times, poses, strict=True):
        history.add(t, pose)
    expected = resample(times, poses, times[-1] + window_offsets(spec))
    np.testing.assert_array_equal(newest_windows([history])[0], expected)
