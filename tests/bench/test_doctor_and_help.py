"""`streamrec doctor`, `fetch` and `--help`."""

import os
import subprocess
import sys

import pytest

from streamrec import diagnosis
from streamrec.capture.pose_model import fetch_pose_model

linux = pytest.mark.skipif(sys.platform != "linux", reason="moves the cache by XDG variables")


def run(command, *arguments, **environment):
    return subprocess.run(
        [*command, *map(str, arguments)],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        capture_output=True,
        text=True,
        check=False,
    )


def test_doctor_passes_once_the_pose_model_is_fetched(command):
    assert str(fetch_pose_model()) in run(command, "fetch").stdout
    done = run(command, "doctor")
    assert done.returncode == 0, done.stdout
    assert "ok    onnx" in done.stdout
    assert "estimates poses" in done.stdout


@linux
def test_doctor_names_each_fault_with_its_fix_and_downloads_nothing(command, tmp_path):
    (tmp_path / "cv2.py").write_text("raise ImportError('libGL.so.1: cannot open shared object')")
    model = tmp_path / "missing.streamrec"
    done = run(command, "doctor", "--model", model, XDG_CACHE_HOME=tmp_path, PYTHONPATH=tmp_path)
    assert (done.returncode, done.stderr) == (1, "")
    for words in (f"fail  model       {model}", "libGL.so.1", "apt install", "streamrec fetch"):
        assert words in done.stdout
    assert not (tmp_path / "streamrec").exists()


def test_doctor_lists_cameras(tmp_path):
    assert diagnosis._cameras(tmp_path).state == "note"
    (tmp_path / "video2").touch()
    assert diagnosis._cameras(tmp_path) == ("ok", "camera", str(tmp_path / "video2"))


@linux
def test_fetch_with_no_package_index_says_what_to_do(command, tmp_path):
    offline = {"PIP_NO_INDEX": 1, "PIP_CONFIG_FILE": os.devnull, "PIP_FIND_LINKS": tmp_path}
    done = run(command, "fetch", XDG_CACHE_HOME=tmp_path, **offline)
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert "--pose-model" in done.stderr


def test_no_help_page_imports_anything_heavy():
    script = """
import sys
from streamrec.cli.main import streamrec
for words in [[], *([name] for name in streamrec.list_commands(None))]:
    streamrec.main([*words, "--help"], standalone_mode=False)
    heavy = {"numpy", "onnxruntime", "zmq", "torch", "cv2", "rich"} & set(sys.modules)
    assert not heavy, (words, heavy)
"""
    done = run([sys.executable], "-c", script)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Usage:") > 10
