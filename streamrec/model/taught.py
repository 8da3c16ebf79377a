"""Taught actions, in NumPy. They take probability from the others only when they are seen."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamrec.layouts import BODY_13, Floats
from streamrec.model.classifier import softmax
from streamrec.model.paths import FRAMES, TEMPLATE_POINTS, Paths, mismatch

UNMATCHED = 0.4
"""The most that an action scores without matching an example: enough to keep its event going, and
too little to start one."""
_STEEPNESS = 15
_NEGLIGIBLE = 1e-3


@dataclass(frozen=True, eq=False)
class Taught:
    """Two opinions. Small networks say which action it is, and templates whether it is one at all.

    Networks alone take anything new for the nearest action. Templates alone confuse similar ones.
    """

    labels: NDArray[np.int64]
    """(actions,): each one's place in the model's labels."""
    hidden_weight: Floats
    """(description, hidden)."""
    hidden_bias: Floats
    weight: Floats
    """(hidden, 1 + actions). The first output is for everything else."""
    bias: Floats
    templates: Floats
    """(actions, templates, points, numbers)."""
    tolerances: Floats
    """(actions,): the mismatch at which a match counts half."""

    def rescored(self, scores: Floats, windows: Floats, none: int) -> Floats:
        """The classifier's `scores` (windows, labels), less what the taught actions take."""
        paths = Paths(windows)
        hidden = np.maximum(paths.description() @ self.hidden_weight + self.hidden_bias, 0)
        shares = softmax(hidden @ self.weight + self.bias)[:, 1:]
        shares[shares < _NEGLIGIBLE] = 0
        if len(likely := np.flatnonzero(shares.any(0))):
            templates = self.templates[likely]
            each = mismatch(templates.reshape(-1, *templates.shape[2:]), paths.course())
            ratio = each.reshape(-1, *templates.shape[:2]).min(-1) / self.tolerances[likely]
            match = (1 + np.tanh(_STEEPNESS / 2 * (1 - ratio))) / 2
            # Without a match, nothing is taken from an action that the classifier recognizes.
            shares[:, likely] *= match + (1 - match) * UNMATCHED * scores[:, none, None]
        out: Floats = scores * np.maximum(1 - shares.sum(1, keepdims=True), 0)
        out[:, self.labels] += shares
        return out

    def fits(self, labels: int) -> bool:
        """Whether arrays from a file give sound scores for so many labels."""
        window = np.ones((1, FRAMES, len(BODY_13.joints), 4), np.float32)
        actions, numbers = len(self.labels), Paths(window).course().shape[1]
        if self.templates.shape[:1] + self.templates.shape[2:] != (
            actions,
            TEMPLATE_POINTS,
            numbers,
        ):
            return False
        shaped = self.weight.shape[1:] == (1 + actions,) and self.tolerances.shape == (actions,)
        bounded = all(part.size and np.abs(part).max() < 1e6 for part in vars(self).values())
        if not (shaped and bounded and self.tolerances.min() > 0):
            return False
        return self.rescored(np.ones((1, labels), np.float32), window, 0).shape == (1, labels)
