"""The one-person Kinect sets: NW-UCLA, UTKinect and KARD."""

import codecs
import re
from collections.abc import Iterator
from typing import IO, Annotated

import msgspec
import numpy as np

from streamrec.errors import InputError
from streamrec.layouts import BODY_13, KINECT_20
from streamrec.skeleton import Frame, make_poses
from streamrec.sources.solo import solo_frames
from streamrec.sources.text import Lines

UCLA_RATE = 15
UTKINECT_RATE = 60
"""Frame numbers a second. Most are skipped."""
KARD_RATE = 30
UTKINECT_COLUMNS, KARD_COLUMNS = 61, 3
MAX_JSON_BYTES = 32 << 20

_KARD_JOINTS = (
    *("head", "neck"),
    *(f"{side}_{part}" for side in ("right", "left") for part in ("shoulder", "elbow", "wrist")),
    "torso",
    *(f"{side}_{part}" for side in ("right", "left") for part in ("hip", "knee", "ankle")),
)
_KARD_BODY = [_KARD_JOINTS.index(joint) for joint in BODY_13.joints]
_KARD_TO_METRES = (0.001, 0.001, -0.001)

_Point = tuple[float | None, float | None, float | None]
_Skeleton = Annotated[list[_Point], msgspec.Meta(min_length=20, max_length=20)]


class _UclaClip(msgspec.Struct):
    skeletons: list[msgspec.Raw]


def read_ucla(stream: IO[bytes], name: str) -> Iterator[Frame]:
    """JSON with `skeletons`: frames of 20 joints of x, y and z."""
    data = stream.read(MAX_JSON_BYTES + 1)
    if len(data) > MAX_JSON_BYTES:
        raise InputError(f"{name}: larger than the limit of {MAX_JSON_BYTES >> 20} MB for JSON")
    if b"\0" in data[:8]:
        raise InputError(f"{name}: this is not UTF-8 text: save the file as UTF-8")
    text = data.removeprefix(codecs.BOM_UTF8)
    # Python writes these for missing values, though they are not JSON.
    for word in (b"NaN", b"-Infinity", b"Infinity"):
        text = text.replace(word, b"null")
    try:
        frames = msgspec.json.decode(text, type=_UclaClip).skeletons
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        byte = re.search(r"\(byte (\d+)\)", str(error))
        line = f", line {text.count(10, 0, int(byte[1])) + 1}" if byte else ""
        raise InputError(f"{name}{line}: not an NW-UCLA clip with `skeletons`: {error}") from None
    decode = msgspec.json.Decoder(_Skeleton).decode
    for start in range(0, len(frames), 256):
        joints = []
        for index, frame in enumerate(frames[start : start + 256], start):
            try:
                joints.append(decode(frame))
            except (msgspec.DecodeError, UnicodeError) as error:
                problem = f"expected 20 joints of x, y and z: {error}"
                raise InputError(f"{name}, frame {index + 1}: {problem}") from None
        times = (start + np.arange(len(joints))) / UCLA_RATE
        yield from solo_frames(times, KINECT_20, make_poses(KINECT_20, np.array(joints, float)))


def read_utkinect(lines: Lines) -> Iterator[Frame]:
    """Rows of a frame number and 20 joints. Of rows with one number, the first is used."""
    first, last = None, -1.0
    for table, numbers in lines.tables(UTKINECT_COLUMNS):
        counts = table[:, 0]
        if not (valid := (counts >= 0) & (counts < 1e15)).all():
            number = numbers[int(valid.argmin())]
            raise lines.error("the row does not start with a frame number", number)
        first = counts[0] if first is None else first
        table, last = table[np.diff(counts, prepend=last) != 0], counts[-1]
        poses = make_poses(KINECT_20, table[:, 1:].reshape(-1, 20, 3))
        yield from solo_frames((table[:, 0] - first) / UTKINECT_RATE, KINECT_20, poses)


def read_kard(lines: Lines) -> Iterator[Frame]:
    """A `realworld` file, 15 lines a frame, as `BODY_13` in metres."""
    done, rows = 0, np.empty((0, KARD_COLUMNS))
    for table, _ in lines.tables(KARD_COLUMNS):
        rows = np.concatenate([rows, table])
        whole, rows = np.split(rows, [len(rows) - len(rows) % len(_KARD_JOINTS)])
        joints = whole.reshape(-1, len(_KARD_JOINTS), 3)[:, _KARD_BODY] * _KARD_TO_METRES
        times = (done + np.arange(len(joints))) / KARD_RATE
        yield from solo_frames(times, BODY_13, make_poses(BODY_13, joints))
        done += len(joints)
    if len(rows):
        raise lines.error(f"the file ends inside a frame; KARD's have {len(_KARD_JOINTS)} lines")
