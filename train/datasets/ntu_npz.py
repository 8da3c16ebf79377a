"""The `NTU60_CS.npz`-style files of other code bases, read one clip at a time.

`x_train` and `x_test` are (clips, frames, 150): two bodies of 25 joints, padded with zeros.
`y_train` and `y_test` are one-hot rows, or class numbers from 0.
"""

import math
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from streamrec.errors import InputError
from streamrec.layouts import Floats

from ..samples import Indices
from .ntu_cache import Entry

_MAX_FRAMES = 10_000
_AWAY = np.array([0, 0, 3], np.float32)
"""These clips are centred on a joint, and a joint at exactly zero would count as unseen."""


def read_npz(path: Path, classes: int) -> Iterator[Entry]:
    try:
        with zipfile.ZipFile(path) as archive:
            for part in "train", "test":
                labels = _labels(archive, part, classes)
                clips = _clips(archive, part, len(labels))
                for number, (clip, label) in enumerate(zip(clips, labels, strict=True)):
                    joints = _actors(clip)
                    if joints is None:
                        yield f"{path}: clip {number} of x_{part}: nobody is in it"
                    else:
                        yield joints, int(label), part
    except (KeyError, ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: not a prepared NTU-{classes} file ({error})") from None


def _labels(archive: zipfile.ZipFile, part: str, classes: int) -> Indices:
    with archive.open(f"y_{part}.npy") as file:
        stored = npy.read_array(file)
    if stored.ndim == 2 and stored.shape[1] != classes:
        raise ValueError(f"y_{part} has {stored.shape[1]} classes")
    labels: Indices = stored.argmax(1) if stored.ndim == 2 else stored
    if labels.ndim != 1 or not np.isin(labels, range(classes)).all():
        raise ValueError(f"y_{part} is not class numbers from 0 to {classes - 1}")
    return labels


def _clips(archive: zipfile.ZipFile, part: str, count: int) -> Iterator[Floats]:
    """Whole, an array of NTU-120 would take 11 GB."""
    with archive.open(f"x_{part}.npy") as file:
        first = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
        shape, fortran, dtype = read_header(file)
        if len(shape) != 3 or (shape[0], shape[2]) != (count, 150) or shape[1] > _MAX_FRAMES:
            raise ValueError(f"x_{part} is {shape}, not ({count}, frames, 150)")
        if fortran or dtype.kind != "f":
            raise ValueError(f"x_{part} is not floats in C order")
        for _ in range(count):
            values = np.frombuffer(file.read(math.prod(shape[1:]) * dtype.itemsize), dtype)
            yield values.reshape(shape[1], 2, 25, 3).astype(np.float32)


def _actors(clip: Floats) -> Floats | None:
    bodies = np.where(np.isfinite(clip).all((2, 3), keepdims=True), clip, 0).swapaxes(0, 1)
    if np.array_equal(*bodies):
        # Some of these files repeat a lone actor in the second place.
        bodies = bodies[:1]
    present = np.asarray(bodies.any((2, 3)))
    if not present.any():
        return None
    joints: Floats = (bodies + _AWAY) * present[..., None, None]
    return joints[present.any(1)][:, present.any(0)]
