"""The blocks of ST-GCN, 2s-AGCN and CTR-GCN, written from their papers' equations.

Each takes STG's place in its stack, on tensors of (clips, joints, frames, channels). A graph is
(..., target, partition, source).
"""

import torch
from torch import Tensor, nn

from streamrec.layouts import Layout
from streamrec.model.spec import NetworkSpec
from streamrec.model.stg import (
    PARTITIONS,
    TEMPORAL_KERNEL,
    EmbeddedGraph,
    Norm,
    TemporalConv,
    adjacency,
)

_REFINED_KERNEL = 5


def _normed(c_in: int, c_out: int, kernel: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    return nn.Sequential(TemporalConv(c_in, c_out, kernel, stride, dilation), Norm(c_out))


def _shortcut(c_in: int, c_out: int, stride: int = 1) -> nn.Module:
    return nn.Identity() if (c_in, stride) == (c_out, 1) else _normed(c_in, c_out, 1, stride)


def _skeleton(layout: Layout) -> Tensor:
    return adjacency(layout).transpose(1, 2).contiguous()


def _gathered(graph: Tensor, x: Tensor) -> Tensor:
    """Each joint's neighbours, a partition at a time: (clips, joints, frames, 3 x channels)."""
    mixed = graph.flatten(-3, -2) @ x.flatten(2)
    return mixed.view(-1, x.shape[1], PARTITIONS, *x.shape[2:]).transpose(2, 3).flatten(3)


class MaskedGraphConv(nn.Module):
    """ST-GCN (Yan, Xiong and Lin, 2018): the skeleton's edges, each with a learned importance."""

    fixed: Tensor

    def __init__(self, c_in: int, c_out: int, layout: Layout) -> None:
        super().__init__()
        self.register_buffer("fixed", _skeleton(layout), persistent=False)
        self.importance = nn.Parameter(torch.ones_like(self.fixed))
        self.mix = _normed(PARTITIONS * c_in, c_out, 1)

    def forward(self, x: Tensor) -> tuple[Tensor, None]:
        return self.mix(_gathered(self.fixed * self.importance, x)), None


class PartitionedGraphConv(nn.Module):
    """2s-AGCN (Shi, Zhang, Cheng and Lu, 2019): A + B + C, with a C for each partition.

    B starts at zero. Also returns C.
    """

    fixed: Tensor

    def __init__(self, c_in: int, c_out: int, layout: Layout) -> None:
        super().__init__()
        self.register_buffer("fixed", _skeleton(layout), persistent=False)
        self.learned = nn.Parameter(torch.zeros_like(self.fixed))
        self.embedded = nn.ModuleList(EmbeddedGraph(c_in, c_out // 4) for _ in range(PARTITIONS))
        self.mix = _normed(PARTITIONS * c_in, c_out, 1)
        self.shortcut = _shortcut(c_in, c_out)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        own = torch.stack([embedded(x) for embedded in self.embedded], 2)
        return self.mix(_gathered(self.fixed + self.learned + own, x)) + self.shortcut(x), own


class RefinedGraphConv(nn.Module):
    """CTR-GCN (Chen and others, 2021): a shared graph, refined for each channel as A + alpha Q.

    Also returns Q's mean over the channels.
    """

    def __init__(self, c_in: int, c_out: int, layout: Layout) -> None:
        super().__init__()
        reduced = max(c_in // 8, 8)
        self.shared = nn.Parameter(_skeleton(layout))
        self.alpha = nn.Parameter(torch.zeros(1))
        self.psi, self.phi = (nn.Linear(c_in, PARTITIONS * reduced) for _ in range(2))
        self.xi = nn.Parameter(torch.randn(PARTITIONS, c_out, reduced) / reduced**0.5)
        self.transform = nn.Linear(c_in, PARTITIONS * c_out)
        self.norm = Norm(c_out)
        self.shortcut = _shortcut(c_in, c_out)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        _, joints, frames, _ = x.shape
        still = x.mean(2)
        target, source = (
            reduce(still).unflatten(2, (PARTITIONS, -1)).permute(0, 2, 3, 1)
            for reduce in (self.psi, self.phi)
        )
        # From here on: (clips, partitions, channels, ...).
        q = self.xi @ torch.tanh(target[..., None] - source[..., None, :]).flatten(3)
        shared = self.shared.transpose(0, 1).flatten(1)[:, None]
        refined = shared.to(q.dtype) + self.alpha.to(q.dtype) * q
        graph = torch.unflatten(refined, 3, (joints, joints))
        values = self.transform(x).flatten(1, 2).transpose(1, 2)
        out = (graph @ values.reshape(-1, *self.xi.shape[:2], joints, frames)).sum(1)
        out = out.permute(0, 2, 3, 1).contiguous()
        return self.norm(out) + self.shortcut(x), q.mean(2)


class MultiScaleTemporalConv(nn.Module):
    """CTR-GCN's four branches: two dilations, a maximum and a plain one."""

    def __init__(self, channels: int, stride: int) -> None:
        super().__init__()
        self.width = width = channels // 4
        self.reduce = _normed(channels, 3 * width, 1)
        self.near, self.far = (_normed(width, width, _REFINED_KERNEL, stride, d) for d in (1, 2))
        self.pool, self.pool_norm = nn.MaxPool2d((1, 3), (1, stride), (0, 1)), Norm(width)
        self.plain = _normed(channels, channels - 3 * width, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        near, far, peak = (part.relu() for part in self.reduce(x).split(self.width, 3))
        peak = self.pool_norm(self.pool(peak.permute(0, 3, 1, 2)).permute(0, 2, 3, 1))
        return torch.cat([self.near(near), self.far(far), peak, self.plain(x)], 3)


class HostBlock(nn.Module):
    """A graph convolution, a temporal one and a residual path. Also returns the clip's graph."""

    def __init__(self, c_in: int, c_out: int, stride: int, layout: Layout, spec: NetworkSpec):
        super().__init__()
        self.graph = _GRAPH_CONVS[spec.kind](c_in, c_out, layout)
        self.temporal = (
            MultiScaleTemporalConv(c_out, stride)
            if spec.kind == "ctr-gcn"
            else _normed(c_out, c_out, TEMPORAL_KERNEL, stride)
        )
        self.residual = _shortcut(c_in, c_out, stride)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor | None]:
        spatial, graph = self.graph(x)
        return torch.relu(self.temporal(spatial.relu()) + self.residual(x)), graph


_GRAPH_CONVS = {
    "st-gcn": MaskedGraphConv,
    "2s-agcn": PartitionedGraphConv,
    "ctr-gcn": RefinedGraphConv,
}
