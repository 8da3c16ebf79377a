"""Models with random weights, whose batch norms have statistics worth folding."""

import numpy as np
import torch

from streamrec.backends.check import sample_features
from streamrec.model.classifier import Classifier
from streamrec.model.export import to_model
from streamrec.model.networks import build_network
from streamrec.model.spec import InputSpec, ModelSpec, NetworkSpec


def random_model(window=None, seed=0, **network):
    spec = ModelSpec(
        ("none", "wave", "clap"), window or InputSpec(), NetworkSpec(**{"width": 8} | network)
    )
    torch.manual_seed(seed)
    built = build_network(spec)
    with torch.no_grad():
        for weights in built.parameters():
            weights += 0.05 * torch.randn_like(weights)
        for module in built.modules():
            if hasattr(module, "running_mean"):
                module.momentum = 0.9
        built(torch.from_numpy(sample_features(spec.input, 4)))
    weight = np.random.default_rng(seed).standard_normal((3, built.size), np.float32)
    return to_model(spec, built, Classifier(weight, np.zeros(3, np.float32)))
