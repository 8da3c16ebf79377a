"""`streamrec eval` on streams."""

from pathlib import Path

import click

from streamrec.model.file import Model
from streamrec.recognize.recognizer import Recognizer
from streamrec.run.frames import file_frames
from streamrec.view.words import printable

from ..datasets.base import Metrics
from .labels import labelled_files
from .scoring import play, score

_HEADINGS = {
    "actions": "actions",
    "found": "found",
    "false_events": "false",
    "recall": "recall",
    "precision": "precision",
    "f1": "F1",
    "false_per_minute": "false/min",
    "median_delay_s": "delay s",
}


def evaluate_streams(model: Model, folder: Path) -> Metrics | None:
    """Prints and returns the figures. None if the folder holds no labelled streams."""
    recognizer = Recognizer(model)
    if files := labelled_files(folder, model.spec.labels):
        figures = score(
            [
                play(recognizer, path.name, frames, files[path])
                for path, frames in file_frames(files)
            ]
        )
        click.echo(_table(figures))
        return figures
    # Only the public sets need MediaPipe in this process.
    from .development import Development

    rows = {}
    for name, figures in Development(recognizer, folder).rows():
        rows[name] = figures
        click.echo(f"{name}\n{_table(figures)}\n")
    return rows or None


def _table(figures: Metrics) -> str:
    notes = [
        f"{key.replace('_', ' ')}: {value}"
        for key, value in figures.items()
        if "per_class" not in figures or key not in (*_HEADINGS, "per_class")
    ]
    if "per_class" not in figures:
        return "\n".join(notes)
    rows = [("", [*_HEADINGS.values()])] + [
        (printable(label), [_cell(row[key]) for key in _HEADINGS])
        for label, row in [*figures["per_class"].items(), ("(all)", figures)]
    ]
    width = max(len(label) for label, _ in rows)
    lines = [f"{label:{width}}" + "".join(f"{c:>10}" for c in cells) for label, cells in rows]
    return "\n".join([*lines, "; ".join(notes)])


def _cell(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)
