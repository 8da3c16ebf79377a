"""Every source gives a right-handed, y-up body whose left is the person's own left."""

import numpy as np
import pytest
from skeleton_files import BODY, PERSON, kinect_joints

from streamrec.layouts import BODY_13, LAYOUTS, convert
from streamrec.run.frames import file_frames
from streamrec.skeleton import Frame
from streamrec.sources.figure import demo_frames
from streamrec.sources.files import find_files, read_motion
from streamrec.sources.solo import main_motion

LIMBS = [name for name in BODY_13.joints if name != "head"]


def in_picture(count, limbs, head):
    """Joints as an estimator numbers them, with y down and z away."""
    joints = np.ones((count, 3))
    joints[head], joints[limbs] = PERSON["head"], [PERSON[name] for name in LIMBS]
    return joints * (1, -1, -1)


COCO = in_picture(17, list(range(5, 17)), [0])
NATIVE = {
    "body-13": BODY,
    "kinect-20": kinect_joints(20),
    "ntu-25": kinect_joints(25),
    "mediapipe-33": in_picture(33, [*range(11, 17), *range(23, 29)], [0, 7, 8]),
    "coco-17": COCO,
    "coco-17-2d": COCO[:, :2],
}


def body_of(motion):
    bodies = convert(motion.poses, motion.layout, BODY_13)
    bodies = bodies[bodies[:, :, 3].any(1)]
    return {name: bodies[:, i, :3] for i, name in enumerate(BODY_13.joints)}


def forward(body):
    across = body["left_shoulder"] - body["right_shoulder"]
    up = body["left_shoulder"] + body["right_shoulder"] - body["left_hip"] - body["right_hip"]
    ahead = np.cross(across, up)
    return ahead / np.linalg.norm(ahead, axis=1, keepdims=True)


def limbs_ahead(body):
    """Knees and hands go forward. With sides swapped or an axis flipped, they seem to go back."""
    limbs = sum(
        body[f"{side}_knee"]
        - (body[f"{side}_hip"] + body[f"{side}_ankle"]) / 2
        + body[f"{side}_wrist"]
        - body[f"{side}_elbow"]
        for side in ("left", "right")
    )
    return (limbs * forward(body)).sum()


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_converts_to_the_same_body(name):
    frame = Frame.of(0, name, NATIVE[name])
    expected = BODY * (1, 1, not name.endswith("2d"))
    body = convert(frame.poses, frame.layout, BODY_13)[0, :, :3]
    np.testing.assert_allclose(body, expected, atol=1e-6)


@pytest.mark.parametrize(
    "folder", ["accad", "berkeley_mhad", "cmu", "kard/realworld", "nw_ucla", "utkinect"]
)
def test_people_in_real_files_are_upright_and_their_limbs_go_forward(data, folder):
    files = find_files([data / folder])
    bodies = [body_of(read_motion(path)) for path in files[:: len(files) // 10]]
    assert np.mean([limbs_ahead(body) > 0 for body in bodies]) >= 0.8
    assert np.median([np.median(b["head"][:, 1] - b["left_ankle"][:, 1]) for b in bodies]) > 0.8


def test_the_demo_figure_faces_the_camera_with_its_left_at_plus_x():
    joints = np.concatenate([frame.joints for frame in demo_frames()])
    body = {name: joints[:, i] for i, name in enumerate(BODY_13.joints)}
    assert limbs_ahead(body) > 0
    assert np.median(forward(body)[:, 2]) > 0.5


def test_video_and_kinect_of_one_performance_wave_the_same_hand(data):
    kinect = body_of(read_motion(data / "kard/realworld/a02_s01_e01_realworld.txt"))
    (video,) = [
        body_of(main_motion(f)) for _, f in file_frames([data / "kard/video/a02_s01_e01.mp4"])
    ]
    for body in (kinect, video):
        assert np.median(forward(body)[:, 2]) > 0.7
        assert np.ptp(body["right_wrist"][:, 1]) > 5 * np.ptp(body["left_wrist"][:, 1])
