"""NTU RGB+D `.skeleton` files."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from streamrec.errors import InputError
from streamrec.layouts import NTU_25
from streamrec.skeleton import MAX_PEOPLE, Frame, make_poses
from streamrec.sources.text import Lines, parse_rows, quote

RATE = 30
_JOINTS, _BODY_FIELDS, _JOINT_FIELDS = 25, 10, 12
_X_Y_Z_STATE = (0, 1, 2, 11)
_BATCH = 128
"""Frames or bodies whose numbers are parsed in one call."""


@dataclass(slots=True)
class _Batch:
    ids: list[tuple[int, ...]] = field(default_factory=list)
    """For each whole frame."""
    rows: list[str] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)


def read_ntu(lines: Lines) -> Iterator[Frame]:
    """Every frame, with exact body ids. Confidence is 1 if tracked, 0.5 if inferred, else 0.

    The whole frames before a fault come first, and then its error.
    """
    claimed = _count(lines, "the frame count", 10**18)
    done = 0
    while done < claimed:
        batch, fault = _Batch(), None
        try:
            for index in range(done, min(done + _BATCH, claimed)):
                if lines.peek() is None:
                    raise lines.error(f"the file ends after {index} of its {claimed} frames")
                batch.ids.append(_scan_frame(lines, batch))
                if len(batch.rows) >= _BATCH * _JOINTS:
                    break
        except InputError as error:
            fault = error
        yield from _frames(lines, batch, done)
        if fault:
            raise fault
        done += len(batch.ids)
    if lines.peek() is not None:
        lines.next("its end")
        raise lines.error(f"the file goes on after the {claimed} frames that it claims")


def _count(lines: Lines, what: str, most: int) -> int:
    text = lines.next(what).strip()
    if not (text.isdecimal() and len(text) < 30):
        raise lines.error(f"expected {what} of an NTU .skeleton file, found {quote(text)}")
    if (count := int(text)) > most:
        raise lines.error(f"{what} is {count}; the limit is {most}")
    return count


def _scan_frame(lines: Lines, batch: _Batch) -> tuple[int, ...]:
    """Adds a frame's joint lines to the batch, unparsed, and returns its body ids."""
    ids = []
    for _ in range(_count(lines, "the body count", MAX_PEOPLE)):
        line = lines.next("a body's id")
        fields = line.split()
        if len(fields) != _BODY_FIELDS or not (fields[0].isdecimal() and len(fields[0]) < 30):
            raise lines.error(f"expected a body's id and 9 more fields, found {quote(line)}")
        ids.append(int(fields[0]))
        if (line := lines.next("the joint count")).strip() != "25":
            raise lines.error(f"expected the joint count, {_JOINTS}, found {quote(line)}")
        rows, numbers = lines.take(_JOINTS)
        batch.rows += rows
        batch.numbers += numbers
        if len(rows) < _JOINTS:
            raise lines.error("the file ends inside a frame")
    return tuple(ids)


def _frames(lines: Lines, batch: _Batch, first: int) -> Iterator[Frame]:
    table = parse_rows(batch.rows, _JOINT_FIELDS, _X_Y_Z_STATE)
    bodies = table[: len(table) - len(table) % _JOINTS].reshape(-1, _JOINTS, 4)
    poses = make_poses(NTU_25, bodies[..., :3], bodies[..., 3] / 2)
    start = 0
    for index, ids in enumerate(batch.ids, first):
        end = start + len(ids)
        if end > len(poses):
            break
        yield Frame(index / RATE, NTU_25, poses[start:end], ids)
        start = end
    if (bad := len(table)) < len(batch.rows):
        raise lines.bad_row(batch.rows[bad], batch.numbers[bad], _JOINT_FIELDS)
