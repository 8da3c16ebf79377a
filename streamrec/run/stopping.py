"""Stopping on a signal: in good order if that is quick, and in any case within three seconds."""

import os
import signal
import socket
import threading
import time
from collections.abc import Callable

_GRACE_S = 2.6


class Stopping:
    """Takes over the signals for the rest of the process. Call it to ask whether one has come."""

    def __init__(self) -> None:
        self.hurry: list[Callable[[], None]] = []
        """Called at a signal, to cut short whatever may be waiting."""
        self._asked = False
        # Python runs a handler only between bytecodes, but writes to this socket at once.
        self._heard, self._tell = socket.socketpair()
        self._tell.setblocking(False)
        signal.set_wakeup_fd(self._tell.fileno(), warn_on_full_buffer=False)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._ask)
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            signal.signal(signal.SIGHUP, self._ask)
        threading.Thread(target=self._enforce, daemon=True).start()

    def __call__(self) -> bool:
        return self._asked

    def _ask(self, *_: object) -> None:
        self._asked = True
        for hurry in self.hurry:
            hurry()

    def _enforce(self) -> None:
        """For a full pipe, or an engine being built. Nothing is buffered, and children follow."""
        while self._heard.recv(1)[0] not in (signal.SIGINT, signal.SIGTERM):
            pass
        time.sleep(_GRACE_S)
        os._exit(1)
