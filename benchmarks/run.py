"""Every CPU row of docs/performance.md, from one run, as a Markdown table.

Name GROUPS to run just those. The peer is installed into the user's cache on first use.
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

# As the `streamrec` command does, before NumPy loads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import click

from streamrec.backends.onnx import cores
from streamrec.bench.peer import Peer
from streamrec.bench.report import Row, as_json, as_table
from streamrec.bench.suite import group_rows
from streamrec.errors import StreamrecError
from streamrec.model.file import default_model_path

WITHOUT_DATA = ("model", "path", "start", "crowd", "parsing")
WITH_DATA = ("delay", "video", "room", "entry", "people", "training")


def _rows(group: str, data: Path, folder: Path) -> Iterator[Row]:
    import camera_cpu
    import camera_delay
    import cv2
    import skeletons
    import stgcnpp
    import torch
    import training

    # Idle pools spin, which would be charged to the baselines.
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    others = {
        "crowd": lambda: skeletons.crowd_rows(folder),
        "parsing": lambda: skeletons.parsing_rows(folder),
        "delay": lambda: camera_delay.delay_rows(data),
        "video": lambda: camera_cpu.person_rows(data, folder),
        "room": lambda: camera_cpu.room_rows(data, folder),
        "entry": lambda: camera_cpu.entry_rows(data),
        "people": lambda: camera_cpu.people_rows(data, folder),
        "training": lambda: training.training_rows(data, folder, cores()),
    }
    if group in others:
        return others[group]()
    return group_rows(group, default_model_path(), Peer(stgcnpp.export()), seconds=1)


@click.command(help=__doc__)
@click.argument("groups", nargs=-1, type=click.Choice(WITHOUT_DATA + WITH_DATA))
@click.option(
    "--data",
    envvar="STREAMREC_DATA",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder that holds kard, videos and nw_ucla. By default, $STREAMREC_DATA.",
)
@click.option("--json", "json", is_flag=True, help="Print JSON in place of a table.")
def main(groups: tuple[str, ...], data: Path | None, json: bool) -> None:
    if not data and set(groups) & set(WITH_DATA):
        raise click.UsageError(f"{', '.join(WITH_DATA)} need --data")
    if not data and not groups:
        click.echo(f"Without --data, these are left out: {', '.join(WITH_DATA)}", err=True)
    rows, failed = [], []
    with tempfile.TemporaryDirectory() as folder:
        for group in groups or WITHOUT_DATA + (WITH_DATA if data else ()):
            click.echo(f"Measuring: {group}", err=True)
            try:
                rows += list(_rows(group, data or Path(), Path(folder)))
            except StreamrecError as error:
                failed.append(f"{group}: {error}")
    if rows:
        click.echo(as_json(rows) if json else as_table(rows))
    if failed:
        raise click.ClickException("\n".join(failed))


if __name__ == "__main__":
    main()
