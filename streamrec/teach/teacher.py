"""From a model and examples to a model that also knows their actions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from streamrec.backends.select import open_backend
from streamrec.errors import InputError, ModelError
from streamrec.layouts import BODY_13, Floats
from streamrec.model.classifier import Classifier
from streamrec.model.file import Model
from streamrec.model.spec import NONE, EventRule
from streamrec.model.taught import Taught
from streamrec.recognize.recognizer import Recognizer
from streamrec.recognize.results import Event
from streamrec.sources.solo import solo_frames
from streamrec.teach.action import LEAST_MISMATCH, Action
from streamrec.teach.example import Example, pack_examples, unpack_examples
from streamrec.teach.fit import FOLDS, fit
from streamrec.teach.moments import MomentMaker
from streamrec.teach.report import Outcome
from streamrec.teach.windows import NOBODY, Indices

MAX_ACTIONS = 50
_BATCH, _BATCHES = 250, 30
_THRESHOLD, _ALONE, _LENIENCE, _LOWEST = 4.35, 0.6, 2.0, 2.8
"""In log-odds: the threshold, its rise for a lone action, its fall with mismatch, and its floor."""
_NAMED_AT = 0.7
"""The share of a performance after which its score rises, where no held-out example shows it."""
_NEVER = -1e4
"""The classifier's bias for a label that only the taught networks give."""


def check_teachable(model: Model) -> None:
    if not model.teachable:
        raise ModelError(
            "this model cannot be taught: it needs the default model's kind of window and a "
            f"'{NONE}' label. Leave out --model, or use 'streamrec train'"
        )


def teach(
    base: Model, examples: Sequence[Example], *, only: bool = False, seed: int = 0
) -> tuple[Model, list[Outcome]]:
    """What `base` was taught before is taught again, but for actions that have new examples.

    With `only`, the new model knows nothing but the examples' actions.
    """
    check_teachable(base)
    if not only:
        renewed = {example.label for example in examples} - {NONE}
        earlier = unpack_examples(base.examples)
        examples = [*(e for e in earlier if e.label not in renewed), *examples]
    actions = actions_of(examples)
    sided = [action.is_sided(actions) for action in actions]
    folds, rng = _folds(examples), np.random.default_rng(seed)

    maker = MomentMaker(examples, actions, sided)
    batches = [maker.moments(_BATCH, rng) for _ in range(_BATCHES + 2 * len(actions))]
    rows, targets, owners = map(np.concatenate, zip(*batches, strict=True))
    outputs = 1 + sum(action.phases for action in actions)
    networks = fit(rows, targets, outputs, np.where(owners == NOBODY, NOBODY, folds[owners]), rng)

    model = _with_labels(base, dict.fromkeys(actions, 0), only)
    places = np.array([model.spec.labels.index(action.label) for action in actions])

    def using(chosen: slice, left_out: set[int]) -> Model:
        templates = [a.templates(side, left_out) for a, side in zip(actions, sided, strict=True)]
        usual = np.array([action.usual_mismatch(left_out) for action in actions], np.float32)
        taught = Taught(
            places,
            np.array([action.phases for action in actions]),
            np.array([action.seconds for action in actions], np.float32),
            np.array([action.lasts for action in actions]),
            *networks.mean(chosen),
            _thresholds(usual),
            np.concatenate(templates),
            np.repeat(np.arange(len(actions)), [len(each) for each in templates]),
            usual,
        )
        return replace(model, taught=taught)

    backend, starts = open_backend(base, "onnx"), {}
    for fold in range(FOLDS):
        held_out = set(np.flatnonzero(folds == fold).tolist())
        recognizer = Recognizer(using(slice(fold, fold + 1), held_out), backend)
        for i in held_out:
            starts[i] = _starts(recognizer, examples[i])
    labels = frozenset(action.label for action in actions)
    raised = {i: labels & {event.label for event in events} for i, events in starts.items()}
    outcomes = [Outcome(example, raised.get(i)) for i, example in enumerate(examples)]
    lags = {action: _lag(action, starts) for action in actions}
    spec, taught = _with_labels(base, lags, only).spec, using(slice(None), set())
    return replace(taught, spec=spec, examples=pack_examples(examples)), outcomes


def actions_of(examples: Sequence[Example]) -> list[Action]:
    labels = sorted({example.label for example in examples} - {NONE})
    if not 0 < len(labels) <= MAX_ACTIONS:
        raise InputError(f"{len(labels)} actions to teach: give 1 to {MAX_ACTIONS}")
    return [Action(label, examples) for label in labels]


def _rule(action: Action, lag_s: float) -> EventRule:
    release_s = 0.5 if action.lasts else 0.3
    return EventRule(start=0.5, hold_s=0.05, end=0.2, release_s=release_s, lag_s=round(lag_s, 2))


def _thresholds(usual_mismatches: Floats) -> Floats:
    """In log-odds. Where the examples differ much, other people's performances will too.

    With few actions, no rival claims the movements that are only similar.
    """
    strictest = _THRESHOLD + _ALONE / len(usual_mismatches)
    lowered = strictest - _LENIENCE * (usual_mismatches - LEAST_MISMATCH)
    return np.maximum(lowered, np.float32(_LOWEST))


def _folds(examples: Sequence[Example]) -> Indices:
    """The network from which each example is kept. A label's only example is kept from none."""
    totals, so_far = Counter(example.label for example in examples), Counter[str]()
    folds = []
    for label in (example.label for example in examples):
        folds.append(so_far[label] % FOLDS if totals[label] > 1 or label == NONE else NOBODY)
        so_far[label] += 1
    return np.array(folds)


def _with_labels(base: Model, lags: Mapping[Action, float], only: bool) -> Model:
    """Adds the actions of `lags`. Each gets a row of the classifier, so that none is special."""
    kept = (NONE,) if only else base.spec.labels
    taught = [action.label for action in lags]
    labels = tuple(dict.fromkeys([*kept, *taught]))
    weight = np.zeros((len(labels), base.classifier.weight.shape[1]), np.float32)
    bias = np.full(len(labels), _NEVER, np.float32)
    rows = [base.spec.labels.index(label) for label in kept]
    weight[: len(kept)], bias[: len(kept)] = (
        base.classifier.weight[rows],
        base.classifier.bias[rows],
    )
    # A built-in action that is given examples keeps its rule, which its own scores need.
    built_in = [label for label, value in zip(labels, bias, strict=True) if value != _NEVER]
    events = {action.label: _rule(action, lag_s) for action, lag_s in lags.items()}
    events |= {label: base.spec.rule(label) for label in built_in if label != NONE}
    provenance = base.spec.provenance | {"taught": taught}
    spec = msgspec.structs.replace(base.spec, labels=labels, events=events, provenance=provenance)
    return Model(spec, Classifier(weight, bias), base.weights, base.graph)


def _starts(recognizer: Recognizer, example: Example) -> list[Event]:
    frames = solo_frames(example.times, BODY_13, example.poses)
    results = [result for frame in frames for result in recognizer.push(frame)]
    recognizer.end()
    return [result for result in results if isinstance(result, Event) and result.phase == "start"]


def _lag(action: Action, starts: Mapping[int, Sequence[Event]]) -> float:
    """How far into its held-out performances the score rose, given events with no lag."""
    lags = []
    for performance in action.performances:
        own = [event for event in starts.get(performance.owner, ()) if event.label == action.label]
        rises = [event.start_t - performance.start for event in own]
        lags += [rise for rise in rises if 0 < rise < performance.seconds + 1][:1]
    return min(float(np.median(lags or [_NAMED_AT * action.seconds])), action.seconds + 1)
