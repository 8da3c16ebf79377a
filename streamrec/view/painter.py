"""Paints the board: the sources' tiles, a card for each person, and the timeline."""

import math

import numpy as np

from streamrec.model.spec import NONE
from streamrec.recognize.results import Prediction
from streamrec.view import brush
from streamrec.view.board import TIMELINE_S, Board, Picture
from streamrec.view.brush import BACKGROUND, BRIGHT, LINE, MUTED, PANEL, Box, fill, write
from streamrec.view.stage import Stage
from streamrec.view.words import top_scores, vitals

MAX_TILES = 9
_STAGE = Box(16, 56, 912, 516)
_CARDS = Box(940, 56, 324, 516)
_TIMELINE = Box(16, 584, 1248, 120)
_GAP = 12
_TALL_CARDS, _MAX_CARDS = 3, 9
_MAX_LANES = 4


class Painter:
    def __init__(self) -> None:
        self._stages: dict[str, Stage] = {}
        self._blank = np.full((brush.HEIGHT, brush.WIDTH, 3), BACKGROUND, np.uint8)
        write(self._blank, "streamrec", (18, 29), 24, weight=700)
        fill(self._blank, _TIMELINE, PANEL, 10)

    def paint(self, board: Board) -> Picture:
        canvas, actions = self._blank.copy(), board.actions()
        names = sorted(board.scenes)[:MAX_TILES]
        self._stages = {name: self._stages.get(name) or Stage() for name in names}
        _header(canvas, board)
        for name, box in zip(names, _grid(len(names)), strict=False):
            scene, tile = board.scenes[name], box.of(canvas)
            fill(canvas, box, PANEL, 10)
            doing = {person: label for (source, person), label in actions.items() if source == name}
            self._stages[name].paint(tile, scene, doing, board.clock)
            if len(names) > 1:
                brush.tag(tile, f"{name}   {vitals(scene.status)}", (0, 0), 13, BRIGHT, BACKGROUND)
        everyone = [person for name in names for person in board.scenes[name].present()]
        _cards(canvas, everyone, actions, len(names) > 1)
        _timeline(_TIMELINE.of(canvas), board)
        return canvas


def _grid(count: int) -> list[Box]:
    columns = math.ceil(math.sqrt(count)) or 1
    rows = math.ceil(count / columns) or 1
    w, h = (_STAGE.w + _GAP) // columns, (_STAGE.h + _GAP) // rows
    places = (divmod(index, columns) for index in range(count))
    return [Box(_STAGE.x + c * w, _STAGE.y + r * h, w - _GAP, h - _GAP) for r, c in places]


def _header(canvas: Picture, board: Board) -> None:
    notes = [f"{board.backend} back end"] if board.backend else []
    if len(board.scenes) == 1:
        ((title, scene),) = board.scenes.items()
        notes.insert(0, vitals(scene.status))
    else:
        hidden = f", {MAX_TILES} shown" if len(board.scenes) > MAX_TILES else ""
        title = f"{len(board.scenes)} sources{hidden}" if board.scenes else "starting"
    write(canvas, title, (160, 31), 18, MUTED, room=560)
    write(canvas, "  ·  ".join(notes), (brush.WIDTH - 18, 31), 18, MUTED, align="right")


def _cards(
    canvas: Picture, people: list[Prediction], actions: dict[tuple[str, int], str], named: bool
) -> None:
    """Each person's action and, where there is room, their top scores."""
    slots = min(max(len(people), 1), _MAX_CARDS)
    pitch = (_CARDS.h + _GAP) // slots
    fill(canvas, _CARDS, BACKGROUND if people else PANEL, 10)
    for index, person in enumerate(people[:slots]):
        box = _CARDS._replace(y=_CARDS.y + index * pitch, h=pitch - _GAP)
        fill(canvas, box, PANEL, 10)
        who = f"person {person.person}" + (f"  ·  {person.source}" if named else "")
        action = actions.get((person.source, person.person))
        (_tall_card if slots <= _TALL_CARDS else _short_card)(box.of(canvas), person, who, action)


