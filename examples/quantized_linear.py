"""An INT8 matmul, with tile shapes, labels and a merge setting."""

from typing import Annotated

import numpy as np

import pypto
from pypto import DT_FP32, DT_INT8, DT_INT32


@pypto.jit(pass_options={"cube_l1_reuse_setting": {"linear": 2}})
def quantized_linear(
    x: Annotated[pypto.Tensor, [pypto.DYNAMIC, pypto.STATIC], DT_FP32],
    weight: Annotated[pypto.Tensor, [], DT_INT8],
    weight_scale: Annotated[pypto.Tensor, [], DT_FP32],
    out: Annotated[pypto.Tensor, [pypto.DYNAMIC, pypto.STATIC], DT_FP32],
):
    pypto.set_semantic_label("quantize")
    pypto.set_vec_tile_shapes(16, x.shape[1])
    scale = abs(x).amax(-1, keepdim=True).maximum(1e-12) / 127
    quantized = (x / scale).cast(DT_INT8, pypto.CastMode.CAST_RINT, pypto.SaturationMode.ON)

    pypto.set_semantic_label("linear")
    pypto.set_cube_tile_shapes([64, 64], [128, 256], [128, 128])
    sums = pypto.matmul(quantized, weight, DT_INT32)

    pypto.set_semantic_label("restore")
    pypto.set_vec_tile_shapes(64, 128)
    out[:] = sums.cast(DT_FP32) * scale * weight_scale


def main():
    generator = np.random.default_rng(0)
    x = generator.standard_normal((100, 512), np.float32)
    weight = generator.integers(-127, 128, (512, 256), np.int8)
    weight_scale = generator.uniform(0.001, 0.002, 256).astype(np.float32)
    out = np.empty((100, 256), np.float32)
    quantized_linear(x, weight, weight_scale, out)
    scale = np.abs(x).max(-1, keepdims=True) / 127
    expected = (np.rint(x / scale) @ weight) * scale * weight_scale
    np.testing.assert_allclose(out, expected, rtol=1e-5)
    print("quantized_linear matches NumPy")


if __name__ == "__main__":
    main()
