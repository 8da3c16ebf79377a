"""Files through `streamrec replay`: names, order, pace, loops, clocks and broken files."""

import os
import shutil
import struct
import time

import pytest
from mjpeg import write_video
from running import PROMISE_S, decisions

from streamrec.capture.video import video_pictures
from streamrec.errors import InputError
from streamrec.run.frames import file_frames


def sources(run):
    return list(dict.fromkeys(prediction["source"] for prediction in run.of("prediction")))


def scores(run, source):
    return [(round(p["t"], 6), p["scores"]) for p in run.of("prediction", source=source)]


def test_files_play_in_turn_under_their_own_names_and_bad_ones_are_skipped(
    start, recording, figure, tmp_path
):
    recording("a/Take 1.joints", figure[:60])
    recording("b/Take 1.joints", figure[:60])
    recording("b/short é.joints", figure[:3])
    recording(os.fsdecode(b"b/z\xe9\x1b.joints"), figure[:3])
    (tmp_path / "empty.skeleton").touch()
    (tmp_path / "notes.pdf").write_text("words")
    run = start("replay", "a", "empty.skeleton", "notes.pdf", "b", "--fast", cwd=tmp_path)
    assert run.finish() == 1
    assert sources(run) == ["Take 1.joints", "short é.joints", "Take 1.joints-2", "z??.joints"]
    assert scores(run, "Take 1.joints") == scores(run, "Take 1.joints-2")
    assert scores(run, "Take 1.joints")[0][0] == 0
    for name in ("empty.skeleton", "notes.pdf"):
        assert sum(name in line for line in run.errors) == 1
        assert run.source(name)["state"] == "failed"


def test_pacing_follows_the_recording_and_changes_no_decision(start, recording, figure, eager):
    path = recording(frames=figure[:120])
    paced = start("replay", path, "--speed", "2", *eager)
    assert paced.finish() == 0
    fast = start("replay", path, "--fast", *eager)
    assert fast.finish() == 0
    first, *_, last = paced.of("prediction")
    assert last["wall"] - first["wall"] > 0.7 * (last["t"] - first["t"]) / 2
    assert paced.source(path.name)["used"] == fast.source(path.name)["used"] == 120
    assert fast.source(path.name)["skipped"] == 0
    if not paced.source(path.name)["skipped"]:
        assert decisions(paced.messages) == decisions(fast.messages) != []


def test_files_together_overlap_and_are_recorded_to_the_same_events(
    start, recording, figure, eager, tmp_path
):
    paths = recording("a", figure[:200]), recording("b", figure[200:])
    run = start("replay", *paths, "--together", "--fast", "--record", tmp_path / "both", *eager)
    assert run.finish() == 0
    assert {p["source"] for p in run.of("prediction")[:2]} == {"a", "b"}
    again = start("replay", tmp_path / "both", "--fast", *eager)
    assert again.finish() == 0
    assert decisions(again.messages, "both") == decisions(run.messages, "a") != []
    assert decisions(again.messages, "both:b") == decisions(run.messages, "b") != []


def test_a_loop_counts_on_and_leaves_broken_files_out(start, recording, figure):
    paths = (
        recording("a", figure[:30]),
        "missing",
        recording("none", []),
        recording("b", figure[:1]),
    )
    run = start("replay", *paths, "--loop", "--speed", "20")
    run.until(lambda: len(run.of("prediction", source="b")) > 3)
    assert run.stop() == 1
    assert sum("missing" in line for line in run.errors) == 1
    for source, least in [("a", 3), ("b", 0.09)]:
        times = [p["t"] for p in run.of("prediction", source=source)]
        assert times == sorted(set(times))
        assert times[-1] > least


def test_bad_times_are_counted_and_a_months_uptime_changes_nothing(start, recording, figure):
    frames = figure[:150]
    times = [frame.t for frame in frames]
    stuttering = [*frames[:50], frames[49], frames[40], *frames[50:]]
    paths = [
        recording("clean", frames),
        recording("stuttering", stuttering),
        recording("late", frames[:1] + frames, [-30 * 86400, *times]),
        recording("jumping", frames + frames, [*times, *times]),
    ]
    run = start("replay", *paths, "--fast")
    assert run.finish() == 0
    assert scores(run, "stuttering") == scores(run, "clean")
    assert (run.source("stuttering")["bad"], run.source("stuttering")["dropped"]) == (2, 2)
    labels = {
        path.name: [p["label"] for p in run.of("prediction", source=path.name)] for path in paths
    }
    assert labels["late"][1:] == labels["clean"]
    assert labels["jumping"] == labels["clean"] * 2


