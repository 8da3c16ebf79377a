"""One person's scores to start and end events, without flicker."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from streamrec.model.spec import EventRule
from streamrec.recognize.results import Event


class EventDetector:
    """At most one event is open at a time. Labels without a rule raise none."""

    def __init__(
        self, source: str, person: int, rules: Mapping[str, EventRule], ids: Iterator[int]
    ) -> None:
        self.open: Event | None = None
        self._source, self._person, self._rules, self._ids = source, person, rules, ids
        self._rising: dict[str, float] = {}
        """Since when each label's score has been above its start threshold."""
        self._peak = self._last_high = 0.0
        self._earliest: float | None = None

    def update(self, t: float, scores: Mapping[str, float]) -> list[Event]:
        if self._earliest is None:
            self._earliest = t
        events = []
        if self.open:
            rule, score = self._rules[self.open.label], scores[self.open.label]
            self._peak = max(self._peak, score)
            if score >= rule.end:
                self._last_high = t
            elif t - self._last_high >= rule.release_s:
                events += self.close(t, "finished")
        self._rising = {
            label: self._rising.get(label, t)
            for label, rule in self._rules.items()
            if scores[label] >= rule.start
        }
        if not self._rising:
            return events
        label = max(self._rising, key=scores.__getitem__)
        rule, since = self._rules[label], self._rising[label]
        if t - since >= rule.hold_s and not (self.open and self.open.label == label):
            start_t = max(since - rule.lag_s, self._earliest)
            events += self.close(t, "replaced")
            self._peak, self._last_high = scores[label], t
            self.open = Event(
                self._source, t, self._person, label, self._peak, next(self._ids), "start", start_t
            )
            events.append(self.open)
        return events

    def close(self, t: float, reason: str) -> list[Event]:
        if not self.open:
            return []
        end = replace(self.open, t=t, score=self._peak, phase="end", reason=reason)
        self.open, self._earliest = None, self._last_high
        return [end]
