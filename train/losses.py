"""The losses of ConGT. Equation numbers are the paper's. Each is a mean over the batch."""

import torch
from torch import Tensor
from torch.nn import functional

from .settings import CongtSettings, LossSettings, TeacherSettings


def cycle(progress: Tensor, factor: float) -> Tensor:
    """xi of Eq. 13: 1 at the start, 0 at 1/`factor` of the way, and 1 again at the end."""
    turned = factor * progress
    return torch.where(turned <= 1, 1 - turned, (turned - 1) / (factor - 1))


def classification_loss(
    logits: Tensor, labels: Tensor, progress: Tensor, settings: LossSettings
) -> Tensor:
    """Cyclical focal loss (Eq. 14) or cross-entropy. `progress` is ep_i / ep_n."""
    log_p = logits.log_softmax(1)
    true = -log_p.gather(1, labels[:, None])[:, 0]
    if settings.kind == "cyclical_focal":
        p, xi = (-true).exp(), cycle(progress, settings.factor)
        # Eq. 11. At exactly 0, a power below 1 has no gradient.
        low_confidence = (1 - p).clamp_min(1e-12) ** settings.gamma_lc
        high_confidence = (1 + p) ** settings.gamma_hc  # Eq. 12
        true = true * (xi * high_confidence + (1 - xi) * low_confidence)
    return torch.lerp(true, -log_p.mean(1), settings.smoothing).mean()


def distillation_loss(logits: Tensor, teacher: Tensor, settings: TeacherSettings) -> Tensor:
    """Hinton, Vinyals and Dean (2015): the divergence from the teacher's softened scores."""
    own, wanted = ((each / settings.temperature).log_softmax(1) for each in (logits, teacher))
    divergence = functional.kl_div(own, wanted, reduction="batchmean", log_target=True)
    return settings.weight * settings.temperature**2 * divergence


def corrupt(embeddings: Tensor) -> Tensor:
    """The negatives of Eq. 9: the batch, with its rows and its columns shuffled."""
    rows, columns = (torch.randperm(n, device=embeddings.device) for n in embeddings.shape)
    return embeddings[rows][:, columns]


def logistic_contrast(graph: Tensor, transformer: Tensor, negatives: Tensor) -> Tensor:
    """Eq. 9, with a dot product for f_d, and its last term read as log(1 - sigma(f_d))."""
    agree, disagree = (graph * transformer).sum(1), (negatives * transformer).sum(1)
    return (functional.softplus(-agree) + functional.softplus(disagree)).mean()


def info_nce(graph: Tensor, transformer: Tensor, temperature: float) -> Tensor:
    """Each STT embedding picks its own clip's STG embedding out of the batch, by cosine."""
    likeness = functional.normalize(transformer) @ functional.normalize(graph).T / temperature
    return -likeness.log_softmax(1).diagonal().mean()


def contrastive_loss(graph: Tensor, transformer: Tensor, settings: CongtSettings) -> Tensor:
    """L_con, between the two streams' embeddings (clips, size)."""
    if settings.contrast == "logistic":
        return logistic_contrast(graph, transformer, corrupt(graph))
    if settings.contrast == "infonce":
        return info_nce(graph, transformer, settings.temperature)
    return functional.mse_loss(graph, transformer)
