"""The README's commands, as written but for the camera, the port and the waiting."""

import re
import shlex
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from mjpeg import MjpegCamera, jpegs

from streamrec.sources.figure import DEMO_ACTIONS

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text()
COMMANDS = [
    shlex.split(line, comments=True)
    for line in re.findall(r"(?:^|`)streamrec ([^`\n]+)(?=`|$)", README, re.MULTILINE)
]


def written(name, camera=None, nth=0):
    words = [words for words in COMMANDS if words[0] == name][nth]
    return [camera.url if word == "0" else word for word in words]


def test_no_command_is_left_untested():
    names = "demo live replay doctor listen record teach live"
    assert [words[0] for words in COMMANDS] == names.split()


def test_the_demo_reaches_listen_and_the_python_snippet(start, command, free_endpoint):
    endpoint = free_endpoint()
    (snippet,) = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    for subscriber in (
        [sys.executable, "-c", snippet.replace("tcp://127.0.0.1:5556", endpoint)],
        [*command, *written("listen"), "--connect", endpoint],
    ):
        demo = start(*written("demo"), "--fast", "--wait-for-subscriber", "--bind", endpoint)
        with subprocess.Popen(subscriber, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert DEMO_ACTIONS[0] in process.stdout.readline()
                assert demo.finish() == 0
            finally:
                process.kill()


def test_live_with_a_window(start, camera):
    if not shutil.which("xvfb-run"):
        pytest.skip("needs xvfb-run")
    run = start(*written("live", camera), before=["xvfb-run", "--auto-servernum"])
    assert run.open_event("cam0")["label"] == "wave"


def test_replay(start, waving_video, tmp_path):
    shutil.copy(waving_video, tmp_path / "clip.mp4")
    run = start(*written("replay"), cwd=tmp_path)
    assert run.finish() == 0
    assert {event["label"] for event in run.of("event", source="clip.mp4")} == {"wave"}


def test_doctor(command):
    done = subprocess.run([*command, *written("doctor")], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_record_teach_and_run(start, command, data, tmp_path):
    with closing(MjpegCamera(jpegs(data / "kard/video/a06_s01_e01.mp4"))) as camera:
        briefly = ["--takes", "2", "--seconds", "6", "--countdown", "0"]
        subprocess.run([*command, *written("record", camera), *briefly], cwd=tmp_path, check=True)
        subprocess.run([*command, *written("teach")], cwd=tmp_path, check=True)
        run = start(*written("live", camera, 1), cwd=tmp_path)
        run.next("event", label="salute")
        assert run.stop() == 0


@pytest.mark.parametrize(
    "page", [*ROOT.glob("*.md"), *ROOT.glob("[ad]*/*.md")], ids=lambda p: p.name
)
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
