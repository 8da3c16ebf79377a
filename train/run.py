"""One run, from a recipe and a data folder to `model.streamrec` and `metrics.json`."""

from collections.abc import Callable
from pathlib import Path

import msgspec
import safetensors.torch
import torch

from streamrec.errors import InputError
from streamrec.model.export import to_model
from streamrec.model.file import Model, load_model, save_model
from streamrec.model.networks import build_network
from streamrec.model.spec import ModelSpec
from streamrec.model.stg import STG

from .checkpoint import CHECKPOINT
from .congt import ConGT, Objective
from .datasets.base import Metrics
from .loop import Loop
from .machine import open_machine
from .recipe import Recipe
from .scores import embed, summarize
from .teachers import Teachers

MODEL, METRICS = "model.streamrec", "metrics.json"


def train(
    recipe: Recipe,
    data: Path,
    out: Path,
    *,
    overwrite: bool = False,
    network: Callable[[ModelSpec], STG] | None = None,
) -> Metrics | None:
    """Trains into `out`, going on from its checkpoint. Only the first process returns metrics.

    `network` builds a network of your own in place of the recipe's. It is scored, not exported.
    """
    start = None
    if recipe.start_from:
        start = open_model(recipe.start_from)
        recipe = msgspec.structs.replace(recipe, input=start.spec.input, network=start.spec.network)
    teaching = {name: open_model(name) for name in recipe.teachers.models}
    if not overwrite and (out / METRICS).exists():
        raise InputError(f"{out} holds a finished run: choose another --out, or add --overwrite")
    if not overwrite and (out / MODEL).exists() and not (out / CHECKPOINT).exists():
        raise InputError(f"{out / MODEL} exists: choose another --out, or add --overwrite")
    if not data.exists():
        raise InputError(f"{data}: no such folder")
    with open_machine(recipe.machine) as machine:
        split = recipe.data.open(data, recipe.input, start)
        settings = msgspec.to_builtins(recipe)
        spec = ModelSpec(split.train.labels, recipe.input, recipe.network)
        spec = msgspec.structs.replace(spec, provenance={"recipe": settings})
        teachers = Teachers(teaching, spec) if teaching else None
        torch.manual_seed(recipe.seed)
        model = ConGT((network or build_network)(spec), len(spec.labels), recipe)
        if start:
            _inherit(model, spec.labels, start)

        def score() -> Metrics:
            if machine.rank or not split.test:
                return {}
            embeddings, truth = embed(model, split.test, recipe.input)
            return summarize(model.plain_classifier().scores(embeddings), truth, split)

        objective = Objective(model, recipe, teachers)
        # Last, so that a recipe that is refused costs no earlier run.
        out.mkdir(parents=True, exist_ok=True)
        if overwrite:
            _clear(out)
        measured = Loop(objective, split.train, recipe, machine, out).run(score)
    if machine.rank:
        return None
    metrics = score() | measured
    metrics["parameters"] = sum(weights.numel() for weights in model.network.parameters())
    if model.servable and not network:
        trained = to_model(spec, model.network, model.plain_classifier())
        if split.finish:
            trained, more = split.finish(trained, out)
            metrics |= more
        save_model(trained, out / MODEL)
    write_metrics(metrics | {"recipe": settings}, out)
    return metrics


def open_model(name: str) -> Model:
    return load_model(None if name == "default" else name)


def write_metrics(metrics: Metrics, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f"{METRICS}.part"
    draft.write_bytes(msgspec.json.format(msgspec.json.encode(metrics)) + b"\n")
    draft.replace(folder / METRICS)


def _clear(out: Path) -> None:
    for name in (METRICS, CHECKPOINT, MODEL):
        (out / name).unlink(missing_ok=True)
    for log in out.glob("logs/events.out.tfevents.*"):
        log.unlink(missing_ok=True)


@torch.no_grad()
def _inherit(model: ConGT, labels: tuple[str, ...], start: Model) -> None:
    """Takes the network's weights, and the classifier's for the labels that stay."""
    model.network.load_state_dict(safetensors.torch.load(start.weights))
    for old, label in enumerate(start.spec.labels):
        if label in labels:
            new = labels.index(label)
            model.classifier.weight[new] = torch.tensor(start.classifier.weight[old])
            model.classifier.bias[new] = float(start.classifier.bias[old])
