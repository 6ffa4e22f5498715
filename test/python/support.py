"""What the tests share. Most kernels have dynamic axes, so that one compile serves many sizes."""

import contextlib
import linecache
import math
import re

import ml_dtypes
import numpy as np
import pytest
from hypothesis import strategies

import pypto
from pypto import DYNAMIC

f32, f16, bf16, i32 = np.float32, np.float16, ml_dtypes.bfloat16, np.int32
FLOATS = [f32, f16, bf16]
DTYPES = [*FLOATS, i32]
PTO_DTYPE = {f32: pypto.DT_FP32, f16: pypto.DT_FP16, bf16: pypto.DT_BF16, i32: pypto.DT_INT32}
EPSILON = {f32: 2e-6, f16: 2e-3, bf16: 1.6e-2, i32: 0}  # a few roundings

Static = pypto.Tensor()
Rows = pypto.Tensor([DYNAMIC, ...])
Vector = pypto.Tensor([DYNAMIC])
Matrix = pypto.Tensor([DYNAMIC, DYNAMIC])
Stack = pypto.Tensor([DYNAMIC, DYNAMIC, DYNAMIC])

# Empty, tiny, around the usual tile sizes, and ragged.
SHAPES = [
    (0, 5),
    (3, 0),
    (1, 1),
    (1, 7),
    (5, 1),
    (16, 64),
    (17, 65),
    (67, 531),
    (3, 9001),
    (700, 9),
]
sizes = strategies.one_of(strategies.integers(0, 20), strategies.integers(0, 300))

UNTOUCHED = 77  # what an output holds before a run
_GUARD = 64  # elements on each side of a tensor


def random(shape, dtype=f32, low=-2, high=2, seed=0):
    generator = np.random.default_rng([seed, *np.atleast_1d(shape)])
    if dtype is i32:
        return generator.integers(low * 50, high * 50, shape).astype(i32)
    return generator.uniform(low, high, shape).astype(dtype)


def blank(shape, dtype=f32):
    return np.full(shape, UNTOUCHED, dtype)


def run(kernel, *arguments, **constants):
    """Calls a kernel on copies that lie between guards, and copies the results back.

    A guard is NaN, so reading it spoils a result, and writing it is seen here.
    """
    placed = []
    for array in arguments:
        storage = np.full((array.size + 2 * _GUARD) * array.itemsize, 0xFF, np.uint8)
        inner = storage.view(array.dtype)[_GUARD:-_GUARD].reshape(array.shape)
        inner[...] = array
        placed.append((storage, inner))
    kernel(*(inner for _, inner in placed), **constants)
    for index, (array, (storage, inner)) in enumerate(zip(arguments, placed, strict=True)):
        edge = _GUARD * array.itemsize
        assert (storage[:edge] == 0xFF).all(), f"wrote before argument {index}"
        assert (storage[-edge:] == 0xFF).all(), f"wrote after argument {index}"
        array[...] = inner


def wide(array):
    return np.asarray(array).astype(np.float64)


def assert_close(actual, expected, roundings=1.0, what=""):
    """Within some roundings of the actual dtype, relative to each element and to 1."""
    tolerance = EPSILON[actual.dtype.type] * roundings
    assert actual.shape == np.shape(expected), what
    np.testing.assert_allclose(wide(actual), wide(expected), tolerance, tolerance, err_msg=what)


def assert_equal(actual, expected, what=""):
    assert_close(actual, expected, 0, what)


def softmax(x, axis=-1):
    powers = np.exp(wide(x) - wide(x).max(axis, keepdims=True, initial=-math.inf))
    return powers / powers.sum(axis, keepdims=True)


@contextlib.contextmanager
def raises_here(kind, message):
    """Expects an error that shows the line which is marked `# here`."""
    with pytest.raises(kind, match=re.escape(message) or None) as caught:
        yield caught
    location = caught.value.location
    line = linecache.getline(location.file, location.line).strip()
    assert line.endswith("# here"), caught.value
    assert f"{location.file}:{location.line}" in str(caught.value)
    assert line in str(caught.value)
