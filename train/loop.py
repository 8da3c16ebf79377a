"""The training loop: the protocol's phases, one after another, on one count of steps."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from streamrec.errors import StreamrecError

from .batches import Batches
from .checkpoint import State, identity, load_checkpoint, save_checkpoint
from .congt import Objective, Phase
from .datasets.base import Metrics
from .gradients import Gradients, RecordedGradients
from .log import Log
from .machine import Machine
from .optimizer import learning_rate, make_optimizer
from .recipe import Recipe
from .samples import Samples


class Loop:
    """Trains the objective's model in place, going on from the checkpoint in `folder`, if any."""

    def __init__(
        self,
        objective: Objective,
        samples: Samples,
        recipe: Recipe,
        machine: Machine,
        folder: Path,
    ) -> None:
        self._recipe, self._machine, self._folder = recipe, machine, folder
        self._objective, self._model = objective.to(machine.device), objective.model
        self._forward: nn.Module = self._objective
        if machine.processes > 1:
            self._forward = DistributedDataParallel(self._objective, find_unused_parameters=True)
        self._batches = Batches(samples, recipe, machine)
        self._identity = identity(recipe, samples.labels, len(samples))
        self._step = 0
        self._metrics: Metrics = {"seconds": 0.0, "cpu_seconds": 0.0}
        self._resumed = load_checkpoint(folder, self._identity)
        if self._resumed:
            self._objective.load_state_dict(self._resumed["objective"])
            self._step, self._metrics = self._resumed["step"], self._resumed["metrics"]
        self._clocks = time.monotonic(), time.process_time()

    def run(self, score: Callable[[], Metrics]) -> Metrics:
        """Returns what was measured. `score` is called before linear evaluation replaces it."""
        epochs: dict[Phase, int] = {
            "pretrain": self._recipe.protocol.pretrain_epochs,
            "joint": self._recipe.optimizer.epochs,
            "linear": self._recipe.protocol.linear_epochs,
        }
        total = sum(epochs.values()) * self._batches.per_epoch
        with Log(None if self._machine.rank else self._folder, self._step, total) as log:
            device, dtype = self._machine.device, str(self._machine.dtype).removeprefix("torch.")
            log.say(f"step {self._step} of {total}, on {device} in {dtype}")
            steps = range(0)
            for phase, count in epochs.items():
                steps = range(steps.stop, steps.stop + count * self._batches.per_epoch)
                if phase == "linear" and self._step == steps.start < steps.stop:
                    self._metrics["after_joint_training"] = score()
                    torch.manual_seed(self._recipe.seed)
                    self._model.classifier.reset_parameters()
                if self._step in steps:
                    self._run_phase(phase, steps, log)
        return self._metrics | {"clips_seen": total * self._batches.size}

    def _run_phase(self, phase: Phase, steps: range, log: Log) -> None:
        settings, machine = self._recipe.optimizer, self._machine
        optimizer = make_optimizer(self._objective.parameters(), settings)
        scaler = torch.amp.GradScaler(machine.device.type, enabled=machine.dtype == torch.float16)
        parts: State = {"optimizer": optimizer, "scaler": scaler}
        if settings.ema and phase == "joint":
            update = get_ema_multi_avg_fn(settings.ema)  # type: ignore[no-untyped-call]
            parts["average"] = AveragedModel(self._model, multi_avg_fn=update, use_buffers=True)
        if self._resumed and self._step > steps.start:
            for name, part in parts.items():
                # A scaler has no state in other precisions.
                if self._resumed[name]:
                    part.load_state_dict(self._resumed[name])
        # A frozen network's batch norms must not move either.
        self._objective.train(phase != "linear")
        recorded = machine.device.type == "cuda" and machine.processes == 1
        kind = RecordedGradients if recorded else Gradients
        gradients = kind(self._forward, phase, machine, scaler)
        per_epoch = self._batches.per_epoch
        epochs = len(steps) // per_epoch
        history: list[Tensor] = []
        for inputs, labels, seed in self._batches.load(range(self._step, steps.stop)):
            done = self._step - steps.start
            epoch = done // per_epoch
            rate = learning_rate((done + 0.5) / len(steps), settings)
            for group in optimizer.param_groups:
                group["lr"] = rate
            progress = torch.tensor(epoch / max(epochs - 1, 1))
            history.append(gradients(inputs, labels, progress, seed))
            scaler.step(optimizer)
            scaler.update()
            if "average" in parts:
                parts["average"].update_parameters(self._model)
            self._step += 1
            log.step()
            if (done + 1) % per_epoch == 0:
                figures = dict(zip(gradients.names, _means(history), strict=True))
                self._metrics[f"last_{phase}_epoch"] = figures
                log.epoch(phase, f"{epoch + 1}/{epochs}", self._step, figures | {"rate": rate})
                history.clear()
            ended = self._step == steps.stop
            if ended and "average" in parts:
                self._model.load_state_dict(parts["average"].module.state_dict())
            if ended or time.monotonic() - self._clocks[0] >= self._recipe.machine.checkpoint_s:
                self._save(parts)

    def _save(self, parts: State) -> None:
        clocks = time.monotonic(), time.process_time()
        self._metrics["seconds"] += clocks[0] - self._clocks[0]
        self._metrics["cpu_seconds"] += clocks[1] - self._clocks[1]
        self._clocks = clocks
        if self._machine.rank == 0:
            state = {name: part.state_dict() for name, part in parts.items()}
            state["objective"] = self._objective.state_dict()
            state |= {"step": self._step, "metrics": self._metrics}
            save_checkpoint(self._folder, self._identity, state)


def _means(history: list[Tensor]) -> list[float]:
    means: list[float] = torch.stack(history).mean(0).tolist()
    if not all(map(math.isfinite, means)):
        raise StreamrecError("the loss is no longer a number: try a lower optimizer.rate")
    return means
