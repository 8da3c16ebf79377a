"""Counts squats and jumping jacks. Run it beside `streamrec live --camera 0 --publish-poses`.

Repetitions without a pause are one event. So the event says which exercise it is and when it
began, and the joints say how often the body reached the exercise's turning point since then.
"""

import sys
from collections import defaultdict, deque

import numpy as np

from streamrec import Event, Pose, Subscriber
from streamrec.layouts import Floats, layout_named

EARLY_S = 0.7
"""An event's `start_t` is an estimate, and the first repetition may come this much before it."""


def depths(joints: dict[str, Floats]) -> dict[str, float]:
    """How far into each exercise the body is: below 0 at rest, above 1 at the turning point."""
    shoulder, wrist, hip, knee, ankle = (
        (joints[f"left_{part}"] + joints[f"right_{part}"]) / 2
        for part in ("shoulder", "wrist", "hip", "knee", "ankle")
    )
    torso, shin = shoulder - hip, knee - ankle
    hands_above_shoulders = (wrist - shoulder) @ torso / max(torso @ torso, 1e-9)
    hips_above_knees = abs(hip[1] - knee[1]) / max(np.linalg.norm(shin), 1e-9)
    return {
        "jumping_jacks": float(hands_above_shoulders + 0.3) / 0.5,
        "squat": float(0.8 - hips_above_knees) / 0.25,
    }


class Counter:
    """One person's turning points in one exercise."""

    def __init__(self) -> None:
        self.times: deque[float] = deque(maxlen=1000)
        self.rested = True

    def update(self, t: float, depth: float) -> None:
        if self.rested and depth > 1:
            self.times.append(t)
        self.rested = depth < 0 or (self.rested and depth <= 1)

    def report(self, event: Event) -> str:
        count = sum(t >= event.start_t - EARLY_S for t in self.times)
        return f"person {event.person}: {event.label} x {count}"


endpoint = sys.argv[1] if len(sys.argv) > 1 else "tcp://127.0.0.1:5556"
counters: dict[tuple[str, int, str], Counter] = defaultdict(Counter)
shown: dict[int, str] = {}
with Subscriber(endpoint, ["pose/", "event/squat/", "event/jumping_jacks/"]) as subscriber:
    for message in subscriber:
        if isinstance(message, Pose):
            names = layout_named(message.layout).joints
            for person in message.people:
                joints = dict(zip(names, np.array(person.joints, np.float32), strict=True))
                for label, depth in depths(joints).items():
                    counters[message.source, person.person, label].update(message.t, depth)
        reports = {
            event.id: counters[event.source, event.person, event.label].report(event)
            for event in subscriber.open_events
        }
        for _, report in reports.items() - shown.items():
            print(report, flush=True)
        shown = reports
