"""Runs a program with pto-run, and compares what it saves with NumPy.

    check_values.py SPECIFICATION SCRATCH [PROGRAM [OPTION...]]

The specification has lines `// ARG name = expression`, in order, and `// WANT index = expression`.
By default it is the program too, and runs on every target.
"""

import re
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np


def check(specification, scratch, command):
    text = Path(specification).read_text()
    numbers = np.random.default_rng(0)
    names = {
        "np": np,
        "bf16": ml_dtypes.bfloat16,
        "normal": lambda *shape: numbers.normal(size=shape).astype(np.float32),
        "filled": lambda value, *shape: np.full(shape, value, np.float32),
    }
    for name, expression in re.findall(r"// ARG (\w+) = (.*)", text):
        value = names[name] = eval(expression, names)
        if isinstance(value, np.ndarray):
            np.save(scratch / f"{name}.npy", value)
            value = scratch / f"{name}.npy"
        command.append(str(value))
    wanted = re.findall(r"// WANT (\d+) = (.*)", text)
    assert wanted, "nothing would be compared"
    command += [f"--out={index}={scratch}/out{index}.npy" for index, _ in wanted]
    subprocess.run(command, check=True)

    for index, expression in wanted:
        expected = eval(expression, names)
        actual = np.load(scratch / f"out{index}.npy")
        actual = actual.view(ml_dtypes.bfloat16) if actual.dtype.kind == "V" else actual
        step = 0 if actual.dtype.kind in "iub" else max(ml_dtypes.finfo(actual.dtype).eps, 1e-5)
        np.testing.assert_allclose(
            actual.astype(float), expected.astype(float), rtol=step, atol=step, strict=True
        )


def main(specification, scratch, *program):
    Path(scratch).mkdir(parents=True, exist_ok=True)
    targets = [[specification, "--check", "--target", name] for name in ("a2a3", "a5", "cpu")]
    for words in [program] if program else targets:
        check(specification, Path(scratch), ["pto-run", *words])


if __name__ == "__main__":
    main(*sys.argv[1:])
