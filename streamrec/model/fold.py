"""A trained network with its batch norms folded into the weights before them."""

import copy
from itertools import pairwise

import torch
from torch import Tensor, nn

from streamrec.model.stg import AdaptiveGraphConv, Block, Norm, TemporalConv, sizes


@torch.no_grad()
def folded(network: nn.Module) -> nn.Module:
    """A copy that gives the same output with less work, for inference only."""
    network = copy.deepcopy(network).eval().requires_grad_(False)
    for module in list(network.modules()):
        if isinstance(module, Block):
            _fold_graph(module.graph, module.graph_norm)
            module.add_module("graph_norm", nn.Identity())
        elif isinstance(module, nn.Sequential):
            for i, (conv, norm) in enumerate(pairwise(list(module))):
                if type(conv) is TemporalConv and type(norm) is Norm:
                    module[i], module[i + 1] = _fused(conv, norm), nn.Identity()
    for module in list(network.modules()):
        for name, child in list(module.named_children()):
            if type(child) is Norm:
                module.add_module(name, _Affine(*_affine(child)))
    return network.eval().requires_grad_(False)


def _affine(norm: Norm) -> tuple[Tensor, Tensor]:
    assert norm.running_mean is not None and norm.running_var is not None
    scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
    return scale, norm.bias - norm.running_mean * scale


def _fold_graph(graph: AdaptiveGraphConv, norm: Norm) -> None:
    scale, shift = _affine(norm)
    graph.mixing = nn.Parameter(graph.joined_omega() * scale[:, None])
    graph.shift = nn.Parameter(shift)
    if graph.learned is not None:
        graph.fixed, graph.learned = graph.fixed + graph.learned, None
    # In this order in memory, the sum with E needs no copy to be reshaped.
    graph.fixed = graph.fixed.transpose(1, 2).contiguous().transpose(1, 2)


def _fused(conv: TemporalConv, norm: Norm) -> nn.Module:
    scale, shift = _affine(norm)
    conv.weight *= scale[:, None, None, None]
    if conv.kernel_size[1] == 1:
        return _Pointwise(conv.weight.flatten(1), shift, conv.stride[1])
    return _Convolution(conv, shift)


class _Affine(nn.Module):
    def __init__(self, scale: Tensor, shift: Tensor) -> None:
        super().__init__()
        self.scale, self.shift = nn.Parameter(scale), nn.Parameter(shift)

    def forward(self, x: Tensor) -> Tensor:
        return x * self.scale + self.shift


class _Pointwise(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor, stride: int) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(weight), nn.Parameter(bias)
        self.stride, self.channels = stride, len(bias)

    def forward(self, x: Tensor) -> Tensor:
        x = x[:, :, :: self.stride]
        joints, frames, channels = sizes(x)
        out = nn.functional.linear(x.reshape(-1, channels), self.weight, self.bias)
        return out.view(-1, joints, frames, self.channels)


class _Convolution(nn.Module):
    """Never the banded matrix of training, which takes longer to read than it saves one window."""

    def __init__(self, conv: TemporalConv, bias: Tensor) -> None:
        super().__init__()
        self.weight, self.bias = conv.weight, nn.Parameter(bias)
        self.geometry = conv.stride, tuple(map(int, conv.padding)), conv.dilation

    def forward(self, x: Tensor) -> Tensor:
        out = nn.functional.conv2d(x.permute(0, 3, 1, 2), self.weight, self.bias, *self.geometry)
        return out.permute(0, 2, 3, 1)
