import json
import math
import shutil
import subprocess

import pytest

from streamrec.errors import InputError
from streamrec.recognize.results import Event
from streamrec.train.everyday.takes import UNSURE, Span
from streamrec.train.streams.labels import labelled_files
from streamrec.train.streams.scoring import Played, score


def start(label, t):
    return Event("s", t, 1, label, 0.9, 1, "start", t)


@pytest.mark.parametrize(("t", "right"), [(9.4, False), (9.5, True), (14, True), (14.1, False)])
def test_an_event_is_right_from_half_a_second_before_to_two_after(t, right):
    figures = score([Played("s", 62, (Span("wave", 10, 12),), (start("wave", t),))])
    assert (figures["found"], figures["false_events"]) == (right, not right)


def test_the_figures_follow_from_the_counts():
    spans = (Span("wave", 10, 20), Span("wave", 40, 50), Span("kick", 60, 70), Span(UNSURE, 80, 90))
    events = [("wave", 10.5), ("clap", 41), ("kick", 61.5), ("walk", 75), ("jump", 85)]
    stream = Played("s", 160, spans, tuple(start(*event) for event in events))
    figures = score([stream], tolerated=["walk"])
    assert figures["minutes_of_none"] == 2
    assert (figures["recall"], figures["precision"]) == (0.6667, 0.6667)
    assert (figures["false_per_minute"], figures["median_delay_s"]) == (0.5, 1)
    assert figures["per_class"]["wave"]["recall"] == 0.5
    assert figures["per_class"]["clap"]["precision"] == 0
    assert score([stream])["false_events"] == 2


@pytest.mark.parametrize(
    "text",
    [
        "file,label,start,end\na.bvh,wave,1.5,3\n",
        "\ufeffFile;Label;Start;End\r\na.bvh;Wave;1,5;3\r\n;;;\r\n",
        "My recordings\n\nstart\tend\tnote\tlabel\tfile\n1.5\t3\tgood\twave\ta.bvh\n",
        '"file", "label", "start", "end"\n"a.bvh", "wave", "1,5", "3"  \n\n',
    ],
)
def test_labels_read_the_same_however_they_were_saved(tmp_path, text):
    (tmp_path / "a.bvh").touch()
    (tmp_path / "Labels.CSV").write_bytes(text.encode())
    assert labelled_files(tmp_path, ["wave"]) == {tmp_path / "a.bvh": [Span("wave", 1.5, 3)]}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b.bvh,wave,1,2", "no file 'b.bvh'"),
        ("a.bvh,waev,1,2", "no label 'waev'"),
        ("a.bvh,wave,0:01,2", "expected seconds"),
        ("a.bvh,wave,3,2", "from 0 up to end"),
        ("a.bvh,wave,nan,2", "from 0 up to end"),
        ("a.bvh,wave,1,5,3", "decimal comma"),
    ],
)
def test_a_bad_row_is_named_with_its_cause(tmp_path, row, cause):
    (tmp_path / "a.bvh").touch()
    (tmp_path / "labels.csv").write_text(f"file,label,start,end\n{row}\n")
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        labelled_files(tmp_path, ["wave"])


def test_a_folder_for_each_label_marks_whole_files(tmp_path):
    (tmp_path / "Wave").mkdir()
    (path := tmp_path / "Wave" / "a.bvh").touch()
    assert labelled_files(tmp_path, ["wave"]) == {path: [Span("wave", 0, math.inf)]}


def test_eval_scores_a_users_recordings(command, cases, tmp_path):
    shutil.copy(cases / "wave.skeleton", tmp_path)
    rows = "file,label,start,end\nwave.skeleton,wave,,\nwave.skeleton,kick,0,1\n"
    (tmp_path / "labels.csv").write_text(rows)
    arguments = ["eval", "default", "--data", tmp_path, "--out", tmp_path / "out"]
    subprocess.run([*command, *arguments], check=True)
    classes = json.loads((tmp_path / "out" / "metrics.json").read_text())["per_class"]
    assert (classes["wave"]["recall"], classes["kick"]["recall"]) == (1, 0)
