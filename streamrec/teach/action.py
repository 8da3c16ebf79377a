"""What one label's examples have in common: a length, phases, templates, and perhaps a side."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from streamrec.augment import mirrored
from streamrec.layouts import Floats
from streamrec.model.paths import TEMPLATE_STRIDE, Paths, mismatch
from streamrec.model.taught import LONGEST_S, MOST_PHASES
from streamrec.pace import STEP_RATE
from streamrec.teach.example import Example

_MOST_PERFORMANCES = 8
"""Of one action, that become templates."""
_PHASE_S, _FEWEST_PHASES = 0.5, 3
_SHORTEST_S, _REPEATED_S = 0.2, 1.6
"""A movement that is repeated is named after this long."""
_ODD = 4
"""A performance this many times longer or shorter than usual is something else."""
LEAST_MISMATCH, _WORST_MISMATCH = 0.5, 2.0
"""One teacher's takes are far more alike than two people are."""
_POINTS = round(LONGEST_S * STEP_RATE) // TEMPLATE_STRIDE + 1
_MARGIN, _COURSE = 20, 160
"""Frames before a performance, and in all, in which it is compared with others."""
_SIDED = re.compile(r"(?<![a-z])(?i:left|right)(?![a-z])|Left|Right")


@dataclass(frozen=True, eq=False)
class Performance:
    """One span of one example."""

    owner: int
    example: Example
    start: float
    end: float

    @property
    def seconds(self) -> float:
        return max(self.end - self.start, _SHORTEST_S)

    @cached_property
    def repeats(self) -> bool:
        return self.example.repeats(self.start, self.end)

    def poses(self, start: float) -> Floats:
        """(frames, 13, 4), from `_MARGIN` frames before `start`."""
        frames = np.arange(_COURSE) + round(start * STEP_RATE) - _MARGIN
        return self.example.poses.take(frames, 0, mode="clip")

    def courses(self, start: float) -> Floats:
        """(2 sides, numbers, frames) of those poses."""
        poses = self.poses(start)
        return Paths(np.stack([poses, mirrored(poses)])).course()

    def template(self, start: float, seconds: float) -> Floats:
        """(2 sides, points, numbers). Unused points are zeros, in front."""
        last = _MARGIN + round(min(seconds, self.end - start) * STEP_RATE)
        points = self.courses(start).mT[:, _MARGIN : last + 1 : TEMPLATE_STRIDE]
        return np.pad(points, ((0, 0), (_POINTS - points.shape[1], 0), (0, 0)))


class Action:
    """The performances of one label."""

    def __init__(self, label: str, examples: Sequence[Example]) -> None:
        self.label = label
        self.performances = _performances(label, examples)
        self._chosen = self.performances[:_MOST_PERFORMANCES]
        self.repeats = 2 * sum(p.repeats for p in self._chosen) > len(self._chosen)
        self._longest = _REPEATED_S if self.repeats else LONGEST_S
        self.whole_s = float(np.median([p.seconds for p in self.performances]))
        self.seconds = min(self.whole_s, self._longest)
        """How much of it must be seen."""
        self.lasts = self.repeats or self.whole_s > self.seconds
        self.phases = int(np.clip(round(self.seconds / _PHASE_S), _FEWEST_PHASES, MOST_PHASES))
        self._onsets = np.stack([p.template(p.start, self._longest) for p in self._chosen])
        self._courses = np.stack([p.courses(p.start)[0] for p in self._chosen])
        self._among_own = self._mismatches(self).min(-1)

    def is_sided(self, others: Sequence[Action]) -> bool:
        """Whether its name says left or right, or its mirror image is another action."""
        for other in others:
            if other is not self:
                plain, flipped = np.median(self._mismatches(other).min(1), 0)
                if flipped < min(0.8 * plain, 1.25 * self.usual_mismatch(set())):
                    return True
        return bool(_SIDED.search(self.label))

    def usual_mismatch(self, left_out: set[int]) -> float:
        """Of a performance, against the templates of other examples."""
        owners = np.array([performance.owner for performance in self._chosen])
        kept = ~np.isin(owners, list(left_out))
        usable = (owners[:, None] != owners) & kept & kept[:, None]
        each = [row[u].min() for row, u in zip(self._among_own, usable, strict=True) if u.any()]
        return float(np.clip(np.median(each or [0]), LEAST_MISMATCH, _WORST_MISMATCH))

    def templates(self, sided: bool, left_out: set[int]) -> Floats:
        """(templates, 2 sides, points, numbers): each onset, and a repeated action's middle."""
        kept = [i for i, p in enumerate(self._chosen) if p.owner not in left_out]
        templates = [self._onsets[i] for i in kept or range(len(self._chosen))]
        for p in (self._chosen[i] for i in kept if self.repeats):
            templates.append(p.template(max(p.start, (p.start + p.end) / 2 - 0.8), self.seconds))
        return np.stack(templates)[:, [0, 0 if sided else 1]]

    def _mismatches(self, other: Action) -> Floats:
        """(the other's performances, own templates, 2 sides): how well each is matched."""
        flat = self._onsets.reshape(-1, *self._onsets.shape[2:])
        each: Floats = mismatch(flat[:, flat.any((0, 2))], other._courses).min(-1)
        return each.reshape(len(each), -1, 2)


def _performances(label: str, examples: Sequence[Example]) -> list[Performance]:
    """Every example's longest comes before any example's second."""
    own = {i: example for i, example in enumerate(examples) if example.label == label}
    longest = [max(_SHORTEST_S, *(b - a for a, b in e.spans)) for e in own.values()]
    usual = float(np.sort(longest)[len(longest) // 2])

    def oddness(performance: Performance) -> float:
        return max(performance.seconds / usual, usual / performance.seconds)

    ranked: list[tuple[int, Performance]] = []
    for owner, example in own.items():
        found: list[Performance] = []
        for span in example.spans:
            found.append(part := Performance(owner, example, *span))
            # Someone may pause within a performance, which the other examples' length gives away.
            if len(found) > 1:
                joined = Performance(owner, example, found[-2].start, part.end)
                if oddness(joined) < min(map(oddness, found[-2:])):
                    found[-2:] = [joined]
        found = [p for p in found if oddness(p) < _ODD or p.repeats]
        ranked += enumerate(sorted(found, key=lambda p: -p.seconds))
    return [performance for _, performance in sorted(ranked, key=lambda pair: pair[0])]
