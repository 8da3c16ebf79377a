"""The model call and the whole skeleton path, on one thread."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path

import zmq

from streamrec.backends.check import sample_features
from streamrec.backends.onnx import OnnxBackend
from streamrec.bench.peer import Peer
from streamrec.bench.report import Row, compared
from streamrec.bench.sample import USUAL_FRAMES, write_ntu
from streamrec.bench.timing import Measure, race
from streamrec.model.file import Model
from streamrec.pace import STEP_RATE
from streamrec.recognize.recognizer import Recognizer
from streamrec.skeleton import Frame
from streamrec.sources.files import read_frames
from streamrec.wire.publisher import Publisher

_PARSED_AT_ONCE = 64
"""Steps. The reader parses so many steps' frames in one go."""

_Calls = dict[str, Callable[[], object]]


def model_rows(model: Model, peer: Peer | None, seconds: float) -> Iterator[Row]:
    backend = OnnxBackend(model, threads=1)
    for windows in (1, 10):
        sample = sample_features(model.spec.input, windows)
        calls: _Calls = {
            "ours": partial(lambda x: model.classifier.scores(backend.embed(x)), sample)
        }
        if peer:
            calls["peer"] = peer.call(windows)
        measures = {name: Measure.of(ms) for name, ms in race(calls, seconds).items()}
        name = f"Model call, {windows} window{'s' * (windows > 1)}"
        yield compared(name, measures["ours"], peer.name if peer else "", measures.get("peer"))


def path_rows(model: Model, peer: Peer | None, seconds: float, folder: Path) -> Iterator[Row]:
    """Parsing, tracking, windows, features, the model, events and publishing, per prediction."""
    scenes = {
        "1 person": (USUAL_FRAMES, 1),
        "1 person, long file": (10 * USUAL_FRAMES, 1),
        "10 people": (USUAL_FRAMES, 10),
        "100 people": (USUAL_FRAMES // 5, 100),
    }
    for scene, (frames, people) in scenes.items():
        path = write_ntu(folder / "scene.skeleton", frames, people)
        with closing(_Replay(model, path)) as replay:
            calls: _Calls = {"ours": replay.step} | ({"peer": peer.call(1)} if peer else {})
            durations = race(calls, seconds)
        block = max(_PARSED_AT_ONCE // people, 2)
        measure = Measure.of(durations["ours"], block=block).per(people)
        served = 1000 / STEP_RATE / measure.median
        yield compared(
            f"Whole path per prediction, {scene}",
            measure,
            f"{peer.name} call alone" if peer else "",
            Measure.of(durations["peer"]) if peer else None,
            f"{served:.0f} people a core" if people > 1 else None,
        )


class _Replay:
    """Plays a file over and over, to a subscriber on loopback."""

    def __init__(self, model: Model, path: Path) -> None:
        self._recognizer = Recognizer(model, OnnxBackend(model, threads=1))
        self._frames = _looped(path)
        self._publisher = Publisher("tcp://127.0.0.1:*")
        self._subscriber: zmq.SyncSocket = zmq.Context.instance().socket(zmq.SUB)
        # It is never read, and must not hold the publisher back.
        self._subscriber.setsockopt(zmq.RCVHWM, 0)
        self._subscriber.connect(self._publisher.endpoint)
        self._subscriber.subscribe(b"")
        self._publisher.wait_for_subscriber(5)

    def step(self) -> None:
        """Up to and including everyone's next prediction."""
        for frame in self._frames:
            if results := self._recognizer.push(frame):
                self._publisher.publish(results)
                return

    def close(self) -> None:
        self._publisher.close()
        self._subscriber.close(0)


def _looped(path: Path) -> Iterator[Frame]:
    ticks = count()
    while True:
        for frame in read_frames(path):
            yield Frame(next(ticks) / 30, frame.layout, frame.poses, frame.ids)
