"""Whole runs, in this process, on generated clips."""

import json
import subprocess
import sys
from dataclasses import astuple, replace

import numpy as np
import pytest
import safetensors.torch
import torch
from click.testing import CliRunner
from generated_clips import TINY, ntu_files, write_files, write_ucla
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from streamrec.errors import InputError, StreamrecError
from streamrec.model.classifier import Classifier
from streamrec.model.export import to_network
from streamrec.model.file import load_model, save_model
from streamrec.model.networks import build_network
from streamrec.recognize.recognizer import Recognizer
from streamrec.recognize.results import Prediction
from streamrec.sources.files import read_frames
from streamrec.train.commands import eval_command, tables_command, train_command
from streamrec.train.recipe import load_recipe
from streamrec.train.run import train

LEARNS = (
    "optimizer.epochs=15",
    "optimizer.rate=0.02",
    "loss.kind=cross_entropy",
    "data.rotate=[0,0,0]",
    "data.mirror=false",
    "data.uneven=false",
    "data.travel=0",
    "data.veer=0",
)


@pytest.fixture(scope="module")
def ucla(tmp_path_factory):
    return write_ucla(tmp_path_factory.mktemp("ucla"))


def run(data, out, *settings, recipe="ucla-quick", **options):
    return train(load_recipe(recipe, [*TINY, *settings]), data, out, **options)


def weights(out):
    return safetensors.torch.load(load_model(out / "model.streamrec").weights)


def last_predictions(model, path, backend="onnx"):
    recognizer = Recognizer(model, backend)
    results = [result for frame in read_frames(path) for result in recognizer.push(frame)]
    return {result.person: result for result in results if isinstance(result, Prediction)}


@pytest.mark.parametrize("kind", ["stg", "st-gcn", "2s-agcn", "ctr-gcn"])
def test_each_network_learns_with_gtcr_exports_and_serves(ucla, tmp_path, kind):
    gtcr = kind != "st-gcn"
    settings = f"network.kind={kind}", f"gtcr.enabled={str(gtcr).lower()}", "input.rate=6.5"
    metrics = run(ucla, tmp_path, *LEARNS, *settings)
    assert metrics["top1"] == json.loads((tmp_path / "metrics.json").read_text())["top1"] == 1
    if gtcr:
        losses = metrics["last_joint_epoch"]
        chance = 0.2 * (0.1 + 0.3 + 0.6 + 1) * np.log(3)
        assert 0 < losses["gtcr_global"] < 0.7 * chance and losses["gtcr_sample"] > 0
    model = load_model(tmp_path / "model.streamrec")
    assert weights(tmp_path).keys() == build_network(model.spec).state_dict().keys()
    clip = ucla / "a02_s02_e00_v03.json"
    (onnx,), (eager,) = (last_predictions(model, clip, name).values() for name in ("onnx", "torch"))
    assert onnx.label == "pick_up_two_hands"
    assert onnx.scores == pytest.approx(eager.scores, abs=1e-3)
    inputs = torch.randn(3, *model.spec.input.shape)
    reference = to_network(model.spec, model.weights)(inputs).detach()
    served = Recognizer(model, "onnx").backend.embed(inputs.numpy())
    np.testing.assert_allclose(served, reference, atol=1e-3, rtol=1e-3)


def test_an_ntu_model_classifies_the_pair(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path / "cache")
    data = write_files(tmp_path / "ntu", ntu_files())
    settings = "network.kind=stg", "optimizer.kind=adamw", "optimizer.epochs=40", "input.rate=8"
    assert (
        run(data, tmp_path, *LEARNS, *settings, "data.windows=stream", recipe="ntu-modern")["top1"]
        == 1
    )
    for action, labels in ("023", ["wave"]), ("055", ["hug", "hug"]):
        clip = data / f"S001C001P003R001A{action}.skeleton"
        predictions = last_predictions(tmp_path / "model.streamrec", clip)
        assert [each.label for each in predictions.values()] == labels


