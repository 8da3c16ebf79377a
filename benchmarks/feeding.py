"""Paced pose feeds into the real `streamrec live`, for the soak and load benchmarks."""

import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import zmq

from streamrec.bench.sample import write_ntu
from streamrec.sources.figure import demo_frames
from streamrec.sources.files import read_frames


def performances(people: int) -> list[list[bytes]]:
    """For each person, the JSON of each frame of the demo's figure, as a Kinect would see it."""
    with tempfile.TemporaryDirectory() as folder:
        path = write_ntu(Path(folder, "figure.skeleton"), len(list(demo_frames())), people)
        joints = np.array([frame.joints for frame in read_frames(path)], float).round(4)
    return [
        [json.dumps({"joints": pose.tolist()}).encode() for pose in joints[:, person]]
        for person in range(people)
    ]


def send_pose(
    feed: zmq.Socket[bytes], source: str, run: int, seq: int, t: float, people: list[bytes]
) -> None:
    fields = b'{"layout":"ntu-25","run":%d,"seq":%d,"t":%.6f,"people":[%b]}'
    feed.send(f"pose/{source}/".encode(), zmq.SNDMORE)
    feed.send(fields % (run, seq, t, b",".join(people)))


@contextmanager
def open_feeds(count: int) -> Iterator[tuple[list[zmq.Socket[bytes]], list[str]]]:
    """Publishers on loopback, and the options that connect to them."""
    with ExitStack() as stack:
        feeds = [stack.enter_context(zmq.Context.instance().socket(zmq.XPUB)) for _ in range(count)]
        for feed in feeds:
            feed.linger, feed.rcvtimeo = 0, 60_000
            feed.bind("tcp://127.0.0.1:*")
        yield feeds, [f"--feed={feed.get_string(zmq.LAST_ENDPOINT)}" for feed in feeds]


def sleep_until(moment: float) -> None:
    if (wait := moment - time.monotonic()) > 0:
        time.sleep(wait)
