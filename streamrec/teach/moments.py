"""Single moments of varied windows, each with the phase of an action that it shows, or none."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from streamrec.layouts import Floats
from streamrec.model.paths import Paths
from streamrec.skeleton import Seconds
from streamrec.teach.action import Action
from streamrec.teach.example import Example
from streamrec.teach.windows import Indices, WindowMaker, Windows, joined

_FRAMES, _STRIDE, _WARM_UP = 64, 2, 14
"""A window's first frames have too little behind them to be learnt from."""
_EACH = 8
"""Moments taken from one window."""
_KINDS = 0.45, 0.15, 0.4
"""The shares of examples, grafts and other movements."""
_UNSURE = -1
_EARLY_S, _LINGER_S, _OVER_S = 0.1, 0.15, 0.6
"""Around a performance: it may have begun, it keeps its last phase, and it is surely over."""
_AFTER_S = 2.5


class Moments(NamedTuple):
    rows: Floats
    """(moments, numbers)."""
    targets: Indices
    """0 for anything else; from 1, each action's phases in turn."""
    owners: Indices
    """The example that each was made from, or `NOBODY`."""


class MomentMaker(WindowMaker):
    def __init__(
        self, examples: Sequence[Example], actions: Sequence[Action], sided: Sequence[bool]
    ) -> None:
        super().__init__(examples, [action.label for action in actions], sided, _FRAMES)
        self._actions_taught = actions
        self._first_phases = np.cumsum([1, *(action.phases for action in actions)])
        self._performed: list[list[tuple[float, float]]] = [[] for _ in examples]
        for p in (performance for action in actions for performance in action.performances):
            first = self._first[p.owner]
            self._performed[p.owner].append((first + p.start, first + p.start + p.seconds))

    def moments(self, windows: int, rng: Generator) -> Moments:
        shown, grafts, others = (round(windows * share) for share in _KINDS)
        examples, phases = self._examples(shown, rng)
        parts = examples, self._grafts(grafts, rng), self._others(others, rng)
        poses, targets, owners = joined(parts)
        poses = self._refilmed(poses, targets, rng)
        phases = np.pad(phases, ((0, len(poses) - len(phases)), (0, 0)))
        odds = np.where(phases > 0, 4, phases == 0) * poses[..., 3].any(-1)
        odds[:, :_WARM_UP] = 0
        odds, phases = (each[:, _STRIDE - 1 :: _STRIDE] for each in (odds, phases))
        turns = (rng.exponential(size=odds.shape) / (odds + 1e-9)).argsort().argsort()
        chosen = np.nonzero((turns < _EACH) & (odds > 0))
        return Moments(Paths(poses).moments(_STRIDE)[chosen], phases[chosen], owners[chosen[0]])

    def _examples(self, count: int, rng: Generator) -> tuple[Windows, Indices]:
        """Windows in and around performances, or anywhere in `none`, with each frame's phase."""
        usable = np.array([bool(spans) for spans in self._performed]) | (self._targets == 0)
        owners = self._pick(count, rng, usable)
        since, at = self._first[owners], self._moments(count, rng)
        phases = np.zeros(at.shape, np.int64)
        for i, owner in enumerate(owners.tolist()):
            if not (spans := self._performed[owner]):
                at[i] += rng.uniform(since[i], self._last[owner] + 1)
                continue
            start, end = spans[rng.integers(len(spans))]
            action = self._actions_taught[self._targets[owner] - 1]
            # Of a very long action, the part that names it matters most.
            last = end if action.repeats or rng.random() < 0.3 else min(end, start + 8)
            at[i] += rng.uniform(min(start + 0.5, end), last + _AFTER_S)
            since[i] = rng.uniform(max(since[i], start - 1.5), start + 0.01)
            phases[i] = self._phases(owner, at[i], (start, end), rng)
            phases[i, at[i] < since[i] - _EARLY_S] = 0
        poses = self._cut(owners, since, at, rng)
        return Windows(poses, self._targets[owners], owners), phases

    def _phases(
        self, owner: int, at: Seconds, span: tuple[float, float], rng: Generator
    ) -> Indices:
        """A performance's time is shared equally. A repeated movement's phases are all alike."""
        place, (start, end) = int(self._targets[owner]) - 1, span
        action = self._actions_taught[place]
        done = (at - start) / (end - start) * action.whole_s / action.seconds
        if action.repeats:
            done = rng.random(len(at))
        phase = np.minimum(done * action.phases, action.phases - 1).astype(np.int64)
        starts, _, ends = self._spans[owner].T
        near = (at[:, None] > starts - _EARLY_S) & (at[:, None] < ends + _OVER_S)
        # A held pose stays the same after its example's end.
        unsure = near.any(1) | (not self._moves[owner])
        within = (at >= start) & (at < end + _LINGER_S)
        outside = np.where(unsure, _UNSURE, 0)
        phases: Indices = np.where(within, self._first_phases[place] + phase, outside)
        return phases
