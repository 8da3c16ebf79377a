"""The last layer, in NumPy, so that it can be replaced without torch."""

from dataclasses import dataclass

import numpy as np

from streamrec.layouts import Floats


@dataclass(frozen=True, eq=False)
class Classifier:
    """Linear, with the calibrating temperature folded in."""

    weight: Floats
    """(labels, embedding)."""
    bias: Floats
    """(labels,)."""

    def scores(self, embeddings: Floats) -> Floats:
        """(windows, embedding) to probabilities (windows, labels)."""
        return softmax(embeddings @ self.weight.T + self.bias)


def softmax(logits: Floats) -> Floats:
    odds: Floats = np.exp(logits - logits.max(-1, keepdims=True))
    odds /= odds.sum(-1, keepdims=True)
    return odds
