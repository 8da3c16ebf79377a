"""One example of an action, and finding the part of it in which the action happens."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from streamrec.augment import SHOULDERS, rotation
from streamrec.errors import ModelError
from streamrec.layouts import BODY_13, Floats, convert
from streamrec.pace import STEP_RATE
from streamrec.recognize.features import torso_length
from streamrec.recognize.window import resample
from streamrec.skeleton import SEEN, Motion, Seconds

SHORTEST_S = 0.3
_DEPTH = np.array([1, 1, 0.5], np.float32)
"""Depth is the noisiest axis of every sensor."""
_TELLING_SHARE, _TELLING_S, _REPEATED_S = 0.75, 2.9, 1.4
"""An action is named once this share of it is over, or after this long; sooner if it repeats."""
_PAUSE_S = 0.7
"""A shorter pause does not end an action."""
_STILL, _BRISK = 0.25, 0.9
"""Torso lengths a second."""


@dataclass(frozen=True, eq=False)
class Example:
    label: str
    name: str
    poses: Floats
    """(frames, 13, 4) of `BODY_13`, in torso lengths, at `STEP_RATE`."""

    @classmethod
    def of(cls, label: str, name: str, motion: Motion) -> Example | None:
        """None if nobody is seen for long enough."""
        poses = convert(motion.poses, motion.layout, BODY_13)
        present = torso_length(poses[:, None]) > 0
        times, poses = motion.times[present], poses[present]
        if len(times) < 3:
            return None
        # Absence is cut short, which also bounds the length whatever the clock did.
        times = np.cumsum(np.minimum(np.diff(times, prepend=times[0]), 1))
        if times[-1] < SHORTEST_S:
            return None
        poses = resample(times, poses, np.arange(0, times[-1] + 0.01, 1 / STEP_RATE))
        seen = poses[..., 3:] >= SEEN
        if not (size := torso_length(poses)):
            return None
        poses[..., :3] -= poses[..., :3].mean((0, 1), where=seen)
        poses[..., :3] = np.clip(poses[..., :3] / size, -1000, 1000)
        return cls(label, name, poses * seen)

    @property
    def times(self) -> Seconds:
        return np.arange(len(self.poses)) / STEP_RATE

    @cached_property
    def moves(self) -> bool:
        return bool(self._speed.max() > _STILL)

    @cached_property
    def spans(self) -> list[tuple[float, float]]:
        """The start and end of each performance. All of it, for a pose that is only held."""
        times, speed = self.times, self._speed
        if not self.moves:
            return [(0.0, float(times[-1]))]
        low, high = np.percentile(speed, [10, 95])
        fast = speed > min(low + 0.25 * (high - low), 0.5 * high, _BRISK)
        # A hand that stays at the ear is still in the action: it is far from where it rested.
        away = np.minimum(*(_distance(self._shapes, self._shapes[end]) for end in (0, -1)))
        runs = _runs(fast | (away > max(0.6 * away.max(), 0.4)), round(_PAUSE_S * STEP_RATE))
        # Whoever films themselves walks into place first, and away afterwards.
        inner = [run for run in runs if not self._comes_or_goes(run)]
        efforts = np.array([speed[run].sum() for run in inner])
        if efforts.max(initial=0) < STEP_RATE or times[-1] < 5:
            inner, efforts = runs, np.array([speed[run].sum() for run in runs])
        return [
            (float(times[run][0]), float(times[run][-1]))
            for run, effort in zip(inner, efforts, strict=True)
            if effort >= 0.4 * efforts.max()
        ]

    def telling(self, start: float, end: float) -> float:
        """How many seconds of a performance it takes to name it."""
        latest = _REPEATED_S if self.repeats(start, end) else _TELLING_S
        return min(_TELLING_SHARE * (end - start), latest)

    def repeats(self, start: float, end: float) -> bool:
        """Whether a performance is one movement, over and over."""
        shapes = self._shapes[round((start + 0.4) * STEP_RATE) : round((end - 0.4) * STEP_RATE)]
        lags = range(1, min(len(shapes) // 2, round(_REPEATED_S * STEP_RATE)) + 1)
        unlike = np.array([_distance(shapes[lag:], shapes[:-lag]).mean() for lag in lags])
        worst = np.maximum.accumulate(unlike)
        return bool(((unlike < 0.55 * worst) & (worst > 0.12)).any())

    @cached_property
    def _shapes(self) -> Floats:
        """The poses, each around its own shoulders."""
        shoulders = self.poses[:, SHOULDERS]
        shapes = self.poses.copy()
        shapes[..., :3] -= shoulders[..., :3].mean(1, keepdims=True)
        shapes[..., 3] *= shoulders[..., 3].min(1, keepdims=True) > 0
        return shapes

    @cached_property
    def _speed(self) -> Floats:
        """Of the fastest joints, over a quarter of a second, which jitter does not add up to."""
        padded = np.pad(self.poses, ((2, 2), (0, 0), (0, 0)), mode="edge")
        return _distance(padded[4:], padded[:-4]) * np.float32(STEP_RATE / 4)

    def _comes_or_goes(self, run: slice) -> bool:
        at_an_end = run.start < 0.3 * STEP_RATE or run.stop > len(self.poses) - 0.3 * STEP_RATE
        poses = self.poses[run]
        poses = poses[poses[:, SHOULDERS, 3].all(1)]
        if not (at_an_end and len(poses)):
            return False
        across = np.ptp(poses[:, SHOULDERS, ::2].mean(1), axis=0).max()
        return bool(across > 1.2 or np.ptp(torso_length(poses[:, None])) > 0.5)


def pack_examples(examples: Sequence[Example]) -> bytes:
    """Their labels and joints. File names are the user's own affair, and stay out of a model."""
    arrays = {f"{i:05}/{e.label}": e.poses.astype(np.float16) for i, e in enumerate(examples)}
    return safetensors.numpy.save(arrays)


def unpack_examples(packed: bytes) -> list[Example]:
    try:
        arrays = safetensors.numpy.load(packed) if packed else {}
        examples = []
        for key, poses in sorted(arrays.items()):
            _, label = key.split("/", 1)
            if poses.shape[1:] != (13, 4) or len(poses) < 3 or not np.isfinite(poses).all():
                raise ValueError
            examples.append(Example(label, f"an earlier {label}", poses.astype(np.float32)))
    except safetensors.SafetensorError, KeyError, ValueError:
        raise ModelError("the examples inside the model are damaged: teach it afresh") from None
    return examples


def heading(poses: Floats) -> Floats:
    """Matrices (..., 3, 3) that turn someone who faces +z as poses (..., frames, 13, 4) face."""
    left, right = np.moveaxis(poses[..., SHOULDERS, :], -2, 0)
    across = ((left - right) * (left[..., 3:] * right[..., 3:] > 0)).sum(-2)
    return rotation(1, np.degrees(np.arctan2(-across[..., 2], across[..., 0])))


def _distance(first: Floats, second: Floats) -> Floats:
    """Between poses: the mean over the two joints that differ most, of those seen in both."""
    gaps = np.linalg.norm((first - second)[..., :3] * _DEPTH, axis=-1)
    distance: Floats = np.sort(gaps * (first[..., 3] * second[..., 3] > 0))[..., -2:].mean(-1)
    return distance


def _runs(mask: NDArray[np.bool_], longest_gap: int) -> list[slice]:
    places = np.flatnonzero(mask)
    parts = np.split(places, np.flatnonzero(np.diff(places) > longest_gap) + 1)
    return [slice(int(part[0]), int(part[-1]) + 1) for part in parts]
