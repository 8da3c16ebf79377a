"""Each action's templates, how closely they must be matched, and whether its side matters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from streamrec.augment import mirrored
from streamrec.layouts import Floats
from streamrec.model.paths import FRAMES, Paths, mismatch, template
from streamrec.pace import STEP_RATE
from streamrec.teach.example import Example

MOST_PERFORMANCES = 8
"""Of one action, that become templates."""
_LEEWAY, _MOST_LEEWAY, _LEAST_TOLERANCE = 0.35, 0.25, 0.5
"""A match may be worse by this share than those between an action's own examples, within bounds.
One teacher's takes are far more alike than two people are."""
_USUAL_MISMATCH, _WORST_MISMATCH = 0.35, 1.5
_SIDED = re.compile(r"(?<![a-z])(?i:left|right)(?![a-z])|Left|Right")


@dataclass(frozen=True, eq=False)
class Performance:
    """One span of one example."""

    owner: int
    example: Example
    start: float
    end: float

    @cached_property
    def templates(self) -> Floats:
        """(2 sides, 1 or 2, points, numbers): its onset, and for a repeated action its middle."""
        length = min(1.1 * self.example.telling(self.start, self.end), self.end - self.start)
        starts = [self.start]
        if self.example.repeats(self.start, self.end):
            starts.append((self.start + self.end - length) / 2)
        parts = [(round(t * STEP_RATE), round((t + length) * STEP_RATE) + 1) for t in starts]
        sides = self.example.poses, mirrored(self.example.poses)
        return np.array([[template(Paths.along(side, *part)) for part in parts] for side in sides])

    @cached_property
    def courses(self) -> Floats:
        """Of the windows that end from its start until after its end."""
        last = min(self.end + 0.5, self.start + 8, self.example.times[-1])
        ends = np.arange(round(last * STEP_RATE), round(self.start * STEP_RATE) - 1, -6)
        frames = np.maximum(ends[:, None] + np.arange(1 - FRAMES, 1), 0)
        return Paths(self.example.poses[frames]).course()


class Action:
    """The performances of one label."""

    def __init__(self, label: str, examples: Sequence[Example]) -> None:
        self.label = label
        # Every example's first performance comes before any example's second.
        ranked = [
            (rank, Performance(owner, example, *span))
            for owner, example in enumerate(examples)
            if example.label == label
            for rank, span in enumerate(sorted(example.spans, key=lambda s: s[0] - s[1]))
        ]
        ranked.sort(key=lambda pair: pair[0])
        self.performances = [performance for _, performance in ranked[:MOST_PERFORMANCES]]
        self._among_own = self.mismatches(self).min(0)

    def mismatches(self, other: "Action") -> Floats:
        """(2 sides, own performances, the other's): how well each template is matched."""
        templates = np.stack([own.templates[:, 0] for own in self.performances], 1)
        flat = templates.reshape(-1, *templates.shape[2:])
        best = [mismatch(flat, theirs.courses).min(0) for theirs in other.performances]
        return np.stack(best, -1).reshape(*templates.shape[:2], -1)

    def is_sided(self, others: Sequence["Action"]) -> bool:
        """Whether its name says left or right, or its mirror image is another action."""
        for other in others:
            if other is not self:
                plain, flipped = np.median(self.mismatches(other).min(1), -1)
                if flipped < min(0.8 * plain, self.tolerance(set())):
                    return True
        return bool(_SIDED.search(self.label))

    def tolerance(self, left_out: set[int]) -> float:
        owners = np.array([performance.owner for performance in self.performances])
        kept = ~np.isin(owners, list(left_out))
        usable = (owners[:, None] != owners) & kept & kept[:, None]
        nearest = np.where(usable, self._among_own, np.inf).min(0)[usable.any(0)]
        usual = float(nearest.mean()) if len(nearest) else _USUAL_MISMATCH
        usual = min(usual, _WORST_MISMATCH)
        return max(usual + min(_LEEWAY * usual, _MOST_LEEWAY), _LEAST_TOLERANCE)

    def templates(self, sided: bool, left_out: set[int]) -> Floats:
        """(templates, points, numbers)."""
        kept = [p for p in self.performances if p.owner not in left_out] or self.performances
        return np.concatenate([side for p in kept for side in p.templates[: 1 if sided else 2]])
