"""The figures of docs/teaching.md: teach from five examples, then play other people's streams.

STREAMREC_DATA=DIR python benchmarks/teaching.py [kard] [drink] [kinect]
"""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from streamrec.model.file import load_model
from streamrec.recognize.recognizer import Recognizer
from streamrec.skeleton import Motion
from streamrec.sources.files import read_motion
from streamrec.teach.example import Example
from streamrec.teach.teacher import teach
from streamrec.train.datasets.filmed import filmed
from streamrec.train.everyday.sets import kard_videos
from streamrec.train.everyday.takes import UNSURE, Span
from streamrec.train.streams.scoring import Played, frames_of, play, score

KARD = {"a04": "catch_cap", "a06": "draw_x", "a15": "phone_call", "a16": "drink"}
UCLA = {"a08": "donning", "a09": "doffing"}
UTKINECT = ("push", "pull", "carry")
_BUILT_IN = {
    "sitDown": "sit_down",
    "standUp": "stand_up",
    "pickUp": "bend",
    "waveHands": "wave",
    "clapHands": "clap",
}


@dataclass(frozen=True)
class Stream:
    name: str
    motion: Motion
    spans: tuple[Span, ...]

    def examples(self, label: str) -> Iterator[Example]:
        for span in (span for span in self.spans if span.label == label):
            times, poses = self.motion.times, self.motion.poses
            inside = (times >= span.start) & (times <= span.end)
            motion = replace(self.motion, times=times[inside], poses=poses[inside])
            if example := Example.of(label, self.name, motion):
                yield example


def kard(data: Path, people: Sequence[int], takes: str, taught: dict[str, str]) -> Iterator[Stream]:
    """Videos, through MediaPipe. With `takes` of "1", only the taught actions' first takes."""
    for video, _, spans in kard_videos(data):
        action, subject, take = video.stem.split("_")
        wanted = take[-1] in takes and (action in taught or takes != "1")
        if int(subject[1:]) in people and wanted:
            whole = (Span(taught[action], 0, np.inf),) if action in taught else spans
            yield Stream(video.stem, filmed(video), whole)


def utkinect(data: Path, people: Sequence[int]) -> Iterator[Stream]:
    words = (data / "utkinect/actionLabel.txt").read_text().replace(":", "").split()
    for name in (f"s0{person}_e0{take}" for take in (1, 2) for person in people):
        path, at = data / f"utkinect/joints_{name}.txt", words.index(name) + 1
        first = int(path.read_text().split(maxsplit=1)[0])
        spans = [
            Span(_BUILT_IN.get(label, label), (int(start) - first) / 60, (int(end) - first) / 60)
            for label, start, end in np.reshape(words[at : at + 30], (-1, 3)).tolist()
            if start != "NaN"
        ]
        yield Stream(name, read_motion(path), tuple(spans))


def ucla(data: Path, people: Sequence[int], views: str, actions: str) -> Iterator[Stream]:
    """First takes. Its own carry is left unscored: the examples of carry are UTKinect's."""
    for person in people:
        for path in sorted(data.glob(f"nw_ucla/all_sqe/{actions}_s{person:02}_e00_v0[{views}]*")):
            label = (UCLA | {"a12": UNSURE}).get(path.stem[:3])
            yield Stream(path.stem, read_motion(path), (Span(label, 0, np.inf),) if label else ())


def trial(
    labels: Sequence[str], teachers: Sequence[Stream], streams: Sequence[Stream]
) -> tuple[list[Played], list[Played], float]:
    """The streams before and after teaching, and the CPU seconds that teaching took."""
    examples = []
    for label in labels:
        examples += [example for stream in teachers for example in stream.examples(label)][:5]
    base, start = load_model(), time.process_time()
    taught, _ = teach(base, examples)
    seconds = time.process_time() - start
    before, after = (
        [play(recognizer, s.name, frames_of(s.motion), s.spans) for s in streams]
        for recognizer in (Recognizer(base, "onnx"), Recognizer(taught, "onnx"))
    )
    return before, after, seconds


def report(
    title: str, labels: Sequence[str], *trials: tuple[list[Played], list[Played], float]
) -> None:
    before, after = ([stream for each in trials for stream in each[i]] for i in (0, 1))
    figures = score(after, only=labels)
    print(f"\n{title}: {len(after)} streams; teaching took {trials[0][2]:.0f} s of CPU")
    for label, row in [*figures["per_class"].items(), ("all", figures)]:
        print(
            f"  {label:12} recall {row['recall']:.2f} ({row['found']} of {row['actions']})"
            f"  precision {row['precision'] or 0:.2f} ({row['false_events']} false)"
        )
    built_in = load_model().spec.labels[1:]
    old, new = (score(streams, ["walk"], built_in) for streams in (before, after))
    print(f"  of {old['actions']} built-in actions: {old['found']} before, {new['found']} after")


def main(data: Path, rows: Sequence[str]) -> None:
    for row, taught in [("kard", KARD), ("drink", {"a16": "drink"})]:
        if row in rows:
            labels = list(taught.values())
            for teaching, tested in [(range(1, 6), (6, 7)), (range(3, 8), (1, 2))]:
                teachers = list(kard(data, teaching, "1", taught))
                streams = list(kard(data, tested, "123", taught))
                report(f"{row}, people {tested}", labels, trial(labels, teachers, streams))
    if "kinect" in rows:
        labels, trials = [*UTKINECT, *UCLA.values()], []
        for teaching, tested, view, others in [
            ((1, 2, 3), (4, 5), "1", (6, 7, 8)),
            ((3, 4, 5), (1, 2), "2", (9, 10)),
        ]:
            teachers = [*utkinect(data, teaching), *ucla(data, range(1, 6), view, "a0[89]")]
            streams = [*utkinect(data, tested), *ucla(data, others, "123", "a*")]
            trials.append(trial(labels, teachers, streams))
        report("kinect", labels, *trials)


if __name__ == "__main__":
    main(Path(os.environ["STREAMREC_DATA"]), sys.argv[1:] or ["kard", "drink", "kinect"])
