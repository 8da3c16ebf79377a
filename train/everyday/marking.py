"""Finds when an action happens in a take that is known to hold it. These spans are model-labelled.

The rules need true 3D joints, with y up. Lengths are in torso lengths.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from streamrec.augment import ANKLES, HEAD, HIPS, SHOULDERS, WRISTS
from streamrec.layouts import Floats

from .takes import UNSURE, Span, Take

Mask = NDArray[np.bool_]


def stretches(take: Take, mask: Mask, join_s: float = 0) -> list[tuple[float, float]]:
    """The start and end of each run of true frames, joined across short gaps."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    found: list[tuple[float, float]] = []
    for start, end in zip(take.times[edges[::2]], take.times[edges[1::2] - 1], strict=True):
        if found and start - found[-1][1] <= join_s:
            start = found.pop()[0]
        found.append((float(start), float(end)))
    return found


def _smooth(take: Take, signal: Floats, seconds: float) -> Floats:
    frames = seconds * len(take.times) / take.times[-1]
    smooth: Floats = gaussian_filter1d(signal, frames, axis=0, mode="nearest")
    return smooth


def _speed(take: Take, points: Floats, seconds: float) -> Floats:
    velocity: Floats = np.gradient(points, take.times, axis=0)
    return _smooth(take, np.linalg.norm(velocity, axis=-1), seconds)


def _travel(take: Take) -> Floats:
    return _speed(take, _smooth(take, take.points[:, HIPS, ::2].mean(1), 0.05), 0.12)


def _head_drop(take: Take) -> Floats:
    height = _smooth(take, take.points[:, HEAD, 1], 0.05)
    drop: Floats = np.percentile(height, 85) - height
    return drop


def _feet(take: Take) -> Floats:
    """The height of the lower and the higher ankle above the floor."""
    heights = np.sort(take.points[:, ANKLES, 1])
    feet: Floats = heights - np.percentile(heights[:, 0], 20)
    return feet


def _peaks(take: Take, signal: Floats, low: float, high: float) -> Iterator[Span]:
    """Stretches above `low` that reach `high`. Each is known once it is near its top."""
    for start, end in stretches(take, signal > low):
        inside = signal * ((take.times >= start) & (take.times <= end))
        if inside.max() >= high:
            yield Span("", start, end, float(take.times[np.argmax(inside > 0.93 * inside.max())]))


def _only_action(take: Take, part: slice, origin: slice | None) -> list[Span]:
    """From when a part leaves its rest until it is on its way back."""
    points = take.points[:, part] - (0 if origin is None else take.points[:, origin])
    points = _smooth(take, points, 0.04)
    away = np.linalg.norm(points - points[[0, -1], None], axis=-1).max(-1)
    since, until = away / np.percentile(away, 97, axis=1, keepdims=True)
    return [Span("", float(take.times[since > 0.2][0]), float(take.times[until > 0.4][-1]))]


def _seat_changes(take: Take, direction: int) -> list[Span]:
    hips = _smooth(take, take.points[:, HIPS, 1].mean(1), 0.1)
    rising = direction * np.gradient(hips, take.times) / np.ptp(hips)
    return [
        Span("", start, end)
        for start, end in stretches(take, rising > 0.2, 0.2)
        if np.ptp(np.interp([start, end], take.times, hips)) > 0.5 * np.ptp(hips)
    ]


def _gait(take: Take, slowest: float, fastest: float, join_s: float) -> list[Span]:
    speed = _travel(take)
    moving = (speed > slowest) & (speed < fastest) & (_head_drop(take) < 0.5)
    return [Span("", a, b) for a, b in stretches(take, moving, join_s) if b - a > 0.6]


def _jumps(take: Take) -> list[Span]:
    hips = take.points[:, HIPS, 1].mean(1)
    flying = (_feet(take)[:, 0] > 0.12) & (hips > np.median(hips) + 0.1)
    return [Span("", a - 0.3, b + 0.25, a + 0.15) for a, b in stretches(take, flying, 0.8)]


def _bouncing(take: Take) -> list[Span]:
    speed = _speed(take, take.points[:, HIPS, 1], 0.05)
    return [Span("", a, b - 0.2) for a, b in stretches(take, speed > 0.35 * speed.max(), 1.5)]


def _punches(take: Take) -> list[Span]:
    arms = take.points[:, WRISTS] - take.points[:, SHOULDERS]
    speed = _speed(take, arms, 0.03).max(1)
    fast = speed > max(0.6 * np.percentile(speed, 98), 2)
    return [Span("", a - 0.1, b + 0.1, a + 0.15) for a, b in stretches(take, fast, 0.9)]


def _kicks(take: Take) -> list[Span]:
    lift = np.ptp(_smooth(take, take.points[:, ANKLES, 1], 0.03), axis=1)
    return list(_peaks(take, lift / lift.max(), 0.15, 0.6))


def _dips(take: Take, later_s: float) -> list[Span]:
    drop = _head_drop(take)
    dips = _peaks(take, drop / drop.max(), 0.12, 0.6)
    return [Span("", d.start, d.end, (d.known or 0) + later_s) for d in dips]


_arms = partial(_only_action, part=WRISTS, origin=SHOULDERS)
_RULES: dict[str, Callable[[Take], list[Span]]] = {
    "wave": _arms,
    "clap": _arms,
    "throw": _arms,
    "jumping_jacks": _arms,
    "punch": _punches,
    "punch.only": _arms,
    "kick": _kicks,
    "jump": _jumps,
    "jump.only": _bouncing,
    "bend": partial(_dips, later_s=0),
    # Until it turns round, a squat looks like sitting down.
    "squat": partial(_dips, later_s=0.3),
    "sit_down": partial(_seat_changes, direction=-1),
    "stand_up": partial(_seat_changes, direction=1),
    "walk": partial(_gait, slowest=0.6, fastest=9, join_s=0.6),
    "walk.slow": partial(_gait, slowest=0.35, fastest=9, join_s=2),
    "walk.not_running": partial(_gait, slowest=0.6, fastest=3.2, join_s=0),
    "run": partial(_gait, slowest=2.2, fastest=99, join_s=0.5),
    "run.not_walking": partial(_gait, slowest=4.2, fastest=99, join_s=0),
}


def find(take: Take, rule: str) -> list[Span]:
    """A rule is a label, or a label and a variant, as in `walk.slow`."""
    label = rule.partition(".")[0]
    return [Span(label, span.start, span.end, span.known) for span in _RULES[rule](take)]


def at_its_height(take: Take, span: Span) -> Span:
    """Narrows a punch or kick that was marked with its wind-up and recovery to the blow."""
    if span.label == "kick":
        reach = np.ptp(take.points[:, ANKLES, 1], axis=1)
    else:
        arms = take.points[:, WRISTS, ::2] - take.points[:, SHOULDERS, ::2]
        reach = np.linalg.norm(arms, axis=-1).max(1)
    inside = (take.times >= span.start) & (take.times <= span.end)
    top = float(take.times[np.argmax(_smooth(take, reach, 0.06) * inside)])
    return Span(span.label, top - 0.4, top + 0.25, top)


def doubts(take: Take) -> list[Span]:
    """Where someone travels, stoops, leaves the floor or lifts a foot high: perhaps an action."""
    low, high = _feet(take).T
    doubtful = (_travel(take) > 1) | (_head_drop(take) > 0.8) | (low > 0.15) | (high > 0.8)
    return [Span(UNSURE, start, end) for start, end in stretches(take, doubtful, 0.3)]
