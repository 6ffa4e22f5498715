"""Automatic planning beside that done by hand, and PyPTO's tuning cases. Times are modelled."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import _chip
import _tuning_cases


def check_values(folder: Path) -> None:
    random = np.random.default_rng(0)
    a, b = random.integers(-2, 3, (2, 1536, 1536)).astype(np.float16)
    for by_hand in (True, False):
        product = _chip.gemm(folder, 1536, by_hand).compute(a, b)
        np.testing.assert_array_equal(product, a.astype(np.float32) @ b.astype(np.float32).T)
        x, y = random.random((2, 8192), np.float32)
        np.testing.assert_array_equal(_chip.add(folder, 8192, 1024, by_hand).compute(x, y), x + y)
    q, k, v = random.standard_normal((3, 2560, 128)).astype(np.float16)
    weights = np.exp(q.astype(np.float32) @ k.astype(np.float32).T / np.sqrt(np.float32(128)))
    wanted = weights / weights.sum(1, keepdims=True) @ v.astype(np.float32)
    np.testing.assert_allclose(_chip.attention(folder, 2560).compute(q, k, v), wanted, atol=1e-3)


def compare_planning(folder: Path) -> None:
    print(f"\n{'a block of':24}{'by hand us':>12}{'automatic us':>14}{'more':>8}")
    kernels = {
        f"add, tiles of {n}": partial(_chip.add, folder, 1 << 18, n) for n in (256, 1024, 4096)
    }
    kernels |= {f"GEMM {n}": partial(_chip.gemm, folder, n) for n in (1536, 6144)}
    for name, make in kernels.items():
        hand, ours = (make(by_hand).model().block_us for by_hand in (True, False))
        print(f"{name:24}{hand:12.1f}{ours:14.1f}{ours / hand - 1:+8.1%}")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        check_values(folder)
        compare_planning(folder)
    _tuning_cases.show()


if __name__ == "__main__":
    main()
