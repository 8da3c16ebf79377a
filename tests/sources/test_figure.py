import numpy as np

from streamrec.layouts import BODY_13
from streamrec.recognize.recognizer import Recognizer
from streamrec.recognize.results import Event
from streamrec.sources.figure import DEMO_ACTIONS, demo_frames


def test_the_figure_keeps_its_bones_and_moves_smoothly_above_the_floor():
    frames = list(demo_frames())
    joints = np.concatenate([frame.joints for frame in frames])
    assert np.allclose(np.diff([frame.t for frame in frames]), 1 / 30)
    limbs = [i for i, name in enumerate(BODY_13.joints) if "hip" not in name]
    bones = np.linalg.norm(joints - joints[:, BODY_13.parents], axis=-1)[:, limbs]
    assert np.ptp(bones, axis=0).max() < 1e-4
    assert np.linalg.norm(np.diff(joints, axis=0), axis=-1).max() < 0.3
    assert joints[..., 1].min() > 0.07
    assert np.allclose(joints[0], joints[-1], atol=1e-3)


def test_the_figure_faces_the_viewer():
    left, right = next(demo_frames()).joints[0, BODY_13.indices("left_hip", "right_hip"), 0]
    assert left > right


def test_the_default_model_recognizes_the_whole_performance():
    recognizer = Recognizer(backend="onnx")
    results = [result for frame in demo_frames() for result in recognizer.push(frame)]
    starts = [r for r in results if isinstance(r, Event) and r.phase == "start"]
    assert tuple(event.label for event in starts) == DEMO_ACTIONS
    assert starts[0].t < 3
