"""Checks of ZeroMQ endpoints, for the mistakes that ZeroMQ itself lets through."""

import ipaddress
import re
import socket
from pathlib import Path

import zmq

from streamrec.errors import InputError, SetupError

Socket = zmq.Socket[bytes]

_TCP = re.compile(r"tcp://(?P<host>\[[\w:.%]+\]|[\w.*-]+):(?P<port>\d{1,5}|\*)", re.ASCII)
# Without a bound, the kernel keeps megabytes of old messages for a peer that has stalled.
_BUFFER_BYTES = 256 * 1024


def checked(endpoint: str) -> str:
    """The endpoint as ZeroMQ needs it. Unchecked, port 99999 would quietly mean port 34463."""
    if endpoint.startswith("ipc://") and endpoint.isprintable() and endpoint != "ipc://":
        return endpoint
    match = _TCP.fullmatch(endpoint)
    if not match or (match["port"] != "*" and int(match["port"]) > 65535):
        shown = re.sub(r"//.*@", "//", endpoint)
        raise InputError(f"{shown!r} is not an endpoint: write tcp://HOST:PORT or ipc://PATH")
    return f"tcp://127.0.0.1:{match['port']}" if match["host"].lower() == "localhost" else endpoint


def is_local(endpoint: str) -> bool:
    """Whether only this machine can reach what is bound there.

    >>> is_local("tcp://localhost:5556"), is_local("tcp://*:5556")
    (True, False)
    """
    match = _TCP.fullmatch(checked(endpoint))
    try:
        return not match or ipaddress.ip_address(match["host"].strip("[]")).is_loopback
    except ValueError:
        return False


def refuse_taken_path(endpoint: str) -> None:
    """To bind ipc://PATH, ZeroMQ deletes whatever is there: a file, or a live socket."""
    path = Path(endpoint.removeprefix("ipc://"))
    if not endpoint.startswith("ipc://") or not path.exists():
        return
    if path.is_socket():
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            try:
                probe.connect(str(path))
            except ConnectionRefusedError:
                return
    raise SetupError(f"{endpoint} is in use: choose another path with --bind")


def new_socket(context: zmq.Context[Socket], kind: int, endpoint: str) -> Socket:
    """A socket with bounded buffers, which notices within 10 s that a peer's machine is gone."""
    new = context.socket(kind)
    new.linger = 0
    new.ipv6 = endpoint.startswith("tcp://[")
    new.sndbuf = new.rcvbuf = _BUFFER_BYTES
    new.tcp_keepalive, new.tcp_keepalive_idle = 1, 4
    new.tcp_keepalive_intvl, new.tcp_keepalive_cnt = 2, 3
    return new
