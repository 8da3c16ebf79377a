"""NTU RGB+D `.skeleton` files."""

from collections.abc import Iterator, Sequence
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
    numbers: list[Sequence[int]] = field(default_factory=list)
    """For each body, its line numbers."""


def read_ntu(lines: Lines) -> Iterator[Frame]:
    """Every frame, with exact body ids. Confidence is 1 if tracked, 0.5 if inferred, else 0.

    The whole frames before a fault come first, and then its error.
    """
    claimed = _count(lines, lines.next("the frame count"), "the frame count", 10**18)
    done = 0
    while done < claimed:
        batch, fault = _Batch(), None
        try:
            for index in range(done, min(done + _BATCH, claimed)):
                if (line := lines.pop()) is None:
                    raise lines.error(f"the file ends after {index} of its {claimed} frames")
                bodies = _count(lines, line, "the body count", MAX_PEOPLE)
                batch.ids.append(tuple([_scan_body(lines, batch) for _ in range(bodies)]))
                if len(batch.rows) >= _BATCH * _JOINTS:
                    break
        except InputError as error:
            fault = error
        yield from _frames(lines, batch, done)
        if fault:
            raise fault
        done += len(batch.ids)
    if lines.pop() is not None:
        raise lines.error(f"the file goes on after the {claimed} frames that it claims")


def _count(lines: Lines, line: str, what: str, most: int) -> int:
    text = line.strip()
    if not (text.isdecimal() and len(text) < 30):
        raise lines.error(f"expected {what} of an NTU .skeleton file, found {quote(text)}")
    if (count := int(text)) > most:
        raise lines.error(f"{what} is {count}; the limit is {most}")
    return count


def _scan_body(lines: Lines, batch: _Batch) -> int:
    """Adds a body's joint lines to the batch, unparsed, and returns its id."""
    rows, numbers = lines.take(2 + _JOINTS)
    if len(rows) > 1 and rows[1].strip() != "25":
        raise lines.error(f"expected the joint count, 25, found {quote(rows[1])}", numbers[1])
    if len(rows) < 2 + _JOINTS:
        raise lines.error("the file ends inside a frame")
    fields = rows[0].split()
    if len(fields) != _BODY_FIELDS or not (fields[0].isdecimal() and len(fields[0]) < 30):
        problem = f"expected a body's id and 9 more fields, found {quote(rows[0])}"
        raise lines.error(problem, numbers[0])
    batch.rows += rows[2:]
    batch.numbers.append(numbers)
    return int(fields[0])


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
        number = batch.numbers[bad // _JOINTS][2 + bad % _JOINTS]
        raise lines.bad_row(batch.rows[bad], number, _JOINT_FIELDS)
