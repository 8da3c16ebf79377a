"""A subscription that outlasts its publisher's faults, and can say why nothing arrives."""

import math
import time
import uuid
from collections.abc import Iterable
from contextlib import ExitStack, suppress

import zmq

from streamrec.errors import InputError
from streamrec.wire.endpoints import Socket, checked, new_socket
from streamrec.wire.keys import Keys

CHECK_S = 0.1
"""The longest to leave between calls of `Connection.check`, while nothing arrives."""

_RETRY_S = 0.05
_RETRY_REFUSED_S = 1.0
_REFUSALS: dict[int, str] = {
    zmq.EVENT_HANDSHAKE_FAILED_AUTH: "the publisher does not allow this key: see its --allow",
    zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL: "the handshake failed: check --key and --server-key",
    zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL: "the handshake failed: check --key and --server-key",
}
_EVENTS = sum(
    (zmq.EVENT_HANDSHAKE_SUCCEEDED, zmq.EVENT_DISCONNECTED, zmq.EVENT_CONNECT_RETRIED, *_REFUSALS)
)


class Connection:
    """ZeroMQ reconnects after a lost link, but gives up after an oversized message or a refusal."""

    def __init__(
        self, endpoint: str, topics: Iterable[str], keys: Keys | None, max_bytes: int, queue: int
    ) -> None:
        self.endpoint = checked(endpoint)
        self.connected = False
        self.refusal: str | None = None
        """Why the last handshake failed, until one succeeds."""
        self.oversized = 0
        """How many messages were dropped for their size."""
        self._retry_at, self._checked = math.inf, -math.inf
        self._broke_while_connected = False
        context: zmq.Context[Socket] = zmq.Context.instance()
        address = f"inproc://monitor-{uuid.uuid4()}"
        try:
            with ExitStack() as stack:
                self.socket = stack.enter_context(new_socket(context, zmq.SUB, self.endpoint))
                self.socket.maxmsgsize, self.socket.rcvhwm = max_bytes, queue
                self._monitor: Socket = stack.enter_context(context.socket(zmq.PAIR))
                # A full monitor queue would block ZeroMQ's own thread.
                self._monitor.rcvhwm = self._monitor.linger = 0
                self.socket.monitor(address, _EVENTS)
                stack.callback(self.socket.disable_monitor)
                self._monitor.connect(address)
                if keys:
                    keys.secure_client(self.socket)
                for topic in topics:
                    self.socket.subscribe(topic.encode(errors="replace"))
                self.socket.connect(self.endpoint)
                self._resources = stack.pop_all()
        except zmq.ZMQError as error:
            raise InputError(
                f"cannot connect to {endpoint}: {zmq.strerror(error.errno or 0)}"
            ) from None

    def receive(self) -> tuple[bytes, bytes] | None:
        """The next topic and body, if any is waiting. A message not in two parts has no body."""
        try:
            part = self.socket.recv(zmq.DONTWAIT, copy=False)
        except zmq.Again:
            return None
        topic, parts = part.bytes, 1
        while part.more:
            part, parts = self.socket.recv(copy=False), parts + 1
        return topic, part.bytes if parts == 2 else b""

    def check(self) -> None:
        """Brings `connected` up to date, and reconnects if ZeroMQ will not."""
        now = time.monotonic()
        if now - self._checked < _RETRY_S:
            return
        self._checked = now
        while self._monitor.poll(0):
            event = memoryview(self._monitor.recv_multipart()[0])[:2].cast("H")[0]
            if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
                self.connected, self.refusal, self._retry_at = True, None, math.inf
            elif event == zmq.EVENT_CONNECT_RETRIED:
                self._retry_at = math.inf
            elif event == zmq.EVENT_DISCONNECTED:
                self._broke_while_connected, self.connected = self.connected, False
                self._retry_at = now + (
                    _RETRY_S if self._broke_while_connected else _RETRY_REFUSED_S
                )
            else:
                self.refusal = _REFUSALS[event]
        # Disconnecting discards what is queued.
        if now >= self._retry_at and not self.socket.poll(0):
            self.oversized += self._broke_while_connected
            self._retry_at = math.inf
            with suppress(zmq.ZMQError):
                self.socket.disconnect(self.endpoint)
            self.socket.connect(self.endpoint)

    def close(self) -> None:
        self._resources.close()
