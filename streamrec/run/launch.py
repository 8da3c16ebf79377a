"""One run of `demo`, `live` or `replay`, from the first check to the exit status."""

import gc
import os
import sys
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from streamrec.capture.pose_model import cached_pose_model
from streamrec.errors import InputError
from streamrec.model.file import load_model
from streamrec.recognize.recognizer import Recognizer
from streamrec.run.health import say
from streamrec.run.inputs import Inputs
from streamrec.run.loop import Loop
from streamrec.run.outputs import Outputs
from streamrec.run.plans import Plan
from streamrec.run.process import Captures
from streamrec.run.stopping import Stopping
from streamrec.sources.recording import Recorder
from streamrec.view.views import Views
from streamrec.wire.jsonl import OutputClosedError
from streamrec.wire.keys import Keys
from streamrec.wire.publisher import Publisher

_OPEN_FILES = 10240


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The commands' options, by their own names."""

    model: Path | None
    backend: str
    bind: str
    jsonl: str | None
    publish_poses: bool
    people: int
    pose_model: Path | None
    show: bool
    render: Path | None
    record: Path | None
    insecure: bool
    keys: Keys | None
    fast: bool = False
    wait_for_subscriber: bool = False


def launch(plan: Plan, settings: Settings) -> int:
    """Returns the exit status."""
    _refuse_shared_files(settings)
    model = load_model(settings.model)
    captures = Captures(
        settings.people, settings.pose_model, settings.show or bool(settings.render)
    )
    if plan.captures:
        if not (settings.pose_model or cached_pose_model().exists()):
            say("fetching the pose model, this once")
        captures.pose_model()
    _allow_many_files()
    stopping = Stopping()
    with suppress(OutputClosedError), closing(captures), ExitStack() as stack:
        captures.warm(plan.captures)
        inputs = Inputs(
            stack.enter_context(closing(each))
            for each in plan.open(captures, model.spec.input.skeleton)
        )
        sources = len(inputs)
        recognizer = Recognizer(model, settings.backend)
        outputs = _open_outputs(settings, stopping, stack)
        # Cameras go off at once, while the outputs may have much left to deliver.
        stack.callback(captures.close)
        stack.callback(inputs.close)
        if settings.wait_for_subscriber:
            say(f"waiting for a subscriber on {outputs.publisher.endpoint}")
            while not (stopping() or outputs.publisher.wait_for_subscriber(0.1)):
                pass
        loop = Loop(recognizer, inputs, outputs, lossless=settings.fast)
        gc.freeze()  # A full collection of all that is imported would hold a frame up.
        loop.run(lambda: stopping() or outputs.quit)
        if stopping():
            say("stopped")
        return int(loop.health.failures >= (sources if plan.live else 1))
    return 0


def _refuse_shared_files(settings: Settings) -> None:
    outputs = settings.jsonl, settings.record, settings.render
    paths = [os.path.realpath(path) for path in outputs if path]
    if len(set(paths)) < len(paths):
        raise InputError("--jsonl, --record and --render each need a file of their own")


def _open_outputs(settings: Settings, stopping: Stopping, stack: ExitStack) -> Outputs:
    publisher = Publisher(
        settings.bind,
        jsonl=settings.jsonl,
        keys=settings.keys,
        insecure=settings.insecure,
        lossless=settings.fast,
    )
    stack.enter_context(publisher)
    recorder = None
    if settings.record:
        recorder = Recorder(settings.record)
        stack.callback(_remove_if_still, settings.record, settings.record.stat().st_size)
        stack.enter_context(recorder)
    views = Views(
        show=settings.show,
        render=settings.render,
        terminal=settings.jsonl != "-",
        lossless=settings.fast,
    )
    stack.enter_context(views)
    stopping.hurry += [publisher.hurry, views.hurry]
    return Outputs(publisher, views, recorder, settings.publish_poses)


def _remove_if_still(recording: Path, size: int) -> None:
    """A recording of nothing would only stand in the way of the next try."""
    with suppress(OSError):
        if recording.stat().st_size == size:
            recording.unlink()


def _allow_many_files() -> None:
    """A feed takes four descriptors, and the usual limit is 256 or 1024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(_OPEN_FILES, hard)), hard))
