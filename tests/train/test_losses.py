"""Each loss against values worked out from its equation."""

from math import exp, log

import pytest
import torch

from streamrec.train.losses import (
    classification_loss,
    contrastive_loss,
    corrupt,
    cycle,
    distillation_loss,
    logistic_contrast,
)
from streamrec.train.optimizer import learning_rate
from streamrec.train.settings import CongtSettings, LossSettings, OptimizerSettings, TeacherSettings
from streamrec.train.stt import HEADS, Transformer

LOGITS, LABEL = torch.tensor([[0.5, 0.3, 0.2]]).log(), torch.tensor([1])


@pytest.mark.parametrize(
    ("progress", "factor", "xi"),
    [(0, 4, 1), (0.125, 4, 0.5), (0.25, 4, 0), (0.625, 4, 0.5), (1, 4, 1), (1, 1, 0), (0.5, 2, 0)],
)
def test_xi_follows_equation_13(progress, factor, xi):
    assert cycle(torch.tensor(progress), factor) == pytest.approx(xi)


@pytest.mark.parametrize(
    ("progress", "weight"), [(0, 1.3**2), (0.25, 0.7**2), (0.125, (1.3**2 + 0.7**2) / 2)]
)
def test_cyclical_focal_loss_follows_equations_11_to_14(progress, weight):
    loss = classification_loss(LOGITS, LABEL, torch.tensor(progress), LossSettings())
    assert loss.item() == pytest.approx(-weight * log(0.3))


def test_smoothed_cross_entropy_is_torchs():
    logits, labels = torch.randn(6, 4), torch.tensor([0, 1, 2, 3, 0, 1])
    loss = classification_loss(
        logits, labels, 0.3, LossSettings(kind="cross_entropy", smoothing=0.1)
    )
    expected = torch.nn.functional.cross_entropy(logits, labels, label_smoothing=0.1)
    assert loss.item() == pytest.approx(expected.item())


def test_distillation_is_the_divergence_of_softened_scores():
    teacher, student = torch.tensor([[0.9, 0.1]]).log(), torch.tensor([[0.5, 0.5]]).log()
    # At temperature 2, odds of 9 to 1 become 3 to 1.
    divergence = 0.75 * log(0.75 / 0.5) + 0.25 * log(0.25 / 0.5)
    loss = distillation_loss(student, teacher, TeacherSettings(weight=3, temperature=2))
    assert loss.item() == pytest.approx(3 * 2**2 * divergence)


def test_a_certain_answer_has_a_finite_gradient():
    logits = torch.tensor([[0.0, 200.0, 0.0]], requires_grad=True)
    classification_loss(logits, LABEL, torch.tensor(0.25), LossSettings(gamma_lc=0.5)).backward()
    assert logits.grad.isfinite().all()


def test_contrast_follows_equation_9():
    graph, transformer, negative = torch.tensor([[[1.0, 2.0]], [[0.5, 0.25]], [[2.0, 1.0]]])
    expected = -log(1 / (1 + exp(-1))) - log(1 - 1 / (1 + exp(-1.25)))
    assert logistic_contrast(graph, transformer, negative).item() == pytest.approx(expected)


def test_negatives_are_shuffled_by_row_and_by_column():
    torch.manual_seed(0)
    shuffled = corrupt(torch.arange(80).view(8, 10))
    rows, columns = shuffled // 10, shuffled % 10
    assert (rows == rows[:, :1]).all() and (columns == columns[:1]).all()
    assert sorted(rows[:, 0].tolist()) == list(range(8)) != rows[:, 0].tolist()
    assert sorted(columns[0].tolist()) == list(range(10)) != columns[0].tolist()


@pytest.mark.parametrize(("kind", "expected"), [("infonce", log(1 + exp(-2))), ("mse", 2.0)])
def test_the_other_contrasts(kind, expected):
    settings = CongtSettings(contrast=kind, temperature=0.5)
    assert contrastive_loss(3 * torch.eye(2), torch.eye(2), settings).item() == pytest.approx(
        expected
    )


def test_attention_follows_equations_6_and_7():
    transformer, x = Transformer(16), torch.randn(3, 5, 16)
    parts = transformer.query_key_value(x).chunk(3, -1)
    heads = zip(*(part.chunk(HEADS, -1) for part in parts), strict=True)
    expected = [torch.nn.functional.scaled_dot_product_attention(*head) for head in heads]
    torch.testing.assert_close(transformer.attend(x), torch.cat(expected, -1))


@pytest.mark.parametrize(
    ("schedule", "epoch", "rate"),
    [
        ("steps", 2.5, 0.5),
        ("steps", 44.9, 1),
        ("steps", 45.1, 0.1),
        ("steps", 60, 0.01),
        ("cosine", 40, 0.5),
    ],
)
def test_learning_rate(schedule, epoch, rate):
    settings = OptimizerSettings(epochs=75, rate=1, schedule=schedule, milestones=(45, 55))
    assert learning_rate(epoch / 75, settings) == pytest.approx(rate)
