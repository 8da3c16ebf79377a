"""What passes between the main process and a capture process, over their private socket."""

import struct

import msgspec
from msgspec import Struct

BEAT_S = 0.25
"""A capture process at work reports at least this often."""

_LENGTH = struct.Struct("<I")


class Job(Struct, frozen=True, array_like=True, tag=True):
    """One video or camera to follow. A process takes jobs one after another."""

    address: bytes
    """A file's path, or a camera's index, device or URL, as `os.fsencode` gives it."""
    live: bool
    pose_model: bytes
    people: int
    pictures: bool
    speed: float | None = None
    """For a video: times its own pace, or None for no pacing and no drops."""
    after_t: float | None = None
    """The last time that an earlier process reported, if this job continues its work."""


class Picture(Struct, frozen=True, array_like=True):
    height: int
    width: int
    bgr: bytes


class Posed(Struct, frozen=True, array_like=True, tag=True):
    """One picture's poses."""

    t: float
    at: float
    """`time.monotonic()` when the picture arrived."""
    layout: str
    poses: bytes
    """float32 (people, joints, 4)."""
    dropped: int
    """Pictures left out for lack of time, since the last report."""
    picture: Picture | None


class Beat(Struct, frozen=True, array_like=True, tag=True):
    """The process is at work, with no pose to show."""

    offline: str | None = None
    """Why the camera gives no pictures."""
    dropped: int = 0


class Ended(Struct, frozen=True, array_like=True, tag=True):
    """The job is over. With an error, trying again would not help."""

    error: str | None = None


class Crashed(Struct, frozen=True, array_like=True, tag=True):
    """The last words of a process."""

    cause: str
    lasting: bool = False
    """Another process would fare no better, and `cause` says what to do."""


Report = Posed | Beat | Ended | Crashed
_DECODER = msgspec.msgpack.Decoder(Job | Report)


def pack(message: Job | Report) -> bytes:
    body = msgspec.msgpack.encode(message)
    return _LENGTH.pack(len(body)) + body


def unpack(received: bytearray) -> list[Job | Report]:
    """Takes the whole messages out of `received`. A killed sender may leave half of one."""
    messages = []
    while len(received) >= _LENGTH.size:
        end = _LENGTH.size + _LENGTH.unpack_from(received)[0]
        if len(received) < end:
            break
        messages.append(_DECODER.decode(received[_LENGTH.size : end]))
        del received[:end]
    return messages
