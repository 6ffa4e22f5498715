"""How long the demo's block takes while all its values are recorded, against a plain run."""

import runpy
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import pypto


def main() -> int:
    demo = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "transformer_block.py"))
    kernel, inputs = demo["transformer_block"], demo["make_inputs"](333)
    arguments = *inputs, np.empty_like(inputs[0])

    def fastest(call: Callable[..., object], *args: object) -> float:
        """In ms of CPU time, over all threads."""
        times = []
        for _ in range(9):
            start = time.process_time()
            call(*args)
            times.append(time.process_time() - start)
        return min(times) * 1e3

    for target in ("a2a3", "a5", "cpu"):
        with pypto.options(target=target):
            values = pypto.debug.record(kernel, *arguments).values
            count, size = len(values), sum(value.data.nbytes for value in values) >> 20
            del values
            plain = fastest(kernel, *arguments)
            recorded = fastest(pypto.debug.record, kernel, *arguments)
        print(
            f"{target}: {plain:.1f} ms plain, {recorded:.1f} ms with {count} values of {size} MiB "
            f"in all: {recorded / plain:.1f} times"
        )
    return 0


if __name__ == "__main__":
    sys.exit(main())
