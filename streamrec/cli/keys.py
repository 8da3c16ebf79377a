"""`streamrec keys`."""

from pathlib import Path

import click


@click.command()
@click.argument("names", nargs=-1, required=True, type=click.Path(path_type=Path))
def keys_command(names: tuple[Path, ...]) -> None:
    """Make a key pair for each of NAMES, for publishing beyond this machine.

    NAME.key is public: copy it to the other machine. NAME.key_secret stays where it is used.

    \b
      streamrec keys server laptop
      streamrec live --camera 0 --bind tcp://0.0.0.0:5556 \\
          --key server.key_secret --allow laptop.key
      streamrec listen --connect tcp://SERVER:5556 \\
          --key laptop.key_secret --server-key server.key
    """
    from streamrec.wire.keys import make_keys

    for name in names:
        public, secret = map(click.format_filename, make_keys(name))
        click.echo(f"wrote {public} (to hand out) and {secret} (to keep private)")
