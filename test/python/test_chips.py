"""Programs keep their meaning where a chip's instruction would refuse them or compute otherwise."""

import numpy as np
import pytest

import pypto
import pypto.language as pl

pytestmark = pytest.mark.parametrize("target", ["a2a3", "a5"])
CORE = pl.Level.CORE_GROUP


@pytest.fixture(autouse=True)
def checked(target):
    with pypto.options(target=target, check=True):
        yield


def spread(dtype, seed, shape=(8, 64)):
    """Numbers of every magnitude, but not 0."""
    random = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return (random.normal(size=shape) * 10 ** random.uniform(-6, 12, shape)).astype(dtype)
    limits = np.iinfo(dtype)
    values = random.integers(limits.min, limits.max, shape, dtype)
    return values >> random.integers(0, limits.bits - 2, shape).astype(dtype) | 1


def result_of(function, *arrays, like=None):
    @pypto.jit
    def kernel(x: pypto.Tensor, y: pypto.Tensor, out: pypto.Tensor):
        out[:] = function(x, y)

    out = np.zeros_like(arrays[0] if like is None else like)
    kernel(*arrays, out)
    return out


@pytest.mark.parametrize("dtype", [np.int32, np.float32])
def test_remainders_are_exact(dtype):
    x, y = spread(dtype, 0), spread(dtype, 1)
    np.testing.assert_array_equal(result_of(pypto.fmod, x, y), np.fmod(x, y))


def test_a_large_integer_is_subtracted_exactly():
    x, large = spread(np.int32, 0), 2**30 + 1
    np.testing.assert_array_equal(result_of(lambda x, _: x - large, x, x), x - np.int32(large))


def test_a_product_of_very_wide_rows():
    random = np.random.default_rng(0)
    x, w = (random.integers(-2, 3, s).astype(np.float16) for s in [(4, 32), (32, 66000)])
    wanted = (x.astype(np.float32) @ w.astype(np.float32)).astype(np.float16)
    np.testing.assert_array_equal(result_of(lambda x, w: x @ w, x, w, like=wanted), wanted)


def test_a_nan_of_either_sign_sorts_first():
    x = spread(np.float32, 0)
    x[:, 3], x[:, 9] = np.copysign(np.nan, -1), np.nan
    found = result_of(lambda x, _: pypto.argsort(x, -1, True), x, x, like=x.view(np.int32))
    np.testing.assert_array_equal(found[:, :2], [[3, 9]] * 8)


@pytest.mark.parametrize(
    ("name", "dtype", "model"),
    [
        ("rem", np.int32, np.remainder),
        ("fmod", np.int16, np.fmod),
        ("add", np.uint16, np.add),
        ("maximum", np.uint8, np.maximum),
    ],
)
def test_tiles_of_types_that_a_chip_lacks(target, name, dtype, model):
    operation = getattr(pl.tile, name)

    @pl.jit
    def kernel(x: pl.Tensor, y: pl.Tensor, out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            a, b = pl.load(x, [0, 0], [8, 64]), pl.load(y, [0, 0], [8, 64])
            pl.store(operation(a, b), [0, 0], out)

    x, y, out = spread(dtype, 0), spread(dtype, 1), np.zeros((8, 64), dtype)
    kernel(x, y, out, config=pypto.runtime.RunConfig(platform=target))
    np.testing.assert_array_equal(out, model(x, y))


def test_a_tile_is_cut_at_any_column(target):
    @pl.jit
    def kernel(x: pl.Tensor, out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            pl.store(pl.slice(pl.load(x, [0, 0], [8, 64]), [4, 16], [1, 3]), [0, 0], out)

    x, out = spread(np.float32, 0), np.zeros((4, 16), np.float32)
    kernel(x, out, config=pypto.runtime.RunConfig(platform=target))
    np.testing.assert_array_equal(out, x[1:5, 3:19])
