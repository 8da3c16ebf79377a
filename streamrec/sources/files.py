"""Finds the files that can be replayed, and reads any of them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from streamrec.errors import InputError
from streamrec.skeleton import Frame, Motion
from streamrec.sources.bvh import read_bvh
from streamrec.sources.text import Lines

_VIDEO = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".mts", ".ts"}


def is_video(path: Path) -> bool:
    return path.suffix.lower() in _VIDEO


def find_files(paths: Iterable[Path]) -> list[Path]:
    found: list[Path] = []
    for path in map(Path, paths):
        if path.is_dir():
            found += sorted(p for p in path.rglob("*") if is_video(p) or p.suffix == ".bvh")
        else:
            found.append(path)
    return found


def _pieces(path: Path) -> Iterator[Motion]:
    try:
        with open(path, "rb") as stream:
            yield from read_bvh(Lines(stream, str(path)))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def read_frames(path: Path) -> Iterator[Frame]:
    for piece in _pieces(path):
        for t, pose in zip(piece.times.tolist(), piece.poses[:, None], strict=True):
            yield Frame(t, piece.layout, pose)


def read_motion(path: Path) -> Motion:
    pieces = list(_pieces(path))
    times = np.concatenate([piece.times for piece in pieces])
    return Motion(times, pieces[0].layout, np.concatenate([piece.poses for piece in pieces]))
