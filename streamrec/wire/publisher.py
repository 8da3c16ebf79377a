"""Sends messages to ZeroMQ subscribers, and to a file of JSON lines."""

import json
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import lru_cache
from itertools import count
from typing import Self

import msgspec
import zmq

from streamrec.errors import SetupError
from streamrec.wire.endpoints import Socket, checked, is_local, new_socket, refuse_taken_path
from streamrec.wire.jsonl import JsonLines
from streamrec.wire.keys import Keys, PathLike
from streamrec.wire.messages import DEFAULT_ENDPOINT, MAX_TOPICS, VERSION, Body, topic, topic_words

QUEUE = 4000
"""Messages kept for each subscriber that is behind."""
PATIENCE_S = 10.0
"""How long a lossless publisher waits for a subscriber that takes nothing."""

# Short, so that a slow reader is soon seen to be reading, and little is left for the close.
_LOSSLESS_QUEUE = 200
_LINGER_S = 1.0
_SETTLE_MS = 100
_MORE = int(zmq.SNDMORE)


class Publisher:
    """A subscriber that falls behind misses messages, and holds nobody else up.

    If `lossless`, publishing waits for slow subscribers instead, unless they stop reading.
    """

    def __init__(
        self,
        bind: str = DEFAULT_ENDPOINT,
        *,
        jsonl: PathLike | None = None,
        keys: Keys | None = None,
        insecure: bool = False,
        lossless: bool = False,
    ) -> None:
        self.run = os.urandom(6).hex()
        self._lossless = lossless
        self._topic = lru_cache(MAX_TOPICS)(self._new_topic)
        self._encode = msgspec.json.Encoder().encode
        keys = keys if keys and keys.clients else None
        if not (is_local(bind) or keys or insecure):
            raise SetupError(
                f"anyone on the network could read {bind}: give --key and --allow "
                "(see `streamrec keys --help`), or --insecure"
            )
        with ExitStack() as stack:
            context: zmq.Context[Socket] = zmq.Context()
            stack.callback(context.term)
            self.socket = stack.enter_context(new_socket(context, zmq.XPUB, bind))
            """Readable when `joined` has news."""
            if keys:
                self._authenticate(keys, stack)
            self._bind(checked(bind))
            self.endpoint = self.socket.get_string(zmq.LAST_ENDPOINT)
            self._lines = None if jsonl is None else JsonLines(jsonl)
            if self._lines:
                stack.callback(self._lines.close)
            self._resources = stack.pop_all()

    def publish(self, bodies: Iterable[Body]) -> None:
        """Raises `OutputClosedError` or `SetupError`, once, if the JSON lines cannot be written."""
        lines, wall = [], time.time()
        for body in bodies:
            name, start, seq = self._topic(topic_words(body))
            try:
                fields = self._encode(body)
            except UnicodeEncodeError:  # A file's name need not be valid Unicode.
                text = json.dumps(msgspec.to_builtins(body), ensure_ascii=False)
                fields = text.encode(errors="replace")
            line = b'%b%d,"wall":%.6f,%b' % (start, next(seq), wall, fields[1:])
            self._send(name, line)
            lines.append(line)
        if self._lines:
            self._lines.write(lines)

    def joined(self, timeout_s: float = 0) -> bool:
        """Whether anyone has subscribed since the last call, and so should be sent a `Status`."""
        news = False
        if timeout_s:
            self.socket.poll(round(timeout_s * 1000))
        with suppress(zmq.Again):
            for _ in range(QUEUE):
                news |= self.socket.recv(zmq.DONTWAIT).startswith(b"\x01")
        return news

    def wait_for_subscriber(self, timeout_s: float) -> bool:
        """As `joined`, but also waits for the rest of that subscriber's topics."""
        if not self.joined(timeout_s):
            return False
        for _ in range(10):
            if not self.joined(_SETTLE_MS / 1000):
                break
        return True

    def hurry(self) -> None:
        """Stops waiting for slow subscribers. Safe to call from a signal handler."""
        self._lossless = False

    def close(self) -> None:
        """Delivers what is queued, within a time limit, and frees the port."""
        if not self.socket.closed:
            self.socket.linger = round(1000 * (PATIENCE_S if self._lossless else _LINGER_S))
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind:
            self.hurry()
        self.close()

    def _new_topic(self, words: tuple[str, ...]) -> tuple[bytes, bytes, Iterator[int]]:
        start = f'{{"v":{VERSION},"type":"{words[0]}","run":"{self.run}","seq":'
        return topic(*words).encode(errors="replace"), start.encode(), count()

    def _send(self, name: bytes, line: bytes) -> None:
        try:
            self.socket.send(name, _MORE)
        except zmq.Again:
            self._send_to_full_queue(name)
        self.socket.send(line)

    def _send_to_full_queue(self, name: bytes) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while self._lossless and time.monotonic() < deadline:
            with suppress(zmq.Again):
                self.socket.send(name, _MORE)
                return
        if self._lossless:
            print("streamrec: a subscriber stopped reading, and misses messages", file=sys.stderr)
        # After one dropped message ZeroMQ passes that subscriber over, until it reads again.
        self.socket.xpub_nodrop = False
        self.socket.send(name, _MORE)
        self.socket.xpub_nodrop = self._lossless

    def _authenticate(self, keys: Keys, stack: ExitStack) -> None:
        from zmq.auth.thread import ThreadAuthenticator

        authenticator = ThreadAuthenticator(self.socket.context)
        authenticator.start()
        stack.callback(authenticator.stop)
        # With no authenticator CURVE admits anyone, so the socket has to close first.
        stack.callback(self.socket.close)
        authenticator.configure_curve_callback("streamrec", keys)
        self.socket.zap_domain, self.socket.zap_enforce_domain = b"streamrec", True
        self.socket.curve_secretkey, self.socket.curve_server = keys.secret, True

    def _bind(self, endpoint: str) -> None:
        self.socket.sndhwm = _LOSSLESS_QUEUE if self._lossless else QUEUE
        self.socket.xpub_nodrop, self.socket.sndtimeo = self._lossless, 100
        self.socket.xpub_verbose, self.socket.maxmsgsize = True, 4096
        try:
            refuse_taken_path(endpoint)
            self.socket.bind(endpoint)
        except (zmq.ZMQError, OSError) as error:
            if error.errno == zmq.EADDRINUSE:
                raise SetupError(
                    f"{endpoint} is in use: stop the program that holds it, "
                    "or choose another port with --bind"
                ) from None
            cause = zmq.strerror(error.errno or 0)
            raise SetupError(f"cannot publish on {endpoint} ({cause}): check --bind") from None
