"""`streamrec bench`."""

from pathlib import Path

import click

from streamrec.errors import SetupError

GROUPS = ("model", "path", "start", "gpu")
_PATH = click.Path(path_type=Path)


@click.command()
@click.option("--model", type=_PATH, help="A .streamrec file, in place of the built-in model.")
@click.option(
    "--peer",
    "peer_path",
    type=_PATH,
    help="ST-GCN++ as ONNX, to compare with. By default, the one that benchmarks/run.py exported.",
)
@click.option(
    "--only", type=click.Choice(GROUPS), multiple=True, help="Just these rows. Repeatable."
)
@click.option(
    "--seconds",
    type=click.FloatRange(0.01, 60),
    default=1.0,
    show_default=True,
    help="About how long each figure is measured for.",
)
@click.option("--json", "json", is_flag=True, help="Print JSON in place of a table.")
def bench_command(
    model: Path | None, peer_path: Path | None, only: tuple[str, ...], seconds: float, json: bool
) -> None:
    """Measure this machine's speed: the model call, the whole skeleton path, start-up, the GPU.

    Close other busy programs first.
    """
    from streamrec.backends.select import why_unavailable
    from streamrec.bench.peer import NAME, Peer, exported_peer
    from streamrec.bench.report import as_json, as_table
    from streamrec.bench.suite import group_rows
    from streamrec.model.file import default_model_path

    if reason := why_unavailable("cuda"):
        if "gpu" in only:
            raise SetupError(f"measuring a GPU {reason}")
        only = only or GROUPS[:-1]
    if not peer_path and exported_peer().exists():
        peer_path = exported_peer()
    peer = Peer(peer_path) if peer_path else None
    rows = []
    for group in dict.fromkeys(only or GROUPS):
        click.echo(f"Measuring: {group}", err=True)
        rows += list(group_rows(group, model or default_model_path(), peer, seconds))
    click.echo(as_json(rows) if json else as_table(rows))
    if not peer:
        click.echo(f"For ratios to {NAME}, first run: python benchmarks/run.py model", err=True)
