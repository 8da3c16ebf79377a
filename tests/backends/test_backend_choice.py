"""`auto`, the self-check and the padding of batches, with stand-ins for the GPU alone."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from random_models import random_model

from streamrec.backends import cuda, select
from streamrec.backends.check import sample_features
from streamrec.backends.eager import TorchBackend
from streamrec.backends.select import has_gpu, open_backend
from streamrec.errors import InputError, SetupError

without_gpu = pytest.mark.skipif(has_gpu(), reason="this machine has a GPU")


@pytest.fixture(scope="module")
def model():
    return random_model(blocks=3)


class Altered:
    def __init__(self, name, model, change):
        self.name, self._reference, self._change = name, TorchBackend(model), change

    def embed(self, features):
        return self._change(self._reference.embed(features))


def crash(embeddings):
    raise RuntimeError("CUDA error: out of memory\nand many more lines")


FAULTS = {
    "wrong": lambda embeddings: embeddings * 1.1,
    "not numbers": lambda embeddings: embeddings * np.nan,
    "wrong in a batch only": lambda embeddings: embeddings[::-1],
    "crash": crash,
}


@pytest.fixture
def gpu(monkeypatch):
    """What each GPU back end does to the right embeddings. By default, it rounds them to fp16."""
    changes = dict.fromkeys(select.GPU_BACKENDS, lambda embeddings: embeddings.astype(np.float16))
    monkeypatch.setattr(select, "why_unavailable", lambda name: None)
    monkeypatch.setattr(select, "_open_gpu", lambda m, name: Altered(name, m, changes[name]))
    return changes


@pytest.mark.parametrize("fault", FAULTS)
def test_auto_takes_the_best_that_passes_and_says_why(model, gpu, fault, caplog):
    assert open_backend(model).name == "tensorrt"
    gpu["tensorrt"] = FAULTS[fault]
    assert open_backend(model).name == "cuda"
    assert "the tensorrt back end does not work here" in caplog.text
    gpu["cuda"] = FAULTS[fault]
    assert open_backend(model).name == "onnx"


@pytest.mark.parametrize("fault", FAULTS)
def test_an_explicit_choice_that_fails_is_an_error(model, gpu, fault):
    gpu["cuda"] = FAULTS[fault]
    with pytest.raises(SetupError, match=r"^the cuda back end does not work here: [^\n]+$"):
        open_backend(model, "cuda")


@pytest.mark.parametrize(
    ("name", "extra"), [("torch", "train"), ("cuda", "train"), ("tensorrt", "tensorrt")]
)
def test_a_missing_extra_is_named(model, monkeypatch, name, extra):
    monkeypatch.setattr(select, "find_spec", lambda module: None)
    with pytest.raises(SetupError, match=rf'pip install "\.\[{extra}\]"'):
        open_backend(model, name)


def test_an_unknown_name_is_refused(model):
    with pytest.raises(InputError, match="auto, tensorrt, cuda, onnx, torch"):
        open_backend(model, "gpu")


@without_gpu
def test_a_missing_gpu_is_named(model):
    with pytest.raises(SetupError, match="needs an NVIDIA GPU"):
        open_backend(model, "cuda")


@without_gpu
def test_a_torch_that_cannot_use_the_gpu_is_named(model, monkeypatch):
    monkeypatch.setattr(select, "has_gpu", lambda: True)
    with pytest.raises(SetupError, match="install a CUDA build of torch"):
        open_backend(model, "cuda")
    assert open_backend(model).name == "onnx"


@without_gpu
def test_auto_imports_nothing_heavy_without_a_gpu():
    script = (
        "import sys; from streamrec.recognize.recognizer import Recognizer; "
        "print(Recognizer().backend.name, *{'torch', 'cv2', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "onnx\n"


@pytest.mark.parametrize(
    ("count", "sizes"), [(1, [1]), (2, [4]), (4, [4]), (5, [8]), (19, [8, 8, 4])]
)
def test_a_batch_is_cut_and_padded_to_the_recorded_sizes(model, monkeypatch, count, sizes):
    used = []

    def recording(call, shape):
        def replay(features):
            used.append(shape[0])
            return call(torch.from_numpy(features)).numpy()

        return replay

    monkeypatch.setattr(cuda, "Recording", recording)
    calls = dict.fromkeys((1, 4, 8), lambda features: features.flatten(1)[:, :32])
    sample = sample_features(model.spec.input, 19)[:count]
    found = cuda.GpuBackend("cuda", model, calls).embed(sample)
    np.testing.assert_array_equal(found, torch.from_numpy(sample).flatten(1)[:, :32])
    assert used == sizes
