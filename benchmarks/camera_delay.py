"""From a network camera's frame to a subscriber, against pose estimation alone."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
from footage import PERSON, RATE, SIZES, pictures
from product import running

from streamrec.bench.report import Row
from streamrec.bench.timing import Measure
from streamrec.capture.pose import PoseEstimator
from streamrec.capture.pose_model import fetch_pose_model
from streamrec.pace import STEP_RATE

_WARM_UP, _MEASURED = 30, 120
"""Predictions."""


def delay_rows(data: Path) -> Iterator[Row]:
    for name, size in SIZES.items():
        jpegs = [cv2.imencode(".jpg", p)[1].tobytes() for p in pictures(data / PERSON, size)]
        decoding, pose = _alone(jpegs)
        delay = _delay(jpegs, pose.median / 1000)
        note = (
            f"{delay.median - pose.median:+.1f} ms, {delay.p99 - pose.p99:+.1f} ms at p99; "
            f"includes {decoding.median:.1f} ms of JPEG decoding"
        )
        yield Row(f"Camera frame to subscriber, {name}", delay, "pose estimation", pose, note=note)


def _delay(jpegs: list[bytes], pose_s: float) -> Measure:
    with (
        served_camera(jpegs) as (url, sent),
        running("prediction/", "live", "--camera", url) as live,
    ):
        messages = list(islice(live.messages(), _WARM_UP, _WARM_UP + _MEASURED))
    t, received = np.array([(message["t"], message["received"]) for message in messages]).T
    # `t` is a frame's arrival, from an unknown moment. This puts each a little after that arrival,
    # and before the next frame was sent, however long pose estimation takes.
    frames = np.searchsorted(sent, t + np.median(received - t) - pose_s + 0.2 / RATE) - 1
    return Measure.of(1000 * (received - np.array(sent)[frames]))


def _alone(jpegs: list[bytes]) -> tuple[Measure, Measure]:
    """Decoding and pose estimation, on the same pictures and at the same pace."""
    durations, start = [], time.monotonic()
    taken = islice(cycle(jpegs), 0, None, round(RATE / STEP_RATE))
    with closing(PoseEstimator(fetch_pose_model())) as estimator:
        for i, jpeg in enumerate(islice(taken, _WARM_UP + _MEASURED)):
            time.sleep(max(start + i / STEP_RATE - time.monotonic(), 0))
            before = time.monotonic()
            picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
            between = time.monotonic()
            estimator.estimate(i / STEP_RATE, picture)
            durations.append((between - before, time.monotonic() - between))
    decoding, pose = 1000 * np.array(durations[_WARM_UP:]).T
    return Measure.of(decoding), Measure.of(pose)


@contextmanager
def served_camera(jpegs: list[bytes]) -> Iterator[tuple[str, list[float]]]:
    """MJPEG over HTTP on loopback: its URL, and when each frame was sent."""
    sent: list[float] = []

    class Stream(BaseHTTPRequestHandler):
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            self.send_response_only(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
            start = time.monotonic()
            with suppress(ConnectionError):
                for i, jpeg in enumerate(cycle(jpegs)):
                    time.sleep(max(start + i / RATE - time.monotonic(), 0))
                    sent.append(time.monotonic())
                    self.wfile.write(head % len(jpeg) + jpeg + b"\r\n")

    with ThreadingHTTPServer(("127.0.0.1", 0), Stream) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/", sent
        finally:
            server.shutdown()
