"""How each source is doing: the counts and states behind `status`, and the lines for a person."""

import math
import sys
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass, field

from streamrec.capture.address import printable
from streamrec.pace import STEP_RATE, Ticker
from streamrec.run.items import Change, Dropped, State
from streamrec.run.limits import rate_warning
from streamrec.wire.messages import SourceStatus

_FINISHED_KEPT = 64
"""A folder may hold any number of files, and `status` must not grow with it."""
_SMOOTHING = 0.1


def say(line: str) -> None:
    """On standard error, which may be closed."""
    with suppress(OSError):
        if sys.stderr:  # With none, print would use standard output.
            print(f"streamrec: {printable(line)}", file=sys.stderr)


@dataclass(slots=True)
class SourceHealth:
    state: State = "starting"
    error: str | None = None
    complaint: str | None = None
    """What was wrong with the last bad frame."""
    used: int = 0
    dropped: int = 0
    bad: int = 0
    skipped: int = 0
    restarts: int = 0
    poses: int = 0
    """In its newest frame."""
    latency_s: float = 0.0
    interval_s: float = 0.0
    last_t: float = math.inf
    owed: bool = False
    """Whether a prediction is due that has not been made."""
    ticker: Ticker = field(default_factory=lambda: Ticker(STEP_RATE))

    def use(self, t: float) -> None:
        self.used += 1
        if t > self.last_t:
            self.interval_s = _smoothed(self.interval_s, t - self.last_t)
        elif t < self.last_t:
            self.ticker = Ticker(STEP_RATE)
        self.last_t = t
        if self.ticker.due(t):
            self.skipped += self.owed * self.poses
            self.owed = True

    def answered(self, latency_s: float) -> None:
        self.owed, self.latency_s = False, _smoothed(self.latency_s, latency_s)

    def status(self, people: int) -> SourceStatus:
        fps = round(1 / max(self.interval_s, 1e-6), 1) if self.interval_s else 0.0
        warning = rate_warning(fps) or self.complaint
        return SourceStatus(
            state=self.state,
            fps=0.0 if self.state in ("offline", "restarting") else fps,
            people=people,
            captured=self.used + self.dropped,
            used=self.used,
            dropped=self.dropped,
            bad=self.bad,
            skipped=self.skipped,
            latency_ms=round(self.latency_s * 1000, 1),
            restarts=self.restarts,
            error=self.error,
            warning=warning,
        )


def _smoothed(mean: float, value: float) -> float:
    return mean + _SMOOTHING * (value - mean) if mean else value


class Health:
    def __init__(self) -> None:
        self.sources: dict[str, SourceHealth] = {}
        self.changed = True
        """Whether a status is wanted before its time."""
        self.failures = 0
        self._finished: OrderedDict[str, None] = OrderedDict()

    def of(self, source: str) -> SourceHealth:
        return self.sources.get(source) or self.sources.setdefault(source, SourceHealth())

    def active(self) -> list[str]:
        return [source for source in self.sources if source not in self._finished]

    def change(self, change: Change) -> None:
        name, health = change.source, self.of(change.source)
        if change.state == "failed":
            self.failures += 1
            say(change.error or "")
        elif change.error and change.error != health.error:
            say(f"{name} is {change.state}: {change.error}; trying again")
        elif change.state == "running" and health.error:
            say(f"{name} is running again")
        health.restarts += change.state == "restarting"
        health.state, health.error, health.last_t = change.state, change.error, math.inf
        self.changed = True
        self._finished.pop(name, None)
        if change.final:
            self._finished[name] = None

    def reported(self) -> None:
        """A status has gone out, so every finished source's last counts are known."""
        self.changed = False
        while len(self._finished) > _FINISHED_KEPT:
            del self.sources[self._finished.popitem(last=False)[0]]

    def drop(self, dropped: Dropped) -> None:
        health = self.of(dropped.source)
        health.dropped += dropped.frames
        if dropped.error:
            if not health.bad:
                say(f"{dropped.source}: dropping bad frames, which status counts: {dropped.error}")
            health.bad += dropped.frames
            health.complaint = printable(f"bad frames, the last: {dropped.error}")
