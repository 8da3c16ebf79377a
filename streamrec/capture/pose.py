"""Pictures to poses, running MediaPipe only where and when there can be something new to see."""

import itertools
import math
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from streamrec.capture.pose_follower import Follower, Spares, View
from streamrec.capture.pose_geometry import apart, around, leaving, moves, same_person, size
from streamrec.capture.pose_motion import Cells, MotionSensor
from streamrec.capture.pose_search import CHECK_S, SearchPlan, is_paint, painted_out
from streamrec.layouts import MEDIAPIPE_33, Floats
from streamrec.skeleton import Frame

Picture = cv2.typing.MatLike
"""(height, width, 3) bytes, in OpenCV's BGR order."""

_MAX_PIXELS = 1280 * 720
"""MediaPipe sees each person at 256 by 256, so more only costs time."""
_YIELD_S = 10.0
"""Someone who has been still this long, or has never moved, gives way to someone who moves: a
poster must not keep the only place."""
_NEW_S = 0.5
"""For this long, a pose may be a false start, or someone who has yet to move."""
_MISSED_S = 2.0
"""For this long, less confidence is enough to find someone again near where they were lost."""
_TRAILING_S = 1.0
"""For this long after someone walks out, a doubtful pose is their last foot or their shadow."""
_NEAR = 0.35
"""In body sizes."""


@dataclass(eq=False)
class _Person:
    follower: Follower
    pose: Floats
    found_t: float
    looked_t: float
    moved_t: float = -math.inf
    doubted_t: float = -math.inf
    """When a strict follower last tried to take over from a lenient one."""
    stride: float = 0.0
    """How far the pose went at the last look."""


