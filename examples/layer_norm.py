"""A dynamic axis, a run-time loop and its tail: one program normalises any number of rows."""

from typing import Annotated

import numpy as np

import pypto

BLOCK = 32
Rows = Annotated[pypto.Tensor, [pypto.DYNAMIC, pypto.STATIC], pypto.DT_FP16]


def normalised(x):
    centred = x - x.sum(-1, keepdim=True) / x.shape[-1]
    return pypto.rms_norm(centred, epsilon=1e-5)


@pypto.jit
def layer_norm(x: Rows, gain: pypto.Tensor, out: Rows):
    for row in pypto.loop(0, x.shape[0], BLOCK):
        block = x[row : row + BLOCK].cast(pypto.DT_FP32)
        out[row:] = (normalised(block) * gain).cast(pypto.DT_FP16)


def main():
    generator = np.random.default_rng(0)
    gain = generator.standard_normal(256, np.float32)
    for rows in [1, BLOCK, 3 * BLOCK + 5]:
        x = generator.standard_normal((rows, 256)).astype(np.float16)
        out = np.empty_like(x)
        layer_norm(x, gain, out)
        wide = x.astype(np.float64)
        centred = wide - wide.mean(-1, keepdims=True)
        expected = centred / np.sqrt(wide.var(-1, keepdims=True) + 1e-5) * gain
        np.testing.assert_allclose(out, expected, rtol=2e-3, atol=1e-4)
    print("layer_norm matches NumPy")


if __name__ == "__main__":
    main()
