"""The shipped model, on motion that it never trained on."""

import numpy as np
import pytest

from streamrec.layouts import BODY_13, convert
from streamrec.model.file import load_model
from streamrec.recognize.recognizer import Recognizer
from streamrec.skeleton import Motion
from streamrec.sources.files import read_motion
from streamrec.train.datasets.filmed import filmed
from streamrec.train.everyday.takes import ARM_ACTIONS, LABELS
from streamrec.train.streams.development import Development
from streamrec.train.streams.scoring import frames_of, play


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer()


def said(recognizer, motion):
    return [event.label for event in play(recognizer, "s", frames_of(motion)).starts]


def test_it_has_the_documented_labels_and_a_rule_for_each_action():
    spec = load_model().spec
    assert spec.labels == LABELS
    assert {label for label, rule in spec.events.items() if not rule.needs_legs} == {*ARM_ACTIONS}
    assert set(spec.events) == set(LABELS[1:])


@pytest.mark.parametrize(
    ("action", "label"),
    [(1, "jump"), (2, "jumping_jacks"), (4, "punch"), (6, "wave"), (7, "clap"), (10, "sit_down")],
)
def test_motion_capture_of_a_person_left_out(recognizer, data, action, label):
    path = min(data.glob(f"berkeley_mhad/skl_s12_a{action:02}_*.bvh"))
    assert said(recognizer, read_motion(path)) == [label]


@pytest.mark.parametrize(("clip", "label"), [("a02_s07_e01", "wave"), ("a13_s07_e01", "clap")])
def test_a_video_cut_off_at_the_waist(recognizer, data, clip, label):
    assert said(recognizer, filmed(data / "kard" / "video" / f"{clip}.mp4", "waist")) == [label]


def test_hidden_legs_rule_out_the_actions_that_need_them(recognizer, data):
    motion = read_motion(data / "kard" / "realworld" / "a17_s07_e01_realworld.txt")
    assert said(recognizer, motion) == ["sit_down"]
    motion.poses[:, 7:] = 0
    assert said(recognizer, motion) == []


def test_a_seated_person_with_real_jitter_raises_nothing(recognizer, data):
    motion = filmed(data / "kard" / "video" / "a17_s07_e02.mp4")
    seated = convert(motion.poses[-10:], motion.layout, BODY_13)
    poses = seated[np.random.default_rng(0).integers(10, size=900)]
    assert said(recognizer, Motion(np.arange(900) / 15, BODY_13, poses)) == []


def test_untrimmed_kinect_streams(recognizer, data):
    assert Development(recognizer, data).utkinect()["f1"] > 0.8
