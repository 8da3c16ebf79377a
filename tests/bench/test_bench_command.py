"""What `streamrec bench` reports, and how. No test here holds anything to a speed."""

import json
import os
import subprocess
import sys

import pytest
import torch

from streamrec.backends.select import has_gpu
from streamrec.bench.peer import SHAPE
from streamrec.bench.timing import Measure

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="moves the cache by XDG variables")


@pytest.fixture
def bench(command, tmp_path):
    def run(*options):
        return subprocess.run(
            [*command, "bench", "--seconds=0.02", *map(str, options)],
            env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)},
            capture_output=True,
            text=True,
            check=False,
        )

    return run


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_every_row_is_measured_and_an_exported_peer_is_found(bench, tmp_path):
    peer = tmp_path / "streamrec" / "peer-v1" / "stgcnpp.onnx"
    peer.parent.mkdir(parents=True)
    torch.onnx.export(torch.nn.Linear(3, 8), (torch.zeros(1, *SHAPE),), peer, dynamo=False)
    done = bench("--json", "--only=model", "--only=path", "--only=start")
    assert done.returncode == 0, done.stderr
    rows = {row["name"]: row for row in json.loads(done.stdout)["rows"]}
    assert len(rows) == 11
    assert all(0 < row["measure"]["median"] <= row["measure"]["p99"] for row in rows.values())
    call = rows["Model call, 1 window"]
    assert call["against"] == "ST-GCN++"
    assert call["ratio"] == call["baseline"]["median"] / call["measure"]["median"]
    assert 30 < rows["Peak memory of a replay"]["measure"]["median"] < 120


def test_without_a_peer_there_is_no_ratio_and_a_hint(bench):
    done = bench("--only=model")
    head, _, first, *_ = done.stdout.splitlines()
    assert head.split() == ["|", "what", "|", "median", "|", "p99", "|"]
    assert first.startswith("| Model call, 1 window")
    assert "benchmarks/run.py" in done.stderr


@pytest.mark.parametrize("option", ["--peer", "--model"])
def test_a_bad_file_is_named(bench, tmp_path, option):
    (tmp_path / "junk").write_text("junk")
    done = bench(option, tmp_path / "junk")
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith(f"streamrec: {tmp_path / 'junk'}: not a")


@pytest.mark.skipif(has_gpu(), reason="this machine has a GPU")
def test_gpu_rows_are_never_made_up(bench):
    done = bench("--only=gpu")
    assert (done.returncode, done.stdout) == (1, "")
    assert "needs an NVIDIA GPU" in done.stderr


def test_a_median_of_blocks_includes_periodic_work():
    samples = [1, 1, 1, 9] * 50
    assert Measure.of(samples) == Measure(1, 9, "ms", 200)
    assert Measure.of(samples, block=4) == Measure(3, 9, "ms", 200)
