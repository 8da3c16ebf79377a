"""Clips for the camera rows, cut from the data sets and brought to 30 frames a second."""

from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import cv2

from streamrec.capture.pose import Picture
from streamrec.capture.video import video_pictures

RATE = 30
WARM_UP_S, MEASURED_S = 3, 6
SIZES = {"640x480": (640, 480), "2048x1536": (2048, 1536)}
"""The usual picture, and ten times its pixels."""
PERSON = "kard/video/a01_s01_e03.mp4"
ROOM = "videos/people/one-by-one-person-detection.mp4"
EMPTY_PICTURES = 55
"""At the start of `ROOM`."""


def pictures(path: Path, size: tuple[int, int], count: int = 90) -> list[Picture]:
    """The first `count`, forward and then backward, so that they loop with no cut."""
    first = [cv2.resize(p, size) for _, p in islice(video_pictures(path, 1000), count)]
    return first + first[-2:0:-1]


def write_clip(path: Path, loop: list[Picture]) -> Path:
    height, width = loop[0].shape[:2]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), RATE, (width, height))
    for picture in islice(cycle(loop), RATE * (WARM_UP_S + MEASURED_S + 1)):
        writer.write(picture)
    writer.release()
    return path


def every_picture(path: Path) -> Iterator[tuple[float, Picture]]:
    return video_pictures(path, 1000)
