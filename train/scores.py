"""Scores on labelled clips."""

import numpy as np
import torch
from torch import nn

from streamrec.layouts import Floats
from streamrec.model.spec import InputSpec
from streamrec.recognize.features import features

from .datasets.base import Metrics, Split
from .samples import Indices, Samples

_BATCH = 32


@torch.no_grad()
def embed(network: nn.Module, samples: Samples, window: InputSpec) -> tuple[Floats, Indices]:
    """Every sample's embedding, in fp32 on the network's device, and its label."""
    network.eval()
    device = next(network.parameters()).device
    embeddings, truth = [], []
    for start in range(0, len(samples), _BATCH):
        poses, labels = samples.batch(np.arange(start, min(start + _BATCH, len(samples))), None)
        inputs = torch.from_numpy(features(poses, window)).to(device)
        embeddings.append(network(inputs).cpu().numpy())
        truth.append(labels)
    return np.concatenate(embeddings), np.concatenate(truth)


def summarize(scores: Floats, truth: Indices, split: Split) -> Metrics:
    """Top-1 as a fraction: overall, on the split's subsets, and for each class."""
    right = scores.argmax(1) == truth
    metrics: Metrics = {"top1": float(right.mean()), "clips": len(right)}
    for name, indices in split.subsets.items():
        metrics |= {f"top1_{name}": float(right[indices].mean()), f"clips_{name}": len(indices)}
    metrics["per_class"] = {
        split.train.labels[i]: {"top1": float(right[truth == i].mean()), "clips": int(count)}
        for i, count in zip(*np.unique(truth, return_counts=True), strict=True)
    }
    return metrics


def describe(metrics: Metrics) -> str:
    """A line for each top-1 score."""
    lines = []
    if "after_joint_training" in metrics:
        earlier = describe(metrics["after_joint_training"]).splitlines()
        lines += [f"before linear evaluation: {line}" for line in earlier]
    for key in metrics:
        subset = key.removeprefix("top1")
        if subset != key and f"clips{subset}" in metrics:
            title = f"top-1{subset.replace('_', ' ')}"
            lines.append(
                f"{title}: {100 * metrics[key]:.1f} % of {metrics[f'clips{subset}']} clips"
            )
    return "".join(f"{line}\n" for line in lines)
