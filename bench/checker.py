"""What the checker costs on the demo: a checked run's time over that of an unchecked one."""

import runpy
import sys
from pathlib import Path

import numpy as np

import pypto
from _measure import compare, prepare_process, verdict

DEMO = Path(__file__).resolve().parents[1] / "examples/transformer_block.py"
TOKENS = 333
LIMIT = 1.3


def measure(target: str) -> bool:
    """Reports on one target, and says whether the results were right."""
    demo = runpy.run_path(str(DEMO))
    inputs = demo["make_inputs"](TOKENS)
    expected = demo["reference"](*inputs)
    outputs = {check: np.full(expected.shape, np.nan, np.float32) for check in (False, True)}

    def run(check: bool) -> None:
        with pypto.options(target=target, check=check):
            demo["transformer_block"](*inputs, outputs[check])

    times = compare(lambda: run(False), lambda: run(True), pairs=9)
    print(
        f"{target:5} {times.ours * 1e3:6.1f} ms unchecked, {times.theirs * 1e3:6.1f} ms checked: "
        f"{times.speed:.2f}x ({times.slowest:.2f} to {times.fastest:.2f}); "
        f"at most {LIMIT}x: {verdict(times.speed <= LIMIT)}"
    )
    error = np.abs(outputs[True] - expected).max() / np.abs(expected).max()
    return bool(error <= demo["TOLERANCE"]) and np.array_equal(outputs[True], outputs[False])


def main() -> None:
    prepare_process()
    print(f"The checker on the transformer block, {TOKENS} tokens")
    for target in ("a2a3", "a5", "cpu"):
        if not measure(target):
            sys.exit(f"the results on {target} are wrong")


if __name__ == "__main__":
    main()
