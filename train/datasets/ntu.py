"""NTU RGB+D 60 and 120, from `.skeleton` files, the official zip files or a prepared npz file."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from streamrec.errors import InputError
from streamrec.model.file import Model
from streamrec.model.spec import InputSpec

from .base import Split
from .clips import ClipData, Clips, ClipSamples, files_under
from .ntu_cache import Entry, prepared
from .ntu_files import ClipFile, find_clips, listed_as_bad, parse_clips
from .ntu_npz import read_npz
from .ntu_protocol import BENCHMARKS, SplitName, class_of


class NtuData(ClipData, frozen=True, tag="ntu"):
    split: SplitName = "ntu60-xsub"

    def found_in(self, folder: Path) -> bool:
        files = files_under(folder)
        return any(path.suffix.lower() == ".npz" for path in files) or bool(find_clips(files))

    def open(self, folder: Path, window: InputSpec, start: Model | None) -> Split:
        benchmark = BENCHMARKS[self.split]
        clips, trains = self._clips(folder)
        train, test = np.flatnonzero(trains), np.flatnonzero(np.logical_not(trains))
        found = f"{folder}: {len(train)} training and {len(test)} test clips of {self.split}"
        if not len(train) or not len(test):
            raise InputError(f"{found}; both kinds are needed")
        if (len(train), len(test)) != benchmark.counts:
            whole = "{} and {}, without its listed samples with missing skeletons"
            print(f"{found}; the benchmark has {whole.format(*benchmark.counts)}", file=sys.stderr)
        return Split(
            ClipSamples(clips.only(train), benchmark.labels, window, self, self.repeats),
            ClipSamples(clips.only(test), benchmark.labels, window, self, 1),
        )

    def _clips(self, folder: Path) -> tuple[Clips, list[bool]]:
        """All the clips, and whether each is for training."""
        benchmark, files = BENCHMARKS[self.split], files_under(folder)
        bad = listed_as_bad(files)
        found = {
            name: file
            for name, file in find_clips(files).items()
            if 0 <= class_of(name) < benchmark.classes and name not in bad
        }
        if found:
            paths = (file.path for file in found.values())
            clips, names = prepared(paths, repr(list(found)), _entries(found), len(found))
            return clips, [benchmark.trains(name) for name in names]
        npz = self._npz(folder, files)
        clips, parts = prepared([npz], self.split, read_npz(npz, benchmark.classes))
        return clips, [part == "train" for part in parts]

    def _npz(self, folder: Path, files: list[Path]) -> Path:
        """The file with this split's usual name, or else the only one without another's."""
        usual = {each.npz.lower(): name for name, each in BENCHMARKS.items()}
        every = [path for path in files if path.suffix.lower() == ".npz"]
        fitting = [path for path in every if usual.get(path.stem.lower()) == self.split]
        fitting = fitting or [path for path in every if path.stem.lower() not in usual]
        if len(fitting) != 1:
            raise InputError(
                f"{folder}: {self.split} needs files such as S001C001P001R001A001.skeleton, "
                f"the zip files that hold them, or one {BENCHMARKS[self.split].npz}.npz"
            )
        return fitting[0]


def _entries(files: dict[str, ClipFile]) -> Iterator[Entry]:
    for name, parsed in zip(files, parse_clips(list(files.values())), strict=True):
        yield parsed if isinstance(parsed, str) else (parsed, class_of(name), name)
