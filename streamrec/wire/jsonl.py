"""Messages as lines of JSON, in a file or on standard output."""

import os
import sys
from pathlib import Path

from streamrec.errors import InputError, SetupError, StreamrecError

_START = b'{"v":'


class OutputClosedError(StreamrecError):
    """Whoever read the output has stopped, as `head` does. The right answer is a quiet exit."""


class JsonLines:
    """Appends, with no buffer: a crash loses nothing, and earlier runs' lines are kept."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        to_stdout = os.fspath(path) == "-"
        self._name = "standard output" if to_stdout else os.fspath(path)
        if to_stdout and sys.stdout is None:
            raise InputError("standard output is closed: give --jsonl a file")
        try:
            cut_short = not to_stdout and _ends_inside_a_line(Path(path))
            target = sys.stdout.fileno() if to_stdout else path
            self._file = open(target, "ab", buffering=0, closefd=not to_stdout)  # noqa: SIM115
        except OSError as error:
            raise InputError(f"cannot write {self._name}: {error.strerror}") from None
        if cut_short:
            self.write([b""])

    def write(self, lines: list[bytes]) -> None:
        """After one failure it writes nothing more, so that a program can still end properly."""
        if self._file.closed or not lines:
            return
        data = memoryview(b"\n".join(lines) + b"\n")
        try:
            while data:
                data = data[self._file.write(data) or 0 :]
        except OSError as error:
            self.close()
            kind = OutputClosedError if isinstance(error, BrokenPipeError) else SetupError
            raise kind(f"cannot write {self._name}: {error.strerror}") from None

    def close(self) -> None:
        self._file.close()


def _ends_inside_a_line(path: Path) -> bool:
    if not path.is_file() or not path.stat().st_size:
        return False
    with path.open("rb") as file:
        if not _START.startswith(file.read(len(_START))):
            raise InputError(f"{path} exists and holds no messages: give --jsonl another path")
        file.seek(-1, os.SEEK_END)
        return file.read() != b"\n"
