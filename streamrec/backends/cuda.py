"""An NVIDIA GPU, in fp16 through CUDA graphs: one launch for the whole network."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from streamrec.layouts import Floats
from streamrec.model.export import to_network
from streamrec.model.file import Model
from streamrec.model.fold import folded

SIZES = (1, 16, 256)
"""A CUDA graph has one shape, so a batch is padded to the next of these."""
_WARM_UP = 3

Call = Callable[[Tensor], Tensor]


class Half(nn.Module):
    """A model's network in fp16, between an fp32 input and output."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.network = folded(to_network(model.spec, model.weights)).half()

    def forward(self, features: Tensor) -> Tensor:
        embeddings: Tensor = self.network(features.half())
        return embeddings.float()


def record(call: Callable[[], Tensor]) -> tuple[torch.cuda.CUDAGraph, Tensor]:
    """The call as a CUDA graph, and the tensor in which each replay leaves its result."""
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()  # type: ignore[no-untyped-call]
    stream.wait_stream(torch.cuda.current_stream())
    # Libraries allocate and compile in their first calls, which cannot be recorded.
    with torch.cuda.stream(stream):
        for _ in range(_WARM_UP):
            call()
    with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
        return graph, call()


class Recording:
    """A call on the GPU for up to `shape[0]` windows, recorded once and then replayed."""

    @torch.no_grad()
    def __init__(self, call: Call, shape: tuple[int, ...]) -> None:
        self._call = call  # The graph holds the addresses of its weights, but no reference.
        self._features = torch.zeros(shape, device="cuda")
        self._graph, self._embeddings = record(lambda: call(self._features))

    def __call__(self, features: Floats) -> Floats:
        self._features[: len(features)].copy_(torch.from_numpy(features))
        self._graph.replay()
        return self._embeddings[: len(features)].cpu().numpy()


class GpuBackend:
    """Runs any number of windows through `calls`, of which each takes just one batch size."""

    def __init__(self, name: str, model: Model, calls: dict[int, Call]) -> None:
        self.name = name
        self._recordings = {
            size: Recording(call, (size, *model.spec.input.shape)) for size, call in calls.items()
        }

    def embed(self, features: Floats) -> Floats:
        largest = max(self._recordings)
        chunks = (features[i : i + largest] for i in range(0, len(features), largest))
        return np.concatenate([self._fitting(len(chunk))(chunk) for chunk in chunks])

    def _fitting(self, count: int) -> Recording:
        return self._recordings[min(size for size in self._recordings if size >= count)]


def open_cuda(model: Model) -> GpuBackend:
    return GpuBackend("cuda", model, dict.fromkeys(SIZES, Half(model).cuda()))
