"""A subscriber's account of one publisher: what it missed, and which events are open."""

from collections import OrderedDict
from collections.abc import Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from streamrec.errors import InputError
from streamrec.recognize.results import Event
from streamrec.wire.messages import KINDS, MAX_TOPICS, VERSION, Body, Status, topic, topic_words

SILENCE_S = 3.0
"""A publisher sends its status each second, so after this long without a message it is gone."""


class Gap(Struct, frozen=True):
    """Messages were lost, most likely because the subscriber read too slowly."""

    topic: str
    missed: int


class Restart(Struct, frozen=True):
    """The publisher is a new process: `person`, `id` and `t` begin again."""

    run: str


class Offline(Struct, frozen=True):
    """Nothing has arrived for three seconds. The subscriber goes on trying."""

    reason: str


Message = Body | Gap | Restart | Offline


class _Common(Struct):
    v: int
    type: str
    run: str
    seq: int


_decode_common = msgspec.json.Decoder(_Common).decode
_DECODERS = {name: msgspec.json.Decoder(kind).decode for name, kind in KINDS.items()}


class Ledger:
    """Supplies the starts and ends that never arrived, so that each start has exactly one end."""

    def __init__(self, topics: Sequence[str]) -> None:
        self.status: Status | None = None
        self.open: dict[int, Event] = {}
        self._topics = tuple(topics)
        self._run: str | None = None
        self._seqs: OrderedDict[str, int] = OrderedDict()
        self._given_up: set[int] = set()
        """Events that were ended here, though the publisher may yet end them itself."""

    def accept(self, name: str, payload: bytes) -> tuple[list[Message], Body | None]:
        """What a message reveals, then its body: None if that is malformed, unwanted or stale."""
        try:
            common = _decode_common(payload)
            if common.v != VERSION:
                raise InputError(f"the publisher sends version {common.v}: upgrade streamrec here")
            body: Body = _DECODERS[common.type](payload)
        except msgspec.DecodeError, UnicodeError, RecursionError, KeyError:
            return [], None
        news = self._follow(name, common)
        if isinstance(body, Status):
            news += self._reconcile(body)
        elif isinstance(body, Event):
            if body.phase == "start":
                if self.open.setdefault(body.id, body) is not body:
                    return news, None
            elif not self.open.pop(body.id, None):
                if body.id in self._given_up:
                    return news, None
                news.append(replace(body, t=body.start_t, phase="start", reason=None))
        return news, body if name.startswith(self._topics) else None

    def silence(self, reason: str) -> list[Message]:
        """A publisher that has said goodbye is not missed."""
        if self.status and self.status.state == "stopped":
            return []
        self._given_up = set(self.open) or self._given_up
        return [Offline(reason), *self._end(list(self.open), "publisher_lost")]

    def _follow(self, name: str, common: _Common) -> list[Message]:
        news: list[Message] = []
        if self._run not in (None, common.run):
            news = [Restart(common.run), *self._end(list(self.open), "publisher_restarted")]
            self._seqs.clear()
            self.status, self._given_up = None, set()
        self._run = common.run
        missed = common.seq - self._seqs.pop(name, common.seq) - 1
        self._seqs[name] = common.seq
        if len(self._seqs) > MAX_TOPICS:
            self._seqs.popitem(last=False)
        if missed > 0 and name.startswith(self._topics):
            news.append(Gap(name, missed))
        return news

    def _reconcile(self, status: Status) -> list[Event]:
        self.status = status
        wanted = (e for e in status.open_events if topic(*topic_words(e)).startswith(self._topics))
        now_open = {event.id: event for event in wanted}
        ends = self._end([key for key in self.open if key not in now_open], "end_missed")
        starts = [event for key, event in now_open.items() if key not in self.open]
        self.open = now_open
        return ends + starts

    def _end(self, ids: list[int], reason: str) -> list[Event]:
        return [replace(self.open.pop(key), phase="end", reason=reason) for key in ids]
