"""Messages for the tests of the wire, and a way to wait."""

import json
import time

from msgspec.structs import replace

from streamrec.recognize.results import Event, Prediction
from streamrec.wire.messages import Status


def prediction(t=0.0, source="cam0", labels=15):
    return Prediction(source, t, 1, "none", 1.0, {f"label_{i}": 0.0123 for i in range(labels)})


def start(id=1, label="wave", source="cam0"):
    return Event(source, 1.0, 1, label, 0.9, id, "start", 0.5)


def end(id=1, label="wave", reason="finished"):
    return replace(start(id, label), phase="end", reason=reason)


def status(*open_events, state="running"):
    return Status(state, "onnx", list(open_events), {})


def received(socket):
    topic, body = socket.recv_multipart()
    return topic.decode(), json.loads(body)


def until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)
    return value
