"""NTU files to measure with, made from the demo's figure."""

from itertools import cycle, islice
from pathlib import Path

import numpy as np

from streamrec.layouts import BODY_13, NTU_25
from streamrec.sources.figure import demo_frames

USUAL_FRAMES = 100
"""About as many as an NTU clip has."""
_BETWEEN = {
    "hip_centre": ("left_hip", "right_hip"),
    "spine": ("left_hip", "right_hip", "left_shoulder", "right_shoulder"),
    "shoulder_centre": ("left_shoulder", "right_shoulder"),
    "neck": ("head", "left_shoulder", "right_shoulder"),
}
_BODY_FIELDS = "0 1 1 1 1 0 0.02764709 0.05745083 2"
_SPACING_M = 1.5


def _sources(joint: str) -> tuple[str, ...]:
    if joint in BODY_13.joints:
        return (joint,)
    return _BETWEEN.get(joint) or _sources(NTU_25.tree[joint])


def write_ntu(path: Path, frames: int, people: int = 1) -> Path:
    """People in a row. Every column is filled, to as many digits as in the real files."""
    mix = np.array([[name in _sources(j) for name in BODY_13.joints] for j in NTU_25.joints])
    figure = np.array([frame.joints[0] for frame in demo_frames()])
    joints = mix / mix.sum(1, keepdims=True) @ figure * NTU_25.axes + (0, 0, 3)
    random = np.random.default_rng(0)
    row = "%.7g " * 11 + "2\n"
    with path.open("w") as file:
        file.write(f"{frames}\n")
        for pose in islice(cycle(joints), frames):
            file.write(f"{people}\n")
            for person in range(people):
                place = random.normal(pose + np.array([person * _SPACING_M, 0, 0]), 0.003)
                table = np.c_[
                    place, random.uniform(0, 512, (25, 4)), random.uniform(-1, 1, (25, 4))
                ]
                file.write(f"{72057594037931101 + person} {_BODY_FIELDS}\n25\n")
                file.write((row * 25) % tuple(table.flat))
    return path
