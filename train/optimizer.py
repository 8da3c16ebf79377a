"""The optimizer and its learning rate."""

import math
from collections.abc import Iterable

import torch
from torch import nn

from .settings import OptimizerSettings


def make_optimizer(
    parameters: Iterable[nn.Parameter], settings: OptimizerSettings
) -> torch.optim.Optimizer:
    """SGD decays every weight, as the papers do. AdamW spares biases and norms."""
    decay = settings.weight_decay
    if settings.kind == "sgd":
        momentum = settings.momentum
        return torch.optim.SGD(parameters, momentum=momentum, weight_decay=decay, fused=True)
    weights = list(parameters)
    groups = [
        {"params": [each for each in weights if each.ndim > 1], "weight_decay": decay},
        {"params": [each for each in weights if each.ndim <= 1], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, betas=(settings.momentum, 0.99), fused=True)


def learning_rate(progress: float, settings: OptimizerSettings) -> float:
    """The rate at `progress`, from 0 to 1. Phases of other lengths stretch the same schedule."""
    epoch = progress * settings.epochs
    warmup = min(settings.warmup_epochs, settings.epochs / 2)
    if epoch < warmup:
        return settings.rate * epoch / warmup
    if settings.schedule == "steps":
        return settings.rate * 0.1 ** sum(epoch > milestone for milestone in settings.milestones)
    cooled = (epoch - warmup) / (settings.epochs - warmup)
    return settings.rate * (1 + math.cos(math.pi * cooled)) / 2
