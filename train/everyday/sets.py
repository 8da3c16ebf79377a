"""The data sets that are cleared for the default model, as marked takes."""

import tomllib
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from streamrec.errors import InputError
from streamrec.layouts import KINECT_20
from streamrec.skeleton import Motion, make_poses
from streamrec.sources.files import read_motion

from ..datasets.filmed import SHOTS, filmed
from .marking import at_its_height, doubts, find, stretches
from .takes import UNSURE, Span, Take

_KARD_VIDEO_RATE = 25
_PRECOG_RATE = 30
# 7 is a back fist and 8 an elbow strike.
_PRECOG = {"punch": (1, 2), "kick": (3, 4, 5, 6), UNSURE: (7, 8)}


def cleared_takes(folder: Path) -> list[Take]:
    """A person is named by set and subject, as in `kard-6`."""
    takes = [*_kard(folder), *_gmdcsa(folder), *_motion_capture(folder), *_precog(folder)]
    return [take for take in takes if len(take.times) > 5]


def files_of(folder: Path, pattern: str) -> list[Path]:
    if found := sorted(folder.glob(pattern)):
        return found
    raise InputError(f"{folder}: no {pattern} in it; the model card lists the folders needed")


def kard_videos(folder: Path) -> Iterator[tuple[Path, Take, tuple[Span, ...]]]:
    """Each video, its Kinect take, and the take's spans on the video's clock."""
    for path in files_of(folder, "kard/realworld/*.txt"):
        name, motion = path.stem.removesuffix("_realworld"), read_motion(path)
        person = f"kard-{int(name[5:7])}"
        take = marked("kard", Take.of(name, "kard", person, "kinect", motion))
        stretch = (len(motion.times) - 1) / _KARD_VIDEO_RATE / motion.times[-1]
        spans = tuple(span.moved(stretch=stretch) for span in take.spans)
        yield folder / "kard" / "video" / f"{name}.mp4", take, spans


def gmdcsa_take(video: Path, shot: str = "whole") -> Take:
    person = f"gmdcsa24-{video.stem[7]}"
    take = Take.of(video.stem, "gmdcsa24", person, "video", filmed(video, shot))
    return marked("gmdcsa24", take)


@cache
def _marks() -> dict[str, dict[str, list[Any]]]:
    return tomllib.loads(files(__package__).joinpath("marks.toml").read_text())


def marked(set_name: str, take: Take) -> Take:
    matches = (marks for key, marks in _marks()[set_name].items() if fnmatchcase(take.name, key))
    spans: list[Span] = []
    for mark in next(matches, [UNSURE]):
        if mark == UNSURE:
            spans.append(Span(UNSURE, -np.inf, np.inf))
        elif mark == "doubts":
            spans += doubts(take)
        else:
            spans += find(take, mark) if isinstance(mark, str) else [Span(*mark)]
    return take.marked(*spans)


def _kard(folder: Path) -> Iterator[Take]:
    for video, take, spans in kard_videos(folder):
        yield take
        for shot in SHOTS:
            if shot == "waist" and "kick" in take.labels:
                continue
            motion = filmed(video, shot)
            yield Take.of(take.name, f"kard-{shot}", take.person, "video", motion).marked(*spans)


def _gmdcsa(folder: Path) -> Iterator[Take]:
    for video in files_of(folder, "gmdcsa24/*.mp4"):
        yield from (gmdcsa_take(video, shot) for shot in ("whole", "small"))


def _motion_capture(folder: Path) -> Iterator[Take]:
    for name, pattern in [("berkeley_mhad", "*"), ("accad", "*/*"), ("cmu", "*")]:
        for path in files_of(folder, f"{name}/{pattern}.bvh"):
            subject = path.stem.removeprefix("skl_s").partition("_")[0].lstrip("0")
            take = Take.of(path.stem, name, f"{name}-{subject}", "exact", read_motion(path))
            yield marked(name, take)


def _precog(folder: Path) -> Iterator[Take]:
    for path in files_of(folder, "precog/Seq*.csv"):
        rows = np.loadtxt(path.read_text().replace(";", " ").splitlines()[1:])
        poses = make_poses(KINECT_20, rows[:, :-1].reshape(len(rows), -1, 3))
        motion = Motion(np.arange(len(rows)) / _PRECOG_RATE, KINECT_20, poses)
        take = Take.of(path.stem, "precog", f"precog-{path.stem[5:]}", "kinect", motion)
        marks = rows[np.isin(motion.times, take.times), -1]
        spans = [
            Span(label, start, end)
            for label, numbers in _PRECOG.items()
            for number in numbers
            for start, end in stretches(take, marks == number)
        ]
        blows = [at_its_height(take, s) for s in spans if s.label != UNSURE and s.end > s.start]
        yield take.marked(*blows, *(replace(span, label=UNSURE) for span in spans))
