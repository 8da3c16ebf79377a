"""STG, the graph convolution stream of ConGT. Equation numbers are the paper's.

Between layers a tensor is (clips, joints, frames, channels). In that order a graph convolution is
a plain matrix product, and a temporal one is a channels-last convolution: both are the fast case.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from streamrec.layouts import Layout
from streamrec.model.spec import InputSpec, NetworkSpec

PARTITIONS = 3
TEMPORAL_KERNEL = 9


def adjacency(layout: Layout) -> Tensor:
    """A of Eq. 1, as (target, source, partition): self, inward and outward edges."""
    identity = np.eye(len(layout.joints))
    outward = identity[list(layout.parents)] * (1 - identity)
    parts = np.stack([identity, outward.T, outward], -1)
    scale = parts.sum((1, 2)) ** -0.5
    return torch.tensor(scale[:, None, None] * parts * scale[None, :, None], dtype=torch.float32)


def sizes(x: Tensor) -> tuple[int, ...]:
    """All but the first, as plain numbers: an exported graph would compute `x.shape` each call."""
    return tuple(int(size) for size in x.shape[1:])


class Norm(nn.BatchNorm2d):
    """Batch norm over the last axis."""

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class TemporalConv(nn.Conv2d):
    """TCN of Eq. 5: a convolution along the frames of each joint."""

    def __init__(
        self, c_in: int, c_out: int, kernel: int, stride: int = 1, dilation: int = 1
    ) -> None:
        padding = dilation * (kernel // 2)
        super().__init__(
            c_in, c_out, (1, kernel), (1, stride), (0, padding), (1, dilation), bias=False
        )

    def forward(self, input: Tensor) -> Tensor:
        frames = input.shape[2]
        if self.kernel_size[1] == 1:
            # With few channels, the gradient of a strided 1x1 convolution crashes oneDNN on AVX2.
            return nn.functional.linear(input[:, :, :: self.stride[1]], self.weight.flatten(1))
        if input.is_cpu and frames <= self.kernel_size[1]:
            # Most taps would meet padding, so one dense product is less work.
            out = nn.functional.linear(input.flatten(2), self._as_matrix(frames))
            return torch.unflatten(out, 2, (-1, self.out_channels))
        return super().forward(input.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)

    def _as_matrix(self, frames: int) -> Tensor:
        """The banded matrix that does the same: (frames out x channels, frames x channels)."""
        ends = torch.arange(frames, device=self.weight.device)
        taps = torch.arange(self.kernel_size[1], device=self.weight.device) * self.dilation[1]
        meets = ends[:: self.stride[1], None, None] + taps - int(self.padding[1]) == ends[:, None]
        band = meets.to(self.weight.dtype) @ self.weight.flatten(0, 2).T
        band = torch.unflatten(band, 2, self.weight.shape[:2])
        return band.transpose(1, 2).flatten(2).flatten(0, 1)


class EmbeddedGraph(nn.Module):
    """E of Eq. 4: each clip's own graph (clips, target, source), from how alike its joints are."""

    def __init__(self, c_in: int, width: int) -> None:
        super().__init__()
        self.theta, self.phi = nn.Linear(c_in, width), nn.Linear(c_in, width)

    def forward(self, x: Tensor) -> Tensor:
        joints, frames, channels = sizes(x)
        rows, count = x.reshape(-1, channels), frames * self.theta.out_features
        target, source = (embed(rows).view(-1, joints, count) for embed in (self.theta, self.phi))
        # Scaled before the product, which would overflow in fp16.
        likeness: Tensor = (target / count) @ source.transpose(1, 2)
        return likeness.softmax(-1)


