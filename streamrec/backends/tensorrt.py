"""TensorRT in fp16, compiled by torch-tensorrt. Importing this fails without a GPU."""

import hashlib
import logging
import sys
import tempfile
import warnings
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
import torch_tensorrt
from torch import Tensor

from streamrec.backends.cuda import SIZES, Call, GpuBackend, Half
from streamrec.backends.engine_cache import cached_engine
from streamrec.errors import ModelError
from streamrec.model.file import Model

# torch-tensorrt has put either TensorRT or TensorRT-RTX under this name.
trt: Any = sys.modules["tensorrt"]
_log = logging.getLogger(__name__)


def build_engine(model: Model, size: int, device: str = "cuda") -> bytes:
    """The whole network as one engine, for batches of exactly `size`. No layer is left to torch.

    The shape is fixed because TensorRT-RTX swaps the kernels of a dynamic engine as it runs,
    which a CUDA graph would not follow.
    """
    _log.warning("Building a TensorRT engine for batches of %d. This happens once.", size)
    example = torch.zeros(size, *model.spec.input.shape, device=device)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        plan: bytes = torch_tensorrt.dynamo.convert_exported_program_to_serialized_trt_engine(
            torch.export.export(Half(model).to(device).eval(), (example,)),
            arg_inputs=[torch_tensorrt.Input(example.shape, dtype=torch.float32)],
            require_full_compilation=True,
            min_block_size=1,
            # The default is a file that all users of the machine share.
            timing_cache_path=str(Path(folder, "timing")),
        )
    return plan


class _Engine:
    """Enqueues an engine on torch's current stream. Each call overwrites the last one's output."""

    def __init__(self, engine: Any) -> None:
        self._engine, self._context = engine, engine.create_execution_context()
        if self._context is None:
            raise ModelError("TensorRT could not start its engine")
        names = [engine.get_tensor_name(i) for i in range(engine.num_io_tensors)]
        self._input, output = sorted(
            names, key=lambda name: engine.get_tensor_mode(name) != trt.TensorIOMode.INPUT
        )
        self._embeddings = torch.zeros(tuple(engine.get_tensor_shape(output)), device="cuda")
        self._context.set_tensor_address(output, self._embeddings.data_ptr())

    def __call__(self, features: Tensor) -> Tensor:
        self._context.set_tensor_address(self._input, features.data_ptr())
        if not self._context.execute_async_v3(torch.cuda.current_stream().cuda_stream):
            raise ModelError("TensorRT could not run its engine")
        return self._embeddings


@cache
def _runtime() -> Any:
    """Kept for good: a runtime must outlive its engines. There is one logger to a process."""
    from torch_tensorrt.logging import TRT_LOGGER

    return trt.Runtime(TRT_LOGGER)


def open_tensorrt(model: Model) -> GpuBackend:
    key = (
        hashlib.sha256(model.weights).hexdigest(),
        model.spec.input,
        model.spec.network,
        "fp16",
        torch.cuda.get_device_name(),
        torch.cuda.get_device_capability(),
        [module.__version__ for module in (torch, torch_tensorrt, trt)],
        version("streamrec"),
    )
    calls: dict[int, Call] = {}
    for size in SIZES:
        build = partial(build_engine, model, size)
        engine = cached_engine(repr((key, size)), build, _runtime().deserialize_cuda_engine)
        if engine is None:
            raise ModelError("TensorRT could not load the engine that it built")
        calls[size] = _Engine(engine)
    return GpuBackend("tensorrt", model, calls)