def _tall_card(card: Picture, person: Prediction, who: str, action: str | None) -> None:
    height, width = card.shape[:2]
    size, pitch = (34, 56) if height > 300 else (28, 28)
    room, colour = width - 40, brush.person_colour(person.person)
    write(card, who, (20, size - 6), 16, colour, weight=600, room=room)
    shade = BRIGHT if action else MUTED
    write(card, action or "no action", (20, 2 * size - 2), size, shade, weight=700, room=room)
    top = 3 * size + pitch // 3
    rows = 6 if height > 300 else (height - top + 12) // pitch
    for row, (label, score) in enumerate(top_scores(person, rows)):
        y = top + row * pitch
        bar = Box(20, y + 16, room, 8) if height > 300 else Box(146, y - 3, 108, 8)
        write(card, label, (20, y), 16, BRIGHT if score >= 0.5 else MUTED, room=bar.w + 12)
        write(card, f"{score:.2f}", (width - 20, y), 16, MUTED, align="right")
        _bar(card, bar, person, label)


def _short_card(card: Picture, person: Prediction, who: str, action: str | None) -> None:
    height, width = card.shape[:2]
    middle, shade = height // 2, BRIGHT if action else MUTED
    write(card, who, (16, middle - 11), 13, brush.person_colour(person.person), room=width - 32)
    write(card, action or "no action", (16, middle + 9), 19, shade, weight=700, room=170)
    write(card, f"{person.label} {person.score:.2f}", (196, middle + 4), 12, MUTED, room=120)
    _bar(card, Box(196, middle + 13, width - 212, 6), person, person.label)


def _bar(card: Picture, box: Box, person: Prediction, label: str) -> None:
    fill(card, box, LINE, 4)
    colour = MUTED if label == NONE else brush.label_colour(label, list(person.scores))
    fill(card, box._replace(w=round(box.w * person.scores.get(label, 0))), colour, 4)


def _timeline(panel: Picture, board: Board) -> None:
    """A lane for each of the people who acted last. The present is at the right."""
    height, width = panel.shape[:2]
    left, right, top, bottom = 104, width - 28, 10, height - 30

    def x_of(clock: float) -> int:
        age = min(max(board.clock - clock, 0), TIMELINE_S)
        return int(right - (right - left) * age / TIMELINE_S)

    for ago in range(0, int(TIMELINE_S) + 1, 5):
        x = x_of(board.clock - ago) if ago else right
        fill(panel, Box(x, top, 1, bottom - top + 4), LINE)
        write(panel, f"-{ago} s" if ago else "now", (x, height - 15), 13, MUTED, align="centre")
    spans = [span for span in board.spans.values() if span.end > board.clock - TIMELINE_S]
    by_recency = sorted(spans, key=lambda span: -span.end)
    # Files that play one after another share lanes.
    several = len(board.scenes) > 1
    lanes = sorted(list({(s.source * several, s.person): 0 for s in by_recency})[:_MAX_LANES])
    pitch = min((bottom - top) // max(len(lanes), 1), 48)
    for index, (source, person) in enumerate(lanes):
        y = (top + bottom - pitch * len(lanes)) // 2 + index * pitch
        middle, size = y + pitch // 2, 18 if pitch > 30 else 13
        who = f"{person} {source}" if several else f"person {person}"
        write(panel, who, (16, middle), 14, brush.person_colour(person), weight=600, room=left - 22)
        for span in spans:
            if (span.source * several, span.person) == (source, person):
                x, w = x_of(span.start), max(x_of(span.end) - x_of(span.start) - 2, 4)
                colour = brush.label_colour(span.label, board.labels)
                fill(panel, Box(x, y + 2, w, pitch - 4), colour, 6)
                write(panel, span.label, (x + 7, middle), size, BACKGROUND, weight=600, room=w - 10)
