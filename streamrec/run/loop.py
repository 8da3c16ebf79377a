"""The main loop: every input's frames through one recognizer, and its results out."""

import time
from collections.abc import Callable
from contextlib import suppress

from streamrec.errors import InputError, ModelError, StreamrecError
from streamrec.recognize.recognizer import Recognizer
from streamrec.recognize.results import Result
from streamrec.run.health import Health, say
from streamrec.run.inputs import Inputs
from streamrec.run.items import Arrival, Change, Dropped, Input, Item
from streamrec.run.limits import MAX_PEOPLE_IN_ALL, refuse_beyond
from streamrec.run.outputs import Outputs
from streamrec.wire.messages import Status

_WAKE_S = 0.1
"""The longest to go without a look at signals and new subscribers."""
_STATUS_S, _CHANGED_STATUS_S = 1.0, 0.05
_STALE_S = 0.25
"""A frame this old enters its window, but is classified only if it is its source's newest."""


class Loop:
    def __init__(
        self, recognizer: Recognizer, inputs: Inputs, outputs: Outputs, lossless: bool = False
    ) -> None:
        """If `lossless`, no prediction is left out for lack of time."""
        self.health = Health()
        self._recognizer, self._inputs, self._outputs = recognizer, inputs, outputs
        self._lossless = lossless
        self._unanswered: dict[str, float] = {}
        """When each source's newest frame was captured, until the step after it."""
        self._poses = 0
        self._greeted = False
        self._busy_s = self._stepping_s = self._stepped_at = self._status_at = 0.0

    def run(self, stopping: Callable[[], bool]) -> None:
        """Until the inputs end, or `stopping`. Whatever happens, open events are ended."""
        try:
            while self._inputs:
                ready = self._inputs.wait(min(_WAKE_S, self._status_due() - time.monotonic()))
                # Before the read, or a capture process that got the same signal counts as crashed.
                if stopping():
                    break
                self._round(ready)
        except BaseException:
            with suppress(StreamrecError):
                self._finish("error")
            raise
        self._finish("shutdown")

    def _round(self, ready: list[Input]) -> None:
        began, self._stepping_s = time.monotonic(), 0.0
        # A feed's frames carry no time of capture, and may have waited all through the last round.
        waiting_since = began - self._busy_s
        for item in self._inputs.read(ready):
            self._take(item, waiting_since)
        self._step()
        now = time.monotonic()
        self._inputs.took(now - began - self._stepping_s)
        self.health.changed |= self._outputs.publisher.joined()
        if now >= self._status_due():
            self._publish_status("running")
        self._busy_s = time.monotonic() - began

    def _take(self, item: Item, waiting_since: float) -> None:
        if isinstance(item, Arrival):
            captured_at = self._unanswered.get(item.source)
            if captured_at and (
                self._lossless or time.monotonic() - min(captured_at, waiting_since) < _STALE_S
            ):
                self._step()
            self._add(item)
        elif isinstance(item, Dropped):
            self.health.drop(item)
        else:
            if item.source in self._unanswered:
                self._step()
            self._change(item)

    def _add(self, arrival: Arrival) -> None:
        source, frame = arrival.source, arrival.frame
        health = self.health.of(source)
        if health.state != "running":
            self._greet()
            self.health.change(Change(source, "running"))
        poses = self._poses - health.poses + len(frame.poses)
        try:
            refuse_beyond(MAX_PEOPLE_IN_ALL, poses, "people")
            numbers = self._recognizer.add(frame, source)
            if numbers is None:
                raise InputError("its time is no later than the last frame's")
        except InputError as error:
            self.health.drop(Dropped(source, 1, str(error)))
            return
        self._poses, health.poses = poses, len(frame.poses)
        health.use(frame.t)
        # Unpaced frames are read ahead, and their time in that queue is no delay.
        self._unanswered[source] = max(arrival.at, self._stepped_at if self._lossless else 0)
        self._outputs.frame(arrival, numbers)

    def _greet(self) -> None:
        """Not before the first frame, so that a run that cannot start prints only its error."""
        if not self._greeted:
            backend, endpoint = self._recognizer.backend.name, self._outputs.publisher.endpoint
            say(f"{backend} back end, publishing on {endpoint}")
            self._greeted = True

    def _step(self) -> None:
        if not self._unanswered:
            return
        began = time.monotonic()
        self._outputs.results(self._results())
        self._stepped_at = now = time.monotonic()
        self._stepping_s += now - began
        for source, captured_at in self._unanswered.items():
            self.health.of(source).answered(now - captured_at)
        self._unanswered.clear()

    def _results(self) -> list[Result]:
        try:
            return self._recognizer.step()
        except StreamrecError:
            raise
        except Exception as error:
            name, cause = self._recognizer.backend.name, str(error).partition("\n")[0]
            raise ModelError(f"the {name} back end failed: {cause or repr(error)}") from error

    def _change(self, change: Change) -> None:
        health = self.health.of(change.source)
        self._poses, health.poses = self._poses - health.poses, 0
        self.health.change(change)
        if change.reason:
            close = self._recognizer.end if change.final else self._recognizer.interrupt
            self._outputs.gap(change, close(change.source, change.reason))

    def _status_due(self) -> float:
        return self._status_at + (_CHANGED_STATUS_S if self.health.changed else _STATUS_S)

    def _publish_status(self, state: str) -> None:
        recognizer = self._recognizer
        sources = {
            source: health.status(len(recognizer.people(source)))
            for source, health in self.health.sources.items()
        }
        self.health.reported()
        self._status_at = time.monotonic()
        self._outputs.status(
            Status(state, recognizer.backend.name, recognizer.open_events(), sources)
        )

    def _finish(self, reason: str) -> None:
        """An output that fails here does so once, and must not keep the rest from ending."""
        errors = []
        for source in [*self.health.active(), None]:
            try:
                if source is None:
                    self._publish_status("stopped")
                else:
                    self._change(Change(source, "ended", reason))
            except StreamrecError as error:
                errors.append(error)
        if errors:
            raise errors[0]
