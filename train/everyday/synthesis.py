"""More takes, for training only: puppets, one take's arms on another's body, and joined takes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from streamrec.augment import ANKLES, ELBOWS, HIPS, SHOULDERS, WRISTS, rotation
from streamrec.layouts import Floats
from streamrec.model.spec import NONE
from streamrec.recognize.window import resample
from streamrec.skeleton import SEEN

from . import gestures, postures
from .puppet import Puppet, Scripts
from .takes import ARM_ACTIONS, REPEATED, UNSURE, Span, Take

_ARMS = slice(ELBOWS.start, WRISTS.stop)
_JOIN_S = 0.3
_HANDS_FREE = {"walk", "squat", "sit_down", "stand_up"}


def with_synthetic(real: Sequence[Take], scale: int, rng: Generator) -> list[Take]:
    """The real takes, lengthened, and about 130 x `scale` made-up ones."""

    def pick[T](options: Sequence[T]) -> T:
        return options[int(rng.integers(len(options)))]

    def puppets(shares: Scripts, each: int) -> Iterator[Take]:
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
        second = pick(sessions[first.person, first.group])
        if _is_plain(first) and UNSURE not in second.labels and first.labels != second.labels:
            made += _joined(first, second, 0.45)
    # People walk up to what they do, and walk away from it.
    walks = [take for take in solid if take.spans and take.spans[0].label == "walk"]
    deeds = defaultdict(list)
    for take in solid + made:
        if take.sensor == "exact" and _is_plain(take):
            deeds[take.spans[0].label].append(take)
    # A dip in the middle of a walk is a bend. Those who squat take their stance first.
    deeds.pop("squat", None)
    for _ in range(20 * scale):
        walk, deed = pick(walks), pick(deeds[pick(sorted(deeds))])
        made += _joined(_part_of(walk, rng), deed, 0.9) + _joined(deed, _part_of(walk, rng), 0.9)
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
    period, stride = times[last] - times[first], np.pad(hips[last, 0] - hips[first, 0], (0, 1))
    parts = [slice(last), *[slice(first, last)] * 3, slice(first, None)]
    return replace(
        take,
        times=np.concatenate([times[part] + i * period for i, part in enumerate(parts)]),
        poses=np.vstack([take.poses[p] + i * stride for i, p in enumerate(parts)], dtype="f4"),
        spans=(replace(gait, end=gait.end + 4 * float(period)), Span(UNSURE, -np.inf, np.inf)),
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


def _is_plain(take: Take) -> bool:
    return bool(take.spans) and not take.labels & {UNSURE, NONE, "walk", "run"}


def _part_of(walk: Take, rng: Generator) -> Take:
    gait = walk.spans[0]
    start = rng.uniform(gait.start, max(gait.start, gait.end - 2))
    inside = (walk.times >= start) & (walk.times <= min(start + 2, gait.end))
    times = walk.times[inside]
    spans = (Span("walk", times[0], times[-1]),)
    return replace(walk, times=times, poses=walk.poses[inside], spans=spans)


def _heading(pose: Floats) -> float:
    across = pose[SHOULDERS.start] - pose[SHOULDERS.start + 1]
    return float(np.degrees(np.arctan2(-across[2], across[0])))


def _joined(first: Take, second: Take, tolerance: float) -> list[Take]:
    """One action straight after another, if the first ends about as the second begins."""
    before = first.times <= max(span.end for span in first.spans) + 0.3
    after = second.times >= min((span.start - 0.1 for span in second.spans), default=0)
    if not (before.any() and after.any()):
        return []
    end, poses = first.poses[before][-1], second.poses[after]
    if first.sensor != "video":
        poses[..., :3] @= rotation(1, _heading(end) - _heading(poses[0]))
    poses[..., :3] += (end - poses[0])[SHOULDERS, :3].mean(0)
    stands_alike = np.abs(end[ANKLES, 1].min() - poses[0, ANKLES, 1].min()) < 0.3
    if _difference(end, poses[0]) > tolerance or not stands_alike:
        return []
    delay = first.times[before][-1] + _JOIN_S - second.times[after][0]
    joined = replace(
        second,
        times=np.concatenate([first.times[before], second.times[after] + delay]),
        poses=np.concatenate([first.poses[before], poses]),
        spans=(*first.spans, *(span.moved(delay) for span in second.spans)),
    )
    return [replace(joined, group="joined") if "walk" in joined.labels else joined]
