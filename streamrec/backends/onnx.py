"""ONNX Runtime on the CPU."""

import os

from streamrec.layouts import Floats
from streamrec.model.file import Model

# ONNX Runtime reports usage to its maker unless this is set before the import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime


class OnnxBackend:
    name = "onnx"

    def __init__(self, model: Model) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model.graph, options, ["CPUExecutionProvider"])

    def embed(self, features: Floats) -> Floats:
        embeddings: Floats = self._session.run(["embedding"], {"features": features})[0]
        return embeddings
