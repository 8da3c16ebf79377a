"""Finds the files that can be replayed, and reads any of them that holds skeletons."""

import math
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from io import BufferedReader
from pathlib import Path

from streamrec.errors import InputError
from streamrec.skeleton import Frame, Motion
from streamrec.sources import kinect, recording
from streamrec.sources.bvh import read_bvh
from streamrec.sources.ntu import read_ntu
from streamrec.sources.solo import main_motion
from streamrec.sources.text import Lines, parse_rows, quote

_VIDEO = {
    *(".3gp", ".asf", ".avi", ".flv", ".m2ts", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov"),
    *(".mp4", ".mpeg", ".mpg", ".mts", ".ogv", ".ts", ".webm", ".wmv"),
}
_KINDS = (
    "a video, a recording, or an NTU .skeleton, .bvh, NW-UCLA .json, UTKinect or KARD .txt file"
)
_TextReader = Callable[[Lines], Iterator[Frame]]
_BY_SUFFIX: dict[str, _TextReader] = {".skeleton": read_ntu, ".bvh": read_bvh}
_BY_COLUMNS: dict[int, _TextReader] = {
    kinect.UTKINECT_COLUMNS: kinect.read_utkinect,
    kinect.KARD_COLUMNS: kinect.read_kard,
}


def is_video(path: Path) -> bool:
    return path.suffix.lower() in _VIDEO and not recording.is_recording(path)


def find_files(paths: Iterable[Path]) -> list[Path]:
    """The paths, with each folder replaced by the playable files below it, in natural order.

    It never fails. A missing file, or a folder with nothing to play, stays in the list, and
    reading it gives the error.
    """
    return [
        file for path in map(Path, paths) for file in sorted(_below(path), key=_order) or [path]
    ]


def read_frames(path: Path) -> Iterator[Frame]:
    """A skeleton file's frames as they are read, with `t` from 0; of a recording, one source's.

    A fault raises `InputError` when it is reached, so frames may come before it.
    """
    try:
        if path.is_dir():
            raise InputError(f"{path}: this folder has nothing to play: looked for {_KINDS}")
        with path.open("rb") as stream:
            yield from _read(stream, path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def read_motion(path: Path) -> Motion:
    """A skeleton file's most active person. A frame without them is all zeros."""
    return main_motion(read_frames(path))


def _read(stream: BufferedReader, path: Path) -> Iterator[Frame]:
    start, suffix = stream.peek(), path.suffix.lower()
    if not start:
        raise InputError(f"{path}: the file is empty")
    if start.startswith(recording.MAGIC) or suffix == recording.SUFFIX:
        return _first_source(recording.read_entries(stream, str(path)))
    if suffix == ".json":
        return kinect.read_ucla(stream, str(path))
    lines = Lines(stream, str(path))
    if suffix == ".txt":
        return _txt_reader(lines, path)(lines)
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix](lines)
    raise InputError(f"{path}: not a kind of file that streamrec plays: give {_KINDS}")


def _txt_reader(lines: Lines, path: Path) -> _TextReader:
    if _is_kard_screen(path):
        raise InputError(f"{path}: KARD's screen files are not read: give its realworld file")
    first = lines.peek() or ""
    if reader := _reader_of_row(first):
        return reader
    lines.next("its first row")
    raise lines.error(
        f"expected {kinect.UTKINECT_COLUMNS} numbers (UTKinect) or {kinect.KARD_COLUMNS} (KARD) "
        f"with spaces between them, found {quote(first)}"
    )


def _reader_of_row(row: str) -> _TextReader | None:
    columns = len(row.split())
    return (
        _BY_COLUMNS[columns] if columns in _BY_COLUMNS and len(parse_rows([row], columns)) else None
    )


def _is_kard_screen(path: Path) -> bool:
    """Such a file has the shape of a `realworld` one, but holds pixels."""
    return path.stem.lower().endswith("_screen")


def _first_source(entries: Iterator[recording.Entry]) -> Iterator[Frame]:
    source, start = None, 0.0
    for entry in entries:
        if isinstance(entry, recording.Captured) and math.isfinite(entry.frame.t):
            frame = entry.frame
            if source is None:
                source, start = entry.source, frame.t
            if entry.source == source:
                yield Frame(frame.t - start, frame.layout, frame.poses, frame.ids)


def _below(path: Path) -> Iterator[Path]:
    seen = set()
    for folder, folders, names in os.walk(path, followlinks=True):
        real = os.path.realpath(folder)
        again = real in seen
        seen.add(real)
        folders[:] = [] if again else sorted(name for name in folders if not name.startswith("."))
        files = (Path(folder, name) for name in names if not (again or name.startswith(".")))
        yield from filter(_is_playable, files)


def _is_playable(path: Path) -> bool:
    """A `.txt` or `.json` file is more often notes or labels, so its start must fit too."""
    suffix = path.suffix.lower()
    if suffix in _VIDEO or suffix in _BY_SUFFIX or suffix == recording.SUFFIX:
        return True
    if recording.is_recording(path):
        return True
    with suppress(OSError, InputError):
        if suffix in (".txt", ".json") and path.is_file():
            with path.open("rb") as stream:
                if suffix == ".json":
                    return b'"skeletons"' in stream.read(4096)
                # Past a title, so that such a file is reported and not passed over.
                rows, _ = Lines(stream, "").take(4)
                return not _is_kard_screen(path) and any(map(_reader_of_row, rows))
    return False


def _order(path: Path) -> list[tuple[str, int]]:
    """`take-2` comes before `take-10`."""
    parts = re.findall(r"(\D*)(\d*)", str(path).casefold())
    return [(text, int(digits or 0)) for text, digits in parts]
