"""Signals, closed pipes, full disks and failing back ends."""

import fcntl
import json
import os
import resource
import signal
import socket
import subprocess
import termios
from functools import partial

import psutil
import pytest
from running import PROMISE_S, assert_events_are_paired, decisions, until

from streamrec.sources.recording import Ended, read_recording

FAILING = """
import itertools
from streamrec.backends.onnx import OnnxBackend
embed, calls = OnnxBackend.embed, itertools.count()
OnnxBackend.embed = lambda self, x: embed(self, x) if next(calls) < 30 else {}
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_events_closes_the_recording_and_frees_the_port(
    start, eager, free_endpoint, tmp_path, number
):
    endpoint, kept = free_endpoint(), tmp_path / "kept"
    run = start("demo", "--loop", "--speed", "2", "--bind", endpoint, "--record", kept, *eager)
    event = run.open_event("demo")
    assert run.stop(number) == 0
    assert run.end_of(event)["reason"] == "shutdown"
    assert (run.messages[-1]["state"], run.messages[-1]["open_events"]) == ("stopped", [])
    assert run.errors[-1] == "streamrec: stopped\n"
    assert list(read_recording(kept))[-1] == Ended("demo", "shutdown")
    socket.create_server(("127.0.0.1", int(endpoint.rpartition(":")[2]))).close()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("stage", ["importing", "spawning", "waiting"])
def test_a_signal_ends_the_start_at_any_stage(start, waving_video, stage, number):
    run = start("replay", waving_video, "--wait-for-subscriber")
    process = psutil.Process(run.process.pid)
    reached = {
        "importing": lambda: any("numpy" in part.path for part in process.memory_maps()),
        "spawning": run.capture,
        "waiting": lambda: run.errors,
    }
    run.until(reached[stage])
    run.stop(number)
    assert not run.of("prediction")


def test_a_signal_ends_a_run_whose_output_is_stuck(start):
    unread, output = os.pipe()
    run = start("demo", "--fast", "--loop", stdout=output)
    held = partial(fcntl.ioctl, unread, termios.FIONREAD, bytes(4))
    until(lambda: int.from_bytes(held(), "little") > 55_000)
    run.stop(signal.SIGTERM)
    os.close(unread)
    os.close(output)


@pytest.mark.parametrize("jsonl", ["-", "lines"])
def test_closed_standard_output_is_a_clean_exit(start, eager, tmp_path, jsonl):
    options = "--loop", "--fast", "--jsonl", jsonl, *eager
    run = start("demo", *options, stdout=subprocess.PIPE, cwd=tmp_path)
    assert run.process.stdout.readline()
    run.process.stdout.close()
    assert run.finish(PROMISE_S) == 0
    assert len(run.errors) == 1
    if jsonl != "-":
        assert_events_are_paired(list(map(json.loads, (tmp_path / jsonl).read_text().splitlines())))


def small_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))


def test_a_full_disk_is_an_error_and_the_recording_so_far_replays(start, eager, tmp_path):
    run = start("demo", "--fast", "--record", tmp_path / "kept", *eager, preexec_fn=small_disk)
    assert run.finish() == 1
    assert f"cannot record to {tmp_path / 'kept'}" in run.errors[-1]
    assert run.of("event")[-1]["reason"] == "error"
    replay = start("replay", tmp_path / "kept", "--fast", *eager)
    assert replay.finish() == 0
    assert decisions(replay.messages)[:-1] == decisions(run.messages)[:-1] != []


def test_a_full_disk_is_an_error_and_the_lines_so_far_are_whole(start, tmp_path):
    options = "--fast", "--jsonl", tmp_path / "lines"
    run = start("demo", *options, preexec_fn=small_disk, stdout=subprocess.DEVNULL)
    assert run.finish() == 1
    assert f"cannot write {tmp_path / 'lines'}" in run.errors[-1]
    assert len(list(map(json.loads, (tmp_path / "lines").read_text().split("\n")[:-1]))) > 10


@pytest.mark.parametrize("fault", ["embed(self, x) * float('nan')", "1 / 0"])
def test_a_failing_back_end_publishes_nothing_invalid(start, eager, fault):
    run = start("demo", "--fast", *eager, patch=FAILING.format(fault))
    assert run.finish() == 1
    assert "the onnx back end" in run.errors[-1]
    assert 0 < len(run.of("prediction")) <= 30
    assert run.of("event")[-1]["reason"] == "error"
    assert run.messages[-1]["state"] == "stopped"
