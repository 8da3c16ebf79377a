import asyncio
import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from wire_samples import end, prediction, start, status

from streamrec import AsyncSubscriber, Event, Gap, InputError, Offline, Restart, Subscriber
from streamrec.wire import subscriber as subscriber_module
from streamrec.wire.ledger import Ledger
from streamrec.wire.messages import topic, topic_words
from streamrec.wire.publisher import Publisher


@pytest.fixture(autouse=True)
def endless_patience(monkeypatch):
    monkeypatch.setattr(subscriber_module, "SILENCE_S", 1000)


def accept(ledger, body, seq=0, run="a", v=1):
    words = topic_words(body)
    fields = {"v": v, "type": words[0], "run": run, "seq": seq, **msgspec.to_builtins(body)}
    news, body = ledger.accept(topic(*words), json.dumps(fields).encode())
    return news + [body] * bool(body)


def test_it_gives_the_wanted_messages_typed(publisher, stack):
    subscriber = stack.enter_context(Subscriber(publisher.endpoint, ["event/wave/", "prediction/"]))
    assert publisher.wait_for_subscriber(20)
    publisher.publish([status(), start(2, "clap"), start(), prediction(), end()])
    messages = iter(subscriber)
    assert (next(messages), subscriber.open_events) == (start(), [start()])
    assert [next(messages), next(messages)] == [prediction(), end()]
    assert subscriber.receive(0.05) is None
    assert (subscriber.status, subscriber.open_events) == (status(), [])


def test_a_restart_closes_stale_events_though_the_topic_is_quiet(stack, free_endpoint):
    endpoint = free_endpoint()
    subscriber = stack.enter_context(Subscriber(endpoint, "event/"))
    with Publisher(endpoint) as first:
        assert first.wait_for_subscriber(20)
        first.publish([status(start())])
        assert subscriber.receive(20) == start()
    with Publisher(endpoint) as second:
        while not second.wait_for_subscriber(0.05):
            assert subscriber.receive(0) is None
        second.publish([status()])
        assert subscriber.receive(20) == Restart(second.run)
        assert subscriber.receive(20) == end(reason="publisher_restarted")


def test_silence_closes_events_and_is_reported_once(publisher, stack, monkeypatch):
    subscriber = stack.enter_context(Subscriber(publisher.endpoint, "event/"))
    assert publisher.wait_for_subscriber(20)
    monkeypatch.setattr(subscriber_module, "SILENCE_S", 0.1)
    publisher.publish([start()])
    assert [subscriber.receive(20) for _ in range(3)] == [
        start(),
        Offline(f"no message from {publisher.endpoint}"),
        end(reason="publisher_lost"),
    ]
    assert subscriber.receive(0.3) is None


def test_asyncio_runs_other_tasks_and_survives_a_timeout(publisher):
    async def main():
        async with AsyncSubscriber(publisher.endpoint, "event/") as subscriber:
            assert publisher.wait_for_subscriber(20)
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(subscriber.receive(), 0.05)
            asyncio.get_running_loop().call_later(0.05, publisher.publish, [start(), end()])
            got = []
            async for message in subscriber:
                got.append(message)
                if len(got) == 2:
                    return got
            return None

    assert asyncio.run(main()) == [start(), end()]


def test_a_topic_that_can_never_match_is_refused(free_endpoint):
    with pytest.raises(InputError, match="event/"):
        Subscriber(free_endpoint(), "wave")


def test_a_gap_is_counted_and_the_status_mends_it():
    ledger = Ledger(["event/"])
    assert accept(ledger, start(1), seq=7) == [start(1)]
    assert accept(ledger, start(3), seq=11) == [Gap("event/wave/cam0/", 3), start(3)]
    assert accept(ledger, status(start(3))) == [end(1, reason="end_missed")]


def test_a_publisher_that_stopped_is_not_missed():
    ledger = Ledger([""])
    accept(ledger, status(state="stopped"))
    assert ledger.silence("gone") == []


def test_an_end_that_comes_after_giving_up_is_not_a_second_event():
    ledger = Ledger([""])
    accept(ledger, start())
    ledger.silence("gone")
    assert accept(ledger, end(), seq=1) == []


def test_foreign_messages_are_skipped_and_a_newer_version_is_named():
    ledger = Ledger([""])
    for payload in (b"", b"[1]", b'{"v":1,"type":"new","run":"a","seq":0}'):
        assert ledger.accept("new/", payload) == ([], None)
    with pytest.raises(InputError, match="version 2"):
        accept(ledger, start(), v=2)


@given(
    st.lists(st.tuples(st.sampled_from([0, 1, 2, "status", "restart", "silence"]), st.booleans()))
)
def test_every_start_has_one_end_whatever_is_lost(steps):
    ledger, doing, run, ids, heard = Ledger(["event/"]), {}, 0, 0, []
    for step, arrives in [*steps, ("restart", True)]:
        if step == "silence":
            heard += ledger.silence("gone")
            continue
        if step == "restart":
            doing, run, ids = {}, run + 1, 0
        if isinstance(step, str):
            body = status(*doing.values())
        elif step in doing:
            body = end(doing.pop(step).id)
        else:
            body = doing[step] = start(ids := ids + 1)
        if arrives:
            heard += accept(ledger, body, run=str(run))
    still_open = set()
    for event in (message for message in heard if isinstance(message, Event)):
        assert (event.id in still_open) == (event.phase == "end")
        still_open ^= {event.id}
    assert not still_open
