"""Plain torch on the CPU: the reference that the other back ends are held to."""

import torch

from streamrec.layouts import Floats
from streamrec.model.export import to_network
from streamrec.model.file import Model

_CHUNK = 32


class TorchBackend:
    name = "torch"

    def __init__(self, model: Model) -> None:
        self._network = to_network(model.spec, model.weights)

    @torch.inference_mode()
    def embed(self, features: Floats) -> Floats:
        chunks = torch.split(torch.tensor(features), _CHUNK)
        return torch.cat([self._network(chunk) for chunk in chunks]).numpy()
