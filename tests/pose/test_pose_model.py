"""Downloads are from a folder that the test sets up, through the real pip."""

import hashlib
import os
import shutil
import subprocess
import zipfile

import numpy as np
import pytest

from streamrec.capture import pose_model
from streamrec.capture.pose import PoseEstimator
from streamrec.capture.pose_model import cached_pose_model, fetch_pose_model
from streamrec.errors import InputError, SetupError


@pytest.fixture(scope="module")
def real_model():
    return fetch_pose_model()


@pytest.fixture
def index(real_model, tmp_path, monkeypatch):
    """An empty cache, and a folder that is pip's only source of packages."""
    (folder := tmp_path / "index").mkdir()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    monkeypatch.delenv("PIP_CONSTRAINT", raising=False)
    return folder


def publish(index, members):
    about = "mediapipe-0.10.21.dist-info"
    with zipfile.ZipFile(index / "mediapipe-0.10.21-py3-none-any.whl", "w") as wheel:
        wheel.writestr(
            f"{about}/METADATA", "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21"
        )
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any")
        for name, content in members.items():
            wheel.writestr(name, content)


def test_a_cut_short_cache_is_fetched_again_and_then_needs_no_download(
    real_model, index, monkeypatch
):
    members = {}
    with zipfile.ZipFile(real_model) as bundle:
        for constant, part in zip(("_DETECTOR", "_LANDMARKS"), bundle.namelist(), strict=True):
            name, content = getattr(pose_model, constant)[0], bundle.read(part)
            members[name] = content
            if constant == "_LANDMARKS":  # The cached copy has its metadata already.
                digest = hashlib.sha256(content).hexdigest()
                monkeypatch.setattr(pose_model, constant, (name, digest))
    publish(index, members)
    cached_pose_model().parent.mkdir(parents=True)
    cached_pose_model().write_bytes(real_model.read_bytes()[:1000])
    path = fetch_pose_model()
    assert list(path.parent.iterdir()) == [path]
    PoseEstimator(path).close()
    shutil.rmtree(index)
    assert fetch_pose_model() == path


@pytest.mark.parametrize("members", [{}, {pose_model._DETECTOR[0]: b"other weights"}])
def test_a_download_with_the_wrong_hash_is_not_kept(index, members):
    publish(index, members)
    with pytest.raises(SetupError, match="wrong hash"):
        fetch_pose_model()
    assert not list(cached_pose_model().parent.iterdir())


def test_offline_says_what_to_do(index):
    with pytest.raises(SetupError, match=r"streamrec fetch.*--pose-model"):
        fetch_pose_model()


def test_a_cache_that_cannot_be_written_says_so(index, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(SetupError, match="could not keep the pose model"):
        fetch_pose_model()


def test_a_users_own_model_is_used_under_any_name(real_model, tmp_path):
    own = shutil.copy(real_model, tmp_path / "mön modèle.TASK")
    estimator = PoseEstimator(own)
    assert len(estimator.estimate(0, np.zeros((48, 64, 3), np.uint8)).poses) == 0
    estimator.close()


@pytest.mark.parametrize("kind", ["missing", "empty", "text", "cut", "other zip", "bad parts"])
def test_a_broken_model_is_named_in_one_line(real_model, tmp_path, kind):
    path = tmp_path / "own.task"
    contents = {"empty": b"", "text": b"<html>", "cut": real_model.read_bytes()[:5_000_000]}
    if kind in contents:
        path.write_bytes(contents[kind])
    elif kind != "missing":
        parts = zipfile.ZipFile(real_model).namelist() if kind == "bad parts" else ["hand.tflite"]
        with zipfile.ZipFile(path, "w") as bundle:
            for name in parts:
                bundle.writestr(name, b"no network")
    with pytest.raises(InputError, match=r"own\.task: [^\n]*pose[^\n]*$"):
        PoseEstimator(path)


@pytest.mark.parametrize("library", ["libGL.so.1", "libGLESv2.so.2"])
def test_a_missing_system_library_gives_one_line(real_model, command, data, tmp_path, library):
    (tmp_path / library).touch()  # Found first, and refused by the loader.
    video = data / "kard/video/a02_s01_e01.mp4"
    done = subprocess.run(
        [*command, "replay", video, "--fast", "--bind", "tcp://127.0.0.1:*"],
        env=os.environ | {"LD_LIBRARY_PATH": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert sum("apt install libgl1" in line for line in done.stderr.splitlines()) == 1
