"""What each command plays: its inputs, checked before anything is started or written."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import zmq

from streamrec.capture.address import check_camera, is_url, shown
from streamrec.errors import InputError
from streamrec.layouts import MEDIAPIPE_33, Layout, convert
from streamrec.run.captured import CapturedInput
from streamrec.run.items import Input
from streamrec.run.limits import MAX_CAPTURES, MAX_SOURCES, refuse_beyond
from streamrec.run.names import Names
from streamrec.run.playlist import Clip, Playlist, file_clip
from streamrec.run.process import Captures
from streamrec.run.recorded import RecordedInput, entries_of
from streamrec.sources.files import find_files, is_video
from streamrec.wire.keys import Keys

_SOCKETS_A_FEED = 3


@dataclass(frozen=True)
class Plan:
    open: Callable[[Captures, Layout], Iterator[Input]]
    """Takes the joints that the model needs."""
    captures: int = 0
    """How many capture processes run at once."""
    live: bool = False


def demo_plan(speed: float | None, loop: bool) -> Plan:
    from streamrec.sources.figure import demo_frames

    clip = Clip("demo", lambda: RecordedInput("demo", entries_of(demo_frames()), speed))
    return Plan(lambda _, needs: iter([Playlist([clip], speed, loop, needs)]))


def replay_plan(paths: Sequence[str], speed: float | None, loop: bool, together: bool) -> Plan:
    for url in filter(is_url, paths):
        raise InputError(f"{shown(url)} is no file: for a stream, use 'streamrec live --camera'")
    if "" in paths:
        raise InputError("an empty argument names no file")
    files = find_files(map(Path, paths))
    videos = sum(is_video(file) and file.exists() for file in files)
    if together:
        refuse_beyond(MAX_SOURCES, len(files), "files")
        refuse_beyond(MAX_CAPTURES, videos, "videos")

    def inputs(captures: Captures, needs: Layout) -> Iterator[Input]:
        names = Names()
        clips = [file_clip(names.claim(file.name or "."), file, captures, speed) for file in files]
        for group in [[clip] for clip in clips] if together else [clips]:
            yield Playlist(group, speed, loop, needs)

    return Plan(inputs, videos if together else min(videos, 1))


def live_plan(
    cameras: Sequence[str], called: Sequence[str], feeds: Sequence[str], keys: Sequence[Keys | None]
) -> Plan:
    """`called` names the first cameras. `keys` has one entry for each feed."""
    from streamrec.run.feeds import FeedInput
    from streamrec.wire.feed import MAX_NAME, Feed

    refuse_beyond(MAX_CAPTURES, len(cameras), "cameras")
    refuse_beyond(MAX_SOURCES, len(cameras) + len(feeds), "sources")
    if len(called) > len(cameras) or not all(0 < len(name) <= MAX_NAME for name in called):
        raise InputError(f"give at most one --name for each camera, of 1 to {MAX_NAME} characters")
    if len(cameras) == 1 and not feeds:  # Among several sources, a missing camera fails alone.
        check_camera(cameras[0])

    def inputs(captures: Captures, needs: Layout) -> Iterator[Input]:
        names = Names()
        for index, address in enumerate(cameras):
            convert(np.zeros((len(MEDIAPIPE_33.joints), 4), np.float32), MEDIAPIPE_33, needs)
            name = called[index] if index < len(called) else f"cam{index}"
            yield CapturedInput(names.claim(name), address, captures)
        zmq.Context.instance().set(zmq.MAX_SOCKETS, _SOCKETS_A_FEED * (len(feeds) + 1))
        for index, (endpoint, own) in enumerate(zip(feeds, keys, strict=True)):
            yield FeedInput(f"feed{index}", Feed(endpoint, own), names)

    return Plan(inputs, len(cameras), live=True)
