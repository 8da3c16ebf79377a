"""A take: one person's motion, with the actions in it."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from streamrec.layouts import BODY_13, Floats, convert
from streamrec.recognize.features import torso_length
from streamrec.skeleton import Motion, Seconds

LABELS = (
    "none",
    "wave",
    "clap",
    "walk",
    "run",
    "jump",
    "jumping_jacks",
    "squat",
    "sit_down",
    "stand_up",
    "bend",
    "kick",
    "punch",
    "throw",
    "fall",
)
ARM_ACTIONS = ("wave", "clap", "punch", "throw")
"""The others need legs."""
REPEATED = ("wave", "clap", "walk", "run", "jumping_jacks")
UNSURE = "unsure"
"""Marks a stretch that is neither clearly an action nor clearly none. It is never trained on."""

Sensor = Literal["exact", "kinect", "video"]


@dataclass(frozen=True)
class Span:
    """One action, in seconds from the start of its take."""

    label: str
    start: float
    end: float
    known: float | None = None
    """From when it can be told from other actions, if not at the label's usual point."""

    def moved(self, by: float = 0, stretch: float = 1) -> Span:
        known = None if self.known is None else self.known * stretch + by
        return Span(self.label, self.start * stretch + by, self.end * stretch + by, known)


@dataclass(frozen=True, eq=False)
class Take:
    name: str
    group: str
    """Takes are drawn group by group, so that a large set does not drown a small one."""
    person: str
    sensor: Sensor
    times: Seconds
    poses: Floats
    """(frames, 13, 4) in `BODY_13` and torso lengths."""
    spans: tuple[Span, ...] = ()
    """Any other time is `none`."""

    @classmethod
    def of(cls, name: str, group: str, person: str, sensor: Sensor, motion: Motion) -> Take:
        poses = convert(motion.poses, motion.layout, BODY_13).copy()
        poses[..., :3] /= torso_length(poses) or 1
        present = poses[..., 3].any(1)
        return cls(name, group, person, sensor, motion.times[present], poses[present])

    @property
    def points(self) -> Floats:
        return self.poses[..., :3]

    @property
    def labels(self) -> set[str]:
        return {span.label for span in self.spans}

    def marked(self, *spans: Span) -> Take:
        return replace(self, spans=spans)


def with_confidence(points: Floats) -> Floats:
    return np.concatenate([points, np.ones_like(points[..., :1])], -1, dtype=np.float32)
