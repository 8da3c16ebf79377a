"""Between a torch network and a `Model`."""

import io
import warnings

import safetensors.torch
import torch
from torch import nn

from streamrec.errors import ModelError
from streamrec.model.classifier import Classifier
from streamrec.model.file import Model
from streamrec.model.fold import folded
from streamrec.model.networks import build_network
from streamrec.model.spec import ModelSpec
from streamrec.model.stg import STG

_OPSET = 17
"""Fixed, so that a model made with a new torch opens on an older ONNX Runtime."""


def to_model(spec: ModelSpec, network: STG, classifier: Classifier) -> Model:
    state = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    weights = safetensors.torch.save(state)
    return Model(spec, classifier, weights, _onnx_graph(spec, to_network(spec, weights)))


def to_network(spec: ModelSpec, weights: bytes) -> STG:
    """On the CPU, ready for inference."""
    network = build_network(spec)
    try:
        network.load_state_dict(safetensors.torch.load(weights))
    except safetensors.SafetensorError, KeyError, RuntimeError:
        raise ModelError("the model's weights are damaged, or do not fit its network") from None
    return network.eval()


def _onnx_graph(spec: ModelSpec, network: nn.Module) -> bytes:
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            folded(network),
            (torch.zeros(2, *spec.input.shape),),
            graph,  # type: ignore[arg-type]
            input_names=["features"],
            output_names=["embedding"],
            dynamic_axes={"features": {0: "windows"}},
            opset_version=_OPSET,
            # The newer exporter takes fifteen times as long, for a graph that is no faster.
            dynamo=False,
        )
    return graph.getvalue()
