"""What surrounds a kernel in daily work: tracebacks, `python -c`, help and versions."""

import ast
import contextlib
import inspect
import os
import pty
import runpy
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest

import pypto
import pypto.language as pl
import pypto_pro.language as pro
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


def test_the_tile_language_names_its_functions():
    functions = [f for name, f in vars(pl).items() if inspect.isfunction(f) and name[0] != "_"]
    assert all(getattr(pl, f.__name__) is f for f in functions)


def test_the_stubs_are_current():
    tool = runpy.run_path(str(Path(__file__).parents[2] / "tools/docs/write_stubs.py"))
    for language in tool["LANGUAGES"]:
        assert tool["path"](language).read_text() == tool["stub"](language), "run write_stubs.py"


@pytest.mark.parametrize("tool", ["pto-as", "pto-opt", "pto-run", "pto-translate"])
def test_version(tool):
    assert f"ptoc {pypto.__version__}" in output_of(path_of(tool), "--version")


def test_a_kernel_on_standard_input(tmp_path):
    (path := tmp_path / "program.py").write_text(PROGRAM.format("x + 1"))
    with open(path) as file:
        assert subprocess.check_output([sys.executable], stdin=file, text=True) == "32.0\n"
    long = path.read_text() + "# more than a pipe holds\n" * 4000
    assert subprocess.check_output([sys.executable, "-"], input=long, text=True) == "32.0\n"
    reader = [sys.executable, "-c", "import os, stat; print(stat.S_ISFIFO(os.fstat(0).st_mode))"]
    assert subprocess.check_output(reader, input="data", text=True) == "True\n"


def test_a_kernel_in_a_timed_cell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    cells = ["%%time" + PROGRAM.format("x + 1"), PROGRAM.format("x + pypto.zeros(3)")]
    shell = "from IPython import InteractiveShell as S; run = S.instance(colors='nocolor').run_cell"
    printed = output_of(
        sys.executable, "-c", f"{shell}\nfor c in {cells}: run(c, store_history=True)"
    )
    assert "32.0\nCPU times" in printed
    assert "return x + pypto.zeros(3)" in printed and "evaluator.py" not in printed


def test_a_kernel_typed_at_the_prompt(tmp_path):
    typed = PROGRAM.format("x + 1").replace("\n@", "\n\n@").replace("\nx,", "\n\nx,")
    keyboard, terminal = pty.openpty()
    settings = {"stdin": terminal, "stdout": terminal, "env": os.environ | {"HOME": str(tmp_path)}}
    with subprocess.Popen([sys.executable, "-q"], stderr=terminal, **settings):
        os.close(terminal)
        os.write(keyboard, f"{typed}exit()\n".encode())
        shown = b""
        with contextlib.suppress(OSError):  # when the terminal closes
            while piece := os.read(keyboard, 4096):
                shown += piece
    os.close(keyboard)
    assert b"32.0" in shown


def test_the_declared_methods_are_those_of_a_tensor():
    tree = ast.parse(Path(pypto.frontend.methods.__file__ + "i").read_text())
    declared = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
    declared |= {x.id for node in ast.walk(tree) for x in getattr(node, "targets", ())}
    attached = {
        name
        for name, member in vars(pypto.Tensor).items()
        if inspect.isfunction(member) and not member.__qualname__.startswith("Tensor.")
    }
    assert declared <= attached and all(name[:2] == "__" for name in attached - declared)


def test_annotated_means_the_same_in_every_language():
    rows = Annotated[pl.Tensor, [4, 64], pl.FP32]

    @pl.jit
    def tiles(x: rows, out: pl.Out[rows]):
        with pl.at(level=pl.Level.CORE_GROUP):
            out[:, :] = x[:, :]

    @pro.jit
    def instructions(x: Annotated[pro.Tensor, [4, 64], pro.DT_FP32], n: Annotated[int, "a note"]):
        pass

    fitting, other = np.ones((2, 4, 64), np.float32), np.ones((2, 8, 64), np.float32)
    tiles.lower(*fitting)
    instructions.mlir(fitting[0], 1)
    with pytest.raises(pypto.ArgumentError, match="64"):
        tiles.lower(*other)
    with pytest.raises(pypto.ArgumentError, match="64"):
        instructions.mlir(other[0], 1)
