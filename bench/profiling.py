"""What a profile costs on the demo: the traced run by itself, and the whole call."""

import contextlib
import io
import os
import runpy
import tempfile
from pathlib import Path

import numpy as np

import pypto
from _measure import compare, prepare_process, seconds, verdict
from pypto.toolkit.profile import watching

DEMO = Path(__file__).resolve().parents[1] / "examples/transformer_block.py"
LIMIT = 1.05


def measure(target: str) -> None:
    demo = runpy.run_path(str(DEMO))
    inputs = demo["make_inputs"](333)
    outputs = np.zeros((2, *inputs[0].shape), np.float32)

    def plain() -> None:
        demo["transformer_block"](*inputs, outputs[0])

    def traced() -> None:
        with watching(measures=True):
            demo["transformer_block"](*inputs, outputs[1])

    with pypto.options(target=target):
        times = compare(plain, traced, pairs=15)
        np.testing.assert_array_equal(*outputs)
        quietly = contextlib.redirect_stdout(io.StringIO())
        with pypto.options(debug_options={"runtime_debug_mode": 1}), quietly:
            whole = min(seconds(plain) for _ in range(3))
    print(
        f"{target:5}{times.ours * 1e3:6.1f} ms plain; traced {times.speed:.3f}x "
        f"({times.slowest:.2f} to {times.fastest:.2f}), "
        f"at most {LIMIT}x: {verdict(times.speed <= LIMIT)}; "
        f"with the model, the files and the report {whole * 1e3:.0f} ms"
    )


def main() -> None:
    prepare_process()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TILE_FWK_OUTPUT_DIR"] = folder
        for target in ("a2a3", "cpu"):
            measure(target)


if __name__ == "__main__":
    main()
