"""The demo: a synthetic figure, animated from joint angles. It is never training data."""

from collections.abc import Iterator

import numpy as np

from streamrec.layouts import BODY_13
from streamrec.skeleton import Frame, make_poses
from streamrec.sources.figure_body import Arm, Leg, Posture, animate, body_joints

RATE = 30.0
_TURN = -20
"""Degrees away from the viewer, so that a kick shows in a flat picture."""

_REST = Posture()
_PAUSE = (0.9, _REST)


def _waving(elbow: float) -> Posture:
    return Posture(right_arm=Arm(25, 112 - elbow / 3, 75, elbow), tilt=-3)


def _both(arm: Arm, leg: Leg, lean: float = 1, lift: float = 0) -> Posture:
    return Posture(arm, arm, leg, leg, lean=lean, lift=lift)


_JACK = [
    _both(Arm(8, 85, 60, 15), Leg(3, 11, 6), lift=0.13),
    _both(Arm(10, 160, 80, 25), Leg(16, 18, 30)),
    _both(Arm(8, 85, 60, 15), Leg(3, 11, 6), lift=0.13),
    _both(Arm(4, 12, 0, 12), Leg(16, 1, 30)),
]
_SQUAT = _both(Arm(110, 8, -15, 20), Leg(88, 14, 118), lean=32)
_APART = _both(Arm(28, 16, -2, 80), Leg())
_TOGETHER = _both(Arm(32, 8, -44, 80), Leg())
_READY = Posture(Arm(15, 15, -15, 50), Arm(10, 15, -15, 50), right_leg=Leg(-14, 3, 40), on_left=1)
_KICK = Posture(
    Arm(35, 25, -15, 55), Arm(-20, 25, -15, 45), Leg(6, 3, 14), Leg(82, 8, 12), -12, on_left=1
)
_KNEE_UP = _KICK._replace(right_leg=Leg(55, 6, 80), lean=-5)

_SCRIPT: dict[str, list[tuple[float, Posture]]] = {
    "wave": [
        (0.5, _waving(90)),
        *[(0.3, _waving(15)), (0.3, _waving(105))] * 3,
        (0.55, _REST),
    ],
    "jumping_jacks": [(0.2, _JACK[3]), *[(0.24, posture) for posture in _JACK] * 3, (0.3, _REST)],
    "clap": [(0.4, _APART), *[(0.17, _TOGETHER), (0.21, _APART)] * 5, (0.45, _REST)],
    "squat": [(0.85, _SQUAT), (0.1, _SQUAT), (0.85, _REST)],
    "kick": [(0.3, _READY), (0.2, _KNEE_UP), (0.17, _KICK), (0.25, _KNEE_UP), (0.4, _REST)],
}
"""Each action's key postures, with the seconds taken to reach each."""

DEMO_ACTIONS = tuple(_SCRIPT)
"""What the figure does, in order."""


def demo_frames() -> Iterator[Frame]:
    """The whole performance, in metres, at 30 frames a second. It ends as it starts, to loop."""
    keys = [(0.0, _REST), (0.3, _REST)]
    for action in _SCRIPT.values():
        keys += [*action, _PAUSE]
    postures = animate([(seconds, key._replace(turn=_TURN)) for seconds, key in keys], RATE)
    # Limbs have mass: a short blur carries them through the keys without a stop at each.
    padded = np.pad(postures, ((2, 2), (0, 0)), mode="edge")
    postures = np.lib.stride_tricks.sliding_window_view(padded, 5, axis=0).mean(-1)
    for i, pose in enumerate(make_poses(BODY_13, body_joints(postures))):
        yield Frame(i / RATE, BODY_13, pose[None])
