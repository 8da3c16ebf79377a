"""What is known of one person, and how well a new pose fits it. Lengths are in torso lengths."""

from math import dist, hypot, log, log1p

from streamrec.recognize.body import Body, Crowd, Point

# How far from their expected place someone can turn up, by the time since they were seen.
_REACH, _REACH_PER_S, _MAX_REACH = 1.0, 7.0, 2.5
# Added until their speed is known.
_SPRINT_PER_S, _MAX_SPRINT = 12.0, 3.0
# Estimators lose people in mid-fall, so the reach to a lower pose is some times longer.
_FALL_DROP = 0.8
_FALLEN_SIZE = 0.4
"""Someone who falls away from the camera can look half their size. Anything less is furniture."""
_FALL_REACH, _FALL_REACH_PER_S, _MAX_FALL_REACH = 1.2, 3.0, 2.0
# After a longer absence than a glitch, a body of another size is another person.
_GLITCH_S, _OTHER_SIZE = 0.25, 1.4
_HEIGHT = 2.7
"""Of the shoulders above the feet."""
_COVER = 1.5
"""Someone this near across the picture can hide a person."""

# The usual error of each clue.
_PLACE, _PLACE_PER_S = 0.07, 0.5
_POSTURE, _POSTURE_PER_S = 0.1, 0.4
_BUILD = 0.025
_VERTICAL = 0.5
"""Height counts for less, since a jump or a bend turns round sooner than a walk does."""
_ID_WEIGHT, _ABSENCE_WEIGHT = 1.5, 2.6
_MEMORY_S = 0.5
"""How long it takes to learn a speed or a build, or to trust a sensor's id."""


class Track:
    __slots__ = ("body", "born_t", "crowd", "id_t", "limbs", "size", "t", "velocity")

    def __init__(self, t: float, body: Body, crowd: Crowd) -> None:
        self.t = self.born_t = self.id_t = t
        self.body, self.crowd = body, crowd
        self.size, self.limbs = body.size, dict(body.limbs)
        self.velocity: Point = (0, 0, 0)

    def expected(self, t: float) -> Point:
        (x, y, z), (dx, dy, dz), gap = self.body.centre, self.velocity, t - self.t
        return x + dx * gap, y + dy * gap, z + dz * gap

    def candidates(self, t: float, crowd: Crowd) -> list[Body]:
        """The bodies where this person can be by now, whether they went on, stopped or fell."""
        gap = t - self.t
        lengths = min(_REACH + _REACH_PER_S * gap, _MAX_REACH)
        if self.t == self.born_t:
            lengths += min(_SPRINT_PER_S * gap, _MAX_SPRINT)
        middle = self.expected(self.t + gap / 2)
        reach = lengths * self.size + dist(middle, self.body.centre)
        far = reach * min(_FALL_REACH + _FALL_REACH_PER_S * gap, _MAX_FALL_REACH)
        found = []
        for body in crowd.beside(middle[0], far):
            away = dist(body.centre, middle)
            if gap > _GLITCH_S:
                near = away < reach and 1 / _OTHER_SIZE < body.size / self.size < _OTHER_SIZE
            else:
                near = away < reach or self._is_upended(body, reach)
            if near or (away < far and self.drops_to(body)):
                found.append(body)
        return found

    def may_be_hidden(self) -> bool:
        """Whether someone was about to cover this person when they were last seen."""
        return len(self.crowd.beside(self.body.centre[0], _COVER * self.size)) > 1

    def drops_to(self, body: Body) -> bool:
        lower = body.centre[1] < self.body.centre[1] - _FALL_DROP * self.size
        return lower and body.size > _FALLEN_SIZE * self.size

    def cost(self, t: float, body: Body) -> float:
        """How unlikely it is that `body` is this person: a negative log-likelihood.

        Its tails are heavy, so that one clue that a glitch spoils cannot outvote the rest.
        """
        gap, last, size = t - self.t, self.body, self.size
        step = last.step_to(body)
        posture = last.distance(body, step)
        growth = [now - self.limbs[i] for i, now in body.limbs.items() if i in self.limbs]
        growth = growth or [body.size - size]
        x, y, z = (moved - speed * gap for moved, speed in zip(step, self.velocity, strict=True))
        spread = _PLACE + _PLACE_PER_S * gap
        errors = (
            hypot(x, y * _VERTICAL, z) / spread,
            (size if posture is None else posture) / (_POSTURE + _POSTURE_PER_S * gap),
            sum(map(abs, growth)) / len(growth) / _BUILD,
            # Noise cancels in the sum, and the size that tells near from far remains.
            sum(growth) / len(growth) / _BUILD,
        )
        cost = _ABSENCE_WEIGHT * log(spread / _PLACE)
        cost += 2 * sum(log1p((error / size) ** 2 / 2) for error in errors)
        if body.sensor_id is not None and body.sensor_id == last.sensor_id:
            # An id that keeps changing, such as a place in a list, earns no trust.
            cost -= _ID_WEIGHT * min((self.t - self.id_t) / _MEMORY_S, 1)
        return cost

    def follow(self, t: float, body: Body, crowd: Crowd) -> None:
        gap, age = t - self.t, t - self.born_t
        if gap > 1e-6:
            (x, y, z), (dx, dy, dz) = self.body.step_to(body), self.velocity
            span = min(_MEMORY_S + gap, age)
            keep = 1 - gap / span
            self.velocity = dx * keep + x / span, dy * keep + y / span, dz * keep + z / span
            # One pose after a long gap must not replace the build that was learned before it.
            share, limbs = min(gap / span, 0.4), self.limbs
            self.size += (body.size - self.size) * share
            for limb, length in body.limbs.items():
                known = limbs.get(limb, length)
                limbs[limb] = known + (length - known) * share
        if body.sensor_id != self.body.sensor_id:
            self.id_t = t
        self.t, self.body, self.crowd = t, body, crowd

    def _is_upended(self, body: Body, reach: float) -> bool:
        """Estimators now and then stand a body on its head, or a lying one on its feet."""
        (x, y, z), (x0, y0, z0) = body.centre, self.body.centre
        return hypot(x - x0, z - z0) < 0.7 * reach and abs(y - y0) < _HEIGHT * self.size
