"""The processor time that a video costs, against MediaPipe on every frame plus the eager peer."""

import time
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import cv2
import mediapipe as mp
import numpy as np
import stgcnpp
import torch
from footage import (
    EMPTY_PICTURES,
    MEASURED_S,
    PERSON,
    ROOM,
    SIZES,
    WARM_UP_S,
    every_picture,
    pictures,
    write_clip,
)
from product import running

from streamrec.bench.peer import NAME, SHAPE
from streamrec.bench.report import Row, compared
from streamrec.bench.timing import Measure
from streamrec.capture.pose import PoseEstimator
from streamrec.capture.pose_model import fetch_pose_model
from streamrec.capture.video import video_pictures
from streamrec.pace import STEP_RATE, Ticker

_PLAIN = f"MediaPipe on every frame + eager {NAME}"
_ABSENT_S, _PRESENT_S = 2.0, 1.0
"""An entry is someone seen for most of so long, after nobody for so long."""


def person_rows(data: Path, folder: Path) -> Iterator[Row]:
    for name, size in SIZES.items():
        clip = write_clip(folder / "person.mp4", pictures(data / PERSON, size))
        yield compared(f"CPU a second of video, {name}", _ours(clip), _PLAIN, _plain(clip))


def room_rows(data: Path, folder: Path) -> Iterator[Row]:
    for name, size in SIZES.items():
        clip = write_clip(folder / "room.mp4", pictures(data / ROOM, size, EMPTY_PICTURES))
        yield compared(f"CPU a second of an empty room, {name}", _ours(clip), _PLAIN, _plain(clip))


def people_rows(data: Path, folder: Path) -> Iterator[Row]:
    clip = write_clip(folder / "person.mp4", pictures(data / PERSON, SIZES["640x480"]))
    four, one = _ours(clip, people=4), _ours(clip)
    note = f"costs {four.median / one.median:.2f}x"
    yield Row("CPU a second, one person, --people 4", four, "--people 1", one, note=note)


def entry_rows(data: Path) -> Iterator[Row]:
    """In the video's own time: how much later than MediaPipe on every frame someone is seen."""
    times, seen = np.array(list(_landmarked(data / ROOM, confidence=0.7))).T
    shares = [seen[(t <= times) & (times < t + _PRESENT_S)].mean() for t in times]
    present = times[(seen > 0) & (np.array(shares) >= 0.8)]
    entries = present[np.diff(present, prepend=0) > _ABSENT_S]
    with closing(PoseEstimator(fetch_pose_model())) as estimator:
        ours = [t for t, p in video_pictures(data / ROOM) if len(estimator.estimate(t, p).poses)]
    delays = [next((t for t in ours if t > at - _PRESENT_S), np.inf) - at for at in entries]
    note = f"{len(entries)} entries; negative is earlier"
    yield Row("Someone who enters is seen after MediaPipe", Measure.of(delays, "s"), note=note)


def _per_second(marks: dict[int, float]) -> Measure:
    """From the processor seconds used by the start of each second of video."""
    used = [marks[second] for second in range(WARM_UP_S, WARM_UP_S + MEASURED_S + 1)]
    return Measure.of([1000 * (end - start) for start, end in pairwise(used)], block=3)


def _ours(clip: Path, people: int = 1) -> Measure:
    marks = {}
    with running("pose/", "replay", clip, "--publish-poses", f"--people={people}") as replay:
        for message in replay.messages():
            if (second := int(message["t"])) not in marks:
                marks[second] = replay.cpu_seconds()
            if second == WARM_UP_S + MEASURED_S:
                break
    return _per_second(marks)


@torch.inference_mode()
def _plain(clip: Path) -> Measure:
    """Paced as the replay is. It drops nothing, so it falls behind on a slow machine."""
    peer, window, ticker = stgcnpp.Classifier(), torch.randn(1, *SHAPE), Ticker(STEP_RATE)
    marks, start = {}, time.monotonic()
    for t, _ in _landmarked(clip):
        marks.setdefault(int(t), time.process_time())
        if int(t) == WARM_UP_S + MEASURED_S:
            break
        if ticker.due(t):
            peer(window)
        time.sleep(max(start + t - time.monotonic(), 0))
    return _per_second(marks)


def _landmarked(clip: Path, confidence: float = 0.5) -> Iterator[tuple[float, bool]]:
    """Whether plain MediaPipe sees anyone in each frame."""
    vision = mp.tasks.vision
    options = vision.PoseLandmarkerOptions(
        mp.tasks.BaseOptions(model_asset_path=str(fetch_pose_model())),
        running_mode=vision.RunningMode.VIDEO,
        min_pose_detection_confidence=confidence,
    )
    with vision.PoseLandmarker.create_from_options(options) as landmarker:
        for t, picture in every_picture(clip):
            image = mp.Image(mp.ImageFormat.SRGB, cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
            yield t, bool(landmarker.detect_for_video(image, round(1000 * t)).pose_landmarks)