class AdaptiveGraphConv(nn.Module):
    """AGCN of Eq. 3, over A + L + E. Also returns E, or None without it."""

    fixed: Tensor
    mixing: Tensor | None
    shift: Tensor | None

    def __init__(self, c_in: int, c_out: int, layout: Layout, spec: NetworkSpec) -> None:
        super().__init__()
        graph = adjacency(layout)
        self.register_buffer("fixed", graph * spec.fixed_graph, persistent=False)
        self.learned = nn.Parameter(graph) if spec.learned_graph else None
        width = c_out // spec.embedded_divisor
        self.embedded = EmbeddedGraph(c_in, width) if spec.embedded_graph else None
        self.omega, self.c_out = nn.Linear(c_in, PARTITIONS * c_out, bias=False), c_out
        # Only `fold` sets these, in place of omega and the batch norm that follows.
        self.register_parameter("mixing", None)
        self.register_parameter("shift", None)

    def joined_omega(self) -> Tensor:
        """The partitions' weights side by side: (c_out, partitions x c_in)."""
        return torch.cat(torch.split(self.omega.weight, self.c_out), 1)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor | None]:
        joints, frames, channels = sizes(x)
        graph = (self.fixed if self.learned is None else self.fixed + self.learned).transpose(1, 2)
        embedded = None if self.embedded is None else self.embedded(x)
        if embedded is not None:
            graph = graph + embedded[:, :, None]
        # The graph goes first, while there are fewer channels to mix.
        graph = graph.reshape(-1, joints * PARTITIONS, joints)
        gathered = graph @ x.reshape(-1, joints, frames * channels)
        gathered = gathered.view(-1, PARTITIONS, frames, channels).transpose(1, 2)
        omega = self.joined_omega() if self.mixing is None else self.mixing
        out = nn.functional.linear(gathered.reshape(-1, PARTITIONS * channels), omega, self.shift)
        return out.view(-1, joints, frames, self.c_out), embedded


class Block(nn.Module):
    """Eq. 5, TCN(AGCN(H)), with a residual path."""

    def __init__(self, c_in: int, c_out: int, stride: int, layout: Layout, spec: NetworkSpec):
        super().__init__()
        self.graph = AdaptiveGraphConv(c_in, c_out, layout, spec)
        self.graph_norm = Norm(c_out)
        self.temporal = nn.Sequential(
            TemporalConv(c_out, c_out, TEMPORAL_KERNEL, stride), Norm(c_out)
        )
        self.residual = (
            nn.Identity()
            if c_in == c_out and stride == 1
            else nn.Sequential(TemporalConv(c_in, c_out, 1, stride), Norm(c_out))
        )

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor | None]:
        spatial, graph = self.graph(x)
        return torch.relu(self.temporal(self.graph_norm(spatial).relu()) + self.residual(x)), graph


MakeBlock = Callable[[int, int, int, Layout, NetworkSpec], nn.Module]
"""`Block`, or what another network has in its place."""


class STG(nn.Module):
    """Features (clips, bodies, joints, frames, channels) to an embedding (clips, `size`)."""

    def __init__(self, window: InputSpec, spec: NetworkSpec, block: MakeBlock = Block) -> None:
        super().__init__()
        _, joints, _, channels = window.shape
        self.input_norm = nn.BatchNorm1d(joints * channels)
        self.blocks = nn.ModuleList()
        stages = [3 * i // spec.blocks for i in range(spec.blocks)]
        for i, stage in enumerate(stages):
            stride = spec.first_stride if i == 0 else 1 + stage - stages[i - 1]
            self.blocks.append(block(channels, spec.width << stage, stride, window.skeleton, spec))
            channels = spec.width << stage
        ends = {stage: i for i, stage in enumerate(stages)}
        pooled = list(ends) if spec.pool_all_stages else stages[-1:]
        self.pooled_blocks = [ends[stage] for stage in pooled]
        self.size = sum(spec.width << stage for stage in pooled)

    def forward(self, features: Tensor) -> Tensor:
        return self.embed_with_graphs(features)[0]

    def embed_with_graphs(self, features: Tensor) -> tuple[Tensor, list[Tensor | None]]:
        """The embedding, and each block's own graph for each body, which GTCR contrasts."""
        bodies, joints, frames, channels = sizes(features)
        x = self.input_norm(features.transpose(2, 3).reshape(-1, joints * channels))
        x = x.view(-1, frames, joints, channels).transpose(1, 2).contiguous()
        means, graphs = [], []
        for i, block in enumerate(self.blocks):
            x, graph = block(x)
            graphs.append(graph)
            if i in self.pooled_blocks:
                _, frames, channels = sizes(x)
                means.append(x.reshape(-1, bodies * joints * frames, channels).mean(1))
        return torch.cat(means, 1), graphs
