"""The bodies of the four kinds of message, and their topics.

`Prediction` and `Event` are the recognizer's own results. The publisher adds the common fields.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from streamrec.recognize.results import Event, Prediction
from streamrec.skeleton import Frame

VERSION = 1
DEFAULT_ENDPOINT = "tcp://127.0.0.1:5556"
MAX_TOPICS = 16384
"""Beyond so many, the topic that has been unused for longest starts again at `seq` 0."""


class PersonPose(Struct, frozen=True):
    person: int
    joints: list[list[float]]
    """For each joint x, y and, unless the layout is 2D, z, in the layout's own axes."""
    confidence: list[float]


class Pose(Struct, frozen=True):
    """Everyone's joints in one frame of one source."""

    source: str
    t: float
    layout: str
    people: list[PersonPose]

    @classmethod
    def of(cls, source: str, frame: Frame, people: Sequence[int | None]) -> Pose:
        """`people` is what `Recognizer.add` returned. Poses that are nobody are left out."""
        poses = frame.poses.astype(np.float64).round(5)
        joints = poses[..., : 3 if frame.layout.axes[2] else 2].tolist()
        rows = zip(people, joints, poses[..., 3].tolist(), strict=True)
        found = [PersonPose(person, *rest) for person, *rest in rows if person is not None]
        return cls(source, frame.t, frame.layout.name, found)


class SourceStatus(Struct, frozen=True):
    """How one source is doing. The counts run from its start, and captured = used + dropped."""

    state: str
    """`starting`, `running`, `offline`, `restarting`, `ended` or `failed`."""
    fps: float = 0.0
    people: int = 0
    captured: int = 0
    used: int = 0
    dropped: int = 0
    bad: int = 0
    """Those of the dropped frames that were malformed or had an unusable time."""
    skipped: int = 0
    """Predictions that were left out for lack of time."""
    latency_ms: float = 0.0
    """From a frame's capture to the publishing of its results."""
    restarts: int = 0
    error: str | None = None
    """Why it is not running."""
    warning: str | None = None


class Status(Struct, frozen=True):
    """The whole state of a publisher: all that a late subscriber needs."""

    state: str
    """`running` or, in the last message, `stopped`."""
    backend: str
    open_events: list[Event]
    """The start of each event that has not ended."""
    sources: dict[str, SourceStatus]


Body = Prediction | Event | Pose | Status
KINDS: dict[str, type[Body]] = {
    "prediction": Prediction,
    "event": Event,
    "pose": Pose,
    "status": Status,
}


def topic_words(body: Body) -> tuple[str, ...]:
    if isinstance(body, Prediction):
        return "prediction", body.source
    if isinstance(body, Event):
        return "event", body.label, body.source
    return ("pose", body.source) if isinstance(body, Pose) else ("status",)


def topic(*words: str) -> str:
    """A slash inside a word is escaped, so that no name matches another's subscription.

    >>> topic("event", "pick/drop", "cam0")
    'event/pick%2Fdrop/cam0/'
    """
    return "".join(word.replace("/", "%2F") + "/" for word in words)
