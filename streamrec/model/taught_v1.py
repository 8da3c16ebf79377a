"""Taught actions as model format 1 stores them. They are read and scored, but no longer made."""

from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from streamrec.layouts import BODY_13, Floats
from streamrec.model.classifier import softmax
from streamrec.model.paths import RECENT, Paths, mismatch, smoothing, weighted_means
from streamrec.pace import STEP_RATE

_UNMATCHED, _STEEPNESS, _NEGLIGIBLE = 0.4, 15, 1e-3
_POINTS = 15
_AXES = np.array([1, 1, 0.5], np.float32)[:, None, None]


@dataclass(frozen=True, eq=False)
class TaughtV1:
    """Networks say which action a window shows, and templates whether it is one at all."""

    FRAMES: ClassVar[int] = 64

    labels: NDArray[np.int64]
    """(actions,): each one's place in the model's labels."""
    hidden_weight: Floats
    """(description, hidden)."""
    hidden_bias: Floats
    weight: Floats
    """(hidden, 1 + actions). The first output is for everything else."""
    bias: Floats
    templates: Floats
    """(actions, templates, points, numbers)."""
    tolerances: Floats
    """(actions,): the mismatch at which a match counts half."""

    def rescored(self, scores: Floats, windows: Floats, none: int) -> Floats:
        """The classifier's `scores` (windows, labels), less what the taught actions take."""
        paths = Paths(windows)
        hidden = np.maximum(_description(paths) @ self.hidden_weight + self.hidden_bias, 0)
        shares = softmax(hidden @ self.weight + self.bias)[:, 1:]
        shares[shares < _NEGLIGIBLE] = 0
        if len(likely := np.flatnonzero(shares.any(0))):
            templates = self.templates[likely]
            each = mismatch(templates.reshape(-1, *templates.shape[2:]), _course(paths))
            each = each[..., -RECENT:].min(-1)
            ratio = each.reshape(-1, *templates.shape[:2]).min(-1) / self.tolerances[likely]
            match = (1 + np.tanh(_STEEPNESS / 2 * (1 - ratio))) / 2
            # Without a match, nothing is taken from an action that the classifier recognizes.
            shares[:, likely] *= match + (1 - match) * _UNMATCHED * scores[:, none, None]
        out: Floats = scores * np.maximum(1 - shares.sum(1, keepdims=True), 0)
        out[:, self.labels] += shares
        return out

    def fits(self, labels: int) -> bool:
        """Whether arrays from a file give sound scores for so many labels."""
        window = np.ones((1, self.FRAMES, len(BODY_13.joints), 4), np.float32)
        actions, numbers = len(self.labels), _course(Paths(window)).shape[1]
        if self.templates.shape[:1] + self.templates.shape[2:] != (actions, _POINTS, numbers):
            return False
        shaped = self.weight.shape[1:] == (1 + actions,) and self.tolerances.shape == (actions,)
        bounded = all(part.size and np.abs(part).max() < 1e6 for part in vars(self).values())
        if not (shaped and bounded and self.tolerances.min() > 0):
            return False
        return self.rescored(np.ones((1, labels), np.float32), window, 0).shape == (1, labels)


def _description(paths: Paths) -> Floats:
    """(windows, numbers): where each limb was, more finely toward the end, and how it moved."""
    count, *_, frames = paths.limbs.shape
    limbs, known = paths.limbs, paths.known
    ends = limbs[:, :, [0, 1, 4, 5]] + limbs[:, :, [2, 3, 6, 7]]
    hands = ends[:, :, :1] - ends[:, :, 1:2] + 1.3 * limbs[:, :, -1:]
    trunk = limbs[:, :, [8, 10]] + limbs[:, :, [9, 11]]
    parts = [limbs[:, :, [0, 1, 4, 5]], ends / 2, trunk / 2]
    signals = np.concatenate([part.reshape(count, -1, frames) for part in parts], 1)
    sideways = np.abs(paths.travel[:, :1] @ smoothing(frames, 3))
    apart = np.linalg.norm(hands, axis=1)
    signals = np.concatenate([signals, apart, sideways, paths.travel[:, 1:]], 1)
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


def _course(paths: Paths) -> Floats:
    """(windows, numbers, frames): each moment's posture and direction of movement."""
    count, *_, frames = paths.limbs.shape
    limbs = paths.limbs * _AXES
    # Elbows, wrists, knees, ankles, then the trunk and the head.
    parts = [
        0.4 * limbs[:, :, :2],
        0.53 * (limbs[:, :, :2] + limbs[:, :, 2:4]),
        0.3 * limbs[:, :, 4:6],
        0.3 * (limbs[:, :, 4:6] + limbs[:, :, 6:8]),
        0.35 * (limbs[:, :, [8, 10]] + limbs[:, :, [9, 11]]),
    ]
    posture = np.concatenate(parts, 2).reshape(count, -1, frames) @ smoothing(frames, 1)
    speed = np.gradient(posture, 1 / STEP_RATE, axis=-1)
    speed = np.concatenate([speed, 0.5 * paths.travel[:, 1:] @ smoothing(frames, 1)], 1)
    direction = speed / (np.sqrt(np.square(speed).sum(1, keepdims=True)) + 1)
    return np.concatenate([posture, 1.5 * direction], 1)


@cache
def _bins(frames: int, count: int) -> Floats:
    """(frames, count): overlapping means, which are shorter toward the end."""
    place = (count - 1) * np.linspace(0, 1, frames) ** 1.6
    return weighted_means(np.maximum(1 - np.abs(place[:, None] - np.arange(count)), 0))
