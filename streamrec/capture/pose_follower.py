"""One MediaPipe landmarker, which finds one person and then follows them."""

from pathlib import Path
from typing import Any, NamedTuple

import cv2
import mediapipe as mp
import numpy as np

from streamrec.capture.pose_model import NO_MEDIAPIPE
from streamrec.errors import InputError, SetupError
from streamrec.layouts import BODY_13, MEDIAPIPE_33, Floats

BODY = list(MEDIAPIPE_33.indices("nose", *BODY_13.joints[1:]))
"""The joints that outline a body."""
_STRICT = 0.7, 0.5
"""The confidence needed to find a person, and to keep them. At MediaPipe's default of 0.5 to find,
furniture passes for a person."""
_LENIENT = 0.3, 0.15
"""A body that falls or lies gets little confidence."""
_WIDENING = 1.06
"""For each picture. MediaPipe loses someone who shrinks or shifts much faster."""


class View(NamedTuple):
    """A part of the picture, of the same shape, in shares of its width and height."""

    left: float = 0.0
    top: float = 0.0
    size: float = 1.0

    @classmethod
    def around(cls, x: float, y: float, size: float) -> View:
        return cls(min(max(x - size / 2, 0), 1 - size), min(max(y - size / 2, 0), 1 - size), size)

    def widened(self) -> View:
        size = self.size * _WIDENING
        if size >= 1:
            return View()
        margin = (1 - size) / (1 - self.size)
        return View(self.left * margin, self.top * margin, size)


class Follower:
    """MediaPipe smooths joints, and spares its detector, only when it is asked for one person.

    So each person has a landmarker of their own.
    """

    def __init__(self, pose_model: Path, lenient: bool = False) -> None:
        self.lenient = lenient
        self.view = View()
        """Where to look. The detector misses small people unless it is shown a part of the
        picture, but following needs no such help, so the view widens with each look."""
        self._landmarker = _open(pose_model, *(_LENIENT if lenient else _STRICT))
        self._last_ms, self._following = -1, False

    def look(self, t: float, picture: cv2.typing.MatLike) -> Floats | None:
        """The pose (33, 4) in `picture`, which is RGB, as `PoseEstimator` describes it."""
        self._last_ms = max(round(t * 1000), self._last_ms + 1)
        height, width = picture.shape[:2]
        left, top, size = self.view
        self.view = self.view.widened()
        x, y = int(left * width), int(top * height)
        part = picture[y : y + max(int(size * height), 1), x : x + max(int(size * width), 1)]
        image = mp.Image(mp.ImageFormat.SRGB, np.ascontiguousarray(part))
        found = self._landmarker.detect_for_video(image, self._last_ms)
        self._following = bool(found.pose_landmarks)
        if not self._following:
            return None
        pose = np.array([(p.x, p.y, 0, p.visibility) for p in found.pose_landmarks[0]], np.float32)
        pose[:, 3] *= (np.abs(pose[:, :2] - 0.5) < 0.51).all(1)
        pose[:, :2] = (pose[:, :2] * (part.shape[1], part.shape[0]) + (x, y)) / height
        world = np.array([(p.x, p.y, p.z) for p in found.pose_world_landmarks[0]], np.float32)
        weights = pose[BODY, 3] + 0.01
        heights_per_metre = _spread(pose[BODY, :2], weights) / _spread(world[BODY, :2], weights)
        pose[:, 2] = world[:, 2] * heights_per_metre
        return pose

    def forget(self) -> None:
        """Lets go of the person. MediaPipe has no reset, but it finds nobody in the dark."""
        if self._following:
            self.look(self._last_ms / 1000, np.zeros((64, 64, 3), np.uint8))

    def close(self) -> None:
        self._landmarker.close()


class Spares:
    """Followers with nobody to follow. Each takes 0.2 s and 50 MB to make, so they are reused."""

    def __init__(self, pose_model: Path) -> None:
        self._pose_model = pose_model
        self._all = [Follower(pose_model)]
        self._free = self._all.copy()

    def take(self, view: View, lenient: bool = False) -> Follower:
        follower = next((free for free in self._free if free.lenient == lenient), None)
        if follower:
            self._free.remove(follower)
        else:
            self._all.append(follower := Follower(self._pose_model, lenient))
        follower.view = view
        return follower

    def give_back(self, follower: Follower) -> None:
        follower.forget()
        self._free.append(follower)

    def close(self) -> None:
        for follower in self._all:
            follower.close()


def _open(pose_model: Path, to_find: float, to_keep: float) -> Any:
    if not pose_model.is_file():
        raise InputError(f"{pose_model}: no such pose model")
    vision = mp.tasks.vision
    options = vision.PoseLandmarkerOptions(
        mp.tasks.BaseOptions(model_asset_path=str(pose_model)),
        running_mode=vision.RunningMode.VIDEO,
        min_pose_detection_confidence=to_find,
        min_pose_presence_confidence=to_keep,
    )
    try:
        return vision.PoseLandmarker.create_from_options(options)
    except FileNotFoundError, RuntimeError, ValueError:
        raise InputError(f"{pose_model}: not a MediaPipe pose landmarker (.task file)") from None
    except OSError as error:  # MediaPipe loads its native library on first use.
        raise SetupError(NO_MEDIAPIPE.format(error)) from None


def _spread(points: Floats, weights: Floats) -> float:
    offsets = points - weights @ points / weights.sum()
    return float(np.sqrt(weights @ np.square(offsets).sum(1) + 1e-12))
