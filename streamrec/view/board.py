"""What there is to show: the newest state of each source, and the recent events."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamrec.layouts import BODY_13, Floats, convert, layout_named
from streamrec.recognize.results import Prediction, Result
from streamrec.skeleton import SEEN
from streamrec.view.words import printable
from streamrec.wire.messages import SourceStatus, Status

Picture = NDArray[np.uint8]
"""(height, width, 3), in BGR order."""

TIMELINE_S = 20.0
_STALE_S = 0.5
_HINT_AFTER_S = 1.0
_JUMP_S = 5.0
_KNEES = list(BODY_13.indices("left_knee", "right_knee"))
_SHOULDERS = list(BODY_13.indices("left_shoulder", "right_shoulder"))
_SMALL = 0.15
"""In picture heights: a body shorter than this is too far away for the pose estimator."""
_DARK = 25
_FINAL = ("ended", "failed")


class Sight(NamedTuple):
    """One frame, in plain parts that can go to another process."""

    source: str
    t: float
    layout: str
    poses: Floats
    people: list[int | None]
    picture: Picture | None

    def bodies(self) -> dict[int, Floats]:
        """Each person's `BODY_13` joints."""
        poses = convert(self.poses, layout_named(self.layout), BODY_13)
        return {n: pose for n, pose in zip(self.people, poses, strict=True) if n is not None}


News = Sight | Status | list[Result]


@dataclass(slots=True)
class Span:
    """One event, on the board's clock."""

    source: str
    person: int
    label: str
    start: float
    end: float = math.inf


@dataclass(slots=True)
class Scene:
    """One source."""

    status: SourceStatus = field(default_factory=lambda: SourceStatus("starting"))
    sight: Sight | None = None
    picture: Picture | None = None
    predictions: dict[int, Prediction] = field(default_factory=dict)
    offset: float = math.inf
    """The board's clock, less the source's."""
    over: bool = False
    _advice: str | None = None
    _advice_t: float = 0.0

    def present(self) -> list[Prediction]:
        """The newest prediction for everyone who is still there, in order of `person`."""
        now = self.sight.t if self.sight and self.status.state != "offline" else math.inf
        self.predictions = {n: p for n, p in self.predictions.items() if abs(now - p.t) < _STALE_S}
        return [self.predictions[person] for person in sorted(self.predictions)]

    def hint(self) -> str | None:
        """What is wrong with the source, or what has spoilt its view for a second or more."""
        if self.status.error or not self.sight:
            return printable(self.status.error or self.status.warning or "waiting for frames")
        advice = _advice(self.sight, self.picture)
        if advice != self._advice or self.sight.t < self._advice_t:
            self._advice, self._advice_t = advice, self.sight.t
        lasting = advice if self.sight.t - self._advice_t >= _HINT_AFTER_S else None
        return lasting or (self.status.warning and printable(self.status.warning))


class Board:
    """Its clock follows the sources' own, and runs on through their jumps and from file to file."""

    def __init__(self) -> None:
        self.clock = 0.0
        self.backend = ""
        self.labels: list[str] = []
        self.scenes: dict[str, Scene] = {}
        self.spans: dict[int, Span] = {}

    def update(self, news: News) -> None:
        if isinstance(news, Sight):
            self._see(news)
        elif isinstance(news, Status):
            self._status(news)
        else:
            for result in news:
                self._result(result)

    def clock_at(self, sight: Sight) -> float:
        """What the clock will be after this frame."""
        scene = self.scenes.get(sight.source)
        clock = sight.t + scene.offset if scene else math.inf
        return clock if self.clock < clock < self.clock + _JUMP_S else self.clock

    def actions(self) -> dict[tuple[str, int], str]:
        """The label of each open event, by source and person."""
        return {(s.source, s.person): s.label for s in self.spans.values() if s.end == math.inf}

    def _see(self, sight: Sight) -> None:
        self.clock = self.clock_at(sight)
        scene = self.scenes.get(sight.source) or self.scenes.setdefault(sight.source, Scene())
        jumped_back = scene.sight and sight.t < scene.sight.t
        if jumped_back or abs(sight.t + scene.offset - self.clock) >= _JUMP_S:
            scene.offset = self.clock - sight.t
        first, scene.sight, scene.over = scene.sight is None, sight, False
        if sight.picture is not None:
            scene.picture = sight.picture
        if first:
            self._forget_ended()

    def _result(self, result: Result) -> None:
        scene = self.scenes.get(result.source)
        if isinstance(result, Prediction):
            self.labels = self.labels or list(result.scores)
            if scene:
                scene.predictions[result.person] = result
        elif result.phase == "start":
            who = result.source, result.person
            # `start_t` is an estimate, and may lie before the end of the person's last event.
            ends = (span.end for span in self.spans.values() if (span.source, span.person) == who)
            start = min(max([self.clock - (result.t - result.start_t), *ends]), self.clock)
            self.spans[result.id] = Span(result.source, result.person, result.label, start)
        elif result.id in self.spans:
            self.spans[result.id].end = self.clock

    def _status(self, status: Status) -> None:
        self.backend = status.backend
        for name, source in status.sources.items():
            if name in self.scenes or source.state != "ended":
                self.scenes.setdefault(name, Scene()).status = source
        for name, scene in self.scenes.items():
            # A feed's connection has a status of its own, and never a frame.
            idle = scene.status.state == "running" and not (scene.sight or scene.status.warning)
            scene.over = idle or name not in status.sources or scene.status.state in _FINAL
            scene.present()
        self._forget_ended()
        still_open = {event.id for event in status.open_events}
        for key, span in list(self.spans.items()):
            if key not in still_open:
                span.end = min(span.end, self.clock)
            if span.end < self.clock - TIMELINE_S:
                del self.spans[key]

    def _forget_ended(self) -> None:
        """The last scene stays on show until another takes its place."""
        running = {name: scene for name, scene in self.scenes.items() if not scene.over}
        self.scenes = running or dict(list(self.scenes.items())[-1:])


def _advice(sight: Sight, picture: Picture | None) -> str | None:
    bodies = list(sight.bodies().values())
    if not bodies:
        dark = picture is not None and picture[::16, ::16].mean() < _DARK
        return "too dark: add light, or uncover the lens" if dark else "nobody in view"
    seen = np.array(bodies)[..., 3] >= SEEN
    if not seen[:, _SHOULDERS].any():
        return "step back: shoulders not visible"
    if not seen[:, _KNEES].any():
        return "step back: legs not visible"
    if picture is not None and max(np.ptp(body[:, :2], axis=0).max() for body in bodies) < _SMALL:
        return "come closer: too small in the picture"
    return None
