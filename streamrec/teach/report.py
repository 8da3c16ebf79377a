"""How the examples fared when each was played to networks that had not learnt from it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from streamrec.model.spec import NONE
from streamrec.teach.example import Example

_ENOUGH = 5
_NAMED = 10


@dataclass(frozen=True)
class Outcome:
    example: Example
    raised: frozenset[str] | None
    """The taught actions that started. None for a label's only example, which is not held out."""

    @property
    def right(self) -> bool:
        return self.raised == frozenset({self.example.label} - {NONE})


def accuracy(outcomes: Sequence[Outcome]) -> dict[str, tuple[int, int]]:
    """For each label, how many held-out examples were right, and out of how many."""
    tried = Counter(o.example.label for o in outcomes if o.raised is not None)
    right = Counter(o.example.label for o in outcomes if o.right)
    return {o.example.label: (right[o.example.label], tried[o.example.label]) for o in outcomes}


def report_lines(outcomes: Sequence[Outcome]) -> Iterator[str]:
    counts = Counter(outcome.example.label for outcome in outcomes)
    width = max(map(len, ["label", *counts]))
    yield f"{'label':{width}}  examples  held-out accuracy"
    for label, (right, tried) in accuracy(outcomes).items():
        figure = f"{right / tried:4.0%}  ({right} of {tried})" if tried else "needs 2 examples"
        yield f"{label:{width}}  {counts[label]:8}  {figure}"
    if notes := list(_notes(outcomes, counts)):
        yield from ["", *notes]


def _notes(outcomes: Sequence[Outcome], counts: Counter[str]) -> Iterator[str]:
    confusions = Counter(
        (outcome.example.label, other)
        for outcome in outcomes
        for other in sorted(outcome.raised or ())
        if other != outcome.example.label
    )
    for (label, other), times in confusions.most_common():
        yield (
            f"{label} is confused with {other} in {times} of {counts[label]} examples: "
            "make them more different, or add examples."
        )
    acted = [outcome for outcome in outcomes if outcome.example.label != NONE]
    missed = [o.example.name for o in acted if o.raised is not None and not o.raised]
    if missed:
        yield f"Not recognized when held out, so unlike the others: {_some(missed)}"
    if still := [o.example.name for o in acted if not o.example.moves]:
        yield f"Nobody moves in {_some(still)}: an event needs a movement, so start from rest."
    if few := [label for label, count in counts.items() if count < _ENOUGH and label != NONE]:
        yield f"Fewer than {_ENOUGH} examples of {_some(few)}: more would help."


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
