"""Recognition of a file or a camera, as an iterator."""

import os
from collections.abc import Generator
from pathlib import Path

from streamrec.errors import InputError
from streamrec.model.file import Model
from streamrec.recognize.recognizer import Recognizer
from streamrec.recognize.results import Result
from streamrec.run.frames import open_frames
from streamrec.run.items import Arrival


def watch(
    source: str | int | os.PathLike[str],
    *,
    model: Model | str | os.PathLike[str] | None = None,
    backend: str = "auto",
    people: int = 1,
    pose_model: str | os.PathLike[str] | None = None,
) -> Generator[Result]:
    """The predictions and events of one file that `replay` reads, or of a camera.

    A camera is an index, a device path or a URL. A file is read as fast as it can be, with no
    frame left out. Leaving the loop releases the source. If the source fails, its open events
    end, and then `InputError` is raised.

    >>> for result in watch("no-such-file.mp4"):  # doctest: +ELLIPSIS
    ...     print(result.t, result.person, result.label)
    Traceback (most recent call last):
    streamrec.errors.InputError: ...no-such-file.mp4...
    """
    recognizer = Recognizer(model, backend)
    estimator = None if pose_model is None else Path(pose_model)
    try:
        with open_frames(_file_or_camera(source), people, estimator) as items:
            for item in items:
                if isinstance(item, Arrival):
                    yield from recognizer.push(item.frame, item.source)
                else:
                    yield from recognizer.interrupt(item.source, item.reason)
    except InputError:
        for name in {event.source for event in recognizer.open_events()}:
            yield from recognizer.end(name, "source_failed")
        raise


def _file_or_camera(source: str | int | os.PathLike[str]) -> Path | str:
    name = str(source) if isinstance(source, int) else os.fspath(source)
    is_camera = name.isdigit() or "://" in name or name.startswith("/dev/v")
    return (
        name if is_camera and (isinstance(source, int) or not Path(name).is_file()) else Path(name)
    )
