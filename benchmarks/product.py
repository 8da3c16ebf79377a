"""The real `streamrec` command, watched from outside as any subscriber would."""

import ctypes
import json
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psutil
import zmq

from streamrec.bench.startup import COMMAND
from streamrec.errors import SetupError


class Running:
    def __init__(
        self, process: subprocess.Popen[bytes], endpoint: str, subscriber: zmq.Socket[bytes]
    ) -> None:
        self.process, self.endpoint, self._subscriber = process, endpoint, subscriber

    def messages(self) -> Iterator[dict[str, Any]]:
        """Until the command ends. `received` is `time.monotonic()` on arrival."""
        while True:
            if self._subscriber.poll(500):
                _, body = self._subscriber.recv_multipart()
                yield {"received": time.monotonic()} | json.loads(body)
            elif self.process.poll() == 0:
                return
            elif self.process.returncode:
                raise SetupError(f"streamrec failed: {self.process.communicate()[1].decode()}")

    def cpu_seconds(self) -> float:
        """Of the command and its children so far, from each one's POSIX clock."""
        parent, total = psutil.Process(self.process.pid), 0.0
        for process in (parent, *parent.children(recursive=True)):
            clock = ctypes.c_int()
            if ctypes.CDLL(None).clock_getcpuclockid(process.pid, ctypes.byref(clock)) == 0:
                total += time.clock_gettime(clock.value)
        return total


@contextmanager
def running(topic: str, *arguments: object) -> Iterator[Running]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        endpoint = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
    command = [*COMMAND, *map(str, arguments), f"--bind={endpoint}", "--backend=onnx"]
    with (
        zmq.Context.instance().socket(zmq.SUB) as subscriber,
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process,
    ):
        subscriber.rcvhwm = subscriber.linger = 0
        subscriber.subscribe(topic)
        subscriber.connect(endpoint)
        try:
            yield Running(process, endpoint, subscriber)
        finally:
            process.terminate()
