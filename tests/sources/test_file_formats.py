"""What all readers share: the body's axes, files as people save them, and folders."""

import codecs
import os
import tracemalloc

import numpy as np
import pytest
from skeleton_files import (
    BODY,
    TEXTS,
    kard_text,
    kinect_joints,
    ucla_text,
    utkinect_text,
    write_recording,
)

from streamrec.errors import InputError
from streamrec.layouts import BODY_13, convert
from streamrec.sources import kinect
from streamrec.sources.files import find_files, is_video, read_frames, read_motion

TIMES = {
    "ntu.skeleton": [0, 1 / 30, 2 / 30],
    "mocap.bvh": [0, 0.04, 0.08],
    "ucla.json": [0, 1 / 15, 2 / 15],
    "utkinect.txt": [0, 4 / 60, 6 / 60],
    "kard.txt": [0, 1 / 30, 2 / 30],
}
SAVED_AS = {
    "clean": lambda text: text,
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "crlf twice": lambda text: text.replace("\n", "\r\r\n"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "trailing blanks": lambda text: text.replace("\n", " \t\n"),
    "indented": lambda text: "  " + text.replace("\n", "\n  "),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n \n"),
    "no last line end": str.rstrip,
}


def assert_is_the_person(path, times):
    motion = read_motion(path)
    bodies = convert(motion.poses, motion.layout, BODY_13)
    assert motion.times == pytest.approx(times)
    expected = [BODY + np.array([i / 100, 0, 0]) for i in range(3)]
    np.testing.assert_allclose(bodies[..., :3], expected, atol=1e-5)
    assert (bodies[..., 3] == 1).all()


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("name", TEXTS)
def test_every_format_gives_the_same_body_however_it_was_saved(tmp_path, name, saved):
    path = tmp_path / (name if saved == "clean" else name.upper())
    path.write_bytes(SAVED_AS[saved](TEXTS[name]()).encode())
    assert find_files([tmp_path]) == [path]
    assert_is_the_person(path, TIMES[name])


@pytest.mark.parametrize("name", ["take.joints", "take", "take.json", "take.mp4"])
def test_a_recording_is_known_under_any_name(tmp_path, name):
    path = write_recording(tmp_path / name)
    assert find_files([tmp_path]) == [path]
    assert not is_video(path)
    assert_is_the_person(path, [0, 0.1, 0.2])


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: b"", "is empty"),
        (lambda text: b" \n\n", "ends before|not an NW-UCLA"),
        (lambda text: text.encode("utf-16"), "save the file as UTF-8"),
        (lambda text: f"My session\n{text}".encode(), "line 1: .*(My|malformed)"),
        (lambda text: b"\x1b[2J" + bytes(range(128, 256)), "line 1: "),
        (lambda text: b"1" * 1_000_000, "longer than the limit|not an NW-UCLA"),
    ],
)
def test_a_file_of_another_kind_is_refused_by_name(tmp_path, name, spoil, message):
    path = tmp_path / name
    path.write_bytes(spoil(TEXTS[name]()))
    with pytest.raises(InputError, match=message) as error:
        next(read_frames(path))
    assert str(error.value).startswith(str(path))
    assert str(error.value).isprintable()


@pytest.mark.parametrize("name", ["ntu.skeleton", "mocap.bvh", "utkinect.txt", "kard.txt"])
@pytest.mark.parametrize("row", ["1 2", "1,5 2,5 3,5", "x " * 12])
def test_whole_frames_come_before_the_error_of_a_bad_row(tmp_path, name, row):
    lines = ["", *TEXTS[name]().splitlines()]
    lines[-1] = row
    (tmp_path / name).write_text("\n".join(lines))
    frames = read_frames(tmp_path / name)
    assert [next(frames).t, next(frames).t] == pytest.approx(TIMES[name][:2])
    with pytest.raises(InputError, match=f"{name}, line {len(lines)}: expected"):
        next(frames)


@pytest.mark.parametrize("name", ["ntu.skeleton", "mocap.bvh", "kard.txt", "take.joints"])
def test_long_files_stream_in_constant_memory(tmp_path, name):
    def peak(frames):
        path = tmp_path / f"{frames}-{name}"
        path.write_text(TEXTS[name](frames)) if name in TEXTS else write_recording(path, frames)
        tracemalloc.start()
        try:
            times = (frame.t for frame in read_frames(path))
            assert sum(1 for _ in times) == frames
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    enough = 400 if name == "ntu.skeleton" else 1500
    assert peak(3 * enough) < 1.1 * peak(enough) + 20_000


def test_utkinect_keeps_the_first_row_of_a_frame_number(tmp_path):
    (tmp_path / "a.txt").write_text(utkinect_text([10, 10, 12, 12, 12, 40]))
    motion = read_motion(tmp_path / "a.txt")
    assert motion.times == pytest.approx([0, 2 / 60, 0.5])
    assert motion.poses[:, 0, 0] == pytest.approx([0, -0.02, -0.05])


@pytest.mark.parametrize("missing", ["NaN", "null", "-Infinity"])
def test_a_missing_value_in_json_hides_only_its_joint(tmp_path, missing):
    (tmp_path / "a.json").write_text(ucla_text().replace("0.65", missing, 1))
    assert read_motion(tmp_path / "a.json").poses[0, :, 3].tolist() == [1] * 3 + [0] + [1] * 16


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '{\n"skeletons": [\n[[1, 2, 3]]]}', "frame 1: expected 20 joints"),
        ("a.json", '{\n"skeletons":\n [oops]}', "line 3: not an NW-UCLA"),
        ("a.json", '{"people": []}', "skeletons"),
        ("a.json", '{"skeletons": ' + "[" * 100_000, "not an NW-UCLA"),
        ("a.json", " " * 200_001, "larger than the limit"),
        ("a.txt", kard_text() + "1 2 3\n", "line 46: the file ends inside a frame"),
        ("a01_s01_e01_screen.txt", kard_text(), "give its realworld file"),
        ("a.txt", utkinect_text([2, "nan"]), "line 2: .* frame number"),
        ("a.txt", ",".join(map(str, kinect_joints().ravel())), "spaces between them"),
        ("a.docx", "text", "not a kind of file"),
    ],
    ids=lambda value: value[:24],
)
def test_errors_name_the_cause(tmp_path, monkeypatch, name, text, message):
    monkeypatch.setattr(kinect, "MAX_JSON_BYTES", 200_000)
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_motion(tmp_path / name)


def test_a_folder_gives_its_playable_files_in_natural_order(tmp_path):
    wanted = ["a/take-2.bvh", "a/take-10.bvh", "B.MP4", "broken.skeleton", "kard.txt", "ucla.json"]
    others = ["notes.txt", "labels.csv", "config.json", "._B.MP4", ".git/x.bvh", "k_screen.txt"]
    for name in wanted + others:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(TEXTS.get(name, lambda: "three words here\n")())
    (tmp_path / "kard.txt").write_text("A title\n" + kard_text())
    (tmp_path / "k_screen.txt").write_text(kard_text())
    (tmp_path / "excel.txt").write_bytes(codecs.BOM_UTF16_LE + b"a\0b\0")
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe.txt")
    assert find_files([tmp_path]) == [tmp_path / name for name in wanted]


def test_a_missing_file_and_an_empty_folder_fail_only_when_read(tmp_path):
    paths = [tmp_path / "gone.bvh", tmp_path, tmp_path / ("long" * 100)]
    assert find_files(paths) == paths
    for path, message in zip(paths, ["No such file", "nothing to play", "too long"], strict=True):
        with pytest.raises(InputError, match=message):
            read_motion(path)
