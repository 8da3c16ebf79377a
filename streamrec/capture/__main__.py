"""The capture process. Its one argument is the descriptor of a socket to its parent.

It holds nothing that needs closing, so it ends abruptly: at a crash, and when its parent is gone.
"""

import os
import queue
import signal
import socket
import sys
import threading
from collections.abc import Callable
from types import ModuleType
from typing import NoReturn

from streamrec.capture.address import printable
from streamrec.capture.pose_model import NO_MEDIAPIPE
from streamrec.capture.protocol import Crashed, Ended, Job, Report, pack, unpack
from streamrec.errors import InputError, StreamrecError


class _Worker:
    def __init__(self, parent: socket.socket) -> None:
        self._parent = parent
        self._sending = threading.Lock()
        self._jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()

    def serve(self) -> None:
        self._in_background(self._listen)
        self._run(self._work)

    def _work(self) -> None:
        # MediaPipe imports these for plots that we never draw: two thirds of the time to start.
        for unused in ("matplotlib", "matplotlib.pyplot"):
            sys.modules[unused] = ModuleType(unused)
        from streamrec.capture.jobs import work

        while job := self._jobs.get():
            try:
                work(job, self._send, self._in_background)
            except InputError as error:
                self._send(Ended(printable(str(error))))
            else:
                self._send(Ended())

    def _run(self, task: Callable[[], None]) -> NoReturn:
        """The process ends when any of its threads does."""
        try:
            task()
        except StreamrecError as error:
            self._send(Crashed(printable(str(error)), lasting=True))
        except Exception as error:
            cause = printable(str(error).partition("\n")[0][:200])
            # MediaPipe loads its native library on first use, and that fails with an OSError.
            if isinstance(error, ImportError) or "shared object" in cause:
                self._send(Crashed(NO_MEDIAPIPE.format(cause), lasting=True))
            else:
                self._send(Crashed(f"{type(error).__name__}: {cause}"))
        finally:
            os._exit(1)

    def _in_background(self, task: Callable[[], None]) -> None:
        threading.Thread(target=self._run, args=[task]).start()

    def _listen(self) -> None:
        received = bytearray()
        while chunk := self._parent.recv(65536):
            received += chunk
            for job in unpack(received):
                assert isinstance(job, Job)
                self._jobs.put(job)

    def _send(self, report: Report) -> None:
        with self._sending:
            self._parent.sendall(pack(report))


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on.
    _Worker(socket.socket(fileno=int(sys.argv[1]))).serve()