@pytest.mark.parametrize(
    ("setting", "terms", "exported"),
    [
        ("congt.streams=stg", {"classification"}, True),
        ("congt.streams=stt", {"classification"}, False),
        ("congt.streams=sum", {"classification"}, False),
        ("machine.precision=bf16", {"classification", "contrast"}, True),
        ("machine.precision=fp16", {"classification", "contrast"}, True),
    ],
)
def test_variants_train(ucla, tmp_path, setting, terms, exported):
    assert run(ucla, tmp_path, setting)["last_joint_epoch"].keys() == {*terms, "accuracy"}
    assert (tmp_path / "model.streamrec").exists() == exported


def test_linear_evaluation_freezes_the_network(ucla, tmp_path):
    plain = run(ucla, tmp_path / "a", "protocol.pretrain_epochs=1")
    linear = run(ucla, tmp_path / "b", "protocol.pretrain_epochs=1", "protocol.linear_epochs=2")
    assert plain["last_pretrain_epoch"].keys() == {"contrast", "accuracy"}
    assert linear["after_joint_training"]["per_class"] == plain["per_class"]
    torch.testing.assert_close(weights(tmp_path / "a"), weights(tmp_path / "b"), rtol=0, atol=0)
    first, second = (load_model(tmp_path / name / "model.streamrec").classifier for name in "ab")
    assert not np.allclose(first.weight, second.weight, atol=0.01)
    logged = EventAccumulator(str(tmp_path / "b/logs")).Reload()
    assert [point.step for point in logged.Scalars("linear/classification")] == [12, 15]


def test_a_run_starts_from_a_model_file(ucla, tmp_path):
    run(ucla, tmp_path / "a", "network.width=12")
    start = tmp_path / "a/model.streamrec"
    run(ucla, tmp_path / "b", f"start_from='{start}'", "optimizer.rate=1e-9", "seed=1")
    before, after = load_model(start), load_model(tmp_path / "b/model.streamrec")
    np.testing.assert_allclose(after.classifier.weight, before.classifier.weight, atol=1e-6)
    torch.testing.assert_close(
        *(weights(tmp_path / n)["blocks.2.graph.omega.weight"] for n in "ab")
    )


def test_nothing_is_overwritten_unasked(ucla, tmp_path):
    run(ucla, tmp_path)
    with pytest.raises(InputError, match="finished run"):
        run(ucla, tmp_path)
    (tmp_path / "metrics.json").unlink()
    with pytest.raises(InputError, match=r"differs in congt\.beta"):
        run(ucla, tmp_path, "congt.beta=3")
    for content in b"", b"text", (tmp_path / "checkpoint.pt").read_bytes()[:5000]:
        (tmp_path / "checkpoint.pt").write_bytes(content)
        with pytest.raises(InputError, match="not a whole checkpoint"):
            run(ucla, tmp_path)
    (tmp_path / "checkpoint.pt").unlink()
    with pytest.raises(InputError, match=r"model\.streamrec exists"):
        run(ucla, tmp_path)
    assert run(ucla, tmp_path, "congt.beta=3", overwrite=True)["clips"] == 12


def test_a_checkpoint_is_its_own_recipe_and_lacks_no_later_setting(ucla, tmp_path):
    first = run(ucla, tmp_path, "congt.beta=3")
    (tmp_path / "metrics.json").unlink()
    saved = torch.load(checkpoint := tmp_path / "checkpoint.pt")
    del saved["run"]["teachers"]
    torch.save(saved, checkpoint)
    line = [str(checkpoint), "--data", str(ucla), "--out", str(tmp_path)]
    refused = CliRunner().invoke(train_command, [*line, "--set", "teachers.weight=1"])
    assert "differs in teachers.weight" in str(refused.exception)
    CliRunner().invoke(train_command, line, catch_exceptions=False)
    again = json.loads((tmp_path / "metrics.json").read_text())
    assert again["recipe"]["congt"]["beta"] == 3 and again["per_class"] == first["per_class"]


