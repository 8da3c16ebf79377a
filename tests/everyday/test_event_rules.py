import itertools

from streamrec.model.spec import EventRule
from streamrec.recognize.events import EventDetector

RULE = EventRule(start=0.7, hold_s=0.19, end=0.3, release_s=0.45, lag_s=0.5)


def events(waves, claps=()):
    detector = EventDetector("s", 1, {"wave": RULE, "clap": RULE}, itertools.count(1))
    pairs = enumerate(itertools.zip_longest(waves, claps, fillvalue=0))
    return [e for i, (w, c) in pairs for e in detector.update(i / 10, {"wave": w, "clap": c})]


def test_a_blip_raises_nothing():
    assert events([0, 0.9, 0.9, 0, 0.9, 0]) == []


def test_a_dip_does_not_split_an_event():
    start, end = events([0] * 10 + [0.8] * 4 + [0.1] * 3 + [0.95] * 3 + [0] * 6)
    assert (start.t, start.start_t, start.score) == (1.2, 0.5, 0.8)
    assert (end.t, end.id, end.score, end.reason) == (2.4, start.id, 0.95, "finished")


def test_the_next_action_replaces_the_open_one():
    found = events([0.9] * 5, [0] * 5 + [0.9] * 3)
    assert [(e.label, e.phase, e.reason) for e in found] == [
        ("wave", "start", None),
        ("wave", "end", "replaced"),
        ("clap", "start", None),
    ]
