"""Made-up people who act out gestures, each at their own pace and in their own way."""

import numpy as np

from streamrec.layouts import BODY_13
from streamrec.recognize.recognizer import Recognizer
from streamrec.recognize.results import Event
from streamrec.skeleton import Motion, make_poses
from streamrec.sources.figure_body import Arm, Posture, animate, body_joints
from streamrec.sources.recording import Recorder
from streamrec.sources.solo import solo_frames
from streamrec.teach.example import Example

REST = Posture()
_OUT, _WIDE, _BROW = Arm(0, 90, 0, 5), Arm(0, 140, 60, 10), Arm(60, 70, 20, 140)
GESTURES = {
    "salute": [(0.6, Posture(right_arm=_BROW)), (0.8, Posture(right_arm=_BROW))],
    "port": [(0.6, Posture(left_arm=_OUT)), (0.5, Posture(left_arm=_OUT))],
    "starboard": [(0.6, Posture(right_arm=_OUT)), (0.5, Posture(right_arm=_OUT))],
    "tilt": [(0.7, Posture(_WIDE, tilt=30)), (0.4, Posture(_WIDE, tilt=30))],
    "stir": [(0.35, Posture(right_arm=Arm(f, 20, t, 70))) for f, t in [(20, 20), (55, -50)] * 6],
    "shrug": [(0.5, Posture(*[Arm(5, 20, 50, 95)] * 2)), (0.4, Posture(*[Arm(5, 20, 50, 95)] * 2))],
    "cross": [(0.6, Posture(_OUT, _OUT)), (3, Posture(_OUT, _OUT))],
    "rest": [(2, REST)],
}


def motion(*gestures, person=0, pause=1.2):
    rng = np.random.default_rng([person, *map(len, gestures)])
    keys, pace = [(0, REST)], rng.uniform(0.8, 1.25)
    for gesture in gestures:
        keys += [(pause, REST), *((s * pace, p) for s, p in [*GESTURES[gesture], (0.6, REST)])]
    postures = animate([*keys, (pause, REST)], 30)
    postures[:, :14] = postures[:, :14] * rng.uniform(0.9, 1.1, 14) + rng.normal(0, 2, 14)
    postures[:, 16] = rng.uniform(-25, 25)
    joints = body_joints(postures) * rng.uniform(0.8, 1.2)
    joints = joints + rng.normal(0, 0.004, joints.shape)
    return Motion(np.arange(len(joints)) / 30, BODY_13, make_poses(BODY_13, joints))


def examples(label, gesture=None, people=range(5)):
    return [Example.of(label, f"{label}-{i}", motion(gesture or label, person=i)) for i in people]


def frames(acted):
    return solo_frames(acted.times, acted.layout, acted.poses)


def write(path, acted):
    path.parent.mkdir(parents=True, exist_ok=True)
    with Recorder(path) as recorder:
        for frame in frames(acted):
            recorder.add(frame, "cam0")
    return path


def start_events(model, played):
    recognizer = Recognizer(model, "onnx")
    results = [result for frame in played for result in recognizer.push(frame)]
    return [r for r in results if isinstance(r, Event) and r.phase == "start"]


def starts(model, played):
    return [event.label for event in start_events(model, played)]
