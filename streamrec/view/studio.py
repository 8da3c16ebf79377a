"""The child process behind `--show` and `--render`. It reads pickled news from its parent."""

import os
import pickle
import queue
import signal
import sys
import threading
import time
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from streamrec.errors import SetupError, StreamrecError
from streamrec.view.board import Board, News, Sight
from streamrec.view.studio_link import QUIT, READY

if TYPE_CHECKING:
    from streamrec.view.outputs import Video, Window

_BACKLOG = 32
_REDRAW_S = 1 / 30
_LONGEST_UNPAINTED_S = 0.25


class _Studio:
    def __init__(self, window: Window | None, video: Video | None, lossless: bool) -> None:
        from streamrec.view.painter import Painter

        self._window, self._video, self._lossless = window, video, lossless
        self._board, self._painter = Board(), Painter()
        self._news: queue.Queue[News | None] = queue.Queue(_BACKLOG)
        self._canvas, self._painted = self._painter.paint(self._board), time.monotonic()
        self._changed = self._stopped = False
        self._shown = 0.0

    def run(self) -> None:
        """Until the parent closes the pipe, or dies, or says to stop. Each leaves a whole video."""
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_stopped", True))
        threading.Thread(target=self._read, daemon=True).start()
        _say(READY)
        while not self._stopped:
            with suppress(queue.Empty):
                if (news := self._news.get(timeout=_REDRAW_S / 3)) is None:
                    break
                if isinstance(news, Sight):
                    self._film(self._board.clock_at(news))
                self._board.update(news)
                self._changed = True
            self._show()
        if self._video and any(scene.sight for scene in self._board.scenes.values()):
            self._video.write(self._painter.paint(self._board))

    def _read(self) -> None:
        pipe = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._news.put(pickle.load(pipe))
        self._news.put(None)

    def _paint(self) -> None:
        """While news piles up the old canvas serves, which lets the studio catch up."""
        now = time.monotonic()
        behind = not self._lossless and self._news.qsize() > _BACKLOG / 2
        if self._changed and not (behind and now - self._painted < _LONGEST_UNPAINTED_S):
            self._canvas, self._painted = self._painter.paint(self._board), now
            self._changed = False

    def _film(self, clock: float) -> None:
        while self._video and self._video.needs_frame(clock) and not self._stopped:
            self._paint()
            self._video.write(self._canvas)

    def _show(self) -> None:
        waited = time.monotonic() - self._shown
        if self._window and waited >= (_REDRAW_S if self._news.empty() else 3 * _REDRAW_S):
            self._shown = time.monotonic()
            self._paint()
            if not self._window.show(self._canvas):
                self._window = None
                _say(QUIT)


def _say(line: str) -> None:
    with suppress(OSError):
        os.write(sys.stdout.fileno(), line.encode(errors="replace") + b"\n")


def main(show: bool, lossless: bool, render: str) -> None:
    if sys.platform != "win32" and not lossless:
        os.nice(5)
    try:
        from streamrec.view.outputs import Video, Window
    except ImportError as error:
        raise SetupError(f"OpenCV cannot be loaded ({error}): run `streamrec doctor`") from None
    with ExitStack() as stack:
        video = Video(render) if render else None
        if video:
            stack.callback(video.close)
        _Studio(Window() if show else None, video, lossless).run()


if __name__ == "__main__":
    try:
        main(sys.argv[1] == "1", sys.argv[2] == "1", sys.argv[3])
    except StreamrecError as failure:
        _say(str(failure))
    # An orderly exit would drop the SIGTERM handler, and a late one would look like a crash.
    os._exit(0)
