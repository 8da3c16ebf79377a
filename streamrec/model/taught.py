"""Taught actions, in NumPy. They take probability from the others only when they are seen."""

from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from streamrec.layouts import BODY_13, Floats
from streamrec.model.classifier import softmax
from streamrec.model.paths import RECENT, Paths, mismatch
from streamrec.pace import STEP_RATE

MOST_PHASES, LONGEST_S = 8, 5.0
"""Of a longer action, only so much has to be seen."""
UNDER_WAY = 0.4
"""The most that a part of a lasting action scores: enough to keep its event going, but not to
start it. A part of any other action scores nothing, since it may begin the next performance."""
_STRIDE = 2
_LATELY = 2
"""An action is over once none of so many newest moments shows any part of it."""
_WEAKEST, _STRONGEST = -6, 9
"""The bounds of one moment's log-odds, so that no phase makes up for a missing one."""
_NEIGHBOURS = 0.2
"""How much a phase counts as the next one, since people divide their time differently."""
_RIVALS = 0.003
"""The prior odds of each phase of another action, against everyday movement."""
_HASTE, _SLOWEST = 1.3, 3
"""What a short phase costs, in log-odds per squared log of its share of the usual length; and the
largest share."""
_WARINESS = 0.15
"""At 0 the phases' log-odds would be averaged. Above it, the weakest counts for more."""
_MISMATCH_WEIGHT, _BEST_MATCH = 3.5, 0.6
"""What a mismatch of the usual size costs, in log-odds; and the smallest that counts."""
_STEEPNESS = 3
_HOPELESS = -1.5
"""With less evidence than this, an action's score is about 0."""
_IMPOSSIBLE = -99


