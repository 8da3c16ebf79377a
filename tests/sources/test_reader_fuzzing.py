"""Spoiled files give finite frames or our own one-line errors, in bounded time and memory."""

import io
import random
import re
import resource
import struct
import subprocess
import sys
import tempfile
import warnings
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from skeleton_files import TEXTS, write_recording

from streamrec.errors import StreamrecError
from streamrec.layouts import BODY_13, convert
from streamrec.model.file import default_model_path, load_model
from streamrec.recognize.tracker import Tracker
from streamrec.sources.files import read_frames, read_motion

_MEMORY_BYTES, _CPU_S = 300 << 20, 60
_WORDS = [
    *b"nan inf -inf 1e308 -1e999 -1 0 0.5 1e-320 999999999999 null true { } [ ] , : # \0".split(),
    *[b"", b"\n", b"9" * 5000, b"[" * 5000, b'"x"', b"\xff\xfe", "\u00b2\u0663\u2028".encode()],
]


def spoil(data, rng):
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(len(data) + 1)
        end = at + rng.choice([1, 8, 200])
        word = re.compile(rb"[\w.-]+").search(data, at)
        match rng.randrange(7):
            case 0:
                data = data[:at]
            case 1:
                data = data[:at] + data[end:]
            case 2:
                data = data[:end] + data[at:]
            case 3:
                data = data[:at] + rng.randbytes(1) + data[at + 1 :]
            case _ if word:
                data = data[: word.start()] + rng.choice(_WORDS) + data[word.end() :]
    return data


def spoil_recording(data, rng):
    """Mostly behind a good checksum, which would otherwise stop everything."""
    if rng.random() < 0.2:
        return spoil(data, rng)
    start = data.index(b"\n") + 1
    end = start + 12 + struct.unpack_from("<I", data, start)[0]
    body = data[start + 12 : end]
    body = spoil(body[:40], rng) + body[40:] if rng.random() < 0.5 else spoil(body, rng)
    prefix = struct.pack("<III", len(body), len(body) ^ 0xFFFFFFFF, zlib.crc32(body))
    return data[:start] + prefix + body + data[end:]


def spoil_model(data, rng):
    if rng.random() < 0.3:
        return data[:-400] + spoil(data[-400:], rng)
    out, victim = io.BytesIO(), rng.choice(["model.json", "model.json", "classifier.safetensors"])
    with zipfile.ZipFile(io.BytesIO(data)) as whole, zipfile.ZipFile(out, "w") as spoiled:
        for name in whole.namelist():
            part = whole.read(name)
            if name == victim:
                head = len(part) if name.endswith("json") else 400
                part = spoil(part[:head], rng) + part[head:]
            spoiled.writestr(name, part)
    return out.getvalue()


def play(path):
    tracker = Tracker()
    for frame in read_frames(path):
        assert np.isfinite(frame.t)
        assert np.isfinite(frame.poses).all()
        tracker.update(frame.t, convert(frame.poses, frame.layout, BODY_13), frame.ids)
    assert (np.diff(read_motion(path).times) > 0).all()


def fuzz(path, rounds):
    if path.name in TEXTS:
        clean, change, read = TEXTS[path.name]().encode(), spoil, play
    elif path.suffix == ".joints":
        clean, change, read = write_recording(path).read_bytes(), spoil_recording, play
    else:
        clean, change, read = default_model_path().read_bytes(), spoil_model, load_model
    refused = 0
    for seed in range(rounds):
        path.unlink(missing_ok=True)
        path.write_bytes(change(clean, random.Random(seed)))
        try:
            read(path)
        except StreamrecError as error:
            refused += 1
            assert str(error).startswith(str(path)), (seed, error)
            assert str(error).isprintable(), (seed, error)
            assert len(str(error)) < 500, (seed, error)
        except BaseException as error:
            error.add_note(f"seed {seed}")
            raise
    assert 0 < refused < rounds


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
@pytest.mark.parametrize(
    ("name", "rounds"), [*((name, 400) for name in (*TEXTS, "a.joints")), ("a.streamrec", 100)]
)
def test_a_spoiled_file_gives_only_our_own_errors(name, rounds, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    command = [sys.executable, __file__, name, str(rounds)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr


if __name__ == "__main__":
    warnings.simplefilter("error")
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + _MEMORY_BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (_CPU_S,) * 2)
    with tempfile.TemporaryDirectory() as folder:
        fuzz(Path(folder, sys.argv[1]), int(sys.argv[2]))
