"""PyPTO's published tuning cases, in the tensor language, for the cost model to time."""

# A Tensor's operators are added when the class is made, where mypy does not see them.
# mypy: disable-error-code="operator,index"

from collections.abc import Callable

import ml_dtypes
import numpy as np

import pypto
from pypto.toolkit import Summary, model

ROWS = 884736


@pypto.jit(target="a2a3", pass_options={"auto_mix_partition": 0})
def decode_attention(q: pypto.Tensor, k: pypto.Tensor, v: pypto.Tensor, out: pypto.Tensor) -> None:
    """A root function for each group of 16 heads, which attends to its own 512 keys."""
    for i in pypto.loop(q.shape[0] // 16):
        heads, first = q[i * 16 : i * 16 + 16, :], i * 512
        scores = pypto.matmul(heads, k[first : first + 512, :], pypto.DT_FP32, b_trans=True)
        weights = pypto.cast(pypto.softmax(scores, -1), pypto.DT_FP16)
        out[i * 16 :, :] = pypto.matmul(weights, v[first : first + 512, :], pypto.DT_FP32)


def stitched(batch: int) -> Summary:
    q, keys = np.zeros((256 * 16, 128), np.float16), np.zeros((2, 256 * 512, 128), np.float16)
    with pypto.options(runtime_options={"stitch_function_max_num": batch}):
        return model(decode_attention, q, *keys, np.zeros(q.shape, np.float32))


@pypto.jit(target="a2a3")
def narrow_product(a: pypto.Tensor, b: pypto.Tensor, out: pypto.Tensor) -> None:
    pypto.set_cube_tile_shapes([512, 512], [16, 16], [16, 16])
    out[:] = pypto.matmul(a, b, pypto.DT_BF16)


@pypto.jit(target="a2a3")
def diagonal_product(a: pypto.Tensor, b: pypto.Tensor, out: pypto.Tensor) -> None:
    """The same product, four rows at a time."""
    blocks = pypto.tensor([64, 64], pypto.DT_BF16)
    blocks[:] = pypto.full([64, 64], 0.0, pypto.DT_BF16)
    for i in range(0, 64, 16):
        blocks[i:, i:] = b
    pypto.set_cube_tile_shapes([512, 512], [64, 64], [64, 64])
    wide = [a.shape[0] // 4, 64]
    product = pypto.matmul(a.reshape(wide, inplace=True), blocks, pypto.DT_BF16)
    out.reshape(wide, inplace=True)[:] = product


def multiplied(kernel: Callable[..., None]) -> Summary:
    shapes = (ROWS, 16), (16, 16), (ROWS, 16)
    return model(kernel, *(np.zeros(shape, ml_dtypes.bfloat16) for shape in shapes))


@pypto.jit(target="a2a3")
def rms_norm(x: pypto.Tensor, out: pypto.Tensor, columns: int) -> None:
    pypto.set_vec_tile_shapes(8, columns)
    out[:] = x / pypto.sqrt((x * x).sum(-1, keepdim=True) / x.shape[1] + 1e-6)


def normalised(columns: int) -> Summary:
    return model(rms_norm, *np.zeros((2, 56, 1024), np.float32), columns)


def show() -> None:
    cases = {f"stitch_function_max_num={n}": stitched(n) for n in (1, 128, 512)}
    cases["[884736,16] x [16,16]"] = multiplied(narrow_product)
    cases["the same, block-diagonal"] = multiplied(diagonal_product)
    cases |= {f"RMSNorm 56x1024, tile 8x{n}": normalised(n) for n in (256, 1024)}
    print(f"\n{'modelled':32}{'kernels us':>12}{'end to end us':>15}")
    for name, summary in cases.items():
        print(f"{name:32}{summary.kernel_us:12.1f}{summary.latency_us:15.1f}")
