"""How MediaPipe poses (33, 4), in picture heights, lie to each other and to movement."""

import cv2
import numpy as np

from streamrec.capture.pose_follower import BODY
from streamrec.capture.pose_motion import Cells
from streamrec.layouts import MEDIAPIPE_33, Floats

TORSO = list(MEDIAPIPE_33.indices("left_shoulder", "right_shoulder", "right_hip", "left_hip"))
_SAME = 0.06


def size(pose: Floats) -> float:
    """The longer side of the box around it."""
    return float(np.ptp(pose[:, :2], axis=0).max()) + 1e-6


def apart(first: Floats, second: Floats) -> float:
    """How far a joint of one pose typically is from the nearest of the other, in body sizes."""
    distances = np.linalg.norm(first[BODY, None, :2] - second[BODY, :2], axis=-1)
    return float(distances.min(1).mean() + distances.min(0).mean()) / (size(first) + size(second))


def same_person(first: Floats, second: Floats) -> bool:
    return apart(first, second) < _SAME


def around(pose: Floats, cells: Cells) -> Cells:
    """A writable view of the cells that the body covers, and that it can soon reach."""
    points = pose[:, :2] * len(cells)
    margin = 0.15 * size(points) + 1
    left, top = np.maximum(points.min(0) - margin, 0).astype(int)
    right, bottom = np.maximum(points.max(0) + margin + 1, 0).astype(int)
    return cells[top:bottom, left:right]


def moves(pose: Floats, cells: Cells) -> bool:
    """Whether several of the body's own joints lie at cells that moved."""
    near = cv2.dilate(cells.view(np.uint8), np.ones((3, 3), np.uint8))
    last = cells.shape[1] - 1, cells.shape[0] - 1
    x, y = np.clip(pose[BODY, :2] * len(cells), 0, last).astype(int).T
    return bool(near[y, x].sum() >= 3)


def leaving(pose: Floats, picture: cv2.typing.MatLike) -> bool:
    """Whether the torso reaches beyond a side of the picture."""
    x = pose[TORSO, 0] * picture.shape[0] / picture.shape[1]
    return bool(x.min() < 0 or x.max() > 1)
