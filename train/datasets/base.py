"""What a recipe's `[data]` table must provide."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from streamrec.model.file import Model
from streamrec.model.spec import InputSpec, Settings

from ..samples import Indices, Samples

Metrics = dict[str, Any]


@dataclass(frozen=True)
class Split:
    """An opened data set."""

    train: Samples
    test: Samples | None
    """Scored once, after the last epoch. It has the same labels as `train`."""
    subsets: Mapping[str, Indices] = field(default_factory=dict)
    """Parts of `test`, each scored as `top1_<name>`."""
    finish: Callable[[Model, Path], tuple[Model, Metrics]] | None = None
    """Given the trained model and the run's folder, returns the final model and more metrics."""


class Data(Settings, frozen=True, tag_field="kind"):
    """The settings of one kind of data. A subclass gives its `tag` and joins `recipe.AnyData`."""

    def open(self, folder: Path, window: InputSpec, start: Model | None) -> Split:
        """`start` is the model that training starts from, if the recipe names one."""
        raise NotImplementedError
