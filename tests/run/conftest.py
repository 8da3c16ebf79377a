"""Fixtures for tests that run the commands."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from mjpeg import MjpegCamera, jpegs
from running import Running

from streamrec.model.classifier import Classifier
from streamrec.model.file import load_model, save_model
from streamrec.skeleton import Frame
from streamrec.sources.figure import demo_frames
from streamrec.sources.recording import Recorder


@pytest.fixture
def start(command):
    """Starts a command that prints its messages. `patch` is Python that runs in it first."""
    started = []

    def start(*arguments, patch=None, before=(), **popen):
        defaults = {"--bind": "tcp://127.0.0.1:*", "--jsonl": "-"}
        options = [part for pair in defaults.items() if pair[0] not in arguments for part in pair]
        program = command
        if patch:
            script = f"{patch}\nfrom streamrec.cli.main import main\nmain()"
            program = [sys.executable, "-c", script]
        started.append(Running([*before, *program, *arguments, *options], **popen))
        return started[-1]

    yield start
    for running in started:
        running.kill()


@pytest.fixture(scope="session")
def eager(tmp_path_factory):
    """Options for a model that calls all motion `wave`, so that an event is open at any fault."""
    model = load_model()
    bias = 20 * (np.array(model.spec.labels) == "wave").astype(np.float32)
    path = tmp_path_factory.mktemp("model") / "eager.streamrec"
    save_model(replace(model, classifier=Classifier(model.classifier.weight * 0, bias)), path)
    return "--model", path


@pytest.fixture(scope="session")
def figure():
    """Frames of someone who hardly ever stands still, at 30 a second."""
    return list(demo_frames())


@pytest.fixture
def recording(tmp_path, figure):
    """Writes a file of frames; by default the figure's, at `times` if those are given."""

    def recording(name="figure.joints", frames=figure, times=None):
        if times is not None:
            frames = [Frame(t, f.layout, f.poses) for t, f in zip(times, frames, strict=False)]
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        with Recorder(path) as recorder:
            for frame in frames:
                recorder.add(frame, "figure")
        return path

    return recording


@pytest.fixture(scope="session")
def waving_video(data):
    return data / "kard" / "video" / "a03_s07_e01.mp4"


@pytest.fixture(scope="session")
def waving_pictures(waving_video):
    return jpegs(waving_video)


@pytest.fixture
def camera(waving_pictures):
    served = MjpegCamera(waving_pictures)
    yield served
    served.close()
