"""Pictures to poses, through MediaPipe."""

from pathlib import Path
from typing import Any

import cv2
import mediapipe as mp
import numpy as np

from streamrec.layouts import BODY_13, MEDIAPIPE_33, Floats
from streamrec.skeleton import Frame

Picture = cv2.typing.MatLike
"""(height, width, 3) bytes, in OpenCV's BGR order."""

_BODY = list(MEDIAPIPE_33.indices("nose", *BODY_13.joints[1:]))
# At MediaPipe's default of 0.5, furniture passes for a person.
_CONFIDENCE = 0.7


class PoseEstimator:
    """Follows up to `people` through one clip or stream. Make a new one for each.

    Joints are in picture heights from the top left corner: x right, y down, and z away from the
    camera, with 0 at the hips. Picture coordinates keep the travel of a jump, a fall or a walk,
    which MediaPipe's hip-centred world landmarks erase; those supply only the depth.
    """

    def __init__(self, pose_model: Path, people: int = 1) -> None:
        vision = mp.tasks.vision
        self._landmarker = vision.PoseLandmarker.create_from_options(
            vision.PoseLandmarkerOptions(
                mp.tasks.BaseOptions(model_asset_path=str(pose_model)),
                running_mode=vision.RunningMode.VIDEO,
                num_poses=people,
                min_pose_detection_confidence=_CONFIDENCE,
            )
        )
        self._last_ms = -1

    def estimate(self, t: float, picture: Picture) -> Frame:
        self._last_ms = max(round(t * 1000), self._last_ms + 1)
        image = mp.Image(mp.ImageFormat.SRGB, cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
        found = self._landmarker.detect_for_video(image, self._last_ms)
        aspect = picture.shape[1] / picture.shape[0]
        pairs = zip(found.pose_landmarks, found.pose_world_landmarks, strict=True)
        poses = np.array([_pose(*pair, aspect) for pair in pairs]).reshape(-1, 33, 4)
        return Frame.of(t, MEDIAPIPE_33, poses[..., :3], poses[..., 3])

    def close(self) -> None:
        self._landmarker.close()


def _pose(in_picture: list[Any], in_world: list[Any], aspect: float) -> Floats:
    pose = np.array([(p.x, p.y, 0, p.visibility) for p in in_picture], np.float32)
    world = np.array([(p.x, p.y, p.z) for p in in_world], np.float32)
    pose[:, 3] *= (np.abs(pose[:, :2] - 0.5) < 0.51).all(1)
    pose[:, 0] *= aspect
    weights = pose[_BODY, 3] + 0.01
    heights_per_metre = _spread(pose[_BODY, :2], weights) / _spread(world[_BODY, :2], weights)
    pose[:, 2] = world[:, 2] * heights_per_metre
    return pose


def _spread(points: Floats, weights: Floats) -> float:
    offsets = points - weights @ points / weights.sum()
    return float(np.sqrt(weights @ np.square(offsets).sum(1) + 1e-12))
