"""`demo`, `live` and `replay`. What they run is imported late, so that `--help` is quick."""

import math
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamrec.backends.select import BACKENDS
from streamrec.cli.key_options import (
    allow_option,
    insecure_option,
    key_option,
    load_keys,
    server_key_option,
)
from streamrec.errors import InputError
from streamrec.run.limits import MAX_CAMERA_PEOPLE

if TYPE_CHECKING:
    from streamrec.run.plans import Plan
    from streamrec.wire.keys import Keys

_PATH = click.Path(path_type=Path, readable=False)
_SPEEDS = (0.01, 10_000)


def _options[F: Callable[..., None]](*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


_shared_options = _options(
    click.option("--model", type=_PATH, help="A .streamrec model, in place of the built-in one."),
    click.option(
        "--backend",
        type=click.Choice(BACKENDS, case_sensitive=False),
        default="auto",
        help="What runs the model. auto takes the best that works.",
    ),
    click.option(
        "--bind",
        metavar="ENDPOINT",
        default="tcp://127.0.0.1:5556",
        show_default=True,
        help="Where to publish over ZeroMQ.",
    ),
    click.option(
        "--jsonl",
        metavar="PATH",
        help="Also append every message to a file, as a JSON line. - is standard output.",
    ),
    click.option("--publish-poses", is_flag=True, help="Also publish every frame's joints."),
    click.option(
        "--people",
        type=click.IntRange(1, MAX_CAMERA_PEOPLE),
        default=1,
        show_default=True,
        metavar="N",
        help="The most people to follow in each camera or video.",
    ),
    click.option("--pose-model", type=_PATH, help="Your own MediaPipe pose landmarker .task file."),
    click.option("--show", is_flag=True, help="Show skeletons and actions in a window."),
    click.option("--render", type=_PATH, metavar="OUT.mp4", help="Write that view to a new video."),
    click.option("--record", type=_PATH, help="Record joints, never pictures, to a new file."),
    key_option,
    allow_option,
    insecure_option,
)
_playing_options = _options(
    click.option("--speed", type=float, metavar="X", help="Play at X times the recorded pace."),
    click.option("--fast", is_flag=True, help="No pacing, and nothing dropped for lack of time."),
    click.option("--loop", is_flag=True, help="Start again at the end, with t counting on."),
    click.option("--wait-for-subscriber", is_flag=True, help="Start when someone has subscribed."),
)


@click.command("demo")
@_playing_options
@_shared_options
def demo_command(speed: float | None, loop: bool, **options: Any) -> None:
    """Recognize a built-in, synthetic figure. It needs no camera and no download."""
    from streamrec.run.plans import demo_plan

    keys, _ = load_keys(options.pop("key"), options.pop("allow"))
    _launch(demo_plan(_pace(speed, options["fast"]), loop), keys, options)


@click.command("replay")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--together", is_flag=True, help="Play the files at once, not one after another.")
@_playing_options
@_shared_options
def replay_command(
    paths: tuple[str, ...], together: bool, speed: float | None, loop: bool, **options: Any
) -> None:
    """Recognize people in videos, recordings, and NTU, BVH, NW-UCLA, UTKinect and KARD files.

    A folder stands for every such file below it. Each file is a source, named after the file.
    """
    from streamrec.run.plans import replay_plan

    keys, _ = load_keys(options.pop("key"), options.pop("allow"))
    _launch(replay_plan(paths, _pace(speed, options["fast"]), loop, together), keys, options)


# A stray argument is refused here, with the option that it lacks.
@click.command("live", context_settings={"allow_extra_args": True})
@click.option(
    "--camera",
    "cameras",
    metavar="CAMERA",
    multiple=True,
    envvar="STREAMREC_CAMERAS",
    help="An index such as 0, a device, or an rtsp:// or http:// URL. Repeatable.",
)
@click.option(
    "--name",
    "names",
    multiple=True,
    help="A camera's name, in place of cam0. With several, one for each, in order.",
)
@click.option(
    "--feed",
    "feeds",
    metavar="ENDPOINT",
    multiple=True,
    help="A publisher of pose/ messages, such as tcp://HOST:PORT. Repeatable.",
)
@_shared_options
@server_key_option
def live_command(
    cameras: tuple[str, ...], names: tuple[str, ...], feeds: tuple[str, ...], **options: Any
) -> None:
    """Recognize people in cameras and joint feeds, until stopped."""
    if click.get_current_context().args or not (cameras or feeds):
        raise InputError("give each source with --camera or --feed, as in: live --camera 0")
    from streamrec.run.plans import live_plan

    keys, feed_keys = load_keys(
        options.pop("key"), options.pop("allow"), options.pop("server_key"), len(feeds)
    )
    _launch(live_plan(cameras, names, feeds, feed_keys), keys, options)


def _pace(speed: float | None, fast: bool) -> float | None:
    if speed is None:
        return None if fast else 1.0
    if fast:
        raise InputError("--fast has no pace to change: give --speed or --fast, not both")
    if math.isnan(speed) or not _SPEEDS[0] <= speed <= _SPEEDS[1]:
        raise InputError(f"--speed must be from {_SPEEDS[0]} to {_SPEEDS[1]}")
    return speed


def _launch(plan: Plan, keys: Keys | None, options: dict[str, Any]) -> None:
    # Until the loop takes the signals over, this ends a download's child process too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    from streamrec.run.launch import Settings, launch

    sys.exit(launch(plan, Settings(keys=keys, **options)))
