"""An animation rig: which of its bones are the joints of `BODY_13`, and where they are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from os.path import commonprefix

import numpy as np

from streamrec.layouts import BODY_13
from streamrec.sources.text import Table

# Best name first: "shoulder" and "hip" are the collar and pelvis in rigs that have the others.
_NAMES = {
    "shoulder": ("upperarm", "uparm", "arm", "shldr", "shldrbend", "humerus", "shoulder"),
    "elbow": ("forearm", "forearmbend", "lowerarm", "lowarm", "elbow", "radius"),
    "wrist": ("wrist", "hand"),
    "hip": ("upleg", "upperleg", "thigh", "thighbend", "femur", "hip"),
    "knee": ("lowerleg", "lowleg", "shin", "calf", "knee", "tibia", "leg"),
    "ankle": ("ankle", "foot"),
}
_EAR_LEVEL = 0.4
"""How far the middle of the head is along the head's bone."""
_ANKLES = list(BODY_13.indices("left_ankle", "right_ankle"))


@dataclass(slots=True)
class Bone:
    name: str
    parent: int | None
    offset: tuple[float, ...] = (0, 0, 0)
    positions: list[tuple[int, int]] = field(default_factory=list)
    """The axis and the column of each position channel."""
    rotations: list[tuple[int, int]] = field(default_factory=list)
    """The same for rotations, in degrees, outermost first."""


class Rig:
    """Bones, parents first. Raises `LookupError` with the name of a joint that they lack."""

    def __init__(self, bones: Sequence[Bone]) -> None:
        head, *limbs = _find_joints(bones)
        tips = [bone.offset for bone in bones if bone.parent == head] or [(0, 0, 0)]
        x, y, z = max(tips, key=lambda tip: sum(map(abs, tip)))
        self._bones = [*bones, Bone("", head, (x * _EAR_LEVEL, y * _EAR_LEVEL, z * _EAR_LEVEL))]
        self._joints = [len(bones), *limbs]
        self._movers: set[int] = set()
        for joint in self._joints:
            parent = self._bones[joint].parent
            while parent is not None and parent not in self._movers:
                self._movers.add(parent)
                parent = bones[parent].parent

    def joints(self, channels: Table) -> Table:
        """Forward kinematics: (frames, channels) to (frames, 13, 3), in the file's own axes."""
        frames = len(channels)
        places: dict[int | None, Table] = {None: np.zeros((3, frames))}
        bases: dict[int | None, list[Table]] = {None: list(np.eye(3)[..., None])}
        values = np.ascontiguousarray(channels.T)
        with np.errstate(all="ignore"):
            angles = np.radians(values).astype(np.float32)
            cos, sin = np.cos(angles), np.sin(angles)
            for index in sorted({*self._movers, *self._joints}):
                bone = self._bones[index]
                basis = list(bases[bone.parent])
                x, y, z = _moved(bone, values)
                places[index] = places[bone.parent] + basis[0] * x + basis[1] * y + basis[2] * z
                for axis, column in bone.rotations if index in self._movers else ():
                    a, b, c, s = (axis + 1) % 3, (axis + 2) % 3, cos[column], sin[column]
                    basis[a], basis[b] = basis[a] * c + basis[b] * s, basis[b] * c - basis[a] * s
                bases[index] = basis
        return np.array([places[joint] for joint in self._joints]).transpose(2, 0, 1)

    def is_z_up(self, channels: Table) -> bool:
        """Whether z is up, by the rest pose and these frames together. A tie goes to y."""
        up = _upright(self.joints(np.zeros_like(channels[:1]))) + _upright(self.joints(channels))
        return bool(up[2] > up[1] + 0.5)


def _moved(bone: Bone, values: Table) -> list[float | Table]:
    """Position channels take the place of the offset, unless they are an inner bone's and all 0."""
    offset: list[float | Table] = list(bone.offset)
    if bone.parent is None or any(values[column].any() for _, column in bone.positions):
        for axis, column in bone.positions:
            offset[axis] = values[column]
    return offset


def _upright(joints: Table) -> Table:
    with np.errstate(all="ignore"):
        up: Table = np.nansum(joints[:, 0] - joints[:, _ANKLES].mean(1), 0)
        return up / (np.linalg.norm(up) or 1)


def _find_joints(bones: Sequence[Bone]) -> list[int]:
    keys = [re.sub("[^a-z]", "", bone.name.lower()) for bone in bones]
    head = next((index for index, key in enumerate(keys) if key.endswith("head")), None)
    if head is None:
        raise LookupError("head")
    # What a name shares with the head's is the rig's prefix, such as "mixamorig" or "bip".
    prefix = keys[head].removesuffix("head")
    named: dict[str, int] = {}
    for index, key in enumerate(keys):
        named.setdefault(key.removeprefix(commonprefix([key, prefix])), index)  # noqa: RUF071
    found = [head]
    for joint in BODY_13.joints[1:]:
        side, part = joint.split("_")
        spellings = [
            spelling
            for name in _NAMES[part]
            for spelling in (side + name, side[0] + name, name + side, name + side[0])
            if spelling in named
        ]
        if not spellings:
            raise LookupError(f"{side} {part}")
        found.append(named[spellings[0]])
    return found
