"""A jointed body: angles in, `BODY_13` joints out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamrec.layouts import Floats

Values = NDArray[np.float64]


class Arm(NamedTuple):
    """Degrees. At zero the arm hangs straight, and the elbow bends forward."""

    forward: float = 2
    outward: float = 9
    twist: float = -15
    """Outward rotation of the upper arm."""
    elbow: float = 14


class Leg(NamedTuple):
    """Degrees. At zero the leg hangs straight."""

    forward: float = 2
    outward: float = 3
    knee: float = 4


class Posture(NamedTuple):
    """The defaults stand at ease."""

    left_arm: Arm = Arm()
    right_arm: Arm = Arm()
    left_leg: Leg = Leg()
    right_leg: Leg = Leg()
    lean: float = 1
    """Of the trunk, forward, in degrees."""
    tilt: float = 0
    """Of the trunk, to the body's right."""
    turn: float = 0
    """Of the whole body, to its left."""
    lift: float = 0
    """Metres between the lower foot and the floor."""
    on_left: float = 0.5
    """The share of the weight on the left foot. The point that bears the weight stays in place."""

    def values(self) -> Values:
        return np.hstack(self, dtype=np.float64)


# An adult, in metres.
_TRUNK, _NECK, _HALF_SHOULDERS, _HALF_HIPS = 0.5, 0.2, 0.17, 0.1
_UPPER_ARM, _FOREARM, _THIGH, _SHIN, _ANKLE = 0.28, 0.25, 0.42, 0.41, 0.08
_DOWN = np.array([0.0, -1.0, 0.0])
_ACROSS = np.array([[1.0, 0.0, 0.0], [-1.0, 0.0, 0.0]])
_MIRROR = np.array([[1.0, 1.0, 1.0], [-1.0, 1.0, 1.0]])


def body_joints(postures: Values) -> Floats:
    """Rows of `Posture.values` to joints (frames, 13, 3), in metres above the floor."""
    angles = np.radians(postures)
    arms, legs = angles[:, :8].reshape(-1, 2, 4), angles[:, 8:14].reshape(-1, 2, 3)
    lean, tilt, turn = angles[:, 14:17].T
    lift, on_left = postures[:, 17:].T

    # Both sides are built as a left limb, and the right one is then mirrored.
    at_shoulder = _about(0, -arms[..., 0]) @ _about(2, arms[..., 1]) @ _about(1, arms[..., 2])
    upper_arms, forearms = _limb(at_shoulder, -arms[..., 3])
    thighs, shins = _limb(_about(0, -legs[..., 0]) @ _about(2, legs[..., 1]), legs[..., 2])

    shoulders = np.broadcast_to(_HALF_SHOULDERS * _ACROSS - _TRUNK * _DOWN, upper_arms.shape)
    head = shoulders.mean(1, keepdims=True) - _NECK * _DOWN
    elbows = shoulders + _UPPER_ARM * upper_arms
    upper = np.concatenate([head, shoulders, elbows, elbows + _FOREARM * forearms], 1)
    upper = upper @ (_about(0, lean) @ _about(2, tilt)).mT

    hips = np.broadcast_to(_HALF_HIPS * _ACROSS, thighs.shape)
    knees = hips + _THIGH * thighs
    ankles = knees + _SHIN * shins
    share = np.stack([on_left, 1 - on_left], 1)[..., None]
    support = ((ankles - hips) * share).sum(1)
    support[:, 1] = ankles[..., 1].min(1) - _ANKLE - lift
    body = np.concatenate([upper, hips, knees, ankles], 1) - support[:, None]
    joints: Floats = (body @ _about(1, turn).mT).astype(np.float32)
    return joints


def _limb(rotation: Values, bend: Values) -> tuple[Values, Values]:
    """The directions of a limb's upper and lower parts, each (frames, 2, 3)."""
    return rotation @ _DOWN * _MIRROR, rotation @ _about(0, bend) @ _DOWN * _MIRROR


def _about(axis: int, radians: Values) -> Values:
    """Rotation matrices (..., 3, 3)."""
    i, j = (axis + 1) % 3, (axis + 2) % 3
    matrices = np.zeros((*radians.shape, 3, 3))
    matrices[..., axis, axis] = 1
    matrices[..., i, i] = matrices[..., j, j] = np.cos(radians)
    matrices[..., j, i], matrices[..., i, j] = np.sin(radians), -np.sin(radians)
    return matrices


def animate(keys: list[tuple[float, Posture]], rate: float) -> Values:
    """Eases from posture to posture. Each key is the seconds taken to reach one, and that one."""
    reached = np.cumsum([seconds for seconds, _ in keys])
    postures = np.stack([posture.values() for _, posture in keys])
    place = np.interp(np.arange(0, reached[-1], 1 / rate), reached, np.arange(len(keys)))
    last = np.minimum(place.astype(int), len(keys) - 2)
    eased = (1 - np.cos(np.pi * (place - last)))[:, None] / 2
    frames: Values = postures[last] + (postures[last + 1] - postures[last]) * eased
    return frames
