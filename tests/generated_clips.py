"""Small data sets in the formats of NW-UCLA and NTU. In class k, limb k swings."""

import json

import numpy as np
import skeleton_files

TINY = (
    "input.frames=8",
    "network.width=8",
    "network.blocks=3",
    "stt.width=8",
    "stt.layers=1",
    "stt.stride=4",
    "data.repeats=1",
    "optimizer.batch=8",
    "optimizer.epochs=2",
    "machine.threads=1",
    "machine.device=cpu",
    "machine.precision=fp32",
)
"""Overrides that make any recipe take a moment."""


def swinging(limb_end, joints, frames=20, seed=0, at=0.0):
    """(frames, joints, 3): an upright body three metres away."""
    body = np.random.default_rng(0).uniform(-1, 1, (joints, 3)) * (0.25, 0.8, 0.1) + (at, 0, 3)
    rng = np.random.default_rng(seed)
    clip = body + rng.normal(0, 0.005, (frames, joints, 3))
    swing = np.sin(np.linspace(0, 2 * np.pi, frames) + rng.uniform(0, 1))
    clip[:, limb_end - 3 : limb_end + 1, 1] += 0.4 * swing[:, None]
    return clip


def write_ucla(folder, actions=(1, 2, 3), subjects=4):
    folder.mkdir(parents=True, exist_ok=True)
    for number, (action, subject, view) in enumerate(np.ndindex(len(actions), subjects, 3)):
        clip = swinging(7 + 4 * action, 20, 16 + subject, number)
        name = f"a{actions[action]:02}_s{subject + 1:02}_e00_v{view + 1:02}"
        content = {"file_name": name, "skeletons": clip.tolist(), "label": action + 1}
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


def ntu_text(bodies):
    """`bodies` maps each id to (its first frame, its clip)."""
    count = max((first + len(clip) for first, clip in bodies.values()), default=3)
    frames = [{} for _ in range(count)]
    for body, (first, clip) in bodies.items():
        for frame, pose in enumerate(clip, first):
            frames[frame][body] = pose
    return skeleton_files.ntu_text(frames)


def ntu_files(performers=(1, 2, 3)):
    """Text by file name: `wave` (23) is one person, and `hug` (55) two."""
    files = {}
    for seed, (performer, camera, pair) in enumerate(np.ndindex(len(performers), 3, 2)):
        bodies = {2**56 + 1: (0, swinging(7, 25, 30, seed))}
        if pair:
            bodies[2**56 + 2] = (0, swinging(11, 25, 30, seed, at=1.0))
        name = f"S001C{camera + 1:03}P{performers[performer]:03}R001A{55 if pair else 23:03}"
        files[f"{name}.skeleton"] = ntu_text(bodies)
    return files


def write_files(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, newline="")
    return folder
