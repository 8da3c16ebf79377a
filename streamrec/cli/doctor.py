"""`streamrec doctor`."""

import sys
from pathlib import Path

import click

_MARKS = {"ok": "green", "note": "yellow", "fail": "red"}


@click.command()
@click.option("--model", type=click.Path(path_type=Path), help="Check this .streamrec file.")
def doctor_command(model: Path | None) -> None:
    """Say what works on this machine, and how to fix what does not.

    A note is something optional that is missing. Only a failure makes the exit status non-zero.
    It downloads nothing, and turns no camera on.
    """
    from streamrec.diagnosis import findings

    failed = False
    for finding in findings(model):
        mark = click.style(f"{finding.state:<4}", fg=_MARKS[finding.state], bold=True)
        click.echo(f"{mark}  {finding.subject:<11} {click.format_filename(finding.text)}")
        failed |= finding.state == "fail"
    sys.exit(failed)
