"""The checker between tasks, and which programs are checked when nobody asks."""

import json
import os
import re

import numpy as np
import pytest
from running import INPUTS, results, run

import pypto
import pypto.language as pl

SOURCE = str(INPUTS / "tasks.cpp")
X, Y = np.arange(64, dtype=np.int32), np.zeros(64, np.int32)
HALVES, OVERWRITE, TEMPORARY, PEEK, FILL, SCOPE, READERS, PREDICATE = range(8)


@pytest.fixture(autouse=True)
def _defaults(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("PTO_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "tasks-cache"))
    for name in ("PTO_CHECK", "PTO_STRICT", "PTO_TARGET"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasks")
    manifest = {
        "format": 1,
        "name": "tasks",
        "target": "a2a3",
        "orchestration": SOURCE,
        "parameters": [
            {"name": "x", "dtype": "i32", "shape": [64]},
            {"name": "y", "dtype": "i32", "shape": [64], "written": True},
            *({"name": name, "dtype": "i32"} for name in ("case", "n")),
        ],
        "kernels": [{"name": "increment", "core": "vector", "source": SOURCE}],
    }
    (folder / "manifest.json").write_text(json.dumps(manifest))
    results(folder, X, Y, HALVES, 32, "--save", folder)
    return folder


@pytest.mark.parametrize("threads", ["1", "4"])
@pytest.mark.parametrize(
    ("case", "sound", "faulty", "report"),
    [
        (HALVES, 32, 31, r"task 2 .*a store: writes bytes 124 to 128 of 'y', and nothing orders"),
        (OVERWRITE, 1, 0, r"task 3 .* after task 2 .*simpler orders no write after a read"),
        (TEMPORARY, 32, 34, r"a load: on PIPE_S, reads bytes 128 to 136 .*nothing has written"),
        (PEEK, 1, 0, r"the orchestration: .*tasks.cpp:\d+: a load: .* after task 1"),
        (FILL, 31, 32, r"get_tensor_data: reads bytes 128 to 132 .*nothing has written"),
        (SCOPE, 16383, 16384, r"simpler lets a scope hold only 16383 tasks"),
        (READERS, -1, 2, r"task 40 .* nothing orders it after task 5 "),
        (PREDICATE, 31, 32, r"task 3 .*reads bytes 128 to 132 .*nothing has written"),
    ],
)
def test_a_fault_is_told_from_its_sound_twin(
    case, sound, faulty, report, threads, program, monkeypatch
):
    monkeypatch.setenv("PTO_NUM_THREADS", threads)
    results(program, X, Y, case, sound)
    assert re.search(report, run(program, X, Y, case, faulty).errors)


def test_unchecked_it_has_more_order_and_room_than_simpler(program):
    assert results(program, X, Y, SCOPE, 20000, "--no-check")[1][0] == 20000
    np.testing.assert_array_equal(results(program, X, Y, OVERWRITE, 0, "--no-check")[1], X + 2)


def test_a_program_may_have_only_as_many_kernels_as_simpler_takes(program, tmp_path):
    manifest = json.loads((program / "manifest.json").read_text())
    manifest["library"] = os.path.relpath(program / "program.so", tmp_path)
    for count, errors in [(1024, ""), (1025, "simpler takes at most 1024 kernels")]:
        changed = manifest | {"kernels": manifest["kernels"] * count}
        (tmp_path / "manifest.json").write_text(json.dumps(changed))
        found = run(tmp_path, X, Y, HALVES, 32).errors
        assert errors in found
        assert bool(found) == bool(errors)


@pl.jit
def rows(x: pl.Tensor, out: pl.Out[pl.Tensor], step: pl.Scalar[pl.INDEX]):
    with pl.manual_scope():
        for i in pl.parallel(2):
            with pl.at(level=pl.Level.CORE_GROUP):
                out[i * step : i * step + 4, :] = pl.add(x, 1.0)


def test_a_manual_scope_is_checked_by_what_it_touches():
    x, out = np.arange(64, dtype=np.float32).reshape(4, 16), np.zeros((8, 16), np.float32)
    rows(x, out, 4)
    np.testing.assert_array_equal(out, np.tile(x + 1, (2, 1)))
    with pytest.raises(pypto.Error, match="writes bytes 192 to 256 of 'out', and nothing orders"):
        rows(x, out, 3)
    with pypto.options(check=False):
        rows(x, out, 3)


@pl.jit
def count_in_place(one: pl.Tensor, out: pl.InOut[pl.Tensor]):
    iteration = 0
    while iteration < 17000:
        with pl.at(level=pl.Level.CORE_GROUP):
            out[:, :] = pl.add(out, one)
        iteration = iteration + 1


@pl.jit
def count_in_new_tensors(one: pl.Tensor, out: pl.InOut[pl.Tensor]):
    with pl.at(level=pl.Level.CORE_GROUP):
        total = pl.add(out, 0.0)
    for _ in pl.range(17000):
        with pl.at(level=pl.Level.CORE_GROUP):
            total = pl.add(total, one)
    with pl.at(level=pl.Level.CORE_GROUP):
        out[:, :] = total


def test_a_generated_loop_keeps_to_simplers_scopes_or_says_so():
    one, out = np.ones((1, 8), np.float32), np.zeros((1, 8), np.float32)
    count_in_place(one, out)
    with pytest.raises(pypto.Error, match="simpler lets a scope hold only 16383 tasks"):
        count_in_new_tensors(one, out.copy())
    with pypto.options(check=False):
        count_in_new_tensors(one, out)
    assert (out == 34000).all()


@pypto.jit
def half_written(x: pypto.Tensor, whole: pypto.Tensor, half: pypto.Tensor):
    scratch = pypto.tensor([16], pypto.DT_INT32)
    scratch[0:] = x
    doubled = scratch + scratch
    whole[:] = doubled[: whole.shape[0]]
    half[:] = doubled[:8]


@pytest.mark.parametrize("target", ["a2a3", "a5", "cpu"])
def test_an_unwritten_temporary_is_followed_from_task_to_task(target):
    x, half = np.arange(8, dtype=np.int32), np.zeros(8, np.int32)
    with pypto.options(target=target):
        half_written(x, np.zeros(16, np.int32), half)  # generated, so unchecked
    with pypto.options(target=target, check=True):
        half_written(x, np.zeros(8, np.int32), half)
        np.testing.assert_array_equal(half, 2 * x)
        with pytest.raises(pypto.Error, match="The value reaches bytes 32 to 64 of 'whole'"):
            half_written(x, np.zeros(16, np.int32), half)


def test_a_kernel_is_checked_unless_its_flags_are_inserted(tmp_path):
    kernel, x = (INPUTS / "copy.pto", "--entry=copy"), np.ones((16, 64), np.float32)
    arguments = x, x, 16, 0
    assert "nothing orders the two" in run(kernel[0], *arguments, kernel[1]).errors
    results(kernel[0], *arguments, kernel[1], "--enable-insert-sync", "--save", tmp_path / "saved")
    assert json.loads((tmp_path / "saved/manifest.json").read_text())["generated"]

    [source] = (tmp_path / "saved/kernels").glob("*.cpp")
    source.write_text(re.sub(r".*_flag\(.*\n", "", source.read_text()))
    assert "nothing orders the two" in run(tmp_path / "saved", *arguments).errors
