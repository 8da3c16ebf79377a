"""Network cameras and their capture processes, through every fault."""

import base64
import json
import signal
import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from mjpeg import MjpegCamera, write_video
from running import PROMISE_S, until

from streamrec.capture.address import shown


def test_a_camera_that_fails_in_any_way_goes_offline_and_recovers(start, eager, camera):
    run = start("live", "--camera", camera.url, *eager)
    for fault in ("gone", "frozen", "silent"):
        event = run.open_event("cam0")
        camera.fault = fault
        assert camera.address in run.reaches("cam0", "offline", PROMISE_S)["error"]
        assert run.end_of(event)["reason"] == "source_offline"
        assert run.source("cam0")["people"] == 0
        if fault == "gone":
            tries = len(camera.authorizations)
            run.until(lambda tries=tries: len(camera.authorizations) >= tries + 2)
        camera.fault = None
        assert run.reaches("cam0", "running")["error"] is None
    assert run.stop() == 0
    times = [prediction["t"] for prediction in run.of("prediction")]
    assert times == sorted(times)
    assert run.source("cam0")["restarts"] == 0
    assert all(line.startswith("streamrec: ") for line in run.errors)


def test_a_killed_or_hung_capture_process_is_restarted(start, eager, camera):
    run = start("live", "--camera", camera.url, *eager)
    for number, reason in [(signal.SIGKILL, "capture_crashed"), (signal.SIGSTOP, "capture_hung")]:
        event, capture = run.open_event("cam0"), run.capture()
        capture.send_signal(number)
        assert "capture process" in run.reaches("cam0", "restarting", PROMISE_S)["error"]
        end = run.end_of(event)
        assert end["reason"] == reason
        assert not capture.is_running()
        again = run.open_event("cam0")
        assert again["person"] != event["person"]
        assert again["start_t"] > end["t"], "a window spans the gap"
    assert run.stop(signal.SIGTERM) == 0
    assert run.source("cam0")["restarts"] == 2


def test_five_crashes_in_a_minute_fail_the_source(start, camera):
    run = start("live", "--camera", camera.url)
    for _ in range(5):
        capture = run.capture()
        run.until(lambda: run.source("cam0"))
        capture.kill()
        until(lambda capture=capture: not capture.is_running())
    assert run.finish() == 1
    assert run.source("cam0")["state"] == "failed"
    assert "died (killed), 5 times in a minute" in run.errors[-1]


def test_other_sources_carry_on_and_no_password_shows(start, eager, camera, waving_pictures):
    refusing = MjpegCamera(waving_pictures)
    refusing.fault = "gone"
    try:
        run = start(
            *("live", "--name", "door", *eager),
            *("--camera", f"http://me:hunter2@{camera.address}/stream?key=hunter2"),
            *("--camera", f"http://me:hunter2@{refusing.address}/pwd=hunter2"),
            *("--camera", "me:hunter2@127.0.0.1/stream"),
        )
        event = run.open_event("door")
        run.reaches("cam1", "offline")
        run.until(lambda: len(refusing.authorizations) > 2)
        assert run.source("cam2")["state"] == "failed"
        assert run.stop() == 0
    finally:
        refusing.close()
    assert run.end_of(event)["reason"] in ("shutdown", "finished")
    assert "Basic " + base64.b64encode(b"me:hunter2").decode() in refusing.authorizations
    assert "hunter2" not in json.dumps([run.messages, run.errors])


def test_a_silent_rtsp_server_is_offline_and_holds_no_exit_up(start):
    with socket.create_server(("127.0.0.1", 0)) as server:
        run = start("live", "--camera", f"rtsp://me:hunter2@127.0.0.1:{server.getsockname()[1]}/a")
        run.reaches("cam0", "offline")
        assert run.stop() == 0
    assert "hunter2" not in json.dumps([run.messages, run.errors])


def test_children_follow_a_killed_parent_and_the_recording_is_readable(start, camera, tmp_path):
    run = start("live", "--camera", camera.url, "--record", tmp_path / "kept")
    run.until(lambda: len(run.of("prediction")) > 10)
    run.process.kill()
    assert run.finish() == -signal.SIGKILL
    replay = start("replay", tmp_path / "kept", "--fast")
    assert replay.finish() == 0
    assert replay.of("prediction")[-1]["t"] > run.of("prediction")[-1]["t"] - 1


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://me:hunter2@door:554/live",
        "rtsp://me:a@hunter2@door/live",
        "rtsp://me:hunter2/a@door/live",
        "rtsp://me:1/hunter2@door/live",
        "rtsp://me:a#hunter2@door",
        "http://door/user=me&password=hunter2",
        "http://door/video?pwd=a@hunter2",
        "http://[::1]:80/video?pwd=hunter2",
        "me:hunter2@door/live",
        "rtsp:/me:hunter2@door",
        "door/video?pwd=hunter2",
    ],
)
def test_no_form_of_address_shows_its_password(address):
    assert "hunter2" not in shown(address)


def test_a_file_behind_a_url_plays_at_its_own_pace(start, tmp_path):
    write_video(tmp_path / "a.avi", 900, rate=15)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/a.avi"
            run = start("live", "--camera", url)
            run.until(lambda: run.source("cam0").get("captured", 0) >= 20)
        finally:
            server.shutdown()
    assert 10 < run.source("cam0")["fps"] < 20 or run.source("cam0")["dropped"]
    assert not any("stopped sending" in line for line in run.errors)
