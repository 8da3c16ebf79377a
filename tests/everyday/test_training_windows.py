from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamrec.augment import ANKLES, ELBOWS, HEAD, KNEES, WRISTS, hide, refilm, rotation
from streamrec.model.spec import InputSpec
from streamrec.recognize.features import torso_length
from streamrec.sources.files import read_motion
from streamrec.train.everyday import gestures, postures
from streamrec.train.everyday.breakdowns import garbled, merged, snapped
from streamrec.train.everyday.marking import find
from streamrec.train.everyday.puppet import Puppet, reach
from streamrec.train.everyday.sets import marked
from streamrec.train.everyday.takes import LABELS, UNSURE, Span, Take
from streamrec.train.everyday.windows import StreamWindows, moments

SCRIPTS = [*gestures.ACTIONS, *gestures.IDLE, *postures.POSTURES, postures.rest]
seeds = st.integers(0, 10_000)


def performed(script, seed=0):
    script(puppet := Puppet(np.random.default_rng(seed)))
    return puppet.take(script.__name__)


@given(st.sampled_from(SCRIPTS), seeds)
def test_every_puppet_has_a_human_size_and_spans_within_its_take(script, seed):
    take = performed(script, seed)
    assert torso_length(take.poses) == pytest.approx(1, abs=0.15)
    assert all(0 <= span.start < span.end <= take.times[-1] + 0.1 for span in take.spans)


@given(seeds)
def test_a_puppet_that_falls_ends_with_its_head_low(seed):
    heads = performed(postures.fall, seed).points[:, HEAD, 1]
    assert heads[0] > 1.7
    assert heads[-1] < 0.75 * heads[0]


def test_reach_puts_the_wrist_where_it_is_asked_to():
    upper, fore = reach((0.1, -0.3, 0.6))
    assert 0.56 * upper + 0.5 * fore == pytest.approx((0.1, -0.3, 0.6), abs=1e-3)


@pytest.mark.parametrize(
    ("script", "label"),
    [(postures.bend, "bend"), (postures.sit_and_stand, "sit_down"), (gestures.clap, "clap")],
)
def test_the_rules_find_an_action_where_it_was_performed(script, label):
    take = performed(script, 3)
    (found,), true = find(take, label), take.spans[0]
    assert found.start == pytest.approx(true.start, abs=0.5)
    assert found.end == pytest.approx(true.end, abs=0.6)


@pytest.mark.parametrize(
    ("name", "label"),
    [("E3_CrossLeft", "punch"), ("E9_BodyHookLeft", "punch"), ("G5_BackKick", "kick")],
)
def test_a_take_is_marked_by_its_series_and_not_by_its_first_letter(data, name, label):
    path = Path(data, "accad", "Male2_bvh", f"Male2_{name}.bvh")
    take = marked("accad", Take.of(path.stem, "accad", "p", "exact", read_motion(path)))
    assert take.labels - {UNSURE} == {label}


def test_a_window_is_labelled_by_what_happens_at_its_end():
    take = performed(postures.rest).marked(Span("wave", 2, 4), Span(UNSURE, 6, 7))
    ends, targets, _ = moments(take)

    def label_at(t):
        near = np.abs(ends - t) < 0.04
        return LABELS[targets[near][0]] if near.any() else None

    said = [label_at(t) for t in (1, 2.2, 2.45, 3, 4.2, 5, 6.5)]
    assert said == ["none", "none", None, "wave", None, "none", None]


def test_batches_are_finite_repeatable_and_about_half_none():
    takes = [performed(script, seed) for script in SCRIPTS for seed in range(2)]
    samples = StreamWindows(takes, InputSpec(), 512)
    windows, targets = samples.batch(np.arange(512), None)
    assert windows.shape == (512, 1, 32, 13, 4)
    assert np.isfinite(windows).all()
    assert np.array_equal(windows, samples.batch(np.arange(512), None)[0])
    assert 0.4 < (targets == 0).mean() < 0.7


def test_no_action_is_taught_from_a_body_that_is_out_of_the_picture():
    takes = [performed(postures.fall, seed) for seed in range(10)]
    windows, targets, _ = StreamWindows(takes, InputSpec(), 1).draw(2000, np.random.default_rng(0))
    joints_seen = (windows[targets == LABELS.index("fall"), 0, -1, :, 3] > 0).sum(-1)
    assert (joints_seen < 3).mean() < 0.03


def test_garbling_changes_only_the_frames_that_it_is_asked_to():
    windows = performed(postures.squat).poses[None, :32]
    amount = np.repeat(np.float32([[0, 1]]), 16, 1)
    moved = np.abs(garbled(windows, amount, np.random.default_rng(0)) - windows).max((0, 2, 3))
    assert moved[:16].max() < 1e-5 < 0.2 < moved[16:].min()


@given(seeds)
def test_snapping_moves_only_the_limb_asked_for_and_keeps_its_bones(seed):
    windows = np.repeat(performed(postures.rest).poses[None, :32], 8, 0)
    left_arm = np.tile(np.float32([0.8, 0, 0, 0]), (8, 1))
    out = snapped(windows, left_arm, np.random.default_rng(seed))
    moved = np.abs(out - windows).max((0, 1, 3)) > 0.01
    assert np.flatnonzero(moved).tolist() == [ELBOWS.start, WRISTS.start]
    before, after = (
        np.linalg.norm((w[:, :, WRISTS] - w[:, :, ELBOWS])[..., :3], axis=-1)
        for w in (windows, out)
    )
    assert after == pytest.approx(before, abs=1e-3)


@given(seeds)
def test_arms_merge_from_the_side_and_not_from_the_front(seed):
    front = performed(gestures.wave_widely, 1).poses[None, 60:92]
    front[:, :, [ELBOWS.start, WRISTS.start], 1] -= 0.5
    side = np.concatenate([front[..., :3] @ rotation(1, 90), front[..., 3:]], -1)
    assert np.array_equal(merged(front, np.random.default_rng(seed)), front)
    before, after = (
        np.abs(np.diff(w[:, :, WRISTS, 1])).mean()
        for w in (side, merged(side, np.random.default_rng(seed)))
    )
    assert after < 0.55 * before


@given(seeds, st.floats(1e-2, 1e3))
def test_refilming_does_not_depend_on_the_unit(seed, unit):
    windows = performed(postures.squat).poses[None, 60:124:2]
    scaled = windows * np.array([unit, unit, unit, 1], np.float32)
    first, second = (refilm(w, np.random.default_rng(seed), 180, 1) for w in (windows, scaled))
    assert second == pytest.approx(first, abs=0.02)


def test_hiding_cuts_off_ankles_more_often_than_knees_and_seldom_the_head():
    windows = np.repeat(performed(gestures.wave).poses[None, :32], 500, 0)
    seen = hide(windows, np.random.default_rng(0))[..., 3].mean((0, 1))
    assert seen[ANKLES].mean() < seen[KNEES].mean() < seen[WRISTS].mean() < seen[HEAD]
