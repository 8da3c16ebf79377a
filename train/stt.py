"""STT, the transformer stream of ConGT. It is used in training only."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from streamrec.model.spec import InputSpec

from .settings import SttSettings

HEADS = 8


class Transformer(nn.Module):
    """Multi-head attention (Eq. 6 and 7), batch norm, then an MLP, on (groups, tokens, width).

    There is no position encoding.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query_key_value = nn.Linear(width, 3 * width)
        self.norm = nn.BatchNorm1d(width)
        self.mlp = nn.Sequential(
            nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def attend(self, x: Tensor) -> Tensor:
        heads = self.query_key_value(x).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        if x.is_cuda:
            return functional.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
        # For heads this narrow, the CPU's fused kernel and bf16 are several times slower.
        with torch.autocast("cpu", enabled=False):
            query, key, value = heads.to(torch.float32, memory_format=torch.contiguous_format)
            scores = query / key.shape[-1] ** 0.5 @ key.mT
            attended: Tensor = scores.softmax(-1) @ value
        return attended.to(x.dtype).transpose(1, 2).flatten(2)

    def forward(self, x: Tensor) -> Tensor:
        tokens = self.norm((x + self.attend(x)).flatten(0, 1))
        out: Tensor = tokens + self.mlp(tokens)
        return out.view(x.shape)


class Layer(nn.Module):
    """Eq. 8, TT(ST(H)), on (clips, frames, joints, width)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.spatial, self.temporal = Transformer(width), Transformer(width)

    def forward(self, x: Tensor) -> Tensor:
        for transformer in (self.spatial, self.temporal):
            x = transformer(x.flatten(0, 1)).view(x.shape).transpose(1, 2)
        return x


class STT(nn.Module):
    """Features (clips, bodies, joints, frames, channels) to an embedding (clips, `size`)."""

    def __init__(self, window: InputSpec, settings: SttSettings, size: int) -> None:
        super().__init__()
        _, joints, frames, channels = window.shape
        self.stride = min(settings.stride, frames)
        self.input_norm = nn.BatchNorm1d(joints * self.stride * channels)
        self.embed = nn.Linear(self.stride * channels, settings.width)
        self.layers = nn.Sequential(*(Layer(settings.width) for _ in range(settings.layers)))
        self.project = nn.Linear(settings.width, size)

    def forward(self, features: Tensor) -> Tensor:
        clips, _, _, frames, _ = features.shape
        newest = features.flatten(0, 1)[:, :, frames % self.stride :]
        tokens = torch.unflatten(newest, 2, (-1, self.stride)).flatten(3).transpose(1, 2)
        tokens = self.input_norm(tokens.flatten(2).flatten(0, 1)).view(tokens.shape)
        x = self.layers(self.embed(tokens))
        embedding: Tensor = self.project(x.reshape(clips, -1, x.shape[-1]).mean(1))
        return embedding
