"""A motion as the paths of its limbs, which is how taught actions are told apart.

The network's embedding has lost much of what the built-in actions do not need, such as where
exactly a hand is, and it spans only two seconds.
"""

from copy import copy
from functools import cache

import numpy as np
from numpy.typing import NDArray

from streamrec.layouts import BODY_13, Floats
from streamrec.pace import STEP_RATE
from streamrec.skeleton import SEEN

TEMPLATE_STRIDE = 3
"""Frames from one point of a template to the next."""
RECENT = 7
"""A match counts for this many frames after its end."""
_AXES = np.array([1, 1, 0.7], np.float32)[:, None, None]
"""Depth is the noisiest axis of every sensor."""
_GLANCES = (0, 1.5), (4, 1.5), (10, 3), (22, 6)
"""A moment is compared with these before it: how many frames back, and how blurred."""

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
        self.known = (seen[:, :, _UPPER] & seen[:, :, _LOWER]).astype(np.float32)
        """(windows, 1, limbs, frames): 1 where a limb is seen."""
        limbs = (poses[:, :3, _LOWER] - poses[:, :3, _UPPER]) * self.known
        lengths = np.sqrt(np.square(limbs).sum(1, keepdims=True))
        x, y, z = np.moveaxis(limbs / (lengths + 1e-9), 1, 0)
        left = np.stack([x[:, -1:], z[:, -1:]]) @ smoothing(frames, 20)
        left[0] += 1e-6
        cos, sin = left / np.hypot(*left)
        turned = np.stack([x * cos + z * sin, y, z * cos - x * sin], 1)
        self.limbs = turned + (1 - self.known) * _AT_EASE[..., None]
        """(windows, 3, limbs, frames): unit vectors."""

        # The shoulders' travel in the picture, in torso lengths: an arm is about one long.
        arms = self.known[:, :, :4].sum((1, 2, 3))
        size = 2 * lengths[:, :, :4].sum((1, 2, 3)) / np.maximum(arms, 1)
        steady = self.known[:, :, -1, 1:] * self.known[:, :, -1, :-1]
        steps = np.diff(poses[:, :2, 1:3].mean(2)) * steady / (size[:, None, None] + 1e-9)
        self.travel = np.clip(np.pad(steps, ((0, 0), (0, 0), (1, 0))) * STEP_RATE, -8, 8)
        """(windows, 2, frames): across and up, a second."""

    def __getitem__(self, window: int) -> Paths:
        one = copy(self)
        vars(one).update({name: array[window, None] for name, array in vars(self).items()})
        return one

    def moments(self, stride: int) -> Floats:
        """(windows, moments, numbers): the posture, and how it came about in the last two seconds.

        There is one for every `stride` frames, counted back from the newest.
        """
        count, *_, frames = self.limbs.shape
        limbs, known = self.limbs, self.known
        ends = limbs[:, :, [0, 1, 4, 5]] + limbs[:, :, [2, 3, 6, 7]]
        hands = ends[:, :, :1] - ends[:, :, 1:2] + 1.3 * limbs[:, :, -1:]
        trunk = limbs[:, :, [8, 10]] + limbs[:, :, [9, 11]]
        parts = [limbs[:, :, :6], ends / 2, trunk / 2]
        columns = [
            *(part.reshape(count, -1, frames) for part in parts),
            np.linalg.norm(hands, axis=1),
            np.linalg.norm(ends[:, :, :2], axis=1),
            np.abs(self.travel[:, :1] @ _past(frames, 0, 3)),
            self.travel[:, 1:],
        ]
        signals = np.concatenate(columns, 1)
        chosen = slice((frames - 1) % stride, None, stride)
        now, *before = (signals @ _past(frames, *glance)[:, chosen] for glance in _GLANCES)
        steps = np.abs(np.diff(signals)) * (known[:, 0, -1:, 1:] * known[:, 0, -1:, :-1])
        columns = [
            now,
            *(later - earlier for later, earlier in zip([now, *before], before, strict=False)),
            np.sqrt(steps @ _past(frames, 0, 8)[1:, chosen]),
            known[:, 0, [2, 3, 4, 8, -1]] @ _past(frames, *_GLANCES[0])[:, chosen],
        ]
        return np.concatenate(columns, 1).mT

    def course(self) -> Floats:
        """(windows, numbers, frames): each frame's posture and direction of movement."""
        count, *_, frames = self.limbs.shape
        limbs = self.limbs * _AXES
        # Elbows, forearms, wrists, knees, ankles, then the trunk and the head.
        parts = [
            0.6 * limbs[:, :, :2],
            0.35 * limbs[:, :, 2:4],
            0.53 * (limbs[:, :, :2] + limbs[:, :, 2:4]),
            0.3 * limbs[:, :, 4:6],
            0.3 * (limbs[:, :, 4:6] + limbs[:, :, 6:8]),
            0.35 * (limbs[:, :, [8, 10]] + limbs[:, :, [9, 11]]),
        ]
        posture = np.concatenate(parts, 2).reshape(count, -1, frames) @ smoothing(frames, 1.5)
        speed = np.gradient(posture, 1 / STEP_RATE, axis=-1)
        speed = np.concatenate([speed, self.travel[:, 1:] @ smoothing(frames, 1)], 1)
        direction = speed / (np.sqrt(np.square(speed).sum(1, keepdims=True)) + 0.4)
        sideways = np.minimum(np.abs(self.travel[:, :1] @ smoothing(frames, 3)), 1.5)
        return np.concatenate([posture, 0.9 * direction, 0.4 * sideways], 1)


def mismatch(templates: Floats, courses: Floats) -> Floats:
    """(windows, templates, frames): the mean distance along the best match that ends at a frame.

    Templates are (templates, points, numbers), with zeros in front for unused points.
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
    mean: Floats = totals[..., 5:] / np.maximum(used.sum(1, keepdims=True), 1)
    return mean


@cache
def smoothing(frames: int, width: float) -> Floats:
    """(frames, frames): a Gaussian blur."""
    distance = np.arange(frames)[:, None] - np.arange(frames)
    return weighted_means(np.exp(-0.5 * np.square(distance / width)))


@cache
def _past(frames: int, lag: int, width: float) -> Floats:
    """(frames, frames): a blur around an earlier frame, which never looks ahead."""
    distance = np.arange(frames)[:, None] - np.maximum(np.arange(frames) - lag, 0)
    return weighted_means(np.triu(np.exp(-0.5 * np.square(distance / width))))


def weighted_means(weights: NDArray[np.float64]) -> Floats:
    """Columns that add up to 1."""
    weights = np.where(weights > 1e-6, weights, 0)
    means: Floats = (weights / weights.sum(0)).astype(np.float32)
    return means
