"""Fixtures that every area's tests share."""

import os
import signal
import socket
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

# A run in the background ignores these signals, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(scope="session")
def data():
    """The folder of unpacked data sets."""
    if "STREAMREC_DATA" not in os.environ:
        pytest.skip("set STREAMREC_DATA to the folder of unpacked data sets")
    return Path(os.environ["STREAMREC_DATA"])


@pytest.fixture(scope="session")
def cases():
    """The folder of awkward NTU-format files."""
    folder = Path(__file__).parents[2] / "shared" / "cases"
    if not folder.is_dir():
        pytest.skip("there is no shared/cases beside the checkout")
    return folder


@pytest.fixture(scope="session")
def command():
    """The installed `streamrec` command, as the start of an argument list."""
    return [str(Path(sys.executable).with_name("streamrec"))]


@pytest.fixture(scope="session")
def free_endpoint():
    """Call it for a loopback endpoint that nothing is bound to."""

    def endpoint():
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            return f"tcp://127.0.0.1:{probe.getsockname()[1]}"

    return endpoint
