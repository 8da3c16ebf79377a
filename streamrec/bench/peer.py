"""The network that streamrec is compared with, as `benchmarks/` exports it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import platformdirs

from streamrec.backends.base import one_line
from streamrec.backends.onnx import open_session
from streamrec.errors import InputError

NAME = "ST-GCN++"
SHAPE = (1, 32, 17, 3)
"""One window: people, frames, joints, channels."""


def peer_folder() -> Path:
    return platformdirs.user_cache_path("streamrec") / "peer-v1"


def exported_peer() -> Path:
    """Where the export is kept, whether or not it is there yet."""
    return peer_folder() / "stgcnpp.onnx"


class Peer:
    """On ONNX Runtime, with the very settings of the `onnx` back end."""

    def __init__(self, path: Path) -> None:
        self.name = NAME if path == exported_peer() else path.name
        try:
            self._session = open_session(path.read_bytes())
            self.call(1)()
        except Exception as error:  # ONNX Runtime's errors share no other base.
            raise InputError(
                f"{path}: not an ONNX network for windows of {SHAPE} ({one_line(error)})"
            ) from None

    def call(self, windows: int) -> Callable[[], object]:
        """One call for so many windows, or as many calls if the graph has a fixed batch."""
        (entry,) = self._session.get_inputs()
        batch = 1 if entry.shape[0] == 1 else windows
        sample = np.random.default_rng(0).standard_normal((batch, *SHAPE), np.float32)
        run = partial(self._session.run, None, {entry.name: sample})
        return lambda: [run() for _ in range(windows // batch)]
