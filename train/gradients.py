"""One batch's forward and backward pass."""

from functools import partial

import torch
from torch import Tensor, nn

from streamrec.backends.cuda import record

from .congt import Phase
from .machine import Machine


class Gradients:
    """Leaves each batch's gradients in the objective's parameters."""

    def __init__(
        self, objective: nn.Module, phase: Phase, machine: Machine, scaler: torch.amp.GradScaler
    ) -> None:
        self._objective, self._phase = objective, phase
        self._machine, self._scaler = machine, scaler
        self.names: list[str] = []
        """Of the figures: the terms of the loss, then the accuracy."""

    def __call__(self, features: Tensor, labels: Tensor, progress: Tensor, seed: int) -> Tensor:
        """Returns the batch's figures."""
        torch.manual_seed(seed)
        batch = features, labels, progress
        return self._compute(*(part.to(self._machine.device, non_blocking=True) for part in batch))

    def _compute(self, features: Tensor, labels: Tensor, progress: Tensor) -> Tensor:
        self._objective.zero_grad()
        with self._machine.autocast():
            terms, accuracy = self._objective(features, labels, self._phase, progress)
        losses = torch.stack(list(terms.values()))
        self._scaler.scale(losses.sum()).backward()  # type: ignore[no-untyped-call]
        self.names = [*terms, "accuracy"]
        return torch.cat([losses.detach(), accuracy[None]])


class RecordedGradients(Gradients):
    """The same as one CUDA graph: launching this many small kernels takes longer than they do."""

    _graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, features: Tensor, labels: Tensor, progress: Tensor, seed: int) -> Tensor:
        batch = features, labels, progress
        if self._graph is None:
            self._batch = [part.to(self._machine.device) for part in batch]
            before = [buffer.clone() for buffer in self._objective.buffers()]
            self._graph, self._figures = record(partial(self._compute, *self._batch))
            # Warming up has moved the batch norms and GTCR's banks.
            for buffer, saved in zip(self._objective.buffers(), before, strict=True):
                buffer.copy_(saved)
        for place, part in zip(self._batch, batch, strict=True):
            place.copy_(part, non_blocking=True)
        torch.cuda.manual_seed(seed)
        self._graph.replay()
        return self._figures.clone()
