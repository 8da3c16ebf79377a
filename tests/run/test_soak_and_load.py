"""Long and heavy runs at a small size: their counts, never their times."""

import subprocess
import sys
from pathlib import Path

import psutil

from streamrec.skeleton import Frame

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def table(script, *options):
    command = [sys.executable, BENCHMARKS / script, *options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return [line.strip("| ").split(" | ") for line in done.stdout.splitlines()]


def test_a_soak_with_faults_and_a_stalled_subscriber_loses_no_event():
    rows = dict(table("soak.py", "--frames=25000")[2:])
    assert rows["starts or ends lost or doubled; gaps in `seq`"] == "0; 0"
    assert int(rows["events"].partition(",")[0]) > 0


def test_every_frame_of_any_load_is_used_or_counted_as_dropped():
    names, _, *rows = table("load.py", "--feeds=8", "--seconds=0.5")
    assert [row[names.index("uncounted")] for row in rows] == ["0"] * 3


def test_nothing_grows_as_people_come_and_go(start, eager, recording, figure):
    """Each visit of a second is followed by two of an empty room."""
    frames = [
        Frame(index / 30, frame.layout, frame.poses[: index % 90 < 30])
        for index, frame in enumerate(figure * 6)
    ]
    run = start("replay", recording("a", frames), "--loop", "--fast", *eager)
    process, sizes = psutil.Process(run.process.pid), []
    for used in (3000, 18_000):
        run.until(lambda used=used: run.source("a").get("used", 0) > used, seconds=200)
        sizes.append((process.memory_info().rss, process.num_fds(), process.num_threads()))
    assert run.stop() == 0
    assert len(run.of("event")) > 200
    memory, descriptors, threads = (after - before for before, after in zip(*sizes, strict=True))
    assert memory < 1e6
    assert descriptors <= 1, "the file is closed and opened between passes"
    assert threads == 0
