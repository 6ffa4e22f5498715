"""How time and memory grow with ten times the demo's operations, and ten times its tokens."""

import multiprocessing
import resource
import runpy
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

import pypto
from _measure import seconds

DEMO = Path(__file__).resolve().parents[1] / "examples/transformer_block.py"
SIZES = [(1, 333), (10, 333), (1, 3330)]  # layers and tokens


class Cost(NamedTuple):
    compiling: float  # seconds
    running: float
    memory: int  # KiB by which both raised the process's peak


def peak() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def cost(target: str, layers: int, tokens: int) -> Cost:
    demo = runpy.run_path(str(DEMO))
    block, Rows = demo["transformer_block"].__wrapped__, pypto.Tensor([pypto.DYNAMIC, ...])

    @pypto.jit
    def stack(  # the demo's parameters
        x: Rows,  # type: ignore[valid-type]
        a: pypto.Tensor,
        b: pypto.Tensor,
        c: pypto.Tensor,
        d: pypto.Tensor,
        e: pypto.Tensor,
        f: pypto.Tensor,
        g: pypto.Tensor,
        h: pypto.Tensor,
        i: pypto.Tensor,
        out: Rows,  # type: ignore[valid-type]
    ) -> None:
        for layer in range(layers):
            block(out if layer else x, a, b, c, d, e, f, g, h, i, out)

    x, *weights = demo["make_inputs"](tokens)
    out = np.full_like(x, np.nan)
    with tempfile.TemporaryDirectory() as cache, pypto.options(target=target, cache_dir=cache):
        start = peak()
        compiling = seconds(lambda: stack.compile(x, *weights, out))
        running = min(seconds(lambda: stack(x, *weights, out)) for _ in range(5))
    result = Cost(compiling, running, peak() - start)
    for _ in range(layers):
        x = demo["reference"](x, *weights)
    np.testing.assert_allclose(out, x, atol=demo["TOLERANCE"] * np.abs(x).max())
    return result


def main() -> None:
    print("target layers tokens  compile s   run ms    MiB")
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for target in ("cpu", "a2a3"):
            for layers, tokens in SIZES:
                c = pool.submit(cost, target, layers, tokens).result()
                print(
                    f"{target:6}{layers:7}{tokens:7}{c.compiling:11.2f}"
                    f"{c.running * 1e3:9.1f}{c.memory / 1024:7.0f}"
                )


if __name__ == "__main__":
    main()
