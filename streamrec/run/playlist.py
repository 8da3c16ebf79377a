"""Files as one input: one after another, and again if asked."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from streamrec.errors import InputError
from streamrec.layouts import Layout, convert
from streamrec.run.captured import CapturedInput
from streamrec.run.items import Arrival, Change, Handle, Input, Item, failed
from streamrec.run.process import Captures
from streamrec.run.recorded import RecordedInput, read_entries
from streamrec.skeleton import Frame
from streamrec.sources.files import is_video

_PAUSE_S = 1 / 30
"""From the last frame of one clip to the first of the next."""


@dataclass(slots=True)
class Clip:
    name: str
    open: Callable[[], Input]
    offset: float = 0.0
    """Where its `t` starts on the next pass."""


def file_input(name: str, path: Path, captures: Captures, speed: float | None) -> Input:
    if is_video(path) and path.exists():
        return CapturedInput(name, path, captures, speed)
    return RecordedInput(name, read_entries(path), speed)


def file_clip(name: str, path: Path, captures: Captures, speed: float | None) -> Clip:
    return Clip(name, partial(file_input, name, path, captures, speed))


class Playlist:
    """A clip that fails, or has no frames, is not played again."""

    def __init__(
        self, clips: Iterable[Clip], speed: float | None, loop: bool, needs: Layout
    ) -> None:
        """A clip fails if it cannot supply the joints of `needs`."""
        self.due, self.done = 0.0, False
        self._clips, self._loop, self._needs = deque(clips), loop, needs
        self._pause = _PAUSE_S / speed if speed else 0.0
        self._playing: Input | None = None
        self._checked = {needs}
        self._length, self._failed = 0.0, False

    @property
    def handle(self) -> Handle | None:
        return self._playing.handle if self._playing else None

    def read(self, now: float, limit: int) -> list[Item]:
        clip = self._clips[0]
        playing = self._playing = self._playing or clip.open()
        items: list[Item] = []
        try:
            items.extend(self._shifted(item, clip) for item in playing.read(now, limit))
        except InputError as error:
            items.append(self._shifted(failed(clip.name, f"{clip.name}: {error}"), clip))
        self.due = playing.due
        if playing.done or self._failed:
            self.close()
            self._clips.popleft()
            if self._loop and self._length and not self._failed:
                clip.offset += self._length
                self._clips.append(clip)
            self._length, self._failed = 0.0, False
            self.due, self.done = now + self._pause, not self._clips
        return items

    def close(self) -> None:
        if self._playing:
            self._playing.close()
            self._playing = None

    def _shifted(self, item: Item, clip: Clip) -> Item:
        if not isinstance(item, Arrival):
            self._failed |= isinstance(item, Change) and item.state == "failed"
            return item
        frame = item.frame
        if frame.layout not in self._checked:
            convert(frame.poses, frame.layout, self._needs)
            self._checked.add(frame.layout)
        self._length = max(self._length, frame.t + _PAUSE_S)
        if not clip.offset:
            return item
        return item._replace(
            frame=Frame(frame.t + clip.offset, frame.layout, frame.poses, frame.ids)
        )
