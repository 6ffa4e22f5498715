"""Matmuls on `cpu`, through each way that the runtime has of making them."""

import ml_dtypes
import numpy as np
import pytest

import pypto
from pypto import DYNAMIC

# m, k and n: streamed, with every kind of edge; packed, in several blocks and tiles; and empty.
SHAPES = [
    (1, 1, 1),
    (1, 603, 1101),
    (7, 30, 1),
    (12, 77, 53),
    (5, 40, 31),
    (13, 1, 9),
    (70, 1101, 300),
]
SHAPES += [(1100, 19, 140), (3, 0, 5), (0, 4, 5), (2, 70000, 3), (13, 70000, 2)]


@pypto.jit(target="cpu")
def any_size(
    a: pypto.Tensor([DYNAMIC, DYNAMIC]),
    b: pypto.Tensor([DYNAMIC, DYNAMIC]),
    out: pypto.Tensor([DYNAMIC, DYNAMIC]),
    b_trans: bool,
):
    out[:] = pypto.matmul(a, b, out.dtype, b_trans=b_trans)


@pypto.jit(target="cpu")
def one_size(a: pypto.Tensor, b: pypto.Tensor, out: pypto.Tensor):
    out[:] = pypto.matmul(a, b, out.dtype, a_trans=True)


def integers(dtype, *shape):
    """Their sums of products are exact in any order."""
    limit = 128 if dtype == np.int8 else 4
    return np.random.default_rng(shape).integers(-limit, limit, shape).astype(dtype)


@pytest.mark.parametrize("b_trans", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16, np.int8])
def test_products_of_any_size_are_exact(dtype, b_trans):
    for m, k, n in SHAPES:
        a, b = integers(dtype, m, k), integers(dtype, k, n)
        out = np.full((m, n), 7, np.int32 if dtype == np.int8 else np.float32)
        with pypto.options(check=k < 1000):
            any_size(a, b.T.copy() if b_trans else b, out, b_trans)
        np.testing.assert_array_equal(out, a.astype(float) @ b.astype(float), f"{m}x{k}x{n}")


@pytest.mark.parametrize("m", [2, 40])
def test_a_narrow_result_is_rounded_once(m):
    a, b = (integers(np.float16, 2, 1500, size) + 4 for size in (m, 21))
    out = np.empty((2, m, 21), np.float16)
    one_size(a, b, out)
    np.testing.assert_array_equal(out, (a.mT.astype(float) @ b).astype(np.float16))
    assert "TGEMM(out_part" in "".join(
        path.read_text() for path in one_size.compile(a, b, out).glob("kernels/*.cpp")
    )


@pytest.mark.parametrize(("dtype", "result"), [(np.float16, np.float16), (np.int8, np.int32)])
def test_threads_share_the_depth_of_large_weights(dtype, result):
    a, b = integers(dtype, 1030, 3), integers(dtype, 1030, 1100)
    out = np.empty((3, 1100), result)
    with pypto.options(check=True):
        one_size(a, b, out)
    np.testing.assert_array_equal(out, (a.T.astype(float) @ b).astype(result))
    assert "partial" in (one_size.compile(a, b, out) / "orchestration.cpp").read_text()


def test_the_result_may_replace_a_factor():
    a, b = integers(np.float32, 40, 40), integers(np.float32, 40, 40)[::-1].copy()
    wanted = a.T @ b
    one_size(a, b, a)
    np.testing.assert_array_equal(a, wanted)


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16])
def test_each_count_of_few_rows_keeps_infinities_in_their_columns(dtype):
    b = integers(dtype, 19, 37)
    b[18, 36] = np.inf
    for m in range(1, 13):
        a, out = abs(integers(dtype, m, 19)) + dtype(1), np.empty((m, 37), np.float32)
        any_size(a, b, out, False)
        np.testing.assert_array_equal(out, np.einsum("ik,kj", a.astype(float), b.astype(float)))
