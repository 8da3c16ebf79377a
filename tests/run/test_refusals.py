"""What cannot start says why in one line, and leaves nothing behind."""

import os
import socket
import subprocess
import sys

import pytest


def refusal(run):
    assert run.finish() == 1
    (line,) = run.errors
    assert line.startswith("streamrec: ")
    assert not run.of("prediction")
    return line


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["live", "--camera", "63"], "camera 63 cannot be opened: check that it is plugged in"),
        (["live", "--camera", "/dev/video63"], "there is no camera /dev/video63"),
        (["live", "--camera", "/dev/null"], "camera /dev/null cannot be opened"),
        (["live", "--camera", __file__], "play it with 'streamrec replay'"),
        (["live", "--camera", "ftp://me:hunter2@127.0.0.1/a"], "must start with rtsp://"),
        (["live", "rtsp://me:hunter2@127.0.0.1/a"], "--camera"),
        (["live", "--camera", "63", "--name", ""], "at most one --name for each camera"),
        (["live", "--feed", "127.0.0.1:5556"], "write tcp://HOST:PORT"),
        (["live", *["--camera", "0"] * 33], "33 cameras at once; the limit is 32"),
        (["replay", "rtsp://me:hunter2@127.0.0.1/a"], "streamrec live --camera"),
        (["replay", "missing.skeleton"], "missing.skeleton: No such file"),
        (["replay", "missing.mp4", "--loop"], "missing.mp4: No such file"),
        (["replay", "--together", *["a.bvh"] * 1025], "1025 files at once; the limit is 1024"),
        (["demo", "--speed", "nan"], "--speed must be"),
        (["demo", "--speed", "2", "--fast"], "not both"),
        (["demo", "--model", __file__], "test_refusals.py: not a"),
        (["demo", "--pose-model", "missing.task"], "missing.task"),
    ],
    ids=lambda value: " ".join(value)[:40] if isinstance(value, list) else "",
)
def test_one_line_says_what_to_do(start, tmp_path, arguments, words):
    line = refusal(start(*arguments, "--record", "new", cwd=tmp_path))
    assert words in line
    assert "hunter2" not in line
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "words", ["record x URL --out a", "record URL --out a", "teach URL --out a", "demo URL"]
)
def test_a_url_in_the_wrong_place_keeps_its_password(command, tmp_path, words):
    arguments = words.replace("URL", "rtsp://me:hunter2@127.0.0.1/a").split()
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode and "127.0.0.1/a" in done.stderr
    assert "hunter2" not in done.stderr


def test_a_busy_port_is_named(start, waving_video):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        endpoint = f"tcp://127.0.0.1:{holder.getsockname()[1]}"
        assert f"{endpoint} is in use" in refusal(start("replay", waving_video, "--bind", endpoint))


def test_a_recording_overwrites_nothing(start, tmp_path):
    (tmp_path / "precious").write_text("mine")
    assert "precious exists" in refusal(start("demo", "--record", tmp_path / "precious"))
    assert (tmp_path / "precious").read_text() == "mine"


def test_a_missing_extra_is_named(start):
    run = start("demo", "--backend", "torch", patch="import sys; sys.modules['torch'] = None")
    assert "[train]" in refusal(run)


def test_a_missing_system_library_is_named(start, tmp_path, waving_video):
    cause = "libGL.so.1: cannot open shared object file"
    (tmp_path / "cv2.py").write_text(f"raise ImportError({cause!r})")
    line = refusal(start("replay", waving_video, env=os.environ | {"PYTHONPATH": str(tmp_path)}))
    assert cause in line
    assert "apt install libgl1" in line


def test_a_foreign_pose_model_is_named(start, camera):
    line = refusal(start("live", "--camera", camera.url, "--pose-model", sys.executable))
    assert "not a MediaPipe pose landmarker" in line


@pytest.mark.parametrize("options", ["--jsonl --record", "--jsonl --render", "--record --render"])
def test_two_outputs_cannot_share_a_file(command, tmp_path, options):
    first, second = options.split()
    line = [*command, "demo", "--fast", first, "same.mp4", second, "./same.mp4"]
    done = subprocess.run(line, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 1 and "a file of their own" in done.stderr
    assert not list(tmp_path.iterdir())
