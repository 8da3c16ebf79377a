"""A feed as an input: its sources named, counted, kept within their rate, and watched."""

import math
from collections import defaultdict
from dataclasses import dataclass

from streamrec.errors import InputError
from streamrec.pace import SILENCE_S
from streamrec.run.items import Arrival, Change, Dropped, Handle, Item, ended, thinned
from streamrec.run.limits import MAX_FEED_BURST, MAX_FEED_RATE, MAX_SOURCES, refuse_beyond
from streamrec.run.names import Names
from streamrec.wire.connection import CHECK_S
from streamrec.wire.feed import MAX_MESSAGE_BYTES, Feed, FeedFrame

_FORGET_S = 60.0
"""A source that is silent for this long has ended."""
_SHARED_RATE = 8 * MAX_FEED_RATE
"""For all messages whose topic is not yet any source's."""


@dataclass(slots=True, eq=False)
class _Source:
    name: str
    topic: bytes | None
    rate: float
    heard_at: float
    allowance: float = MAX_FEED_BURST
    allowed_at: float = 0.0
    offline: bool = False
    t: float | None = None
    run: str | int | None = None
    seq: int | None = None
    """What the publisher's count has reached, by the messages that have come."""

    def allow(self, wanted: int, now: float) -> int:
        self.allowance = min(self.allowance + (now - self.allowed_at) * self.rate, MAX_FEED_BURST)
        allowed = min(wanted, int(self.allowance))
        self.allowance, self.allowed_at = self.allowance - allowed, now
        return allowed


class FeedInput:
    """The connection has a status of its own under `name`, beside each source that it carries."""

    done = False

    def __init__(self, name: str, feed: Feed, names: Names) -> None:
        self.due = 0.0
        self._feed, self._names = feed, names
        self._link = _Source(name, None, _SHARED_RATE, heard_at=0.0)
        self._link_state: Change | None = None
        self._sources: dict[str, _Source] = {}
        self._by_topic: dict[bytes | None, _Source] = {}
        self._oversized = 0

    @property
    def handle(self) -> Handle:
        return self._feed.socket

    def read(self, now: float, limit: int) -> list[Item]:
        messages = self._feed.drain()
        waiting: dict[_Source, list[int]] = defaultdict(list)
        for index, (topic, _) in enumerate(messages):
            waiting[self._by_topic.get(topic, self._link)].append(index)
        items: list[Item] = []
        kept: set[int] = set()
        # The quietest go first, and leave the rest of their equal shares to the others.
        for served, source in enumerate(sorted(waiting, key=lambda each: len(waiting[each]))):
            indices = waiting[source]
            share = math.ceil(max(limit - len(kept), 1) / (len(waiting) - served))
            allowed = source.allow(min(share, len(indices)), now)
            kept.update(thinned(indices, allowed))
            if allowed < len(indices):
                items.append(Dropped(source.name, len(indices) - allowed))
        for index, (topic, body) in enumerate(messages):
            source = self._by_topic.get(topic, self._link)
            if source.seq is not None:
                source.seq += 1
            if index in kept:
                try:
                    items += self._take(topic, self._feed.decode(topic, body), now)
                except InputError as error:
                    items.append(Dropped(source.name, 1, str(error)))
        if now >= self.due:
            # On a grid, so that one waking serves every idle feed.
            self.due = (now // CHECK_S + 1.01) * CHECK_S
            items += self._check_link(now) + self._check_sources(now)
        return items

    def close(self) -> None:
        self._feed.close()

    def _take(self, topic: bytes, message: FeedFrame, now: float) -> list[Item]:
        items: list[Item] = []
        source = self._sources.get(message.source) or self._new_source(topic, message, now)
        if message.run != source.run:
            items.append(Change(source.name, "restarting", "source_restarted"))
        elif message.frame.t == source.t:  # A frozen source must still go offline.
            raise InputError("its time is the same as the last frame's")
        elif message.seq is not None and source.seq is not None and message.seq > source.seq:
            items.append(Dropped(source.name, message.seq - source.seq))
        source.t = message.frame.t
        source.run, source.heard_at, source.offline = message.run, now, False
        source.seq = message.seq
        # Only a topic with one source to itself has a count that shows that source's losses.
        if (owner := self._by_topic.get(topic)) is not source:
            source.seq = None
            if owner:
                owner.topic = owner.seq = None
                del self._by_topic[topic]
        return [*items, Arrival(source.name, message.frame, now)]

    def _new_source(self, topic: bytes, message: FeedFrame, now: float) -> _Source:
        refuse_beyond(MAX_SOURCES, len(self._names) + 1, "sources")
        name = self._names.claim(message.source)
        source = _Source(name, None, MAX_FEED_RATE, now, run=message.run)
        self._sources[message.source] = source
        if topic not in self._by_topic:
            source.topic, self._by_topic[topic] = topic, source
        return source

    def _check_link(self, now: float) -> list[Item]:
        feed, link = self._feed, self._link
        if feed.connected or self._link_state is None:
            link.heard_at = now
        state = Change(link.name, "running" if feed.connected else "starting")
        if not feed.connected and (feed.refusal or now - link.heard_at > SILENCE_S):
            cause = f"{feed.endpoint}: {feed.refusal or 'no publisher answers'}"
            state = Change(link.name, "offline", error=cause)
        items: list[Item] = [] if state == self._link_state else [state]
        if oversized := feed.oversized - self._oversized:
            cause = f"a message is larger than the limit of {MAX_MESSAGE_BYTES >> 10} kB"
            items.append(Dropped(link.name, oversized, cause))
        self._link_state, self._oversized = state, feed.oversized
        return items

    def _check_sources(self, now: float) -> list[Item]:
        items: list[Item] = []
        for key, source in list(self._sources.items()):
            if now - source.heard_at > _FORGET_S:
                del self._sources[key]
                self._by_topic.pop(source.topic, None)
                self._names.release(source.name)
                items.append(ended(source.name))
            elif now - source.heard_at > SILENCE_S and not source.offline:
                source.offline = True
                items.append(Change(source.name, "offline", "source_offline", "no poses arrive"))
        return items
