"""All of `streamrec bench`, by group."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from streamrec.backends.select import GPU_BACKENDS, why_unavailable
from streamrec.bench.cpu import model_rows, path_rows
from streamrec.bench.peer import Peer
from streamrec.bench.report import Row
from streamrec.bench.startup import startup_rows
from streamrec.model.file import load_model

_STARTS_A_SECOND = 5


def group_rows(group: str, model_path: Path, peer: Peer | None, seconds: float) -> Iterator[Row]:
    """One of `model`, `path`, `start` and `gpu`, with about `seconds` for each figure."""
    model = load_model(model_path)
    with tempfile.TemporaryDirectory() as folder:
        if group == "model":
            yield from model_rows(model, peer, seconds)
        elif group == "path":
            yield from path_rows(model, peer, seconds, Path(folder))
        elif group == "start":
            runs = max(round(_STARTS_A_SECOND * seconds), 1)
            yield from startup_rows(model_path, runs, Path(folder))
        elif backends := [name for name in GPU_BACKENDS if not why_unavailable(name)]:
            from streamrec.bench.gpu import gpu_rows

            yield from gpu_rows(model, backends, seconds)
