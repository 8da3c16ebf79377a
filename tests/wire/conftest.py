from contextlib import ExitStack

import pytest
import zmq

from streamrec.wire.publisher import Publisher


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def publisher(stack):
    return stack.enter_context(Publisher("tcp://127.0.0.1:*"))


@pytest.fixture
def plain_socket():
    """Call it for a socket of pyzmq's own, as another program would have."""
    context, sockets = zmq.Context(), []

    def make(kind, **options):
        sockets.append(context.socket(kind))
        for name, value in {"rcvtimeo": 20_000, "linger": 0, **options}.items():
            setattr(sockets[-1], name, value)
        return sockets[-1]

    yield make
    context.destroy(0)


@pytest.fixture
def subscribe(plain_socket):
    """Call it for a plain subscriber whose subscription has reached the publisher."""

    def make(publisher, topic="", **options):
        socket = plain_socket(zmq.SUB, **options)
        socket.subscribe(topic)
        socket.connect(publisher.endpoint)
        assert publisher.joined(20)
        return socket

    return make
