"""The model card's figures: public streams of people on whom the model never trained."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from statistics import median

import numpy as np

from streamrec.layouts import COCO_17, COCO_17_2D, MEDIAPIPE_33, Layout, convert
from streamrec.recognize.recognizer import Recognizer
from streamrec.skeleton import Motion
from streamrec.sources.files import read_frames

from ..datasets.base import Metrics
from ..datasets.filmed import filmed
from ..everyday.data import among
from ..everyday.sets import files_of, gmdcsa_take, kard_videos
from ..everyday.takes import ARM_ACTIONS, REPEATED, UNSURE, Span
from .scoring import LATE_S, Played, frames_of, play, score

_WALK = ("walk",)
"""People walk into place unlabelled, so a stray `walk` is not false where the legs show."""
_UTKINECT = {
    "walk": "walk",
    "carry": "walk",
    "sitDown": "sit_down",
    "standUp": "stand_up",
    "pickUp": "bend",
    "throw": "throw",
    "waveHands": "wave",
    "clapHands": "clap",
}
_UTKINECT_RATE = 60
_CLIPS = {
    "boxing": "punch",
    "handclapping": "clap",
    "handwaving": "wave",
    "walking": "walk",
    "jogging": "run",
    "running": "run",
    "bend": "bend",
    "jack": "jumping_jacks",
    "wave1": "wave",
    "wave2": "wave",
}
_UCLA_CHORES = "a0[89]"
"""Putting on a jacket, and taking it off."""


class Development:
    """Each row is a method. It gives None if the model trained on all of that row's people."""

    def __init__(self, recognizer: Recognizer, folder: Path) -> None:
        self._recognizer, self._folder = recognizer, folder
        data = recognizer.model.spec.provenance.get("recipe", {}).get("data", {})
        self._left_out = tuple(data.get("left_out", ())) if "validation" in data else ("*",)

    def rows(self) -> Iterator[tuple[str, Metrics]]:
        """The rows whose sets are in the folder."""
        rows: list[tuple[str, Callable[[], Metrics | None]]] = [
            ("kard", self.kard_videos),
            ("kard", self.kard_waist_up),
            ("utkinect", self.utkinect),
            ("videos", self.kth_and_weizmann),
            ("gmdcsa24", self.gmdcsa24),
            ("videos", self.at_rest),
            ("nw_ucla", self.other_activity),
            ("utkinect", self.repeated_actions),
            ("kard", self.kard_as_coco_3d),
            ("kard", self.kard_as_coco_2d),
        ]
        for set_name, row in rows:
            if (self._folder / set_name).is_dir() and (figures := row()):
                yield row.__name__, figures

    def kard_videos(self) -> Metrics | None:
        return score(self.played_kard, _WALK) if self.played_kard else None

    def kard_waist_up(self) -> Metrics | None:
        if not (streams := self.play_kard("waist")):
            return None
        legs = sum(event.label not in ARM_ACTIONS for s in streams for event in s.starts)
        return score(streams, only=("wave", "clap")) | {"events_that_need_legs": legs}

    def utkinect(self) -> Metrics:
        return score(self.played_utkinect, _WALK)

    def kth_and_weizmann(self) -> Metrics:
        """A clip is right if its label is the one whose events last longest."""
        wrong = {}
        for clip in self.played_clips:
            lasted: Counter[str] = Counter()
            for end in (event for event in clip.events if event.phase == "end"):
                lasted[end.label] += round(1000 * (end.t - end.start_t))
            said = max(lasted, key=lasted.__getitem__, default="none")
            if said != clip.spans[0].label:
                wrong[clip.name] = said
        count = len(self.played_clips)
        return {"clips": count, "right": count - len(wrong), "wrong": wrong}

    def gmdcsa24(self) -> Metrics | None:
        return score(self.played_gmdcsa, _WALK) if self.played_gmdcsa else None

    def at_rest(self) -> Metrics:
        """People who sit, or lie after a fall; and a room where they come, stand and go."""
        room = self._folder / "videos" / "people" / "one-by-one-person-detection.mp4"
        streams = [self._play_video(room)]
        for clip in self.played_gmdcsa:
            busy = max((span.end + LATE_S for span in clip.spans), default=0)
            streams.append(replace(clip, spans=(Span(UNSURE, 0, busy),)))
        figures = score(streams[1:])
        return {
            "minutes": round(sum(stream.idle_seconds for stream in streams) / 60, 2),
            "events": figures["false_events"] + len(streams[0].false_events(_WALK)),
        }

    def other_activity(self) -> Metrics:
        """KARD's six actions that are `none`, and NW-UCLA's third view of donning and doffing."""
        streams = [clip for clip in self.played_kard if not clip.spans]
        for path in files_of(self._folder, f"nw_ucla/all_sqe/{_UCLA_CHORES}_*_v03.json"):
            streams.append(play(self._recognizer, path.stem, read_frames(path)))
        return score(streams, _WALK)

    def repeated_actions(self) -> Metrics | None:
        streams = [*self.played_kard, *self.played_utkinect]
        delays = [s.delay(span) for s in streams for span in s.actions if span.label in REPEATED]
        found = [delay for delay in delays if delay is not None]
        return {"found": len(found), "median_delay_s": round(median(found), 2)} if found else None

    def kard_as_coco_3d(self) -> Metrics | None:
        """MediaPipe's joints, cut down to those that a COCO estimator would feed."""
        streams = self.play_kard("whole", COCO_17)
        return score(streams, _WALK) if streams else None

    def kard_as_coco_2d(self) -> Metrics | None:
        streams = self.play_kard("whole", COCO_17_2D)
        return score(streams, _WALK) if streams else None

    @cached_property
    def played_kard(self) -> list[Played]:
        return self.play_kard("whole")

    def play_kard(self, shot: str, layout: Layout = MEDIAPIPE_33) -> list[Played]:
        videos = kard_videos(self._folder) if (self._folder / "kard").is_dir() else ()
        return [
            self._play_video(video, spans, shot, layout)
            for video, take, spans in videos
            if among(take.person, self._left_out)
        ]

    @cached_property
    def played_gmdcsa(self) -> list[Played]:
        takes = {video: gmdcsa_take(video) for video in sorted(self._folder.glob("gmdcsa24/*.mp4"))}
        return [
            self._play_video(video, take.spans)
            for video, take in takes.items()
            if among(take.person, self._left_out)
        ]

    @cached_property
    def played_clips(self) -> list[Played]:
        videos = [*files_of(self._folder, "videos/kth/*.mp4")]
        videos += files_of(self._folder, "videos/weizmann/*.mp4")
        return [
            self._play_video(video, (Span(_CLIPS[video.stem.split("_")[1]], 0, np.inf),))
            for video in videos
        ]

    @cached_property
    def played_utkinect(self) -> list[Played]:
        (labels,) = files_of(self._folder, "utkinect/actionLabel.txt")
        words, streams = labels.read_text().replace(":", "").split(), []
        for path in files_of(self._folder, "utkinect/joints_*.txt"):
            first_frame = int(path.read_text().split(maxsplit=1)[0])
            at = words.index(path.stem.removeprefix("joints_")) + 1
            spans = [
                Span(_UTKINECT[name], float(start), float(end)).moved(-first_frame)
                for name, start, end in np.reshape(words[at : at + 30], (-1, 3)).tolist()
                if name in _UTKINECT and start != "NaN"
            ]
            spans = [span.moved(stretch=1 / _UTKINECT_RATE) for span in spans]
            streams.append(play(self._recognizer, path.stem, read_frames(path), spans))
        return streams

    def _play_video(
        self,
        video: Path,
        spans: tuple[Span, ...] = (),
        shot: str = "whole",
        layout: Layout = MEDIAPIPE_33,
    ) -> Played:
        motion = filmed(video, shot)
        motion = Motion(motion.times, layout, convert(motion.poses, motion.layout, layout))
        return play(self._recognizer, video.stem, frames_of(motion), spans)
