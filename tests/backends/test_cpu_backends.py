"""`onnx` equals `torch`, and a model that cannot run is refused in one line."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from random_models import random_model

from streamrec.backends.check import check, sample_features
from streamrec.backends.cuda import Half
from streamrec.backends.onnx import OnnxBackend
from streamrec.backends.select import open_backend
from streamrec.errors import ModelError
from streamrec.model.file import load_model
from streamrec.model.spec import InputSpec

PAIR = InputSpec(layout="ntu-25", space="sensor", bodies=2, frames=13, streams=("bone",))


@pytest.fixture(scope="module")
def model():
    return random_model()


def assert_onnx_equals_torch(model):
    backends = [open_backend(model, name) for name in ("onnx", "torch")]
    assert [backend.name for backend in backends] == ["onnx", "torch"]
    for count in (1, 11):
        sample = sample_features(model.spec.input, count)
        found, expected = (backend.embed(sample) for backend in backends)
        assert expected.max() > 0.1
        np.testing.assert_allclose(found, expected, atol=2e-4 * expected.max())


@pytest.mark.parametrize("kind", ["stg", "st-gcn", "2s-agcn", "ctr-gcn"])
def test_fp16_passes_the_check_of_the_gpu_back_ends(kind):
    model = random_model(kind=kind, blocks=3, width=16)
    half = Half(model)
    rounded = SimpleNamespace(embed=lambda features: half(torch.from_numpy(features)).numpy())
    check(rounded, open_backend(model, "torch"), model.spec.input)


def test_onnx_equals_torch_for_the_default_model():
    assert_onnx_equals_torch(load_model())


@pytest.mark.parametrize(
    "settings",
    [
        {"first_stride": 2, "pool_all_stages": True},
        {"window": PAIR, "blocks": 9},
        {"window": InputSpec(frames=2), "blocks": 3},
        {"embedded_graph": False, "learned_graph": False},
        {"kind": "st-gcn", "window": PAIR, "blocks": 3},
        {"kind": "2s-agcn", "window": PAIR, "blocks": 3},
        {"kind": "ctr-gcn", "window": PAIR, "blocks": 4},
    ],
    ids=lambda settings: "-".join(f"{key}" for key in settings) + settings.get("kind", ""),
)
def test_onnx_equals_torch_for_every_kind_of_network(settings):
    assert_onnx_equals_torch(random_model(**settings))


@pytest.mark.parametrize("threads", [1, 3])
def test_a_window_scores_the_same_in_any_crowd(model, threads):
    backend, sample = OnnxBackend(model, threads), sample_features(model.spec.input, 43)
    alone = np.concatenate([backend.embed(window[None]) for window in sample])
    np.testing.assert_allclose(backend.embed(sample), alone, atol=1e-5)


def test_a_broken_or_foreign_graph_is_refused_in_one_line(model, capfd):
    foreign = random_model(PAIR, blocks=3), random_model(width=16, blocks=3)
    for graph in (b"", b"not a graph", model.graph[:5000], *(other.graph for other in foreign)):
        with pytest.raises(ModelError, match=r"^the model's ONNX graph [^\n]+$"):
            open_backend(replace(model, graph=graph))
    assert capfd.readouterr() == ("", "")


def test_broken_or_foreign_weights_are_refused(model):
    for weights in (b"", model.weights[:-4], random_model(width=16, blocks=3).weights):
        with pytest.raises(ModelError, match="weights are damaged"):
            open_backend(replace(model, weights=weights), "torch")
