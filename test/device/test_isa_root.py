"""PTO_ISA_ROOT, with a tiny include tree in the place of pto-isa's."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from kernel import Kernel, Scalar, Tile
from numpy.testing import assert_array_equal
from running import results, run

import pypto

ROW = np.arange(64, dtype=np.float32).reshape(1, 64)
KERNEL = Kernel({"x": Tile("f32", ROW.shape, ROW.shape)}, ["tadd x x > x"]).text("double")


@pytest.fixture(autouse=True)
def own_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("PTO_CACHE_DIR", str(tmp_path / "cache"))
    for name in ("PTO_TARGET", "PTO_ISA_ROOT", "CXX"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def copy(tmp_path):
    return Path(shutil.copytree(Path(__file__).parent / "Inputs/isa", tmp_path / "pto isa"))


@pytest.fixture
def kernel(tmp_path):
    (tmp_path / "double.pto").write_text(KERNEL)
    return tmp_path / "double.pto"


def edit(copy, old, new):
    header = copy / "include/pto/npu/a2a3/instructions.hpp"
    header.write_text(header.read_text().replace(old, new))


def double(x: pypto.Tensor, out: pypto.Tensor):
    out[:] = x + x


def doubled(row=ROW, **options):
    out = np.zeros_like(row)
    pypto.jit(double, **options)(row, out)
    return out


def test_the_variable_and_the_option_choose_the_headers(copy, monkeypatch):
    assert_array_equal(doubled(isa_root=copy), ROW * ROW)
    assert_array_equal(doubled(), ROW + ROW)
    monkeypatch.setenv("PTO_ISA_ROOT", str(copy))
    assert_array_equal(doubled(), ROW * ROW)
    assert_array_equal(doubled(isa_root=""), ROW + ROW)
    assert_array_equal(doubled(target="cpu"), ROW + ROW)


def test_an_edit_of_the_headers_is_not_hidden_by_the_cache(copy):
    assert_array_equal(doubled(isa_root=copy), ROW * ROW)
    edit(copy, "vmul", "vsub")
    assert_array_equal(doubled(isa_root=copy), 0 * ROW)


def test_an_assertion_stops_the_run(copy):
    longer = np.ones((1, 128), np.float32)
    line = double.__code__.co_firstlineno + 1
    where = rf"test_isa_root.py:{line}: [^:]*instructions.hpp:9"
    with pytest.raises(pypto.Error, match=f"{where}: PTO_ASSERT: a row must fill one"):
        doubled(longer, isa_root=copy)


def test_an_assertion_that_is_known_to_be_faulty_is_left_out(copy, monkeypatch):
    faulty = 'int dstValidRow = 1, srcValidCol = 2; PTO_ASSERT(dstValidRow == srcValidCol, "odd");'
    edit(copy, "  vmul(", f"  {faulty} vmul(")
    assert_array_equal(doubled(isa_root=copy), ROW * ROW)
    monkeypatch.setenv("CXX", "clang++-22 -DPTO_KEEP_ERRATA")
    with pytest.raises(pypto.Error, match="PTO_ASSERT: odd"):
        doubled(isa_root=copy)


def test_a5_is_checked_against_the_headers_and_runs_on_ours(copy):
    assert_array_equal(doubled(isa_root=copy, target="a5"), ROW + ROW)
    with pytest.raises(pypto.Error, match="a row must fill one register"):
        doubled(np.ones((1, 128), np.float32), isa_root=copy, target="a5")


def test_a_folder_that_is_no_copy_is_refused(tmp_path):
    with pytest.raises(
        pypto.Error, match=r"no copy of pto-isa: it has no include/pto/pto-inst.hpp"
    ):
        doubled(isa_root=tmp_path)


def test_an_unknown_intrinsic_is_named(copy):
    edit(copy, "vmul", "vfrobnicate")
    with pytest.raises(pypto.Error, match=r"(?s)device headers:.*'vfrobnicate'"):
        doubled(isa_root=copy)


def test_a_saved_program_is_built_again_and_left_as_it_was(copy, kernel, tmp_path):
    saved = tmp_path / "saved"
    assert_array_equal(results(kernel, ROW, "--enable-insert-sync", "--save", saved), [ROW + ROW])
    assert_array_equal(results(saved, ROW, "--isa-root", copy), [ROW * ROW])
    assert_array_equal(results(saved, ROW), [ROW + ROW])


def test_a_saved_kernel_has_the_view_that_the_chip_needs(tmp_path):
    tiles = {"x": Tile("f32", (8, 64), (8, 9)), "a": Scalar("f32", "3.0")}
    (tmp_path / "fill.pto").write_text(Kernel(tiles, ["texpands a > x"]).text("fill"))
    given, saved = np.zeros((8, 9), np.float32), tmp_path / "saved"
    results(tmp_path / "fill.pto", given, "--enable-insert-sync", "--save", saved)
    assert "pto.subview" in (saved / "kernels/fill.pto").read_text()
    assert_array_equal(
        results(saved / "kernels/fill.pto", given, "--pto-level=level3"), [given + 3]
    )


def test_the_checker_sees_intrinsics(copy, kernel):
    checked = [kernel, ROW, "--check", "--isa-root", copy]
    assert_array_equal(results(*checked, "--enable-insert-sync"), [ROW * ROW])
    edit(copy, "  vmul(", "  vabs(a.data, a.data, 1, 1, 1, 8, 8);\n  vmul(")
    errors = run(*checked, "--enable-insert-sync").errors
    assert "instructions.hpp:11: vmul: on PIPE_V, reads bytes 0 to 256 of the vec space" in errors
    line = next(n for n, text in enumerate(KERNEL.splitlines(), 1) if "pto.tadd" in text)
    assert re.search(rf"double.pto:{line}: [^:]*instructions.hpp:11", errors)
    assert "Put pipe_barrier(PIPE_V) between the two" in errors


def test_each_kind_of_core_is_compiled_by_itself(copy):
    @pypto.jit(isa_root=copy)
    def both(a: pypto.Tensor, out: pypto.Tensor):
        out[:] = pypto.matmul(a, a, pypto.DT_FP32) + a

    (copy / "include/pto/pto-inst.hpp").write_text(
        "#if defined(__DAV_CUBE__) != defined(__DAV_VEC__)\n#error apart\n#endif"
    )
    square = np.ones((16, 16), np.float32)
    with pytest.raises(pypto.Error, match="error: apart"):
        both(square, square.copy())
