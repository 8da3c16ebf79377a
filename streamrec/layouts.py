"""Joint layouts as data, and conversion between them.

Each layout keeps its sensor's own axes, so an estimator's output needs no adjusting.
`BODY_13` is the body that every source can supply. Its frame is right-handed: x to the
picture's right, y up, z toward the camera. A person facing the camera has their left at +x.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from streamrec.errors import InputError

Floats = NDArray[np.float32]


@dataclass(frozen=True, eq=False, repr=False)
class Layout:
    """Named joints, the tree that links them, and the axes of their coordinates."""

    name: str
    tree: Mapping[str, str]
    """Each joint's parent, in joint order. The root is its own parent."""
    axes: tuple[int, int, int]
    """The factors that take x, y and z to the axes of `BODY_13`. A 2D layout has 0 for z."""
    stand_ins: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Joints of other layouts that are the mean of some of this one's."""

    @cached_property
    def joints(self) -> tuple[str, ...]:
        return tuple(self.tree)

    @cached_property
    def parents(self) -> tuple[int, ...]:
        return tuple(self.joints.index(parent) for parent in self.tree.values())

    @cached_property
    def mirrored(self) -> tuple[int, ...]:
        """For each joint, the index of its twin on the other side of the body."""
        other = {"left": "right", "right": "left"}
        return self.indices(
            *("_".join(other.get(word, word) for word in name.split("_")) for name in self.joints)
        )

    def indices(self, *names: str) -> tuple[int, ...]:
        return tuple(self.joints.index(name) for name in names)

    def __repr__(self) -> str:
        return f"Layout({self.name!r})"


def _chain(parent: str, side: str, *parts: str) -> dict[str, str]:
    names = [f"{side}_{part}" for part in parts]
    return dict(zip(names, [parent, *names], strict=False))


def _pairs(**parents: str) -> dict[str, str]:
    """Left then right of each part. A parent is on the same side, unless it is the head or nose."""
    return {
        f"{side}_{part}": parent if parent in ("head", "nose") else f"{side}_{parent}"
        for part, parent in parents.items()
        for side in ("left", "right")
    }


def _kinect_limbs(shoulders_from: str) -> dict[str, str]:
    arm, leg = ("shoulder", "elbow", "wrist", "hand"), ("hip", "knee", "ankle", "foot")
    return (
        _chain(shoulders_from, "left", *arm)
        | _chain(shoulders_from, "right", *arm)
        | _chain("hip_centre", "left", *leg)
        | _chain("hip_centre", "right", *leg)
    )


_ARMS = _pairs(elbow="shoulder", wrist="elbow")
_LEGS = _pairs(hip="shoulder", knee="hip", ankle="knee")
_COCO = {"nose": "nose"} | _pairs(eye="nose", ear="eye", shoulder="nose") | _ARMS | _LEGS
_SPINE = {"hip_centre": "spine", "spine": "spine"}

BODY_13 = Layout("body-13", {"head": "head"} | _pairs(shoulder="head") | _ARMS | _LEGS, (1, 1, 1))
KINECT_20 = Layout(
    "kinect-20",
    _SPINE
    | {"shoulder_centre": "spine", "head": "shoulder_centre"}
    | _kinect_limbs("shoulder_centre"),
    (-1, 1, -1),
)
NTU_25 = Layout(
    "ntu-25",
    _SPINE
    | {"neck": "shoulder_centre", "head": "neck"}
    | _kinect_limbs("shoulder_centre")
    | {"shoulder_centre": "spine"}
    | {f"{side}_{tip}": f"{side}_hand" for side in ("left", "right") for tip in ("tip", "thumb")},
    (-1, 1, -1),
)
MEDIAPIPE_33 = Layout(
    "mediapipe-33",
    {"nose": "nose"}
    | _chain("nose", "left", "eye_inner", "eye", "eye_outer")
    | _chain("nose", "right", "eye_inner", "eye", "eye_outer")
    | _pairs(ear="eye_outer", mouth="nose", shoulder="nose")
    | _ARMS
    | _pairs(pinky="wrist", index="wrist", thumb="wrist")
    | _LEGS
    | _pairs(heel="ankle", foot="ankle"),
    (1, -1, -1),
    {"head": ("left_ear", "right_ear")},
)
COCO_17 = Layout("coco-17", _COCO, (1, -1, -1), {"head": ("nose",)})
COCO_17_2D = Layout("coco-17-2d", _COCO, (1, -1, 0), {"head": ("nose",)})

LAYOUTS = {
    layout.name: layout
    for layout in (BODY_13, KINECT_20, NTU_25, MEDIAPIPE_33, COCO_17, COCO_17_2D)
}


def layout_named(name: str) -> Layout:
    """The layout called `name`, in any letter case."""
    try:
        return LAYOUTS[name.lower()]
    except KeyError:
        raise InputError(f"unknown layout {name[:40]!r}: use one of {', '.join(LAYOUTS)}") from None


@cache
def _conversion(source: Layout, target: Layout) -> tuple[Floats, Floats]:
    mix = np.zeros((len(target.joints), len(source.joints)), np.float32)
    for row, name in zip(mix, target.joints, strict=True):
        parts = (name,) if name in source.tree else source.stand_ins.get(name)
        if parts is None:
            raise InputError(
                f"the model needs {target.name} joints, and a {source.name} source has no "
                f"{name}: use a model trained on {BODY_13.name}, such as the default one"
            )
        row[list(source.indices(*parts))] = 1 / len(parts)
    return mix, np.array([*np.multiply(source.axes, target.axes), 1], np.float32)


def convert(poses: Floats, source: Layout, target: Layout) -> Floats:
    """Finite poses (..., joints, 4) of x, y, z and confidence, in `target`'s joints and axes.

    >>> convert(np.ones((25, 4), np.float32), NTU_25, BODY_13).shape
    (13, 4)
    """
    if source is target:
        return poses
    mix, signs = _conversion(source, target)
    converted: Floats = (mix @ poses) * signs
    return converted
