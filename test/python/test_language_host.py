"""Compiling and calling programs of pypto.language, and what it refuses."""

import ctypes
import re

import numpy as np
import pytest

import pypto
import pypto.language as pl
from pypto import ir
from pypto.backend import BackendType
from pypto.runtime import RunConfig, execute_compiled, pto_isa_include_dir, run
from test_language_operations import CORE, blank, numbers

Square = pl.Tensor[[8, 8], pl.FP32]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pl.jit
def scale(x: Square, factor: pl.FP32, out: pl.Out[Square]):
    with pl.at(level=CORE, name_hint="scaling"):
        out[:] = x * factor
    return out


@pl.program
class Shift:
    @pl.function(type=pl.FunctionType.InCore)
    def add(self, x: Square, by: pl.Scalar[pl.INT32], out: pl.Out[Square]) -> Square:
        return pl.store(pl.add(pl.load(x, [0, 0], [8, 8]), by), [0, 0], out)

    @pl.function(type=pl.FunctionType.Orchestration)
    def main(self, x: Square, by: pl.Scalar[pl.INT32], out: pl.Out[Square]) -> Square:
        middle, task = pl.submit(self.add, x, by, pl.create_tensor([8, 8], pl.FP32))
        return pl.submit(self.add, middle, by, out, deps=[task])[0]


def test_a_call_returns_nothing_and_leaves_no_files(tmp_path):
    x, out = numbers(8, 8), blank(8, 8)
    assert scale(x, 3, out, config=RunConfig(platform="a2a3", device_id=11)) is None
    np.testing.assert_array_equal(out, x * 3)
    assert not (tmp_path / "build_output").exists()


def test_the_directory_runs_by_itself_with_run_time_scalars(tmp_path):
    directory = scale.compile(factor=pl.RUNTIME).output_dir
    assert directory.parent == tmp_path / "build_output"
    for name in ("kernels/scaling.pto", "kernels/scaling.cpp", "orchestration.cpp"):
        assert (directory / name).stat().st_size
    x, out = numbers(8, 8), blank(8, 8)
    execute_compiled(directory, [x, ctypes.c_float(0.5), out], platform="a2a3sim", device_id=0)
    np.testing.assert_array_equal(out, x / 2)
    with pytest.raises(pypto.ArgumentError, match="compiled for a2a3, not a5sim"):
        execute_compiled(directory, [x, 1, out], platform="a5sim")


def test_a_compiled_in_scalar_cannot_change():
    x = numbers(8, 8)
    compiled = scale.compile(x, 3, blank(8, 8))
    np.testing.assert_array_equal(compiled(x, 3), x * 3)
    with pytest.raises(pypto.RunError, match="compiled for factor = 3"):
        compiled(x, 4)


def test_a_program_is_compiled_from_its_annotations(tmp_path):
    x, out = numbers(8, 8), blank(8, 8)
    compiled = run(Shift, x, 2, out, config=RunConfig(backend_type=BackendType.Ascend950))
    np.testing.assert_array_equal(out, x + 4)
    np.testing.assert_array_equal(compiled(x, -1), x - 2)
    assert '"a5"' in (compiled.output_dir / "manifest.json").read_text()

    ir.compile(Shift, tmp_path / "sources", dump_passes=True, skip_ptoas=True)
    assert list(tmp_path.glob("sources/passes/*-pto-assign-spaces.mlir"))
    assert not (tmp_path / "sources" / "program.so").exists()


def test_codegen_only_does_not_run():
    out = blank(8, 8)
    scale(numbers(8, 8), 3, out, config=RunConfig(codegen_only=True, save_kernels_dir="kept"))
    assert (out == 99).all()
    execute_compiled("kept", [numbers(8, 8), 3, out])
    np.testing.assert_array_equal(out, numbers(8, 8) * 3)


def test_lower_names_the_kernels():
    lowered = scale.lower(factor=2)
    kinds = {name: function.func_type.name for name, function in lowered.functions.items()}
    assert kinds == {"scaling": "AIV", "scale": "Orchestration"}
    assert "pto.tmuls" in lowered.mlir


