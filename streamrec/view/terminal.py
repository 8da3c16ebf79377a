"""The display on a terminal: a log of events, and below it a summary that redraws."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from rich.console import Console
from rich.live import Live
from rich.text import Text

from streamrec.recognize.results import Event
from streamrec.view.board import Board, News, Sight
from streamrec.view.words import event_line, printable, top_scores, vitals

_REDRAW_S = 0.2
_BACKLOG = 20_000


class Terminal:
    """Draws on a thread of its own, so a paused or slow terminal holds nothing up."""

    def __init__(self, console: Console | None = None) -> None:
        self._board = Board()
        self._news: deque[News] = deque(maxlen=_BACKLOG)
        self._live = Live(console=console, auto_refresh=False, transient=True)
        self._wake, self._next_redraw, self._closing = threading.Event(), 0.0, False
        self._thread = threading.Thread(target=self._run, name="terminal", daemon=True)
        self._live.start()
        self._thread.start()

    def send(self, news: News) -> None:
        # A paused terminal must not pile up pictures.
        self._news.append(news._replace(picture=None) if isinstance(news, Sight) else news)
        # Straight after results the main loop is idle, so drawing then takes no time from it.
        if isinstance(news, list) and (now := time.monotonic()) >= self._next_redraw:
            self._next_redraw = now + _REDRAW_S
            self._wake.set()

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        self._thread.join(1)

    def _run(self) -> None:
        with suppress(OSError), self._live:
            while not self._closing:
                self._wake.wait(2 * _REDRAW_S)
                self._wake.clear()
                self._draw()
            self._draw()

    def _draw(self) -> None:
        log = Text()
        for _ in range(len(self._news)):
            news = self._news.popleft()
            self._board.update(news)
            for result in news if isinstance(news, list) else ():
                if isinstance(result, Event):
                    log.append(event_line(result) + "\n", "" if result.phase == "start" else "dim")
        self._live.update(self._summary(), refresh=not log)
        if log:
            self._live.console.print(log[:-1], soft_wrap=True)

    def _summary(self) -> Text:
        room = max(self._live.console.height - 3, 1)
        lines = list(islice(self._lines(), room + 1))
        lines[room:] = [Text("and more", "dim")] * (len(lines) > room)
        return Text("\n", no_wrap=True, overflow="ellipsis").join([Text(), *lines])

    def _lines(self) -> Iterator[Text]:
        actions = self._board.actions()
        width = min(max([len("no action"), *map(len, self._board.labels)]), 20)
        for name, scene in self._board.scenes.items():
            hint = (scene.hint() or "", "yellow")
            yield Text.assemble((printable(name), "bold"), f"  {vitals(scene.status)}  ", hint)
            for person in scene.present():
                action = actions.get((name, person.person))
                scores = "  ".join(f"{label} {score:.2f}" for label, score in top_scores(person, 3))
                yield Text.assemble(
                    f"  person {person.person:<3}",
                    (printable(action or "no action").ljust(width), "bold green" if action else ""),
                    (printable(f"  {scores}"), "dim"),
                )
