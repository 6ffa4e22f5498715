"""The autotuner, on small kernels and with few things to try."""

import sys

import numpy as np
import pytest

import pypto
import pypto.language as pl
from pypto.toolkit import knobs, model
from support import random

X = random((512, 256))


def double(x: pypto.Tensor, out: pypto.Tensor):
    pypto.set_vec_tile_shapes(1, 32)
    out[:] = out + 2 * x


@pytest.fixture(autouse=True)
def few_candidates(monkeypatch, tmp_path):
    """Each costs a run of the C++ compiler."""
    monkeypatch.setenv("PTO_CACHE_DIR", str(tmp_path))
    for name, knob in knobs.KNOBS.items():
        starts = [(4096, 4096), (16, 256)] if name.endswith("vec_tile_shapes") else []
        few = knob._replace(starts=lambda *_, starts=starts: starts, moves=lambda _: [])
        monkeypatch.setitem(knobs.KNOBS, name, few)


def test_it_finds_uses_prints_and_remembers_a_better_tile(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    kernel, out = pypto.jit(double), np.ones_like(X)
    found = pypto.autotune(kernel, X, out)
    assert (out == 1).all()
    assert (found.clock, found.candidates) == ("modelled", 2)  # the huge tile does not fit
    assert found.after_us == model(kernel, X, out).latency_us < 0.8 * found.before_us
    place = f"{__file__}:{double.__code__.co_firstlineno + 1}"
    assert found.lines == [f"# in place of {place}", "pypto.set_vec_tile_shapes(16, 256)"]
    shown = capsys.readouterr()
    assert "\n".join(found.lines) in shown.out
    assert "\rtuning double [" in shown.err
    kernel(X, out)
    np.testing.assert_array_equal(out, 1 + 2 * X)

    fresh = pypto.jit(double)
    assert model(fresh, X, out).latency_us == found.before_us
    assert pypto.autotune(fresh, X, out) == found._replace(candidates=0)
    assert model(fresh, X, out).latency_us == found.after_us


def test_a_faster_candidate_with_other_values_loses():
    def by_tile(x: pypto.Tensor, out: pypto.Tensor):
        pypto.set_vec_tile_shapes(1, 32)
        out[:] = x * pypto.get_vec_tile_shapes()[0]

    found = pypto.autotune(pypto.jit(by_tile), X, np.ones_like(X))
    assert (found.wrong, found.lines, found.after_us) == (1, [], found.before_us)


def test_the_cpu_target_is_measured_with_tiles_of_its_own():
    kernel = pypto.jit(double, target="cpu", cpu_vec_tile_shapes=(1, 2))
    assert "1x2xf32" in (kernel.compile(X, X.copy()) / "ir/tile.mlir").read_text()
    found = pypto.autotune(kernel, X, np.ones_like(X))
    assert found.clock == "measured"
    assert found.lines[0] == "# at the start of double"


def test_a_spent_budget_changes_nothing():
    found = pypto.autotune(pypto.jit(double), X, np.ones_like(X), budget=1e-3)
    assert (found.candidates, found.lines) == (1, [])


@pytest.mark.parametrize("wrong", [{"budget": 0}, {"budget": "long"}, {"tolerance": -1}])
def test_wrong_arguments_are_refused(wrong):
    with pytest.raises(pypto.ArgumentError, match="positive budget and tolerance"):
        pypto.autotune(pypto.jit(double), X, X.copy(), **wrong)
    with pytest.raises(pypto.ArgumentError, match=r"expects a pypto\.jit kernel"):
        pypto.autotune(double, X, X.copy())


def test_it_tunes_the_constants_of_a_tile_kernel_and_leaves_them():
    rows, done = 8, 256  # with less of the second it is faster, and wrong

    @pl.jit
    def twice(x: pl.Tensor, out: pl.Out[pl.Tensor]):
        with pl.at(level=pl.Level.CORE_GROUP):
            for at in pl.range(0, done, rows):
                out[at : at + rows, :] = x[at : at + rows, :] * 2.0

    x, out = np.zeros((2, 256, 64), np.float32)
    found = pypto.autotune(twice, x, out)
    assert (rows, done) == (8, 256)
    assert found.wrong
    [line] = found.lines
    rows = int(line.removeprefix("rows = "))
    assert model(twice, x, out).latency_us == found.after_us < found.before_us
