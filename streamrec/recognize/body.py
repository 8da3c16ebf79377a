"""Poses as the tracker measures them. At this size, plain floats are much faster than NumPy."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from math import dist

from streamrec.layouts import BODY_13
from streamrec.recognize.features import LIMB_LENGTHS
from streamrec.skeleton import SEEN

Point = tuple[float, float, float]

_LIMBS = [
    (limb, BODY_13.joints.index(upper), BODY_13.joints.index(lower), length)
    for limb, ((upper, lower), length) in enumerate(LIMB_LENGTHS.items())
]
_TRUNK = BODY_13.indices("left_shoulder", "right_shoulder", "head", "left_hip", "right_hip")
_LEFT, _RIGHT = _TRUNK[:2]


class Body:
    """The seen joints and limbs of a `BODY_13` pose, in the pose's own unit."""

    __slots__ = ("centre", "joints", "limbs", "sensor_id", "size")

    def __init__(self, pose: Sequence[Sequence[float]], sensor_id: int | None) -> None:
        self.sensor_id = sensor_id
        self.joints = joints = [(x, y, z) if c >= SEEN else None for x, y, z, c in pose]
        limbs, usual = {}, 0.0
        for limb, upper, lower, length in _LIMBS:
            if (a := joints[upper]) and (b := joints[lower]):
                limbs[limb] = dist(a, b)
                usual += length
        self.limbs = limbs
        self.size = sum(limbs.values()) / usual if usual else 0.0
        """The torso length that the limbs suggest; 0 for a pose that is nobody."""
        # The shoulders, since a person at a desk shows no hips.
        if (a := joints[_LEFT]) and (b := joints[_RIGHT]):
            self.centre = (a[0] + b[0]) / 2, (a[1] + b[1]) / 2, (a[2] + b[2]) / 2
        else:
            self.centre = a or joints[_RIGHT] or next(filter(None, joints), (0.0, 0.0, 0.0))

    def step_to(self, other: Body) -> Point:
        """How far the trunk moved. Only joints that both show count, so a lost one is no move."""
        x = y = z = count = 0.0
        for joint in _TRUNK:
            if (a := self.joints[joint]) and (b := other.joints[joint]):
                x, y, z, count = x + b[0] - a[0], y + b[1] - a[1], z + b[2] - a[2], count + 1
        if count:
            return x / count, y / count, z / count
        a, b = self.centre, other.centre
        return b[0] - a[0], b[1] - a[1], b[2] - a[2]

    def distance(self, other: Body, shift: Point = (0, 0, 0)) -> float | None:
        """The mean distance of the joints that both show, once this body is moved by `shift`."""
        x, y, z = shift
        gaps = [
            dist((a[0] + x, a[1] + y, a[2] + z), b)
            for a, b in zip(self.joints, other.joints, strict=True)
            if a and b
        ]
        return sum(gaps) / len(gaps) if gaps else None

    def overlaps(self, other: Body, within: float) -> bool:
        """Whether their joints are, on average, less than `within` torso lengths apart."""
        limit = within * min(self.size, other.size)
        if dist(self.centre, other.centre) > 3 * limit:
            return False
        distance = self.distance(other)
        return distance is not None and distance < limit


class Crowd:
    """The bodies of one frame from left to right, so that nobody is compared with everybody."""

    __slots__ = ("bodies",)

    def __init__(self, bodies: Iterable[Body]) -> None:
        self.bodies = sorted(bodies, key=_x)

    def beside(self, x: float, reach: float) -> list[Body]:
        """Those whose centre is within `reach` of `x`, across the picture."""
        bodies = self.bodies
        if len(bodies) == 1:
            return bodies if abs(bodies[0].centre[0] - x) <= reach else []
        first = bisect_left(bodies, x - reach, key=_x)
        return bodies[first : bisect_right(bodies, x + reach, first, key=_x)]


def _x(body: Body) -> float:
    return body.centre[0]
