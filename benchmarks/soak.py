"""A million frames through one `streamrec live`, with people coming and going, and with faults.

The feeds send malformed and oversized messages, repeat and turn back their clocks, restart, fall
silent and change their names. A camera's capture process is killed again and again, and a second
subscriber never reads. The exit status is 1 if an event is lost or anything grows.
"""

import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import click
import cv2
import numpy as np
import psutil
import zmq
from camera_delay import served_camera
from feeding import open_feeds, performances, send_pose, sleep_until
from product import Running, running

from streamrec.backends.onnx import cores

FEEDS, SOURCES, RATE = 4, 48, 60
SPEED = 2
"""The sources' clocks against the wall's."""
_FAULTS = ("malformed", "repeated time", "clock jump", "restart", "silence", "new name")
_FAULT_EVERY, _OVERSIZED_EVERY = 2000, 100_000
"""In frames."""
_KILL_EVERY_S = 16
"""Any oftener, and the camera would rightly be given up."""
_WARM_UP, _GROWTH_MB = 0.2, 10
_WARM_FRAMES = 100_000
"""After a shorter warm-up, the stalled subscriber's queue is still filling."""


@dataclass
class _Room:
    name: str
    run: int = 0
    seq: int = 0
    t: float = 0.0
    silent_until: float = 0.0
    present: set[int] = field(default_factory=set)


class _Building:
    """All that the feeds send."""

    def __init__(self, feeds: list[zmq.Socket[bytes]]) -> None:
        self.sent, self.visits, self.faults = 0, 0, Counter[str]()
        self._feeds, self._random, self._poses = feeds, random.Random(0), performances(2)
        self._rooms = [_Room(f"room{index}") for index in range(SOURCES)]

    def tick(self, tick: int) -> None:
        for index, room in enumerate(self._rooms):
            room.t += 1 / RATE
            if room.t < room.silent_until:
                continue
            people = []
            for person, poses in enumerate(self._poses):
                # A visit lasts 8 s on average, and an absence 24 s.
                if self._random.random() < 1 / RATE / (8 if person in room.present else 24):
                    room.present ^= {person}
                    self.visits += person in room.present
                if person in room.present:
                    people.append(
                        poses[(tick * 30 // RATE + 97 * index + 200 * person) % len(poses)]
                    )
            feed = self._feeds[index % FEEDS]
            send_pose(feed, room.name, room.run, room.seq, room.t, people)
            room.seq, self.sent = room.seq + 1, self.sent + 1
            if self._random.random() < 1 / _FAULT_EVERY:
                self._inject(self._random.choice(_FAULTS), room, feed)
            if self.sent % _OVERSIZED_EVERY == 0:
                self._inject("oversized", room, feed)

    def _inject(self, fault: str, room: _Room, feed: zmq.Socket[bytes]) -> None:
        self.faults[fault] += 1
        if fault in ("malformed", "oversized"):
            feed.send_multipart([b"pose/", b"{" * (2**22 if fault == "oversized" else 9)])
        elif fault == "repeated time":
            room.t -= 1 / RATE
        elif fault == "clock jump":
            room.t, room.silent_until = room.t - 3600, -np.inf
        elif fault == "restart":
            room.run, room.seq = room.run + 1, 0
        elif fault == "silence":
            room.silent_until = room.t + 3 * SPEED
        else:
            room.name, room.seq = f"room-{self.sent}", 0


def _receive(live: Running) -> tuple[Counter[tuple[int, str]], Counter[str], int]:
    """How often each event's start and end came, why they ended, and the gaps in `seq`."""
    phases, reasons, gaps = Counter[tuple[int, str]](), Counter[str](), 0
    expected = Counter[tuple[str, str]]()
    for event in live.messages():
        topic = event["label"], event["source"]
        gaps += event["seq"] != expected[topic]
        expected[topic] = event["seq"] + 1
        phases[event["id"], event["phase"]] += 1
        reasons.update([event["reason"]] if "reason" in event else [])
    return phases, reasons, gaps


def _drive(building: _Building, process: psutil.Process, frames: int) -> list[tuple[float, ...]]:
    """Returns samples of memory in MB, descriptors and threads."""
    samples, began, tick = [], time.monotonic(), 0
    while building.sent < frames:
        tick += 1
        sleep_until(began + tick / RATE / SPEED)
        building.tick(tick)
        if tick % (RATE * SPEED * _KILL_EVERY_S) == 0:
            for child in process.children():
                child.kill()
                building.faults["capture killed"] += 1
        if tick % RATE == 0:
            samples.append(
                (process.memory_info().rss / 1e6, process.num_fds(), process.num_threads())
            )
    return samples


@click.command(help=__doc__)
@click.option("--frames", default=1_000_000, show_default=True)
def main(frames: int) -> None:
    noise = np.random.default_rng(0).integers(120, 124, (7, 120, 160, 3), np.uint8)
    with (
        served_camera([cv2.imencode(".jpg", picture)[1].tobytes() for picture in noise]) as (
            url,
            _,
        ),
        open_feeds(FEEDS) as (feeds, options),
        running("event/", "live", "--camera", url, *options) as live,
        zmq.Context.instance().socket(zmq.SUB) as stalled,
        ThreadPoolExecutor(1) as pool,
    ):
        stalled.rcvhwm, stalled.linger = 1, 0
        stalled.subscribe(b"")
        stalled.connect(live.endpoint)
        received, building = pool.submit(_receive, live), _Building(feeds)
        try:
            for feed in feeds:
                feed.recv()
            time.sleep(1)
            samples = _drive(building, psutil.Process(live.process.pid), frames)
        finally:
            live.process.terminate()
        phases, reasons, gaps = received.result()
    events = max(number for number, _ in phases)
    lost = sum(phases[n, phase] != 1 for n in range(1, events + 1) for phase in ("start", "end"))
    warm = np.array(samples[round(len(samples) * _WARM_UP) :])
    tenth = max(len(warm) // 10, 1)
    first, last = np.median(warm[:tenth], 0), np.median(warm[-tenth:], 0)
    rows = {
        "frames sent": f"{building.sent:,}",
        "visits": f"{building.visits:,}",
        "faults": _listed(building.faults),
        "events": f"{events:,}, ended by {_listed(reasons)}",
        "starts or ends lost or doubled; gaps in `seq`": f"{lost}; {gaps}",
        "memory after warm-up; at the end; peak": "; ".join(
            f"{size:.1f} MB" for size in (first[0], last[0], warm[:, 0].max())
        ),
        "descriptors after warm-up; at the end": f"{first[1]:.0f}; {last[1]:.0f}",
        "threads after warm-up; at the end": f"{first[2]:.0f}; {last[2]:.0f}",
    }
    click.echo("| what | result |\n|---|---|")
    for name, result in rows.items():
        click.echo(f"| {name} | {result} |")
    # The back end starts its threads, at most one a core, when it first meets a crowd.
    grew = (last - first > (_GROWTH_MB, 0, cores())).any() and frames * _WARM_UP >= _WARM_FRAMES
    sys.exit(bool(lost or gaps or grew))


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.most_common())


if __name__ == "__main__":
    main()
