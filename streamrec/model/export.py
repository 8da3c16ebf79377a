"""Between a torch network and a `Model`."""

import io
import warnings

import safetensors.torch
import torch
from torch import nn

from streamrec.model.classifier import Classifier
from streamrec.model.file import Model
from streamrec.model.spec import ModelSpec
from streamrec.model.stg import STG


def to_model(spec: ModelSpec, network: STG, classifier: Classifier) -> Model:
    state = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    weights = safetensors.torch.save(state)
    return Model(spec, classifier, weights, _onnx_graph(spec, to_network(spec, weights)))


def to_network(spec: ModelSpec, weights: bytes) -> STG:
    """On the CPU, ready for inference."""
    network = STG(spec.input, spec.network)
    network.load_state_dict(safetensors.torch.load(weights))
    return network.eval()


def _onnx_graph(spec: ModelSpec, network: nn.Module) -> bytes:
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (torch.zeros(2, *spec.input.shape),),
            graph,
            input_names=["features"],
            output_names=["embedding"],
            dynamic_axes={"features": {0: "windows"}},
            dynamo=False,
        )
    return graph.getvalue()
