"""Real motions and real video: people who cross keep their own numbers and events."""

import numpy as np
import pytest
from crossing_scenes import in_metres, stage, watch

from streamrec.layouts import BODY_13, convert
from streamrec.recognize.recognizer import Recognizer
from streamrec.recognize.results import Event
from streamrec.recognize.tracker import Tracker
from streamrec.run.frames import file_frames
from streamrec.sources.files import read_motion


@pytest.fixture(scope="module")
def clips(data):
    """Waves, claps, kicks, bends, jumps, jumping jacks and punches."""
    kard = (data / "kard/realworld").glob("*_e02_realworld.txt")
    chosen = [p for p in kard if p.name[:3] in ("a02", "a03", "a09", "a12", "a13")]
    chosen += (data / "berkeley_mhad").glob("skl_s0*_a0[124]_r02.bvh")
    return [in_metres(read_motion(path)) for path in sorted(chosen)]


@pytest.mark.parametrize(("sensor", "rate"), [("kinect", 30), ("camera", 15)])
def test_events_go_to_the_person_who_acted(clips, sensor, rate):
    """A number belongs to the first actor who gets it. A start is right if that actor holds it."""
    recognizer, rng, right = Recognizer(backend="onnx"), np.random.default_rng(1), []
    for scene in range(20):
        cast = [clips[i] for i in rng.choice(len(clips), 2 + scene % 5, replace=False)]
        owners, holders = {}, {}
        for frame, actors in watch(*stage(cast, rng, rate=rate), rng, sensor):
            holders |= zip(recognizer.add(frame), actors, strict=True)
            owners = holders | owners
            starts = [r for r in recognizer.step() if isinstance(r, Event) and r.phase == "start"]
            right += [holders[start.person] == owners[start.person] for start in starts]
        recognizer.end()
    assert len(right) >= 80
    assert np.mean(right) >= 0.99


def tracks_in(video, people):
    """For each number, rows of t and the shoulders' x and y, in picture heights from top left."""
    tracker, tracks = Tracker(), {}
    for _, frames in file_frames([video], people):
        for frame in frames:
            bodies = convert(frame.poses, frame.layout, BODY_13)
            tracker.expire(frame.t)
            for number, body in zip(tracker.update(frame.t, bodies, None), bodies, strict=True):
                x, y = body[1:3, :2].mean(0)
                tracks.setdefault(number, []).append((frame.t, x, -y))
    return sorted((np.array(rows) for n, rows in tracks.items() if n), key=len, reverse=True)


def test_the_jumper_and_the_walker_keep_their_identities(data):
    """One exercises on a roof and then flips off it. The other walks by below, right to left."""
    tracks = tracks_in(data / "videos/people/sports2d_demo.mp4", people=3)
    jumper, walker = sorted(tracks[:2], key=lambda rows: rows[0, 1])
    assert jumper[0, 0] < 1
    assert jumper[-1, 0] > 7
    assert (jumper[jumper[:, 0] < 5.5, 2] < 0.35).all()
    assert (jumper[jumper[:, 0] > 5.5, 1] > 0.8).all()
    assert walker[0, 1] > 1.2
    assert walker[-1, 1] < 0.3
    assert (walker[:, 2] > 0.45).all()
    assert np.diff(walker[:, 1]).max() < 0.05


def test_someone_who_falls_keeps_their_number(data):
    assert len(tracks_in(data / "gmdcsa24/Subject3_Fall_16.mp4", people=1)) == 1
