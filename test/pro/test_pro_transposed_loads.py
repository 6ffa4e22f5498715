"""A load with `order=[1, 0]`, which the chip makes only from a tensor that is described as DN."""

import numpy as np
import pytest

import pypto_pro.language as pl


def tile(space, dtype=pl.DT_FP16, address=0, **more):
    return pl.make_tile(
        pl.TileType([16, 16], dtype, target_memory=space, **more), addr=address, size=1024
    )


@pytest.mark.parametrize("layout", [pl.NZ, pl.ZN])
def test_either_layout_of_mat_takes_one(layout):
    @pl.jit
    def kernel(x: pl.Tensor[[16, 16], pl.DT_FP16], out: pl.Tensor[[16, 16], pl.DT_FP32]):
        turned = tile(pl.MemorySpace.Mat, layout=layout)
        plain = tile(pl.MemorySpace.Mat, address=1024)
        left, right = tile(pl.MemorySpace.Left), tile(pl.MemorySpace.Right)
        product = tile(pl.MemorySpace.Acc, pl.DT_FP32)
        with pl.section_cube():
            pl.load(turned, x, [0, 0], order=[1, 0])
            pl.load(plain, x, [0, 0])
            pl.system.bar_all()
            pl.move(left, turned)
            pl.move(right, plain)
            pl.system.bar_all()
            pl.matmul(product, left, right)
            pl.system.bar_all()
            pl.store(out, product, [0, 0])

    x = (np.arange(256).reshape(16, 16) % 7).astype(np.float16)
    kernel(x, out := np.zeros((16, 16), np.float32))
    np.testing.assert_array_equal(out, x.T @ x)
