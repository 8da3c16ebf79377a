"""One source's tile: its picture or stick figures, with each person's number and action."""

from collections.abc import Mapping

import cv2
import numpy as np

from streamrec.layouts import BODY_13, Floats
from streamrec.skeleton import SEEN
from streamrec.view import brush
from streamrec.view.board import Picture, Scene
from streamrec.view.brush import Box, Colour

_TORSO = list(BODY_13.indices("left_shoulder", "right_shoulder", "right_hip", "left_hip"))
_LIMBS = [(joint, parent) for joint, parent in enumerate(BODY_13.parents) if joint > 2]
_BONES = [*_LIMBS, (_TORSO[0], _TORSO[1]), (_TORSO[2], _TORSO[3])]
_SHIFT = 4
"""OpenCV takes coordinates in sixteenths of a pixel, which makes slow movement smooth."""
_TURN = 0.3
"""Stick figures are seen a little from the side, so that a forward kick shows."""
_SPARE, _SETTLE_S = 1.4, 1.0


class Stage:
    def __init__(self) -> None:
        self._bounds: Floats | None = None
        """The lowest and highest x and y in view, in the source's unit."""
        self._clock = 0.0

    def paint(self, tile: Picture, scene: Scene, actions: Mapping[int, str], clock: float) -> None:
        everyone = scene.sight.bodies() if scene.sight and not scene.status.error else {}
        bodies = {n: body for n, body in everyone.items() if (body[:, 3] >= SEEN).sum() > 1}
        if scene.picture is None:
            placed = self._place_figures(tile, bodies, clock)
        else:
            placed = _place_picture(tile, scene.picture, bodies)
        seen = {person: body[:, 3] >= SEEN for person, body in bodies.items()}
        for person, points in placed.items():
            _figure(tile, points, seen[person], brush.person_colour(person), scene.picture is None)
        size = 22 if tile.shape[0] > 400 else 14
        for person, points in placed.items():
            colour, at = brush.person_colour(person), _tag_place(points, seen[person], size)
            if person in actions:
                brush.tag(tile, f"{person}  {actions[person]}", at, size, brush.BACKGROUND, colour)
            else:
                brush.tag(tile, str(person), at, size, colour, brush.LINE)
        if hint := scene.hint():
            foot = tile.shape[1] // 2, tile.shape[0] - 3 * size // 2
            brush.tag(tile, hint, foot, max(size - 4, 14), brush.BACKGROUND, brush.AMBER)

    def _place_figures(
        self, tile: Picture, bodies: dict[int, Floats], clock: float
    ) -> dict[int, Floats]:
        """Like a camera on a tripod: it widens at once to hold everyone, and narrows slowly."""
        flat, corners = {}, []
        for person, body in bodies.items():
            seen = body[:, 3] >= SEEN
            points = flat[person] = body[:, :2].copy()
            points[:, 0] += _TURN * (body[:, 2] - np.median(body[seen, 2]))
            chest = points[_TORSO[:2] if seen[_TORSO[:2]].all() else seen].mean(0)
            room = chest + _torso(points, seen) * np.array([[-1.5, 0], [1.5, 1.3]])
            corners += [points[seen], room]
        elapsed, self._clock = clock - self._clock, clock
        if not corners:
            return {}
        every = np.concatenate(corners)
        needed = np.array([every.min(0), every.max(0)], np.float32)
        bounds = needed if self._bounds is None else self._bounds
        # A little spare room is left alone. After a wild pose there is much, and it goes quickly.
        spare = float(np.ptp(bounds, axis=0).max() / max(np.ptp(needed, axis=0).max(), 1e-6))
        pull = max(spare - _SPARE, 0) ** 2 * elapsed / _SETTLE_S
        bounds = bounds + (needed - bounds) * min(pull, 1)
        low, high = np.minimum(bounds[0], needed[0]), np.maximum(bounds[1], needed[1])
        self._bounds = np.array([low, high])
        height, width = tile.shape[:2]
        floor = round(0.9 * height)
        horizon, ground = floor - height // 25, brush.mixed(brush.PANEL, brush.LINE, 0.4)
        brush.fill(tile, Box(0, horizon, width, height - horizon), ground, 10)
        brush.fill(tile, Box(0, horizon, width, 10), ground)
        scale = (np.array([0.9 * width, 0.78 * height]) / np.maximum(high - low, 1e-6)).min()
        origin = np.array([(low[0] + high[0]) / 2, low[1]])
        foot, stretch = np.array([width / 2, floor]), np.array([scale, -scale])
        return {n: ((p - origin) * stretch + foot).astype(np.float32) for n, p in flat.items()}


