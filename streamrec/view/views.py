"""The main loop's one way to everything that people look at."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol, Self

from streamrec.recognize.results import Event, Result
from streamrec.skeleton import Frame
from streamrec.view.board import News, Picture, Sight
from streamrec.view.studio_link import StudioLink
from streamrec.view.words import event_line
from streamrec.wire.jsonl import JsonLines
from streamrec.wire.messages import Status


class _View(Protocol):
    def send(self, news: News) -> None: ...
    def close(self) -> None: ...


class _PlainLines:
    """One line for each event, for output that is no terminal."""

    def __init__(self) -> None:
        self._lines = JsonLines("-")

    def send(self, news: News) -> None:
        if isinstance(news, list):
            self._lines.write([event_line(r).encode() for r in news if isinstance(r, Event)])

    def close(self) -> None:
        self._lines.close()


class Views:
    """Every call returns at once, but for a `lossless` render, which waits for each frame."""

    def __init__(
        self,
        *,
        show: bool = False,
        render: Path | None = None,
        terminal: bool = True,
        lossless: bool = False,
    ) -> None:
        self.wants_pictures = show or render is not None
        self._studio = StudioLink(show, render, lossless) if self.wants_pictures else None
        self._views: list[_View] = [self._studio] if self._studio else []
        if terminal and sys.stdout and sys.stdout.isatty():
            from streamrec.view.terminal import Terminal

            self._views.append(Terminal())
        elif terminal and sys.stdout:
            self._views.append(_PlainLines())

    @property
    def quit(self) -> bool:
        """The user has closed the window, or drawing has failed, and `close` will say why."""
        return bool(self._studio and self._studio.quit)

    def frame(
        self, source: str, frame: Frame, numbers: list[int | None] | None, picture: Picture | None
    ) -> None:
        """`numbers` is what `Recognizer.add` returned."""
        if numbers is not None:
            self._send(Sight(source, frame.t, frame.layout.name, frame.poses, numbers, picture))

    def results(self, results: list[Result]) -> None:
        """Raises `OutputClosedError`, once, when nobody reads standard output any more."""
        if results:
            self._send(list(results))

    def status(self, status: Status) -> None:
        self._send(status)

    def hurry(self) -> None:
        """Gives up on frames that are not drawn yet. Safe to call from a signal handler."""
        if self._studio:
            self._studio.hurry()

    def close(self) -> None:
        with ExitStack() as stack:
            for view in self._views:
                stack.callback(view.close)
            self._views = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is KeyboardInterrupt:
            self.hurry()
        self.close()

    def _send(self, news: News) -> None:
        for view in self._views:
            view.send(news)
