"""BVH motion capture, as `BODY_13`."""

from collections.abc import Iterator

import numpy as np

from streamrec.layouts import BODY_13
from streamrec.skeleton import Frame, make_poses
from streamrec.sources.rig import Bone, Rig
from streamrec.sources.solo import solo_frames
from streamrec.sources.text import Lines, quote

MAX_BONES = 2000
_FRAME_TIMES_S = (1e-4, 1.0)


def read_bvh(lines: Lines) -> Iterator[Frame]:
    """Every frame, in the file's own unit, with y up."""
    words = _Words(lines)
    bones = _hierarchy(words)
    try:
        rig = Rig(bones)
    except LookupError as missing:
        raise lines.error(
            f"no joint has a known name for the {missing}: rename the joints as in Mixamo's rig"
        ) from None
    words.expect("frames")
    claimed, claimed_at = words.number("the frame count", 0, 1e15), lines.number
    words.expect("frame")
    words.expect("time")
    period = words.number("the frame time in seconds", *_FRAME_TIMES_S)
    done, z_up = 0, None
    for table, _ in lines.tables(sum(len(b.positions) + len(b.rotations) for b in bones)):
        joints = rig.joints(table)
        z_up = rig.is_z_up(table) if z_up is None else z_up
        if z_up:
            joints = joints[..., [0, 2, 1]] * (1, 1, -1)
        times = np.arange(done, done + len(table), dtype=np.float64) * period
        yield from solo_frames(times, BODY_13, make_poses(BODY_13, joints))
        done += len(table)
    # Some exporters count one frame more than they write.
    if done + 1 < claimed:
        raise lines.error(
            f"the file ends after {done} frames; line {claimed_at} says {claimed:.0f}"
        )


class _Words:
    """The header, word by word, however it is broken into lines."""

    def __init__(self, lines: Lines) -> None:
        self.lines = lines
        self._left: list[str] = []

    def next(self, expected: str) -> str:
        while not self._left:
            line = self.lines.next(expected).replace("{", " { ").replace("}", " } ")
            self._left = line.replace(":", " ").split()[::-1]
        return self._left.pop()

    def expect(self, keyword: str) -> None:
        word = self.next(keyword.upper())
        if word.lower() != keyword:
            raise self.lines.error(f"expected BVH's {keyword.upper()}, found {quote(word)}")

    def number(self, what: str, low: float, high: float) -> float:
        word = self.next(what)
        try:
            if low <= float(word) <= high:
                return float(word)
        except ValueError:
            pass
        raise self.lines.error(f"expected {what}, {low:g} to {high:g}, found {quote(word)}")

    def name(self) -> str:
        """The words up to the next opening brace."""
        parts: list[str] = []
        while (word := self.next("'{'")) != "{":
            parts.append(word)
            if len(parts) > 16:
                raise self.lines.error("expected '{' after the joint's name")
        return " ".join(parts)


def _hierarchy(words: _Words) -> list[Bone]:
    words.expect("hierarchy")
    bones: list[Bone] = []
    inside: list[int] = []
    columns = 0
    while (word := words.next("MOTION").lower()) != "motion" or inside:
        if word in ("root", "joint", "end"):
            if len(bones) == MAX_BONES:
                raise words.lines.error(f"more joints than the limit of {MAX_BONES}")
            bones.append(Bone(words.name(), inside[-1] if inside else None))
            inside.append(len(bones) - 1)
        elif inside and word == "}":
            inside.pop()
        elif inside and word == "offset":
            bones[inside[-1]].offset = tuple(words.number("an offset", -1e9, 1e9) for _ in "xyz")
        elif inside and word == "channels":
            columns = _channels(words, bones[inside[-1]], columns)
        else:
            raise words.lines.error(f"{quote(word)} does not belong here in a BVH hierarchy")
    return bones


def _channels(words: _Words, bone: Bone, first: int) -> int:
    """Reads a bone's channels, which start at column `first`. Returns the next free column."""
    if bone.positions or bone.rotations:
        raise words.lines.error("a second CHANNELS for one joint")
    end = first + int(words.number("the channel count", 0, 6))
    for column in range(first, end):
        word = words.next("a channel's name").lower()
        kind = {"position": bone.positions, "rotation": bone.rotations}.get(word[1:])
        if kind is None or word[0] not in "xyz":
            raise words.lines.error(f"expected a channel such as Xrotation, found {quote(word)}")
        kind.append(("xyz".index(word[0]), column))
    return end
