"""Frames and results for the tests of the views."""

from itertools import islice

import numpy as np

from streamrec.layouts import BODY_13
from streamrec.recognize.results import Event, Prediction
from streamrec.sources.figure import demo_frames
from streamrec.view.board import Sight
from streamrec.wire.messages import SourceStatus, Status

FIGURE = list(islice(demo_frames(), 60))
STANDING = FIGURE[0].poses


def sight(t=0.0, source="cam0", poses=STANDING, picture=None):
    return Sight(source, t, "body-13", poses, list(range(1, len(poses) + 1)), picture)


def without(*joints):
    poses = STANDING.copy()
    poses[:, list(BODY_13.indices(*joints)), 3] = 0
    return poses


def waving(t=0.0, source="cam0", person=1, label="wave"):
    return [
        Prediction(source, t, person, label, 0.9, {"none": 0.1, label: 0.9}),
        Event(source, t, person, label, 0.9, hash((source, person)), "start", t - 1),
    ]


def status(open_events=(), **sources):
    each = {name: SourceStatus(state, 30, latency_ms=12) for name, state in sources.items()}
    return Status("running", "onnx", list(open_events), each)


def where(canvas, colour):
    """The (y, x) of each pixel that has about this colour."""
    return np.argwhere(np.abs(canvas.astype(int) - colour).max(-1) < 20)