def test_a_student_learns_its_teachers_answers_even_against_the_labels(ucla, tmp_path):
    learns = *LEARNS, "optimizer.epochs=30", "input.rate=6.5"
    assert run(ucla, tmp_path / "teacher", *learns, "network.width=12")["top1"] == 1
    model = load_model(tmp_path / "teacher/model.streamrec")
    shifted = Classifier(*(np.roll(part, 1, 0) for part in astuple(model.classifier)))
    save_model(replace(model, classifier=shifted), wrong := tmp_path / "wrong.streamrec")
    taught = f"teachers.models=['{wrong}']", "teachers.weight=50"
    run(ucla, tmp_path / "student", *learns, *taught)
    clip = ucla / "a02_s02_e00_v03.json"
    (said,) = last_predictions(tmp_path / "student/model.streamrec", clip).values()
    assert said.label == "drop_trash"
    with pytest.raises(InputError, match=r"same \[input\]"):
        run(ucla, tmp_path / "other", *taught, "input.frames=12")


@pytest.mark.parametrize("teacher", ["missing.streamrec", "default"])
def test_a_refused_teacher_costs_no_earlier_run(ucla, tmp_path, teacher):
    run(ucla, tmp_path)
    recipe = load_recipe("ucla-quick", [f"teachers.models=[{teacher}]"])
    with pytest.raises(StreamrecError, match=teacher):
        train(recipe, ucla, tmp_path, overwrite=True)
    assert load_model(tmp_path / "model.streamrec")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a script needs a main guard")
def test_a_plain_script_trains_with_workers(ucla, tmp_path):
    (script := tmp_path / "mine.py").write_text(
        "import sys; from pathlib import Path\n"
        "from streamrec.train.recipe import load_recipe; from streamrec.train.run import train\n"
        "recipe = load_recipe('ucla-quick', ['machine.workers=1', 'optimizer.epochs=1'])\n"
        "train(recipe, *map(Path, sys.argv[1:]))"
    )
    subprocess.run([sys.executable, script, ucla, tmp_path / "run"], check=True)
    assert load_model(tmp_path / "run/model.streamrec")


def test_a_run_that_diverges_stops(ucla, tmp_path):
    with pytest.raises(StreamrecError, match=r"lower optimizer\.rate"):
        run(ucla, tmp_path, "optimizer.kind=sgd", "optimizer.rate=1e5", "optimizer.epochs=20")
    assert not (tmp_path / "model.streamrec").exists()


def test_eval_repeats_the_runs_score_fuses_and_draws(ucla, tmp_path):
    tops = [run(ucla, tmp_path / s, f"input.streams=[{s}]")["top1"] for s in ("joint", "bone")]
    models = [str(tmp_path / name / "model.streamrec") for name in ("joint", "bone")]
    options = [
        "--data",
        str(ucla),
        "--out",
        str(tmp_path / "eval"),
        "--weight",
        "1e-9",
        "--weight",
        "1",
    ]
    result = CliRunner().invoke(eval_command, models + options, catch_exceptions=False)
    metrics = json.loads((tmp_path / "eval/metrics.json").read_text())
    assert metrics["each_model"] == tops
    assert metrics["top1"] == metrics["top1_without_duplicates"] == tops[1]
    assert (
        f"top-1: {100 * tops[1]:.1f} % of 12 clips" in result.output
        and "drop_trash" in result.output
    )
    for picture in "confusion.png", "tsne.png":
        assert (tmp_path / "eval" / picture).read_bytes().startswith(b"\x89PNG")
    assert "exists" in str(CliRunner().invoke(eval_command, models + options).exception)
    run(ucla, tmp_path / "other", "data.split=view2")
    mixed = [models[0], str(tmp_path / "other/model.streamrec"), "--data", str(ucla)]
    assert "same split" in str(CliRunner().invoke(eval_command, mixed).exception)


def test_tables_run_only_the_rows_that_are_missing(ucla, tmp_path):
    def table(*more):
        settings = [word for setting in TINY for word in ("--set", setting)]
        arguments = ["best", "--data", str(ucla), "--out", str(tmp_path), *settings, *more]
        return CliRunner().invoke(tables_command, arguments)

    assert table("--report").stdout.count("not run") == 2
    first, again = table(), table()
    assert "joint 2/2" in first.stderr and not again.stderr
    assert (
        first.stdout == again.stdout and "not run" not in first.stdout and "| 3 |" in first.stdout
    )
    assert "differs in congt.beta" in str(table("--set", "congt.beta=3").exception)
