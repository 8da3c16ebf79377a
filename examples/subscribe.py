"""Prints each event, with nothing but pyzmq. Run it beside `streamrec demo`."""

import json
import sys

import zmq

socket = zmq.Context().socket(zmq.SUB)
socket.connect(sys.argv[1] if len(sys.argv) > 1 else "tcp://127.0.0.1:5556")
socket.subscribe("event/")
while True:
    topic, event = socket.recv(), json.loads(socket.recv())
    print(f"person {event['person']}: {event['label']} {event['phase']}", flush=True)
