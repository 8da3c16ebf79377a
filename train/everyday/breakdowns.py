"""What an estimator gives when it loses its grip: poses that spin, swell and come apart.

A network that has never seen these takes them for its most violent actions.
Windows are `BODY_13`, (windows, frames, 13, 4), in torso lengths.
"""

import numpy as np
from numpy.random import Generator

from streamrec.augment import ANKLES, ELBOWS, HIPS, KNEES, SHOULDERS, WRISTS, rotation, wander
from streamrec.layouts import Floats
from streamrec.skeleton import SEEN

_LIMBS = np.c_[np.r_[SHOULDERS, HIPS], np.r_[ELBOWS, KNEES], np.r_[WRISTS, ANKLES]]
_SIDE_ON = 0.35
"""The shoulders' width in the picture. From the front it is about 0.65."""


def garbled(windows: Floats, amount: Floats, rng: Generator) -> Floats:
    """`amount` (windows, frames) is 0 to leave a frame alone, and 1 for nonsense."""
    count, frames = amount.shape
    seen = (windows[..., 3:] >= SEEN).astype(np.float32)
    points, level = windows[..., :3], amount[..., None, None]
    middle = (points * seen).sum(2, keepdims=True) / (seen.sum(2, keepdims=True) + 1e-6)

    def drift(*shape: int) -> Floats:
        return level * wander(rng, (count, frames, *shape), int(rng.integers(2, 7)))

    turned = (points - middle + 0.25 * drift(13, 3)) @ rotation(2, 30 * drift(1, 1)[..., 0, 0])
    size = np.exp(0.25 * drift(1, 1) + level * rng.uniform(-0.7, 0.15, (count, 1, 1, 1)))
    points = middle + 0.15 * drift(1, 3) + size * turned
    # A 2D estimator's depth stays 0.
    points[..., 2] *= windows[..., 2].any((1, 2), keepdims=True)
    return np.concatenate([points, windows[..., 3:]], -1, dtype=np.float32)


def snapped(windows: Floats, amount: Floats, rng: Generator) -> Floats:
    """Limbs that snap to wrong places and back, as when cloth or furniture passes for them.

    `amount` (windows, 4) is for the left and right arm, then the legs, in lengths of a bone.
    """
    count, frames = windows.shape[:2]
    spell = (rng.random((count, frames, 4)) < rng.uniform(0.1, 0.6, (count, 1, 4))).cumsum(1)
    wrong = rng.random((count, frames + 1, 4)) < rng.uniform(0.25, 0.8, (count, 1, 4))
    errors = rng.standard_normal((count, frames + 1, 4, 2, 3), np.float32)
    # A leg is mostly lost to something higher up, and to the same thing each time.
    errors[:, :, 2:] *= 0.4
    errors[:, :, 2:, 0] += rng.normal([0, 0.7, 0], [0.8, 0.4, 0.8], (count, 1, 2, 3))
    errors *= (wrong * amount[:, None])[..., None, None]
    errors = np.take_along_axis(errors, spell[..., None, None], 1)
    # Frames fall between the sensor's own.
    errors[:, 1:] += rng.uniform(0, 0.5, (count, 1, 1, 1, 1)) * (errors[:, :-1] - errors[:, 1:])
    errors[..., 2] *= windows[..., 2:3].any((1, 2), keepdims=True)

    limbs = windows[:, :, _LIMBS]
    bones = np.diff(limbs[..., :3], axis=3)
    lengths = np.linalg.norm(bones, axis=-1, keepdims=True)
    bent = bones + lengths * errors
    bent *= lengths / (np.linalg.norm(bent, axis=-1, keepdims=True) + 1e-6)
    whole = (limbs[..., 3:] >= SEEN).all(3, keepdims=True)
    out = windows.copy()
    out[:, :, _LIMBS[:, 1:], :3] += whole * (bent - bones).cumsum(3)
    return out


def merged(windows: Floats, rng: Generator) -> Floats:
    """From the side, MediaPipe draws both arms along one arm's path, and guesses their depth.

    Windows of someone who is not seen from the side stay as they are.
    """
    count, frames = windows.shape[:2]
    limbs = windows[:, :, _LIMBS[:2]]
    shoulders = limbs[..., :1, :3]
    arms = limbs[..., 1:, :3] - shoulders
    # The leader is the arm that moves more, or at each moment the one that reaches further.
    wrists = arms[..., 1, :2]
    busier, further = wrists.std(1, keepdims=True).sum(-1), np.abs(wrists[..., 0])
    leader = np.where(rng.random((count, 1, 1)) < 0.6, busier, further).argmax(-1)
    change = np.take_along_axis(arms, leader[..., None, None, None], 2) - arms
    change *= rng.uniform(0.5, 1, (count, 1, 1, 1, 1))
    guess = wander(rng, (count, frames, 2, 1), 3) * rng.uniform(0, 0.4, (count, 1, 2, 1))
    change[..., 2] = guess * [0.5, 1] * windows[..., 2:3].any((1, 2), keepdims=True)

    side_on = np.abs(np.diff(shoulders[..., 0, 0])).mean((1, 2)) < _SIDE_ON
    known = (limbs[..., 3] >= SEEN).all((2, 3)) & side_on[:, None]
    out = windows.copy()
    out[:, :, _LIMBS[:2, 1:], :3] += known[..., None, None, None] * change
    return out
