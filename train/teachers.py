"""The trained models that a run distils."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from streamrec.errors import InputError
from streamrec.model.export import to_network
from streamrec.model.file import load_model
from streamrec.model.fold import folded
from streamrec.model.spec import ModelSpec


class Teachers(nn.Module):
    """Features to the mean of the models' logits. They never change."""

    def __init__(self, paths: Sequence[str], student: ModelSpec) -> None:
        super().__init__()
        self.members = nn.ModuleList(_frozen(path, student) for path in paths)

    def train(self, mode: bool = True) -> Teachers:
        return super().train(False)

    @torch.no_grad()
    def forward(self, features: Tensor) -> Tensor:
        return torch.stack([member(features).float() for member in self.members]).mean(0)


def _frozen(path: str, student: ModelSpec) -> nn.Module:
    model = load_model(path)
    if (model.spec.input, model.spec.labels) != (student.input, student.labels):
        raise InputError(f"{path}: a teacher needs the same [input] and labels as this run")
    classifier = nn.Linear(*model.classifier.weight.T.shape)
    classifier.weight = nn.Parameter(torch.tensor(model.classifier.weight), requires_grad=False)
    classifier.bias = nn.Parameter(torch.tensor(model.classifier.bias), requires_grad=False)
    return nn.Sequential(folded(to_network(model.spec, model.weights)), classifier)
