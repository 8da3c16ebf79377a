"""Windows of poses to the network's input. Training and serving both use this."""

import numpy as np

from streamrec.layouts import BODY_13, Floats
from streamrec.model.spec import InputSpec
from streamrec.skeleton import SEEN

LIMB_LENGTHS = {
    ("left_shoulder", "right_shoulder"): 0.65,
    ("left_hip", "right_hip"): 0.4,
    **{
        (f"{side}_{upper}", f"{side}_{lower}"): length
        for side in ("left", "right")
        for upper, lower, length in [
            ("shoulder", "hip", 1.0),
            ("shoulder", "elbow", 0.55),
            ("elbow", "wrist", 0.5),
            ("hip", "knee", 0.85),
            ("knee", "ankle", 0.8),
        ]
    },
}
"""An adult's proportions, in torso lengths."""
_UPPER, _LOWER = (list(BODY_13.indices(*names)) for names in zip(*LIMB_LENGTHS, strict=True))
_PROPORTIONS = np.array(list(LIMB_LENGTHS.values()), np.float32)
# The shoulders are the origin, since a person at a desk shows no hips. Other joints count only
# when neither shoulder is seen.
_ORIGIN = np.array([1 if "shoulder" in name else 1e-4 for name in BODY_13.joints], np.float32)
_REACH = 8.0
"""In torso lengths. Anything further is a sensor's glitch, and would overflow fp16."""


def torso_length(poses: Floats) -> Floats:
    """The size of each body in `BODY_13` poses (..., frames, 13, 4), from the limbs that show.

    It is in the poses' own unit, and 0 where no limb shows.
    """
    upper, lower = poses[..., _UPPER, :], poses[..., _LOWER, :]
    seen = (np.minimum(upper[..., 3], lower[..., 3]) >= SEEN).astype(np.float32)
    limbs = (upper - lower)[..., :3]
    lengths = np.sqrt(np.einsum("...c,...c->...", limbs, limbs))
    size: Floats = (lengths * seen).sum((-2, -1)) / (seen.sum(-2) @ _PROPORTIONS + 1e-9)
    return size


def features(windows: Floats, spec: InputSpec) -> Floats:
    """Poses (windows, bodies, frames, joints, 4) to (windows, bodies, joints, frames, channels).

    The channels are x, y and z of each of the spec's streams. Body space adds four: the travel
    in x and y, whether the joint is seen, and the frame's place in the window. An unseen joint
    is all zeros.
    """
    # Frames go last while computing: NumPy is slow over a short last axis.
    poses = np.ascontiguousarray(windows.transpose(4, 0, 1, 3, 2))
    points, seen = poses[:3], (poses[3] >= SEEN).astype(np.float32)
    out = np.zeros((spec.shape[-1], *seen.shape), np.float32)
    if spec.space == "body":
        weights = seen * _ORIGIN[:, None]
        origin = (points * weights).sum(-2, keepdims=True) / (weights.sum(-2, keepdims=True) + 1e-9)
        size = torso_length(windows)[..., None, None]
        scale = (size > 0) / (size + np.float32(1e-9))
        present = seen.max(-2, keepdims=True)
        middle = origin[:2].sum(-1, keepdims=True) / (present.sum(-1, keepdims=True) + 1e-9)
        # A camera gives no travel in depth, so no source's is used.
        travel = (origin[:2] - middle) * scale
        joints = (points - origin) * scale
        points = joints.copy()
        points[:2] += travel
        out[-4:-2], out[-2] = travel * seen, seen
        out[-1] = seen * (np.arange(spec.frames, dtype=np.float32) / spec.frames)
    else:
        spine = spec.skeleton.joints.index("spine")
        first = seen[:, 0, spine].argmax(-1)
        joints = points - points[:, np.arange(len(first)), 0, spine, first][..., None, None, None]
    parents = list(spec.skeleton.parents)
    for i, stream in enumerate(spec.streams):
        channels = out[3 * i : 3 * i + 3]
        if stream == "joint":
            channels[:] = joints * seen
        elif stream == "bone":
            channels[:] = (joints - joints[..., parents, :]) * (seen * seen[..., parents, :])
        else:
            step = points[..., 1:] - points[..., :-1]
            channels[..., 1:] = step * (seen[..., 1:] * seen[..., :-1])
    np.clip(out, -_REACH, _REACH, out=out)
    return np.ascontiguousarray(out.transpose(1, 2, 3, 4, 0))
