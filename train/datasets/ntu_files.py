"""Finds and parses NTU `.skeleton` files, loose or inside the official zip files."""

import multiprocessing
import os
import signal
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache
from pathlib import Path, PurePath
from typing import NamedTuple

from streamrec.errors import InputError
from streamrec.layouts import Floats
from streamrec.sources.ntu import read_ntu
from streamrec.sources.text import Lines

from .ntu_denoise import actors
from .ntu_protocol import NAME

_CHUNK = 64
_MAX_PROCESSES = 16


class ClipFile(NamedTuple):
    path: Path
    member: str | None = None
    """Its name inside `path`, if that is a zip file."""

    def __str__(self) -> str:
        return f"{self.path}: {self.member}" if self.member else str(self.path)


def find_clips(files: Sequence[Path]) -> dict[str, ClipFile]:
    """By name, in order. A clip that is both zipped and unpacked counts once."""
    found = {}
    for path in files:
        if name := _clip_name(path):
            found[name] = ClipFile(path)
        elif path.suffix.lower() == ".zip" and not path.name.startswith("."):
            try:
                with zipfile.ZipFile(path) as archive:
                    members = archive.namelist()
            except zipfile.BadZipFile:
                raise InputError(f"{path}: not a whole zip file: download it again") from None
            for member in members:
                if name := _clip_name(PurePath(member)):
                    found.setdefault(name, ClipFile(path, member))
    return dict(sorted(found.items()))


def listed_as_bad(files: Sequence[Path]) -> set[str]:
    """The names in the authors' lists, such as NTU_RGBD_samples_with_missing_skeletons.txt."""
    lists = [p for p in files if "missing" in p.name.lower() and p.suffix.lower() == ".txt"]
    texts = (path.read_text("utf-8", "replace") for path in lists)
    return {match[0].upper() for text in texts for match in NAME.finditer(text)}


def parse_clips(files: Sequence[ClipFile]) -> Iterator[Floats | str]:
    """Each file's actors, or what is wrong with it. Many files are parsed on all cores."""
    processes = min(os.cpu_count() or 1, _MAX_PROCESSES, len(files) // _CHUNK)
    if processes < 2:
        try:
            yield from map(_parse, files)
        finally:
            _archive.cache_clear()
        return
    context = multiprocessing.get_context("spawn")
    quiet = signal.SIGINT, signal.SIG_IGN
    with ProcessPoolExecutor(processes, context, signal.signal, quiet) as pool:
        yield from pool.map(_parse, files, chunksize=_CHUNK)


def _clip_name(path: PurePath) -> str | None:
    fits = path.suffix.lower() == ".skeleton" and NAME.fullmatch(path.stem)
    return path.stem.upper() if fits else None


@lru_cache(4)
def _archive(path: Path) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


def _parse(file: ClipFile) -> Floats | str:
    try:
        with _archive(file.path).open(file.member) if file.member else file.path.open("rb") as text:
            joints = actors(read_ntu(Lines(text, str(file))))
    except InputError as error:
        return str(error)
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        return f"{file}: {error}"
    return f"{file}: nobody is in it" if joints is None else joints
