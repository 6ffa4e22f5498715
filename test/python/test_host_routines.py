"""The ops that the cpu target does whole, at sizes that cross their blocks and their points."""

import numpy as np
import pytest
import torch
from torch.nn import functional

import pypto
from support import Matrix, Rows, Static

pytestmark = pytest.mark.parametrize("target", ["cpu"], indirect=True)

# The image without its batch, the filters, and then strides, paddings, dilations and groups.
CONVOLUTIONS = [
    ([100, 23, 19], [50, 100, 3, 3], [1, 1], [1, 1], [1, 1], 1),
    ([3, 61, 47], [200, 3, 7, 7], [2, 2], [3, 3], [1, 1], 1),
    ([24, 40, 41], [24, 1, 3, 5], [1, 2], [0, 2], [2, 1], 24),
    ([12, 700], [300, 4, 5], [3], [4], [2], 3),
    ([4, 9, 10, 11], [2, 2, 2, 3, 2], [2, 1, 1], [1, 0, 1], [1, 2, 3], 2),
]


@pytest.mark.parametrize("case", CONVOLUTIONS, ids=lambda case: str(case[1]))
def test_convolutions_and_what_follows(target, case):
    image, filters, strides, paddings, dilations, groups = case
    both_sides = [amount for amount in paddings for _ in range(2)]

    @pypto.jit
    def kernel(x: Rows, w: Static, shift: Static, out: Rows):
        y = pypto.conv(x, w, pypto.DT_FP32, strides, both_sides, dilations, groups=groups)
        out[:] = pypto.relu(y + shift) - y

    torch.manual_seed(0)  # small integers sum exactly in any order
    x, w = (torch.randint(-3, 4, shape).float() for shape in ([2, *image], filters))
    shift = torch.randint(-9, 9, [filters[0], *[1] * len(strides)]).float()
    y = getattr(functional, f"conv{len(strides)}d")(
        x, w, None, strides, paddings, dilations, groups
    )
    out = torch.empty_like(y)
    kernel(x, w, shift, out)
    assert torch.equal(out, (y + shift).relu() - y)


def test_sorts_are_stable_and_put_nan_first(target):
    @pypto.jit
    def kernel(x: Matrix, top: Matrix, rising: Matrix):
        top[:] = x.topk(20)[1]
        rising[:] = x.argsort(-1, False)

    torch.manual_seed(0)
    for shape in (3, 20), (40, 700), (2, 30000):
        x = torch.randint(-90, 90, shape).float()
        x[:, 7::311] = torch.nan
        top, rising = (torch.empty(shape[0], n, dtype=torch.int32) for n in (20, shape[1]))
        kernel(x, top, rising)
        assert torch.equal(top, x.argsort(stable=True, descending=True)[:, :20].int())
        assert torch.equal(rising, x.argsort(stable=True).int())


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.int8], ids=str)
def test_dot_products_over_several_blocks(target, dtype):
    @pypto.jit
    def kernel(a: Matrix, b: Matrix, turned: Matrix, plain: Matrix, across: Matrix):
        plain[:] = pypto.matmul(a, b, plain.dtype)
        across[:] = pypto.matmul(a, turned, plain.dtype, b_trans=True)

    torch.manual_seed(0)
    limit, sums = (128, torch.int32) if dtype is torch.int8 else (16, torch.float32)
    for m, k, n in (29, 4500, 150), (300, 1027, 70), (8, 1001, 99):
        a, b = (torch.randint(-limit, limit, shape).to(dtype) for shape in ([m, k], [k, n]))
        outs = torch.empty(2, m, n, dtype=sums)
        kernel(a, b, b.T.contiguous(), *outs)
        assert torch.equal(outs, (a.double() @ b.double()).to(sums).expand(2, m, n))


def test_weights_at_an_odd_address(target):
    torch.manual_seed(0)
    weight = torch.frombuffer(bytearray(4 * 40 * 70 + 1), dtype=torch.float32, offset=1)
    weight = weight.view(40, 70).copy_(torch.randn(40, 70))

    def model(x, weight):
        return (x @ weight.T).sum() + weight.exp().T @ weight

    x = torch.randn(20, 70)
    compiled = torch.compile(model, backend="ptoc", fullgraph=True)
    torch.testing.assert_close(compiled(x, weight), model(x, weight.clone()), rtol=1e-4, atol=1e-3)


def test_the_checker_knows_which_rows_a_scatter_has_written(target):
    @pypto.jit
    def place(rows: pypto.Tensor, at: pypto.Tensor, out: pypto.Tensor):
        placed = pypto.tensor(out.shape, out.dtype)
        placed.index_put_([at], rows)
        out[:] = placed + 1

    rows, out = np.ones((2, 8), np.float32), np.zeros((2, 8), np.float32)
    with pypto.options(check=True):
        place(rows, np.array([1, 0], np.int32), out)
        with pytest.raises(pypto.RunError, match="reaches bytes 32 to 64 of 'out'"):
            place(rows, np.array([0, 0], np.int32), out)
