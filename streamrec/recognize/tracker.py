"""Keeps one small number with each person of a source."""

import itertools
from collections.abc import Sequence

import numpy as np

from streamrec.layouts import Floats
from streamrec.recognize.features import torso_length

_PATIENCE_S = 1.0


class Tracker:
    def __init__(self) -> None:
        self._tracks: dict[int, tuple[float, Floats]] = {}
        self._numbers = itertools.count(1)

    def expire(self, t: float) -> list[int]:
        """Forgets, and returns, the people who have been out of sight too long at `t`."""
        lost = [person for person, (seen, _) in self._tracks.items() if t - seen > _PATIENCE_S]
        for person in lost:
            del self._tracks[person]
        return lost

    def update(self, t: float, bodies: Floats, ids: Sequence[int] | None) -> list[int | None]:
        """The person for each `BODY_13` pose (people, 13, 4); None for one that is nobody."""
        people: list[int | None] = []
        for body, size in zip(bodies, torso_length(bodies[:, None]), strict=True):
            if size == 0:
                people.append(None)
                continue
            distances = {
                person: float(np.median(np.abs(body - last)[:, :2].sum(1)))
                for person, (_, last) in self._tracks.items()
                if person not in people
            }
            person = min(distances, key=distances.__getitem__, default=None)
            if person is None or distances[person] > 2 * size:
                person = next(self._numbers)
            self._tracks[person] = t, body
            people.append(person)
        return people

    def reset(self) -> None:
        """Forgets everyone. Their numbers are not given out again soon."""
        self._tracks.clear()
