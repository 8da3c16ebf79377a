"""Choosing a back end by name. Nothing heavy is imported until it is known to be of use."""

import contextlib
import ctypes
import logging
import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING

from streamrec.errors import InputError, SetupError, StreamrecError

if TYPE_CHECKING:
    from streamrec.backends.base import Backend
    from streamrec.model.file import Model

BACKENDS = ("auto", "tensorrt", "cuda", "onnx", "torch")
GPU_BACKENDS = ("tensorrt", "cuda")
"""Best first."""

_EXTRAS = {
    "tensorrt": ("torch_tensorrt", "tensorrt"),
    "cuda": ("torch", "train"),
    "torch": ("torch", "train"),
}
"""The module that a back end needs, and the extra that brings it."""
_log = logging.getLogger(__name__)


def open_backend(model: Model, name: str = "auto") -> Backend:
    """`auto` takes the best that works, and logs why it passed over one that should have."""
    if name not in BACKENDS:
        raise InputError(f"unknown back end {name!r}: use one of {', '.join(BACKENDS)}")
    if name != "auto":
        if reason := why_unavailable(name):
            raise SetupError(f"the {name} back end {reason}")
        return _open(model, name)
    for candidate in GPU_BACKENDS:
        if not why_unavailable(candidate):
            try:
                return _open(model, candidate)
            except StreamrecError as error:
                _log.warning("Trying the next back end: %s", error)
    return _open(model, "onnx")


def why_unavailable(name: str) -> str | None:
    """What this machine lacks for a back end, and what to do, to follow the back end's name."""
    if name in _EXTRAS and not find_spec(_EXTRAS[name][0]):
        module, extra = _EXTRAS[name]
        return f'needs {module}: run pip install ".[{extra}]" in streamrec\'s folder'
    if name in GPU_BACKENDS and not has_gpu():
        return "needs an NVIDIA GPU and its driver, and none was found: use --backend onnx"
    return None


def has_gpu() -> bool:
    """Asks NVIDIA's driver directly: torch would take seconds to import, only to say no."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int()
    failed = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    return not failed and count.value > 0


def _open(model: Model, name: str) -> Backend:
    if name == "onnx":
        from streamrec.backends.onnx import OnnxBackend

        return OnnxBackend(model)
    from streamrec.backends.base import one_line
    from streamrec.backends.check import check
    from streamrec.backends.eager import TorchBackend

    reference = TorchBackend(model)
    if name == "torch":
        return reference
    try:
        # TensorRT prints notices, and standard output may be carrying JSON lines.
        with contextlib.redirect_stdout(sys.stderr):
            backend = _open_gpu(model, name)
        check(backend, reference, model.spec.input)
    except Exception as error:  # Drivers and compilers fail with errors of every type.
        raise SetupError(f"the {name} back end does not work here: {one_line(error)}") from None
    return backend


def _open_gpu(model: Model, name: str) -> Backend:
    import torch

    if not torch.cuda.is_available():
        raise SetupError(
            f"torch {torch.__version__} cannot use the GPU: install a CUDA build of torch that "
            "suits the driver"
        )
    if name == "cuda":
        from streamrec.backends.cuda import open_cuda

        return open_cuda(model)
    from streamrec.backends.tensorrt import open_tensorrt

    return open_tensorrt(model)
