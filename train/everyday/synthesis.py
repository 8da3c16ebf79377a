"""More takes, for training only: puppets, one take's arms on another's body, and joined takes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from streamrec.augment import ELBOWS, HIPS, SHOULDERS, WRISTS
from streamrec.layouts import Floats
from streamrec.recognize.window import resample
from streamrec.skeleton import SEEN

from . import gestures, postures
from .puppet import Puppet
from .takes import ARM_ACTIONS, REPEATED, UNSURE, Span, Take

T = TypeVar("T")
_ARMS = slice(ELBOWS.start, WRISTS.stop)
_JOIN_S = 0.2
_HANDS_FREE = {"walk", "squat", "sit_down", "stand_up"}


def with_synthetic(real: Sequence[Take], scale: int, rng: Generator) -> list[Take]:
    """The real takes, lengthened, and about 90 x `scale` made-up ones."""

    def pick(options: Sequence[T]) -> T:
        return options[rng.integers(len(options))]

    def puppets(shares: Mapping[Callable[[Puppet], None], int], each: int) -> Iterator[Take]:
        for script, share in shares.items():
            for _ in range(share * each):
                script(puppet := Puppet(rng))
                yield puppet.take(script.__name__)

    takes = [_padded(_looped(take)) for take in real]
    solid = [take for take in takes if take.sensor == "exact"]
    resting = list(puppets({postures.rest: 4}, scale))
    idle = list(puppets(gestures.IDLE, 2 * scale))
    made = [*resting, *puppets(postures.POSTURES, scale)]
    for arms in [*puppets(gestures.ACTIONS, 2 * scale), *idle]:
        made.append(arms if rng.random() < 0.3 else _grafted(arms, pick(resting), keep=arms))
    # Real arm actions by someone seated, and real leg actions by someone with their hands full.
    acting = [take for take in solid if take.labels and take.labels <= set(ARM_ACTIONS)]
    moving = [take for take in solid if take.labels & _HANDS_FREE]
    moving = [take for take in moving if "jumping_jacks" not in take.labels]
    for _ in range(6 * scale):
        arms, body = pick(acting), pick(moving)
        made.append(replace(_grafted(arms, pick(resting), keep=arms), group="seated"))
        made.append(replace(_grafted(pick(idle), body, keep=body), group="busy-hands"))
    sessions = defaultdict(list)
    for take in takes:
        sessions[take.person, take.group].append(take)
    for _ in range(30 * scale):
        first = pick(takes)
        made += _joined(first, pick(sessions[first.person, first.group]))
    return takes + made


def _chest_axes(points: Floats) -> Floats:
    across = points[:, SHOULDERS.start] - points[:, SHOULDERS.start + 1]
    up = points[:, SHOULDERS].mean(1) - points[:, HIPS].mean(1)
    forward = np.cross(across, up)
    axes = np.stack([across, np.cross(forward, across), forward], 1)
    unit: Floats = axes / np.linalg.norm(axes, axis=-1, keepdims=True)
    return unit


def _grafted(arms: Take, body: Take, keep: Take) -> Take:
    """One take's arms on the other's body, with the times and spans of `keep`."""

    def fitted(take: Take) -> Floats:
        length = take.times[-1] - take.times[0]
        to_and_fro = length - np.abs((keep.times - keep.times[0]) % (2 * length) - length)
        return resample(take.times, take.poses, take.times[0] + to_and_fro)

    donor, poses = fitted(arms)[..., :3], fitted(body)
    turn = _chest_axes(donor).transpose(0, 2, 1) @ _chest_axes(poses[..., :3])
    limbs = donor[:, _ARMS] - np.tile(donor[:, SHOULDERS], (2, 1))
    poses[:, _ARMS, :3] = np.tile(poses[:, SHOULDERS, :3], (2, 1)) + limbs @ turn
    return replace(keep, poses=poses)


def _looped(take: Take) -> Take:
    """Repeats a stride. Most runs are filmed for less than one window."""
    gaits = [span for span in take.spans if span.label in ("run", "walk")]
    if take.sensor != "exact" or len(gaits) != 1 or gaits[0].end - gaits[0].start > 3:
        return take
    gait, times = gaits[0], take.times
    hips = take.points[:, HIPS].mean(1, keepdims=True) * np.array([1, 0, 1], np.float32)
    shapes = take.points - hips
    unlike = np.linalg.norm(shapes[:, None] - shapes, axis=-1).mean(-1)
    inside = (times >= gait.start) & (times <= gait.end)
    unlike[~(inside[:, None] & inside & (times - times[:, None] > 0.5))] = np.inf
    first, last = np.unravel_index(unlike.argmin(), unlike.shape)
    if unlike[first, last] > 0.1:
        return take
    period, stride = times[last] - times[first], np.append(hips[last] - hips[first], 0)
    parts = [slice(last), *[slice(first, last)] * 3, slice(first, None)]
    return replace(
        take,
        times=np.concatenate([times[part] + i * period for i, part in enumerate(parts)]),
        poses=np.vstack([take.poses[p] + i * stride for i, p in enumerate(parts)], dtype="f4"),
        spans=(replace(gait, end=gait.end + 4 * period), Span(UNSURE, -np.inf, np.inf)),
    )


def _difference(first: Floats, second: Floats) -> float:
    """How far apart two poses are, in the picture."""
    seen = np.minimum(first[:, 3], second[:, 3]) >= SEEN
    return float(np.linalg.norm((first - second)[seen, :2], axis=-1).max(initial=0))


def _padded(take: Take) -> Take:
    """Holds the first and the last pose, if at rest: a stream has a before and an after."""
    times, poses = take.times, take.poses
    if len(times) < 6:
        return take
    ongoing = [span for span in take.spans if span.label in REPEATED]
    if _difference(poses[0], poses[3]) < 0.15:
        times = np.concatenate([times[0] + np.arange(-2, 0, 0.5), times])
        poses = np.concatenate([poses[[0] * 4], poses])
    if _difference(poses[-1], poses[-4]) < 0.15 and all(s.end < times[-2] for s in ongoing):
        times = np.concatenate([times, times[-1] + np.arange(0.5, 2, 0.5)])
        poses = np.concatenate([poses, poses[[-1] * 3]])
    return replace(take, times=times, poses=poses)


def _joined(first: Take, second: Take) -> list[Take]:
    """One action straight after another, if the first ends as the second begins."""
    if not first.spans or UNSURE in first.labels | second.labels or first.labels & second.labels:
        return []
    before = first.times <= max(span.end for span in first.spans) + 0.4
    after = second.times >= min((span.start - 0.2 for span in second.spans), default=0)
    if not (before.any() and after.any()):
        return []
    end, start = first.poses[before][-1], second.poses[after][0]
    shift = (end - start)[SHOULDERS].mean(0) * np.array([1, 1, 1, 0], np.float32)
    if _difference(end, start + shift) > 0.45:
        return []
    delay = first.times[before][-1] + _JOIN_S - second.times[after][0]
    joined = replace(
        second,
        times=np.concatenate([first.times[before], second.times[after] + delay]),
        poses=np.concatenate([first.poses[before], second.poses[after] + shift]),
        spans=(*first.spans, *(span.moved(delay) for span in second.spans)),
    )
    return [joined]
