"""The main loop's end of the studio: a child process that draws the window and the video.

Drawing there takes no time from recognition, and a window system that aborts ends only the child.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from streamrec.errors import InputError, SetupError
from streamrec.view.board import News, Sight

READY, QUIT = "ready", "quit"
"""What the child says, each on a line. Any other line is its error."""

_CONTAINERS = (".mp4", ".mov", ".mkv", ".avi")
_BACKLOG = 20_000
_LOSSLESS_BACKLOG = 16
_PICTURES_FOR_WINDOW, _PICTURES_FOR_VIDEO = 2, 30
_HURRY_S = 0.7
_NO_DISPLAY = "--show cannot open a window: run it on a desktop, or use --render OUT.mp4"


class StudioLink:
    def __init__(self, show: bool, render: Path | None, lossless: bool) -> None:
        self.quit = False
        self._render, self._lossless = render, lossless and render is not None
        self._news: queue.SimpleQueue[News | None] = queue.SimpleQueue()
        self._pictures = threading.Semaphore(_PICTURES_FOR_WINDOW if show else _PICTURES_FOR_VIDEO)
        self._give_up_at = float("inf")
        self._error: str | None = None
        desktop = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        if show and sys.platform == "linux" and not desktop:
            raise SetupError(f"there is no display, so {_NO_DISPLAY}")
        if render:
            _reserve(render)
        arguments = [str(int(show)), str(int(self._lossless)), render.absolute() if render else ""]
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "streamrec.view.studio", *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            if (answer := self._hear()) != READY:
                raise SetupError(answer or (_NO_DISPLAY if show else "--render cannot start"))
        except BaseException:
            self._end()
            raise
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        threading.Thread(target=self._write, daemon=True).start()

    def send(self, news: News) -> None:
        """When the studio is behind, pictures are left out first, and at last everything."""
        while self._lossless and not self.quit and self._news.qsize() >= _LOSSLESS_BACKLOG:
            time.sleep(0.005)
        if self._news.qsize() >= _BACKLOG:
            return
        if isinstance(news, Sight) and news.picture is not None:
            has_room = self._pictures.acquire(blocking=False)
            news = news if has_room or self._lossless else news._replace(picture=None)
        self._news.put(news)

    def hurry(self) -> None:
        self._lossless = False
        self._give_up_at = min(self._give_up_at, time.monotonic() + _HURRY_S)

    def close(self) -> None:
        """Waits for the video to be complete."""
        if not self._render:
            self.hurry()
        self._news.put(None)
        while self._listener.is_alive() and time.monotonic() < self._give_up_at + 5:
            self._listener.join(0.05)
            if time.monotonic() > self._give_up_at:
                self._child.terminate()
        self._end()
        if self._error:
            raise SetupError(self._error)

    def _end(self) -> None:
        self._child.kill()
        self._child.wait()
        if self._render and self._render.is_file() and not self._render.stat().st_size:
            self._render.unlink()

    def _hear(self) -> str:
        assert self._child.stdout
        return self._child.stdout.readline().decode(errors="replace").strip()

    def _listen(self) -> None:
        assert self._child.stdout
        with self._child.stdout:
            while line := self._hear():
                self._error, self.quit = None if line == QUIT else line, True
        if self._child.wait():
            self._error = self._error or "drawing stopped unexpectedly: was the display closed?"
        self.quit = True

    def _write(self) -> None:
        assert self._child.stdin
        with suppress(OSError), self._child.stdin as pipe:
            while (news := self._news.get()) is not None:
                pickle.dump(news, pipe, pickle.HIGHEST_PROTOCOL)
                pipe.flush()
                if isinstance(news, Sight) and news.picture is not None:
                    self._pictures.release()


def _reserve(path: Path) -> None:
    if path.suffix.lower() not in _CONTAINERS:
        raise InputError(f"{path}: give --render a name that ends in {', '.join(_CONTAINERS)}")
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        raise InputError(f"{path} exists: give --render another name, or delete it") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
