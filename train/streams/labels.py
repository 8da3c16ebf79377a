"""A user's own labelled recordings: a `labels.csv` of intervals, or a folder for each label."""

import csv
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from streamrec.errors import InputError
from streamrec.model.spec import NONE
from streamrec.sources.files import find_files
from streamrec.sources.text import Lines, quote

from ..everyday.takes import UNSURE, Span

_COLUMNS = ("file", "label", "start", "end")
_MAX_ROWS = 1_000_000


def labelled_files(folder: Path, labels: Sequence[str]) -> dict[Path, list[Span]]:
    """Each file with its actions, named as in `labels`. Empty if the folder has neither form."""
    known = {label.casefold(): label for label in (UNSURE, NONE, *labels)}
    entries = sorted(folder.iterdir()) if folder.is_dir() else []
    for entry in entries:
        if entry.name.lower() == "labels.csv":
            return _read_table(entry, known | {label: label for label in labels})
    return {
        path: [Span(known[entry.name.casefold()], 0, math.inf)]
        for entry in entries
        if entry.name.casefold() in known
        for path in find_files([entry])
    }


def _read_table(table: Path, known: dict[str, str]) -> dict[Path, list[Span]]:
    files: dict[Path, list[Span]] = {}
    with table.open("rb") as stream:
        lines = Lines(stream, str(table))
        for name, written, start, end in _rows(lines):
            path, label = table.parent / name, known.get(written) or known.get(written.casefold())
            if not path.is_file():
                raise lines.error(f"there is no file {quote(name)} beside it")
            if label is None:
                raise lines.error(f"the model has no label {quote(written)}")
            span = Span(label, _seconds(lines, start, 0), _seconds(lines, end, math.inf))
            if not 0 <= span.start <= span.end:
                raise lines.error("start must be from 0 up to end")
            files.setdefault(path, []).append(span)
    if not files:
        raise InputError(f"{table}: no rows below the header")
    return files


def _rows(lines: Lines) -> Iterator[list[str]]:
    """The cells of `_COLUMNS`. Whatever is above the header is a title."""
    places: list[int] = []
    while not places:
        header = lines.next(f"a header of {', '.join(_COLUMNS)}").lower()
        separator = max(",;\t", key=header.count)
        names = _cells(lines, header, separator)
        places = [names.index(name) for name in _COLUMNS] if {*_COLUMNS} <= {*names} else []
    while lines.peek() is not None:
        cells = _cells(lines, lines.next("a row"), separator)
        if lines.number > _MAX_ROWS:
            raise lines.error(f"more than the limit of {_MAX_ROWS:,} rows")
        if any(cells[len(names) :]):
            raise lines.error("more cells than the header has: is a decimal comma unquoted?")
        if any(cells):
            yield [cells[place] if place < len(cells) else "" for place in places]


def _cells(lines: Lines, line: str, separator: str) -> list[str]:
    try:
        (cells,) = csv.reader([line], delimiter=separator, skipinitialspace=True)
    except csv.Error as error:
        raise lines.error(str(error)) from None
    return [cell.strip() for cell in cells]


def _seconds(lines: Lines, cell: str, blank: float) -> float:
    try:
        return float(cell.replace(",", ".")) if cell else blank
    except ValueError:
        raise lines.error(f"expected seconds, such as 2.5, and found {quote(cell)}") from None
