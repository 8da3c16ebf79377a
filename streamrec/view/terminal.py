"""The display on a terminal: a log of events, and below it a table that redraws."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from streamrec.recognize.results import Event, Prediction
from streamrec.view.board import Board, News
from streamrec.view.words import event_line, printable, vitals

_REDRAW_S = 0.2
_BACKLOG = 20_000
_BAR = 10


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
        self._news.append(news)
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
        self._live.update(self._table(), refresh=not log)
        if log:
            self._live.console.print(log[:-1], soft_wrap=True)

    def _table(self) -> Table:
        table = Table(box=None, header_style="dim", padding=(0, 1), pad_edge=False)
        for title, width in {"source": 20, "person": 6, "action": 14, "score": 15}.items():
            table.add_column(f"\n{title}", no_wrap=True, max_width=width + 6, min_width=6)
        table.add_column(f"\n{self._board.backend} back end", overflow="fold")
        room = max(self._live.console.height - 6, 1)
        rows = list(islice(self._rows(), room + 1))
        for row in rows[:room]:
            table.add_row(*row)
        if len(rows) > room:
            table.add_row(Text("and more", "dim"))
        return table

    def _rows(self) -> Iterator[tuple[Text, ...]]:
        actions = self._board.actions()
        for name, scene in self._board.scenes.items():
            title, notes = Text(printable(name), "bold"), Text(vitals(scene.status))
            if hint := scene.hint():
                notes.append(f"\n{hint}", "yellow")
            people = [_cells(p, actions.get((name, p.person))) for p in scene.present()]
            for cells in people or [(Text(),) * 3]:
                yield title, *cells, notes
                title = notes = Text()


def _cells(prediction: Prediction, action: str | None) -> tuple[Text, ...]:
    label = action or prediction.label
    score = prediction.scores.get(label, prediction.score)
    filled = round(score * _BAR)
    bar = Text.assemble(
        (f"{score:.2f} ", ""),
        ("#" * filled, "green" if action else "dim"),
        ("." * (_BAR - filled), "dim"),
    )
    style = "bold green" if action else "dim"
    return Text(str(prediction.person)), Text(printable(label), style), bar
