"""From the bodies that the Kinect reported in an NTU clip to its one or two actors."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from streamrec.layouts import Floats
from streamrec.skeleton import SEEN, Frame

_FLEETING_FRAMES = 11
_WIDEST = 0.8
"""Of a body's height. Furniture is wider."""

Track = dict[int, Floats]
"""One body id's pose (joints, 4), by frame number."""


def actors(frames: Iterable[Frame]) -> Floats | None:
    """(bodies, frames, joints, 3), the more active first, without the frames that show neither.

    An unseen joint is zeros. None if there is nobody.
    """
    by_id: defaultdict[int, Track] = defaultdict(dict)
    for number, frame in enumerate(frames):
        for body, pose in zip(frame.ids or (), frame.poses, strict=True):
            if pose[:, 3].max() >= SEEN:
                by_id[body][number] = pose
    tracks = list(by_id.values())
    if not tracks:
        return None
    if len(tracks) > 1:
        # A rule that would leave nobody is not applied: the actor may be lying down.
        tracks = [track for track in tracks if len(track) > _FLEETING_FRAMES] or tracks
        tracks = [track for track in tracks if not _mostly_wide(track)] or tracks
        tracks.sort(key=_motion, reverse=True)
    pair: tuple[Track, Track] = {}, {}
    for track in tracks:
        # An id that never shows together with an actor is that actor again.
        next((actor for actor in pair if actor.keys().isdisjoint(track)), {}).update(track)
    numbers = sorted({*pair[0], *pair[1]})
    absent = np.zeros_like(pair[0][min(pair[0])])
    poses = np.array([[actor.get(n, absent) for n in numbers] for actor in pair if actor])
    joints: Floats = poses[..., :3] * (poses[..., 3:] >= SEEN)
    return joints


def _seen(track: Track) -> np.ma.MaskedArray[tuple[int, ...], np.dtype[np.float32]]:
    poses = np.array(list(track.values()))
    return np.ma.MaskedArray(poses[..., :3], np.repeat(poses[..., 3:] < SEEN, 3, 2))


def _mostly_wide(track: Track) -> bool:
    width, height, _ = _seen(track).ptp(1).T
    return bool((width > _WIDEST * height).mean() > 0.5)


def _motion(track: Track) -> float:
    return float(_seen(track).var(0).sum())
