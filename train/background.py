"""Fits `assets/background.safetensors`, from which `streamrec teach` draws its negatives.

python -m streamrec.train.background DATA assets/background.safetensors
"""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator
from sklearn.cluster import MiniBatchKMeans

from streamrec.augment import SHOULDERS
from streamrec.layouts import Floats
from streamrec.recognize.window import resample
from streamrec.skeleton import SEEN
from streamrec.teach.background import FRAMES, SECONDS, Background
from streamrec.teach.example import heading

from .everyday.sets import cleared_takes
from .everyday.synthesis import with_synthetic
from .everyday.takes import Take

_LEFT_OUT = ("kard-6", "kard-7")
"""Teaching is measured on these people."""
_STRIDE_S = 0.3
_MOTIONS, _COMPONENTS, _CLUSTERS, _RANK = 40_000, 128, 500, 7


def fit_background(takes: Sequence[Take], rng: Generator) -> Background:
    motions = _motions(takes, rng)
    flat = motions.reshape(len(motions), -1)
    basis = np.linalg.eigh(flat.T @ flat)[1][:, -_COMPONENTS:].T
    # Clusters should differ in how a body moves, more than in how it stands.
    movement = (motions - 0.6 * motions.mean(1, keepdims=True)).reshape(flat.shape) @ basis.T
    members = MiniBatchKMeans(_CLUSTERS, batch_size=4096, random_state=0).fit_predict(movement)
    codes = flat @ basis.T
    clusters = [codes[members == i] for i in np.flatnonzero(np.bincount(members) > _RANK)]
    return Background(
        basis,
        np.stack([cluster.mean(0) for cluster in clusters]),
        np.stack([_main_axes(cluster) for cluster in clusters]),
        np.sqrt([len(cluster) for cluster in clusters], dtype=np.float32),
    )


def _motions(takes: Sequence[Take], rng: Generator) -> Floats:
    """(motions, frames, 13, 3), drawn so that no group of takes and no stillness dominates."""
    found, groups = [], []
    for take in takes:
        ends = np.arange(take.times[0] + 1, take.times[-1], _STRIDE_S)
        at = np.maximum(ends[:, None] + np.linspace(-SECONDS, 0, FRAMES), take.times[0])
        windows = resample(take.times, take.poses, at)
        found.append(windows[(windows[..., 3] >= SEEN).all((1, 2))])
        groups += [take.group] * len(found[-1])
    windows, sizes = np.concatenate(found), Counter(groups)
    weights = np.clip(np.ptp(windows[:, FRAMES // 3 :, :, :3], axis=1).max((1, 2)), 0.1, 0.6)
    weights = weights / np.sqrt([sizes[group] for group in groups])
    windows = windows[rng.choice(len(windows), _MOTIONS, p=weights / weights.sum())]
    points = windows[..., :3] - windows[:, :, SHOULDERS, :3].mean((1, 2), keepdims=True)
    facing: Floats = points @ heading(windows).mT[:, None]
    return facing


def _main_axes(codes: Floats) -> Floats:
    _, lengths, axes = np.linalg.svd(codes - codes.mean(0), full_matrices=False)
    scaled: Floats = axes[:_RANK] * lengths[:_RANK, None] / len(codes) ** 0.5
    return scaled


def main(data: Path, out: Path) -> None:
    rng = np.random.default_rng(0)
    real = [take for take in cleared_takes(data) if take.person not in _LEFT_OUT]
    fit_background(with_synthetic(real, 12, rng), rng).save(out)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
