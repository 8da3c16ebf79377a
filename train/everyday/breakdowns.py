"""What an estimator gives when it loses its grip: poses that spin, swell and come apart.

A network that has never seen these takes them for its most violent actions.
Windows are `BODY_13`, (windows, frames, 13, 4), in torso lengths.
"""

import numpy as np
from numpy.random import Generator

from streamrec.augment import ANKLES, HEAD, rotation, wander
from streamrec.layouts import Floats
from streamrec.skeleton import SEEN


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


def lowness(windows: Floats) -> Floats:
    """(windows, frames): 0 for someone upright, and 1 for someone on the floor."""
    height = windows[:, :, HEAD, 1] - windows[:, :, ANKLES, 1].mean(-1)
    known = windows[:, :, [HEAD, *np.r_[ANKLES]], 3].min(-1) >= SEEN
    low: Floats = np.clip(2 - height, 0, 1) * known
    return low
