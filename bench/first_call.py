"""First calls in a new process, from an empty cache and from a warm one; and a cached call."""

import multiprocessing
import runpy
import statistics
import tempfile
import timeit
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import pypto
from _measure import prepare_process, seconds, verdict

DEMO = Path(__file__).resolve().parents[1] / "examples/transformer_block.py"
TOKENS = 333
ROUNDS = 3
COLD, WARM, CACHED = 2, 0.05, 15e-6  # seconds, at most


@pypto.jit(target="cpu")
def softmax(x: pypto.Tensor, out: pypto.Tensor) -> None:
    out.move(pypto.softmax(x, -1))


def first_call(target: str, cache: str) -> float:
    demo = runpy.run_path(str(DEMO))
    inputs = demo["make_inputs"](TOKENS)
    out = np.full_like(inputs[0], np.nan)
    with pypto.options(target=target, cache_dir=cache):
        time = seconds(lambda: demo["transformer_block"](*inputs, out))
    expected = demo["reference"](*inputs)
    np.testing.assert_allclose(out, expected, atol=demo["TOLERANCE"] * np.abs(expected).max())
    return time


def cold_and_warm(processes: ProcessPoolExecutor, target: str) -> list[float]:
    with tempfile.TemporaryDirectory() as cache:
        return [processes.submit(first_call, target, cache).result() for _ in range(2)]


def cached_call() -> float:
    x, out = np.zeros((1, 8), np.float32), np.zeros((1, 8), np.float32)
    times = timeit.repeat(lambda: softmax(x, out), number=1000, repeat=9)
    np.testing.assert_array_equal(out, 1 / 8)
    return statistics.median(times) / 1000


def main() -> None:
    prepare_process()
    spawn = multiprocessing.get_context("spawn")
    print(f"The demo's first call on {TOKENS} tokens, as the median of {ROUNDS}")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as processes:
        for target in ("cpu", "a2a3"):
            cold, warm = np.median([cold_and_warm(processes, target) for _ in range(ROUNDS)], 0)
            print(
                f"{target:5} empty cache {cold:.2f} s; at most {COLD}: {verdict(cold <= COLD)}\n"
                f"{'':5} warm cache {warm * 1e3:.0f} ms; at most {WARM * 1e3:.0f}:",
                verdict(warm <= WARM),
            )
    time = cached_call()
    print(
        f"A cached call on 8 elements: {time * 1e6:.1f} µs; at most {CACHED * 1e6:.0f}:",
        verdict(time <= CACHED),
    )


if __name__ == "__main__":
    main()
