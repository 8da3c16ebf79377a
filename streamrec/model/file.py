"""The `.streamrec` model file: an uncompressed zip of JSON, safetensors and ONNX. No pickle."""

import os
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import safetensors.numpy

from streamrec.errors import InputError, ModelError
from streamrec.model.classifier import Classifier
from streamrec.model.spec import ModelSpec

FORMAT = 1
MAX_MODEL_BYTES = 256 << 20


@dataclass(frozen=True, eq=False)
class Model:
    spec: ModelSpec
    classifier: Classifier
    weights: bytes
    """The network's state, as safetensors."""
    graph: bytes
    """The same network as ONNX: `features` (windows, *spec.input.shape) to `embedding`."""


class _Version(msgspec.Struct):
    format: int


class _Header(_Version):
    spec: ModelSpec


def default_model_path() -> Path:
    from streamrec import assets  # type: ignore[attr-defined]

    return Path(assets.__file__).with_name("default.streamrec")


def load_model(path: str | os.PathLike[str] | None = None) -> Model:
    """Opens a model file, or the default model."""
    path = default_model_path() if path is None else Path(path)
    try:
        return _read(path)
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror or error}") from None
    except (
        zipfile.BadZipFile,
        safetensors.SafetensorError,
        msgspec.MsgspecError,
        InputError,
        EOFError,
        KeyError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise ModelError(f"{path}: not a whole streamrec model ({error})") from None


def _read(path: Path) -> Model:
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise ModelError(f"{path}: larger than the limit of {MAX_MODEL_BYTES >> 20} MB for a model")
    with zipfile.ZipFile(path) as archive:
        if any(part.compress_type != zipfile.ZIP_STORED for part in archive.infolist()):
            raise ValueError("its parts are compressed")
        header = archive.read("model.json")
        version = msgspec.json.decode(header, type=_Version).format
        if version != FORMAT:
            raise ModelError(f"{path}: model format {version} needs a later streamrec: upgrade")
        spec = msgspec.json.decode(header, type=_Header).spec
        classifier = Classifier(**safetensors.numpy.load(archive.read("classifier.safetensors")))
        weights, graph = archive.read("weights.safetensors"), archive.read("graph.onnx")
    if spec.input.space == "body" and spec.input.skeleton.name != "body-13":
        raise ValueError("body space needs the body-13 layout")
    scores = classifier.scores(np.ones((1, *classifier.weight.shape[1:]), np.float32))
    if scores.shape != (1, len(spec.labels)) or not np.isfinite(scores).all():
        raise ValueError("its classifier does not fit its labels")
    return Model(spec, classifier, weights, graph)


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Writes the whole file or nothing."""
    path = Path(path)
    arrays = {name: np.ascontiguousarray(array) for name, array in vars(model.classifier).items()}
    parts = {
        "model.json": msgspec.json.format(msgspec.json.encode(_Header(FORMAT, model.spec))),
        "classifier.safetensors": safetensors.numpy.save(arrays),
        "weights.safetensors": model.weights,
        "graph.onnx": model.graph,
    }
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        with zipfile.ZipFile(draft, "w") as archive:
            for name, content in parts.items():
                archive.writestr(zipfile.ZipInfo(name), content)
        draft.replace(path)
