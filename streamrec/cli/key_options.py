"""The options for CURVE keys, which `listen` and the commands that publish share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from streamrec.errors import InputError

if TYPE_CHECKING:
    from streamrec.wire.keys import Keys

_PATH = click.Path(path_type=Path)

key_option = click.option(
    "--key", type=_PATH, help="This program's own .key_secret file, from `streamrec keys`."
)
allow_option = click.option(
    "--allow",
    type=_PATH,
    multiple=True,
    help="Encrypt, and let in only this client: a .key file, or a folder of them. Repeatable.",
)
insecure_option = click.option(
    "--insecure", is_flag=True, help="Publish beyond this machine with no keys, to anyone."
)
server_key_option = click.option(
    "--server-key",
    type=_PATH,
    multiple=True,
    help="The .key file of the publisher to connect to. With several, one for each, in order.",
)


def load_keys(
    key: Path | None, allow: Sequence[Path] = (), server_key: Sequence[Path] = (), servers: int = 0
) -> tuple[Keys | None, list[Keys | None]]:
    """The keys to publish with, and those to connect with to each of so many `servers`."""
    from streamrec.wire.keys import Keys

    if key is None:
        if allow or server_key:
            raise InputError("--allow and --server-key need --key: make one with `streamrec keys`")
        return None, [None] * servers
    if not allow and not server_key:
        raise InputError("--key needs --allow, to publish, or --server-key, to connect")
    if len(server_key) > servers or len(server_key) not in (0, 1, servers):
        raise InputError(f"--server-key is given {len(server_key)} times for {servers} publishers")
    each = list(server_key) if len(server_key) == servers else [*server_key, None][:1] * servers
    return Keys.load(key, allow=allow), [Keys.load(key, path) for path in each]
