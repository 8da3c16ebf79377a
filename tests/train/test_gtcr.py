from math import exp, log

import pytest
import torch

from streamrec.errors import InputError
from streamrec.train.gtcr import GTCR, GlobalBank, SampleBank, stage_blocks
from streamrec.train.settings import GtcrSettings

X, Y = [1.0, 0.0], [0.0, 1.0]


def one_stage(*rows):
    return torch.tensor(rows)[:, None]


def update(bank, rows, labels, predicted):
    bank.update(one_stage(*rows), torch.tensor(labels), torch.tensor(predicted))


def test_the_global_bank_averages_reliable_samples_with_momentum():
    bank = GlobalBank(3, 1, 2, GtcrSettings())
    update(bank, [X, Y, Y, X], [0, 0, 1, 2], [0, 0, 1, 0])
    torch.testing.assert_close(bank.means, one_stage([0.5, 0.5], Y, [0.0, 0.0]))
    update(bank, [X], [1], [1])
    torch.testing.assert_close(bank.means, one_stage([0.5, 0.5], [0.05, 0.95], [0.0, 0.0]))


def test_the_global_loss_counts_only_classes_that_have_a_mean():
    bank = GlobalBank(3, 1, 2, GtcrSettings())
    update(bank, [X, Y], [0, 1], [0, 1])
    losses = bank.loss(one_stage(X, X, X), torch.tensor([0, 1, 2]))
    assert losses[:, 0].tolist() == pytest.approx([log(1 + exp(-1.25)), log(1 + exp(1.25)), 0])


def test_a_mistake_attracts_its_true_class_and_repels_the_predicted_one():
    bank = SampleBank(3, 1, 2, GtcrSettings())
    update(bank, [X, Y], [0, 2], [1, 2])
    losses = bank.loss(one_stage(X, X, X), torch.tensor([0, 1, 2]))
    assert losses[:, 0].tolist() == pytest.approx([log(1 + exp(-1.25)), log(1 + exp(1.25)), 0])


def test_a_queue_keeps_the_newest():
    bank = SampleBank(2, 1, 1, GtcrSettings(queue=3))
    update(bank, [[1.0], [2.0], [3.0], [4.0], [5.0]], [0] * 5, [1] * 5)
    update(bank, [[6.0], [7.0]], [0, 1], [1, 1])
    for queue in bank.queues[0, 0], bank.queues[1, 1]:
        assert sorted(queue.flatten().tolist()) == [4, 5, 6]
    assert bank.counts.tolist() == [[6, 0], [0, 6]]


def test_the_stages_are_weighted_and_gradients_reach_only_their_blocks():
    graphs = [torch.tensor([[X], [Y]], requires_grad=True) for _ in range(10)]
    gtcr, labels = GTCR(graphs, 2, GtcrSettings(projection=0)), torch.tensor([0, 1])
    gtcr(graphs, labels, labels)
    loss = gtcr(graphs, labels, labels)["gtcr_global"]
    assert loss.item() == pytest.approx(0.2 * (0.1 + 0.3 + 0.6 + 1) * log(1 + exp(-2 / 0.8)))
    loss.backward()
    assert [i for i, graph in enumerate(graphs) if graph.grad is not None] == [0, 4, 7, 9]


def test_each_part_can_be_switched_off():
    graphs, labels = [torch.rand(2, 3, 3)] * 6, torch.tensor([0, 1])
    gtcr = GTCR(graphs, 2, GtcrSettings(stages=(0, 1, 0, 1), global_bank=False))
    assert gtcr.blocks == stage_blocks(6)[1::2] == (2, 5)
    assert list(gtcr(graphs, labels, labels)) == ["gtcr_sample"]


def test_a_network_without_graphs_is_refused():
    with pytest.raises(InputError, match="makes none"):
        GTCR([None] * 6, 2, GtcrSettings())
