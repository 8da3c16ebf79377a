"""Windows as a stream shows them: at natural speed, and labelled by what happens at their end."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from streamrec.augment import KNEES, WRISTS, hide, lowness, refilm
from streamrec.layouts import Floats
from streamrec.model.spec import InputSpec
from streamrec.recognize.window import resample, window_offsets
from streamrec.skeleton import SEEN, Seconds

from ..samples import Indices
from .breakdowns import garbled, merged, snapped
from .takes import ARM_ACTIONS, LABELS, REPEATED, UNSURE, Span, Take


@dataclass(frozen=True)
class _Timing:
    share: float
    """An action can be told from others once this share of it is over,"""
    latest_s: float
    """or after this long."""
    linger_s: float
    """It keeps its label for this long after its end, so that a brief one can raise an event."""


_TIMINGS = {
    **dict.fromkeys(REPEATED, _Timing(0.5, 0.55, 0)),
    "jump": _Timing(0.5, 0.6, 0.3),
    "squat": _Timing(0.6, 1.5, 0.2),
    "sit_down": _Timing(1.2, 3, 1.1),
    "stand_up": _Timing(0.65, 1.5, 0.6),
    "bend": _Timing(0.4, 1.2, 0.3),
    "kick": _Timing(0.5, 0.6, 0.35),
    "punch": _Timing(0.6, 0.7, 0.35),
    "throw": _Timing(0.55, 1.4, 0.5),
    "fall": _Timing(0.85, 2, 1),
}
_VAGUE_BEFORE_S, _VAGUE_AFTER_S = 0.2, 0.4
"""Around the labelled stretch, neither the action nor `none` is taught."""
_STEP_S = 1 / 15
_LEFT_OUT = -1
_NONE_SHARE = 0.48
_FEWEST_JOINTS = 4
_ARM_TARGETS = [LABELS.index(label) for label in ARM_ACTIONS]
_PASSING = [LABELS.index(label) for label in ("none", "walk")]
_TURN = {"exact": 180, "kinect": 110, "video": 35}


def known_at(span: Span) -> float:
    timing = _TIMINGS[span.label]
    usual = span.start + min(timing.share * (span.end - span.start), timing.latest_s)
    return usual if span.known is None else span.known


def moments(take: Take) -> tuple[Seconds, Indices, Seconds]:
    """Where windows may end, their targets, and how many seconds each needs to show its action."""
    ends = np.arange(take.times[0], take.times[-1], _STEP_S)
    targets, needs = np.zeros(len(ends), np.int64), np.zeros(len(ends))
    actions = [span for span in take.spans if span.label in _TIMINGS]
    for span in reversed(take.spans):
        if span.label not in _TIMINGS:
            inside = (ends >= span.start) & (ends <= span.end + _VAGUE_AFTER_S)
            targets[inside] = _LEFT_OUT if span.label == UNSURE else 0
    for span in actions:
        last = span.end + _TIMINGS[span.label].linger_s + _VAGUE_AFTER_S
        targets[(ends >= known_at(span) - _VAGUE_BEFORE_S) & (ends <= last)] = _LEFT_OUT
    for span in reversed(actions):
        inside = (ends >= known_at(span)) & (ends <= span.end + _TIMINGS[span.label].linger_s)
        targets[inside] = LABELS.index(span.label)
        whole = np.minimum(ends[inside] - span.start - 0.1, 2)
        needs[inside] = 0.6 if span.label in REPEATED else np.maximum(whole, 0.6)
    after = np.minimum(take.times.searchsorted(ends), len(take.times) - 1)
    kept = (targets != _LEFT_OUT) & (take.times[after] - take.times[np.maximum(after - 1, 0)] < 0.6)
    return ends[kept], targets[kept], needs[kept]


class StreamWindows:
    """Draws windows at random: every action equally often, and `none` most."""

    labels: tuple[str, ...] = LABELS

    def __init__(self, takes: Sequence[Take], window: InputSpec, count: int) -> None:
        self._offsets, self._count = window_offsets(window), count
        # All takes lie on one clock, far apart, so that one call resamples a whole batch.
        starts = np.cumsum([np.ptp(take.times) + 20 for take in takes])
        shifts = [start - take.times[-1] for start, take in zip(starts, takes, strict=True)]
        self._times = np.concatenate([t.times + s for t, s in zip(takes, shifts, strict=True)])
        self._poses = np.concatenate([take.poses for take in takes])
        ends, targets, needs = zip(*map(moments, takes), strict=True)
        owners = np.repeat(np.arange(len(takes)), [len(part) for part in ends])
        self._ends = np.concatenate(ends) + np.array(shifts)[owners]
        self._targets, self._needs = np.concatenate(targets), np.concatenate(needs)
        self._owners = owners
        self._turns = np.array([_TURN[take.sensor] for take in takes])
        self._filmed = np.array([take.sensor == "video" for take in takes])
        self._holds = np.array([[label in take.labels for label in LABELS] for take in takes])
        groups = [takes[owner].group for owner in owners.tolist()]
        self._odds = np.cumsum(self._weights(groups))

    def __len__(self) -> int:
        return self._count

    def batch(self, indices: Indices, rng: Generator | None) -> tuple[Floats, Indices]:
        """Windows are always drawn and varied. Without `rng`, the indices fix how."""
        windows, targets, _ = self.draw(len(indices), rng or np.random.default_rng(indices))
        return windows, targets

    def draw(self, count: int, rng: Generator) -> tuple[Floats, Indices, NDArray[np.bool_]]:
        """Windows, their targets, and (windows, labels): the labels of each one's whole take."""
        drawn = self._odds.searchsorted(rng.uniform(0, self._odds[-1], count))
        targets, owners = self._targets[drawn], self._owners[drawn]
        # No wider: pace is much of what tells running from walking, and a fall from lying down.
        at = self._offsets * np.exp(rng.uniform(-0.22, 0.27, (count, 1)))
        windows = resample(self._times, self._poses, self._ends[drawn, None] + at)
        errors = np.where(self._filmed[owners], 0, rng.random(count) < 0.7)
        windows = refilm(windows, rng, self._turns[owners], errors)
        # An estimator is least sure of someone on the floor.
        unsure = (rng.random((count, 1)) < 0.3) & ~self._filmed[owners, None]
        breakdown = lowness(windows) * unsure * rng.random((count, 1))

        merges = (rng.random(count) < 0.5) & (errors > 0)
        windows[merges] = merged(windows[merges], rng)
        # Only PRECOG's blows have such faults of their own, so they would come to mean a blow.
        snaps = (rng.random(count) < np.where(targets == 0, 0.2, 0.12)) & ~self._filmed[owners]
        windows[snaps] = snapped(windows[snaps], _snap_amounts(targets[snaps], rng), rng)

        # An action that cannot be seen must not be taught.
        cropped = hide(windows, rng)
        in_sight = (cropped[:, -10:, :, 3] >= SEEN).sum(-1).mean(1) >= _FEWEST_JOINTS
        visible = _shows(cropped, targets) & (in_sight | (targets == 0))
        windows[visible] = cropped[visible]
        targets[~_shows(windows, targets)] = 0

        # Someone who has only just come into view. One glimpse tells nothing.
        shown = np.maximum(rng.uniform(0, 2, count), self._needs[drawn])
        glimpsed = rng.random(count) < 0.03
        shown[glimpsed], targets[glimpsed] = rng.uniform(0, 0.35, glimpsed.sum()), 0
        for i in np.flatnonzero(glimpsed | (rng.random(count) < 0.2)):
            _enter(windows[i], int(at[i].searchsorted(-shown[i])), rng)
            if rng.random() < 0.4:
                settled = (at[i] + shown[i]) / rng.uniform(0.2, 0.7)
                breakdown[i] += np.clip(1 - settled, 0, 1) * rng.uniform(0.3, 1)
        # Nonsense, such as furniture gives, or someone who leaves the picture.
        nonsense = (rng.random(count) < 0.05) & np.isin(targets, _PASSING)
        since = rng.uniform(-2.5, -0.5, (count, 1))
        breakdown += nonsense[:, None] * (at > since) * rng.uniform(0.6, 1.2, (count, 1))
        targets[nonsense] = 0
        broken = breakdown.any(1)
        if broken.any():
            windows[broken] = garbled(windows[broken], breakdown[broken].astype(np.float32), rng)
        # Someone whom the estimator lost for a moment.
        lost = rng.random(count) < np.where(targets == LABELS.index("fall"), 0.25, 0.04)
        until = rng.uniform(-1.2, -0.05, (count, 1))
        windows[lost[:, None] & (at < until) & (at > until - rng.uniform(0.3, 0.8, (count, 1)))] = 0
        return windows[:, None], targets, self._holds[owners]

    def _weights(self, groups: Sequence[str]) -> Seconds:
        keys = list(zip(self._targets.tolist(), groups, strict=True))
        sizes = Counter(keys)
        # A group counts by the root of its size.
        weights = np.array([sizes[key] for key in keys]) ** -0.5
        # Stillness is easy, so `none` is mostly drawn from where something moves.
        now, before = resample(self._times, self._poses, self._ends - np.array([[0], [0.4]]))
        seen = np.minimum(now[..., 3], before[..., 3]) >= SEEN
        moved = (np.abs(now - before)[..., :2].sum(-1) * seen).max(-1)
        weights *= np.where(self._targets == 0, np.clip(moved, 0.06, 0.4), 1)
        shares = np.full(len(LABELS), (1 - _NONE_SHARE) / (len(LABELS) - 1))
        shares[0] = _NONE_SHARE
        totals = np.bincount(self._targets, weights, len(LABELS))
        balanced: Seconds = weights * shares[self._targets] / totals[self._targets]
        return balanced


