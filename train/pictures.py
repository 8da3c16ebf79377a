"""The pictures of `streamrec eval`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from streamrec.layouts import Floats

from .samples import Indices

_NUMBERED_CLASSES = 20
_TSNE_CLASSES, _TSNE_CLIPS = 10, 2000


def draw_confusion(truth: Indices, predicted: Indices, labels: Sequence[str], path: Path) -> None:
    """Each row is shaded by its own shares, so that small classes show as well as large ones."""
    counts = np.zeros((len(labels), len(labels)), int)
    np.add.at(counts, (truth, predicted), 1)
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    side = max(7, 3 + 0.14 * len(labels))
    figure = Figure((side, side), layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(labels)), labels, rotation=90, fontsize=8)
    axes.set_yticks(range(len(labels)), labels, fontsize=8)
    title = f"{counts.trace()} of {len(truth)} clips right"
    axes.set(xlabel="predicted", ylabel="true", title=title)
    if len(labels) <= _NUMBERED_CLASSES:
        for row, column in np.argwhere(counts).tolist():
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, counts[row, column], ha="center", va="center", color=colour)
    figure.savefig(path)


def draw_tsne(embeddings: Floats, truth: Indices, labels: Sequence[str], path: Path) -> None:
    """The first ten classes, as in the paper's Fig. 7: more have no colours to tell them apart."""
    classes = np.unique(truth)[:_TSNE_CLASSES]
    shown = np.random.default_rng(0).permutation(np.flatnonzero(np.isin(truth, classes)))
    shown = shown[:_TSNE_CLIPS]
    points = np.zeros((len(shown), 2))
    if len(shown) > 1:
        tsne = TSNE(perplexity=min(30, len(shown) / 3), init="random", random_state=0)
        points = tsne.fit_transform(embeddings[shown])
    figure = Figure((9, 7), layout="constrained")
    axes = figure.subplots()
    for label in classes.tolist():
        x, y = points[truth[shown] == label].T
        axes.scatter(x, y, s=14, label=labels[label])
    axes.set(xticks=[], yticks=[], title=f"t-SNE of the embeddings of {len(shown)} test clips")
    figure.legend(loc="outside right center")
    figure.savefig(path)
