"""Past each limit there is a clear error, within a cap on time and memory."""

import resource
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import _ptoc
import pypto

PTO_RUN = Path(_ptoc.libraries()[0]).parent.parent / "bin" / "pto-run"

PROGRAM = """
import numpy as np, pypto

@pypto.jit
def kernel(x: pypto.Tensor([pypto.DYNAMIC, 8]), out: pypto.Tensor):
{}

kernel(*np.zeros((2, 8, 8), np.float32))
"""

NESTED = """
def nested(depth):
    for _ in pypto.loop(x.shape[0]):
        nested(depth + 1)
nested(0)
"""

RUNAWAYS = {
    "while True: pass": "take over 200000 iterations",
    "[0 for _ in range(1 << 60)]": "take over 200000 iterations",
    "for _ in range(1 << 60): x[:] = x.erf()\n": "makes over 2000 ops",
    "def forever(): forever()\nforever()": "RecursionError",
    NESTED: "loops may nest 10 deep",
    "".join(f"{' ' * n}if x.shape[0] > {n}:\n" for n in range(60))
    + " " * 60
    + "pass": "branches may nest 48 deep",
    "pypto.zeros(1, 1, 1, 1, 1, 1)": "expects 1 to 5 sizes",
    "big = pypto.ones(1 << 20, 1 << 20)\nout[:] = big.cumsum(0)[-8:, :8]": "no memory for a new",
}


def capped(*command):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))

    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, check=False)
    assert done.returncode == 1
    return done.stderr


@pytest.mark.parametrize("body", RUNAWAYS, ids=RUNAWAYS.values())
def test_a_runaway_kernel_is_refused(tmp_path, body):
    lowered = (
        "import pypto._core.ir as ir; ir.MOST_OPS = 2000"  # reaching the real one takes seconds
    )
    path = tmp_path / "runaway.py"
    path.write_text(lowered + PROGRAM.format(textwrap.indent(body, "    ")))
    errors = capped(sys.executable, path)
    assert any(RUNAWAYS[body] in line and "runaway.py:" in line for line in errors.splitlines())


@pytest.mark.parametrize(
    "opening", ["module {", "module attributes {a = " + "[" * 9, "%0 = x : " + "tuple<" * 9]
)
def test_deep_text_is_refused(tmp_path, opening):
    (tmp_path / "deep.mlir").write_text(opening * 100_000)
    assert "deep.mlir:1:1: error: brackets may nest 200" in capped(PTO_RUN, tmp_path / "deep.mlir")


def test_offsets_past_2_to_the_31(target):
    @pypto.jit(check=False)  # the checker would keep a record for every byte
    def kernel(x: pypto.Tensor([pypto.DYNAMIC, 4096]), out: pypto.Tensor):
        last = x.shape[0] - 2
        x[last:] = x[last : last + 2] + x[:2]
        out[:] = x[last : last + 2].cast(pypto.DT_INT32).sum(1)

    x, out = np.zeros(((1 << 20) + 7, 4096), np.int8), np.zeros(2, np.int32)  # mostly untouched
    x[:2], x[-2], x[-1] = 1, 2, 3
    kernel(x, out)
    assert out.tolist() == [3 * 4096, 4 * 4096]
