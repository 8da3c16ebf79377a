"""Waiting for many inputs at once, on one thread."""

import math
import time
from collections.abc import Iterable
from itertools import zip_longest

import zmq

from streamrec.run.items import Input, Item

_FEWEST_FRAMES, _MOST_FRAMES = 64, 1024
"""To take in one round, shared among the inputs."""
_INTAKE_S = 0.15
_CROWD, _GATHER_S = 8, 0.01
"""With more inputs than this, frames gather for a moment, so that model calls are batched."""


class Inputs:
    def __init__(self, inputs: Iterable[Input]) -> None:
        self._inputs = list(inputs)
        self._read_at = -math.inf
        self._frames = _MOST_FRAMES

    def __len__(self) -> int:
        """How many have more to give."""
        return len(self._inputs)

    def wait(self, timeout_s: float) -> list[Input]:
        """Those that have news or are due."""
        inputs = self._inputs
        if len(inputs) > _CROWD and (early := self._read_at + _GATHER_S - time.monotonic()) > 0:
            time.sleep(early)
        wait = max(min(min(each.due for each in inputs) - time.monotonic(), timeout_s), 0)
        handles = [each.handle for each in inputs]
        readable = {}
        if polled := [(handle, zmq.POLLIN) for handle in handles if handle is not None]:
            readable = dict(zmq.zmq_poll(polled, math.ceil(wait * 1000)))
        elif wait:
            time.sleep(wait)
        now = time.monotonic()
        pairs = zip(inputs, handles, strict=True)
        return [each for each, handle in pairs if handle in readable or each.due <= now]

    def read(self, ready: list[Input]) -> list[Item]:
        """Their items, taking turns, so that frames of the same moment lie together."""
        self._read_at = now = time.monotonic()
        batches = [each.read(now, max(self._frames // len(ready), 1)) for each in ready]
        for each in ready:
            if each.done:
                each.close()
                self._inputs.remove(each)
        return [item for turn in zip_longest(*batches) for item in turn if item]

    def took(self, seconds: float) -> None:
        """How long the last round's frames took to enter their windows. Too long, and the next
        round takes fewer, which bounds the delay under overload on a machine of any speed."""
        frames = self._frames // 2 if seconds > _INTAKE_S else self._frames * 5 // 4
        self._frames = min(max(frames, _FEWEST_FRAMES), _MOST_FRAMES)

    def close(self) -> None:
        while self._inputs:
            self._inputs.pop().close()
