"""Reads another program's `pose/` messages as frames."""

import time
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct

from streamrec.errors import InputError
from streamrec.layouts import COCO_17, COCO_17_2D, layout_named
from streamrec.skeleton import MAX_PEOPLE, Frame
from streamrec.wire.connection import Connection
from streamrec.wire.keys import Keys

MAX_MESSAGE_BYTES = 512 * 1024
MAX_NAME = 255
"""Characters in a source's name."""

_QUEUE = 128
_DRAIN_MESSAGES, _DRAIN_BYTES = 1024, 4 * 1024 * 1024
_MAX_TOPIC_BYTES = 4 * MAX_NAME + len("pose//")
_MAX_T = 1e11


class _Person(Struct, gc=False):
    joints: list[list[float | None]]
    confidence: list[float | None] | None = None
    person: int | None = None


class _Pose(Struct, gc=False):
    layout: str
    people: Annotated[list[_Person], Meta(max_length=MAX_PEOPLE)]
    t: float | None = None
    source: Annotated[str, Meta(max_length=MAX_NAME)] | None = None
    v: Literal[1] = 1
    run: Annotated[str, Meta(max_length=MAX_NAME)] | int | None = None
    seq: Annotated[int, Meta(ge=0, lt=2**62)] | None = None


_decode = msgspec.json.Decoder(_Pose).decode


class FeedFrame(NamedTuple):
    source: str
    """The publisher's name for it. One feed may carry several sources."""
    run: str | int | None
    """A new value means that the publisher has restarted."""
    seq: int | None
    frame: Frame


class Feed(Connection):
    """Call `drain` when `socket` is readable, and at least every 0.1 s in any case.

    Decoding is a step of its own, so that a flood can be dropped unparsed.
    """

    def __init__(self, endpoint: str, keys: Keys | None = None) -> None:
        super().__init__(endpoint, ["pose/"], keys, MAX_MESSAGE_BYTES, _QUEUE)
        self._started = time.monotonic()

    def drain(self) -> list[tuple[bytes, bytes]]:
        """The topic and body of each message that has arrived, up to a limit. It never waits."""
        messages: list[tuple[bytes, bytes]] = []
        size = 0
        while len(messages) < _DRAIN_MESSAGES and size < _DRAIN_BYTES:
            if not (message := self.receive()):
                break
            messages.append((message[0][:_MAX_TOPIC_BYTES], message[1]))
            size += len(message[1])
        self.check()
        return messages

    def decode(self, topic: bytes, body: bytes) -> FeedFrame:
        """Raises `InputError` for a malformed message. One with no `t` gets the present time."""
        if not body:
            raise InputError("a pose message has two parts: the topic, then the JSON")
        try:
            pose = _parse(body)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise InputError(f"not a pose message: {str(error)[:200]}") from None
        in_topic = topic.removeprefix(b"pose/").decode(errors="replace").strip("/")[:MAX_NAME]
        frame = _frame(pose, time.monotonic() - self._started if pose.t is None else pose.t)
        return FeedFrame(pose.source or in_topic or "feed", pose.run, pose.seq, frame)


def _parse(body: bytes) -> _Pose:
    try:
        return _decode(body)
    except msgspec.DecodeError:
        # Python's json module writes a missing joint as NaN, which JSON does not have.
        return _decode(body.replace(b"NaN", b"null"))


def _frame(pose: _Pose, t: float) -> Frame:
    if not abs(t) < _MAX_T:
        raise InputError("`t` must be in seconds")
    layout, people = layout_named(pose.layout), pose.people
    joints = [person.joints for person in people]
    if not all(joints) or not all(rows[0] for rows in joints):
        raise InputError("a person has no joints")
    if layout is COCO_17 and joints and len(joints[0][0]) == 2:
        layout = COCO_17_2D
    confidence = [person.confidence or [1.0] * len(person.joints) for person in people]
    ids = [person.person for person in people if person.person is not None]
    named = len(set(ids)) == len(people)
    return Frame.of(t, layout, joints, confidence, ids if named else None)  # type: ignore[arg-type]