def test_text_is_parsed_stored_and_compiled():
    text = """
@pl.function(type=pl.FunctionType.InCore)
def negate(x: pl.Tensor[[8, 8], pl.FP32], out: pl.Out[pl.Tensor[[8, 8], pl.FP32]]):
    return pl.assemble(out, -x, [0, 0])
"""
    function = ir.deserialize(ir.serialize(pl.parse(text)))
    np.testing.assert_array_equal(ir.compile(function)(numbers(8, 8)), -numbers(8, 8))
    with pytest.raises(ValueError, match="has none"):
        pl.parse("x = 1")
    with pytest.raises(pypto.ArgumentError, match="format 1"):
        ir.deserialize(b'{"format": 2, "text": ""}')


def test_the_headers_are_found():
    assert (pto_isa_include_dir() / "pto" / "pto-inst.hpp").is_file()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((numbers(8, 4), 1, blank(8, 8)), "'x' expects the shape [8, 8], not [8, 4]"),
        ((numbers(8, 8, dtype=np.int32), 1, blank(8, 8)), "'x' expects DataType.DT_FP32"),
        ((numbers(8, 8), "two", blank(8, 8)), "'factor' expects a number, not str"),
        ((numbers(8, 8), 1), "missing a required argument: 'out'"),
    ],
)
def test_arguments_that_do_not_fit(arguments, message):
    with pytest.raises(pypto.ArgumentError, match=re.escape(message)):
        scale(*arguments)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("out[:] = x + x[0:4, :]", "cannot broadcast"),
        ("out[:] = pl.matmul(x, x[0:4, :])", "expects [m, k] and [k, n]"),
        ("out[:] = pl.cast(x, pl.INT32)", "cast it first"),
        ("out[0:4, :] = x", "cannot assign"),
        ("out[:] = pl.cast(x, pl.FP16, mode='up')", "cast has the modes"),
        ("out[:] = pl.shl(x, x)", "elements, not f32"),
        ("out[:] = pl.full([512, 512], pl.FP32, 0.0)[0:8, 0:8]", "bytes of vec"),
        ("out[:] = (x + 1)[4:12, :]", "do not fit in a tile's 8"),
        ("out[:] = pl.slice(x, [8, n[0]], [0, 0]) + 1", "give run-time extents as valid_shape"),
        ("out[:] = pl.tpop_from_aic()", "belongs in an AIV function that a Group"),
        ("for i in range(2): pass", "pl.range, or pl.unroll"),
        ("for i in pl.unroll(n[0]): pass", "use pl.range"),
        ("for i in pl.spmd(2): pass", "belongs to the orchestration"),
        ("out[:] = pl.matmul(x[0:pl.cast((x + 1)[0, 0], pl.INDEX), 0:8], x)", "valid_shape"),
    ],
)
def test_errors_name_the_line(line, message):
    function = pl.parse(
        "@pl.jit\ndef wrong(x, n, out: pl.Out[pl.Tensor]):\n"
        f"    with pl.at(level=pl.Level.CORE_GROUP):\n        {line}\n"
    )
    with pytest.raises(pypto.CompileError, match=re.escape(message)) as caught:
        function.lower(numbers(8, 8), np.array([1]), blank(8, 8))
    assert caught.value.location.line == 4


def test_computing_outside_a_core_and_rebinding_an_output_are_refused():
    @pl.jit
    def outside(x, out: pl.Out[pl.Tensor]):
        out[:] = x + 1

    @pl.jit
    def rebinds(x, out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            out = x + 1
        return out  # noqa: RET504 (the mistake)

    with pytest.raises(pypto.CompileError, match=r"belongs inside `with pl\.at"):
        outside.lower(numbers(8, 8), blank(8, 8))
    with pytest.raises(pypto.CompileError, match="nothing writes the output 'out'"):
        rebinds.lower(numbers(8, 8), blank(8, 8))
