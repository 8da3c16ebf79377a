"""Colours, and the few strokes that the painter needs."""

import colorsys
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import cv2

from streamrec.view.board import Picture
from streamrec.view.words import printable

Colour = tuple[int, int, int]
"""Blue, green, red."""

WIDTH, HEIGHT = 1280, 720
BACKGROUND: Colour = (23, 17, 14)
PANEL: Colour = (40, 30, 24)
LINE: Colour = (66, 52, 43)
MUTED: Colour = (170, 152, 140)
BRIGHT: Colour = (248, 242, 236)
AMBER: Colour = (70, 190, 252)
_PEOPLE: tuple[Colour, ...] = (
    (191, 212, 45),
    (60, 146, 251),
    (250, 139, 167),
    (182, 114, 244),
    (53, 230, 163),
    (250, 165, 96),
    (21, 204, 250),
    (113, 113, 248),
)
_FONT = cv2.FontFace("sans")


class Box(NamedTuple):
    x: int
    y: int
    w: int
    h: int

    def of(self, canvas: Picture) -> Picture:
        """This part of the canvas. Strokes on it are clipped to it."""
        return canvas[self.y : self.y + self.h, self.x : self.x + self.w]


def person_colour(person: int) -> Colour:
    return _PEOPLE[(person - 1) % len(_PEOPLE)]


def label_colour(label: str, labels: Sequence[str]) -> Colour:
    """Steps of the golden angle keep the hues of a model's labels far apart."""
    index = labels.index(label) if label in labels else 0
    red, green, blue = colorsys.hsv_to_rgb(index * 0.618 % 1, 0.5, 245)
    return int(blue), int(green), int(red)


def mixed(colour: Colour, other: Colour, share: float) -> Colour:
    blue, green, red = (round(a + share * (b - a)) for a, b in zip(colour, other, strict=True))
    return blue, green, red


def fill(canvas: Picture, box: Box, colour: Colour, radius: int = 0) -> None:
    x, y, w, h = box
    if w <= 0 or h <= 0:
        return
    r = min(radius, (w - 1) // 2, (h - 1) // 2)
    left, top, right, bottom = x + r, y + r, x + w - 1 - r, y + h - 1 - r
    for corner in ((left, top), (right, top), (left, bottom), (right, bottom)) if r else ():
        cv2.circle(canvas, corner, r, colour, cv2.FILLED, cv2.LINE_AA)
    cv2.rectangle(canvas, (left, y), (right, bottom + r), colour, cv2.FILLED)
    if r:
        cv2.rectangle(canvas, (x, top), (x + r, bottom), colour, cv2.FILLED)
        cv2.rectangle(canvas, (right, top), (right + r, bottom), colour, cv2.FILLED)


@lru_cache(4096)
def fitted(text: str, size: int, weight: int, room: int) -> tuple[str, int]:
    """The text, shortened to fit `room` pixels, and its width."""
    text = printable(text[:200])
    for length in range(len(text), 0, -1):
        shown = text if length == len(text) else text[:length] + "…"
        width = cv2.getTextSize((WIDTH, HEIGHT), shown, (0, size), _FONT, size, weight)[2]
        if width <= room:
            return shown, width
    return "", 0


def write(
    canvas: Picture,
    text: str,
    at: tuple[int, int],
    size: int,
    colour: Colour = BRIGHT,
    *,
    weight: int = 400,
    room: int = WIDTH,
    align: Literal["left", "centre", "right"] = "left",
) -> None:
    """`at` is on the middle of the line's height."""
    text, width = fitted(text, size, weight, room)
    x = at[0] - {"left": 0, "centre": width // 2, "right": width}[align]
    if text:
        cv2.putText(canvas, text, (x, at[1] + round(size * 0.37)), colour, _FONT, size, weight)


def tag(
    canvas: Picture, text: str, centre: tuple[int, int], size: int, colour: Colour, back: Colour
) -> None:
    """Text on a rounded patch, moved to lie wholly on the canvas."""
    height, room = round(size * 1.7), canvas.shape[1] - 2 * size
    width = fitted(text, size, 600, room)[1] + size + 4
    x = max(min(centre[0] - width // 2, canvas.shape[1] - width - 6), 6)
    y = max(min(centre[1] - height // 2, canvas.shape[0] - height - 6), 6)
    fill(canvas, Box(x, y, width, height), back, size // 2)
    middle = x + width // 2, y + height // 2
    write(canvas, text, middle, size, colour, weight=600, room=room, align="centre")
