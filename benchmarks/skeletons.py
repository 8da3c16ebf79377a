"""Parsing NTU files, and serving a crowd in real time."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from product import running

from streamrec.bench.report import Row, compared
from streamrec.bench.sample import USUAL_FRAMES, write_ntu
from streamrec.bench.timing import Measure, race
from streamrec.sources.files import read_frames

_CROWD, _CROWD_FRAMES = 100, 240


def plain_ntu(path: Path) -> np.ndarray:
    """What research code does: a line at a time, every field to a number, x, y and z kept."""
    bodies = []
    with path.open() as file:
        for _ in range(int(file.readline())):
            for _ in range(int(file.readline())):
                file.readline()
                count = int(file.readline())
                joints = [[float(x) for x in file.readline().split()] for _ in range(count)]
                bodies.append([joint[:3] for joint in joints])
    return np.array(bodies, np.float32)


def parsing_rows(folder: Path) -> Iterator[Row]:
    for frames in (USUAL_FRAMES, 10 * USUAL_FRAMES):
        path = write_ntu(folder / "parsed.skeleton", frames)
        ours = partial(lambda path: list(read_frames(path)), path)
        assert np.allclose([frame.joints[0] for frame in ours()], plain_ntu(path))
        ms = race({"ours": ours, "plain": partial(plain_ntu, path)}, 1)
        name = f"Parsing an NTU file, {frames:,} frames"
        yield compared(name, Measure.of(ms["ours"]), "line by line", Measure.of(ms["plain"]))


def crowd_rows(folder: Path) -> Iterator[Row]:
    """One paced source for each person, through the real command."""
    path = write_ntu(folder / "crowd.skeleton", _CROWD_FRAMES)
    arguments = ["replay", *[path] * _CROWD, "--together", "--wait-for-subscriber"]
    with running("prediction/", *arguments) as replay:
        messages, cpu = [], {}
        for message in replay.messages():
            messages.append((message["t"], message["received"]))
            if (second := int(message["t"])) not in cpu:
                cpu[second] = replay.cpu_seconds(), message["received"]
    t, received = np.array(messages).T
    # The sources start together, and no frame is played early.
    lateness = 1000 * (received - t - (received - t).min())
    (cpu_start, start), (cpu_end, end) = cpu[min(cpu)], cpu[max(cpu)]
    note = (
        f"{len(t):,} of {_CROWD * _CROWD_FRAMES // 2:,} predictions, "
        f"{(cpu_end - cpu_start) / (end - start):.2f} cores"
    )
    yield Row(f"{_CROWD} people in real time: lateness", Measure.of(lateness), note=note)