def _snap_amounts(targets: Indices, rng: Generator) -> Floats:
    """For `snapped`. The limbs that act keep most of their movement."""
    arms_act = np.isin(targets, [*_ARM_TARGETS, LABELS.index("jumping_jacks")])
    legs_act = (targets != 0) & ~np.isin(targets, _ARM_TARGETS)
    most = np.where(np.stack([arms_act, arms_act, legs_act, legs_act], 1), 0.25, 1)
    # A fist is a blur, so an estimator loses it more often than any other hand.
    most[targets == LABELS.index("punch"), :2] = 0.6
    chosen = rng.random(most.shape) < [0.6, 0.6, 0.25, 0.25]
    amounts: Floats = (
        most * chosen * rng.uniform([0.15, 0.15, 0.4, 0.4], [0.9, 0.9, 1.3, 1.3], most.shape)
    ).astype(np.float32)
    return amounts


def _shows(windows: Floats, targets: Indices) -> NDArray[np.bool_]:
    """Whether the limbs that act are in sight."""
    seen = windows[:, -10:, :, 3] >= SEEN
    wrists = np.sort(seen[..., WRISTS].mean(1))
    shown = np.where(targets == LABELS.index("clap"), wrists[:, 0], wrists[:, 1]) > 0.3
    legs = seen[..., KNEES].any((1, 2)) | (targets != LABELS.index("kick"))
    return np.where(np.isin(targets, _ARM_TARGETS), shown, legs)


def _enter(window: Floats, first: int, rng: Generator) -> None:
    """Empties the frames before `first`. An estimator's first guesses are often nonsense."""
    guess = window[first].copy()
    window[:first] = 0
    if first > 1 and rng.random() < 0.35:
        end = rng.integers(max(first - 4, 1), first + 1)
        guesses = window[max(end - rng.integers(1, 4), 0) : end]
        guesses[:] = guess
        guesses[..., :3] += rng.normal(0, 0.4, guesses[..., :3].shape) * [1, 1, 2]
        guesses[..., :3] = guesses[..., :3] * rng.uniform(0.2, 1) + rng.normal(0, 0.6, 3)
