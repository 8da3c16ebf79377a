import itertools
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from acted import examples, frames, motion, start_events, starts, write
from click.testing import CliRunner

from streamrec.cli.teach import teach_command
from streamrec.errors import InputError, ModelError
from streamrec.model.file import load_model, save_model
from streamrec.recognize.recognizer import Recognizer
from streamrec.recognize.results import Prediction
from streamrec.sources.figure import demo_frames
from streamrec.sources.recording import Recorder
from streamrec.teach.example import Example
from streamrec.teach.folder import read_examples
from streamrec.teach.report import report_lines
from streamrec.teach.teacher import teach

WITHOUT_TORCH = (
    "import sys; sys.modules['torch'] = None; from streamrec.cli.main import main; main()"
)


@pytest.fixture(scope="module")
def lesson(tmp_path_factory):
    """One new label and no negatives, among the litter of a real folder."""
    folder = tmp_path_factory.mktemp("lesson")
    for person in range(5):
        write(folder / "in" / "salute" / f"{person}.joints", motion("salute", person=person))
    acted = motion("rest")
    write(folder / "in/salute/empty room.joints", replace(acted, poses=np.zeros_like(acted.poses)))
    (folder / "in/salute/broken.skeleton").write_text("3\nnonsense")
    (folder / "in/salute/.DS_Store").write_text("x")
    (folder / "in/notes.txt").write_text("Monday")
    (folder / "in/later").mkdir()
    arguments = ["teach", folder / "in", "--out", folder / "my.streamrec"]
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_TORCH, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return folder, done


@pytest.fixture(scope="module")
def model(lesson):
    return load_model(lesson[0] / "my.streamrec")


def test_the_report_gives_accuracy_and_names_useless_files(lesson):
    _, done = lesson
    assert "salute         5  100%  (5 of 5)" in done.stdout
    assert "empty room.joints: nobody is in it" in done.stderr
    assert "broken.skeleton" in done.stderr
    assert "later: it holds no file" in done.stderr


@pytest.mark.parametrize("person", [10, 11, 12])
def test_a_stranger_raises_one_event_for_each_performance_and_none_for_the_rest(model, person):
    acted = motion("salute", "starboard", "shrug", "salute", "tilt", "stir", person=person)
    assert starts(model, frames(acted)).count("salute") == 2


@pytest.mark.parametrize("person", [10, 11, 12])
def test_performances_in_a_row_each_get_an_event_that_says_when_it_began(model, person):
    acted = motion("salute", "salute", "salute", person=person, pause=1)
    onsets = [start for start, _ in Example.of("", "", acted).spans]
    found = [event.start_t for event in start_events(model, frames(acted))]
    assert len(found) == 3
    assert found == pytest.approx(onsets, abs=0.35)


def test_the_built_in_actions_are_kept(model):
    assert starts(model, demo_frames()) == starts(load_model(), demo_frames())


def test_scores_still_add_up_to_one(model):
    recognizer = Recognizer(model, "onnx")
    results = [r for frame in frames(motion("salute", person=9)) for r in recognizer.push(frame)]
    totals = [sum(r.scores.values()) for r in results if isinstance(r, Prediction)]
    assert np.allclose(totals, 1, atol=0.002)


def test_a_taught_model_learns_more_and_keeps_left_from_right(model):
    # `cross` is held for longer than the network's window, and is still one event.
    gestures = ["port", "salute", "stir", "cross", "starboard"]
    again, _ = teach(model, [e for name in gestures if name != "salute" for e in examples(name)])
    raised = starts(again, frames(motion(*gestures, person=20, pause=2)))
    assert [label for label in raised if label in gestures] == gestures


def test_only_drops_the_rest_and_confused_labels_are_named(model):
    twins = [*examples("hail", "shrug"), *examples("shrug", people=range(5, 10))]
    taught, outcomes = teach(model, [*twins, *examples("tilt", people=[0])], only=True)
    assert taught.spec.labels == ("none", "hail", "shrug", "tilt")
    assert starts(taught, frames(motion("salute", "tilt", person=1))) == ["tilt"]
    report = "\n".join(report_lines(outcomes))
    assert "hail is confused with shrug" in report or "shrug is confused with hail" in report
    assert "needs 2 examples" in report


@pytest.mark.parametrize(
    ("folder", "out", "message"),
    [
        ("in", "my.streamrec", "exists: choose another"),
        ("in", "in", "is a folder"),
        ("in", "nowhere/new.streamrec", "cannot write"),
        ("missing", "new.streamrec", "No such file"),
        ("in/salute", "new.streamrec", "a folder named after it"),
    ],
)
def test_mistakes_are_refused_in_one_line(lesson, folder, out, message):
    arguments = [str(lesson[0] / folder), "--out", str(lesson[0] / out)]
    with pytest.raises(InputError, match=message):
        CliRunner().invoke(teach_command, arguments, catch_exceptions=False)


@pytest.mark.parametrize(
    "damage",
    [
        lambda taught: {"labels": taught.labels + 99},
        lambda taught: {"labels": taught.labels.astype(np.float32)},
        lambda taught: {"templates": taught.templates[..., 1:]},
        lambda taught: {"hidden_weight": taught.hidden_weight[1:]},
        lambda taught: {"bias": taught.bias * np.nan},
        lambda taught: {"usual_mismatches": taught.usual_mismatches * 0},
        lambda taught: {"phases": taught.phases + 1},
        lambda taught: {"seconds": taught.seconds * 1000},
        lambda taught: {"template_actions": taught.template_actions + 1},
    ],
)
def test_a_damaged_taught_part_is_refused_by_name(model, tmp_path, damage):
    path = tmp_path / "damaged.streamrec"
    save_model(replace(model, taught=replace(model.taught, **damage(model.taught))), path)
    with pytest.raises(ModelError, match=r"damaged\.streamrec: not a whole"):
        load_model(path)


def test_a_slow_take_and_a_recording_of_several_sources_are_named(tmp_path):
    acted, said = motion("salute"), []
    slow = replace(acted, times=acted.times[::10], poses=acted.poses[::10])
    write(tmp_path / "salute/slow.joints", slow)
    with Recorder(tmp_path / "salute/two.joints") as recorder:
        for frame, source in itertools.product(frames(acted), ("left", "right")):
            recorder.add(frame, source)
    assert len(read_examples(tmp_path, (), said.append)) == 1
    assert "slow.joints: low frame rate: 3." in said[0]
    assert "two.joints: it holds several sources" in said[1]


def test_the_model_holds_no_file_names(lesson):
    with zipfile.ZipFile(lesson[0] / "my.streamrec") as archive:
        assert not any(b".joints" in archive.read(name) for name in archive.namelist())
