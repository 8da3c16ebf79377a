"""Trains networks of one hidden layer, in NumPy. Each never sees one fold of the examples.

So each can be tested on its fold, and their mean is steadier than any one of them.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from streamrec.layouts import Floats
from streamrec.model.classifier import softmax
from streamrec.teach.windows import Indices

FOLDS = 5
_HIDDEN, _BATCH, _EPOCHS = 48, 256, 9
_RATE, _DECAY, _DROPOUT = 0.004, 0.05, 0.2


@dataclass(frozen=True, eq=False)
class Networks:
    hidden_weight: Floats
    """(description, folds, hidden)."""
    hidden_bias: Floats
    weight: Floats
    """(folds, hidden, outputs)."""
    bias: Floats

    def mean(self, folds: slice) -> tuple[Floats, Floats, Floats, Floats]:
        """The four arrays of one wider network, which gives these folds' mean logits."""
        weight = self.weight[folds]
        return (
            self.hidden_weight[:, folds].reshape(len(self.hidden_weight), -1),
            self.hidden_bias[folds].ravel(),
            np.concatenate(list(weight)) / np.float32(len(weight)),
            self.bias[folds].mean(0),
        )


def fit(rows: Floats, targets: Indices, outputs: int, folds: Indices, rng: Generator) -> Networks:
    """A row is kept from the network that `folds` names, if it names one.

    The logits are as if all targets were equally common, so their differences are likelihood
    ratios, whatever the number of actions.
    """
    mean, spread = rows.mean(0), rows.std(0)
    scale = 1 / (spread + 0.1 * spread.mean())
    rows = (rows - mean) * scale
    size = rows.shape[1]
    first = rng.standard_normal((size, FOLDS * _HIDDEN), np.float32) * (0.5 / size**0.5)
    second = rng.standard_normal((FOLDS, _HIDDEN, outputs), np.float32) * (0.5 / _HIDDEN**0.5)
    first_bias = np.zeros(FOLDS * _HIDDEN, np.float32)
    second_bias = np.zeros((FOLDS, 1, outputs), np.float32)
    optimizer = _AdamW([first, first_bias, second, second_bias])
    truth = np.eye(outputs, dtype=np.float32)
    for done in np.linspace(0, 1, _EPOCHS * len(rows) // _BATCH).tolist():
        batch = rng.integers(len(rows), size=_BATCH)
        inputs = rows[batch] * (rng.random((_BATCH, size), np.float32) > _DROPOUT) / (1 - _DROPOUT)
        hidden = np.maximum(inputs @ first + first_bias, 0)
        hidden = hidden.reshape(_BATCH, FOLDS, _HIDDEN).swapaxes(0, 1)
        errors = softmax(hidden @ second + second_bias) - truth[targets[batch]]
        errors *= (folds[batch] != np.arange(FOLDS)[:, None])[..., None]
        errors[np.abs(errors) < 1e-6] = 0  # Subnormal numbers would slow every product.
        back = ((errors @ second.mT) * (hidden > 0)).swapaxes(0, 1).reshape(_BATCH, -1)
        gradients = [inputs.T @ back, back.sum(0), hidden.mT @ errors, errors.sum(1, keepdims=True)]
        optimizer.step(gradients, _RATE * min(10 * done + 0.01, 1 - done))
    second_bias -= np.log(np.bincount(targets, minlength=outputs) + _BATCH / 8)
    first *= scale[:, None]
    first_bias -= mean @ first
    return Networks(
        first.reshape(size, FOLDS, -1), first_bias.reshape(FOLDS, -1), second, second_bias[:, 0]
    )


class _AdamW:
    def __init__(self, parameters: list[Floats]) -> None:
        self._state = [(p, np.zeros_like(p), np.zeros_like(p)) for p in parameters]

    def step(self, gradients: list[Floats], rate: float) -> None:
        for (parameter, mean, square), gradient in zip(self._state, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (np.square(gradient) - square)
            parameter *= 1 - rate * _DECAY
            parameter -= rate * mean / (np.sqrt(square) + 1e-6)
