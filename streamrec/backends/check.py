"""The check that a GPU back end must pass before it is used."""

import numpy as np

from streamrec.backends.base import Backend
from streamrec.errors import ModelError
from streamrec.layouts import Floats
from streamrec.model.spec import InputSpec
from streamrec.recognize.features import features

TOLERANCE = 0.02
"""Of an embedding's length. fp16 rounding is well below it, and a wrong layer far above."""
_COUNTS = (1, 3, 20)
"""One batch for each padded size."""


def sample_features(spec: InputSpec, count: int) -> Floats:
    """Of made-up bodies in motion. Plain noise would be far outside what a model knows."""
    random = np.random.default_rng(count)
    bodies, joints, frames, _ = spec.shape
    poses = random.normal(0, 0.3, (count, bodies, 1, joints, 4))
    poses = poses + random.normal(0, 0.02, (count, bodies, frames, joints, 4)).cumsum(2)
    poses[..., 3] = 1
    return features(poses.astype(np.float32), spec)


def check(backend: Backend, reference: Backend, spec: InputSpec) -> None:
    """Raises `ModelError` unless the two give the same embeddings."""
    for count in _COUNTS:
        sample = sample_features(spec, count)
        found, expected = backend.embed(sample), reference.embed(sample)
        errors = np.linalg.norm(found - expected, axis=1)
        error = (errors / (np.linalg.norm(expected, axis=1) + 1e-6)).max()
        if not error <= TOLERANCE:
            raise ModelError(f"its output differs from the reference by {error:.1%}")
