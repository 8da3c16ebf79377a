"""The same motion, as another body, another camera and a pose estimator would have shown it.

Every function takes `BODY_13` windows (windows, frames, 13, 4) and returns new ones. All but
`refilm` and `normalized` expect torso lengths around the origin, which is what those two return.
"""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from streamrec.layouts import BODY_13, Floats
from streamrec.recognize.features import torso_length
from streamrec.skeleton import SEEN

# `BODY_13` lists the head, then left and right of each part.
HEAD = 0
SHOULDERS, ELBOWS, WRISTS, HIPS, KNEES, ANKLES = (slice(i, i + 2) for i in range(1, 13, 2))
_MIRRORED = list(BODY_13.mirrored)
_RISES = np.array([0.6, 1, 1, 1, 1, 1, 1, 0.6, 0.6, 0.3, 0.3, 0, 0], np.float32)
_SHAKINESS = np.array([0.6, 0.5, 0.5, 1, 1, 1.4, 1.4, 0.6, 0.6, 1.2, 1.2, 1.6, 1.6], np.float32)


def refilm(
    windows: Floats, rng: Generator, turn: ArrayLike, errors: ArrayLike, mirrors: ArrayLike = 0.5
) -> Floats:
    """Windows in any unit, with other proportions, from elsewhere, and with an estimator's faults.

    `turn` is how many degrees the camera may move around the person: 180 for true 3D, and
    about 25 for MediaPipe, whose depth is poor. `errors` is 1 to add all of MediaPipe's faults,
    and near 0 for poses that have them already. `mirrors` is the chance of a mirror image.
    Each is one number, or one for each window.
    """
    out = normalized(windows)
    errors = np.broadcast_to(np.asarray(errors, np.float32), len(out))
    mirror = rng.random(len(out)) < np.asarray(mirrors)
    out[mirror] = mirrored(out[mirror])
    points = _reproportioned(out[..., :3], out[..., 3] >= SEEN, rng)
    points = _viewed(points, rng, np.broadcast_to(np.asarray(turn, np.float32), len(out)))
    out[..., :3] = _misjudged(_moving_camera(points, rng), rng, errors)
    out = _glitched(out, rng, errors)
    # A 2D estimator gives no depth at all.
    out[rng.random(len(out)) < 0.15, :, :, 2] = 0
    return out


def mirrored(windows: Floats) -> Floats:
    return windows[..., _MIRRORED, :] * np.array([-1, 1, 1, 1], np.float32)


def normalized(windows: Floats) -> Floats:
    """In torso lengths, with the mean of the seen joints at the origin."""
    seen = (windows[..., 3:] >= SEEN).astype(np.float32)
    middle = np.einsum("ntjc,ntjk->nc", windows[..., :3], seen) / (seen.sum((1, 2)) + 1e-6)
    size = torso_length(windows)
    out = windows.copy()
    out[..., :3] -= _each(middle)
    out[..., :3] *= seen / _each(np.where(size > 0, size, 1))
    return out


def hide(windows: Floats, rng: Generator) -> Floats:
    """Hides what a tight picture cuts off, and the far limbs of someone seen from the side."""
    count = len(windows)
    x, y, z, confidence = np.moveaxis(windows, -1, 0)
    hidden = confidence < SEEN
    shoulders = np.where(hidden[..., SHOULDERS], -9, y[..., SHOULDERS]).max((1, 2))
    # At a desk, at the waist, at the shins, or nowhere: torso lengths below the shoulders.
    cuts = [rng.uniform(low, high, count) for low, high in [(0.2, 0.7), (0.7, 1.4), (1.9, 2.7)]]
    below = np.choose(rng.choice(4, count, p=[0.1, 0.1, 0.14, 0.66]), [*cuts, np.full(count, 99)])
    above = np.where(rng.random(count) < 0.08, rng.uniform(0.1, 0.8, count), 99)
    aside = np.where(rng.random(count) < 0.1, rng.uniform(0.7, 2, count), 99)
    # Legs come into view, or leave it, as someone walks past the camera.
    drift = np.where(rng.random(count) < 0.25, rng.normal(0, 1, count), 0)
    below = below[:, None] + drift[:, None] * np.linspace(-1, 0, windows.shape[1])
    height = y - shoulders[:, None, None]
    hidden |= (height < -np.maximum(below, 0.2)[..., None]) | (height > above[:, None, None])
    hidden |= x * rng.choice([-1, 1], (count, 1, 1)) > aside[:, None, None]

    left_is_far = z[..., 1] - z[..., 2]
    side_on = np.abs(left_is_far) > rng.uniform(0.8, 3, (count, 1)) * np.abs(x[..., 1] - x[..., 2])
    far = side_on[..., None] & np.stack([left_is_far < 0, left_is_far > 0], -1)
    # A limb that swings clear of the body is seen, so the one that acts is never hidden.
    swing = (windows[:, :, WRISTS, :3] - windows[:, :, SHOULDERS, :3]).std(1).sum(-1)
    idle = swing < 1.3 * swing[:, ::-1] + 0.05
    luck = rng.random((count, 1, 1)) + 0.15 * wander(rng, (count, windows.shape[1], 1))
    hidden[..., ELBOWS] |= far & idle[:, None] & (luck < 0.65)
    hidden[..., WRISTS] |= far & idle[:, None] & (luck < 0.5)
    hidden[..., KNEES] |= far & (luck < 0.15)
    hidden[..., ANKLES] |= far & (luck < 0.08)
    hidden |= rng.random((count, 1, 13)) + 0.03 * wander(rng, hidden.shape) < 0.005 * _SHAKINESS
    return np.where(hidden[..., None], np.float32(0), windows)


