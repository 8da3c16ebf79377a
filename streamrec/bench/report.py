"""Rows of results, as a Markdown table or as JSON."""

import os
import platform
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import msgspec

from streamrec.bench.timing import Measure

_FORMAT = 1


class Row(msgspec.Struct, frozen=True):
    name: str
    measure: Measure
    against: str | None = None
    baseline: Measure | None = None
    ratio: float | None = None
    """How many times better than the baseline, by medians."""
    note: str | None = None


def compared(
    name: str, measure: Measure, against: str, baseline: Measure | None, note: str | None = None
) -> Row:
    """For a cost, of which less is better. Without a baseline, the row has no ratio."""
    if baseline is None:
        return Row(name, measure, note=note)
    return Row(name, measure, against, baseline, baseline.median / measure.median, note)


def machine() -> dict[str, str | int]:
    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        processor = Path("/proc/cpuinfo").read_text().split("model name\t: ")[1].partition("\n")[0]
    return {
        "processor": processor,
        "cores": os.cpu_count() or 1,
        "system": platform.system(),
        "python": platform.python_version(),
        "streamrec": version("streamrec"),
        "onnxruntime": version("onnxruntime"),
    }


def as_json(rows: Sequence[Row]) -> str:
    report = {"v": _FORMAT, "machine": machine(), "rows": rows}
    return msgspec.json.format(msgspec.json.encode(report)).decode()


def as_table(rows: Sequence[Row]) -> str:
    """Padded, so that it reads as well on a terminal. Empty columns are left out."""
    head = ("what", "median", "p99", "against", "its median", "its p99", "ratio", "note")
    body = [
        (
            row.name,
            *_cells(row.measure),
            row.against or "",
            *_cells(row.baseline),
            "" if row.ratio is None else f"{_number(row.ratio)}x",
            row.note or "",
        )
        for row in rows
    ]
    columns = [column for column in zip(head, *body, strict=True) if any(column[1:])]
    padded = []
    for title, *cells in columns:
        width = max(map(len, [title, *cells]))
        padded.append([cell.ljust(width) for cell in (title, "-" * width, *cells)])
    lines = [f"| {' | '.join(cells)} |" for cells in zip(*padded, strict=True)]
    return "\n".join([*lines, "", ", ".join(f"{k}: {v}" for k, v in machine().items())])


def _cells(measure: Measure | None) -> tuple[str, str]:
    if measure is None:
        return "", ""
    median, p99 = (f"{_number(value)} {measure.unit}" for value in (measure.median, measure.p99))
    return median, p99 if measure.samples > 1 else ""


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
