"""GTCR: contrast between the graphs that a network makes for each clip. Training only.

The paper's text gives no equations, so this is a reconstruction. All stages are computed at
once: z is (clips, stages, width).
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from streamrec.errors import InputError

from .machine import gather
from .settings import GtcrSettings


def stage_blocks(blocks: int) -> tuple[int, int, int, int]:
    """The first block, the two that halve the frames, and the last: 1, 5, 8 and 10 of ten."""
    return 0, round(0.4 * blocks), round(0.7 * blocks), blocks - 1


class GlobalBank(nn.Module):
    """B_glo: each class's mean graph, from reliable (correctly classified) samples."""

    means: Tensor
    filled: Tensor

    def __init__(self, classes: int, stages: int, width: int, settings: GtcrSettings) -> None:
        super().__init__()
        self.settings = settings
        self.register_buffer("means", torch.zeros(classes, stages, width))
        self.register_buffer("filled", torch.zeros(classes, dtype=torch.bool))

    def loss(self, z: Tensor, labels: Tensor) -> Tensor:
        """L_glo (clips, stages): cross-entropy against the classes that have a mean so far."""
        likeness = torch.einsum("nsd,ksd->nks", z, functional.normalize(self.means, dim=2))
        logits = (likeness / self.settings.temperature).masked_fill(~self.filled[:, None], -1e4)
        losses = -logits.log_softmax(1)[torch.arange(len(z), device=z.device), labels]
        return losses * self.filled[labels, None]

    def update(self, z: Tensor, labels: Tensor, predicted: Tensor) -> None:
        reliable = functional.one_hot(labels, len(self.means)) * (labels == predicted)[:, None]
        counts = reliable.sum(0)
        means = torch.einsum("nk,nsd->ksd", reliable / counts.clamp_min(1), z)
        share = (counts > 0) * torch.where(self.filled, 1 - self.settings.momentum, 1.0)
        self.means.lerp_(means, share[:, None, None])
        self.filled |= counts > 0


class SampleBank(nn.Module):
    """B_sam: each class's latest ambiguous samples: false negatives (0) and false positives (1)."""

    queues: Tensor
    counts: Tensor

    def __init__(self, classes: int, stages: int, width: int, settings: GtcrSettings) -> None:
        super().__init__()
        self.settings = settings
        self.register_buffer("queues", torch.zeros(classes, 2, settings.queue, stages, width))
        self.register_buffer("counts", torch.zeros(classes, 2, dtype=torch.long))

    def loss(self, z: Tensor, labels: Tensor) -> Tensor:
        """L_sam (clips, stages): toward the class's false negatives, away from its false positives.

        It is a logistic loss, averaged over each queue, so one entry is enough for it to act.
        """
        likeness = (self.queues[labels] * z[:, None, None]).sum(-1) / self.settings.temperature
        losses = functional.softplus(torch.stack([-likeness[:, 0], likeness[:, 1]], 1))
        held = torch.arange(self.settings.queue, device=z.device) < self.counts[labels, :, None]
        shares = held / held.sum(2, keepdim=True).clamp_min(1)
        return (losses * shares[..., None]).sum((1, 2))

    def update(self, z: Tensor, labels: Tensor, predicted: Tensor) -> None:
        """No shape depends on the data, so that a CUDA graph can hold this."""
        wrong, size = labels != predicted, self.settings.queue
        for side, classes in enumerate((labels, predicted)):
            arrivals = functional.one_hot(classes, len(self.counts)) * wrong[:, None]
            places = self.counts[classes, side] + ((arrivals.cumsum(0) - 1) * arrivals).sum(1)
            self.counts[:, side] += arrivals.sum(0)
            kept = wrong & (places >= self.counts[classes, side] - size)
            slots = arrivals[..., None] * functional.one_hot(places % size, size)[:, None]
            slots = (slots * kept[:, None, None]).to(z.dtype)
            self.queues[:, side] *= 1 - slots.sum(0)[..., None, None]
            self.queues[:, side] += torch.einsum("nkq,nsd->kqsd", slots, z)


class GTCR(nn.Module):
    """The GTCR blocks of a network whose blocks give graphs like `example`, for one clip."""

    weights: Tensor

    def __init__(
        self, example: Sequence[Tensor | None], classes: int, settings: GtcrSettings
    ) -> None:
        super().__init__()
        sizes = [graph[0].numel() for graph in example if graph is not None]
        if not sizes:
            raise InputError("GTCR needs a graph for each clip, and this network makes none")
        if not any(settings.stages) or not (settings.global_bank or settings.sample_bank):
            raise InputError("GTCR needs a stage and a bank: to do without, set gtcr.enabled=false")
        stages = zip(stage_blocks(len(example)), settings.stages, strict=True)
        self.blocks, weights = zip(*(stage for stage in stages if stage[1]), strict=True)
        self.register_buffer("weights", settings.weight * torch.tensor(weights), persistent=False)
        width = settings.projection or sizes[0]
        self.projections = nn.ModuleList(
            nn.Linear(sizes[0], width, bias=False) if settings.projection else nn.Identity()
            for _ in weights
        )
        shape = classes, len(weights), width
        self.global_bank = GlobalBank(*shape, settings) if settings.global_bank else None
        self.sample_bank = SampleBank(*shape, settings) if settings.sample_bank else None

    def forward(
        self, graphs: Sequence[Tensor], labels: Tensor, predicted: Tensor
    ) -> dict[str, Tensor]:
        """The weighted losses. The batch, from every process, then enters the banks."""
        projected = []
        for block, g in zip(self.blocks, self.projections, strict=True):
            own = graphs[block].float().unflatten(0, (len(labels), -1)).mean(1).flatten(1)
            # What all clips' graphs share is far larger than how they differ. Left in, it makes
            # every z the same, and both losses stay at chance.
            projected.append(g(own - own.mean(0)))
        z = functional.normalize(torch.stack(projected, 1), dim=2)
        batch = gather(z.detach()), gather(labels), gather(predicted)
        losses = {}
        for name, bank in ("gtcr_global", self.global_bank), ("gtcr_sample", self.sample_bank):
            if bank is not None:
                losses[name] = bank.loss(z, labels).mean(0) @ self.weights
                bank.update(*batch)
        return losses
