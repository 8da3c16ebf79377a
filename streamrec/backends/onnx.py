"""ONNX Runtime on the CPU."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from streamrec.backends.base import one_line
from streamrec.errors import ModelError
from streamrec.layouts import Floats
from streamrec.model.file import Model

# ONNX Runtime reports usage to its maker unless this is set before the import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

_CHUNK = 8
"""Windows in one call. More would no longer fit the processor's cache, and so be slower."""
_MAX_THREADS = 8


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    """A session that works on its caller's thread. A pool of its own would spin between calls."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # Errors are raised as well as logged.
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"], enable_fallback=0)


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class OnnxBackend:
    """A crowd's windows are shared among `threads`, by default one for each core."""

    name = "onnx"

    def __init__(self, model: Model, threads: int | None = None) -> None:
        try:
            self._session = open_session(model.graph)
            shape = self._run(np.zeros((2, *model.spec.input.shape), np.float32)).shape
        except Exception as error:  # ONNX Runtime's errors share no other base.
            raise ModelError(f"the model's ONNX graph cannot be run: {one_line(error)}") from None
        if shape != (2, model.classifier.weight.shape[-1]):
            raise ModelError("the model's ONNX graph does not fit its classifier")
        threads = threads or min(cores(), _MAX_THREADS)
        self._map = map if threads == 1 else ThreadPoolExecutor(threads, "onnx").map

    def embed(self, features: Floats) -> Floats:
        if len(features) <= _CHUNK:
            return self._run(features)
        chunks = [features[i : i + _CHUNK] for i in range(0, len(features), _CHUNK)]
        return np.concatenate(list(self._map(self._run, chunks)))

    def _run(self, features: Floats) -> Floats:
        embeddings: Floats = self._session.run(["embedding"], {"features": features})[0]
        return embeddings
