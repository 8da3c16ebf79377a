"""Training windows, as a stream would show the examples, and everything that is not them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from streamrec.augment import ELBOWS, SHOULDERS, WRISTS, hide, refilm, wander
from streamrec.layouts import Floats
from streamrec.model.spec import NONE
from streamrec.pace import STEP_RATE
from streamrec.recognize.window import resample
from streamrec.skeleton import Seconds
from streamrec.teach.background import Background
from streamrec.teach.example import Example, heading

Indices = NDArray[np.int64]
NOBODY = -1
_ARMS = slice(ELBOWS.start, WRISTS.stop)
_KINDS = 0.35, 0.1, 0.2, 0.35
"""The shares of actions, rests, grafts and other movements."""
_TURN = 50
_SHOWN = 0.1
"""The share of an action's movement that a crop must leave. Hands at rest are often cut off."""
_LINGER_S, _OVER_S = 0.35, 1.2
"""After its end an action keeps its label for this long, and has lost it after this long."""


class Windows(NamedTuple):
    poses: Floats
    """(windows, frames, 13, 4)."""
    targets: Indices
    """0 for anything else; from 1, the taught labels."""
    owners: Indices
    """The example that each was made from, or `NOBODY`."""


def joined(parts: Sequence[Windows]) -> Windows:
    return Windows(*map(np.concatenate, zip(*parts, strict=True)))


class WindowMaker:
    """`sided` says, for each label, that its mirror image is not the same action."""

    def __init__(
        self,
        examples: Sequence[Example],
        labels: Sequence[str],
        sided: Sequence[bool],
        frames: int,
    ) -> None:
        self._background, self._frames = Background.load(), frames
        self._sided = np.array([False, *sided])
        # All examples lie on one clock, so that one call resamples a whole batch.
        self._poses = np.concatenate([example.poses for example in examples])
        self._times = np.arange(len(self._poses)) / STEP_RATE
        lengths = np.array([len(example.poses) for example in examples])
        self._last = (np.cumsum(lengths) - 1) / STEP_RATE
        self._first = self._last - (lengths - 1) / STEP_RATE
        self._headings = np.stack([heading(example.poses) for example in examples])
        self._targets = np.array([[NONE, *labels].index(example.label) for example in examples])
        self._spans = [first + _spans(e) for e, first in zip(examples, self._first, strict=True)]
        self._moves = np.array([example.moves for example in examples])

    def draw(self, count: int, rng: Generator) -> Windows:
        makers = self._actions, self._rests, self._grafts, self._others
        parts = [
            make(round(count * share), rng) for make, share in zip(makers, _KINDS, strict=True)
        ]
        poses, targets, owners = joined(parts)
        return Windows(self._refilmed(poses, targets, rng), targets, owners)

    def _refilmed(self, poses: Floats, targets: Indices, rng: Generator) -> Floats:
        mirrors, count = np.where(self._sided[targets], 0, 0.5), len(poses)
        poses = refilm(_restyled(poses, rng), rng, _TURN, rng.random(count) < 0.5, mirrors)
        cropped = _waist_up(hide(poses, rng), rng)
        # An action that cannot be seen must not be taught.
        fair = (targets == 0) | (_movement(cropped) > _SHOWN * _movement(poses))
        fair &= rng.random(count) < 0.7
        poses[fair] = cropped[fair]
        return poses

    def _pick(self, count: int, rng: Generator, allowed: NDArray[np.bool_]) -> Indices:
        """Examples, with each label equally often."""
        odds = allowed / np.bincount(self._targets)[self._targets]
        return rng.choice(len(odds), count, p=odds / odds.sum())

    def _moments(self, count: int, rng: Generator) -> Seconds:
        """The times of windows' frames, back from 0, at a pace that differs and varies."""
        pace = rng.uniform(-0.4, 0.4, (count, 1)) + 0.2 * wander(rng, (count, self._frames), 12)
        moments: Seconds = np.cumsum(np.exp(pace) / STEP_RATE, 1)
        return moments - moments[:, -1:]

    def _actions(self, count: int, rng: Generator) -> Windows:
        owners = self._pick(count, rng, self._targets > 0)
        spans = [self._spans[owner][rng.integers(len(self._spans[owner]))] for owner in owners]
        starts, known, ends = np.reshape(spans, (-1, 3)).T
        now = rng.uniform(known, ends + _LINGER_S)
        earliest = np.maximum(self._first[owners], starts - 1.5)
        since = rng.uniform(earliest, starts + 0.1 * (known - starts))
        at = now[:, None] + self._moments(count, rng)
        return Windows(self._cut(owners, since, at, rng), self._targets[owners], owners)

    def _rests(self, count: int, rng: Generator) -> Windows:
        """Before and after the actions, and anywhere in the examples of `none`."""
        owners = self._pick(3 * count, rng, np.ones(len(self._targets), bool))
        now = rng.uniform(self._first[owners], self._last[owners] + 2)
        clear = [self._is_clear(owner, t) for owner, t in zip(owners, now, strict=True)]
        chosen = np.resize(np.flatnonzero(clear), count if any(clear) else 0)
        owners, at = owners[chosen], now[chosen, None] + self._moments(len(chosen), rng)
        return _negatives(self._cut(owners, self._first[owners], at, rng), owners)

    def _is_clear(self, owner: int, t: float) -> bool:
        starts, known, ends = self._spans[owner].T
        held = self._targets[owner] and not self._moves[owner]
        return not held and bool(((t < starts + (known - starts) / 4) | (t > ends + _OVER_S)).all())

    def _cut(self, owners: Indices, since: Seconds, at: Seconds, rng: Generator) -> Floats:
        """Windows of the times `at`. Before `since` is nobody, stillness or another movement."""
        within = np.clip(at, since[:, None], self._last[owners, None])
        poses = resample(self._times, self._poses, within)
        other = self._background.draw(np.minimum(at - since[:, None], 0), rng)
        lead_in = (other - other[:, -1:]) @ self._headings[owners, None]
        kind = rng.integers(3, size=len(at))
        poses[kind == 0, ..., :3] += lead_in[kind == 0]
        poses[(kind == 1)[:, None] & (at < since[:, None] - 0.04)] = 0
        return poses

    def _others(self, count: int, rng: Generator) -> Windows:
        """Other movements, seen as the examples were: from that side, with those joints hidden."""
        like = self._pick(count, rng, self._targets > 0)
        at = self._moments(count, rng)
        poses = np.ones((*at.shape, *self._poses.shape[1:]), np.float32)
        poses[..., :3] = self._background.draw(at, rng) @ self._headings[like, None]
        same = rng.random(count) < 0.6
        poses[same, ..., 3] = self._anywhere(like[same], at[same], rng)[..., 3]
        return _negatives(_just_arrived(poses, at, rng), np.full(count, NOBODY))

    def _grafts(self, count: int, rng: Generator) -> Windows:
        """The teacher's own body at rest with other arms, so that the body tells nothing."""
        owners = self._pick(count, rng, np.ones(len(self._targets), bool))
        at = self._moments(count, rng)
        rests = np.where(rng.random(count) < 0.5, self._first[owners], self._last[owners])
        poses = resample(self._times, self._poses, rests[:, None]).repeat(at.shape[1], 1)
        other = self._background.draw(at, rng) @ self._headings[owners, None]
        shift = poses[:, :, SHOULDERS, :3] - other[:, :, SHOULDERS]
        poses[:, :, _ARMS, :3] = other[:, :, _ARMS] + np.tile(shift, (2, 1))
        poses[:, :, _ARMS, 3] = np.tile(poses[:, :, SHOULDERS, 3], 2)
        return _negatives(_just_arrived(poses, at, rng), owners)

    def _anywhere(self, owners: Indices, at: Seconds, rng: Generator) -> Floats:
        first, last = self._first[owners, None], self._last[owners, None]
        return resample(self._times, self._poses, np.maximum(rng.uniform(first, last) + at, first))


