"""The trained models that a run distils."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from streamrec.errors import InputError
from streamrec.model.export import to_network
from streamrec.model.file import Model
from streamrec.model.fold import folded
from streamrec.model.spec import ModelSpec


class Teachers(nn.Module):
    """Features to the mean of the models' logits. They never change."""

    def __init__(self, models: Mapping[str, Model], student: ModelSpec) -> None:
        super().__init__()
        self.members = nn.ModuleList(_frozen(*named, student) for named in models.items())

    def train(self, mode: bool = True) -> Teachers:
        return super().train(False)

    @torch.no_grad()
    def forward(self, features: Tensor) -> Tensor:
        return torch.stack([member(features).float() for member in self.members]).mean(0)


def _frozen(name: str, model: Model, student: ModelSpec) -> nn.Module:
    if model.taught:
        raise InputError(f"{name}: a model from 'streamrec teach' cannot be distilled")
    if (model.spec.input, model.spec.labels) != (student.input, student.labels):
        raise InputError(f"{name}: a teacher needs the same [input] and labels as this run")
    classifier = nn.Linear(*model.classifier.weight.T.shape)
    classifier.weight = nn.Parameter(torch.tensor(model.classifier.weight), requires_grad=False)
    classifier.bias = nn.Parameter(torch.tensor(model.classifier.bias), requires_grad=False)
    return nn.Sequential(folded(to_network(model.spec, model.weights)), classifier)
