"""Recordings: the joints of any number of sources, in a file that survives a crash.

A header line is followed by records, each written in one call. A record is its length, the
length's complement, a CRC-32, and that many bytes of MessagePack. See docs/files.md.
"""

import os
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

import msgspec
import numpy as np

from streamrec.errors import InputError, SetupError
from streamrec.layouts import layout_named
from streamrec.skeleton import MAX_PEOPLE, Frame
from streamrec.sources.text import quote

SUFFIX = ".joints"
"""For recordings that streamrec names. Any name is read, since a recording is known by `MAGIC`."""
MAGIC = b"streamrec recording "
MAX_RECORD_BYTES = 1 << 20
_VERSION = 1
_PREFIX = struct.Struct("<III")
_ALL_BITS = 0xFFFFFFFF


@dataclass(frozen=True, slots=True)
class Captured:
    """One frame of a source."""

    source: str
    frame: Frame


class Interrupted(msgspec.Struct, frozen=True, array_like=True, tag="interrupted"):
    """A gap in a source, which no window may span."""

    source: str
    reason: str


class Ended(msgspec.Struct, frozen=True, array_like=True, tag="ended"):
    source: str
    reason: str


Entry = Captured | Interrupted | Ended


class _StoredFrame(msgspec.Struct, array_like=True, tag="frame"):
    source: str
    t: float
    layout: str
    poses: bytes
    ids: list[str] | None
    """As text, since a sensor's ids need not fit 64 bits."""


_decode = msgspec.msgpack.Decoder(_StoredFrame | Interrupted | Ended).decode


class Recorder:
    """Writes a new recording. Nothing is buffered, so a killed process loses nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._file = path.open("xb", buffering=0)
        except FileExistsError:
            raise InputError(f"{path} exists: record to another name, or remove it") from None
        except OSError as error:
            raise InputError(f"cannot record to {path}: {error.strerror}") from None
        self._write(b"%b%d\n" % (MAGIC, _VERSION))

    def add(self, frame: Frame, source: str) -> None:
        poses = frame.poses.astype("<f4", copy=False).tobytes()
        ids = None if frame.ids is None else [str(sensor_id) for sensor_id in frame.ids]
        self._record(_StoredFrame(source, float(frame.t), frame.layout.name, poses, ids))

    def interrupt(self, source: str, reason: str) -> None:
        self._record(Interrupted(source, reason))

    def end(self, source: str, reason: str) -> None:
        self._record(Ended(source, reason))

    def close(self) -> None:
        try:
            if not self._file.closed and self.path.is_file():
                os.fsync(self._file.fileno())
            self._file.close()
        except OSError as error:
            raise self._failed(error) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _record(self, record: _StoredFrame | Interrupted | Ended) -> None:
        body = msgspec.msgpack.encode(record)
        self._write(_PREFIX.pack(len(body), len(body) ^ _ALL_BITS, zlib.crc32(body)) + body)

    def _write(self, data: bytes) -> None:
        """Does nothing after a failure: a record behind a torn one could not be read."""
        try:
            while data and not self._file.closed:
                data = data[self._file.write(data) :]
        except OSError as error:
            raise self._failed(error) from None

    def _failed(self, error: OSError) -> SetupError:
        self._file.close()
        return SetupError(
            f"cannot record to {self.path}: {error.strerror}; what came before can be replayed"
        )


def is_recording(path: Path) -> bool:
    if not os.path.isfile(path):  # noqa: PTH113 - unlike Path.is_file, it never raises.
        return False
    try:
        with path.open("rb") as stream:
            return stream.read(len(MAGIC)) == MAGIC
    except OSError:
        return False


def read_recording(path: Path) -> Iterator[Entry]:
    """Everything in the order in which it was recorded, with the sources' own times.

    A last record that a crash cut short is left out, and such a source has no `Ended`.
    """
    try:
        with path.open("rb") as stream:
            yield from read_entries(stream, str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def read_entries(stream: IO[bytes], name: str) -> Iterator[Entry]:
    header = stream.readline(len(MAGIC) + 8)
    if not header.startswith(MAGIC):
        raise InputError(f"{name}: not a streamrec recording")
    if header != b"%b%d\n" % (MAGIC, _VERSION):
        raise InputError(f"{name}: not a recording of version {_VERSION}: try a newer streamrec")
    offset = len(header)
    while len(prefix := stream.read(_PREFIX.size)) == _PREFIX.size:
        length, complement, checksum = _PREFIX.unpack(prefix)
        try:
            if length ^ complement != _ALL_BITS or length > MAX_RECORD_BYTES:
                raise ValueError("its length is wrong")
            if len(body := stream.read(length)) < length:
                return
            if zlib.crc32(body) != checksum:
                raise ValueError("its checksum is wrong")
            record = _decode(body)
            entry = _restored(record) if isinstance(record, _StoredFrame) else record
        except (ValueError, RecursionError, msgspec.DecodeError, InputError) as error:
            problem = f"the record at byte {offset} is damaged: {quote(str(error))}"
            raise InputError(f"{name}: {problem}") from None
        yield entry
        offset += _PREFIX.size + length


def _restored(stored: _StoredFrame) -> Captured:
    layout = layout_named(stored.layout)
    poses = np.frombuffer(stored.poses, "<f4").reshape(-1, len(layout.joints), 4).astype(np.float32)
    if len(poses) > MAX_PEOPLE or not np.abs(poses).max(initial=0) <= 1e6:
        raise ValueError("its poses are out of range")
    if stored.ids is not None and len(stored.ids) != len(poses):
        raise ValueError("its ids do not match its poses")
    ids = None if stored.ids is None else tuple(map(int, stored.ids))
    return Captured(stored.source, Frame(stored.t, layout, poses, ids))
