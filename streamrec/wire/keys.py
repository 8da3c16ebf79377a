"""CURVE keys: their files, and who may connect.

The files are ZeroMQ certificates, which pyzmq and CZMQ also read.
"""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import zmq

from streamrec.errors import InputError
from streamrec.wire.endpoints import Socket

PathLike = str | os.PathLike[str]

_KEY = re.compile(
    rb"""^\s*(public|secret)-key\s*=\s*["']([\w.\-:+=^!/*?&<>()[\]{}@%$#]{40})["']""", re.M
)
_MAX_FILE_BYTES = 65536


@dataclass(frozen=True)
class Keys:
    """One program's own key pair and the public keys that it trusts, each as 40 Z85 characters."""

    public: bytes
    secret: bytes = field(repr=False)
    clients: frozenset[bytes] = frozenset()
    """Who may subscribe to this program. With none, it publishes without encryption."""
    server: bytes | None = None
    """The publisher that it connects to. With none, it connects without encryption."""

    @classmethod
    def load(
        cls, key: PathLike, server_key: PathLike | None = None, allow: Iterable[PathLike] = ()
    ) -> Keys:
        """From the files that `streamrec keys` makes. `allow` takes `.key` files and folders."""
        clients = frozenset(_read(file, "public") for path in allow for file in _files(Path(path)))
        server = None if server_key is None else _read(Path(server_key), "public")
        secret = _read(Path(key), "secret")
        return cls(zmq.curve_public(secret), secret, clients, server)

    def secure_client(self, socket: Socket) -> None:
        if self.server:
            socket.curve_publickey, socket.curve_secretkey = self.public, self.secret
            socket.curve_serverkey = self.server

    def callback(self, domain: str, key: bytes) -> bool:
        """What pyzmq's authenticator asks about each client."""
        return key in self.clients


def make_keys(name: Path) -> tuple[Path, Path]:
    """Writes NAME.key, to hand out, and NAME.key_secret, which only its owner can read."""
    public, secret = (key.decode() for key in zmq.curve_keypair())
    paths = Path(f"{name}.key"), Path(f"{name}.key_secret")
    shared = f'curve\n    public-key = "{public}"\n'
    texts = (
        f"# A ZeroMQ CURVE public key, safe to hand out.\n{shared}",
        f'# A ZeroMQ CURVE secret key. Keep it private.\n{shared}    secret-key = "{secret}"\n',
    )
    try:
        for path in paths:
            if path.exists():
                raise InputError(f"{path} exists: choose another name, or delete it first")
        paths[0].parent.mkdir(parents=True, exist_ok=True)
        for path, text, mode in zip(paths, texts, (0o644, 0o600), strict=True):
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "w") as file:
                file.write(text)
    except OSError as error:
        raise InputError(f"cannot write {error.filename or name}: {error.strerror}") from None
    return paths


def _files(path: Path) -> list[Path]:
    files = sorted(path.glob("*.[kK][eE][yY]")) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} holds no .key file: put the clients' public keys there")
    return files


def _read(path: Path, half: str) -> bytes:
    try:
        with path.open("rb") as file:
            keys: dict[bytes, bytes] = dict(_KEY.findall(file.read(_MAX_FILE_BYTES)))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if half.encode() not in keys:
        ending = ".key" if half == "public" else ".key_secret"
        raise InputError(f"{path} holds no {half} key: give a {ending} file from `streamrec keys`")
    try:
        zmq.curve_public(keys[half.encode()])
    except zmq.ZMQError:
        raise InputError(f"{path}: its {half} key is damaged") from None
    return keys[half.encode()]
