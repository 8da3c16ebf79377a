"""A network camera on loopback, with the faults of a real one."""

import itertools
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np


def jpegs(video):
    capture, pictures = cv2.VideoCapture(str(video)), []
    while (picture := capture.read()[1]) is not None:
        pictures.append(cv2.imencode(".jpg", picture)[1].tobytes())
    return pictures


def write_video(path, frames, rate=30):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), rate, (160, 120))
    for index in range(frames):
        writer.write(np.full((120, 160, 3), 100 + index % 2, np.uint8))
    writer.release()
    return path


class MjpegCamera:
    """Set `fault` to "gone", "silent", "frozen" or None at any time."""

    def __init__(self, pictures, rate=30):
        self.fault = None
        self.authorizations = []
        camera = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                camera.authorizations.append(self.headers["Authorization"])
                if camera.fault == "gone":
                    self.send_response(401)
                    self.send_header("WWW-Authenticate", 'Basic realm="camera"')
                    self.end_headers()
                    return
                self.send_response(200)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
                with suppress(OSError):
                    camera._stream(self.wfile, pictures, rate)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.address}/stream"
        threading.Thread(target=self._server.serve_forever, args=[0.02]).start()

    def _stream(self, out, pictures, rate):
        began, index = time.monotonic(), 0
        for tick in itertools.count():
            time.sleep(max(began + tick / rate - time.monotonic(), 0))
            if self.fault == "gone":
                return
            if self.fault != "silent":
                picture = pictures[index % len(pictures)]
                head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                out.write(head % len(picture) + picture + b"\r\n")
                index += self.fault != "frozen"

    def close(self):
        self.fault = "gone"
        self._server.shutdown()
        self._server.server_close()
