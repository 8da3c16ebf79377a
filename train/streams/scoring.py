"""Which events are right, and the figures that follow."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from streamrec.model.spec import NONE
from streamrec.recognize.recognizer import Recognizer
from streamrec.recognize.results import Event
from streamrec.skeleton import Frame, Motion

from ..datasets.base import Metrics
from ..everyday.takes import UNSURE, Span

EARLY_S, LATE_S = 0.5, 2.0
"""An event is right if it has the action's label, and starts within the action so widened."""


@dataclass(frozen=True)
class Played:
    """One stream: what happens in it, and what the recognizer said."""

    name: str
    seconds: float
    spans: tuple[Span, ...]
    events: tuple[Event, ...]

    @property
    def actions(self) -> list[Span]:
        return [span for span in self.spans if span.label not in (NONE, UNSURE)]

    @property
    def starts(self) -> list[Event]:
        return [event for event in self.events if event.phase == "start"]

    @property
    def idle_seconds(self) -> float:
        """The time outside every action."""
        idle = reached = 0.0
        for span in sorted(self.spans, key=lambda span: span.start):
            if span.label != NONE:
                idle += max(min(span.start, self.seconds) - reached, 0)
                reached = max(reached, span.end)
        return float(idle + max(self.seconds - reached, 0))

    def delay(self, action: Span) -> float | None:
        """From an action's onset to its first `start` message. None if it was missed."""
        times = [e.t for e in self.starts if e.label == action.label and _during(e, action)]
        return float(min(times) - action.start) if times else None

    def is_right(self, event: Event) -> bool:
        return any(span.label == event.label and _during(event, span) for span in self.spans)

    def false_events(self, tolerated: Collection[str] = ()) -> list[Event]:
        unsure = [span for span in self.spans if span.label == UNSURE]
        return [
            event
            for event in self.starts
            if not self.is_right(event)
            and event.label not in tolerated
            and not any(span.start <= event.t <= span.end for span in unsure)
        ]


def _during(event: Event, span: Span) -> bool:
    return span.start - EARLY_S <= event.t <= span.end + LATE_S


def frames_of(motion: Motion) -> Iterator[Frame]:
    for t, pose in zip(motion.times.tolist(), motion.poses[:, None], strict=True):
        yield Frame(t, motion.layout, pose[: int(pose[..., 3].any())])


def play(
    recognizer: Recognizer, name: str, frames: Iterable[Frame], spans: Iterable[Span] = ()
) -> Played:
    events, seconds = [], 0.0
    for frame in frames:
        seconds = frame.t
        events += [result for result in recognizer.push(frame, name) if isinstance(result, Event)]
    return Played(name, seconds, tuple(spans), (*events, *recognizer.end(name)))


def score(
    streams: Sequence[Played], tolerated: Collection[str] = (), only: Collection[str] = ()
) -> Metrics:
    """Figures over all labels, or `only` some, and for each. Stray `tolerated` events pass."""
    delays = [(span.label, stream.delay(span)) for stream in streams for span in stream.actions]
    right = [event.label for s in streams for event in s.starts if s.is_right(event)]
    false = [event.label for stream in streams for event in stream.false_events(tolerated)]
    minutes = sum(stream.idle_seconds for stream in streams) / 60

    def figures(labels: Collection[str]) -> Metrics:
        actions = [delay for label, delay in delays if label in labels]
        found = [delay for delay in actions if delay is not None]
        good, bad = (sum(label in labels for label in each) for each in (right, false))
        recall, precision = _ratio(len(found), len(actions)), _ratio(good, good + bad)
        return {
            "actions": len(actions),
            "found": len(found),
            "false_events": bad,
            "recall": recall,
            "precision": precision,
            "f1": recall and precision and _ratio(2 * recall * precision, recall + precision),
            "false_per_minute": _ratio(bad, minutes),
            "median_delay_s": round(median(found), 2) if found else None,
        }

    labels = sorted(only or {*(label for label, _ in delays), *false})
    return figures(labels) | {
        "streams": len(streams),
        "minutes_of_none": round(minutes, 2),
        "per_class": {label: figures([label]) for label in labels},
    }


def _ratio(part: float, whole: float) -> float | None:
    return round(part / whole, 4) if whole else None