def _spans(example: Example) -> Seconds:
    """(performances, 3): when each starts, can be named, and ends."""
    spans = [] if example.label == NONE else example.spans
    return np.reshape([(a, a + example.telling(a, b), b) for a, b in spans], (-1, 3))


def _negatives(poses: Floats, owners: Indices) -> Windows:
    return Windows(poses, np.zeros(len(poses), np.int64), owners)


def _just_arrived(poses: Floats, at: Seconds, rng: Generator) -> Floats:
    shown = np.where(rng.random(len(at)) < 0.33, rng.uniform(0.05, 4, len(at)), np.inf)
    poses[at < -shown[:, None]] = 0
    return poses


def _restyled(poses: Floats, rng: Generator) -> Floats:
    """Another person's way of doing it: larger or smaller, with the hands a little elsewhere."""
    count, frames = poses.shape[:2]
    points, seen = poses[..., :3], poses[..., 3:] > 0
    middle = (points * seen).sum(1, keepdims=True) / np.maximum(seen.sum(1, keepdims=True), 1)
    points += (points - middle) * rng.uniform(-0.25, 0.25, (count, 1, 1, 1)).astype(np.float32)
    hands = wander(rng, (count, frames, 2, 3), 16) * rng.uniform(0, 0.1, (count, 1, 1, 1))
    points[:, :, WRISTS] += hands
    points[:, :, ELBOWS] += hands / 2 + rng.normal(0, 0.05, (count, 1, 2, 3))
    return poses


def _waist_up(poses: Floats, rng: Generator) -> Floats:
    """Whoever is taught standing may later sit at a desk."""
    count, shoulders = len(poses), poses[:, :, SHOULDERS]
    height = shoulders[..., 1].sum((1, 2)) / np.maximum((shoulders[..., 3] > 0).sum((1, 2)), 1)
    below = np.where(rng.random(count) < 0.2, rng.uniform(0.5, 1.2, count), np.inf)
    poses[poses[..., 1] < (height - below)[:, None, None]] = 0
    return poses


def _movement(poses: Floats) -> Floats:
    """How far the wrists and ankles go in each window, where they are seen."""
    sparse = poses[:, ::4]
    ends = sparse[:, :, [5, 6, 11, 12]] - sparse[:, :, :1] * [1, 1, 1, 0]
    seen = ends[:, 1:, :, 3] * ends[:, :-1, :, 3] > 0
    moved: Floats = (np.square(np.diff(ends[..., :3], axis=1)).sum(-1) * seen).sum((1, 2))
    return moved