def lowness(windows: Floats) -> Floats:
    """(windows, frames): 0 for someone upright, and 1 for someone on the floor."""
    height = windows[:, :, HEAD, 1] - windows[:, :, ANKLES, 1].mean(-1)
    known = windows[:, :, [HEAD, *np.r_[ANKLES]], 3].min(-1) >= SEEN
    low: Floats = np.clip(2.1 - height, 0, 1) * known
    return low


def wander(rng: Generator, shape: tuple[int, ...], frames_per_turn: int = 6) -> Floats:
    """Noise of about unit size that changes smoothly along axis 1."""
    count, frames, *rest = shape
    knots = frames // frames_per_turn + 2
    place = np.linspace(0, knots - 1, frames, dtype=np.float32)
    blend = np.exp(-2 * np.square(place[:, None] - np.arange(knots, dtype=np.float32)))
    noise: Floats = blend @ rng.standard_normal((count, knots, int(np.prod(rest))), np.float32)
    return noise.reshape(shape)


def rotation(axis: int, degrees: ArrayLike) -> Floats:
    """Matrices (..., 3, 3) that turn row vectors about x, y or z, by the right-hand rule."""
    angle = np.radians(np.asarray(degrees))
    matrix = np.zeros((*np.shape(angle), 3, 3), np.float32)
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrix[..., axis, axis] = 1
    matrix[..., first, first] = matrix[..., second, second] = np.cos(angle)
    matrix[..., first, second], matrix[..., second, first] = np.sin(angle), -np.sin(angle)
    return matrix


def _each(values: ArrayLike) -> Floats:
    """One number or vector for each window, shaped to multiply all its points."""
    array = np.asarray(values, np.float32)
    return array.reshape(len(array), 1, 1, -1)


def _pair_middle(points: Floats, part: slice) -> Floats:
    return (points[:, :, part.start, None] + points[:, :, part.start + 1, None]) / 2


def _reproportioned(points: Floats, seen: NDArray[np.bool_], rng: Generator) -> Floats:
    """People differ, and sensors disagree on where shoulders, hips and the head are."""

    def factor(low: float, high: float) -> Floats:
        return _each(rng.uniform(low, high, len(points)))

    out = points.copy()
    neck, pelvis = _pair_middle(points, SHOULDERS), _pair_middle(points, HIPS)
    out[:, :, SHOULDERS] = neck + (points[:, :, SHOULDERS] - neck) * factor(0.8, 1.25)
    out[:, :, HIPS] = pelvis + (points[:, :, HIPS] - pelvis) * factor(0.7, 1.35)
    out[:, :, HIPS] += (neck - pelvis) * factor(-0.12, 0.12)
    out[:, :, :1] = neck + (points[:, :, :1] - neck) * factor(0.7, 1.3)
    for root, middle, tip in [(SHOULDERS, ELBOWS, WRISTS), (HIPS, KNEES, ANKLES)]:
        upper = (points[:, :, middle] - points[:, :, root]) * factor(0.88, 1.1)
        lower = (points[:, :, tip] - points[:, :, middle]) * factor(0.85, 1.15)
        out[:, :, middle] = points[:, :, root] + upper
        out[:, :, tip] = out[:, :, middle] + lower
    # With some sensors the whole body seems to rise as the arms go up.
    raised = np.clip(_pair_middle(points, ELBOWS) - neck, -0.5, 0.5)[..., 1:2]
    out[..., 1:2] += raised * np.maximum(factor(-0.25, 0.25), 0) * _RISES[:, None]
    # A joint moves with its neighbours, so only where all of them are known.
    return np.where(seen[..., None].all(-2, keepdims=True), out, points)


