"""Any source's frames as a plain iterator, for programs that want no loop of ours."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from streamrec.capture.address import check_camera
from streamrec.errors import InputError
from streamrec.run.captured import CapturedInput
from streamrec.run.inputs import Inputs
from streamrec.run.items import Arrival, Change, Dropped, Input
from streamrec.run.names import Names
from streamrec.run.playlist import file_input
from streamrec.run.process import Captures
from streamrec.skeleton import Frame


@contextmanager
def open_frames(
    source: Path | str | int,
    people: int = 1,
    pose_model: Path | None = None,
    pictures: bool = False,
) -> Iterator[Iterator[Arrival | Change]]:
    """A `Path` is a file, read with no pacing and no drops. Anything else is a camera.

    A `Change` marks a gap or an end. A source that fails raises `InputError`.
    """
    with closing(Captures(people, pose_model, pictures)) as captures:
        if isinstance(source, Path):
            opened = file_input(Names().claim(source.name), source, captures, None)
        else:
            check_camera(str(source))
            opened = CapturedInput("cam0", str(source), captures)
        with closing(_items(opened)) as items:
            yield items


def file_frames(
    paths: Iterable[Path], people: int = 1, pose_model: Path | None = None
) -> Generator[tuple[Path, Iterator[Frame]]]:
    """Each file with its frames. One capture process serves all the videos.

    Reading a file's frames may raise `InputError`, after which the next file can still be read.
    """
    with closing(Captures(people, pose_model)) as captures:
        for path in paths:
            with closing(_items(file_input("", path, captures, None))) as items:
                yield path, _only_source(path, items)


def _only_source(path: Path, items: Iterable[Arrival | Change]) -> Iterator[Frame]:
    for item in items:
        if isinstance(item, Arrival):
            if item.source:
                raise InputError(f"{path}: it holds several sources: record each to its own file")
            yield item.frame


def _items(opened: Input) -> Generator[Arrival | Change]:
    with closing(Inputs([opened])) as inputs:
        while inputs:
            for item in inputs.read(inputs.wait(1.0)):
                if isinstance(item, Change) and item.state == "failed":
                    raise InputError(item.error)
                if not isinstance(item, Dropped) and item[1] != "starting":
                    yield item
