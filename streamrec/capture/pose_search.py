"""When and where to search for one more person, and how to keep known people out of the way."""

import itertools
import math
from collections.abc import Iterable

import cv2
import numpy as np

from streamrec.capture.pose_follower import View
from streamrec.capture.pose_geometry import TORSO
from streamrec.capture.pose_motion import Cells, busiest
from streamrec.layouts import MEDIAPIPE_33, Floats

CHECK_S = 2.0
"""Between looks at what does not move."""
_PACE_S = 0.3
"""Between searches while someone is followed, and between close-ups."""
_ALERT_S = 0.5
_HIDDEN_S = 3.0
"""Someone who was lost may step out from behind another, whose movement then hides theirs."""
_CLOSE_UP = 0.45
"""The share of the picture's width in which small people are searched for."""
_PAINT = (128, 129, 127)


class SearchPlan:
    """A search costs half as much as following a person, so most pictures get none."""

    def __init__(self) -> None:
        self._alert_until = self._searched_t = self._paced_t = -math.inf
        self._moving = self._stirred = False
        """Whether something moved in the last picture, and since the last whole search."""
        self._close_up_turn = itertools.cycle((False, True))

    def alert(self, t: float) -> None:
        """Someone may be there unseen: search every picture for a while."""
        self._alert_until = t + _ALERT_S

    def found(self) -> None:
        """Search the next picture once, since people come in groups."""
        self._alert_until = self._searched_t = self._paced_t = -math.inf

    def views(self, t: float, moved: Cells, following: bool, room: bool) -> list[View]:
        """`moved` is what no known person explains. Without `room`, only that is of interest."""
        # A compressed stream twitches at each key frame, so a close-up needs lasting movement.
        moving = bool(moved.any())
        lasting, self._moving = moving and self._moving, moving
        self._stirred |= moving
        alert = t < self._alert_until
        whole = self._stirred or (room and (alert or t - self._searched_t >= CHECK_S))
        paced = alert or t - self._paced_t >= _PACE_S
        close_up = lasting and paced
        if following:
            whole |= room and t < self._alert_until + _HIDDEN_S
            close_up = close_up and next(self._close_up_turn)
            whole = whole and paced and not close_up
        if close_up or (following and whole):
            self._paced_t = t
        if whole:
            self._searched_t, self._stirred = t, False
        return [View()] * whole + ([View.around(*busiest(moved), _CLOSE_UP)] if close_up else [])


def painted_out(poses: Iterable[Floats], picture: cv2.typing.MatLike) -> cv2.typing.MatLike:
    """The picture without these people, so that the detector finds someone else."""
    picture = picture.copy()
    for pose in poses:
        points = np.round(pose[:, :2] * len(picture)).astype(np.int32)
        limbs = np.stack([points, points[list(MEDIAPIPE_33.parents)]], 1)
        torso = float(np.clip(np.ptp(points[TORSO], axis=0).max(), 3, len(picture)))
        head = points[:11].mean(0).astype(int).tolist()
        cv2.polylines(picture, list(limbs), False, _PAINT, round(0.35 * torso))
        cv2.fillConvexPoly(picture, cv2.convexHull(points[TORSO]), _PAINT)
        cv2.circle(picture, head, round(0.4 * torso), _PAINT, cv2.FILLED)
    return picture


def is_paint(pose: Floats, picture: cv2.typing.MatLike) -> bool:
    """Whether the head or chest of `pose` lies on paint, whose shape can pass for a person."""
    places = np.stack([pose[0, :2], pose[TORSO[:2], :2].mean(0)]) * len(picture)
    x, y = np.clip(places, 0, (picture.shape[1] - 1, picture.shape[0] - 1)).astype(int).T
    return bool((picture[y, x] == _PAINT).all(1).any())