@dataclass(frozen=True, eq=False)
class Taught:
    """An action is a row of phases, all of which must be seen, in their order.

    Small networks give each moment's odds of each phase against everyday movement. They take
    anything new for the nearest action, so the motion must also match the action's templates.
    """

    FRAMES: ClassVar[int] = 96
    """The length of a taught model's window, at `STEP_RATE`."""

    labels: NDArray[np.int64]
    """(actions,): each one's place in the model's labels."""
    phases: NDArray[np.int64]
    """(actions,): how many each has."""
    seconds: Floats
    """(actions,): how long they usually take together."""
    lasting: NDArray[np.bool_]
    """(actions,): whether it goes on after that, being long or repeated."""
    hidden_weight: Floats
    """(a moment's numbers, hidden)."""
    hidden_bias: Floats
    weight: Floats
    """(hidden, 1 + all phases). The first output is for everything else."""
    bias: Floats
    thresholds: Floats
    """(actions,): the mean log-odds of the phases at which a usual match scores a half."""
    templates: Floats
    """(templates, 2 sides, points, numbers)."""
    template_actions: NDArray[np.int64]
    """(templates,)."""
    usual_mismatches: Floats
    """(actions,): of a true performance."""

    def rescored(self, scores: Floats, windows: Floats, none: int) -> Floats:
        """The classifier's `scores` (windows, labels), less what the taught actions take."""
        paths = Paths(windows)
        moments = paths.moments(_STRIDE)
        now = softmax(self._logits(moments[:, -_LATELY:]))
        under_way = np.add.reduceat(now, 1 + np.cumsum(self.phases) - self.phases, -1)
        # Most of the time no action is under way, and the rest of the window is never looked at.
        likely = (under_way - now[..., :1]).max(1) > 0
        evidence = np.full((len(windows), 1 + len(self.labels)), _IMPOSSIBLE, np.float32)
        evidence[:, 0] = 0
        for i in np.flatnonzero(likely.any(1)).tolist():
            actions = np.flatnonzero(likely[i]).tolist()
            evidence[i, 1:][actions] = self._evidence(paths[i], moments[i], actions)
        shares = softmax(_STEEPNESS * evidence)
        out: Floats = scores * shares[:, :1]
        # A part of an action takes nothing from one that the classifier recognizes.
        parts = UNDER_WAY * self.lasting * under_way[:, -1] * out[:, none, None]
        extra = np.maximum(parts - shares[:, 1:], 0)
        out[:, none] -= extra.sum(1)
        out[:, self.labels] += shares[:, 1:] + extra
        return out

    def fits(self, labels: int) -> bool:
        """Whether arrays from a file give sound scores for so many labels."""
        actions = len(self.labels)
        each = self.labels, self.phases, self.seconds, self.thresholds, self.usual_mismatches
        if not (
            all(part.size and np.abs(part).max() < 1e6 for part in vars(self).values())
            and all(part.shape == (actions,) and part.min() >= 0 for part in each)
            and 0 < self.phases.min() <= self.phases.max() <= MOST_PHASES
            and 0 < self.seconds.min() <= self.seconds.max() <= LONGEST_S
            and self.lasting.shape == (actions,)
            and self.lasting.dtype == np.bool_
            and self.usual_mismatches.min() > 0
            and self.weight.shape[1:] == self.bias.shape == (1 + self.phases.sum(),)
            and self.templates.ndim == 4
        ):
            return False
        window = np.ones((1, self.FRAMES, len(BODY_13.joints), 4), np.float32)
        course = Paths(window).course()
        for action in range(actions):
            self._mismatch(action, course)
        return self.rescored(np.ones((1, labels), np.float32), window, 0).shape == (1, labels)

    def _logits(self, moments: Floats) -> Floats:
        hidden = np.maximum(moments @ self.hidden_weight + self.hidden_bias, 0)
        logits: Floats = hidden @ self.weight + self.bias
        return logits

    def _evidence(self, paths: Paths, moments: Floats, actions: list[int]) -> list[float]:
        """For each action, how far one window is past its threshold, in log-odds."""
        logits, course = self._logits(moments), None
        found: list[float] = []
        for action in actions:
            evidence = self._chained(action, paths, logits)[-1] - self.thresholds[action]
            if evidence + _MISMATCH_WEIGHT * (1 - _BEST_MATCH) < _HOPELESS:
                found.append(_IMPOSSIBLE)
                continue
            course = paths.course() if course is None else course
            ratio = max(self._mismatch(action, course) / self.usual_mismatches[action], _BEST_MATCH)
            found.append(evidence + _MISMATCH_WEIGHT * (1 - ratio))
        return found

    def _chained(self, action: int, paths: Paths, logits: Floats) -> Floats:
        """(moments,): the best way to share one window's time among the phases, by Viterbi."""
        count, first = int(self.phases[action]), 1 + self.phases[:action].sum()
        own = np.s_[first : first + count]
        odds = np.exp(np.clip(logits - logits[:, :1], -30, 30)).T
        rest = 1 + _RIVALS * np.delete(odds, own, 0)[1:].sum(0)
        odds = _alike(count) @ odds[own] / rest
        values = -np.log(1 / (odds + np.exp(_WEAKEST)) + np.exp(-_STRONGEST))
        present = paths.known[0, 0, :, _STRIDE - 1 :: _STRIDE].max(0) > 0
        sums = np.zeros((count, 1 + len(logits)), np.float32)
        np.cumsum(np.where(present, values, _WEAKEST), 1, out=sums[:, 1:])
        starts, lengths, costs = _stretches(len(logits), float(self.seconds[action]) / count)
        means = (sums[:, None] - sums[:, starts]) / lengths - costs
        least = np.zeros(1 + len(logits))
        for doubts in np.exp(-_WARINESS * means):
            least = (least[starts] + doubts).min(0)
        return np.asarray(-np.log(least[1:] / count) / _WARINESS, np.float32)

    def _mismatch(self, action: int, course: Floats) -> float:
        templates = self.templates[self.template_actions == action]
        templates = templates[:, :, templates.any((0, 1, 3))]
        each = mismatch(templates.reshape(-1, *templates.shape[2:]), course)
        return float(each[..., -RECENT:].min())


@cache
def _alike(phases: int) -> Floats:
    apart = np.abs(np.arange(phases)[:, None] - np.arange(phases))
    alike: Floats = np.power(_NEIGHBOURS, apart, dtype=np.float32)
    return alike


@cache
def _stretches(moments: int, usual_s: float) -> tuple[NDArray[np.int64], Floats, Floats]:
    """(lengths, 1 + moments): the start, length and cost of a phase that ends at a moment."""
    usual = usual_s * STEP_RATE / _STRIDE
    lengths = np.arange(1, np.ceil(_SLOWEST * usual) + 1)[:, None]
    starts = np.arange(1 + moments) - lengths.astype(np.int64)
    haste = _HASTE * np.square(np.minimum(np.log(lengths / usual), 0))
    costs = np.where(starts < 0, -_IMPOSSIBLE, haste).astype(np.float32)
    return np.maximum(starts, 0), lengths.astype(np.float32), costs
