"""Training on NW-UCLA: streamrec's networks and the peer, through one loop on the same data.

Run it for the accuracy of each with the whole quick recipe. The peer takes about an hour.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
import msgspec
import stgcnpp

from streamrec.bench.peer import NAME
from streamrec.bench.report import Row
from streamrec.bench.timing import Measure
from streamrec.train.datasets.base import Metrics
from streamrec.train.recipe import load_recipe
from streamrec.train.run import METRICS, train

_ALONE = "congt.streams=stg"
_CONTENDERS = {
    "stg": ([_ALONE], None),
    "congt": ([], None),
    "peer": ([_ALONE], stgcnpp.Trainable),
}


def _train(name: str, data: Path, out: Path, *settings: str) -> Metrics:
    """A stopped run goes on, and a finished one is only read."""
    if not (out / METRICS).exists():
        own, network = _CONTENDERS[name]
        recipe = load_recipe("ucla-quick", [*own, *settings, "machine.device=cpu"])
        train(recipe, data / "nw_ucla", out, network=network)
    return msgspec.json.decode((out / METRICS).read_bytes())


def training_rows(data: Path, folder: Path, threads: int) -> Iterator[Row]:
    rates = {}
    for name in _CONTENDERS:
        epochs = 1 if name == "peer" else 3
        settings = f"optimizer.epochs={epochs}", f"machine.threads={threads}"
        metrics = _train(name, data, Path(tempfile.mkdtemp(dir=folder)), *settings)
        rates[name] = Measure.of([metrics["clips_seen"] / metrics["seconds"]], "clips/s")
    for name, title in (("stg", "STG alone"), ("congt", "full ConGT")):
        ratio = rates[name].median / rates["peer"].median
        yield Row(f"Training, {title}", rates[name], NAME, rates["peer"], ratio)


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(_CONTENDERS)))
@click.option("--data", envvar="STREAMREC_DATA", required=True, type=click.Path(path_type=Path))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="For the runs.")
@click.option("--set", "settings", multiple=True, help="As for `streamrec train`.")
def main(names: tuple[str, ...], data: Path, out: Path, settings: tuple[str, ...]) -> None:
    results = {name: _train(name, data, out / name, *settings) for name in names or _CONTENDERS}
    print("| network | parameters | top-1 | without duplicates | CPU minutes |")
    print("|---|---|---|---|---|")
    for name, metrics in results.items():
        print(
            f"| {name} | {metrics['parameters']:,} | {metrics['top1']:.1%} "
            f"| {metrics['top1_without_duplicates']:.1%} | {metrics['cpu_seconds'] / 60:.1f} |"
        )


if __name__ == "__main__":
    main()
