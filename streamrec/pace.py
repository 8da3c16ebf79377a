"""Choosing about so many moments a second from a stream of timestamps."""

import math

STEP_RATE = 15.0
"""Predictions a second for each person, and so the rate at which a camera's poses are needed."""


class Ticker:
    """Says yes `rate` times a second on average, or always if it is asked less often.

    >>> ticker = Ticker(15)
    >>> sum(ticker.due(i / 25) for i in range(250))
    151
    """

    def __init__(self, rate: float) -> None:
        self._period = 1 / rate
        self._next = -math.inf

    def due(self, t: float) -> bool:
        # A quarter period of slack keeps jitter from pushing a tick to the frame after.
        if t < self._next - self._period / 4:
            return False
        self._next = (t if t > self._next + self._period else self._next) + self._period
        return True