def _viewed(points: Floats, rng: Generator, turn: Floats) -> Floats:
    count = len(points)
    # Most people face the camera, more or less.
    yaw = turn * rng.uniform(-1, 1, count) * rng.choice([0.25, 0.6, 1], count)
    pitch = np.minimum(turn / 60, 1) * np.clip(rng.normal(6, 15, count), -25, 45)
    matrix = rotation(1, yaw) @ rotation(0, pitch) @ rotation(2, rng.normal(0, 4, count))
    out: Floats = (points.reshape(count, -1, 3) @ matrix).reshape(points.shape)
    nearest = out[..., 2].max((1, 2))
    distance = _each(nearest + 2.5 / np.maximum(rng.uniform(-0.4, 1, count), 1e-3))
    # Off the picture's middle, coming nearer also moves a person outward.
    off_centre = _each(rng.uniform(-0.3, 0.3, (count, 2))) * np.minimum(distance, 8)
    out[..., :2] = (out[..., :2] + off_centre) * (distance / (distance - out[..., 2:]))
    return out


def _moving_camera(points: Floats, rng: Generator) -> Floats:
    """A treadmill or a camera that follows, a hand-held one, and a zoom."""
    count, frames = points.shape[:2]
    ramp = np.linspace(-0.5, 0.5, frames, dtype=np.float32)[:, None, None]
    follows = _each(rng.random(count) < 0.15) * np.array([1, 0, 0], np.float32)
    out: Floats = points - follows * _pair_middle(points, HIPS)
    shake = _each(np.where(rng.random(count) < 0.2, rng.uniform(0, 0.12, count), 0))
    out += shake * wander(rng, (count, frames, 1, 3), 10)
    out *= 1 + ramp * _each(rng.normal(0, 0.25, count) * (rng.random(count) < 0.08))
    return out


def _misjudged(points: Floats, rng: Generator, errors: Floats) -> Floats:
    """MediaPipe's depth leans forward, is scaled wrongly, and drifts. Its joints also jitter."""
    count = len(points)
    out, size = points.copy(), _each(errors)
    depth = out[..., 2:]
    depth *= 1 + size * _each(rng.uniform(-0.45, 0.25, count))
    swaying = _each(rng.exponential(0.07, count)) * wander(rng, (*points.shape[:2], 1, 1))
    depth += size * (_each(rng.normal(0.22, 0.22, count)) + swaying) * out[..., 1:2]
    axes = np.array([1, 1, 3], np.float32) * _SHAKINESS[:, None]
    offsets = rng.standard_normal((count, 1, 13, 3), np.float32) * np.float32(0.02)
    level = np.maximum(size, 0.3) * _each(np.exp(rng.uniform(-5.3, -3.2, count)))
    noise = wander(rng, points.shape) + 0.6 * rng.standard_normal(points.shape, np.float32)
    out += axes * (offsets * (0.5 + size / 2) + level * noise)
    return out


def _glitched(windows: Floats, rng: Generator, errors: Floats) -> Floats:
    """Lag from smoothing or a slow camera; limbs that jump or change sides; covered legs."""
    count, frames = windows.shape[:2]
    points = windows[..., :3]
    steady = (windows[:, 1:, :, 3:] >= SEEN) & (windows[:, :-1, :, 3:] >= SEEN)
    lag = _each(np.maximum(rng.uniform(-0.5, 0.5, count), 0))
    points[:, 1:] += lag * steady * (points[:, :-1] - points[:, 1:])
    # An estimator is at its worst on someone who is doubled up or lying.
    garble = _each(np.maximum(rng.uniform(-0.12, 0.25, count), 0) * (0.4 + 0.6 * errors))
    wrong = rng.standard_normal((count, 1, 13, 3), np.float32) + wander(rng, points.shape, 5)
    wrong[..., 2] *= 2
    points += garble * np.square(lowness(windows))[..., None, None] * _SHAKINESS[:, None] * wrong
    for i in np.flatnonzero(rng.random((2, count)) < 0.2 + 0.1 * errors) % count:
        start = rng.integers(frames)
        brief = slice(start, start + rng.integers(1, 5))
        side_on = np.abs(points[i, :, 1, 0] - points[i, :, 2, 0]).mean() < 0.3
        kind, joint = rng.integers(5), rng.choice([3, 4, 9, 10])
        if kind == 0 and side_on:
            windows[i, brief, 9:] = windows[i, brief][:, _MIRRORED[9:]]
        elif kind == 1:
            legs = joint > 8
            shake = wander(rng, (1, frames, 4, 3), int(rng.integers(1, 5)))[0]
            limbs = slice(9, 13) if legs else slice(3, 7)
            points[i, :, limbs] += rng.uniform(0.02, 0.14 if legs else 0.07) * shake
        else:
            # A lost leg can stay lost for a while, and unlike a kick it snaps there and back.
            limb = points[i, start : brief.stop + rng.integers(6) * (joint > 8), joint::2][:, :2]
            jump = rng.normal(0, rng.uniform(0.1, 0.45 if joint > 8 else 0.22), 3)
            limb += jump * [[rng.uniform(0, 0.8)], [1.3]] * rng.uniform(0.5, 1.1, (len(limb), 1, 1))
    return windows
