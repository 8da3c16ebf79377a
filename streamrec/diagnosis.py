"""What works on this machine, found by trying it."""

import os
import platform
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

from streamrec.backends.select import GPU_BACKENDS, has_gpu, open_backend, why_unavailable
from streamrec.capture.pose_model import NO_MEDIAPIPE, cached_pose_model
from streamrec.errors import StreamrecError
from streamrec.model.file import load_model
from streamrec.wire.messages import DEFAULT_ENDPOINT
from streamrec.wire.publisher import Publisher

_TRAIN_MODULES = ("torch", "onnx", "matplotlib", "sklearn", "tensorboard")
_POSE_TRIAL = """
import sys, pathlib, numpy
from streamrec.capture.pose import PoseEstimator
for path in sys.argv[1:]:
    estimator = PoseEstimator(pathlib.Path(path))
    estimator.estimate(0, numpy.zeros((64, 64, 3), numpy.uint8))
    estimator.close()
"""


class Finding(NamedTuple):
    state: Literal["ok", "note", "fail"]
    subject: str
    text: str


def findings(model_path: Path | None = None) -> Iterator[Finding]:
    system = f"Python {platform.python_version()}, {platform.system()} {platform.machine()}"
    yield Finding("ok", "streamrec", f"{version('streamrec')} on {system}")
    yield from _backends(model_path)
    yield _port()
    yield from _pose()
    if sys.platform == "linux":
        yield _cameras(Path("/dev"))
        yield _display()
    yield _training()


def _backends(model_path: Path | None) -> Iterator[Finding]:
    try:
        model = load_model(model_path)
    except StreamrecError as error:
        yield Finding("fail", "model", f"{error}{'' if model_path else ': reinstall streamrec'}")
        return
    labels = model.spec.labels
    named = ", ".join(repr(label).strip("'") for label in labels[:20])
    yield Finding("ok", "model", f"{len(labels)} labels: {named}{', ...' * (len(labels) > 20)}")
    for name in ("onnx", *GPU_BACKENDS):
        if name in GPU_BACKENDS and not has_gpu():
            yield Finding("note", name, "no NVIDIA GPU or driver was found: the CPU is used")
        elif reason := why_unavailable(name):
            yield Finding("note", name, reason)
        else:
            try:
                open_backend(model, name)
                yield Finding("ok", name, "the back end runs the model")
            except (StreamrecError, ImportError) as error:
                yield Finding("fail", name, str(error))


def _port() -> Finding:
    try:
        Publisher().close()
    except StreamrecError as error:
        return Finding("note", "port", str(error))
    return Finding("ok", "port", f"{DEFAULT_ENDPOINT} is free")


def _pose() -> Iterator[Finding]:
    if not find_spec("mediapipe"):
        text = (
            "not installed, so only skeleton files and --feed work. Its wheels are for Linux and "
            "Windows on x86-64, and macOS on Arm: there, reinstall streamrec"
        )
        yield Finding("note", "mediapipe", text)
        return
    if len(flavours := set(packages_distributions().get("cv2", []))) > 1:
        text = (
            f"several packages overwrite each other's files: pip uninstall {' '.join(flavours)}, "
            "and then pip install opencv-contrib-python"
        )
        yield Finding("fail", "opencv", text)
    fetched = zipfile.is_zipfile(cached_pose_model())
    if error := _pose_trial([cached_pose_model()] if fetched else []):
        yield Finding("fail", "mediapipe", error)
    else:
        does = "estimates poses" if fetched else "loads"
        yield Finding("ok", "mediapipe", f"{version('mediapipe')} {does}")
    if fetched:
        yield Finding("ok", "pose model", str(cached_pose_model()))
    else:
        yield Finding("note", "pose model", "is fetched on first use, or now by: streamrec fetch")


def _pose_trial(pose_models: list[Path]) -> str | None:
    """In a process of its own, since a broken native library can end it."""
    command: list[str | Path] = [sys.executable, "-P", "-c", _POSE_TRIAL, *pose_models]
    try:
        trial = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=120
        )
    except subprocess.TimeoutExpired:
        return "did not start within two minutes"
    if trial.returncode == 0:
        return None
    cause = trial.stderr.strip().rpartition("\n")[2] or f"exit status {trial.returncode}"
    if cause.startswith("streamrec.errors."):
        return f"{cause.partition(': ')[2]}: delete it, and run: streamrec fetch"
    return NO_MEDIAPIPE.format(cause).partition(". See also")[0]


def _cameras(devices: Path) -> Finding:
    found = sorted(devices.glob("video[0-9]*"))
    if not found:
        return Finding("note", "camera", "none found: plug one in, or give --camera a URL")
    if usable := [str(path) for path in found if os.access(path, os.R_OK | os.W_OK)]:
        return Finding("ok", "camera", ", ".join(usable))
    text = f"{found[0]} may not be read: sudo usermod -aG video $USER, and then log in again"
    return Finding("fail", "camera", text)


def _display() -> Finding:
    if display := os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        return Finding("ok", "display", f"{display}, for --show")
    return Finding("note", "display", "none, so --show cannot open a window: use --render OUT.mp4")


def _training() -> Finding:
    if missing := [module for module in _TRAIN_MODULES if not find_spec(module)]:
        text = f'needs {missing[0]}: run pip install ".[train]" in streamrec\'s folder'
        return Finding("note", "training", text)
    return Finding("ok", "training", f"torch {version('torch')}")
