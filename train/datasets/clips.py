"""Trimmed, labelled clips, as NW-UCLA and NTU have, and the windows made from them."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from scipy.spatial.transform import Rotation

from streamrec.layouts import Floats, Layout, convert
from streamrec.model.spec import InputSpec
from streamrec.recognize.window import resample, window_offsets
from streamrec.skeleton import Seconds

from ..samples import Indices
from ..settings import Count, Fraction
from .base import Data

Degrees = Annotated[float, Meta(ge=0, le=180)]


class ClipData(Data, frozen=True):
    """How clips become windows. The random changes are made in training only."""

    windows: Literal["stretched", "stream"] = "stretched"
    """`stretched` fits the whole clip to the window, as the papers do. `stream` keeps its
    natural speed and may end part-way, as a live window does."""
    repeats: Count = 1
    """How often an epoch shows each clip."""
    crop: Annotated[float, Meta(gt=0, le=1)] = 1.0
    """The least share of a clip that a window covers."""
    uneven: bool = False
    """Frames are taken at random moments, not evenly."""
    travel: Fraction = 0.0
    """The largest change in how far the body moves over the floor."""
    veer: Degrees = 0.0
    """The largest turn of that path. The body keeps facing as it did."""
    rotate: tuple[Degrees, Degrees, Degrees] = (0.0, 0.0, 0.0)
    """The largest turn about x, y and z."""
    scale: Fraction = 0.0
    """The largest change of size."""
    squash: Fraction = 0.0
    """The largest further change along each axis alone."""
    mirror: bool = False
    noise: Fraction = 0.0
    """The standard deviation, in metres, of a fixed offset for each joint."""

    def found_in(self, folder: Path) -> bool:
        raise NotImplementedError


def files_under(place: Path) -> list[Path]:
    """Follows links, since a large data set often lies on another disk."""
    if place.is_file():
        return [place]
    walk = os.walk(place, followlinks=True)
    return sorted(Path(folder, name) for folder, _, names in walk for name in names)


class MappedRows:
    """Joints (rows, joints, 3) in a file. A worker process maps it again, and copies nothing."""

    def __init__(self, path: Path, joints: int) -> None:
        self._path = path
        self._rows: Floats = np.memmap(path, np.float32, "r").reshape(-1, joints, 3)

    def __getitem__(self, rows: slice) -> Floats:
        return self._rows[rows]

    def __reduce__(self) -> tuple[type, tuple[Path, int]]:
        return MappedRows, (self._path, self._rows.shape[1])


@dataclass(frozen=True, eq=False)
class Clips:
    layout: Layout
    rate: float
    """Frames a second."""
    joints: Floats | MappedRows
    """(rows, joints, 3): every body's frames, end to end. An unseen joint is zeros."""
    index: Indices
    """(clips, 4): the first row, the frames, the bodies and the class."""

    def only(self, chosen: Indices) -> Clips:
        return Clips(self.layout, self.rate, self.joints, self.index[chosen])


def clip_index(frames: Indices, bodies: Indices, classes: Indices) -> Indices:
    """The index of clips that lie one after another."""
    rows = frames * bodies
    return np.stack([rows.cumsum() - rows, frames, bodies, classes], 1)


class ClipSamples:
    def __init__(
        self, clips: Clips, labels: tuple[str, ...], window: InputSpec, data: ClipData, repeats: int
    ) -> None:
        self.labels = labels
        self._clips, self._window, self._data, self._repeats = clips, window, data, repeats

    def __len__(self) -> int:
        return len(self._clips.index) * self._repeats

    def batch(self, indices: Indices, rng: np.random.Generator | None) -> tuple[Floats, Indices]:
        index = self._clips.index[indices % len(self._clips.index)]
        moments = self._moments((index[:, 1] - 1) / self._clips.rate, rng)
        poses = self._resampled(index, moments)
        if rng is not None:
            self._augment(poses, rng)
        return convert(poses, self._clips.layout, self._window.skeleton), index[:, 3].copy()

    def _moments(self, durations: Seconds, rng: np.random.Generator | None) -> Seconds:
        """(clips, frames): the time of each frame of each window, from its clip's start."""
        data, window, duration = self._data, self._window, durations[:, None]
        share = 1.0 if rng is None else rng.uniform(data.crop, 1, duration.shape)
        place = 0.5 if rng is None else rng.random(duration.shape)
        if data.windows == "stream":
            end = share * np.minimum(duration, window.seconds)
            return end + place * np.maximum(duration - window.seconds, 0) + window_offsets(window)
        steps = np.linspace(0, 1, window.frames)[None]
        if rng is not None and data.uneven:
            steps = np.sort(rng.random((len(duration), window.frames)))
        return np.clip(place * (1 - share) + share * steps, 0, 1) * duration

    def _resampled(self, index: Indices, moments: Seconds) -> Floats:
        """Lays every body out on one clock, far apart, for one call of the live resampler."""
        clips, bodies = self._clips, self._window.bodies
        apart = index[:, 1].max() / clips.rate + self._window.seconds + 10
        starts = apart * np.arange(len(index) * bodies).reshape(-1, bodies)
        times, tracks = [], []
        for (row, frames, present, _), begins in zip(index, starts, strict=True):
            times.append((begins[:present, None] + np.arange(frames) / clips.rate).ravel())
            tracks.append(clips.joints[row : row + frames * min(present, bodies)])
        joints = np.concatenate(tracks)
        poses = np.dstack([joints, np.einsum("...c,...c->...", joints, joints) > 0])
        return resample(np.concatenate(times), poses, starts[..., None] + moments[:, None])

    def _augment(self, poses: Floats, rng: np.random.Generator) -> None:
        data, (count, bodies, _, joints, _) = self._data, poses.shape
        if data.travel or data.veer:
            poses[..., [0, 2]] += self._detours(poses, rng)
        angles = rng.uniform(-1, 1, (count, 3)) * data.rotate
        sizes = 1 + data.scale * rng.uniform(-1, 1, (count, 1, 1))
        sizes = sizes * (1 + data.squash * rng.uniform(-1, 1, (count, 1, 3)))
        change = np.tile(np.eye(4, dtype=np.float32), (count, 1, 1))
        # Yaw comes first, so that pitch and roll are the camera's.
        turns = Rotation.from_euler("yxz", angles[:, [1, 0, 2]], degrees=True).as_matrix()
        change[:, :3, :3] = turns * sizes
        if data.mirror:
            flipped = rng.random(count) < 0.5
            change[flipped, :, 0] *= -1
            poses[flipped] = poses[flipped][..., self._clips.layout.mirrored, :]
        poses[:] = (poses.reshape(count, -1, 4) @ change.mT).reshape(poses.shape)
        if data.noise:
            poses[..., :3] += rng.normal(0, data.noise, (count, bodies, 1, joints, 3))

    def _detours(self, poses: Floats, rng: np.random.Generator) -> Floats:
        """(clips, 1, frames, 1, 2): shifts in x and z that give the first body another path."""
        spine = poses[:, 0, :, self._clips.layout.joints.index("spine")]
        places, seen = spine[..., 0] + 1j * spine[..., 2], spine[..., 3] > 0
        path = seen * (places - np.take_along_axis(places, seen.argmax(1)[:, None], 1))
        longer, turn = rng.uniform(-1, 1, (2, len(poses), 1))
        change = (1 + self._data.travel * longer) * np.exp(1j * np.radians(self._data.veer) * turn)
        shift = path * (change - 1)
        return np.stack([shift.real, shift.imag], -1, dtype=np.float32)[:, None, :, None]
