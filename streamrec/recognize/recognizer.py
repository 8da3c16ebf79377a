"""The recognizer: frames in, predictions and events out, driven by frame timestamps alone."""

import itertools
import math
import os
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from streamrec.backends.base import Backend
from streamrec.backends.select import open_backend
from streamrec.layouts import BODY_13, Floats, Layout, convert
from streamrec.model.file import Model, load_model
from streamrec.model.spec import NONE
from streamrec.pace import STEP_RATE, Ticker
from streamrec.recognize.events import EventDetector
from streamrec.recognize.results import Event, Prediction, Result
from streamrec.recognize.scorer import Scorer
from streamrec.recognize.tracker import Tracker
from streamrec.recognize.window import History, newest_windows
from streamrec.skeleton import Frame

_CLOCK_JUMP_S = 1.0
"""A frame this far in the past starts a new clock. A nearer one is only out of order."""


@dataclass(slots=True)
class _Person:
    history: History
    events: EventDetector
    seen_t: float = -math.inf


@dataclass(slots=True)
class _Scene:
    """The state of one source."""

    tracker: Tracker = field(default_factory=Tracker)
    ticker: Ticker = field(default_factory=lambda: Ticker(STEP_RATE))
    people: dict[int, _Person] = field(default_factory=dict)
    t: float = -math.inf
    due: bool = False


class Recognizer:
    """Recognizes everyone in any number of named sources.

    `push` is the simple way in. To batch sources into one model call, or to catch up after a
    delay, `add` every frame that is waiting and then `step` once.
    """

    def __init__(
        self, model: Model | str | os.PathLike[str] | None = None, backend: Backend | str = "auto"
    ) -> None:
        self.model = model if isinstance(model, Model) else load_model(model)
        self.backend = open_backend(self.model, backend) if isinstance(backend, str) else backend
        self.bad_frames: Counter[str] = Counter()
        """For each source, how many frames had a repeated, backward or invalid time."""
        spec = self.model.spec
        self._input = self.model.window
        self._rules = {label: spec.rule(label) for label in spec.labels if label != NONE}
        self._scorer = Scorer(self.model, self.backend)
        self._scenes: dict[str, _Scene] = {}
        self._event_ids = itertools.count(1)
        self._ended: list[Event] = []

    def push(self, frame: Frame, source: str = "api") -> list[Result]:
        """Takes one frame, and returns whatever follows from it."""
        self.add(frame, source)
        return self.step()

    def push_joints(
        self, t: float, layout: Layout | str, joints: ArrayLike, confidence: ArrayLike | None = None
    ) -> list[Result]:
        """`push`, for the arrays that `Frame.of` takes."""
        return self.push(Frame.of(t, layout, joints, confidence))

    def add(self, frame: Frame, source: str = "api") -> list[int | None] | None:
        """Enters a frame into its people's windows.

        Returns the person for each pose, with None for a pose that is nobody. Returns None for
        a frame that was left out because of its time.
        """
        poses = convert(frame.poses, frame.layout, self._input.skeleton)
        scene = self._scenes.get(source) or self._scenes.setdefault(source, _Scene())
        t = float(frame.t)
        if not math.isfinite(t) or scene.t - _CLOCK_JUMP_S < t <= scene.t:
            self.bad_frames[source] += 1
            return None
        if t < scene.t:
            self._ended += self._clear(scene, "clock_jump")
        scene.t = t
        scene.due |= scene.ticker.due(t)
        for lost in scene.tracker.expire(t):
            self._ended += scene.people.pop(lost).events.close(t, "person_lost")
        numbers = scene.tracker.update(t, convert(poses, self._input.skeleton, BODY_13), frame.ids)
        for number, pose in zip(numbers, poses, strict=True):
            if number is None:
                continue
            if number not in scene.people:
                events = EventDetector(source, number, self._rules, self._event_ids)
                scene.people[number] = _Person(History(self._input), events)
            person = scene.people[number]
            person.history.add(t, pose)
            person.seen_t = t
        return numbers

    def step(self) -> list[Result]:
        """Classifies, in one call, the newest window of everyone whose prediction is due."""
        due, groups = [], []
        for source, scene in self._scenes.items():
            if scene.due:
                scene.due = False
                present = {n: p for n, p in scene.people.items() if p.seen_t == scene.t}
                due += [(source, scene.t, number, person) for number, person in present.items()]
                groups.append(list(present.values()))
        rows = self._scores(groups) if due else []
        results: list[Result] = [*self._ended]
        self._ended.clear()
        for (source, t, number, person), row in zip(due, rows, strict=True):
            scores = dict(zip(self.model.spec.labels, row, strict=True))
            label = max(scores, key=scores.__getitem__) if any(row) else NONE
            results.append(Prediction(source, t, number, label, scores.get(label, 1.0), scores))
            results += person.events.update(t, scores)
        return results

    def interrupt(self, source: str, reason: str) -> list[Event]:
        """Ends a source's events and empties its windows, for a gap that no window may span."""
        ended, self._ended = self._ended, []
        return ended + (self._clear(self._scenes[source], reason) if source in self._scenes else [])

    def end(self, source: str = "api", reason: str = "source_ended") -> list[Event]:
        """Ends a source's events, and forgets the source."""
        ended = self.interrupt(source, reason)
        self._scenes.pop(source, None)
        self.bad_frames.pop(source, None)
        return ended

    def people(self, source: str = "api") -> list[int]:
        """Who is tracked in a source now."""
        return list(self._scenes[source].people) if source in self._scenes else []

    def open_events(self) -> list[Event]:
        """The start of each event that has not ended."""
        everyone = (person for scene in self._scenes.values() for person in scene.people.values())
        return [person.events.open for person in everyone if person.events.open]

    def _clear(self, scene: _Scene, reason: str) -> list[Event]:
        ended = [end for p in scene.people.values() for end in p.events.close(scene.t, reason)]
        scene.people.clear()
        scene.tracker.reset()
        scene.ticker, scene.t, scene.due = Ticker(STEP_RATE), -math.inf, False
        return ended

    def _scores(self, groups: list[list[_Person]]) -> list[list[float]]:
        """For everyone in turn. A group is the people of one source."""
        windows = newest_windows([person.history for group in groups for person in group])
        if self._input.bodies == 1:
            windows = windows[:, None]
        else:
            ends = np.cumsum([len(group) for group in groups])
            windows = np.concatenate([_paired(part) for part in np.split(windows, ends[:-1])])
        rows: list[list[float]] = self._scorer.scores(windows).astype(float).round(4).tolist()
        return rows


def _paired(windows: Floats) -> Floats:
    """Adds a bodies axis of two: each person with the nearest other, or else with nobody."""
    if len(windows) < 2:
        return np.stack([windows, np.zeros_like(windows)], 1)
    places = np.median(windows[:, -1, :, :3], 1)
    distances = np.linalg.norm(places[:, None] - places, axis=-1)
    np.fill_diagonal(distances, np.inf)
    pairs: Floats = windows[np.sort(np.c_[np.arange(len(windows)), distances.argmin(1)])]
    return pairs
