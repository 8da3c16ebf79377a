"""Northwestern-UCLA Multiview Action 3D, as JSON files such as `a01_s01_e00_v01.json`."""

import re
import sys
from pathlib import Path
from typing import Literal

import numpy as np

from streamrec.errors import InputError
from streamrec.layouts import KINECT_20, Floats
from streamrec.model.file import Model
from streamrec.model.spec import InputSpec
from streamrec.sources.files import read_motion

from .base import Split
from .clips import ClipData, Clips, ClipSamples, clip_index, files_under

ACTIONS = {
    "01": "pick_up_one_hand",
    "02": "pick_up_two_hands",
    "03": "drop_trash",
    "04": "walk_around",
    "05": "sit_down",
    "06": "stand_up",
    "08": "donning",
    "09": "doffing",
    "11": "throw",
    "12": "carry",
}
RATE = 15.0

_NAME = re.compile(rf"a({'|'.join(ACTIONS)})_s\d\d_e\d\d_v0([123])\.json", re.IGNORECASE)
_VIEWS = {"test": ((1, 2), 3), "view1": ((2,), 1), "view2": ((1,), 2)}


class UclaData(ClipData, frozen=True, tag="ucla"):
    split: Literal["test", "view1", "view2"] = "test"
    """`test` trains on views 1 and 2 and scores view 3. The others are for choosing settings:
    they score the view named, and train on the other of the two."""

    def found_in(self, folder: Path) -> bool:
        return bool(_find(folder))

    def open(self, folder: Path, window: InputSpec, start: Model | None) -> Split:
        train_views, test_view = _VIEWS[self.split]
        tracks, classes, views = _read(folder, (*train_views, test_view))
        train = np.flatnonzero(np.isin(views, train_views))
        test = np.flatnonzero(np.equal(views, test_view))
        if not len(train) or not len(test):
            raise InputError(
                f"{folder}: NW-UCLA needs files such as a01_s01_e00_v01.json, of views "
                f"{', '.join(map(str, train_views))} and {test_view}"
            )
        frames = np.array([len(track) for track in tracks])
        index = clip_index(frames, np.ones_like(frames), np.array(classes))
        clips = Clips(KINECT_20, RATE, np.concatenate(tracks), index)
        known = {tracks[i].tobytes() for i in train}
        fresh = np.flatnonzero([tracks[i].tobytes() not in known for i in test])
        labels = tuple(ACTIONS.values())
        return Split(
            ClipSamples(clips.only(train), labels, window, self, self.repeats),
            ClipSamples(clips.only(test), labels, window, self, 1),
            {"without_duplicates": fresh} if len(fresh) else {},
        )


def _find(folder: Path) -> list[tuple[Path, str, int]]:
    """Each clip's file, action and view, in order of name."""
    paths = {path.name.lower(): path for path in files_under(folder)}
    matches = ((paths[name], _NAME.fullmatch(name)) for name in sorted(paths))
    return [(path, match[1], int(match[2])) for path, match in matches if match]


def _read(folder: Path, wanted: tuple[int, ...]) -> tuple[list[Floats], list[int], list[int]]:
    tracks, classes, views = [], [], []
    for path, action, view in _find(folder):
        if view not in wanted:
            continue
        try:
            tracks.append(read_motion(path).poses[..., :3])
        except InputError as error:
            print(f"skipped {error}", file=sys.stderr)
            continue
        classes.append(list(ACTIONS).index(action))
        views.append(view)
    return tracks, classes, views
