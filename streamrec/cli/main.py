"""The `streamrec` command. Each subcommand is imported only when it is used."""

import importlib
import os
import re
import sys

import click

from streamrec.errors import StreamrecError

_COMMANDS = {
    "demo": ("cli.recognize", "Recognize a built-in animated figure."),
    "live": ("cli.recognize", "Recognize people in cameras and joint feeds."),
    "replay": ("cli.recognize", "Recognize people in videos and skeleton files."),
    "listen": ("cli.listen", "Print the messages of a running streamrec."),
    "keys": ("cli.keys", "Make a key pair, for publishing beyond this machine."),
    "record": ("cli.record", "Record examples of an action of your own."),
    "teach": ("cli.teach", "Make a model that knows your own actions."),
    "train": ("train.commands", "Train a model from a recipe."),
    "eval": ("train.commands", "Score a model on a data set or on labelled recordings."),
    "tables": ("train.commands", "Rerun the tables of the papers."),
    "fetch": ("cli.fetch", "Get the pose model now, for a machine that goes offline."),
    "bench": ("cli.bench", "Measure this machine's speed."),
    "doctor": ("cli.doctor", "Say what works on this machine, and how to fix what does not."),
}
"""A command is the `<name>_command` of its module."""


def _without_passwords(message: str) -> str:
    """A camera's URL may have been given in the wrong place, where an error would repeat it."""
    return re.sub(r"(\w:/+)[^/\s]+@", r"\1", message)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = importlib.import_module(f"streamrec.{_COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            raise click.UsageError(_without_passwords(error.format_message()), error.ctx) from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="streamrec")
def streamrec() -> None:
    """Live action recognition from a webcam or a skeleton stream."""


def main() -> None:
    # NumPy's products here are tiny, and its pool of threads would spin on every core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        streamrec()
    except StreamrecError as error:
        click.echo(f"streamrec: {_without_passwords(str(error))}", err=True)
        sys.exit(1)
