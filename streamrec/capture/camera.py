"""The newest picture of a camera, through unplugging, freezing and lost connections."""

import math
import threading
import time
from typing import NamedTuple

import cv2

from streamrec.capture.address import camera_index, is_url, no_camera, shown
from streamrec.errors import InputError
from streamrec.pace import SILENCE_S, STEP_RATE, Backoff, Pacer, Ticker

_OPEN_TIMEOUT_S = 10
_HTTP_TIMEOUT_S, _READ_TIMEOUT_S = 4, 10
"""Over RTSP, the first key frame may be long in coming."""
_FROZEN = "sends no new pictures"
_REOPEN_FROZEN_S = 6.0
_STUCK_S = 30.0
"""Longer than OpenCV's own timeouts, and so long that a stuck driver never uses up the restarts."""
_REPEATING_CODECS = (b"h264", b"avc1", b"hevc", b"hvc1", b"hev1")
"""These send a still scene as exact repeats, so a repeat is no sign of a frozen camera."""


class Shot(NamedTuple):
    at: float
    """`time.monotonic()` on arrival."""
    picture: cv2.typing.MatLike
    dropped: int
    """How many pictures it replaced before they were taken."""


class Camera:
    """One thread calls `run`, and another `take`."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._timeout_s = _HTTP_TIMEOUT_S if address.startswith("http") else _READ_TIMEOUT_S
        self._arrived = threading.Condition()
        self._newest: Shot | None = None
        self._last: cv2.typing.MatLike | None = None
        self._failure: str | None = None
        self._returned_at = self._changed_at = time.monotonic()

    def run(self, worked_before: bool) -> None:
        """Reads for ever. Only a local camera that never opened is given up."""
        backoff = Backoff()
        while True:
            self._returned_at = time.monotonic()
            video = self._open()
            if video.isOpened():
                worked_before = True
                self._failure = self._read(video)
            elif is_url(self._address):
                self._failure = "cannot be opened: check its address and password"
            elif worked_before:
                self._failure = "cannot be opened"
            else:
                raise InputError(no_camera(self._address))
            video.release()
            time.sleep(backoff.delay(time.monotonic()))

    def take(self, timeout: float) -> Shot | None:
        with self._arrived:
            self._arrived.wait_for(lambda: self._newest, timeout)
            shot, self._newest = self._newest, None
        return shot

    def offline(self) -> str | None:
        """Why there are no pictures, if that has lasted or is certain."""
        now = time.monotonic()
        if now - self._returned_at > _STUCK_S:
            raise TimeoutError("the camera's driver does not return")
        cause = self._failure
        if now - self._changed_at > SILENCE_S:
            cause = cause or ("has sent no picture yet" if self._last is None else _FROZEN)
        return cause and f"camera {shown(self._address)} {cause}"

    def _open(self) -> cv2.VideoCapture:
        if not is_url(self._address):
            index = camera_index(self._address)
            return cv2.VideoCapture(self._address if index is None else index)
        settings = {
            cv2.CAP_PROP_OPEN_TIMEOUT_MSEC: _OPEN_TIMEOUT_S * 1000,
            cv2.CAP_PROP_READ_TIMEOUT_MSEC: self._timeout_s * 1000,
            cv2.CAP_PROP_N_THREADS: 1,  # Each further decoding thread holds a frame back.
        }
        flat = [number for setting in settings.items() for number in setting]
        return cv2.VideoCapture(self._address, cv2.CAP_FFMPEG, flat)

    def _read(self, video: cv2.VideoCapture) -> str:
        """Offers pictures until the camera fails, and returns how it did."""
        codec = (int(video.get(cv2.CAP_PROP_FOURCC)) % 2**32).to_bytes(4, "little").lower()
        ticker, opened_at = Ticker(STEP_RATE), time.monotonic()
        # A file behind a URL, or an HLS segment, arrives faster than it was filmed.
        hurried = video.get(cv2.CAP_PROP_FRAME_COUNT) > 0 or ".m3u8" in self._address
        pacer = Pacer(1.0) if hurried and is_url(self._address) else None
        self._returned_at = opened_at
        # At a timeout, the decoder gives up the last old picture that it held.
        while video.grab() and time.monotonic() - self._returned_at < self._timeout_s:
            if pacer:
                due = pacer.due(video.get(cv2.CAP_PROP_POS_MSEC) / 1000, time.monotonic())
                time.sleep(max(due - time.monotonic(), 0))
            self._returned_at = now = time.monotonic()
            if not ticker.due(now):
                continue
            decoded, picture = video.retrieve()
            if decoded and (codec in _REPEATING_CODECS or self._difference(picture)):
                self._last, self._changed_at, self._failure = picture, now, None
                with self._arrived:
                    replaced = self._newest.dropped + 1 if self._newest else 0
                    self._newest = Shot(now, picture, replaced)
                    self._arrived.notify()
            elif now - max(self._changed_at, opened_at) > _REOPEN_FROZEN_S:
                return _FROZEN
        return "has stopped sending"

    def _difference(self, picture: cv2.typing.MatLike) -> float:
        if self._last is None or self._last.shape != picture.shape:
            return math.inf
        # A sensor's noise shows in the middle row, which spares a look at the rest.
        middle = len(picture) // 2
        in_row = cv2.norm(picture[middle], self._last[middle], cv2.NORM_INF)
        return in_row or cv2.norm(picture, self._last, cv2.NORM_INF)
