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
from contextlib import suppress

from streamrec.capture.address import printable
from streamrec.capture.protocol import Crashed, Ended, Job, Report, pack, unpack
from streamrec.errors import StreamrecError

_MISSING = (
    "cameras and videos need OpenCV and MediaPipe, which did not load ({}). On Debian and Ubuntu: "
    "sudo apt install libgl1 libglib2.0-0 libegl1 libgles2. See also 'streamrec doctor'"
)


class _Worker:
    def __init__(self, parent: socket.socket) -> None:
        self._parent = parent
        self._sending = threading.Lock()
        self._jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()

    def serve(self) -> None:
        self._in_background(self._listen)
        try:
            from streamrec.capture.jobs import work
        except (ImportError, OSError) as error:
            while self._jobs.get():
                self._send(Ended(_MISSING.format(str(error).partition("\n")[0])))
        while job := self._jobs.get():
            try:
                work(job, self._send, self._in_background)
            except StreamrecError as error:
                self._send(Ended(printable(str(error))))
            except OSError as error:  # MediaPipe loads its native library on first use.
                self._send(Ended(_MISSING.format(error)))
            else:
                self._send(Ended())

    def to_the_end(self, task: Callable[[], None]) -> None:
        try:
            task()
        except Exception as error:
            with suppress(OSError):
                self._send(Crashed(f"{type(error).__name__}: {error}"))
        finally:
            os._exit(1)

    def _in_background(self, task: Callable[[], None]) -> None:
        threading.Thread(target=self.to_the_end, args=[task]).start()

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
    worker = _Worker(socket.socket(fileno=int(sys.argv[1])))
    worker.to_the_end(worker.serve)
