"""A camera or a video as an input: its capture process, watched and restarted."""

from collections import deque
from pathlib import Path

import numpy as np

from streamrec.capture.address import check_camera, shown
from streamrec.capture.protocol import BEAT_S, Beat, Crashed, Ended, Job, Posed, Report
from streamrec.errors import StreamrecError
from streamrec.layouts import layout_named
from streamrec.pace import Backoff
from streamrec.run.items import Arrival, Change, Dropped, Item, ended, failed
from streamrec.run.limits import CRASH_WINDOW_S, MAX_CRASHES
from streamrec.run.process import CaptureProcess, Captures
from streamrec.skeleton import Frame

_HUNG_S = 2.4
_HUNG_AT_START_S = 60.0
"""Until its first pose: loading MediaPipe is slow on a small, busy machine."""


class CapturedInput:
    def __init__(
        self, name: str, address: Path | str, captures: Captures, speed: float | None = None
    ) -> None:
        """A path is a video, played at `speed`. A string is a camera."""
        self.due, self.done = 0.0, False
        self._name, self._address, self._captures, self._speed = name, address, captures, speed
        self._process: CaptureProcess | None = None
        self._backoff = Backoff()
        self._crashes: deque[float] = deque(maxlen=MAX_CRASHES)
        self._first_t: float | None = None
        self._last_t: float | None = None
        self._offline: str | None = None
        self._warm = False
        self._patience = self._read_at = 0.0

    @property
    def handle(self) -> int | None:
        return self._process.fileno() if self._process else None

    def read(self, now: float, limit: int) -> list[Item]:
        # Time in which this process did not run either, as after Ctrl-Z, is not held against it.
        self._patience -= min(now - self._read_at, 4 * BEAT_S)
        self._read_at, self.due = now, now + BEAT_S
        if not self._process:
            return self._start(now)
        try:
            reports = self._process.read()
        except EOFError:
            return self._crash(now, f"died ({self._process.kill()})")
        if reports is None:
            return self._crash(now, "hung", "capture_hung") if self._patience <= 0 else []
        items = [item for report in reports for item in self._items(report, now)]
        self._patience = _HUNG_S if self._warm else _HUNG_AT_START_S
        return items

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process = None

    def _start(self, now: float) -> list[Item]:
        try:
            if isinstance(self._address, str) and not self._crashes:
                check_camera(self._address)
            self._process = self._captures.start(self._address, self._speed, self._last_t)
        except StreamrecError as error:
            self.done = True
            return [failed(self._name, str(error))]
        self._patience, self._offline, self._warm = _HUNG_AT_START_S, None, False
        return [] if self._crashes else [Change(self._name, "starting")]

    def _items(self, report: Job | Report, now: float) -> list[Item]:
        items: list[Item] = []
        if isinstance(report, Posed | Beat) and report.dropped:
            items.append(Dropped(self._name, report.dropped))
        match report:
            case Posed():
                self._offline, self._warm = None, True
                items.append(self._arrival(report))
            case Beat(offline=str(cause)) if cause != self._offline:
                self._offline = cause
                items.append(Change(self._name, "offline", "source_offline", cause))
            case Crashed(cause, lasting=True):
                self.done = True
                items.append(failed(self._name, cause))
            case Crashed(cause):
                items += self._crash(now, f"crashed ({cause})")
            case Ended(error):
                if self._process and isinstance(self._address, Path):
                    self._captures.take_back(self._process)
                    self._process = None
                self.done = True
                items.append(failed(self._name, error) if error else ended(self._name))
        return items

    def _arrival(self, posed: Posed) -> Arrival:
        if self._first_t is None:
            self._first_t = posed.t
        self._last_t = posed.t
        layout = layout_named(posed.layout)
        poses = np.frombuffer(posed.poses, np.float32).reshape(-1, len(layout.joints), 4).copy()
        picture = None
        if sent := posed.picture:
            picture = np.frombuffer(sent.bgr, np.uint8).reshape(sent.height, sent.width, 3)
        frame = Frame(round(posed.t - self._first_t, 6), layout, poses)
        return Arrival(self._name, frame, posed.at, picture)

    def _crash(self, now: float, how: str, reason: str = "capture_crashed") -> list[Item]:
        self.close()
        self._crashes.append(now)
        address = self._address
        what = f"camera {shown(address)}" if isinstance(address, str) else str(address)
        cause = f"the capture process of {what} {how}"
        if len(self._crashes) == MAX_CRASHES and now - self._crashes[0] < CRASH_WINDOW_S:
            self.done = True
            return [failed(self._name, f"{cause}, {MAX_CRASHES} times in a minute")]
        self.due = now + self._backoff.delay(now)
        return [Change(self._name, "restarting", reason, cause)]
