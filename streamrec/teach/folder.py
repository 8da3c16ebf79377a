"""Reads a folder of examples: `DIR/<label>/<any file that replay reads>`."""

import unicodedata
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np

from streamrec.errors import InputError
from streamrec.model.spec import NONE
from streamrec.run.frames import file_frames
from streamrec.run.limits import rate_warning
from streamrec.sources.files import find_files
from streamrec.sources.solo import main_motion
from streamrec.teach.example import Example
from streamrec.teach.labels import checked_label

MAX_EXAMPLES = 2000
MAX_FRAMES = 40_000
"""In one example: 20 minutes of Kinect, or 40 of video."""
_LAYOUT = "put about five examples of each action in a folder named after it, as in DIR/salute/"


def read_examples(
    folder: Path,
    known: Sequence[str],
    warn: Callable[[str], None],
    pose_model: Path | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Example]:
    """Files that are of no use are named through `warn`, and left out.

    A folder takes the spelling of the `known` label that it matches in any letter case.
    """
    files = _labelled_files(folder, known, warn)
    examples = []
    with closing(file_frames(files, pose_model=pose_model)) as opened:
        for done, (path, frames) in enumerate(opened):
            progress(done, len(files))
            try:
                motion = main_motion(islice(frames, MAX_FRAMES + 1))
            except InputError as error:
                warn(f"left out: {error}")
                continue
            if len(motion.times) > MAX_FRAMES:
                warn(f"left out: {path}: longer than the limit of {MAX_FRAMES} frames")
            elif example := Example.of(files[path], str(path.relative_to(folder)), motion):
                examples.append(example)
                if warning := rate_warning(len(motion.times) / float(np.ptp(motion.times))):
                    warn(f"{path}: {warning}")
            else:
                warn(f"left out: {path}: nobody is in it, or only for an instant")
    if lacking := set(files.values()) - {example.label for example in examples} - {NONE}:
        raise InputError(f"{folder}: no usable example of {', '.join(sorted(lacking))}")
    return examples


def _labelled_files(
    folder: Path, known: Sequence[str], warn: Callable[[str], None]
) -> dict[Path, str]:
    try:
        entries = sorted(p for p in folder.iterdir() if not p.name.startswith((".", "__MACOSX")))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    spellings = {label.casefold(): label for label in (NONE, *known)}
    files: dict[Path, str] = {}
    for entry in filter(Path.is_dir, entries):
        # macOS stores accented names decomposed.
        name = checked_label(unicodedata.normalize("NFC", entry.name))
        found = [path for path in find_files([entry]) if path != entry]
        files |= dict.fromkeys(found, spellings.setdefault(name.casefold(), name))
        if not found:
            warn(f"left out: {entry}: it holds no file that can be replayed")
    if not set(files.values()) - {NONE}:
        raise InputError(f"{folder}: no examples found: {_LAYOUT}")
    if len(files) > MAX_EXAMPLES:
        raise InputError(f"{folder}: {len(files)} examples; the limit is {MAX_EXAMPLES}")
    return files
