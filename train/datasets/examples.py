"""The folders that `streamrec teach` takes, for fine-tuning the whole network."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from numpy.random import Generator

from streamrec.backends.select import open_backend
from streamrec.errors import InputError
from streamrec.layouts import Floats
from streamrec.model.file import Model
from streamrec.model.spec import NONE, EventRule, InputSpec
from streamrec.recognize.features import features
from streamrec.teach.action import Action
from streamrec.teach.example import Example
from streamrec.teach.folder import read_examples
from streamrec.teach.teacher import actions_of, check_teachable
from streamrec.teach.windows import WindowMaker
from streamrec.view.words import printable

from ..samples import Indices
from .base import Data, Metrics, Split

_BATCH = 250


@dataclass(frozen=True, eq=False)
class _Windows:
    """Drawn once, since the model that names the background's windows cannot go to a worker."""

    labels: tuple[str, ...]
    poses: Floats
    targets: Indices

    def __len__(self) -> int:
        return len(self.targets)

    def batch(self, indices: Indices, rng: Generator | None) -> tuple[Floats, Indices]:
        return self.poses[indices, None], self.targets[indices]


class ExamplesData(Data, frozen=True, tag="examples"):
    windows: Annotated[int, msgspec.Meta(ge=_BATCH, le=500_000)] = 16_000
    """Varied windows of the examples and of other movements, which make one epoch."""
    hold_out: Annotated[float, msgspec.Meta(ge=0, le=0.5)] = 0.2
    """The share of each label's examples, rounded down, that is only tested on."""

    def open(self, folder: Path, window: InputSpec, start: Model | None) -> Split:
        if start is None:
            raise InputError('data.kind = "examples" needs start_from: a model file, or "default"')
        check_teachable(start)
        if start.taught:
            raise InputError("start from the model before it was taught, and give all the examples")
        examples = read_examples(folder, start.spec.labels, _warn)
        actions = actions_of(examples)
        taught = [action.label for action in actions]
        sided = [action.is_sided(actions) for action in actions]
        labels = tuple(dict.fromkeys([*start.spec.labels, *taught]))
        places = np.array([labels.index(label) for label in (NONE, *taught)])
        backend, rng = open_backend(start, "onnx"), np.random.default_rng(0)

        def drawn(some: Sequence[Example], count: int) -> _Windows:
            maker, poses, targets = WindowMaker(some, taught, sided, window.frames), [], []
            for _ in range(count // _BATCH):
                batch = maker.draw(_BATCH, rng)
                # Other movements keep the starting model's answer, and so it keeps its actions.
                other, named = batch.targets == 0, places[batch.targets]
                embeddings = backend.embed(features(batch.poses[other, None], window))
                named[other] = start.classifier.scores(embeddings).argmax(1)
                poses.append(batch.poses)
                targets.append(named)
            return _Windows(labels, np.concatenate(poses), np.concatenate(targets))

        def finish(model: Model, _: Path) -> tuple[Model, Metrics]:
            events = {action.label: _rule(action) for action in actions}
            spec = msgspec.structs.replace(model.spec, events=events | start.spec.events)
            return replace(model, spec=spec), {"examples": len(kept), "held_out": len(held_out)}

        kept, held_out = self._parted(examples)
        train = drawn(kept, self.windows)
        if all(example.label == NONE for example in held_out):
            return Split(train, None, finish=finish)
        test = drawn(held_out, max(self.windows // 8, _BATCH))
        subsets = {"taught": np.flatnonzero(np.isin(test.targets, places[1:]))}
        return Split(train, test, subsets, finish)

    def _parted(self, examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
        by_label = defaultdict(list)
        for example in examples:
            by_label[example.label].append(example)
        held_out = [
            example
            for each in by_label.values()
            for example in each[: int(len(each) * self.hold_out)]
        ]
        return [example for example in examples if example not in held_out], held_out


def _rule(action: Action) -> EventRule:
    """Without templates to match, a taught action must score higher, for longer."""
    lag = np.median([p.example.telling(p.start, p.end) for p in action.performances])
    return EventRule(start=0.9, hold_s=0.3, end=0.2, release_s=0.5, lag_s=round(float(lag), 2))


def _warn(line: str) -> None:
    print(f"streamrec: {printable(line)}", file=sys.stderr)
