import os
import shutil
import signal
import subprocess
import time

import cv2
import numpy as np
import psutil
import pytest
from view_samples import FIGURE, waving, where

from streamrec.errors import InputError, SetupError
from streamrec.view import brush
from streamrec.view.views import Views

ANY_PORT = ["--bind", "tcp://127.0.0.1:*"]


def pictures(path):
    video = cv2.VideoCapture(str(path))
    while video.grab():
        yield video.retrieve()[1]


def until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)


@pytest.fixture
def display(monkeypatch, tmp_path):
    """A screen of its own. Call it for what the screen shows."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    options = ["-displayfd", "1", "-screen", "0", "1280x720x24", "-fbdir", tmp_path]
    with subprocess.Popen(
        ["Xvfb", "-noreset", *options], stdout=subprocess.PIPE, text=True
    ) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")

        def screen():
            pixels = np.fromfile(tmp_path / "Xvfb_screen0", np.uint8)[-1280 * 720 * 4 :]
            return pixels.reshape(720, 1280, 4)[::2, ::2, :3]

        yield screen
        server.terminate()


def test_a_render_keeps_the_sources_pace_and_every_picture(tmp_path):
    path = tmp_path / "100%d é.MP4"
    with Views(render=path, terminal=False, lossless=True) as views:
        for index, frame in enumerate(FIGURE[:40:2]):
            views.frame("clip", frame, [None], np.full((90, 160, 3), 10 * index, np.uint8))
    greys = [picture[300, 400, 1] for picture in pictures(path)]
    np.testing.assert_allclose(greys, np.arange(39) // 2 * 10, atol=5)


def test_a_stuck_studio_does_not_hold_up_recognition(tmp_path):
    picture = np.zeros((720, 1280, 3), np.uint8)
    with Views(render=tmp_path / "out.mp4", terminal=False) as views:
        studio = psutil.Process(views._studio._child.pid)
        studio.suspend()
        before = psutil.Process().memory_info().rss
        for index in range(25_000):
            views.frame("cam0", FIGURE[0], [1], picture + 1 if index < 200 else None)
        grown = psutil.Process().memory_info().rss - before
        studio.resume()
        views.hurry()
    assert grown < 150e6, "550 MB of pictures were offered"
    assert not studio.is_running()


def test_nothing_is_overwritten_and_no_empty_file_is_left(tmp_path):
    (tmp_path / "mine.mp4").write_text("mine")
    for name, why in {"mine.mp4": "exists", "a.txt": r"\.mp4", "no/a.mp4": "cannot write"}.items():
        with pytest.raises(InputError, match=why):
            Views(render=tmp_path / name)
    Views(render=tmp_path / "unused.mp4", terminal=False).close()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_full_disk_is_an_error(tmp_path):
    views = Views(render=tmp_path / "out.mp4", terminal=False, lossless=True)
    psutil.Process(views._studio._child.pid).rlimit(psutil.RLIMIT_FSIZE, (20_000, 20_000))
    for frame in FIGURE[:15]:
        views.frame("demo", frame, [1], None)
    with pytest.raises(SetupError, match=r"out\.mp4"):
        views.close()


def test_a_studio_that_dies_is_an_error(tmp_path):
    views = Views(render=tmp_path / "out.mp4", terminal=False, lossless=True)
    views._studio._child.kill()
    for _ in range(100):
        views.results(waving())
    until(lambda: views.quit)
    with pytest.raises(SetupError, match="drawing stopped"):
        views.close()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_video_is_whole_however_the_command_ends(command, tmp_path, stop):
    path = tmp_path / "out.mp4"
    arguments = [*command, "demo", "--loop", "--fast", "--render", path, *ANY_PORT]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as process:
        try:
            until(lambda: path.exists() and path.stat().st_size > 0)
            children = psutil.Process(process.pid).children()
            until(lambda: children[0].io_counters().write_chars > 100_000)
        finally:
            process.send_signal(stop)
    until(lambda: not children[0].is_running() or children[0].status() == psutil.STATUS_ZOMBIE)
    first = next(pictures(path))
    assert len(where(first, brush.person_colour(1))) > 2000


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="other systems always have a display")
@pytest.mark.parametrize("variables", [{}, {"DISPLAY": "not a display"}])
def test_no_display_gives_one_line(command, monkeypatch, variables):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    arguments = [*command, "demo", "--show", *ANY_PORT]
    done = subprocess.run(arguments, env=os.environ | variables, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "--render" in done.stderr


def test_the_window_shows_the_figure_and_q_quits(command, display):
    def press_q():
        subprocess.run(["xdotool", "mousemove", "300", "300", "key", "q"], check=True)
        return process.poll() is not None

    arguments = [*command, "demo", "--loop", "--show", *ANY_PORT]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as process:
        try:
            until(lambda: len(where(display(), brush.person_colour(1))) > 500)
            until(press_q)
        finally:
            process.kill()
    assert process.returncode == 0
