"""`format_1.streamrec` was taught by streamrec 0.1.0, and `format_1.csv` holds its scores there.

Its network is random. Its examples and its negatives are gestures from `acted`.
"""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from acted import examples, frames, motion, starts

from streamrec.errors import ModelError
from streamrec.model.file import load_model, save_model
from streamrec.recognize.recognizer import Recognizer
from streamrec.recognize.results import Prediction
from streamrec.teach.teacher import teach

FORMAT_1 = Path(__file__).with_name("format_1.streamrec")


def saved_format(model, path):
    save_model(model, path)
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("model.json"))["format"]


def test_a_taught_model_of_format_1_scores_as_it_did():
    recognizer = Recognizer(FORMAT_1, "onnx")
    played = frames(motion("salute", "port", "shrug", person=9))
    results = [result for frame in played for result in recognizer.push(frame)]
    scores = [list(r.scores.values()) for r in results if isinstance(r, Prediction)]
    expected = np.loadtxt(FORMAT_1.with_suffix(".csv"), delimiter=",", skiprows=1)
    np.testing.assert_allclose(scores, expected, atol=0.001)


def test_a_model_is_saved_in_the_earliest_format_that_holds_it(tmp_path):
    assert saved_format(load_model(), tmp_path / "default.streamrec") == 1
    assert saved_format(load_model(FORMAT_1), tmp_path / "again.streamrec") == 1


def test_a_model_of_format_1_learns_more_and_becomes_format_2(tmp_path):
    taught, _ = teach(load_model(FORMAT_1), examples("tilt", people=range(2)))
    assert saved_format(taught, tmp_path / "more.streamrec") == 2
    gestures = ["shrug", "tilt", "salute"]
    played = frames(motion(*gestures, person=9, pause=2))
    assert starts(tmp_path / "more.streamrec", played) == gestures


def test_a_damaged_taught_part_of_format_1_is_refused(tmp_path):
    model, path = load_model(FORMAT_1), tmp_path / "damaged.streamrec"
    damaged = replace(model.taught, tolerances=model.taught.tolerances * 0)
    save_model(replace(model, taught=damaged), path)
    with pytest.raises(ModelError, match="do not fit"):
        load_model(path)
