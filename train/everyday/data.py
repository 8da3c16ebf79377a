"""The `everyday` kind of data, on which the default model trains."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta

from streamrec.errors import InputError
from streamrec.model.file import Model
from streamrec.model.spec import InputSpec

from ..datasets.base import Data, Metrics, Split


class EverydayData(Data, frozen=True, tag="everyday"):
    """People are named by set and subject, as in `kard-6`. `*` matches anything."""

    validation: tuple[str, ...]
    """Never trained on. They fit the temperature and the event thresholds."""
    left_out: tuple[str, ...] = ()
    """Not used at all, so that the model can be measured on them."""
    windows: Annotated[int, Meta(ge=2, le=10**8)] = 20_000
    """In one epoch."""
    validation_windows: Annotated[int, Meta(ge=256, le=10**6)] = 20_000
    synthetic: Annotated[int, Meta(ge=1, le=1000)] = 60
    """Each unit adds about 130 synthetic takes."""

    def open(self, folder: Path, window: InputSpec, start: Model | None) -> Split:
        # Only this kind of data needs MediaPipe.
        from .calibration import calibrated
        from .sets import cleared_takes
        from .synthesis import with_synthetic
        from .windows import StreamWindows

        if (window.layout, window.bodies) != ("body-13", 1):
            raise InputError("everyday data needs input.layout = body-13 and input.bodies = 1")
        takes = [take for take in cleared_takes(folder) if not among(take.person, self.left_out)]
        trained = [take for take in takes if not among(take.person, self.validation)]
        held = [take for take in takes if among(take.person, self.validation)]
        if not (trained and held):
            raise InputError("data.validation must name some of the people, as in kard-7")

        def finish(model: Model, out: Path) -> tuple[Model, Metrics]:
            others = with_synthetic(held, 1 + self.synthetic // 6, np.random.default_rng(1))
            return calibrated(model, StreamWindows(others, window, self.validation_windows)), {}

        trained = with_synthetic(trained, self.synthetic, np.random.default_rng(0))
        return Split(StreamWindows(trained, window, self.windows), None, finish=finish)


def among(person: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(person, pattern) for pattern in patterns)
