"""The GPU back ends. Building an engine needs no GPU; everything else here does."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from random_models import random_model

from streamrec.backends import engine_cache
from streamrec.backends.check import check, sample_features
from streamrec.backends.select import GPU_BACKENDS, open_backend, why_unavailable
from streamrec.model.file import load_model
from streamrec.recognize.recognizer import Recognizer
from streamrec.recognize.results import Event
from streamrec.sources.figure import demo_frames


def needs(name):
    reason = why_unavailable(name)
    return pytest.mark.skipif(bool(reason), reason=f"the {name} back end {reason}")


EACH = [pytest.param(name, marks=needs(name)) for name in GPU_BACKENDS]


@pytest.fixture(scope="module", params=EACH)
def backend(request):
    return open_backend(load_model(), request.param)


@pytest.mark.skipif(not find_spec("tensorrt_rtx"), reason="needs the tensorrt-rtx extra")
def test_the_default_model_compiles_whole_to_an_fp16_engine():
    script = Path(__file__).with_name("build_without_gpu.py")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    engine, model = json.loads(done.stdout.splitlines()[-1]), load_model()
    size = model.classifier.weight.shape[1]
    assert engine["counts"] == [1, 1]
    assert engine["ends"] == [["FLOAT", 16, *model.spec.input.shape], ["FLOAT", 16, size]]
    assert engine["products"] == ["HALF"]
    assert engine["bytes"] > len(model.weights) / 2


def test_scores_equal_the_reference_at_every_batch_size(backend):
    model = load_model()
    reference, scores = open_backend(model, "torch"), model.classifier.scores
    samples = [sample_features(model.spec.input, n) for n in (300, 1, 16, 2, 17, 1, 256)]
    # All at first, so that a result that a later call overwrites would show.
    for found, sample in zip([backend.embed(s) for s in samples], samples, strict=True):
        np.testing.assert_allclose(scores(found), scores(reference.embed(sample)), atol=0.02)


def test_the_demo_gives_the_same_events_as_on_the_cpu(backend):
    def events(backend):
        recognizer = Recognizer(backend=backend)
        results = (result for frame in demo_frames() for result in recognizer.push(frame))
        return [(result.label, result.phase) for result in results if isinstance(result, Event)]

    assert events(backend) == events("onnx") != []


@pytest.mark.parametrize("name", EACH)
@pytest.mark.parametrize("kind", ["st-gcn", "2s-agcn", "ctr-gcn"])
def test_the_other_networks_run_too(name, kind, tmp_path, monkeypatch):
    monkeypatch.setattr(engine_cache, "engine_folder", lambda: tmp_path)
    model = random_model(kind=kind, blocks=3, width=16)
    check(open_backend(model, name), open_backend(model, "onnx"), model.spec.input)


@needs("tensorrt")
def test_engines_are_reused_and_a_corrupt_one_is_rebuilt(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(engine_cache, "engine_folder", lambda: tmp_path)
    model = random_model(blocks=3)
    open_backend(model, "tensorrt")
    path = min(tmp_path.iterdir())
    path.write_bytes(path.read_bytes()[:-100])
    caplog.clear()
    open_backend(model, "tensorrt")
    assert caplog.text.count("Building a TensorRT engine") == 1
