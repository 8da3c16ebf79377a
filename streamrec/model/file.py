"""The `.streamrec` model file: an uncompressed zip of JSON, safetensors and ONNX. No pickle."""

import os
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import safetensors.numpy

from streamrec.errors import InputError, ModelError, SetupError
from streamrec.model.classifier import Classifier
from streamrec.model.spec import NONE, InputSpec, ModelSpec
from streamrec.model.taught import Taught
from streamrec.model.taught_v1 import TaughtV1
from streamrec.pace import STEP_RATE

_TAUGHT: dict[int, type[Taught | TaughtV1]] = {1: TaughtV1, 2: Taught}
"""The formats differ only in their taught part. A file takes the earliest that can hold it."""
MAX_MODEL_BYTES = 256 << 20
_TOO_LARGE = f"larger than the limit of {MAX_MODEL_BYTES >> 20} MB for a model"


@dataclass(frozen=True, eq=False)
class Model:
    spec: ModelSpec
    classifier: Classifier
    weights: bytes
    """The network's state, as safetensors."""
    graph: bytes
    """The same network as ONNX: `features` (windows, *spec.input.shape) to `embedding`."""
    taught: Taught | TaughtV1 | None = None
    examples: bytes = b""
    """The joints that `taught` learnt from, as safetensors, so that more can be taught later."""

    @property
    def teachable(self) -> bool:
        """Whether its window can be the end of the one that taught actions need."""
        window = self.spec.input
        shaped = (window.space, window.bodies, window.rate) == ("body", 1, STEP_RATE)
        longest = (self.taught or Taught).FRAMES
        return shaped and window.frames <= longest and NONE in self.spec.labels

    @property
    def window(self) -> InputSpec:
        """What must be kept of each person: taught actions look further back than the network."""
        window, taught = self.spec.input, self.taught
        return msgspec.structs.replace(window, frames=taught.FRAMES) if taught else window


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
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        # The text may quote the file.
        raise ModelError(f"{path}: not a whole streamrec model ({str(error)[:200]!a})") from None


def _read(path: Path) -> Model:
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise ModelError(f"{path}: {_TOO_LARGE}")
    with zipfile.ZipFile(path) as archive:
        if any(part.compress_type != zipfile.ZIP_STORED for part in archive.infolist()):
            raise ValueError("its parts are compressed")
        header = archive.read("model.json")
        version = msgspec.json.decode(header, type=_Version).format
        if version not in _TAUGHT:
            raise ModelError(f"{path}: model format {version} needs a later streamrec: upgrade")
        spec = msgspec.json.decode(header, type=_Header).spec
        classifier = Classifier(**safetensors.numpy.load(archive.read("classifier.safetensors")))
        weights, graph = archive.read("weights.safetensors"), archive.read("graph.onnx")
        taught, examples = None, b""
        if "taught.safetensors" in archive.namelist():
            taught = _TAUGHT[version](**safetensors.numpy.load(archive.read("taught.safetensors")))
            examples = archive.read("examples.safetensors")
    if spec.input.space == "body" and spec.input.skeleton.name != "body-13":
        raise ValueError("body space needs the body-13 layout")
    scores = classifier.scores(np.ones((1, *classifier.weight.shape[1:]), np.float32))
    if scores.shape != (1, len(spec.labels)) or not np.isfinite(scores).all():
        raise ValueError("its classifier does not fit its labels")
    model = Model(spec, classifier, weights, graph, taught, examples)
    if taught and not (model.teachable and taught.fits(len(spec.labels))):
        raise ValueError("its taught actions do not fit it")
    return model


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Writes the whole file or nothing."""
    path = Path(path)
    version = 2 if isinstance(model.taught, Taught) else 1
    parts = {
        "model.json": msgspec.json.format(msgspec.json.encode(_Header(version, model.spec))),
        "classifier.safetensors": _stored(model.classifier),
        "weights.safetensors": model.weights,
        "graph.onnx": model.graph,
    }
    if model.taught:
        parts["taught.safetensors"] = _stored(model.taught)
        parts["examples.safetensors"] = model.examples
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            with zipfile.ZipFile(draft, "w") as archive:
                for name, content in parts.items():
                    archive.writestr(zipfile.ZipInfo(name), content)
            if draft.stat().st_size > MAX_MODEL_BYTES:
                raise ModelError(f"{path}: {_TOO_LARGE}")
            draft.replace(path)
    except OSError as error:
        raise SetupError(f"cannot write {path}: {error.strerror}") from None


def _stored(part: Classifier | Taught | TaughtV1) -> bytes:
    return safetensors.numpy.save({name: np.ascontiguousarray(a) for name, a in vars(part).items()})
