"""A motion as the paths of its limbs, which is how taught actions are told apart.

The network's embedding has lost much of what the built-in actions do not need, such as where
exactly a hand is, and it spans only two seconds.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from streamrec.layouts import BODY_13, Floats
from streamrec.pace import STEP_RATE
from streamrec.skeleton import SEEN

FRAMES = 64
"""The length of a taught model's window, at `STEP_RATE`."""
TEMPLATE_STRIDE, TEMPLATE_POINTS = 3, 15
_RECENT = 7
"""A match counts for this many frames after its end."""
_AXES = np.array([1, 1, 0.5], np.float32)[:, None, None]
"""Depth is the noisiest axis of every sensor."""

_LIMBS = [
    (f"{side}_{upper}", f"{side}_{lower}")
    for upper, lower in [
        ("shoulder", "elbow"),
        ("elbow", "wrist"),
        ("hip", "knee"),
        ("knee", "ankle"),
        ("shoulder", "hip"),
    ]
    for side in ("left", "right")
] + [("head", "left_shoulder"), ("head", "right_shoulder"), ("right_shoulder", "left_shoulder")]
_UPPER, _LOWER = (list(BODY_13.indices(*names)) for names in zip(*_LIMBS, strict=True))
_AT_EASE = np.array([[0, -1, 0]] * 10 + [[0.65, -0.75, 0], [-0.65, -0.75, 0], [1, 0, 0]], "f4").T
"""What an unseen limb is taken to be."""


