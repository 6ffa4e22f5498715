"""What surrounds a kernel in daily work: tracebacks, `python -c`, help and versions."""

import inspect
import subprocess
import sys

import pytest

import pypto
import pypto.language as pl
from commands import path_of

PROGRAM = """
import numpy as np, pypto
def helper(x):
    return {}
@pypto.jit
def kernel(x: pypto.Tensor, out: pypto.Tensor):
    for i in pypto.loop(2):
        out[i] = helper(x[i])
x, out = np.ones((2, 2, 8), np.float32)
kernel(x, out)
print(out.sum())
"""


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


@pytest.mark.parametrize("mistake", ["x + pypto.zeros(3)", "x + [][0]", "x.nothing()"])
def test_a_traceback_has_the_users_frames(tmp_path, mistake):
    (path := tmp_path / "wrong.py").write_text(PROGRAM.format(mistake))
    printed = output_of(sys.executable, path)
    assert 'wrong.py", line 10' in printed and "wrong.py:4" in printed
    assert printed.count('  File "') <= 3
    assert output_of(sys.executable, "-X", "dev", path).count('  File "') > 10


def test_a_kernel_in_a_command():
    assert output_of(sys.executable, "-c", PROGRAM.format("x + 1"), "-c", "word") == "32.0\n"


def test_the_tile_language_has_help():
    functions = {name: f for name, f in vars(pl).items() if inspect.isfunction(f)}
    assert [name for name, f in functions.items() if not f.__doc__] == ["__getattr__"]
    assert all(getattr(pl, f.__name__) is f for f in functions.values())


@pytest.mark.parametrize("tool", ["pto-as", "pto-opt", "pto-run", "pto-translate"])
def test_version(tool):
    assert f"ptoc {pypto.__version__}" in output_of(path_of(tool), "--version")