def test_status_says_when_the_frame_rate_is_below_what_is_tested(start, recording, figure):
    run = start("replay", recording("5", figure[::6]), recording("10", figure[::3]), "--fast")
    assert run.finish() == 0
    assert (run.source("5")["fps"], run.source("10")["fps"]) == (5, 10)
    assert "low frame rate" in run.source("5")["warning"]
    assert run.source("10")["warning"] is None


def test_status_stays_small_for_a_large_folder(start, recording, figure, tmp_path):
    for index in range(200):
        recording(f"many/{index}.joints", figure[:2])
    run = start("replay", tmp_path / "many", "--fast")
    assert run.finish() == 0
    assert len(sources(run)) == 200
    assert len({name for status in run.of("status") for name in status["sources"]}) == 200
    assert len(run.messages[-1]["sources"]) < 200


def test_videos_share_one_process_and_broken_ones_are_named(start, waving_video, tmp_path):
    odd = shutil.copy(waving_video, tmp_path / os.fsdecode(b"http:caf\xe9 %d.MP4"))
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "words.mp4").write_text("no video\n" * 100)
    whole = write_video(tmp_path / "nobody.avi", 90).read_bytes()
    (tmp_path / "cut.avi").write_bytes(whole[: len(whole) // 2])
    names = ["empty.mp4", "nobody.avi", "words.mp4", "cut.avi", odd.name]
    run = start("replay", *names, "--fast", cwd=tmp_path)
    capture = run.capture()
    run.next("prediction")
    assert run.capture() == capture
    assert run.finish() == 1
    assert sources(run) == ["http:caf? %d.MP4"]
    assert [line.split(": ")[1:3] for line in run.errors if "back end" not in line][:2] == [
        ["empty.mp4", "not a video that can be read\n"],
        ["words.mp4", "not a video that can be read\n"],
    ]
    assert "cut.avi: the video breaks off" in run.errors[-1]
    assert len(run.errors) == 4
    nobody = run.source("nobody.avi")
    assert (nobody["state"], nobody["people"], nobody["dropped"]) == ("ended", 0, 0)
    assert nobody["used"] in (45, 46)


def test_a_video_goes_on_from_where_its_capture_process_was_killed(start, eager, waving_video):
    run = start("replay", waving_video, "--publish-poses", *eager)
    event = run.open_event(waving_video.name)
    run.capture().kill()
    run.reaches(waving_video.name, "restarting", PROMISE_S, since=0)
    assert run.end_of(event)["reason"] == "capture_crashed"
    assert run.finish() == 0
    times = [pose["t"] for pose in run.of("pose")]
    assert times == sorted(set(times))
    assert times[-1] > [t for t, _ in video_pictures(waving_video)][-1] - 1


def test_a_video_resumes_without_loss_or_repeat(tmp_path):
    path = write_video(tmp_path / "long.avi", 300, rate=15)
    times = [t for t, _ in video_pictures(path)]
    assert [t for t, _ in video_pictures(path, after_t=times[200])] == times[201:]


def test_a_video_stored_on_its_side_is_turned_upright(waving_video, tmp_path):
    content = bytearray(waving_video.read_bytes())
    matrix = content.rindex(b"tkhd") + 44
    content[matrix : matrix + 20] = struct.pack(">5i", 0, 1 << 16, 0, -1 << 16, 0)
    (tmp_path / "phone.mov").write_bytes(content)
    stored, turned = (next(video_pictures(p))[1] for p in (waving_video, tmp_path / "phone.mov"))
    assert (turned == stored[::-1].swapaxes(0, 1)).all()


def test_a_program_can_iterate_over_files_past_a_broken_one(recording, figure, tmp_path):
    paths = [tmp_path / "missing.mp4", write_video(tmp_path / "a.avi", 15, 15), recording()]
    files = file_frames(paths)
    with pytest.raises(InputError, match=r"missing\.mp4"):
        list(next(files)[1])
    assert [len(list(frames)) for _, frames in files] == [15, len(figure)]


def test_nothing_is_played_before_a_subscriber_comes(start):
    run = start("demo", "--fast", "--wait-for-subscriber")
    run.until(lambda: run.errors)
    time.sleep(0.3)
    assert run.stop() == 0
    assert "waiting for a subscriber" in run.errors[0]
    assert not run.of("prediction")
