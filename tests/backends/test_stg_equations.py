"""The fast forms of STG's layers give what the equations, written out plainly, give."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from streamrec.layouts import BODY_13
from streamrec.model.spec import NetworkSpec
from streamrec.model.stg import AdaptiveGraphConv, TemporalConv, adjacency


@given(st.integers(1, 12), st.sampled_from([1, 3, 5, 9]), st.integers(1, 2), st.integers(1, 2))
def test_a_temporal_convolution_is_one_at_any_length(frames, kernel, stride, dilation):
    torch.manual_seed(0)
    conv, x = TemporalConv(3, 4, kernel, stride, dilation), torch.randn(2, 5, frames, 3)
    found = conv(x)
    geometry = conv.stride, conv.padding, conv.dilation
    plain = torch.conv2d(x.permute(0, 3, 1, 2).double(), conv.weight.double(), None, *geometry)
    expected = plain.permute(0, 2, 3, 1).float()
    torch.testing.assert_close(found, expected)
    gradients = (torch.autograd.grad(out.square().sum(), conv.weight) for out in (found, expected))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("off", [None, "fixed_graph", "learned_graph", "embedded_graph"])
def test_the_graph_convolution_is_equations_3_and_4(off):
    torch.manual_seed(0)
    spec = NetworkSpec(**{off: False} if off else {})
    conv, x = AdaptiveGraphConv(5, 16, BODY_13, spec), torch.randn(2, 13, 6, 5)
    graph = torch.zeros(2, 13, 13, 3) + spec.fixed_graph * adjacency(BODY_13)
    if spec.learned_graph:
        torch.nn.init.normal_(conv.learned)
        graph = graph + conv.learned
    if spec.embedded_graph:
        likeness = torch.einsum("nitc,njtc->nij", conv.embedded.theta(x), conv.embedded.phi(x))
        graph = graph + (likeness / (6 * 2)).softmax(2)[..., None]
    expected = torch.einsum("nijk,njtc,koc->nito", graph, x, conv.omega.weight.view(3, 16, 5))
    torch.testing.assert_close(conv(x)[0], expected)
