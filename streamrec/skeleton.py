"""The data that passes between all parts: a frame of poses, and one person's motion."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from streamrec.errors import InputError
from streamrec.layouts import Floats, Layout, layout_named

Seconds = NDArray[np.float64]

SEEN = 0.25
"""A joint with less confidence than this is a guess, and is not used."""
MAX_PEOPLE = 128
"""In one frame."""
_MAX_COORDINATE = 1e6


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """Everyone whom one source saw at one moment. `Frame.of` builds one from unchecked arrays."""

    t: float
    """Seconds on the source's clock."""
    layout: Layout
    poses: Floats
    """(people, joints, 4), all finite: x, y, z in the layout's axes and any one unit; then
    confidence, 0 to 1."""
    ids: tuple[int, ...] | None = None
    """The source's own id for each pose, if it has any."""

    @classmethod
    def of(
        cls,
        t: float,
        layout: Layout | str,
        joints: ArrayLike,
        confidence: ArrayLike | None = None,
        ids: Sequence[int] | None = None,
    ) -> Frame:
        """Joints are (people, joints, 3) or one person's (joints, 3); a 2D layout takes 2 columns.

        A joint that is NaN, absurdly far away or exactly zero gets confidence 0.

        >>> Frame.of(0.0, "coco-17-2d", np.ones((17, 2))).poses.shape
        (1, 17, 4)
        """
        layout = layout_named(layout) if isinstance(layout, str) else layout
        poses = make_poses(layout, joints, confidence)
        if len(poses) > MAX_PEOPLE:
            raise InputError(f"{len(poses)} people in one frame; the limit is {MAX_PEOPLE}")
        if ids is not None and len(ids) != len(poses):
            raise InputError(f"{len(ids)} ids for {len(poses)} people")
        return cls(float(t), layout, poses, None if ids is None else tuple(ids))

    @property
    def joints(self) -> Floats:
        return self.poses[..., :3]

    @property
    def confidence(self) -> Floats:
        return self.poses[..., 3]


@dataclass(frozen=True, slots=True, eq=False)
class Motion:
    """One person over time."""

    times: Seconds
    """(frames,), increasing."""
    layout: Layout
    poses: Floats
    """(frames, joints, 4), as in `Frame`."""


def make_poses(layout: Layout, joints: ArrayLike, confidence: ArrayLike | None = None) -> Floats:
    """Checked, finite poses (n, joints, 4). Readers call it once for many frames' bodies."""
    shape = (len(layout.joints), 3 if layout.axes[2] else 2)
    try:
        points = np.asarray(joints, np.float64)
        weights = np.asarray(1 if confidence is None else confidence, np.float64)
        if points.size and (points.ndim > 3 or points.shape[-2:] != shape):
            raise ValueError(f"got shape {points.shape}")
        points = points.reshape(-1, *shape)
        poses = np.zeros((len(points), shape[0], 4), np.float32)
        if points.size:
            # Three times as fast as `max` over so short an axis.
            size = np.abs(points)
            reach = np.maximum(np.maximum(size[..., 0], size[..., 1]), size[..., -1])
            with np.errstate(all="ignore"):
                poses[..., : shape[1]] = points
            poses[..., 3] = np.fmin(np.fmax(weights, 0), 1)
            poses[~((reach > 0) & (reach < _MAX_COORDINATE))] = 0
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(
            f"a {layout.name} pose is {shape[0]} joints of {shape[1]} numbers, "
            f"with one confidence each: {error}"
        ) from None
    return poses
