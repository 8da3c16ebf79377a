"""On a machine with an NVIDIA GPU: the parity tests, then the GPU rows of docs/performance.md."""

import subprocess
import sys
from pathlib import Path

from streamrec.backends.select import why_unavailable

if __name__ == "__main__":
    if reason := why_unavailable("cuda"):
        sys.exit(f"measuring a GPU {reason}")
    tests = sorted(Path(__file__).parents[1].glob("tests/*/test_gpu_*.py"))
    parity = subprocess.call([sys.executable, "-m", "pytest", "--timeout=1800", *tests])
    rows = subprocess.call([sys.executable, "-m", "streamrec", "bench", "--only=gpu"])
    sys.exit(parity or rows)
