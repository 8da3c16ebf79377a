"""The peer: ST-GCN++, from MMAction2's own package. It is installed into the user's cache."""

import subprocess
import sys
import tempfile
import types
import warnings
from functools import cache
from pathlib import Path

import torch
from torch import Tensor, nn

from streamrec.bench.peer import SHAPE, exported_peer, peer_folder
from streamrec.errors import SetupError
from streamrec.model.spec import ModelSpec

# Without their dependencies, which would bring a second OpenCV. The train extra has the rest.
_PACKAGES = (
    *("mmaction2==1.2.0", "mmcv-lite==2.1.0", "mmengine==0.10.7"),
    *("addict", "einops", "pyyaml", "termcolor", "yapf"),
)
_CLASSES = 15
_SIZE = 256


def _installed() -> Path:
    folder = peer_folder() / f"packages-{sys.implementation.cache_tag}"
    if not folder.exists():
        print(f"Installing the peer into {folder}", file=sys.stderr)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as parent:
            draft = Path(parent, folder.name)
            pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile"]
            done = subprocess.run([*pip, "--target", draft, *_PACKAGES], capture_output=True)
            if done.returncode:
                raise SetupError(f"pip could not install the peer: {done.stderr.decode()[-300:]}")
            draft.replace(folder)
    return folder


@cache
def _stgcn() -> type[nn.Module]:
    folder = _installed()
    sys.path.append(str(folder))
    # These packages import every model of the release, and one of those is missing from it.
    for name in ("mmaction.models", "mmaction.models.backbones"):
        sys.modules[name] = types.ModuleType(name)
        sys.modules[name].__path__ = [str(folder.joinpath(*name.split(".")))]
    with warnings.catch_warnings(action="ignore"):
        import mmaction  # noqa: F401
        from mmaction.models.backbones.stgcn import STGCN
    return STGCN


def _backbone(layout: str | dict[str, object], channels: int) -> nn.Module:
    return _stgcn()(
        {"layout": layout, "mode": "spatial"},
        in_channels=channels,
        gcn_adaptive="init",
        gcn_with_res=True,
        tcn_type="mstcn",
    )


class Classifier(nn.Module):
    """For windows of `SHAPE`. Its weights are random, which does not change its speed."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone, self.head = _backbone("coco", SHAPE[-1]), nn.Linear(_SIZE, _CLASSES)
        self.eval()

    def forward(self, windows: Tensor) -> Tensor:
        return self.head(self.backbone(windows).mean((1, 3, 4))).softmax(-1)


class Trainable(nn.Module):
    """In STG's place in streamrec's training loop, on the same features."""

    size = _SIZE

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__()
        parents = spec.input.skeleton.parents
        layout = {
            "num_node": len(parents),
            "inward": [(joint, parent) for joint, parent in enumerate(parents) if joint != parent],
            "center": next(joint for joint, parent in enumerate(parents) if joint == parent),
        }
        self.backbone = _backbone(layout, spec.input.shape[-1])

    def embed_with_graphs(self, features: Tensor) -> tuple[Tensor, list[Tensor | None]]:
        return self.backbone(features.transpose(2, 3)).mean((1, 3, 4)), []


def export() -> Path:
    """The peer as ONNX, where `streamrec bench` looks for it."""
    path = exported_peer()
    if not path.exists():
        network, draft = Classifier(), path.with_suffix(".part")
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                network,
                (torch.zeros(2, *SHAPE),),
                draft,
                input_names=["windows"],
                dynamic_axes={"windows": {0: "count"}},
                dynamo=False,
            )
        draft.replace(path)
    return path
