import subprocess

import pytest
import zmq
import zmq.auth
from wire_samples import received, start, until

from streamrec import InputError, Keys, Subscriber
from streamrec.cli.key_options import load_keys
from streamrec.wire.feed import Feed
from streamrec.wire.keys import make_keys
from streamrec.wire.publisher import Publisher


@pytest.fixture(autouse=True)
def key_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("server", "friends/laptop", "stranger"):
        make_keys(tmp_path / name)


@pytest.fixture
def secured(stack):
    keys = Keys.load("server.key_secret", allow=["friends"])
    return stack.enter_context(Publisher("tcp://127.0.0.1:*", keys=keys))


def test_an_allowed_client_hears(secured):
    keys = Keys.load("friends/laptop.key_secret", "server.key")
    with Subscriber(secured.endpoint, keys=keys) as subscriber:
        assert secured.wait_for_subscriber(20)
        secured.publish([start()])
        assert subscriber.receive(20) == start()
    assert keys.secret.decode() not in repr(keys)


def test_plain_pyzmq_can_use_the_key_files(secured, subscribe):
    public, secret = zmq.auth.load_certificate("friends/laptop.key_secret")
    server, no_secret = zmq.auth.load_certificate("server.key")
    socket = subscribe(
        secured, curve_publickey=public, curve_secretkey=secret, curve_serverkey=server
    )
    secured.publish([start()])
    assert (received(socket)[1]["label"], no_secret) == ("wave", None)


@pytest.mark.parametrize(
    ("files", "why"),
    [
        (("stranger.key_secret", "server.key"), "does not allow this key"),
        (("friends/laptop.key_secret", "stranger.key"), "--server-key"),
        (None, "--server-key"),
    ],
)
def test_others_are_kept_out_and_told_why(secured, stack, files, why):
    feed = Feed(secured.endpoint, files and Keys.load(*files))
    stack.callback(feed.close)
    assert why in until(lambda: feed.drain() or feed.refusal)
    assert (secured.joined(0.1), feed.connected, feed.oversized) == (False, False, 0)


def test_a_refused_client_gets_in_once_it_is_allowed(secured, stack):
    feed = Feed(secured.endpoint, Keys.load("stranger.key_secret", "server.key"))
    stack.callback(feed.close)
    until(lambda: feed.drain() or feed.refusal)
    secured.close()
    with Publisher(secured.endpoint, keys=Keys.load("server.key_secret", allow=["stranger.key"])):
        until(lambda: feed.drain() or feed.connected)
    assert feed.refusal is None


def test_the_keys_command_keeps_secrets_private_and_overwrites_nothing(command, tmp_path):
    subprocess.run([*command, "keys", "a.b", "c"], check=True, capture_output=True)
    secret = tmp_path / "a.b.key_secret"
    before = secret.read_bytes()
    assert secret.stat().st_mode & 0o077 == 0
    assert Keys.load(secret).public != Keys.load("c.key_secret").public
    again = subprocess.run([*command, "keys", "a.b"], capture_output=True, text=True)
    assert (again.returncode, again.stderr.count("\n"), secret.read_bytes()) == (1, 1, before)


def test_a_key_file_that_went_through_windows_still_opens(tmp_path):
    text = (tmp_path / "server.key_secret").read_text()
    (tmp_path / "copy").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert Keys.load("copy") == Keys.load("server.key_secret")


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"key": None, "allow": ["friends"]}, "need --key"),
        ({"key": "server.key_secret"}, "--key needs --allow"),
        ({"key": "server.key", "allow": ["friends"]}, "holds no secret key"),
        ({"key": "nothing", "allow": ["friends"]}, "cannot read nothing"),
        ({"key": "server.key_secret", "allow": ["empty"]}, "holds no .key file"),
        ({"key": "server.key_secret", "allow": ["damaged"]}, "damaged"),
        ({"key": "server.key_secret", "server_key": ["server.key"] * 2, "servers": 3}, "2 times"),
    ],
)
def test_mistakes_with_keys_are_named(tmp_path, options, why):
    (tmp_path / "empty").mkdir()
    (tmp_path / "damaged").write_text(f'curve\n    public-key = "{"#" * 40}"\n')
    with pytest.raises(InputError, match=why):
        load_keys(**options)


def test_each_feed_gets_its_server_key():
    def servers(*files):
        _, each = load_keys("server.key_secret", ["friends"], files, servers=2)
        return [keys.server for keys in each]

    first, second = (Keys.load(f"{name}.key_secret").public for name in ("server", "stranger"))
    assert servers() == [None, None]
    assert servers("server.key") == [first, first]
    assert servers("server.key", "stranger.key") == [first, second]
