"""The command's start-up time and memory, measured from outside."""

import subprocess
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from time import perf_counter

from streamrec.bench.report import Row
from streamrec.bench.sample import USUAL_FRAMES, write_ntu
from streamrec.bench.timing import Measure
from streamrec.errors import SetupError

COMMAND = (sys.executable, "-P", "-m", "streamrec")


def startup_rows(model: Path, runs: int, folder: Path) -> Iterator[Row]:
    yield Row("streamrec --help", Measure.of([_help() for _ in range(runs)], "s"))
    for name, frames in (("", USUAL_FRAMES), (", long file", 10 * USUAL_FRAMES)):
        path = write_ntu(folder / "start.skeleton", frames)
        starts, peaks = zip(*(_replay(model, path, frames // 2) for _ in range(runs)), strict=True)
        yield Row(f"Start to first prediction{name}", Measure.of(starts, "s"))
        if all(peaks):
            yield Row(f"Peak memory of a replay{name}", Measure.of(peaks, "MB"))


def _help() -> float:
    start = perf_counter()
    subprocess.run([*COMMAND, "--help"], capture_output=True, check=True)
    return perf_counter() - start


def _replay(model: Path, path: Path, predictions: int) -> tuple[float, float | None]:
    """Seconds to the first prediction, and the peak memory after so many more."""
    options = ["--fast", "--loop", "--backend=onnx", "--jsonl=-", "--bind=tcp://127.0.0.1:*"]
    command = [*COMMAND, "replay", str(path), f"--model={model}", *options]
    start = perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as replay:
        assert replay.stdout and replay.stderr
        try:
            lines = (line for line in replay.stdout if b'"type":"prediction"' in line)
            if not next(lines, None):
                raise SetupError(f"replay failed: {replay.stderr.read().decode().strip()}")
            seconds = perf_counter() - start
            list(islice(lines, predictions))
            return seconds, _peak_mb(replay.pid)
        finally:
            replay.kill()


def _peak_mb(pid: int) -> float | None:
    """On Linux only. `getrusage` would not do: a child's figure starts at its parent's."""
    if sys.platform != "linux":
        return None
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
