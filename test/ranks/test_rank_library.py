"""pypto.lib's kernels for several chips."""

import ml_dtypes
import numpy as np
import pytest

import pypto
from pypto import lib, toolkit

pytestmark = pytest.mark.usefixtures("_checked")


def integers(*shape, dtype="f4"):
    return np.random.default_rng(sum(shape)).integers(-4, 5, shape).astype(dtype)


def on_each(ranks, wanted):
    return np.broadcast_to(wanted, (ranks, *wanted.shape))


def test_all_gather_and_reduce_scatter_at_3():
    x = integers(3, 6, 3001, dtype="i4")
    np.testing.assert_array_equal(lib.all_gather(x), on_each(3, x.reshape(18, -1)))
    np.testing.assert_array_equal(lib.reduce_scatter(x, "max"), x.max(0).reshape(3, 2, -1))


@pytest.mark.parametrize(
    ("ranks", "length", "dtype"), [(3, 1, ml_dtypes.bfloat16), (4, 100_003, "f4")]
)
def test_all_reduce(ranks, length, dtype):
    x = integers(ranks, length, dtype=dtype)
    np.testing.assert_array_equal(lib.all_reduce(x), on_each(ranks, x.sum(0)))


def test_a_fused_product_with_ragged_tiles_in_several_bands():
    a, b = integers(4, 700, 40, dtype="f2"), integers(4, 40, 3100, dtype="f2")
    wanted = (a.astype("f4") @ b.astype("f4")).sum(0)
    np.testing.assert_array_equal(lib.matmul_all_reduce(a, b), on_each(4, wanted))


def test_the_model_shows_what_fusing_gains():
    a, b = np.zeros((2, 4096, 4096), "f2"), np.zeros((2, 768, 4096), "f2")
    fused, apart = (
        toolkit.model(lib.matmul_all_reduce, a, b, b_trans=True, fused=fused).latency_us
        for fused in (True, False)
    )
    over_link = 4096 * 768 * 2 / 5.7 / 1850  # half is fetched, and half sent back
    assert over_link < fused < apart - 40


@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_parallel_ffn(target, monkeypatch):
    monkeypatch.setenv("PTO_TARGET", target)
    x, gate, up = integers(70, 150) / 8, integers(2, 90, 150) / 8, integers(2, 90, 150)[::-1] / 4
    down = integers(2, 50, 90)
    gated = x @ gate.transpose(0, 2, 1)
    hidden = gated / (1 + np.exp(-gated)) * (x @ up.transpose(0, 2, 1))
    wanted = (hidden @ down.transpose(0, 2, 1)).sum(0)
    result = lib.parallel_ffn(x, gate, up, down)
    np.testing.assert_allclose(result, on_each(2, wanted), rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lib.all_reduce(integers(2, 3), "mean"), "op is one of sum, max, min, prod"),
        (lambda: lib.all_gather(integers(2)), r"expects the axes \[ranks n ...\]"),
        (lambda: lib.reduce_scatter(integers(2, 3)), "3 rows cannot be dealt evenly to 2 ranks"),
        (lambda: lib.matmul_all_reduce(integers(2, 3, 4), integers(2, 5, 3)), "; k is 4"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(pypto.ArgumentError, match=message) as caught:
        call()
    assert caught.value.location.file == __file__
