"""Typed subscribers, plain and asyncio, that notice gaps and restarts."""

import math
import time
from collections import deque
from collections.abc import AsyncIterator, Iterable, Iterator
from typing import NamedTuple, Self

import zmq

from streamrec.errors import InputError
from streamrec.recognize.results import Event
from streamrec.wire.connection import CHECK_S, Connection
from streamrec.wire.keys import Keys
from streamrec.wire.ledger import SILENCE_S, Ledger, Message
from streamrec.wire.messages import DEFAULT_ENDPOINT, KINDS, Body, Status

_MAX_MESSAGE_BYTES = 4 * 1024 * 1024
_QUEUE = 1000


class Delivery(NamedTuple):
    news: list[Message]
    """Notices, and the starts and ends that the publisher's messages did not bring."""
    body: Body | None = None
    payload: bytes | None = None
    """The message as it was sent, if its topic is wanted."""


class Subscription:
    """What the subscribers and `streamrec listen` share. It never waits."""

    def __init__(
        self,
        endpoint: str = DEFAULT_ENDPOINT,
        topics: str | Iterable[str] = "",
        keys: Keys | None = None,
    ) -> None:
        self._topics = (topics,) if isinstance(topics, str) else tuple(topics)
        for prefix in self._topics:
            if not any(f"{kind}/".startswith(prefix[: len(kind) + 1]) for kind in KINDS):
                raise InputError(f"no topic starts with {prefix!r}: try {'/, '.join(KINDS)}/")
        # The status shows a restart or a lost end even when the wanted topics are quiet.
        wanted = (*self._topics, "status/")
        self._connection = Connection(endpoint, wanted, keys, _MAX_MESSAGE_BYTES, _QUEUE)
        self._ledger = Ledger(self._topics)
        self._ready: deque[Message] = deque()
        self._silent_at = time.monotonic() + SILENCE_S

    @property
    def status(self) -> Status | None:
        """The publisher's newest status, whatever the topics."""
        return self._ledger.status

    @property
    def open_events(self) -> list[Event]:
        return list(self._ledger.open.values())

    def take(self) -> Delivery | None:
        """The next delivery, if there is one now."""
        self._connection.check()
        if message := self._connection.receive():
            self._silent_at = time.monotonic() + SILENCE_S
            name, payload = message[0].decode(errors="replace"), message[1]
            wanted = name.startswith(self._topics)
            return Delivery(*self._ledger.accept(name, payload), payload if wanted else None)
        if time.monotonic() < self._silent_at:
            return None
        self._silent_at = math.inf
        reason = self._connection.refusal or f"no message from {self._connection.endpoint}"
        return Delivery(self._ledger.silence(reason))

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _next(self) -> Message | None:
        while not self._ready and (delivery := self.take()):
            self._ready += delivery.news
            if delivery.body:
                self._ready.append(delivery.body)
        return self._ready.popleft() if self._ready else None


class Subscriber(Subscription):
    """The messages of a running streamrec, whose topics start with one of `topics`.

    Every `start` is followed by exactly one `end`, even if messages are lost or the publisher
    dies. `Gap`, `Restart` and `Offline` say when that has happened.

    >>> from streamrec.wire.publisher import Publisher
    >>> with Publisher("tcp://127.0.0.1:*") as running, Subscriber(running.endpoint) as subscriber:
    ...     running.wait_for_subscriber(60)
    ...     running.publish([Event("cam0", 2.5, 1, "wave", 0.93, 7, "start", 2.0)])
    ...     next(message.label for message in subscriber if isinstance(message, Event))
    True
    'wave'
    """

    def receive(self, timeout_s: float = math.inf) -> Message | None:
        """The next message, or None if the time runs out."""
        deadline = time.monotonic() + timeout_s
        while not (message := self._next()) and (left := deadline - time.monotonic()) > 0:
            self.wait(left)
        return message

    def wait(self, timeout_s: float = CHECK_S) -> None:
        """Until `take` is worth calling again."""
        self._connection.socket.poll(math.ceil(1000 * min(timeout_s, CHECK_S)))

    def __iter__(self) -> Iterator[Message]:
        return iter(self.receive, None)


class AsyncSubscriber(Subscription):
    """`Subscriber` for asyncio. Cancelling a `receive`, as a timeout does, loses no message."""

    async def receive(self) -> Message:
        import asyncio

        from zmq.asyncio import Poller

        # A backlog must not keep other tasks waiting.
        await asyncio.sleep(0)
        while not (message := self._next()):
            poller = Poller()
            poller.register(self._connection.socket, zmq.POLLIN)
            await poller.poll(1000 * CHECK_S)
        return message

    async def __aiter__(self) -> AsyncIterator[Message]:
        while True:
            yield await self.receive()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
