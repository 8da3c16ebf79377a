"""Skeleton files and recordings as inputs, paced like a live stream."""

import math
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from pathlib import Path

from streamrec.capture.address import printable
from streamrec.errors import InputError
from streamrec.pace import Pacer
from streamrec.run.items import Arrival, Change, Dropped, Item, ended, failed, thinned
from streamrec.run.limits import MAX_SOURCES, refuse_beyond
from streamrec.skeleton import Frame
from streamrec.sources.files import read_frames
from streamrec.sources.recording import Captured, Ended, Entry, is_recording, read_recording

_UNPACED_BATCH = 32
_CATCH_UP = 4
"""A late input reads this many times its share of frames, and thins them out."""


def entries_of(frames: Iterable[Frame]) -> Generator[Entry]:
    return (Captured("", frame) for frame in frames)


def read_entries(path: Path) -> Generator[Entry]:
    yield from read_recording(path) if is_recording(path) else entries_of(read_frames(path))


@dataclass(slots=True)
class _Source:
    name: str
    pacer: Pacer
    first_t: float


class RecordedInput:
    """Its first source is called `name`, and a recording's others `name:source`."""

    handle = None

    def __init__(self, name: str, entries: Generator[Entry], speed: float | None) -> None:
        self.due, self.done = 0.0, False
        self._name, self._entries, self._speed = name, entries, speed
        self._first: tuple[str, float] | None = None
        self._sources: dict[str, _Source] = {}
        self._next: Arrival | Change | None = None

    def read(self, now: float, limit: int) -> list[Item]:
        backlog: list[Item] = []
        last: list[Item] = []
        try:
            for _ in range(limit * _CATCH_UP if self._speed else min(limit, _UNPACED_BATCH)):
                self._next = self._next or self._fetch(now)
                if self.due > now:
                    break
                backlog.append(self._next)
                self._next = None
        except StopIteration:
            self.done = True
            last += map(ended, self._open_names() if self._first else [self._name])
        except InputError as error:
            self.done = True
            last += [ended(name) for name in self._open_names() if name != self._name]
            last.append(failed(self._name, str(error)))
        return _thinned(backlog, limit) + last

    def close(self) -> None:
        self._entries.close()

    def _open_names(self) -> list[str]:
        return [source.name for source in self._sources.values()]

    def _fetch(self, now: float) -> Arrival | Change:
        while not isinstance(entry := next(self._entries), Captured):
            if source := self._sources.get(entry.source):
                if not isinstance(entry, Ended):
                    return Change(source.name, "offline", entry.reason)
                del self._sources[entry.source]
                return Change(source.name, "ended", entry.reason)
        frame = entry.frame
        source = self._sources.get(entry.source) or self._new_source(entry)
        due = source.pacer.due(frame.t, self.due if self._speed and self.due else now)
        self.due = max(self.due, due)
        if source.first_t:
            frame = Frame(frame.t - source.first_t, frame.layout, frame.poses, frame.ids)
        return Arrival(source.name, frame, self.due)

    def _new_source(self, entry: Captured) -> _Source:
        refuse_beyond(MAX_SOURCES, len(self._sources) + 1, f"sources in {self._name}")
        t = entry.frame.t if math.isfinite(entry.frame.t) else 0.0
        self._first = self._first or (entry.source, t)
        if entry.source == self._first[0]:
            source = _Source(self._name, Pacer(self._speed), self._first[1])
        else:
            source = _Source(printable(f"{self._name}:{entry.source}"), Pacer(self._speed), t)
        self._sources[entry.source] = source
        return source


def _thinned(backlog: list[Item], limit: int) -> list[Item]:
    if len(backlog) <= limit:
        return backlog
    kept = set(thinned(range(len(backlog)), limit))
    return [
        Dropped(item.source, 1) if isinstance(item, Arrival) and index not in kept else item
        for index, item in enumerate(backlog)
    ]
