"""Every network that a model file can hold: STG's stack, with one kind of block."""

from streamrec.model.spec import ModelSpec
from streamrec.model.stg import STG


def build_network(spec: ModelSpec) -> STG:
    """With new weights."""
    return STG(spec.input, spec.network)
