"""Videos through the product's own pose estimator, as other cameras would have filmed them."""

import hashlib
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import platformdirs
import safetensors.numpy

from streamrec.capture.pose import Picture, PoseEstimator
from streamrec.capture.pose_model import fetch_pose_model
from streamrec.capture.video import video_pictures
from streamrec.layouts import MEDIAPIPE_33
from streamrec.pace import STEP_RATE
from streamrec.skeleton import Motion

_VERSION = 1
"""Raise it when the estimator's output changes, so that cached poses are made again."""


@dataclass(frozen=True)
class Shot:
    """One way of filming the same scene."""

    waist_up: bool = False
    mirrored: bool = False
    lines: int | None = None
    rate: float = STEP_RATE


SHOTS = {
    "whole": Shot(),
    "waist": Shot(waist_up=True),
    "small": Shot(mirrored=True, lines=120, rate=10),
}


def filmed(video: Path, shot: str = "whole") -> Motion:
    """The first person's poses, cached. A frame with nobody in it is all zeros."""
    key = hashlib.sha256(video.read_bytes()).hexdigest()[:24]
    cache = platformdirs.user_cache_path("streamrec") / f"poses-{_VERSION}" / f"{key}-{shot}"
    if not cache.exists():
        motion = _estimate(video, SHOTS[shot])
        cache.parent.mkdir(parents=True, exist_ok=True)
        draft = cache.with_suffix(".part")
        safetensors.numpy.save_file({"times": motion.times, "poses": motion.poses}, draft)
        draft.replace(cache)
    arrays = safetensors.numpy.load_file(cache)
    return Motion(arrays["times"], MEDIAPIPE_33, arrays["poses"])


def _estimate(video: Path, shot: Shot) -> Motion:
    times, poses = [], []
    reframe = _reframing(video, shot)
    with closing(PoseEstimator(fetch_pose_model())) as estimator:
        for t, picture in video_pictures(video, shot.rate):
            found = estimator.estimate(t, reframe(picture)).poses
            times.append(t)
            poses.append(found[0] if len(found) else np.zeros(found.shape[1:], np.float32))
    return Motion(np.array(times), MEDIAPIPE_33, np.stack(poses))


def _reframing(video: Path, shot: Shot) -> Callable[[Picture], Picture]:
    bottom = _waist_height(filmed(video)) if shot.waist_up else 1.0

    def reframe(picture: Picture) -> Picture:
        picture = picture[: round(bottom * len(picture))]
        if shot.lines:
            factor = shot.lines / len(picture)
            picture = cv2.resize(picture, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
        return cv2.flip(picture, 1) if shot.mirrored else picture

    return reframe


def _waist_height(whole: Motion) -> float:
    """In picture heights: a fifth of the way from the hips to the shoulders."""
    present = whole.poses[whole.poses[:, :, 3].any(1)]
    if not len(present):
        return 1.0
    hips, shoulders = (
        np.median(present[:, MEDIAPIPE_33.indices(f"left_{part}", f"right_{part}"), 1])
        for part in ("hip", "shoulder")
    )
    return float(np.clip(0.8 * hips + 0.2 * shoulders, 0.2, 1))
