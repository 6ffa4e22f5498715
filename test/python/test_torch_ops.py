"""Kernels as PyTorch operators."""

import pytest
import torch

import pypto
from pypto.torch import custom_op

# Importing torch.compile's parts warns of their own deprecations.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
Rows = pypto.Tensor([pypto.DYNAMIC, 8])


@pypto.frontend.jit
def scale_kernel(x: Rows, out: Rows, gain: float = 2.0):
    out[:] = x * gain


@pypto.frontend.jit
def add_kernel(total: Rows, x: Rows):
    total[:] = total + x


scale = custom_op("test::scale", scale_kernel, outputs={"out": lambda x, _: torch.empty_like(x)})
add_to = custom_op("test::add_to", add_kernel, mutates=["total"])
scale.register_autograd(
    lambda context, gradient: (scale(gradient, context.gain), None),
    setup_context=lambda ctx, inputs, output: setattr(ctx, "gain", inputs[1]),
)


def test_eager():
    x = torch.randn(8, 5).T
    assert torch.equal(torch.ops.test.scale(x), 2 * x)
    assert torch.equal(scale(x.bfloat16(), gain=4.0), 4 * x.bfloat16())
    total = torch.ones(8, 5).T
    add_to(total, x)
    assert torch.equal(total, 1 + x)


def test_pytorch_accepts_the_registrations():
    torch.library.opcheck(scale, (torch.randn(3, 8, requires_grad=True),))
    torch.library.opcheck(add_to, (torch.randn(3, 8), torch.randn(3, 8)))


def test_one_graph_for_every_size():
    def model(x, total):
        add_to(total, scale(x + 1))
        return total - 1

    compiled = torch.compile(model, fullgraph=True, dynamic=True, backend="aot_eager")
    for rows in (3, 11):
        x, total = torch.randn(rows, 8), torch.ones(rows, 8)
        with torch.compiler.set_stance("default" if rows == 3 else "fail_on_recompile"):
            assert torch.equal(compiled(x, total), 1 + 2 * (x + 1) - 1)
        assert torch.equal(total, 1 + 2 * (x + 1))


def test_a_plain_kernel_breaks_the_graph():
    def model(x):
        out = torch.empty_like(x)
        scale_kernel(x + 1, out, 3.0)
        return out - 1

    x = torch.randn(4, 8)
    assert torch.equal(torch.compile(model, backend="aot_eager")(x), 3 * (x + 1) - 1)


def test_a_write_must_be_declared():
    wrong = custom_op("test::wrong", add_kernel, mutates=["x"])
    with pytest.raises(pypto.ArgumentError, match="'total' is read-only"):
        wrong(torch.ones(2, 8), torch.ones(2, 8))
    with pytest.raises(pypto.ArgumentError, match=r"\['total', 'x'\], not \['sum'\]"):
        custom_op("test::unknown", add_kernel, mutates=["sum"])


@pypto.jit
def add_one(x, y):
    y[:] = x + 1


def test_autograd_learns_of_a_write():
    weight, saved = torch.ones(4, requires_grad=True), torch.full((4,), 2.0)
    loss = (weight * saved).sum()
    add_one(pypto.from_torch(torch.ones(4)), pypto.from_torch(saved))
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with pytest.raises(pypto.ArgumentError, match="autograd would not see"):
        add_one(pypto.from_torch(saved), pypto.from_torch(weight * 2))


def test_an_output_that_is_never_written_is_refused():
    @pypto.jit
    def idle(x: pypto.Tensor, out: pypto.Tensor):
        pass

    operator = custom_op("ptoc_test::idle", idle, outputs={"out": torch.empty_like})
    with pytest.raises(pypto.ArgumentError, match="never writes its output 'out'"):
        operator(torch.ones(4))
