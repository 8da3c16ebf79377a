"""Every network that a model file can hold: STG's stack, with one kind of block."""

from streamrec.model.hosts import HostBlock
from streamrec.model.spec import ModelSpec
from streamrec.model.stg import STG, Block


def build_network(spec: ModelSpec) -> STG:
    """With new weights."""
    return STG(spec.input, spec.network, Block if spec.network.kind == "stg" else HostBlock)
