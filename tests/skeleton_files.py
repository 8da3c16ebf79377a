"""Small files of every format, written from one person's known joints."""

import json

import numpy as np

from streamrec.layouts import BODY_13, KINECT_20, NTU_25
from streamrec.skeleton import Frame
from streamrec.sources.recording import Recorder

BIG_ID = 2**56 + 1

# Metres in the axes of BODY_13. The person faces the sensor from 3 m, with the left hand raised.
_LEFT = {
    "shoulder": (0.18, 0.45, -3),
    "elbow": (0.22, 0.18, -3),
    "wrist": (0.24, -0.05, -2.9),
    "hip": (0.1, -0.05, -3),
    "knee": (0.1, -0.5, -2.95),
    "ankle": (0.1, -0.9, -3),
}
PERSON = (
    {"head": (0, 0.65, -3)}
    | {f"left_{part}": place for part, place in _LEFT.items()}
    | {f"right_{part}": (-x, y, z) for part, (x, y, z) in _LEFT.items()}
    | {"left_elbow": (0.35, 0.65, -3), "left_wrist": (0.35, 0.9, -2.9)}
)
BODY = np.array([PERSON[joint] for joint in BODY_13.joints])


def pose(x=0.0, size=1.0):
    """The person as a `BODY_13` pose (13, 4), moved sideways and scaled about the hips' height."""
    joints = (BODY - (0, 0, -3)) * size + (x, 0, -3)
    return np.column_stack([joints, np.ones(13)]).astype(np.float32)


def kinect_joints(count=20, x=0.0):
    """In the sensor's own order and axes: z away, and a facing person's left at -x."""
    limbs = [
        f"{side}_{part}"
        for parts in (("shoulder", "elbow", "wrist", "wrist"), ("hip", "knee", "ankle", "ankle"))
        for side in ("left", "right")
        for part in parts
    ]
    joints = [(0, 0, -3), (0, 0.2, -3), (0, 0.45, -3), *map(PERSON.get, ["head", *limbs])]
    joints += [(0, 0.4, -3), *[PERSON["left_wrist"]] * 2, *[PERSON["right_wrist"]] * 2]
    return (np.array(joints[:count]) + np.array([x, 0, 0])) * (-1, 1, -1)


def _row(values):
    return " ".join(f"{value:.6g}" for value in np.ravel(values))


def ntu_text(frames, claimed=None):
    """Each frame maps body ids to joints (25, 3), or to (25, 4) with the tracking state."""
    lines = [str(len(frames) if claimed is None else claimed)]
    for bodies in frames:
        lines.append(str(len(bodies)))
        for body_id, joints in bodies.items():
            lines += [f"{body_id} 0 1 1 1 1 0 0.02 -0.1 2", "25"]
            for x, y, z, *state in joints:
                lines.append(
                    _row([x, y, z, 242.3, 217.9, 920.3, 557.2, 0, 0, 0, 0, *(state or [2])])
                )
    return "\n".join(lines) + "\n"


def ucla_text(frames=3):
    skeletons = [kinect_joints(x=i / 100).tolist() for i in range(frames)]
    return json.dumps({"file_name": "clip", "skeletons": skeletons, "label": 1}, indent=1) + "\n"


def utkinect_text(numbers=(190, 194, 196)):
    return "".join(f"{n}  {_row(kinect_joints(x=i / 100))}\n" for i, n in enumerate(numbers))


def kard_text(frames=3):
    arms, legs = (
        [PERSON[f"{side}_{part}"] for side in ("right", "left") for part in parts]
        for parts in (("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle"))
    )
    joints = np.array([PERSON["head"], (0, 0.45, -3), *arms, (0, 0.2, -3), *legs]) * (1, 1, -1)
    rows = [(joint + np.array([i / 100, 0, 0])) * 1000 for i in range(frames) for joint in joints]
    return "".join(f"{_row(row)}\n" for row in rows)


MIXAMO = "Hips Head {S}Shoulder {S}Arm {S}ForeArm {S}Hand {S}UpLeg {S}Leg {S}Foot"


def bvh_text(frames=3, names=MIXAMO, axes=(0, 1, 2), signs=(1, 1, 1), order="ZXY", rows=None):
    """The person as a rest pose. Columns: the root's place, then three angles for each joint.

    `names` are of the root, the head, four bones of an arm and three of a leg; ~ is a space.
    """
    root, head, *limbs = (name.replace("~", " ") for name in names.split())
    turns = " ".join(f"{axis}rotation" for axis in order)

    def vector(place):
        return _row(np.array(place)[list(axes)] * signs)

    def chain(bones, origin, tip=(0, 0, 0)):
        if not bones:
            return ["End Site", "{", f"OFFSET {vector(tip)}", "}"]
        (name, place), *rest = bones
        own = [f"JOINT {name}", "{", f"OFFSET {vector(np.subtract(place, origin))}"]
        return [*own, f"CHANNELS 3 {turns}", *chain(rest, place, tip), "}"]

    lines = ["HIERARCHY", f"ROOT {root}", "{", "OFFSET 5 5 5"]
    lines += [f"CHANNELS 6 Xposition Yposition Zposition {turns}"]
    lines += chain([(head, (0, 0.57, -3))], (0, 0, -3), tip=(0, 0.2, 0))
    for side in ("left", "right"):
        spelt = {"S": side.title(), "s": side, "L": side[0].upper(), "l": side[0]}
        places = [(0, 0.45, -3), *(PERSON[f"{side}_{part}"] for part in _LEFT)]
        bones = [(name.format(**spelt), place) for name, place in zip(limbs, places, strict=True)]
        lines += chain(bones[:4], (0, 0, -3)) + chain(bones[4:], (0, 0, -3))
    if rows is None:
        rows = [f"{vector((i / 100, 0, -3))} {_row(np.zeros(48))}" for i in range(frames)]
    lines += ["}", "MOTION", f"Frames: {len(rows)}", "Frame Time: 0.04", *rows]
    return "\n".join(lines) + "\n"


def write_recording(path, frames=3):
    with Recorder(path) as recorder:
        for i in range(frames):
            recorder.add(Frame.of(7 + i / 10, KINECT_20, kinect_joints(x=i / 100)), "cam0")
        recorder.end("cam0", "source_ended")
    return path


def _ntu_clip(frames=3):
    return ntu_text([{BIG_ID: kinect_joints(len(NTU_25.joints), i / 100)} for i in range(frames)])


TEXTS = {
    "ntu.skeleton": _ntu_clip,
    "mocap.bvh": bvh_text,
    "ucla.json": ucla_text,
    "utkinect.txt": utkinect_text,
    "kard.txt": kard_text,
}
"""By file name. In each, the person moves 1 cm toward +x in each of three frames."""
