"""`streamrec teach`."""

import os
import shlex
import signal
import sys
from pathlib import Path

import click

from streamrec.errors import InputError

_PATH = click.Path(path_type=Path, readable=False)


@click.command("teach")
@click.argument("folder", metavar="DIR", type=_PATH)
@click.option("--out", required=True, type=_PATH, metavar="MODEL", help="The model file to write.")
@click.option("--model", type=_PATH, help="The model to add to, in place of the built-in one.")
@click.option("--only", is_flag=True, help="Know only the actions in DIR, and drop all others.")
@click.option("--overwrite", is_flag=True, help="Replace MODEL if it exists.")
@click.option("--pose-model", type=_PATH, help="Your own MediaPipe .task file, for videos.")
def teach_command(
    folder: Path,
    out: Path,
    model: Path | None,
    only: bool,
    overwrite: bool,
    pose_model: Path | None,
) -> None:
    """Make a model that also knows your own actions.

    DIR/<label>/ holds about five examples of each, in any format that 'streamrec replay' reads.
    DIR/none/ may hold movements that should raise none of them.
    """
    _check_out(out, overwrite)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    from streamrec.model.file import load_model, save_model
    from streamrec.teach.folder import read_examples
    from streamrec.teach.report import report_lines
    from streamrec.teach.teacher import check_teachable, teach
    from streamrec.view.words import printable

    def warn(line: str) -> None:
        click.echo(f"streamrec: {printable(line)}", err=True)

    def progress(done: int, total: int) -> None:
        if sys.stderr.isatty():
            click.echo(f"Reading example {done + 1} of {total}\r", err=True, nl=False)

    base = load_model(model)
    check_teachable(base)
    examples = read_examples(folder, base.spec.labels, warn, pose_model, progress)
    click.echo(f"Learning from {len(examples)} examples.".ljust(30), err=True)
    taught, outcomes = teach(base, examples, only=only)
    _check_out(out, overwrite)
    save_model(taught, out)
    for line in report_lines(outcomes):
        click.echo(printable(line))
    name = shlex.quote(printable(str(out)))
    click.echo(f"\nWrote {name}. Try it: streamrec live --camera 0 --model {name}")


def _check_out(out: Path, overwrite: bool) -> None:
    if os.path.isdir(out):  # noqa: PTH112 - unlike Path.is_dir, it never raises.
        raise InputError(f"{out} is a folder: give a file name, such as my.streamrec")
    if os.path.lexists(out) and not overwrite:
        raise InputError(f"{out} exists: choose another --out, or add --overwrite")
    if not os.access(out.parent, os.W_OK):
        raise InputError(f"cannot write {out}: its folder is missing, or may not be written to")
