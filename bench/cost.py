"""The cost model beside published times, and automatic planning beside that done by hand.

Every time here is modelled, but for the published ones and how long the model took.
With --fit, it first finds the three fitted parameters again.
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import _chip
import _tuning_cases

# Published by pto-isa, in microseconds: for an A3, and for a 910B2.
GEMM = {1536: 38.8, 3072: 206.7, 6144: 1506.0, 7680: 3168.0}
ATTENTION = {
    1024: 20.960,
    2048: 32.461,
    4096: 88.902,
    8192: 292.626,
    16384: 909.058,
    32768: 3262.645,
}
FITTED_STORE_SHARES = {1536: 0.077, 6144: 0.031}  # of the time, in TSTORE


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


def fit(folder: Path) -> dict[str, float]:
    """Newton's method on the two sizes' times, and on their stores' share of them."""
    cases = {size: _chip.gemm(folder, size) for size in FITTED_STORE_SHARES}
    names = ("launch_us", "load_mat_rate", "store_acc_rate")

    def errors(values: np.ndarray) -> np.ndarray:
        runs = {n: case.model(**dict(zip(names, values, strict=True))) for n, case in cases.items()}
        stores = [runs[n].busy_us["FIX"] / (GEMM[n] * x) for n, x in FITTED_STORE_SHARES.items()]
        times = [run.latency_us / GEMM[n] for n, run in runs.items()]
        return np.asarray(np.log([*times, sum(stores) / len(stores)]))

    values = np.array([10.0, 80.0, 60.0])
    for _ in range(4):
        now = errors(values)
        slopes = np.array(
            [(errors(values * np.exp(step)) - now) / 0.02 for step in np.eye(3) * 0.02]
        )
        values *= np.exp(-np.linalg.solve(slopes.T, now))
    return {name: round(float(value), 1) for name, value in zip(names, values, strict=True)}


def predict(folder: Path, parameters: dict[str, float]) -> None:
    print(f"{'kernel':18}{'published us':>14}{'modelled us':>14}{'error':>9}{'took':>8}")
    for name, make, times in ("GEMM", _chip.gemm, GEMM), ("attention", _chip.attention, ATTENTION):
        for size, published in times.items():
            case, start = make(folder, size), time.perf_counter()
            modelled = case.model(**parameters).latency_us
            note = "  fitted" if name == "GEMM" and size in FITTED_STORE_SHARES else ""
            print(
                f"{f'{name} {size}':18}{published:14.1f}{modelled:14.1f}"
                f"{modelled / published - 1:+9.1%}{time.perf_counter() - start:7.1f}s{note}"
            )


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
        parameters = fit(folder) if sys.argv[1:] == ["--fit"] else {}
        if parameters:
            print("fitted:", parameters)
        predict(folder, parameters)
        compare_planning(folder)
    _tuning_cases.show()


if __name__ == "__main__":
    main()
