"""ConGT: a graph network and STT side by side, and the objective that trains them."""

from typing import Literal

import torch
from torch import Tensor, nn

from streamrec.model.classifier import Classifier
from streamrec.model.stg import STG

from .gtcr import GTCR
from .losses import classification_loss, contrastive_loss, distillation_loss
from .recipe import Recipe
from .stt import STT
from .teachers import Teachers

Phase = Literal["pretrain", "joint", "linear"]


class ConGT(nn.Module):
    """Fig. 1. `network` is STG, or another graph network in its place."""

    def __init__(self, network: STG, classes: int, recipe: Recipe) -> None:
        super().__init__()
        self.streams = recipe.congt.streams
        self.network = network
        self.dropout = nn.Dropout(recipe.congt.dropout)
        self.classifier = nn.Linear(network.size, classes)
        self.stt = None if self.streams == "stg" else STT(recipe.input, recipe.stt, network.size)

    @property
    def servable(self) -> bool:
        """Whether the graph network alone gives the scores, as it must in a model file."""
        return self.streams in ("contrast", "stg")

    def embed(self, features: Tensor) -> tuple[Tensor, list[Tensor | None]]:
        """What the classifier reads, and each block's graph."""
        if self.stt is not None and self.streams == "stt":
            return self.stt(features), []
        embedding, graphs = self.network.embed_with_graphs(features)
        if self.stt is not None and self.streams == "sum":
            embedding = embedding + self.stt(features)
        return embedding, graphs

    def forward(self, features: Tensor) -> Tensor:
        return self.embed(features)[0]

    def plain_classifier(self) -> Classifier:
        weight, bias = (part.detach().cpu().numpy().copy() for part in self.classifier.parameters())
        return Classifier(weight, bias)


class Objective(nn.Module):
    """Eq. 10, L_CFL + beta L_con, and any further terms. Only networks run in low precision."""

    def __init__(self, model: ConGT, recipe: Recipe, teachers: Teachers | None = None) -> None:
        super().__init__()
        self.model, self.recipe, self.teachers = model, recipe, teachers
        self.gtcr = None
        if recipe.gtcr.enabled:
            with torch.no_grad():
                _, graphs = model.eval().embed(torch.zeros(1, *recipe.input.shape))
            self.gtcr = GTCR(graphs, model.classifier.out_features, recipe.gtcr)

    def forward(
        self, features: Tensor, labels: Tensor, phase: Phase, progress: Tensor
    ) -> tuple[dict[str, Tensor], Tensor]:
        """The weighted terms of the loss, by name, and the share of the batch that is right."""
        model, recipe = self.model, self.recipe
        with torch.set_grad_enabled(phase != "linear"):
            embedding, graphs = model.embed(features)
        contrasts = model.streams == "contrast" and phase != "linear"
        other = model.stt(features) if model.stt is not None and contrasts else None
        taught = self.teachers(features) if self.teachers and phase != "pretrain" else None
        terms = {}
        with torch.autocast(features.device.type, enabled=False):
            embedding = embedding.float()
            logits = model.classifier(model.dropout(embedding))
            predicted = logits.argmax(1)
            if phase != "pretrain":
                terms["classification"] = classification_loss(logits, labels, progress, recipe.loss)
            if taught is not None:
                terms["distillation"] = distillation_loss(logits, taught, recipe.teachers)
            if other is not None:
                beta = recipe.congt.beta if phase == "joint" else 1.0
                terms["contrast"] = beta * contrastive_loss(embedding, other.float(), recipe.congt)
            if self.gtcr is not None and phase == "joint":
                terms |= self.gtcr(graphs, labels, predicted)
        return terms, (predicted == labels).float().mean()
