"""What the recognizer says. Times are seconds on the source's clock."""

from typing import Literal

from msgspec import Struct


class Prediction(Struct, frozen=True):
    """What one person is doing, at one step."""

    source: str
    t: float
    person: int
    label: str
    score: float
    scores: dict[str, float]


class Event(Struct, frozen=True, omit_defaults=True):
    """The start or the end of one action. Every start gets exactly one end, with the same `id`."""

    source: str
    t: float
    person: int
    label: str
    score: float
    """At the start, the current score; at the end, the highest that it reached."""
    id: int
    phase: Literal["start", "end"]
    start_t: float
    reason: str | None = None
    """`finished`, `replaced`, `person_lost`, `clock_jump`, or the source's reason."""


Result = Prediction | Event
