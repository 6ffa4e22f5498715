"""On a5, vector instructions fused into loops over registers give what they gave as tiles."""

import ml_dtypes
import numpy as np
import pytest

import pypto
from pypto import DYNAMIC, Tensor


def softmax(x):
    return pypto.softmax(x, -1)


def normalised(x):
    return pypto.rms_norm(x, x[0], 1e-6)


def chain(x):
    return (3 / (x * x + 1)).sqrt().maximum(x.exp() - 2) * x


@pytest.mark.parametrize(
    ("function", "dtype", "shape", "declared"),
    [
        (softmax, np.float16, (6, 512), []),
        (softmax, np.float32, (5, 100), [DYNAMIC, DYNAMIC]),
        (normalised, ml_dtypes.bfloat16, (9, 250), []),
        (chain, np.float16, (7, 128), [DYNAMIC, 128]),
    ],
)
def test_values_and_order(function, dtype, shape, declared):
    def kernel(x: Tensor(declared), out: Tensor(declared)):
        pypto.set_vec_tile_shapes(4, 512)
        out[:] = function(x)

    x = np.random.default_rng(0).normal(size=shape).astype(dtype)
    plain, fused = (
        pypto.jit(kernel, target="a5", check=True, pass_options={"fuse_registers": fuses})
        for fuses in (False, True)
    )
    plain(x, expected := np.zeros_like(x))
    fused(x, found := np.zeros_like(x))
    sources = fused.compile(x, found).glob("kernels/*.cpp")
    assert any("__VEC_SCOPE__" in source.read_text() for source in sources)
    slack = 0 if function is chain else 4 * float(ml_dtypes.finfo(dtype).eps)
    np.testing.assert_allclose(found.astype(float), expected.astype(float), slack)
