"""Choosing a back end by name."""

from streamrec.backends.base import Backend
from streamrec.model.file import Model

BACKENDS = ("auto", "tensorrt", "cuda", "onnx", "torch")


def open_backend(model: Model, name: str = "auto") -> Backend:
    from streamrec.backends.onnx import OnnxBackend

    return OnnxBackend(model)
