"""Where frames and results go. Subscribers come first; the recording and the views follow."""

from collections.abc import Sequence

from streamrec.recognize.results import Result
from streamrec.run.items import Arrival, Change
from streamrec.sources.recording import Recorder
from streamrec.view.views import Views
from streamrec.wire.messages import Pose, Status
from streamrec.wire.publisher import Publisher


class Outputs:
    def __init__(
        self,
        publisher: Publisher,
        views: Views,
        recorder: Recorder | None = None,
        publish_poses: bool = False,
    ) -> None:
        self.publisher, self._views, self._recorder = publisher, views, recorder
        self._publish_poses = publish_poses
        self._frames: list[tuple[Arrival, list[int | None]]] = []
        self._recorded: set[str] = set()

    @property
    def quit(self) -> bool:
        return self._views.quit

    def frame(self, arrival: Arrival, people: list[int | None]) -> None:
        """Held until the results that follow from it."""
        self._frames.append((arrival, people))

    def results(self, results: Sequence[Result]) -> None:
        frames, self._frames = self._frames, []
        poses = [Pose.of(a.source, a.frame, people) for a, people in frames if self._publish_poses]
        self.publisher.publish([*poses, *results])
        for arrival, people in frames:
            if self._recorder:
                self._recorder.add(arrival.frame, arrival.source)
                self._recorded.add(arrival.source)
            self._views.frame(arrival.source, arrival.frame, people, arrival.picture)
        self._views.results(list(results))

    def gap(self, change: Change, ends: Sequence[Result]) -> None:
        self.results(ends)
        if self._recorder and change.source in self._recorded:
            note = self._recorder.end if change.final else self._recorder.interrupt
            note(change.source, change.reason)
            if change.final:
                self._recorded.remove(change.source)

    def status(self, status: Status) -> None:
        self.publisher.publish([status])
        self._views.status(status)
