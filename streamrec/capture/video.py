"""The pictures of a video file, with their times."""

from collections.abc import Iterator
from pathlib import Path

import cv2

from streamrec.capture.pose import Picture
from streamrec.errors import InputError
from streamrec.pace import STEP_RATE, Ticker


def video_pictures(path: Path, rate: float = STEP_RATE) -> Iterator[tuple[float, Picture]]:
    """About `rate` pictures a second. The others are never converted to pixels."""
    video, ticker = cv2.VideoCapture(str(path)), Ticker(rate)
    try:
        if not video.isOpened():
            raise InputError(f"{path}: not a video that can be read")
        while video.grab():
            t = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            if ticker.due(t):
                yield t, video.retrieve()[1]
    finally:
        video.release()
