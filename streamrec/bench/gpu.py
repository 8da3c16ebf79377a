"""The GPU back ends against eager torch in fp32 on the same GPU. Both copies are included."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from time import perf_counter

import torch

from streamrec.backends.check import sample_features
from streamrec.backends.cuda import SIZES
from streamrec.backends.select import open_backend
from streamrec.bench.report import Row, compared
from streamrec.bench.timing import Measure, race
from streamrec.layouts import Floats
from streamrec.model.export import to_network
from streamrec.model.file import Model


def gpu_rows(model: Model, backends: Sequence[str], seconds: float) -> Iterator[Row]:
    embeds: dict[str, Callable[[Floats], object]] = {
        name: open_backend(model, name).embed for name in backends
    }
    network = to_network(model.spec, model.weights).cuda()
    embeds["eager"] = lambda features: network(torch.from_numpy(features).cuda()).cpu().numpy()
    for windows in (1, SIZES[-1], 10 * SIZES[-1]):
        sample = sample_features(model.spec.input, windows)
        with torch.no_grad():
            calls = {name: partial(embed, sample) for name, embed in embeds.items()}
            durations = race(calls, seconds, perf_counter)
        for name in backends:
            measure = Measure.of(durations[name])
            yield compared(
                f"{name}, {windows:,} window{'s' * (windows > 1)}",
                measure,
                "eager fp32",
                Measure.of(durations["eager"]),
                f"{1000 * windows / measure.median:,.0f} windows/s, {torch.cuda.get_device_name()}",
            )