def _place_picture(tile: Picture, picture: Picture, bodies: dict[int, Floats]) -> dict[int, Floats]:
    """A camera's joints are in picture heights, from the top left corner."""
    scale = min(tile.shape[0] / picture.shape[0], tile.shape[1] / picture.shape[1])
    height, width = (max(round(side * scale), 1) for side in picture.shape[:2])
    box = Box((tile.shape[1] - width) // 2, (tile.shape[0] - height) // 2, width, height)
    box.of(tile)[:] = cv2.resize(picture, (width, height))
    stretch, corner = np.array([(height, -height), (box.x, box.y)], np.float32)
    return {person: body[:, :2] * stretch + corner for person, body in bodies.items()}


def _torso(points: Floats, seen: np.ndarray) -> float:
    """Its length, or a guess at it where the hips are hidden."""
    if seen[_TORSO].all():
        corners = points[_TORSO]
        length = np.linalg.norm(corners[:2].mean(0) - corners[2:].mean(0))
        return float(max(length, np.linalg.norm(corners[0] - corners[1])))
    if seen[_TORSO[:2]].all():
        return 1.3 * float(np.linalg.norm(points[_TORSO[0]] - points[_TORSO[1]]))
    return float(np.ptp(points[seen], axis=0).max()) / 3


def _tag_place(points: Floats, seen: np.ndarray, size: int) -> tuple[int, int]:
    """Above the head and hands, or on the chest where that would cover the face."""
    shown, torso = points[seen], _torso(points, seen)
    x, y = points[0] if seen[0] else (shown[:, 0].mean(), shown[:, 1].min())
    crown = y - 0.3 * torso
    if crown < 2 * size:
        return int(x), int(y + 0.6 * torso) + size
    return int(x), int(min(crown, shown[:, 1].min())) - size - 6


def _figure(tile: Picture, points: Floats, seen: np.ndarray, colour: Colour, solid: bool) -> None:
    torso = min(_torso(points, seen), tile.shape[0])
    thickness = max(round(torso / 9 if solid else min(torso / 30, 5)), 2)
    fine = (np.clip(points, -1e4, 1e4) * 2**_SHIFT).astype(np.int32)
    at = [(x, y) for x, y in fine.tolist()]

    def dot(joint: int, radius: float, colour: Colour) -> None:
        size = round(radius * 2**_SHIFT)
        cv2.circle(tile, at[joint], size, colour, cv2.FILLED, cv2.LINE_AA, _SHIFT)

    if solid and seen[_TORSO].all():
        shade = brush.mixed(colour, brush.PANEL, 0.65)
        cv2.fillPoly(tile, [fine[_TORSO]], shade, cv2.LINE_AA, _SHIFT)
    for a, b in _BONES:
        if seen[a] and seen[b]:
            cv2.line(tile, at[a], at[b], colour, thickness, cv2.LINE_AA, _SHIFT)
    if solid and seen[0]:
        dot(0, torso * 0.22, colour)
    for joint in (np.flatnonzero(seen[1:]) + 1).tolist():
        dot(joint, thickness * (0.3 if solid else 1.0), brush.BRIGHT)
