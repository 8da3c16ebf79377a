"""The training batches. Each depends only on the seed and its step, so a run resumes exactly."""

import sys
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from streamrec.errors import InputError
from streamrec.recognize.features import features

from .machine import Machine
from .recipe import Recipe
from .samples import Indices, Samples

Batch = tuple[Tensor, Tensor, int]
"""Features, labels, and a seed for the step's own randomness."""


class Batches(Dataset[Batch]):
    """This process's share of every step's batch."""

    def __init__(self, samples: Samples, recipe: Recipe, machine: Machine) -> None:
        self._samples, self._recipe, self._machine = samples, recipe, machine
        self._share = min(recipe.optimizer.batch, len(samples)) // machine.processes
        if self._share < 2:
            raise InputError("each process needs a batch of at least 2 training clips")
        self.size = self._share * machine.processes
        self.per_epoch = len(samples) // self.size

    def __getitem__(self, step: int) -> Batch:
        seed, rank = self._recipe.seed, self._machine.rank
        epoch, place = divmod(step, self.per_epoch)
        start = place * self.size + rank * self._share
        indices = _order(len(self._samples), seed, epoch)[start : start + self._share]
        rng = np.random.default_rng([seed, 1, step, rank])
        poses, labels = self._samples.batch(indices, rng)
        inputs = torch.from_numpy(features(poses, self._recipe.input))
        return inputs, torch.from_numpy(labels), int(rng.integers(1 << 62))

    def load(self, steps: range) -> Iterable[Batch]:
        forks = self._machine.workers and sys.platform == "linux"
        return DataLoader(
            self,
            batch_size=None,
            sampler=steps,
            num_workers=self._machine.workers,
            # Forked workers share the samples, and do not run the user's script again.
            multiprocessing_context="fork" if forks else None,
            pin_memory=self._machine.device.type == "cuda",
        )


@lru_cache(1)
def _order(count: int, seed: int, epoch: int) -> Indices:
    return np.random.default_rng([seed, 0, epoch]).permutation(count)
