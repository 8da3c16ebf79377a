"""`streamrec listen`."""

import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from streamrec.cli.key_options import key_option, load_keys, server_key_option

if TYPE_CHECKING:
    from streamrec.wire.subscriber import Subscriber


@click.command()
@click.option(
    "--connect", metavar="ENDPOINT", help="The publisher.  [default: tcp://127.0.0.1:5556]"
)
@click.option(
    "--topic",
    metavar="PREFIX",
    multiple=True,
    help="Only topics that start so, such as event/ or event/wave/. Repeatable.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON on a terminal too.")
@key_option
@server_key_option
def listen_command(
    connect: str | None,
    topic: tuple[str, ...],
    as_json: bool,
    key: Path | None,
    server_key: tuple[Path, ...],
) -> None:
    """Print the messages of a running streamrec, until Ctrl-C.

    A terminal gets a short line for each message, and a pipe or file gets its JSON. Lost
    messages and restarts of the publisher are reported on standard error.
    """
    from streamrec.wire.jsonl import OutputClosedError
    from streamrec.wire.messages import DEFAULT_ENDPOINT
    from streamrec.wire.subscriber import Subscriber

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _, (keys,) = load_keys(key, server_key=server_key, servers=1)
    with (
        suppress(KeyboardInterrupt, OutputClosedError),
        Subscriber(connect or DEFAULT_ENDPOINT, topic or "", keys) as subscriber,
    ):
        _print_all(subscriber, as_json)


def _print_all(subscriber: Subscriber, as_json: bool) -> None:
    import msgspec

    from streamrec.view.words import message_line
    from streamrec.wire.jsonl import JsonLines

    out = JsonLines("-")
    as_json = as_json or not sys.stdout.isatty()
    while True:
        if not (delivery := subscriber.take()):
            subscriber.wait()
            continue
        for news in delivery.news:
            click.echo(f"streamrec: {message_line(news).strip()}", err=True)
        if as_json and delivery.payload is not None:
            try:
                out.write([msgspec.json.format(delivery.payload, indent=-1)])
            except msgspec.DecodeError, RecursionError:
                click.echo("streamrec: skipped a message that is not JSON", err=True)
        elif delivery.body:
            out.write([message_line(delivery.body).encode()])
