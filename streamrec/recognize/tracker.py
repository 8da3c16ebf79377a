"""Keeps one small number with each person of a source."""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import repeat
from math import dist

from streamrec.layouts import Floats
from streamrec.recognize.body import Body, Crowd
from streamrec.recognize.matching import cheapest_matching
from streamrec.recognize.track import Track
from streamrec.skeleton import MAX_PEOPLE

PATIENCE_S, HIDDEN_PATIENCE_S = 1.5, 2.5
"""How long someone keeps their number out of sight; and out of sight behind another person."""
_MAX_TRACKS = 2 * MAX_PEOPLE
# Two poses this near, in torso lengths, are one person; one this near someone is nobody new.
_DOUBLE, _ECHO = 0.15, 0.45
_CLEAR_FIT, _ANY_FIT = 15.5, 1000.0
_NEAREST = 6
# Numbers go round from 1 to 99. More are added when too few are waiting their turn.
_NUMBERS, _WAITING = 99, 32


class Tracker:
    """Matches poses to people by place, motion, posture and build, in any unit.

    Call `expire` and then `update` for each frame.
    """

    def __init__(self) -> None:
        self._tracks: dict[int, Track] = {}
        self._free = deque(range(1, _NUMBERS + 1))
        self._crowd = Crowd(())

    def expire(self, t: float) -> list[int]:
        """Forgets, and returns, the people who have been out of sight too long at `t`."""
        tracks = self._tracks
        lost = [
            person
            for person, track in tracks.items()
            if t - track.t > PATIENCE_S
            and (t - track.t > HIDDEN_PATIENCE_S or not track.may_be_hidden())
        ]
        if len(tracks) - len(lost) > _MAX_TRACKS:
            lost = sorted(tracks, key=lambda person: tracks[person].t)[:-_MAX_TRACKS]
        for person in lost:
            del tracks[person]
            self._free.append(person)
        return lost

    def update(self, t: float, bodies: Floats, ids: Sequence[int] | None) -> list[int | None]:
        """The person for each `BODY_13` pose (people, 13, 4).

        None is for a pose that is nobody, or a second detection of someone.
        """
        listed = list(map(Body, bodies.tolist(), ids or repeat(None), strict=False))
        crowd = Crowd([body for body in listed if body.size > 0])
        if len(crowd.bodies) > 1:
            crowd = _without_doubles(crowd)
        people = self._match(t, crowd)
        for body, person in people.items():
            self._tracks[person].follow(t, body, crowd)
        if len(people) < len(crowd.bodies):
            for body in sorted(crowd.bodies, key=listed.index):
                if body not in people and not _echoes(body, people):
                    people[body] = self._new_number()
                    self._tracks[people[body]] = Track(t, body, crowd)
        self._crowd = crowd
        return [people.get(body) for body in listed]

    def reset(self) -> None:
        """Forgets everyone. Their numbers are not given out again soon."""
        self._free += self._tracks
        self._tracks.clear()

    def _match(self, t: float, crowd: Crowd) -> dict[Body, int]:
        near: dict[Body, list[int]] = {}
        in_doubt = False
        for person, track in self._tracks.items():
            candidates = track.candidates(t, crowd)
            for body in candidates:
                in_doubt |= body in near or len(candidates) > 1 or self._is_unlikely(person, body)
                near.setdefault(body, []).append(person)
        if not in_doubt:
            return {body: person for body, (person,) in near.items()}
        costs = {body: self._costs(t, body, people) for body, people in near.items()}
        # Clear fits go first. Else a newcomer could take a neighbour's number, just so that the
        # neighbour could take a lost person's.
        clear = _assign(costs, _CLEAR_FIT)
        taken = set(clear.values())
        rest = {
            body: {p: c for p, c in fits.items() if not (p in taken or self._is_unlikely(p, body))}
            for body, fits in costs.items()
            if body not in clear and not _echoes(body, clear)
        }
        return clear | _assign(rest, _ANY_FIT)

    def _is_unlikely(self, person: int, body: Body) -> bool:
        """Someone who went out of sight behind another comes back only on a clear fit."""
        track = self._tracks[person]
        return track.crowd is not self._crowd and track.may_be_hidden() and not track.drops_to(body)

    def _costs(self, t: float, body: Body, people: list[int]) -> dict[int, float]:
        tracks = self._tracks
        if len(people) > _NEAREST:
            people.sort(key=lambda person: dist(body.centre, tracks[person].expected(t)))
        return {person: tracks[person].cost(t, body) for person in people[:_NEAREST]}

    def _new_number(self) -> int:
        if len(self._free) < _WAITING:
            self._free.append(len(self._free) + len(self._tracks) + 1)
        return self._free.popleft()


def _assign(costs: dict[Body, dict[int, float]], alone: float) -> dict[Body, int]:
    choices = zip(costs, cheapest_matching(list(costs.values()), alone), strict=True)
    return {body: person for body, person in choices if person is not None}


def _echoes(body: Body, known: Iterable[Body]) -> bool:
    return any(body.overlaps(other, _ECHO) for other in known)


def _without_doubles(crowd: Crowd) -> Crowd:
    """Of two detections of one person, keeps the one that shows more limbs."""
    kept: dict[Body, None] = {}
    for body in sorted(crowd.bodies, key=lambda body: -len(body.limbs)):
        beside = crowd.beside(body.centre[0], _ECHO * body.size)
        if not any(other in kept and body.overlaps(other, _DOUBLE) for other in beside):
            kept[body] = None
    return Crowd(kept)
