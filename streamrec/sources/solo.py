"""Between frames and one person's motion."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from streamrec.layouts import BODY_13, Floats, Layout, convert
from streamrec.recognize.features import torso_length
from streamrec.recognize.tracker import Tracker
from streamrec.skeleton import SEEN, Frame, Motion, Seconds


def solo_frames(times: Seconds, layout: Layout, poses: Floats) -> Iterator[Frame]:
    """A frame for each of one person's poses (frames, joints, 4)."""
    for t, pose in zip(times.tolist(), poses[:, None], strict=True):
        yield Frame(t, layout, pose)


def main_motion(frames: Iterable[Frame]) -> Motion:
    """The person who moves most, with a pose of zeros for each frame without them.

    Frames that are out of order, or in another layout than the first, are left out.
    """
    kept: list[Frame] = []
    for frame in frames:
        follows = not kept or (frame.t > kept[-1].t and frame.layout is kept[0].layout)
        if follows and math.isfinite(frame.t):
            kept.append(frame)
    layout = kept[0].layout if kept else BODY_13
    poses = np.zeros((len(kept), len(layout.joints), 4), np.float32)
    if any(len(frame.poses) > 1 for frame in kept):
        for index, pose in _most_active(kept).items():
            poses[index] = pose
    elif present := [index for index, frame in enumerate(kept) if len(frame.poses)]:
        poses[present] = np.concatenate([frame.poses for frame in kept])
    return Motion(np.array([frame.t for frame in kept]), layout, poses)


def _most_active(frames: list[Frame]) -> dict[int, Floats]:
    tracker = Tracker()
    people: defaultdict[int, dict[int, Floats]] = defaultdict(dict)
    for index, frame in enumerate(frames):
        tracker.expire(frame.t)
        numbers = tracker.update(frame.t, convert(frame.poses, frame.layout, BODY_13), frame.ids)
        for number, pose in zip(numbers, frame.poses, strict=True):
            if number is not None:
                people[number][index] = pose
    return max(people.values(), key=lambda poses: _activity(poses, frames[0].layout), default={})


def _activity(poses: dict[int, Floats], layout: Layout) -> float:
    """How far the seen joints stray from their own mean places, in torso lengths, over time."""
    bodies = convert(np.array(list(poses.values())), layout, BODY_13)
    points, seen = bodies[..., :3], bodies[..., 3:] >= SEEN
    mean = (points * seen).sum(0) / np.maximum(seen.sum(0), 1)
    return float((np.abs(points - mean) * seen).sum() / (torso_length(bodies) + 1e-9))
