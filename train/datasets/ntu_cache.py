"""Prepared NTU clips, kept in the user's cache folder and memory-mapped."""

import hashlib
import sys
from collections.abc import Iterable
from pathlib import Path

import msgspec
import numpy as np
import platformdirs
from filelock import FileLock
from rich.console import Console
from rich.progress import track

from streamrec.errors import InputError
from streamrec.layouts import NTU_25, Floats
from streamrec.sources.ntu import RATE

from .clips import Clips, MappedRows, clip_index

FORMAT = 1
_ROW_BYTES = 25 * 3 * 4

Entry = tuple[Floats, int, str] | str
"""A clip's actors (bodies, frames, 25, 3), class and name; or why it is left out."""


class _Contents(msgspec.Struct):
    names: list[str]
    clips: list[tuple[int, int, int]]
    """Frames, bodies and class."""
    skipped: list[str]


def prepared(
    files: Iterable[Path], choice: str, entries: Iterable[Entry], count: int | None = None
) -> tuple[Clips, list[str]]:
    """The clips and their names.

    `entries` is read only if `files`, or the `choice` of clips from them, is new or changed.
    """
    key = hashlib.sha256(choice.encode())
    for path in sorted(set(files)):
        stat = path.stat()
        key.update(repr((str(path.absolute()), stat.st_size, stat.st_mtime_ns)).encode())
    folder = platformdirs.user_cache_path("streamrec") / f"ntu-{FORMAT}" / key.hexdigest()[:24]
    folder.mkdir(parents=True, exist_ok=True)
    # The processes of one torchrun all come here at once.
    with FileLock(folder / "lock"):
        contents = _load(folder) or _write(folder, entries, count)
    for problem in contents.skipped:
        print(f"skipped {problem}", file=sys.stderr)
    if not contents.clips:
        raise InputError("none of the NTU clips can be used")
    index = clip_index(*np.array(contents.clips).T)
    return Clips(NTU_25, RATE, MappedRows(folder / "joints.f32", 25), index), contents.names


def _load(folder: Path) -> _Contents | None:
    try:
        contents = msgspec.json.decode((folder / "clips.json").read_bytes(), type=_Contents)
        size = (folder / "joints.f32").stat().st_size
    except OSError, msgspec.MsgspecError:
        return None
    rows = sum(frames * bodies for frames, bodies, _ in contents.clips)
    return contents if size == rows * _ROW_BYTES else None


def _write(folder: Path, entries: Iterable[Entry], count: int | None) -> _Contents:
    contents, console = _Contents([], [], []), Console(stderr=True)
    print(f"preparing the NTU clips, once, in {folder}", file=sys.stderr)
    hidden = not console.is_terminal
    with (folder / "joints.f32").open("wb") as file:
        for entry in track(entries, "preparing", count, console=console, disable=hidden):
            if isinstance(entry, str):
                contents.skipped.append(entry)
                continue
            joints, label, name = entry
            file.write(joints.tobytes())
            contents.names.append(name)
            contents.clips.append((joints.shape[1], len(joints), label))
    (folder / "clips.json").write_bytes(msgspec.json.encode(contents))
    return contents