class PoseEstimator:
    """Follows up to `people` through one clip or stream. Make a new one for each.

    Joints are in picture heights from the top left corner: x right, y down, and z away from the
    camera, with 0 at the hips. Picture coordinates keep the travel of a jump, a fall or a walk,
    which MediaPipe's hip-centred world landmarks erase; those supply only the depth.
    """

    def __init__(self, pose_model: Path, people: int = 1) -> None:
        self._places, self._spares = people, Spares(pose_model)
        self._people: list[_Person] = []
        self._missed: list[_Person] = []
        self._sensor, self._plan = MotionSensor(), SearchPlan()
        self._t, self._left_t = math.inf, -math.inf

    def estimate(self, t: float, picture: Picture) -> Frame:
        """Someone around whom nothing has changed for a while keeps their last pose."""
        if t < self._t:
            self._restart_clock(t)
        self._t = t
        moved = self._sensor.moved(picture)
        unexplained = moved.copy()
        for person in self._people:
            if around(person.pose, moved).any():
                person.moved_t = t
            around(person.pose, unexplained)[:] = False
        due = [
            person
            for person in self._people
            if t - max(person.moved_t, person.found_t) < CHECK_S or t - person.looked_t >= CHECK_S
        ]
        views = []
        if self._has_room() or self._idlest():
            views = self._plan.views(t, unexplained, bool(self._people), self._has_room())
        self._missed = [person for person in self._missed if t - person.looked_t < _MISSED_S]
        if due or views or self._missed:
            rgb = _prepared(picture)
            for person in due:
                self._follow(person, rgb)
            self._drop_doubles()
            if not any(self._search(rgb, view) for view in views):
                self._recover(rgb, moved)
                deserted = not self._people and t - self._left_t > _TRAILING_S
                if deserted and any(view.size < 1 for view in views):
                    self._search_leniently(rgb, moved)
        poses = np.array([person.pose for person in self._people]).reshape(-1, 33, 4)
        return Frame.of(t, MEDIAPIPE_33, poses[..., :3], poses[..., 3])

    def close(self) -> None:
        self._spares.close()

    def _restart_clock(self, t: float) -> None:
        self._plan, self._missed, self._left_t = SearchPlan(), [], -math.inf
        self._plan.alert(t)
        for person in self._people:
            person.found_t = person.looked_t = person.moved_t = person.doubted_t = t

    def _has_room(self) -> bool:
        return len(self._people) < self._places

    def _idlest(self) -> _Person | None:
        idle = [
            person
            for person in self._people
            if self._t - person.found_t > _NEW_S
            and self._t - person.moved_t > (CHECK_S if person.follower.lenient else _YIELD_S)
        ]
        return min(idle, key=lambda person: person.moved_t, default=None)

    def _follow(self, person: _Person, rgb: Picture) -> None:
        t = self._t
        pose = person.follower.look(t, rgb)
        if pose is None:
            self._release(person)
            if person.looked_t - person.found_t <= _NEW_S:
                return
            if leaving(person.pose, rgb):
                self._left_t = t
            else:
                self._missed.append(person)
            return
        person.stride, person.pose, person.looked_t = apart(person.pose, pose), pose, t
        if person.follower.lenient and t - person.doubted_t >= CHECK_S / 2:
            # A lenient follower would stay on the furniture when the person walks off.
            person.doubted_t, strict = t, self._spares.take(View())
            if (seen := strict.look(t, rgb)) is not None and same_person(seen, pose):
                person.follower, strict = strict, person.follower
            self._spares.give_back(strict)

    def _search(self, rgb: Picture, view: View) -> bool:
        replaced = None if self._has_room() else self._idlest()
        follower = self._spares.take(view)
        pose = self._another(follower, rgb)
        if pose is None:
            self._spares.give_back(follower)
            return False
        self._people.append(_Person(follower, pose, self._t, self._t))
        self._missed = [person for person in self._missed if apart(pose, person.pose) > _NEAR]
        if replaced:
            self._release(replaced)
        self._plan.found()
        return True

    def _search_leniently(self, rgb: Picture, moved: Cells) -> None:
        """A dim or blurry person gets as little confidence as furniture does, but moves."""
        follower = self._spares.take(View(), lenient=True)
        pose = follower.look(self._t, rgb)
        if pose is not None and moves(pose, moved):
            self._people.append(_Person(follower, pose, self._t, self._t, self._t))
        else:
            self._spares.give_back(follower)

    def _recover(self, rgb: Picture, moved: Cells) -> None:
        """Finds again someone who fell: a doubtful pose that moves, near where they were lost."""
        stirring = [person for person in self._missed if around(person.pose, moved).any()]
        if not (stirring and self._has_room()):
            return
        follower = self._spares.take(View(), lenient=True)
        pose = self._another(follower, rgb)
        if pose is not None and moves(pose, moved):
            person = min(stirring, key=lambda person: apart(pose, person.pose))
            if apart(pose, person.pose) < _NEAR and size(pose) > size(person.pose) / 3:
                self._missed.remove(person)
                self._people.append(person)
                person.follower, person.pose = follower, pose
                person.looked_t = person.moved_t = person.doubted_t = self._t
                return
        self._spares.give_back(follower)

    def _another(self, follower: Follower, rgb: Picture) -> Floats | None:
        """Someone who is found with the known people painted out, and is there in the picture."""
        known = [person.pose for person in self._people]
        if not known:
            return follower.look(self._t, rgb)
        rest = painted_out(known, rgb)
        pose = follower.look(self._t, rest)
        if pose is None or is_paint(pose, rest):
            return None
        pose = follower.look(self._t, rgb)
        return None if pose is None or any(same_person(pose, other) for other in known) else pose

    def _drop_doubles(self) -> None:
        """Where people cross, a follower can jump to the one in front. It is the one to go."""
        for pair in itertools.combinations(self._people, 2):
            if all(p in self._people for p in pair) and same_person(*(p.pose for p in pair)):
                self._release(max(pair, key=lambda person: person.stride))

    def _release(self, person: _Person) -> None:
        self._people.remove(person)
        self._spares.give_back(person.follower)
        if not self._people or self._t - person.found_t > _NEW_S:
            self._plan.alert(self._t)


def _prepared(picture: Picture) -> Picture:
    """RGB, and smaller by a whole factor if it is large."""
    height, width = picture.shape[:2]
    factor = math.ceil(math.sqrt(height * width / _MAX_PIXELS) - 0.1)
    if factor > 1:
        picture = cv2.resize(picture, (max(width // factor, 1), max(height // factor, 1)))
    return cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)
