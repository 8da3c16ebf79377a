"""Capture processes, from the parent's side: started, read, reused and killed."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from streamrec.capture.pose_model import fetch_pose_model
from streamrec.capture.protocol import Job, Report, pack, unpack
from streamrec.errors import InputError, SetupError

_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_READ_BYTES = 256 * 1024


class CaptureProcess:
    """Not from `multiprocessing`, which would run a user's main script again in the child."""

    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        self._received = bytearray()
        with theirs:
            theirs.set_inheritable(True)
            try:
                # Its native libraries log freely, URLs and their passwords included.
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "streamrec.capture", str(theirs.fileno())],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    close_fds=False,
                    env=os.environ | _ENVIRONMENT,
                )
            except OSError as error:
                self._socket.close()
                raise SetupError(f"cannot start a capture process: {error.strerror}") from None
        self._socket.setblocking(False)

    def fileno(self) -> int:
        return self._socket.fileno()

    def give(self, job: Job) -> None:
        with suppress(OSError):  # A process that has died is noticed in `read`.
            self._socket.sendall(pack(job))

    def read(self) -> list[Job | Report] | None:
        """None if nothing has come. Raises `EOFError` once the process has died."""
        try:
            chunk = self._socket.recv(_READ_BYTES)
        except BlockingIOError:
            return None
        except ConnectionError:
            chunk = b""
        if not chunk:
            raise EOFError
        self._received += chunk
        return unpack(self._received)

    def kill(self) -> str:
        """Returns how it ended, if it had done so already."""
        self._process.kill()
        self._socket.close()
        with suppress(subprocess.TimeoutExpired):  # A driver can hold even a killed process.
            self._process.wait(0.5)
        code = self._process.returncode or 0
        return (signal.strsignal(-code) or "").lower() if code < 0 else f"exit status {code}"


class Captures:
    """The settings of all capture, and the processes that wait for a job.

    Loading MediaPipe takes longer than many a clip, so one process plays video after video.
    """

    def __init__(
        self, people: int = 1, pose_model: Path | None = None, pictures: bool = False
    ) -> None:
        if pose_model and not pose_model.is_file():
            raise InputError(f"{pose_model}: no such file: --pose-model takes a .task file")
        self._people, self._pose_model, self._pictures = people, pose_model, pictures
        self._idle: list[CaptureProcess] = []

    def pose_model(self) -> Path:
        """Fetched first, if need be."""
        self._pose_model = self._pose_model or fetch_pose_model()
        return self._pose_model

    def warm(self, count: int) -> None:
        """Starts processes ahead of their jobs."""
        self._idle += [CaptureProcess() for _ in range(count)]

    def start(
        self, address: Path | str, speed: float | None, after_t: float | None
    ) -> CaptureProcess:
        """A process at work on a video's path, or on a camera's address."""
        job = Job(
            address=os.fsencode(address),
            live=isinstance(address, str),
            pose_model=os.fsencode(self.pose_model()),
            people=self._people,
            pictures=self._pictures,
            speed=speed,
            after_t=after_t,
        )
        process = self._idle.pop() if self._idle else CaptureProcess()
        process.give(job)
        return process

    def take_back(self, process: CaptureProcess) -> None:
        self._idle.append(process)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().kill()
