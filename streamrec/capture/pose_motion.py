"""Where a picture has changed, at a small part of the cost of looking for a person in it."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from streamrec.layouts import Floats

Cells = NDArray[np.bool_]
"""(rows, columns): a coarse grid of square cells over the picture."""

_CELLS = 3000
_SAMPLES = 4
"""Along each side of a cell. Their mean has a quarter of the sensor's noise."""
_LEAST, _MOST = 7.0, 25.0
"""The change that counts, in grey levels: the least for a clean picture, the most for any."""
_DIM_SHARE = 0.12
"""In a dim picture, this share of the brightness is enough."""
_NOISE_MARGIN = 7.0
"""Times the median change, which makes 4.7 standard deviations."""
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class MotionSensor:
    """Ignores sensor noise, flicker and exposure. Slow movement adds up until it counts."""

    def __init__(self) -> None:
        self._reference: Floats = np.zeros((0, 0), np.float32)

    def moved(self, picture: cv2.typing.MatLike) -> Cells:
        grey = _thumbnail(picture)
        if grey.shape != self._reference.shape:
            self._reference = grey
        grey = grey * _median(self._reference / grey)
        change = cv2.absdiff(grey, self._reference)
        least = min(_LEAST, _DIM_SHARE * _median(grey))
        changed = change > min(max(_NOISE_MARGIN * _median(change), least), _MOST)
        # Noise changes lone cells, and a person changes neighbours.
        moved: Cells = changed & (cv2.filter2D(changed.view(np.uint8), -1, _NEIGHBOURS) > 1)
        np.copyto(self._reference, grey, where=changed)
        return moved


def busiest(cells: Cells) -> tuple[float, float]:
    """Where most has moved, as shares of the picture's width and height."""
    density = cv2.GaussianBlur(
        cells.astype(np.float32), (0, 0), max(cells.shape) / 16, borderType=cv2.BORDER_CONSTANT
    )
    column, row = cv2.minMaxLoc(density)[3]
    return (column + 0.5) / cells.shape[1], (row + 0.5) / cells.shape[0]


def _thumbnail(picture: cv2.typing.MatLike) -> Floats:
    """Grey levels, all above zero."""
    height, width = picture.shape[:2]
    side = math.sqrt(height * width / _CELLS)
    columns, rows = math.ceil(width / side), math.ceil(height / side)
    size = columns * _SAMPLES, rows * _SAMPLES
    samples = cv2.resize(picture, size, interpolation=cv2.INTER_NEAREST)
    grey = cv2.cvtColor(samples, cv2.COLOR_BGR2GRAY)
    for halving in (2, 1):  # OpenCV has a fast path for exact halves.
        grey = cv2.resize(grey, (columns * halving, rows * halving), interpolation=cv2.INTER_AREA)
    return grey.astype(np.float32) + 8


def _median(values: cv2.typing.MatLike) -> float:
    some = np.sort(values.ravel()[::7])
    return float(some[len(some) // 2])