class Paths:
    """Of `BODY_13` windows (windows, frames, 13, 4), as if the person always faced the camera."""

    def __init__(self, windows: Floats) -> None:
        # Frames go last: NumPy is slow over a short last axis.
        poses = np.ascontiguousarray(windows.transpose(0, 3, 2, 1))
        frames, seen = poses.shape[-1], poses[:, 3:] >= SEEN
        self._known = (seen[:, :, _UPPER] & seen[:, :, _LOWER]).astype(np.float32)
        limbs = (poses[:, :3, _LOWER] - poses[:, :3, _UPPER]) * self._known
        lengths = np.sqrt(np.square(limbs).sum(1, keepdims=True))
        x, y, z = np.moveaxis(limbs / (lengths + 1e-9), 1, 0)
        left = np.stack([x[:, -1:], z[:, -1:]]) @ _smoothing(frames, 20)
        left[0] += 1e-6
        cos, sin = left / np.hypot(*left)
        turned = np.stack([x * cos + z * sin, y, z * cos - x * sin], 1)
        self._limbs = turned + (1 - self._known) * _AT_EASE[..., None]

        # The shoulders' travel in the picture, in torso lengths: an arm is about one long.
        arms = self._known[:, :, :4].sum((1, 2, 3))
        size = 2 * lengths[:, :, :4].sum((1, 2, 3)) / np.maximum(arms, 1)
        steady = self._known[:, :, -1, 1:] * self._known[:, :, -1, :-1]
        steps = np.diff(poses[:, :2, 1:3].mean(2)) * steady / (size[:, None, None] + 1e-9)
        self._travel = np.clip(np.pad(steps, ((0, 0), (0, 0), (1, 0))) * STEP_RATE, -8, 8)

    @classmethod
    def along(cls, poses: Floats, start: int, stop: int) -> Floats:
        """The course (numbers, frames) of a part of one motion (frames, 13, 4) of any length."""
        margin = (FRAMES - (stop - start)) // 2
        frames = np.clip(np.arange(FRAMES) + start - margin, 0, len(poses) - 1)
        return cls(poses[None, frames]).course()[0, :, margin : margin + stop - start]

    def description(self) -> Floats:
        """(windows, numbers): where each limb was, more finely toward the end, and how it moved."""
        count, *_, frames = self._limbs.shape
        limbs, known = self._limbs, self._known
        ends = limbs[:, :, [0, 1, 4, 5]] + limbs[:, :, [2, 3, 6, 7]]
        hands = ends[:, :, :1] - ends[:, :, 1:2] + 1.3 * limbs[:, :, -1:]
        trunk = limbs[:, :, [8, 10]] + limbs[:, :, [9, 11]]
        parts = [limbs[:, :, [0, 1, 4, 5]], ends / 2, trunk / 2]
        signals = np.concatenate([part.reshape(count, -1, frames) for part in parts], 1)
        sideways = np.abs(self._travel[:, :1] @ _smoothing(frames, 3))
        apart = np.linalg.norm(hands, axis=1)
        signals = np.concatenate([signals, apart, sideways, self._travel[:, 1:]], 1)
        steady = known[:, 0, -1:, 1:] * known[:, 0, -1:, :-1]
        recent = signals[..., frames // 2 :]
        columns = [
            (signals - recent.mean(-1, keepdims=True)) @ _bins(frames, 12),
            recent.mean(-1),
            recent.min(-1),
            recent.max(-1),
            np.sqrt((np.abs(np.diff(signals)) * steady) @ _bins(frames - 1, 5)),
            known[:, 0, [2, 3, 4, 8, -1]] @ _bins(frames, 5),
        ]
        return np.concatenate([column.reshape(count, -1) for column in columns], 1)

    def course(self) -> Floats:
        """(windows, numbers, frames): each moment's posture and direction of movement."""
        count, *_, frames = self._limbs.shape
        limbs = self._limbs * _AXES
        # Elbows, wrists, knees, ankles, then the trunk and the head.
        parts = [
            0.4 * limbs[:, :, :2],
            0.53 * (limbs[:, :, :2] + limbs[:, :, 2:4]),
            0.3 * limbs[:, :, 4:6],
            0.3 * (limbs[:, :, 4:6] + limbs[:, :, 6:8]),
            0.35 * (limbs[:, :, [8, 10]] + limbs[:, :, [9, 11]]),
        ]
        posture = np.concatenate(parts, 2).reshape(count, -1, frames) @ _smoothing(frames, 1)
        speed = np.gradient(posture, 1 / STEP_RATE, axis=-1)
        speed = np.concatenate([speed, 0.5 * self._travel[:, 1:] @ _smoothing(frames, 1)], 1)
        direction = speed / (np.sqrt(np.square(speed).sum(1, keepdims=True)) + 1)
        return np.concatenate([posture, 1.5 * direction], 1)


def template(course: Floats) -> Floats:
    """(points, numbers) from a part of one course (numbers, frames). Unused points are zeros."""
    points = course.T[::TEMPLATE_STRIDE][:TEMPLATE_POINTS]
    return np.pad(points, ((TEMPLATE_POINTS - len(points), 0), (0, 0)))


def mismatch(templates: Floats, courses: Floats) -> Floats:
    """(windows, templates): the mean distance along the best match that ends about now.

    This is dynamic time warping: the pace may vary from three times the template's to 0.6 of it.
    """
    used = np.array(templates.any(-1), np.float32)
    squares = np.square(courses).sum(1, keepdims=True)
    count, _, frames = courses.shape
    totals = np.zeros((count, len(templates), 5 + frames), np.float32)
    for points, counted in zip(templates.swapaxes(0, 1), used.T, strict=True):
        gaps = squares + np.square(points).sum(1, keepdims=True) - 2 * points @ courses
        before = np.minimum(totals[..., 1:-4] + 0.1, totals[..., :-5] + 0.25)
        for step in (1, 2, 3):
            np.minimum(before, totals[..., 5 - step : -step], out=before)
        totals[..., 5:] = (before + np.sqrt(np.maximum(gaps, 0))) * counted[:, None]
        totals[..., :5] = totals[..., 5:6]
    mean: Floats = totals[..., -_RECENT:].min(-1) / np.maximum(used.sum(1), 1)
    return mean


@cache
def _smoothing(frames: int, width: int) -> Floats:
    """(frames, frames): a Gaussian blur."""
    distance = np.arange(frames)[:, None] - np.arange(frames)
    return _means(np.exp(-0.5 * np.square(distance / width)))


@cache
def _bins(frames: int, count: int) -> Floats:
    """(frames, count): overlapping means, which are shorter toward the end."""
    place = (count - 1) * np.linspace(0, 1, frames) ** 1.6
    return _means(np.maximum(1 - np.abs(place[:, None] - np.arange(count)), 0))


def _means(weights: NDArray[np.float64]) -> Floats:
    weights = np.where(weights > 1e-6, weights, 0)
    means: Floats = (weights / weights.sum(0)).astype(np.float32)
    return means
