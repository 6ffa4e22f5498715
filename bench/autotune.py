"""What pypto.autotune finds from poor tilings, beside the best of the recommended ones."""

import tempfile
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

import pypto

CUBE_TILES = (
    ([128, 128], [64, 256], [256, 256]),
    ([256, 256], [64, 256], [128, 128]),
    ([128, 128], [128, 512], [128, 128]),
)
VEC_TILES = (
    (64, 512),
    (4, 1024),
    (8, 1024),
    (16, 1024),
)  # the usual start; 16 to 64 KiB of whole rows


@pypto.jit
def product(a: pypto.Tensor, b: pypto.Tensor, out: pypto.Tensor, tile: Any) -> None:
    pypto.set_cube_tile_shapes(*tile)
    out[:] = pypto.matmul(a, b, pypto.DT_FP32)


@pypto.jit
def softmax(x: pypto.Tensor, out: pypto.Tensor, tile: Any) -> None:
    pypto.set_vec_tile_shapes(*tile)
    powers = pypto.exp(x - x.amax(-1, keepdim=True))
    out[:] = powers / powers.sum(-1, keepdim=True)


def tune(kernel: Any, arrays: Sequence[Any], wanted: Any, poor: Any, good: Sequence[Any]) -> None:
    recommended = []
    for tile in good:
        try:
            recommended.append(pypto.toolkit.model(kernel, *arrays, tile).latency_us)
        except pypto.CompileError:  # it does not fit
            continue
    start = time.perf_counter()
    found = pypto.autotune(kernel, *arrays, poor)
    print(f"  took {time.perf_counter() - start:.0f} s")
    kernel(*arrays, poor)
    np.testing.assert_allclose(arrays[-1], wanted, rtol=1e-3)
    if recommended:
        best = min(recommended)
        print(f"  {found.after_us / best:.2f}x the best recommended, {best:.1f} us")


def main() -> None:
    random = np.random.default_rng(0)
    a, b = random.random((2, 2048, 2048)).astype(np.float16)
    x = random.standard_normal((4096, 1024), np.float32)
    wanted = np.exp(x) / np.exp(x).sum(-1, keepdims=True)
    with tempfile.TemporaryDirectory() as empty, pypto.options(cache_dir=empty, target="a2a3"):
        out, poor = np.zeros(a.shape, np.float32), ([32, 32],) * 3
        tune(product, (a, b, out), a.astype(np.float32) @ b.astype(np.float32), poor, CUBE_TILES)
        tune(softmax, (x, np.zeros_like(x)), wanted, (1, 64), VEC_TILES)
        with pypto.options(target="cpu", cpu_vec_tile_shapes=(1, 64)):
            tune(softmax, (x, np.zeros_like(x)), wanted, (1, 64), ())


if __name__ == "__main__":
    main()
