"""The classes and the four splits of NTU RGB+D 60 and 120."""

import re
from dataclasses import dataclass
from typing import Literal

SplitName = Literal["ntu60-xsub", "ntu60-xview", "ntu120-xsub", "ntu120-xset"]

NAME = re.compile(r"S(\d{3})C(\d{3})P(\d{3})R\d{3}A(\d{3})", re.IGNORECASE)
"""Setup, camera, performer and action."""
_SETUP, _CAMERA, _PERFORMER, _ACTION = 1, 2, 3, 4

_LABELS = """
drink eat brush_teeth brush_hair drop pick_up throw sit_down stand_up clap
read write tear_paper put_on_jacket take_off_jacket put_on_shoe take_off_shoe put_on_glasses
take_off_glasses put_on_hat
take_off_hat cheer wave kick_something reach_into_pocket hop jump phone_call play_with_phone type
point take_selfie check_watch rub_hands bow shake_head wipe_face salute palms_together cross_hands
sneeze_or_cough stagger fall touch_head touch_chest touch_back touch_neck vomit fan_self
punch_other
kick_other push_other pat_on_back point_at_other hug give_object touch_pocket shake_hands
walk_toward walk_apart
put_on_headphones take_off_headphones shoot_basket bounce_ball swing_tennis_bat juggle_ball hush
flick_hair thumb_up thumb_down
ok_sign victory_sign staple_book count_money cut_nails cut_paper snap_fingers open_bottle sniff
squat
toss_coin fold_paper ball_up_paper play_magic_cube cream_on_face cream_on_hand put_on_bag
take_off_bag put_into_bag take_out_of_bag
open_box move_heavy_object shake_fist throw_up_hat hands_up cross_arms arm_circles arm_swings
run_on_spot butt_kicks
cross_toe_touch side_kick yawn stretch blow_nose hit_with_object wield_knife knock_over
grab_from_other shoot_gun
step_on_foot high_five toast carry_together photograph_other follow whisper exchange_things
support_other rock_paper_scissors
"""
_TRAINING_PERFORMERS = {
    *(1, 2, 4, 5, 8, 9, 13, 14, 15, 16, 17, 18, 19, 25, 27, 28, 31, 34, 35, 38, 45, 46, 47, 49, 50),
    *(52, 53, 54, 55, 56, 57, 58, 59, 70, 74, 78, 80, 81, 82, 83, 84, 85, 86, 89, 91, 92, 93, 94),
    *(95, 97, 98, 100, 103),
}


@dataclass(frozen=True)
class Benchmark:
    classes: int
    npz: str
    """The usual name of this split's prepared file."""
    counts: tuple[int, int]
    """Training and test clips, without those that the authors list as bad."""
    field: int
    training: set[int]
    """The values of that field of a name which mark a training clip."""

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(_LABELS.split()[: self.classes])

    def trains(self, name: str) -> bool:
        return _number(name, self.field) in self.training


BENCHMARKS: dict[SplitName, Benchmark] = {
    "ntu60-xsub": Benchmark(60, "NTU60_CS", (40_091, 16_487), _PERFORMER, _TRAINING_PERFORMERS),
    "ntu60-xview": Benchmark(60, "NTU60_CV", (37_646, 18_932), _CAMERA, {2, 3}),
    "ntu120-xsub": Benchmark(
        120, "NTU120_CSub", (63_026, 50_919), _PERFORMER, _TRAINING_PERFORMERS
    ),
    "ntu120-xset": Benchmark(120, "NTU120_CSet", (54_468, 59_477), _SETUP, set(range(2, 33, 2))),
}


def class_of(name: str) -> int:
    return _number(name, _ACTION) - 1


def _number(name: str, field: int) -> int:
    match = NAME.fullmatch(name)
    assert match
    return int(match[field])
