"""Records takes from a camera: wait for a person, count down, and keep only their joints."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from streamrec.errors import InputError
from streamrec.layouts import BODY_13, convert
from streamrec.recognize.features import torso_length
from streamrec.run.items import Arrival, Change
from streamrec.run.limits import rate_warning
from streamrec.skeleton import SEEN, Frame
from streamrec.sources.recording import SUFFIX, Recorder

PATIENCE_S = 30
"""How long to wait for someone to come into view."""
_TRIES = 3
_PRESENT = 0.7
"""The share of a take's frames that must show someone."""
_WRISTS = list(BODY_13.indices("left_wrist", "right_wrist"))


class _SpoiltError(Exception):
    """The take cannot be used, for the reason given."""


@dataclass(frozen=True)
class Session:
    arrivals: Iterator[Arrival | Change]
    say: Callable[[str], None]
    countdown: float
    seconds: float

    def record(self, folder: Path, takes: int) -> Iterator[Path]:
        """Each take is written once it is whole, under the next free number."""
        for number in range(1, takes + 1):
            for tries_left in reversed(range(_TRIES)):
                try:
                    frames = self._take(f"Take {number} of {takes}")
                    break
                except _SpoiltError as reason:
                    if not tries_left:
                        raise InputError(f"{_TRIES} takes in a row failed: {reason}") from None
                    self.say(f"Again, since {reason}.")
            yield _save(frames, folder)

    def _take(self, title: str) -> list[Frame]:
        start = self._someone().t + self.countdown
        self.say(f"{title}: stand at rest.")
        frames: list[Frame] = []
        shown = math.inf
        for frame in self._unbroken():
            if (left := math.ceil(start - frame.t)) > 0:
                if left < shown:
                    self.say(f"  {left}")
                shown = left
                continue
            if not frames:
                self.say("  Go!\a")
            frames.append(frame)
            if frame.t - frames[0].t >= self.seconds:
                break
        present = [frame for frame in frames if _shows_someone(frame)]
        if len(present) < _PRESENT * len(frames):
            raise _SpoiltError("nobody was in view for much of it")
        bodies = [convert(frame.poses[0], frame.layout, BODY_13) for frame in present]
        if not any(body[_WRISTS, 3].max() >= SEEN for body in bodies):
            self.say("  No hand was in view: step back, if the action uses one.")
        if warning := rate_warning(len(frames) / self.seconds):
            self.say(f"  This take has a {warning}. Close busy programs, or add light.")
        return frames

    def _someone(self) -> Frame:
        since, told = None, False
        for item in self.arrivals:
            if isinstance(item, Change):
                if item.error:
                    self.say(f"Waiting for the camera: {item.error}")
                continue
            if _shows_someone(item.frame):
                return item.frame
            since = item.at if since is None else since
            if item.at - since > PATIENCE_S:
                raise InputError(f"nobody came into the camera's view in {PATIENCE_S} s")
            if item.at - since > 1 and not told:
                told = True
                self.say("Waiting for someone to come into view.")
        raise InputError("the camera stopped")

    def _unbroken(self) -> Iterator[Frame]:
        for item in self.arrivals:
            if isinstance(item, Arrival):
                yield item.frame
            elif item.state != "running":
                break
        raise _SpoiltError("the camera dropped out")


def _shows_someone(frame: Frame) -> bool:
    return bool(torso_length(convert(frame.poses, frame.layout, BODY_13)[:, None]).any())


def _save(frames: list[Frame], folder: Path) -> Path:
    paths = (folder / f"take-{number}{SUFFIX}" for number in itertools.count(1))
    path = next(path for path in paths if not path.exists() and not path.is_symlink())
    with Recorder(path) as recorder:
        for frame in frames:
            recorder.add(Frame(frame.t - frames[0].t, frame.layout, frame.poses), "cam0")
        recorder.end("cam0", "source_ended")
    return path
