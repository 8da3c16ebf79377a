"""Scenes of real motions whose paths cross, as a Kinect or a camera would see them."""

import numpy as np

from streamrec.layouts import BODY_13, convert
from streamrec.recognize.features import torso_length
from streamrec.skeleton import Frame

_LANE_M = 0.55


def in_metres(motion, rate=30):
    """A motion's joints at `rate`, for a torso of half a metre, standing at the origin."""
    poses = convert(motion.poses, motion.layout, BODY_13)
    joints = poses[..., :3] * (0.5 / torso_length(poses))
    joints = joints - [joints[:, 7:9, 0].mean(), np.median(joints[:, 11:, 1].min(1)), 0]
    joints[..., 2] -= joints[:, 7:9, 2].mean()
    rows = motion.times.searchsorted(np.arange(0, motion.times[-1], 1 / rate))
    return joints[rows]


def stage(clips, rng, seconds=8, rate=30):
    """(frames, actors, 13, 3): each actor repeats a clip while moving along a lane of their own."""
    times = np.arange(0, seconds, 1 / rate)
    lanes, actors = rng.permutation(len(clips)), []
    for actor, clip in enumerate(clips):
        there_and_back = np.concatenate([clip, clip[::-1]])
        joints = there_and_back[(times * 30).round().astype(int) % len(there_and_back)]
        joints = joints * rng.uniform(0.9, 1.1)
        speed = (-1) ** actor * rng.uniform(0.25, 1.2) * (actor == 0 or rng.random() < 0.75)
        joints[..., 0] += (rng.uniform(-1, 1) + speed * (times - seconds * rng.uniform(0.3, 0.7)))[
            :, None
        ]
        joints[..., 2] -= 3 + _LANE_M * lanes[actor]
        joints[..., 1] -= 1.2
        actors.append(joints)
    return times, np.stack(actors, 1)


def watch(times, joints, rng, sensor):
    """Frames in shuffled order, and the actor of each pose. A nearer body hides a farther one."""
    ids = rng.integers(2**56, 2**57, joints.shape[1])
    for t, bodies in zip(times, joints, strict=True):
        depth = -bodies[:, 7:9, 2].mean(1)
        bearing = bodies[:, [1, 2, 7, 8], 0].mean(1) / depth
        covers = (np.abs(bearing[:, None] - bearing) < 0.15 / depth) & (depth < depth[:, None])
        shown = ~covers.any(1) & (rng.random(len(bodies)) > 0.03)
        ids = np.where(covers.any(1) | (rng.random(len(ids)) < 0.01), ids + 101, ids)
        actors = rng.permutation(np.flatnonzero(shown))
        points = bodies + rng.normal(0, 0.012, bodies.shape)
        confidence = rng.random(bodies.shape[:2]) > 0.03
        if sensor == "camera":
            points[..., :2] /= -points[..., 2:]
            guess = bodies[..., 2] + depth[:, None] + rng.normal(0, 0.05, bodies.shape[:2])
            points[..., 2] = guess / depth[:, None]
        own = ids[actors].tolist() if sensor == "kinect" else None
        yield Frame.of(t, BODY_13, points[actors], confidence[actors], own), actors.tolist()
