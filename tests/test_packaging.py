"""The wheel that users install, away from the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from streamrec.sources.figure import DEMO_ACTIONS

ROOT = Path(__file__).parents[1]
PLACES = {"streamrec": "streamrec", "train": "streamrec/train", "assets": "streamrec/assets"}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for folder in PLACES:
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True)
    (built,) = source.glob("dist/*.whl")
    return built


def test_it_holds_every_source_file_and_nothing_else(wheel):
    expected = {
        f"{place}/{path.relative_to(ROOT / folder).as_posix()}"
        for folder, place in PLACES.items()
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_its_demo_runs_without_torch(wheel, tmp_path):
    venv.create(tmp_path)
    python = tmp_path / "bin" / "python"
    install = ["--python", python, "install", "--no-deps", "--no-index", "--no-compile", wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    (packages,) = tmp_path.glob("lib/*/site-packages")
    # The dependencies are borrowed. The editable install's hook is a .pth file, so it is not.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    (packages / "torch.py").write_text("raise SystemExit('the base install imported torch')")
    demo = [tmp_path / "bin" / "streamrec", "demo", "--fast", "--bind", "tcp://127.0.0.1:*"]
    said = subprocess.run(demo, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert all(action in said for action in DEMO_ACTIONS)
