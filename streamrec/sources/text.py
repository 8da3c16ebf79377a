"""Lines and rows of numbers from a text file, in bounded memory, with their line numbers."""

import io
from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np
from numpy.typing import NDArray

from streamrec.errors import InputError

Table = NDArray[np.float64]

MAX_LINE = 1 << 17
"""Characters."""
_BLOCK = 1 << 17


class Lines:
    """The lines of a UTF-8 stream that are not blank."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self.name = name
        self.number = 0
        """The line number of the last line taken."""
        self._text = io.TextIOWrapper(stream, "utf-8-sig", "replace")
        self._lines: list[str] = []
        self._numbers: Sequence[int] = ()
        self._at = self._read = 0

    def error(self, problem: str, number: int | None = None) -> InputError:
        """An error about the last line taken, or about line `number`."""
        return InputError(f"{self.name}, line {number or self.number or 1}: {problem}")

    def peek(self) -> str | None:
        return self._lines[self._at] if self._fill() else None

    def next(self, what: str) -> str:
        if (line := self.pop()) is None:
            raise self.error(f"the file ends before {what}")
        return line

    def pop(self) -> str | None:
        """The next line, or None at the end."""
        if self._at == len(self._lines) and not self._fill():
            return None
        self.number = self._numbers[self._at]
        self._at += 1
        return self._lines[self._at - 1]

    def take(self, most: int) -> tuple[list[str], Sequence[int]]:
        """The next `most` lines, or all that are left, and their line numbers."""
        start, end = self._at, self._at + most
        lines, numbers = self._lines[start:end], self._numbers[start:end]
        if lines:
            self._at, self.number = start + len(lines), numbers[-1]
        while len(lines) < most and self._fill():
            more, their_numbers = self.take(min(most - len(lines), len(self._lines)))
            lines, numbers = lines + more, [*numbers, *their_numbers]
        return lines, numbers

    def tables(self, columns: int) -> Iterator[tuple[Table, Sequence[int]]]:
        """The rest of the file as blocks of rows, with their line numbers.

        The rows before a bad one come first, and then its error.
        """
        while self._fill():
            lines, numbers = self.take(len(self._lines) - self._at)
            table = parse_rows(lines, columns)
            if len(table):
                yield table, numbers[: len(table)]
            if len(table) < len(lines):
                raise self.bad_row(lines[len(table)], numbers[len(table)], columns)

    def bad_row(self, line: str, number: int, columns: int) -> InputError:
        fields = line.split()
        if len(fields) == columns:
            word = next((field for field in fields if not len(parse_rows([field], 1))), line)
            return self.error(f"expected a number such as 1.5, found {quote(word)}", number)
        found = f"found {len(fields)} fields: {quote(line)}"
        return self.error(f"expected {columns} numbers with spaces between them, {found}", number)

    def _fill(self) -> bool:
        while self._at == len(self._lines):
            block = self._text.read(_BLOCK)
            if not block:
                return False
            lines = block.split("\n")
            lines[-1] += self._text.readline(MAX_LINE + 1).removesuffix("\n")
            first, self._read = self._read + 1, self._read + len(lines)
            if first == 1 and "\0" in block[:8]:
                raise self.error("this is not UTF-8 text: save the file as UTF-8", first)
            if len(lines[-1]) > MAX_LINE:
                raise self.error(f"longer than the limit of {MAX_LINE} characters", self._read)
            if not lines[-1]:
                lines.pop()
            self._at, self._lines, self._numbers = 0, lines, range(first, first + len(lines))
            if not all(map(str.strip, lines)):
                self._lines = [line for line in lines if line.strip()]
                self._numbers = [n for n, line in enumerate(lines, first) if line.strip()]
        return True


def parse_rows(lines: Sequence[str], columns: int, keep: Sequence[int] | None = None) -> Table:
    """The lines as rows of `columns` numbers, up to the first line that is not such a row.

    With `keep`, only those columns are read and returned.
    """
    width = columns if keep is None else len(keep)
    if not lines:
        return np.empty((0, width))
    try:
        table = np.loadtxt(lines, usecols=keep, comments=None, ndmin=2)
        if table.shape == (len(lines), width):
            return table
    except ValueError:
        pass
    half = len(lines) // 2
    table = parse_rows(lines[:half], columns, keep)
    if half and len(table) == half:
        return np.concatenate([table, parse_rows(lines[half:], columns, keep)])
    return table


def quote(text: str) -> str:
    """The start of a file's text, safe to print in a message."""
    text = text.strip()
    return repr(text[:40]) + "..." * (len(text) > 40)
