"""Fits a trained model's temperature and event thresholds on people whom it never trained on."""

from dataclasses import replace

import msgspec
import numpy as np
from scipy.optimize import minimize_scalar

from streamrec.backends.select import open_backend
from streamrec.layouts import Floats
from streamrec.model.classifier import Classifier
from streamrec.model.file import Model
from streamrec.model.spec import NONE, EventRule
from streamrec.recognize.features import features

from .takes import ARM_ACTIONS, REPEATED
from .windows import StreamWindows

_BATCH = 256
_STARTS = np.arange(0.6, 0.91, 0.05).round(2)
_FALSE_SHARE = 0.001
"""A label starts at the lowest score that at most this share of windows reach, in takes without
that action."""
_START_RANGES = {
    # Scores flicker on a body that is doubled up or down.
    **dict.fromkeys(["bend", "fall"], (0.6, 0.9)),
    # The validation people show few of the glitches that look like these.
    **dict.fromkeys(["clap", "kick", "run", "jumping_jacks"], (0.85, 0.9)),
    # They do trace shapes in the air, and a threshold above those would make real waves late.
    "wave": (0.75, 0.75),
}
"""But within these bounds, and otherwise from 0.75 to 0.9."""
_HOLDS_S = {
    # A sensor's glitches look like these.
    "clap": 0.26,
    "kick": 0.26,
    "punch": 0.32,
    "run": 0.32,
    "jumping_jacks": 0.45,
    # A bend passes through these, on the way down or up.
    "squat": 0.32,
    "sit_down": 0.32,
    "stand_up": 0.45,
}
"""The rest must last 0.19 s."""
_LAGS_S = {"squat": 1.2, "sit_down": 1.2, "stand_up": 0.7, "bend": 0.7, "throw": 0.8, "fall": 1.0}
"""How far into these actions their label is first taught. For the rest it is about 0.5 s."""


def calibrated(model: Model, validation: StreamWindows) -> Model:
    backend, rng, batches = open_backend(model, "onnx"), np.random.default_rng(0), []
    for _ in range(len(validation) // _BATCH):
        windows, targets, holds = validation.draw(_BATCH, rng)
        batches.append((backend.embed(features(windows, model.spec.input)), targets, holds))
    embeddings, targets, holds = map(np.concatenate, zip(*batches, strict=True))

    def cooled(temperature: float) -> Classifier:
        factor = np.float32(1 / temperature)
        return Classifier(model.classifier.weight * factor, model.classifier.bias * factor)

    def surprise(temperature: float) -> float:
        right = cooled(temperature).scores(embeddings)[np.arange(len(targets)), targets]
        return float(-np.log(right + 1e-9).mean())

    temperature = float(minimize_scalar(surprise, bounds=(0.2, 5)).x)
    classifier = cooled(temperature)
    scores = classifier.scores(embeddings)
    rules = {
        label: _rule(label, scores[~holds[:, i], i])
        for i, label in enumerate(model.spec.labels)
        if label != NONE
    }
    provenance = model.spec.provenance | {"temperature": round(temperature, 3)}
    spec = msgspec.structs.replace(model.spec, events=rules, provenance=provenance)
    return replace(model, spec=spec, classifier=classifier)


def _rule(label: str, scores_when_absent: Floats) -> EventRule:
    least = float(np.quantile(scores_when_absent, 1 - _FALSE_SHARE))
    safe = _STARTS[least <= _STARTS].min(initial=1)
    return EventRule(
        start=float(np.clip(safe, *_START_RANGES.get(label, (0.75, 0.9)))),
        hold_s=_HOLDS_S.get(label, 0.19),
        # Repetitions without a pause are one event.
        release_s=0.7 if label in (*REPEATED, "punch", "jump", "squat") else 0.45,
        lag_s=_LAGS_S.get(label, 0.5),
        needs_legs=label not in ARM_ACTIONS,
    )
