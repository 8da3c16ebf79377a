"""What every input gives the loop, and what the loop asks of every input."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

import numpy as np
import zmq
from numpy.typing import NDArray

from streamrec.skeleton import Frame

State = Literal["starting", "running", "offline", "restarting", "ended", "failed"]
Handle = zmq.Socket[bytes] | int


class Arrival(NamedTuple):
    """One frame of a source."""

    source: str
    frame: Frame
    at: float
    """`time.monotonic()` when it was captured, or was due."""
    picture: NDArray[np.uint8] | None = None
    """(height, width, 3) in BGR order, if pictures were asked for and the source has any."""


class Change(NamedTuple):
    """A source's new state. No window spans a change."""

    source: str
    state: State
    reason: str = ""
    """For the `end` of its open events."""
    error: str | None = None

    @property
    def final(self) -> bool:
        return self.state in ("ended", "failed")


class Dropped(NamedTuple):
    """Frames of a source that will never arrive."""

    source: str
    frames: int
    error: str | None = None
    """What was wrong with them. Without one, they were left out for lack of time."""


Item = Arrival | Change | Dropped


def ended(source: str) -> Change:
    return Change(source, "ended", "source_ended")


def failed(source: str, error: str) -> Change:
    return Change(source, "failed", "source_failed", error)


class Input(Protocol):
    """A camera, a feed, or files. One input may carry several sources."""

    due: float
    """The `time.monotonic()` by which to read it, readable or not."""
    done: bool

    @property
    def handle(self) -> Handle | None:
        """Readable when it has news."""

    def read(self, now: float, limit: int) -> list[Item]:
        """What has come, without waiting. Beyond about `limit` frames, it thins them out."""

    def close(self) -> None: ...


def thinned[T](backlog: Sequence[T], keep: int) -> Sequence[T]:
    """At most `keep`, evenly spaced and ending with the newest, so that a window stays whole.

    >>> thinned(range(10), 3)
    [3, 6, 9]
    """
    if len(backlog) <= keep:
        return backlog
    return [backlog[-1 - back * len(backlog) // keep] for back in reversed(range(keep))]
