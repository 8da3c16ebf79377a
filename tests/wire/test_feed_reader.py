import json
import random
import time
import tracemalloc

import numpy as np
import pytest
import zmq
from wire_samples import until

from streamrec.errors import InputError
from streamrec.layouts import LAYOUTS
from streamrec.skeleton import Frame
from streamrec.wire.feed import MAX_MESSAGE_BYTES, Feed
from streamrec.wire.messages import Pose
from streamrec.wire.publisher import Publisher

JOINTS = [[x + 1.0, 2.0] for x in range(17)]


def message(person=None, **fields):
    people = [{"joints": JOINTS, **(person or {})}]
    return json.dumps({"t": 1.5, "layout": "coco-17-2d", "people": people, **fields}).encode()


@pytest.fixture
def sender(plain_socket):
    socket = plain_socket(zmq.XPUB, xpub_verbose=True)
    socket.bind("tcp://127.0.0.1:*")
    return socket


@pytest.fixture
def feed(sender, stack):
    feed = Feed(sender.last_endpoint.decode())
    stack.callback(feed.close)
    assert sender.recv() == b"\x01pose/"
    return feed


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_published_poses_come_back_as_frames(publisher, stack, layout):
    feed = Feed(publisher.endpoint)
    stack.callback(feed.close)
    assert publisher.joined(20)
    rng, joints = np.random.default_rng(0), len(layout.joints)
    points = rng.normal(size=(3, joints, 3 if layout.axes[2] else 2))
    frame = Frame.of(2.25, layout, points, rng.random((3, joints)))
    publisher.publish([Pose.of("a/b", frame, [4, None, 2])])
    got = feed.decode(*until(feed.drain)[0])
    assert (got.source, got.run, got.seq) == ("a/b", publisher.run, 0)
    assert (got.frame.t, got.frame.layout, got.frame.ids) == (2.25, layout, (4, 2))
    np.testing.assert_allclose(got.frame.poses, frame.poses[[0, 2]], atol=1e-5)


def test_only_the_layout_and_the_joints_are_needed(feed):
    body = json.dumps({"layout": "COCO-17", "people": [{"joints": JOINTS}], "extra": 1}).encode()
    first, second = feed.decode(b"pose/mine/", body), feed.decode(b"pose/", body)
    assert (first.source, second.source, first.run, first.frame.ids) == ("mine", "feed", None, None)
    assert 0 <= first.frame.t < second.frame.t
    assert first.frame.layout.name == "coco-17-2d"
    assert first.frame.confidence.tolist() == [[1] * 17]
    assert len(feed.decode(b"pose/", message(people=[])).frame.poses) == 0


@pytest.mark.parametrize("missing", [float("nan"), None, 0])
def test_a_missing_joint_has_no_confidence(feed, missing):
    frame = feed.decode(b"pose/", message({"joints": [[missing] * 2, *JOINTS[1:]]})).frame
    assert frame.confidence.tolist() == [[0] + [1] * 16]
    assert np.isfinite(frame.poses).all()


def test_ids_stay_exact_and_unusable_ones_are_ignored(feed):
    def ids(*given):
        people = [{"joints": JOINTS, "person": person} for person in given]
        return feed.decode(b"pose/", message(people=people)).frame.ids

    assert ids(2**56, 2**56 + 1) == (2**56, 2**56 + 1)
    assert ids(1, 1) is ids(1, None) is None


@pytest.mark.parametrize(
    ("body", "why"),
    [
        (b"", "two parts"),
        (b"\xff\x00", "malformed"),
        (b'{"x":' + b"[" * 100_000, "not a pose message"),
        (message(v=2), r"\$\.v"),
        (message(t=1.8e12), "seconds"),
        (message(layout="openpose"), "mediapipe-33"),
        (message(source="x" * 256), "255"),
        (message(people=[{"joints": JOINTS}] * 129), "128"),
        (message({"joints": JOINTS[:16]}), "17 joints of 2"),
        (message({"joints": []}), "no joints"),
        (message({"confidence": [1, 1]}), "one confidence each"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_message_names_its_fault(feed, body, why):
    with pytest.raises(InputError, match=why):
        feed.decode(b"pose/a/", body)


def test_fuzzed_messages_give_frames_or_our_own_error(feed):
    rng = random.Random(0)
    seed = message({"person": 1, "confidence": [0.5] * 17}, v=1, run="r", seq=3, source="s")
    odd = [b"null", b"NaN", b"-Infinity", b"1e308", b"1e999", b"9" * 400, b"[]", b"[[]]", b"{}"]
    odd += [b'"\\ud800"', b'"\xff"', b"true", b"-1", b'""', b"[" * 3000, b"[0]," * 5000]
    values = [i + 1 for i in range(len(seed)) if seed[i : i + 1] == b" "]
    frames, began = 0, time.process_time()
    tracemalloc.start()
    for _ in range(3000):
        at = rng.choice(values) if rng.random() < 0.7 else rng.randrange(len(seed))
        piece = rng.choice(odd) if rng.random() < 0.7 else rng.randbytes(rng.randrange(4))
        body = seed[:at] + piece + seed[at + rng.choice([0, 1, 3, 3, 10, 12]) :]
        try:
            frame = feed.decode(rng.choice([b"pose/\xff/", b"pose/"]), body).frame
        except InputError as error:
            assert len(str(error).splitlines()) == 1
        else:
            frames += 1
            assert np.isfinite(frame.poses).all()
            assert np.isfinite(frame.t)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 100 < frames < 2900
    assert peak < 20e6
    assert time.process_time() - began < 60


def test_the_wrong_number_of_parts_spoils_only_that_message(sender, feed):
    for parts in ([b"pose/a/"], [b"pose/a/", message(), b"more"], [b"pose/a/", message()]):
        sender.send_multipart(parts)
    got = []
    until(lambda: got.extend(feed.drain()) or len(got) == 3)
    assert [body for _, body in got] == [b"", b"", message()]


def test_the_feed_carries_on_after_oversized_messages(sender, feed):
    got = []
    for count in (1, 2):
        sender.send_multipart([b"pose/a/", message(seq=count)])
        sender.send_multipart([b"pose/a/", bytes(MAX_MESSAGE_BYTES + 1)])
        until(lambda: got.extend(feed.drain()) or (sender.poll(0) and sender.recv()[0] == 1))
        assert feed.oversized == count
    assert [feed.decode(*each).seq for each in got] == [1, 2]


def test_one_drain_of_a_flood_is_bounded(sender, feed):
    for _ in range(200):
        sender.send_multipart([b"pose/a/", bytes(200_000)])
    sizes = []
    until(lambda: sizes.append(len(feed.drain())) or sum(sizes) == 200)
    assert max(sizes) * 200_000 < 5e6


def test_a_restarted_publisher_is_found_again(stack, free_endpoint):
    endpoint, runs = free_endpoint(), []
    feed = Feed(endpoint)
    stack.callback(feed.close)
    for _ in range(2):
        with Publisher(endpoint) as publisher:
            until(lambda: not feed.drain() and feed.connected)
            assert publisher.joined(20)
            publisher.publish([Pose.of("cam0", Frame.of(0, "coco-17-2d", JOINTS), [1])])
            runs.append(feed.decode(*until(feed.drain)[0]).run)
        until(lambda: not feed.drain() and not feed.connected)
    assert runs[0] != runs[1]
    assert feed.oversized == 0
