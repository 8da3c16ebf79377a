import io
import itertools

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from skeleton_files import BODY, MIXAMO, bvh_text

from streamrec.errors import InputError
from streamrec.layouts import BODY_13
from streamrec.sources.bvh import read_bvh
from streamrec.sources.text import Lines

RIGS = {
    "mixamo": " ".join(f"mixamorig:{name}" for name in MIXAMO.split()),
    "biovision": "Hips Head {S}Collar {S}Shoulder {S}Elbow {S}Wrist {S}Hip {S}Knee {S}Ankle",
    "biovision 2": "Hips Head {S}Collar {S}UpArm {S}LowArm {S}Hand {S}UpLeg {S}LowLeg {S}Foot",
    "unreal": "pelvis head clavicle_{l} upperarm_{l} lowerarm_{l} hand_{l} thigh_{l} calf_{l} "
    "foot_{l}",
    "daz": "hip head {l}Collar {l}Shldr {l}ForeArm {l}Hand {l}Thigh {l}Shin {l}Foot",
    "genesis": "hip head {l}Collar {l}ShldrBend {l}ForearmBend {l}Hand {l}ThighBend "
    "{l}Shin {l}Foot",
    "biped": "Bip01 Bip01~Head Bip01~{L}~Clavicle Bip01~{L}~UpperArm Bip01~{L}~Forearm "
    "Bip01~{L}~Hand Bip01~{L}~Thigh Bip01~{L}~Calf Bip01~{L}~Foot",
    "blender": "hips head shoulder.{L} upper_arm.{L} forearm.{L} hand.{L} thigh.{L} shin.{L} "
    "foot.{L}",
    "smpl": "pelvis head {s}_collar {s}_shoulder {s}_elbow {s}_wrist {s}_hip {s}_knee {s}_ankle",
    "vrm": "J_Bip_C_Hips J_Bip_C_Head J_Bip_{L}_Shoulder J_Bip_{L}_UpperArm J_Bip_{L}_LowerArm "
    "J_Bip_{L}_Hand J_Bip_{L}_UpperLeg J_Bip_{L}_LowerLeg J_Bip_{L}_Foot",
    "mocopi": "root head {l}_shoulder {l}_up_arm {l}_low_arm {l}_hand {l}_up_leg {l}_low_leg "
    "{l}_foot",
}


def joints_of(text):
    return np.array([f.joints[0] for f in read_bvh(Lines(io.BytesIO(text.encode()), "take"))])


@pytest.mark.parametrize("rig", RIGS)
def test_the_usual_rigs_give_the_same_body(rig):
    np.testing.assert_allclose(joints_of(bvh_text(names=RIGS[rig]))[0], BODY, atol=1e-5)


def test_z_up_is_turned_to_y_up_without_swapping_sides():
    joints = joints_of(bvh_text(axes=(0, 2, 1), signs=(1, -1, 1)))
    np.testing.assert_allclose(joints[0], BODY, atol=1e-5)


def test_someone_lying_along_z_is_not_stood_up():
    (joints,) = joints_of(bvh_text(rows=["0 0 -3 0 90 0" + " 0" * 45]))
    assert joints[0] == pytest.approx([0, 0, -3 + 0.65], abs=1e-5)


@pytest.mark.parametrize("order", ["".join(axes) for axes in itertools.permutations("XYZ")])
def test_rotations_compose_in_the_order_of_the_channels(order):
    angles = np.random.default_rng(0).uniform(-170, 170, (16, 3))
    (joints,) = joints_of(bvh_text(order=order, rows=["1 2 3 " + " ".join(map(str, angles.flat))]))
    root, collar, upper, lower = (Rotation.from_euler(order, angles[i], True) for i in (0, 2, 3, 4))
    shoulder, elbow, wrist = BODY[
        list(BODY_13.indices("left_shoulder", "left_elbow", "left_wrist"))
    ]
    expected = (
        np.array([1, 2, 3])
        + root.apply([0, 0.45, 0])
        + (root * collar).apply(shoulder - (0, 0.45, -3))
        + (root * collar * upper).apply(elbow - shoulder)
        + (root * collar * upper * lower).apply(wrist - elbow)
    )
    assert joints[BODY_13.joints.index("left_wrist")] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("written", "rise"), [("0 0.57 0", 0), ("0 0 0", 0), ("0 0.67 0", 0.1)])
def test_position_channels_of_inner_bones(written, rise):
    text = bvh_text(rows=[f"0 0 -3 0 0 0 {written}" + " 0" * 45])
    (joints,) = joints_of(text.replace("CHANNELS 3", "CHANNELS 6 Xposition Yposition Zposition", 1))
    assert joints[0] == pytest.approx([0, 0.65 + rise, -3], abs=1e-5)


def test_the_header_may_be_laid_out_and_cased_freely():
    text = bvh_text().replace("\n{\n", "{ ").replace("Frames: ", "Frames:").lower()
    np.testing.assert_allclose(joints_of(text)[0], BODY, atol=1e-5)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("LeftLeg", "Bone7", "no joint has a known name for the left knee"),
        ("Frames: 3", "Frames: 1000000000000", "the file ends after 3 frames"),
        ("Time: 0.04", "Time: 0", "expected the frame time"),
        ("Time: 0.04", "Time: 30", "expected the frame time"),
        ("Xposition", "Wposition", "line 5: expected a channel"),
        ("CHANNELS 6", "CHANNELS 999999999", "line 5: expected the channel count"),
        ("OFFSET 5 5 5", "OFFSET 5 nan 5", "line 4: expected an offset"),
        ("}\nMOTION", "MOTION", "does not belong here"),
        ("OFFSET 5 5 5", "JOINT a {\n" * 5000, "more joints than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_errors_name_the_cause(old, new, message):
    with pytest.raises(InputError, match=message):
        joints_of(bvh_text().replace(old, new, 1))
