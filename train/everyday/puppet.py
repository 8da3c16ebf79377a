"""A jointed figure that moves through key poses. It stands in for what no cleared set films.

It faces +z, with its left at +x. Angles are in degrees, and lengths in torso lengths.
"""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator

from streamrec.augment import (
    ANKLES,
    ELBOWS,
    HEAD,
    HIPS,
    KNEES,
    SHOULDERS,
    WRISTS,
    rotation,
    wander,
)
from streamrec.layouts import Floats

from .takes import Span, Take, with_confidence

Pose = dict[str, ArrayLike]
RATE = 30
OUTWARD = np.array([[1, 1, 1], [-1, 1, 1]], np.float32)
"""Takes a left and a right limb between the chest's axes and (outward, up, forward)."""
UPPER_ARM, FOREARM = 0.56, 0.5
_THIGH, _SHIN = 0.85, 0.82
_WEIGHT_BEARING = np.r_[SHOULDERS, HIPS, KNEES, ANKLES]

_UNREST = {
    # The trunk: forward, sideways, and about the spine. Then the head, forward.
    "lean": 1.5,
    "tilt": 1.0,
    "twist": 2.0,
    "nod": 5.0,
    # The whole body: about its long axis, forward, and sideways.
    "spin": 1.5,
    "pitch": 0.3,
    "roll": 0.3,
    # Each leg: forward from straight down, and outward.
    "thigh": 1.5,
    "shin": 1.5,
    "thigh_out": 1.0,
    "shin_out": 0.7,
    # The whole body, from where its support would put it: across, up and forward.
    "shift": 0.004,
    # (left and right, upper arm and forearm, direction)
    "arms": 0.02,
}
"""What a pose sets, and how much each setting drifts by itself."""
_SHAPES = dict.fromkeys(("thigh", "shin", "thigh_out", "shin_out"), (2,)) | {
    "shift": (3,),
    "arms": (2, 2, 3),
}


def direction(raised: ArrayLike, outward: ArrayLike) -> Floats:
    """A limb `raised` from straight down: forward if `outward` is 0, and sideways if it is 90."""
    up, out = np.radians(np.broadcast_arrays(raised, outward))
    parts = [np.sin(up) * np.sin(out), -np.cos(up), np.sin(up) * np.cos(out)]
    return np.stack(parts, -1, dtype=np.float32)


def reach(hand: ArrayLike, elbow_out: float = 0.5) -> Floats:
    """The arm that puts a wrist at (outward, up, forward) from its shoulder."""
    target = np.asarray(hand, np.float32)
    along = _unit(target)
    distance = np.clip(np.linalg.norm(target), 0.2, UPPER_ARM + FOREARM - 0.01)
    ahead = (UPPER_ARM**2 - FOREARM**2 + distance**2) / (2 * distance)
    pole = np.array([elbow_out, -1, -0.1 + max(along[1], 0)], np.float32)
    elbow = along * ahead + _unit(pole - pole @ along * along) * np.sqrt(UPPER_ARM**2 - ahead**2)
    return _unit(np.stack([elbow, along * distance - elbow]))


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6)
    return unit


class Puppet:
    """Give it one pose after another with `to`, and then ask for the `take`."""

    def __init__(self, rng: Generator) -> None:
        self.rng, self.u = rng, rng.uniform
        self.t = 0.0
        self.on_floor = True
        """If so its lowest joint stays on the floor. If not, its hips stay where they are."""
        self.hanging = direction([self.u(3, 14), self.u(5, 25)], [90, self.u(0, 40)])
        stance = self.u(0, 9)
        rest: Pose = {"arms": self.hanging, "thigh_out": stance, "shin_out": stance, "shin": -4}
        self._keys = [(0.0, {name: self._shaped(name, rest.get(name, 0)) for name in _UNREST})]
        self._spans: list[Span] = []

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def to(self, seconds: float, **pose: ArrayLike) -> Self:
        """Moves to a pose, or with 0 seconds starts in it. What is not named stays as it is."""
        last = self._keys[-1][1] if seconds else self._keys.pop()[1]
        self.t += seconds
        self._keys.append((self.t, last | {k: self._shaped(k, v) for k, v in pose.items()}))
        return self

    def mark(self, label: str, start: float, known: float | None = None) -> None:
        """Says that an action ran from `start` until now."""
        self._spans.append(Span(label, start, self.t, known))

    def take(self, name: str) -> Take:
        times = np.arange(0, self.t, 1 / RATE)
        unrest = self.u(0.1, 1.3)
        pose = {}
        for setting, drift in _UNREST.items():
            curve = PchipInterpolator(
                [t for t, _ in self._keys], [key[setting] for _, key in self._keys]
            )
            # The parts of a real body do not all start and stop together.
            values = curve(np.clip(times + self.rng.normal(0, 0.04), 0, self.t))
            noise = wander(self.rng, (1, *values.shape), RATE // 2)[0]
            pose[setting] = (values + unrest * drift * noise).astype(np.float32)
        poses = with_confidence(self._points(pose))
        group = "puppet" if self._spans else f"puppet-{name}"
        return Take(name, group, "puppet", "exact", times, poses, tuple(self._spans))

    @staticmethod
    def _shaped(name: str, value: ArrayLike) -> Floats:
        return np.broadcast_to(np.asarray(value, np.float32), _SHAPES.get(name, ()))

    def _points(self, pose: dict[str, Floats]) -> Floats:
        points = np.zeros((len(pose["lean"]), 13, 3), np.float32)
        arms = _unit(pose["arms"]) * OUTWARD[:, None]
        points[:, SHOULDERS] = OUTWARD * [0.33, 1, 0]
        points[:, HEAD] = [0, 1, 0] + 0.4 * direction(170 - pose["nod"], 0)
        points[:, ELBOWS] = points[:, SHOULDERS] + UPPER_ARM * arms[:, :, 0]
        points[:, WRISTS] = points[:, ELBOWS] + FOREARM * arms[:, :, 1]
        points @= rotation(1, pose["twist"]) @ rotation(2, pose["tilt"]) @ rotation(0, pose["lean"])
        points[:, HIPS] = OUTWARD * [0.19, 0, 0]
        for part, above, below, length in [
            ("thigh", HIPS, KNEES, _THIGH),
            ("shin", KNEES, ANKLES, _SHIN),
        ]:
            out = np.radians(pose[f"{part}_out"])[..., None]
            limb = direction(pose[part], 0) * np.cos(out) + np.sin(out) * [1, 0, 0]
            points[:, below] = points[:, above] + length * limb * OUTWARD
        points @= rotation(1, pose["spin"]) @ rotation(0, pose["pitch"]) @ rotation(2, pose["roll"])
        if self.on_floor:
            support = points[:, ANKLES].mean(1)
            support[:, 1] = points[:, _WEIGHT_BEARING, 1].min(1)
            points -= support[:, None]
            points[..., 1] = np.maximum(points[..., 1], 0)
        return points + pose["shift"][:, None]


Scripts = dict[Callable[[Puppet], None], int]
"""Ways to move a puppet, each with its share of the takes."""
