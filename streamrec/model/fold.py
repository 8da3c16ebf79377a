"""A trained network, rewritten to give the same output with less work.

Batch norms go into the weights before them, and whatever the forward pass derives from weights
alone is computed once.
"""

import copy
from itertools import pairwise

import torch
from torch import Tensor, nn

from streamrec.model.spec import InputSpec
from streamrec.model.stg import PARTITIONS, Block, Norm, TemporalConv, sizes

_MAX_BAND = 1 << 19
"""Weights in a banded matrix. A larger one costs more to read from memory than it saves."""


@torch.no_grad()
def folded(network: nn.Module, window: InputSpec) -> nn.Module:
    """A copy of a network that is on the CPU, for inference on such windows only."""
    network = copy.deepcopy(network).eval().requires_grad_(False)
    frames = _frames_seen(network, window)
    for module in list(network.modules()):
        if isinstance(module, Block):
            scale, shift = _affine(module.graph_norm)
            module.graph.omega.weight *= scale.repeat(PARTITIONS)[:, None]
            module.graph.shift = nn.Parameter(shift)
            module.add_module("graph_norm", nn.Identity())
        elif isinstance(module, nn.Sequential):
            for i, (conv, norm) in enumerate(pairwise(list(module))):
                if type(conv) is TemporalConv and type(norm) is Norm:
                    module[i], module[i + 1] = _fused(conv, norm, frames[conv]), nn.Identity()
    for module in list(network.modules()):
        for name, child in list(module.named_children()):
            if type(child) is Norm:
                module.add_module(name, _Affine(*_affine(child)))
    return network.eval().requires_grad_(False)


def _frames_seen(network: nn.Module, window: InputSpec) -> dict[nn.Module, int]:
    """How many frames reach each temporal convolution."""
    frames: dict[nn.Module, int] = {}
    hooks = [
        module.register_forward_pre_hook(lambda conv, x: frames.update({conv: x[0].shape[2]}))
        for module in network.modules()
        if isinstance(module, TemporalConv)
    ]
    network(torch.zeros(1, *window.shape))
    for hook in hooks:
        hook.remove()
    return frames


def _affine(norm: Norm) -> tuple[Tensor, Tensor]:
    assert norm.running_mean is not None and norm.running_var is not None
    scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
    return scale, norm.bias - norm.running_mean * scale


def _fused(conv: TemporalConv, norm: Norm, frames: int) -> nn.Module:
    scale, shift = _affine(norm)
    conv.weight *= scale[:, None, None, None]
    if conv.kernel_size[1] == 1:
        return _Pointwise(conv.weight.flatten(1), shift, conv.stride[1])
    size = frames * len(range(0, frames, conv.stride[1])) * conv.in_channels * conv.out_channels
    if frames <= conv.kernel_size[1] and size <= _MAX_BAND:
        return _Banded(conv.as_matrix(frames), shift)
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


class _Banded(nn.Module):
    def __init__(self, matrix: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.frames, self.channels = len(matrix) // len(bias), len(bias)
        self.weight, self.bias = nn.Parameter(matrix), nn.Parameter(bias.repeat(self.frames))

    def forward(self, x: Tensor) -> Tensor:
        joints, frames, channels = sizes(x)
        out = nn.functional.linear(x.reshape(-1, frames * channels), self.weight, self.bias)
        return out.view(-1, joints, self.frames, self.channels)


class _Convolution(nn.Module):
    def __init__(self, conv: TemporalConv, bias: Tensor) -> None:
        super().__init__()
        self.weight, self.bias = conv.weight, nn.Parameter(bias)
        self.geometry = conv.stride, conv.padding, conv.dilation

    def forward(self, x: Tensor) -> Tensor:
        out = nn.functional.conv2d(x.permute(0, 3, 1, 2), self.weight, self.bias, *self.geometry)
        return out.permute(0, 2, 3, 1)
