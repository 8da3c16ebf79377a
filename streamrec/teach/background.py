"""Everything else that people do, as a mixture of Gaussians over short motions.

Teaching draws its negatives from it. `train/background.py` fits it.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.random import Generator

from streamrec.layouts import BODY_13, Floats
from streamrec.model.file import default_model_path
from streamrec.skeleton import Seconds

FRAMES, RATE = 40, 15.0
SECONDS = (FRAMES - 1) / RATE


@dataclass(frozen=True, eq=False)
class Background:
    """Motions are in torso lengths. They face +z, and the shoulders' mean place is the origin."""

    basis: Floats
    """(components, frames x joints x 3)."""
    means: Floats
    """(clusters, components)."""
    spreads: Floats
    """(clusters, rank, components): each cluster's main axes, one standard deviation long."""
    shares: Floats
    """(clusters,)."""

    @classmethod
    def load(cls, path: Path | None = None) -> Background:
        arrays = safetensors.numpy.load_file(
            path or default_model_path().with_name("background.safetensors")
        )
        return cls(**{name: array.astype(np.float32) for name, array in arrays.items()})

    def save(self, path: Path) -> None:
        arrays = {name: np.ascontiguousarray(a, np.float16) for name, a in vars(self).items()}
        path.write_bytes(safetensors.numpy.save(arrays, {"format": "1"}))

    def draw(self, at: Seconds, rng: Generator) -> Floats:
        """Joints (windows, frames, 13, 3) at `at` (windows, frames), in seconds up to 0."""
        count = len(at)
        odds = np.cumsum(self.shares)
        clusters = odds.searchsorted(rng.uniform(0, odds[-1], count))
        amounts = rng.standard_normal((count, 1, self.spreads.shape[1]), np.float32)
        codes = self.means[clusters] + (amounts @ self.spreads[clusters])[:, 0]
        motions = (codes @ self.basis).reshape(count, FRAMES, 3 * len(BODY_13.joints))
        # Further back than a motion reaches, it runs to and fro.
        place = (np.abs(-at % (2 * SECONDS) - SECONDS) * RATE).astype(np.float32)
        blend = np.maximum(1 - np.abs(place[..., None] - np.arange(FRAMES, dtype=np.float32)), 0)
        joints: Floats = (blend @ motions).reshape(*at.shape, len(BODY_13.joints), 3)
        return joints
