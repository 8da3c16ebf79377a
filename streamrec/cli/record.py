"""`streamrec record`."""

import math
import shlex
import signal
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from streamrec.errors import InputError
from streamrec.teach.labels import checked_label

if TYPE_CHECKING:
    from streamrec.run.items import Arrival, Change
    from streamrec.view.views import Views


@click.command("record")
@click.argument("label")
@click.option("--camera", default="0", show_default=True, help="An index, a device or a URL.")
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Takes are added to DIR/LABEL/.",
)
@click.option("--takes", type=click.IntRange(1, 100), default=5, show_default=True)
@click.option(
    "--seconds",
    type=click.FloatRange(1, 600),
    default=4,
    show_default=True,
    help="The length of each take.",
)
@click.option(
    "--countdown",
    type=click.IntRange(0, 60),
    default=3,
    show_default=True,
    help="Seconds before each take.",
)
@click.option("--show", is_flag=True, help="Show the picture and your skeleton in a window.")
@click.option(
    "--pose-model", type=click.Path(path_type=Path), help="Your own MediaPipe .task file."
)
def record_command(
    label: str,
    camera: str,
    out: Path,
    takes: int,
    seconds: float,
    countdown: int,
    show: bool,
    pose_model: Path | None,
) -> None:
    """Record examples of an action for 'streamrec teach': joints only, never pictures.

    In each take, start at rest, do the action once, and come back to rest.
    """
    folder = out / checked_label(label)
    if math.isnan(seconds):
        raise InputError("--seconds must be a number")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    from streamrec.run.frames import open_frames
    from streamrec.teach.takes import Session
    from streamrec.view.views import Views

    with (
        Views(show=show, terminal=False) as views,
        open_frames(camera, 1, pose_model, show) as seen,
    ):
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot record to {folder}: {error.strerror}") from None
        try:
            session = Session(_shown(seen, views), click.echo, countdown, seconds)
            for path in session.record(folder, takes):
                click.echo(f"  Saved {click.format_filename(path)}\a")
        finally:
            with suppress(OSError):
                folder.rmdir()  # Only if no take is in it.
    teach = f"streamrec teach {shlex.quote(click.format_filename(out))} --out my.streamrec"
    click.echo(f"Record another action, or run: {teach}")


def _shown(items: Iterator[Arrival | Change], views: Views) -> Iterator[Arrival | Change]:
    from streamrec.run.items import Arrival

    for item in items:
        if views.quit:
            raise click.Abort
        if isinstance(item, Arrival):
            views.frame(item.source, item.frame, [1] * len(item.frame.poses), item.picture)
        yield item
