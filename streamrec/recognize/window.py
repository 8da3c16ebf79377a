"""One person's recent poses, and windows resampled from them by time."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from streamrec.layouts import Floats
from streamrec.model.spec import InputSpec
from streamrec.skeleton import SEEN, Seconds

_MAX_GAP_S = 0.6
"""A longer gap between two poses is left empty, not bridged."""
_NEAR_S = 0.04
_MAX_RATE = 125
"""Poses kept a second. More adds nothing, and memory must not depend on the source."""

_Neighbours = tuple[Seconds, Seconds, Floats, Floats]
"""For each moment: the time since one pose and until the next, and those two poses."""


@cache
def window_offsets(spec: InputSpec) -> Seconds:
    """The times of a window's frames, counted from its newest."""
    return np.linspace(-spec.seconds, 0, spec.frames)


def resample(times: Seconds, poses: Floats, at: Seconds) -> Floats:
    """Poses (frames, joints, 4) at the moments `at`, of any shape: (*at.shape, joints, 4).

    Where there was no pose, confidence is 0. A seen joint is never blended with a guessed one.
    """
    return _blended(*_neighbours(times, poses, at))


def _neighbours(times: Seconds, poses: Floats, at: Seconds) -> _Neighbours:
    after = np.minimum(times.searchsorted(at), len(times) - 1)
    before = np.maximum(after - 1, 0)
    return at - times[before], times[after] - at, poses.take(before, 0), poses.take(after, 0)


def _blended(since: Seconds, until: Seconds, first: Floats, second: Floats) -> Floats:
    span = since + until
    bridged = (since > 0) & (until >= 0) & (span <= _MAX_GAP_S)
    later = np.abs(until) <= np.abs(since)
    known = bridged | (np.minimum(np.abs(since), np.abs(until)) <= _NEAR_S)
    blend = (np.minimum(first[..., 3], second[..., 3]) >= SEEN) & bridged[..., None]
    share = np.where(blend, (since / np.maximum(span, 1e-9))[..., None], later[..., None])
    window: Floats = first + (second - first) * share.astype(np.float32)[..., None]
    window[~known] = 0
    return window


class History:
    """The poses that one person's next window needs."""

    def __init__(self, spec: InputSpec) -> None:
        self._offsets = window_offsets(spec)
        self._keep = int((spec.seconds + _MAX_GAP_S) * 2 * _MAX_RATE)
        self._times = np.empty(self._keep + 64)
        self._poses = np.empty((len(self._times), len(spec.skeleton.joints), 4), np.float32)
        self._count = 0

    def add(self, t: float, pose: Floats) -> None:
        count = self._count
        if count > 1 and t - self._times[count - 2] < 1 / _MAX_RATE:
            count -= 1
        elif count == len(self._times):
            count = self._keep
            self._times[:count], self._poses[:count] = self._times[-count:], self._poses[-count:]
        self._times[count], self._poses[count] = t, pose
        self._count = count + 1

    def _around_window(self) -> _Neighbours:
        times = self._times[: self._count]
        return _neighbours(times, self._poses, times[-1] + self._offsets)


def newest_windows(histories: Sequence[History]) -> Floats:
    """(people, frames, joints, 4), each ending at that person's last pose."""
    parts = zip(*(history._around_window() for history in histories), strict=True)
    return _blended(*map(np.array, parts))
