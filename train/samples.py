"""What the training loop asks of a data set."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from streamrec.layouts import Floats

Indices = NDArray[np.int64]


class Samples(Protocol):
    """Labelled windows, made a whole batch at a time."""

    @property
    def labels(self) -> tuple[str, ...]: ...

    def __len__(self) -> int:
        """How many windows make one epoch."""
        ...

    def batch(self, indices: Indices, rng: np.random.Generator | None) -> tuple[Floats, Indices]:
        """Poses (windows, bodies, frames, joints, 4), and each one's index in `labels`.

        With `rng` they are augmented, using no other randomness. Without it they are not.
        """
        ...
