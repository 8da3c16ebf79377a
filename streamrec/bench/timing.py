"""Timing calls against each other."""

import sys
from collections.abc import Callable, Mapping, Sequence
from time import perf_counter, process_time

import numpy as np
from msgspec import Struct

_ROUNDS = 10

cpu_clock = perf_counter if sys.platform == "win32" else process_time
"""Processor time, which other programs distort less. Windows counts it too coarsely."""


class Measure(Struct, frozen=True):
    """The median and the 99th percentile of so many samples."""

    median: float
    p99: float
    unit: str
    samples: int

    @classmethod
    def of(cls, samples: Sequence[float], unit: str = "ms", block: int = 1) -> Measure:
        """With `block`, the median is of means of so many samples, lest it miss periodic work."""
        values = np.asarray(samples, float)
        block = min(block, len(values))
        means = values[: len(values) // block * block].reshape(-1, block).mean(1)
        return cls(float(np.median(means)), float(np.percentile(values, 99)), unit, len(values))

    def per(self, count: float) -> Measure:
        return Measure(self.median / count, self.p99 / count, self.unit, self.samples)


def race[Name](
    calls: Mapping[Name, Callable[[], object]],
    seconds: float,
    clock: Callable[[], float] = cpu_clock,
) -> dict[Name, list[float]]:
    """Each call's durations in ms, over about `seconds` apiece.

    They take turns, so that a change in the machine's load or clock falls on all alike. The first
    call of a turn refills the processor's caches, and is not counted.
    """
    durations: dict[Name, list[float]] = {name: [] for name in calls}
    for _ in range(_ROUNDS):
        for name, call in calls.items():
            call()
            now = clock()
            end = now + seconds / _ROUNDS
            while now < end:
                start = clock()
                call()
                now = clock()
                durations[name].append(1000 * (now - start))
    return durations
