"""The work of a capture process: a video's or a camera's pictures to reports of poses."""

import math
import os
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import cv2

from streamrec.capture.camera import Camera
from streamrec.capture.pose import PoseEstimator
from streamrec.capture.protocol import BEAT_S, Beat, Job, Picture, Posed, Report
from streamrec.capture.video import video_pictures
from streamrec.pace import Pacer

Send = Callable[[Report], None]

_LATE_S = 0.2
"""A video that is this far behind its pace drops pictures, as a camera would."""
_VIEW_LINES = 720

cv2.setNumThreads(1)


def work(job: Job, send: Send, in_background: Callable[[Callable[[], None]], None]) -> None:
    """Returns at the end of a video, and never for a camera."""
    address = os.fsdecode(job.address)
    with closing(PoseEstimator(Path(os.fsdecode(job.pose_model)), job.people)) as estimator:
        if not job.live:
            _play(Path(address), job, estimator, send)
            return
        camera = Camera(address)
        in_background(lambda: _follow(camera, job, estimator, send))
        camera.run(job.after_t is not None)  # macOS opens cameras on the main thread only.


def _follow(camera: Camera, job: Job, estimator: PoseEstimator, send: Send) -> None:
    while True:
        if shot := camera.take(BEAT_S):
            send(_posed(job, estimator, shot.at, shot.at, shot.picture, shot.dropped))
        else:
            send(Beat(camera.offline()))


def _play(path: Path, job: Job, estimator: PoseEstimator, send: Send) -> None:
    pacer, dropped, sent_at = Pacer(job.speed), 0, -math.inf
    for t, picture in video_pictures(path, after_t=job.after_t):
        due = pacer.due(t, time.monotonic())
        while (wait := due - time.monotonic()) > BEAT_S:
            time.sleep(BEAT_S / 2)
            send(Beat())
        time.sleep(max(wait, 0))
        # Where decoding alone is too slow for the pace, some pictures must still get through.
        if -wait > _LATE_S and time.monotonic() - sent_at < _LATE_S:
            dropped += 1
            continue
        send(_posed(job, estimator, t, due, picture, dropped))
        dropped, sent_at = 0, time.monotonic()
    send(Beat(dropped=dropped))


def _posed(
    job: Job,
    estimator: PoseEstimator,
    t: float,
    at: float,
    picture: cv2.typing.MatLike,
    dropped: int,
) -> Posed:
    frame = estimator.estimate(t, picture)
    shown = None
    if job.pictures:
        if (scale := _VIEW_LINES / len(picture)) < 1:
            picture = cv2.resize(picture, None, fx=scale, fy=scale)
        shown = Picture(picture.shape[0], picture.shape[1], picture.tobytes())
    return Posed(t, at, frame.layout.name, frame.poses.tobytes(), dropped, shown)
