"""Windows to scores: features, the back end, the classifier, and what cannot be."""

import numpy as np
from numpy.typing import NDArray

from streamrec.backends.base import Backend
from streamrec.errors import ModelError
from streamrec.layouts import BODY_13, Floats, convert
from streamrec.model.file import Model
from streamrec.model.spec import NONE
from streamrec.model.taught import Taught
from streamrec.recognize.features import features, torso_length
from streamrec.skeleton import SEEN

_KNEES = list(BODY_13.indices("left_knee", "right_knee"))
_CLEARLY_SEEN = 0.5
"""MediaPipe sometimes squeezes legs into a picture that has none, with less confidence."""
_LEGS_SHOWN = 0.5
"""The share of a person's frames in which a knee must show, for actions that need legs."""
_STILL = 0.04
"""In torso lengths: a body is still if no joint's standard deviation is larger."""


class Scorer:
    def __init__(self, model: Model, backend: Backend) -> None:
        self._model, self._backend = model, backend
        labels = model.spec.labels
        self._none = labels.index(NONE) if NONE in labels else None
        self._needs_legs = np.array([model.spec.rule(label).needs_legs for label in labels])

    def scores(self, windows: Floats) -> Floats:
        """Poses (windows, bodies, frames, joints, 4) to probabilities (windows, labels).

        They are as long as `Model.window` says.
        What a still or legless body cannot be doing scores 0, and `none` takes its share.
        """
        spec, taught = self._model.spec.input, self._model.taught
        whole, windows = windows, windows[:, :, -spec.frames :]
        scores = self._model.classifier.scores(self._backend.embed(features(windows, spec)))
        if not np.isfinite(scores).all():
            raise ModelError(f"the {self._backend.name} back end gave scores that are not numbers")
        if taught:
            scores = taught.rescored(scores, whole[:, 0], self._model.spec.labels.index(NONE))
        bodies = convert(windows, spec.skeleton, BODY_13)
        seen = bodies[..., 3] >= SEEN
        knees = (bodies[..., _KNEES, 3] >= _CLEARLY_SEEN).any(-1)
        legless = knees.sum((1, 2)) < _LEGS_SHOWN * seen.any(-1).sum((1, 2))
        still = _is_still(bodies)
        ruled_out = still[:, None] | (legless[:, None] & self._needs_legs)
        if isinstance(taught, Taught) and still.any():
            # A taught action may hold a pose for longer than the network's window.
            ruled_out[:, taught.labels] = _is_still(whole)[:, None]
        scores[ruled_out] = 0
        if self._none is not None:
            scores[:, self._none] += np.maximum(1 - scores.sum(1), 0)
        return scores


def _is_still(bodies: Floats) -> NDArray[np.bool_]:
    """(windows,): whether no joint of any body moves."""
    seen = (bodies[..., 3] >= SEEN).astype(np.float32)
    weights = seen / np.maximum(seen.sum(-2, keepdims=True), 1)
    offsets = bodies[..., :3] - (bodies[..., :3] * weights[..., None]).sum(-3, keepdims=True)
    variance = (np.einsum("...c,...c->...", offsets, offsets) * weights).sum(-2)
    return np.asarray((np.sqrt(variance.max(-1)) <= _STILL * torso_length(bodies)).all(1))
