"""Feeds joints from your own estimator to `streamrec live --feed tcp://127.0.0.1:5557`.

Replace `estimate` with YOLO, RTMPose, MoveNet or whatever you have. Only pyzmq is needed.
"""

import json
import math
import sys
import time

import zmq


def estimate(t: float) -> list[list[tuple[float, float]]]:
    """Each person's 17 COCO keypoints, in pixels. This stand-in is a drawn figure that waves."""
    swing = 0.6 * math.sin(10 * t)
    wrist = (232 - 58 * math.sin(swing), 128 - 58 * math.cos(swing))
    face = [(320, 92), (327, 85), (313, 85), (336, 89), (304, 89)]
    arms = [(358, 138), (282, 136), (368, 198), (232, 128), (371, 254), wrist]
    legs = [(342, 250), (298, 250), (345, 340), (295, 340), (347, 428), (293, 428)]
    return [[*face, *arms, *legs]]


socket = zmq.Context().socket(zmq.PUB)
socket.bind(sys.argv[1] if len(sys.argv) > 1 else "tcp://127.0.0.1:5557")
start = time.monotonic()
while True:
    t = time.monotonic() - start
    people = [{"joints": joints} for joints in estimate(t)]
    pose = {"t": t, "layout": "coco-17-2d", "people": people}
    socket.send_multipart([b"pose/mine/", json.dumps(pose).encode()])
    time.sleep(1 / 30)
