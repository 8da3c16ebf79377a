"""`streamrec eval`: clips are scored here, and untrimmed streams by the real recognizer."""

from collections.abc import Sequence
from pathlib import Path

import click
import msgspec
import numpy as np

from streamrec.errors import InputError
from streamrec.model.export import to_network
from streamrec.model.file import Model

from .datasets.base import Metrics
from .datasets.clips import ClipData
from .machine import open_machine
from .recipe import AnyData
from .run import METRICS, open_model, write_metrics
from .scores import describe, embed, summarize
from .settings import MachineSettings


def evaluate(
    names: Sequence[str],
    folder: Path,
    out: Path | None = None,
    weights: Sequence[float] = (),
    *,
    overwrite: bool = False,
) -> Metrics:
    """Prints the scores. With `out`, writes them and the pictures there."""
    models = [open_model(name) for name in names]
    if len(weights) not in (0, len(models)):
        raise InputError(f"give one --weight for each of the {len(models)} models, or none")
    if not folder.exists():
        raise InputError(f"{folder}: no such folder")
    if out and not overwrite and (out / METRICS).exists():
        raise InputError(f"{out / METRICS} exists: choose another --out, or add --overwrite")
    data = _clip_data(models[0])
    metrics: Metrics | None
    if data and data.found_in(folder):
        metrics = evaluate_clips(models, folder, out, weights)
        click.echo(_table(metrics) + describe(metrics), nl=False)
        if out is None:
            click.echo("Add --out DIR for metrics.json, a confusion matrix and a t-SNE picture.")
    elif len(models) > 1:
        raise InputError(f"{folder}: fusion needs the NW-UCLA or NTU set that the models know")
    else:
        from .streams import evaluate_streams

        metrics = evaluate_streams(models[0], folder)
    if metrics is None:
        raise InputError(
            f"{folder}: holds neither labelled recordings nor the data set that the model knows"
        )
    if out:
        write_metrics(metrics, out)
    return metrics


def evaluate_clips(
    models: Sequence[Model], folder: Path, out: Path | None = None, weights: Sequence[float] = ()
) -> Metrics:
    """Scores the test clips of the models' own split, by the weighted mean of their scores."""
    data = [_clip_data(model) for model in models]
    if len({(type(each), getattr(each, "split", None)) for each in data}) > 1:
        raise InputError("models are fused only if they were trained on the same split of one set")
    scores, embeddings = [], []
    with open_machine(MachineSettings()) as machine:
        for model, settings in zip(models, data, strict=True):
            assert settings
            split = settings.open(folder, model.spec.input, None)
            assert split.test
            if model.spec.labels != split.test.labels:
                raise InputError(f"{folder}: its labels are not the model's")
            network = to_network(model.spec, model.weights).to(machine.device)
            embedding, truth = embed(network, split.test, model.spec.input)
            embeddings.append(embedding)
            scores.append(model.classifier.scores(embedding))
    fused = np.average(scores, 0, weights or None)
    metrics = summarize(fused, truth, split)
    if len(models) > 1:
        metrics["each_model"] = [summarize(each, truth, split)["top1"] for each in scores]
    if out:
        from .pictures import draw_confusion, draw_tsne

        out.mkdir(parents=True, exist_ok=True)
        draw_confusion(truth, fused.argmax(1), split.train.labels, out / "confusion.png")
        draw_tsne(np.hstack(embeddings), truth, split.train.labels, out / "tsne.png")
    return metrics


def _clip_data(model: Model) -> ClipData | None:
    """The clips that the model was trained on. Any other split would test it on some of them."""
    try:
        data = msgspec.convert(model.spec.provenance["recipe"]["data"], AnyData)
    except KeyError, TypeError, msgspec.ValidationError:
        return None
    return data if isinstance(data, ClipData) else None


def _table(metrics: Metrics) -> str:
    rows = metrics["per_class"]
    width = max(map(len, rows))
    return f"{'':{width}}  top-1 %  clips\n" + "".join(
        f"{label:{width}}  {100 * row['top1']:7.1f}  {row['clips']:5}\n"
        for label, row in rows.items()
    )
