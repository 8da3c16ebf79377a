"""On a GPU a training step is replayed as a CUDA graph, which must change nothing."""

import pytest
import safetensors.torch
import torch
from generated_clips import TINY, write_ucla

from streamrec.model.file import load_model
from streamrec.train import loop
from streamrec.train.recipe import load_recipe
from streamrec.train.run import train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")


@pytest.mark.parametrize(
    "settings",
    [
        ("gtcr.enabled=true", "congt.dropout=0.2", "optimizer.ema=0.5"),
        ("network.kind=ctr-gcn", "protocol.pretrain_epochs=1", "protocol.linear_epochs=1"),
        ("machine.precision=fp16",),
    ],
)
def test_recorded_steps_give_the_weights_of_plain_ones(tmp_path, monkeypatch, settings):
    gentle = "machine.workers=0", "optimizer.kind=sgd", "optimizer.rate=0.01"
    recipe = load_recipe("ucla-quick", [*TINY, "machine.device=cuda", *gentle, *settings])
    data = write_ucla(tmp_path / "ucla")

    def weights(name):
        train(recipe, data, tmp_path / name)
        return safetensors.torch.load(load_model(tmp_path / name / "model.streamrec").weights)

    recorded = weights("recorded")
    monkeypatch.setattr(loop, "RecordedGradients", loop.Gradients)
    torch.testing.assert_close(recorded, weights("plain"), atol=2e-3, rtol=2e-3)
