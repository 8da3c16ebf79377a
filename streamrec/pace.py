"""Timing: so many moments a second, a recording's own pace, and the wait before a retry."""

import math

STEP_RATE = 15.0
"""Predictions a second for each person, and so the rate at which a camera's poses are needed."""
SILENCE_S = 2.0
"""A camera or feed with nothing new for this long is offline."""

_LONGEST_PAUSE_S = 5.0
"""A longer gap in a recording is an outage or a jump of its clock, and is not sat out."""
_FIRST_DELAY_S, _LONGEST_DELAY_S, _HELD_S = 0.25, 4.0, 15.0


class Ticker:
    """Says yes `rate` times a second on average, or always if it is asked less often.

    >>> ticker = Ticker(15)
    >>> sum(ticker.due(i / 25) for i in range(250))
    150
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


class Pacer:
    """When each frame of a recording is due, on the clock of `now`.

    >>> pacer = Pacer(speed=2)
    >>> pacer.due(7.0, now=100.0), pacer.due(8.0, now=100.1)
    (100.0, 100.5)
    """

    def __init__(self, speed: float | None) -> None:
        """With no speed, every frame is due at once."""
        self._speed = speed
        self._last: tuple[float, float] | None = None

    def due(self, t: float, now: float) -> float:
        if self._speed is None:
            return now
        if not math.isfinite(t):
            return self._last[1] if self._last else now
        last_t, due = self._last or (t, now)
        due += min(max(t - last_t, 0), _LONGEST_PAUSE_S) / self._speed
        self._last = t, due
        return due


class Backoff:
    """How long to wait before another try: twice as long each time, until things have held.

    >>> backoff = Backoff()
    >>> [backoff.delay(now) for now in (0, 1, 2, 60)]
    [0.25, 0.5, 1.0, 0.25]
    """

    def __init__(self) -> None:
        self._delay, self._retry_at = 0.0, -math.inf

    def delay(self, now: float) -> float:
        held = now - self._retry_at > _HELD_S
        self._delay = _FIRST_DELAY_S if held else min(self._delay * 2, _LONGEST_DELAY_S)
        self._retry_at = now + self._delay
        return self._delay
