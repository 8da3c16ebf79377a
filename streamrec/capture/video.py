"""The pictures of a video file, with their times."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

import cv2

from streamrec.errors import InputError
from streamrec.pace import STEP_RATE, Ticker

_SEEK_BACK_S = 2.0
"""A seek may land late in a file of variable rate."""


def video_pictures(
    path: Path, rate: float = STEP_RATE, after_t: float | None = None
) -> Iterator[tuple[float, cv2.typing.MatLike]]:
    """About `rate` pictures a second. The others are never converted to pixels."""
    try:
        path.open("rb").close()  # OpenCV would not say why.
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    # Absolute, or FFmpeg may take it for a URL. As bytes, or OpenCV crashes if it is not UTF-8.
    video = cv2.VideoCapture(os.fsencode(path.absolute()), cv2.CAP_FFMPEG)  # type: ignore[call-overload]
    try:
        yield from _pictures(video, path, Ticker(rate), after_t)
    finally:
        video.release()


def _pictures(
    video: cv2.VideoCapture, path: Path, ticker: Ticker, after_t: float | None
) -> Iterator[tuple[float, cv2.typing.MatLike]]:
    fps = video.get(cv2.CAP_PROP_FPS)
    period = 1 / fps if fps > 0 else 1 / 30
    frames = video.get(cv2.CAP_PROP_FRAME_COUNT)
    duration = frames * period
    video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # Phones store upright videos on their side.
    if after_t is not None and after_t > _SEEK_BACK_S:
        video.set(cv2.CAP_PROP_POS_MSEC, (after_t - _SEEK_BACK_S) * 1000)
    t = -math.inf
    while video.grab():
        stamp = max(video.get(cv2.CAP_PROP_POS_MSEC) / 1000, 0)
        t = stamp if stamp > t else t + period  # A bare stream has no timestamps.
        if ticker.due(t) and (after_t is None or t > after_t):
            decoded, picture = video.retrieve()
            if decoded:
                yield t, picture
    if t < 0:
        raise InputError(f"{path}: not a video that can be read")
    # Stated lengths are rough: they may count the sound, or frames that an edit list hides.
    if t + period < 0.8 * duration - 0.5 and video.get(cv2.CAP_PROP_POS_FRAMES) < frames:
        raise InputError(f"{path}: the video breaks off at {t:.1f} s of {duration:.1f} s")
