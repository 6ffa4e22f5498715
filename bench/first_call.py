"""Softmax's first call, in a new process with an empty cache; and the cost of a cached call."""

import multiprocessing
import statistics
import tempfile
import timeit
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import pypto
from _measure import prepare_process, seconds, verdict

SMALL, LARGE = (400, 410), (4000, 4100)
ROUNDS = 11
NOISE = 1.1  # two compiles this close count as equally fast


@pypto.jit
def softmax(x: pypto.Tensor, out: pypto.Tensor) -> None:
    out.move(pypto.softmax(x, -1))


def first_call(target: str, shape: tuple[int, int]) -> tuple[float, float]:
    """Seconds for the first call, and how many of them a later call does not take."""
    x = np.random.default_rng(0).random(shape, np.float32)
    out = np.full_like(x, np.nan)
    with tempfile.TemporaryDirectory() as cache, pypto.options(target=target, cache_dir=cache):
        first = seconds(lambda: softmax(x, out))
        np.testing.assert_allclose(out, np.exp(x) / np.exp(x).sum(-1, keepdims=True), rtol=1e-5)
        return first, first - seconds(lambda: softmax(x, out))


def cached_call() -> float:
    x, out = np.zeros((1, 8), np.float32), np.zeros((1, 8), np.float32)
    with pypto.options(target="cpu"):
        times = timeit.repeat(lambda: softmax(x, out), number=1000, repeat=9)
    np.testing.assert_array_equal(out, 1 / 8)
    return statistics.median(times) / 1000


def main() -> None:
    prepare_process()
    spawn = multiprocessing.get_context("spawn")
    print(f"median of {ROUNDS}  shape        first call s  of which compiling")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as processes:
        for target in ("cpu", "a2a3"):
            rounds = [
                [processes.submit(first_call, target, shape).result() for shape in (SMALL, LARGE)]
                for _ in range(ROUNDS)
            ]
            small, large = np.median(rounds, axis=0)
            for (rows, columns), (first, compiling) in ((SMALL, small), (LARGE, large)):
                print(f"{target:14}{f'{rows}x{columns}':13}{first:12.3f}{compiling:20.3f}")
            growth = large[1] / small[1]
            print(
                f"{'':14}within 1 s: {verdict(max(small[0], large[0]) <= 1)}; 100 times the size "
                f"takes {growth:.2f}x as long to compile: {verdict(growth <= NOISE)}"
            )
    print(f"a cached call on 8 elements: {cached_call() * 1e6:.1f} microseconds")


if __name__ == "__main__":
    main()
