"""Every public function has a description and an example, which the compiler accepts."""

import contextvars
import inspect
import re
import runpy
import textwrap

import pytest

import pypto
import pypto.language as pl
import pypto.language.distributed as pld
import pypto_pro.language

TENSOR = pypto, pypto.lib, pypto.debug, pypto.toolkit
TILE = pl, pl.tile, pl.tensor, pl.array, pl.system, pld, pld.system, pld.tensor
PRO = pypto_pro.language, pypto_pro.language.Vf, pypto_pro.language.system

HEADER = """
import pathlib, sys
import numpy as np
import pypto, pypto.ir, pypto.language.distributed as pld
from pypto.ir.distributed_compiled_program import DistributedConfig
from pypto.runtime import RunConfig
import {} as pl
source, out = np.ones((2, 64, 64), np.float32)
"""
PRO_KERNEL = """
Matrix = pl.Tensor[[64, 64], pl.DT_FP32]
@pl.jit
def kernel(source: Matrix, out: Matrix):
    with pl.section_%s():
        {}
kernel.mlir(source, out)
"""
TILE_KERNEL = """
@pl.jit
def kernel(source: pl.Tensor, positions: pl.Tensor, out: pl.Out[pl.Tensor]):
    %s:
        {}
kernel.lower(source, np.arange(16, dtype=np.int32)[None], out)
"""
FRAMES = {
    "in a kernel": """
@pypto.jit
def kernel(out: pypto.Tensor):
    out[:] = out + 1
    {}
kernel.mlir(out)
""",
    "in a task": TILE_KERNEL % "with pl.at(level=pl.Level.CORE_GROUP)",
    "in the orchestration": TILE_KERNEL % "if True",
    "in a vector section": PRO_KERNEL % "vector",
    "in a cube section": PRO_KERNEL % "cube",
    "in a vector function": """
@pl.vector_function
def function(tile):
    {}
"""
    + (PRO_KERNEL % "vector").format(
        "function(pl.make_tile(pl.TileType([4, 64], pl.DT_FP32), addr=0))"
    ),
    "on the host": "{}",
    "on two ranks": "{}",
}


def documented(modules):
    return {
        f"{module.__name__}.{name}": inspect.getdoc(getattr(module, name)) or ""
        for module in modules
        for name, member in vars(module).items()
        if name[0] != "_" and callable(member) and inspect.isfunction(inspect.unwrap(member))
        if module is not PRO[2] or member.__module__ == module.__name__  # not what it imports
    }


@pytest.mark.parametrize(
    ("modules", "language"),
    [(TENSOR, "pypto.language"), (TILE, "pypto.language"), (PRO, "pypto_pro.language")],
    ids=["tensor", "tile", "pro"],
)
def test_every_function_has_an_example(modules, language, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failures, seen = [], set()
    for name, text in documented(modules).items():
        found = re.fullmatch(r"(?s)\S.*?\n\nExample, ([\w ]+)[^\n]*:\n\n(.*)", text)
        if not found:
            failures.append(f"{name} lacks a description or an example")
        elif found.groups() not in seen:
            seen.add(found.groups())
            shape = r"(?m)^( *)(\w+)(.* = .*)  # (\[.*\])$"
            code = re.sub(shape, r"\1\2\3\n\1assert list(\2.shape) == \4", found[2])
            frame = FRAMES[found[1]]
            indent = re.search(r"(?m)^( *)\{\}", frame)[1]
            program = frame.format(textwrap.dedent(code).replace("\n", f"\n{indent}"))
            (file := tmp_path / f"{name}.py").write_text(HEADER.format(language) + program)
            try:
                with pypto.options(target="a5" if "_mx" in name or modules is PRO else "a2a3"):
                    contextvars.copy_context().run(runpy.run_path, str(file))
            except Exception as error:
                failures.append(f"{name}: {str(error).splitlines()[0]}")
            pypto.reset_options()
    assert not failures, "\n".join(failures)
