"""Runs the rows of the papers' tables, and prints them as Markdown."""

import re
import statistics
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from streamrec.errors import InputError
from streamrec.model.file import load_model
from streamrec.model.spec import Settings

from .checkpoint import differences
from .datasets.base import Metrics
from .evaluate import evaluate_clips
from .recipe import load_recipe
from .run import METRICS, MODEL, train, write_metrics


class Row(Settings, frozen=True):
    title: str
    paper: str = ""
    """The published figure."""
    recipe: str = ""
    """By default, the table's."""
    set: tuple[str, ...] = ()
    seeds: int = 1
    before_linear: bool = False
    """Shows the score after joint training, of a run that goes on to linear evaluation."""
    fuse: tuple[tuple[str, ...], ...] = ()
    """Further settings for each of several models, whose scores are fused."""


class Table(Settings, frozen=True):
    title: str
    recipe: str
    rows: tuple[Row, ...]


def load_tables() -> dict[str, Table]:
    text = Path(__file__).with_name("tables.toml").read_text("utf-8")
    return msgspec.convert(tomllib.loads(text), dict[str, Table])


@dataclass(frozen=True)
class Runs:
    """A folder of runs. Rows with the same settings share one, and a finished one is kept."""

    data: Path
    out: Path
    recipe: str | None = None
    """In place of each table's."""
    overrides: tuple[str, ...] = ()
    report_only: bool = False

    def markdown(self, table: Table) -> Iterator[str]:
        yield f"## {table.title}\n"
        yield "| row | top-1 % | without duplicates | runs | CPU minutes a run | published |"
        yield "|---|---|---|---|---|---|"
        for row in table.rows:
            results = self._results(row.recipe or self.recipe or table.recipe, row)
            yield f"| {' | '.join([row.title, *_cells(results, row), row.paper])} |"
        yield ""

    def _results(self, recipe: str, row: Row) -> list[Metrics]:
        if row.fuse:
            return self._fusion(recipe, [(*row.set, *member) for member in row.fuse])
        seeds = [(f"seed={seed}",) if seed else () for seed in range(row.seeds)]
        results = [self._run(recipe, (*row.set, *seed)) for seed in seeds]
        return [metrics for metrics in results if metrics]

    def _folder(self, recipe: str, settings: Sequence[str]) -> Path:
        return self.out / re.sub(r"[^\w.=,-]+", "_", ",".join([Path(recipe).stem, *settings]))

    def _run(self, name: str, settings: Sequence[str]) -> Metrics | None:
        recipe = load_recipe(name, [*self.overrides, *settings])
        folder = self._folder(name, settings)
        if not (folder / METRICS).exists():
            return None if self.report_only else train(recipe, self.data, folder)
        metrics = _read(folder)
        if changed := differences(metrics.get("recipe", {}), msgspec.to_builtins(recipe)):
            raise InputError(f"{folder} is of a run that differs in {changed}: use another --out")
        return metrics

    def _fusion(self, recipe: str, members: Sequence[Sequence[str]]) -> list[Metrics]:
        results = [self._run(recipe, member) for member in members]
        if not all(results):
            return []
        folder = self._folder(f"fusion-{recipe}", [part for member in members for part in member])
        if not (folder / METRICS).exists():
            models = [load_model(self._folder(recipe, member) / MODEL) for member in members]
            seconds = sum(metrics["cpu_seconds"] for metrics in results if metrics)
            write_metrics(evaluate_clips(models, self.data) | {"cpu_seconds": seconds}, folder)
        return [_read(folder)]


def _read(folder: Path) -> Metrics:
    try:
        return msgspec.json.decode((folder / METRICS).read_bytes(), type=Metrics)
    except msgspec.MsgspecError as error:
        raise InputError(f"{folder / METRICS}: {error}") from None


def _cells(results: Sequence[Metrics], row: Row) -> list[str]:
    if not results:
        return ["not run", "", "", ""]
    scores = [each["after_joint_training"] if row.before_linear else each for each in results]
    minutes = statistics.mean(each["cpu_seconds"] for each in results) / 60
    tops = (_spread(scores, key) for key in ("top1", "top1_without_duplicates"))
    return [*tops, str(len(results)), f"{minutes:.1f}"]


def _spread(scores: Sequence[Metrics], key: str) -> str:
    """The mean and, of several runs, the range."""
    values = [100 * each[key] for each in scores if key in each]
    if len(values) < 2:
        return "".join(f"{value:.1f}" for value in values)
    return f"{statistics.mean(values):.1f} ({min(values):.1f} to {max(values):.1f})"
