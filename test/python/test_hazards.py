"""Faults that tile compilers are prone to. test_views.py and test_control_flow.py have more."""

import re

import numpy as np
import pytest

import pypto
from pypto import DT_FP16, DT_FP32
from support import (
    Matrix,
    Rows,
    Static,
    assert_close,
    assert_equal,
    blank,
    f16,
    i32,
    raises_here,
    random,
    run,
    wide,
)


def test_an_output_does_not_land_on_an_input_that_dies_with_it(target):
    def kernel(x: Static, joined: Static, turned: Static, rests: Static, sums: Static):
        joined[:] = pypto.concat([x + 1, x + 2], -1)
        turned[:] = (x + 3).transpose(0, 1) + 1
        rests[:] = pypto.fmod(x * 8, x + 4)
        sums[:] = (x + 5).sum(-1)

    x = random((48, 64))
    for disabled in [[], ["pto-reuse-workspace", "pto-fuse-grids"]]:
        outs = [blank(shape) for shape in [(48, 128), (64, 48), (48, 64), 48]]
        run(pypto.jit(kernel, pass_options={"disabled_passes": disabled}), x, *outs)
        expected = [
            np.hstack([x + 1, x + 2]),
            (x + 3).T + 1,
            np.fmod(x * 8, x + 4),
            wide(x + 5).sum(-1),
        ]
        for out, wanted in zip(outs, expected, strict=True):
            assert_close(out, wanted, 4)


def test_a_tail_whose_length_is_data(target):
    @pypto.jit
    def kernel(x: Static, count: Static, rows: Static, columns: Static):
        part = pypto.view(x, [16, 64], [0, 0], valid_shape=[count[0], 64]).cast(DT_FP32)
        rows[:] = (part * part).sum(-1)
        columns[:] = part.sum(0)

    for count in [0, 1, 5, 16]:
        x, rows, columns = random((16, 64), f16), blank(16), blank(64)
        x[count:] = np.nan
        run(kernel, x, np.array([count], i32), rows, columns)
        assert_close(rows, [*(wide(x[:count]) ** 2).sum(-1), *blank(16 - count)], 4)
        assert_close(columns, wide(x[:count]).sum(0), 4)


def test_a_value_is_used_in_a_loop_of_few_iterations_and_after_it(target):
    @pypto.jit
    def kernel(x: Static, iterations: Static, out: Static):
        y = total = pypto.exp(x)
        for _ in pypto.loop((iterations + 1)[0]):  # the host waits for this sum
            total = total + y
        out[:] = total * y

    x = random((16, 64))
    for iterations in range(4):
        out = blank(x.shape)
        run(kernel, x, np.array([iterations - 1], i32), out)
        assert_close(out, np.exp(2 * wide(x)) * (iterations + 1), 4)


def test_rows_written_in_turn_are_read_whole_and_then_overwritten(target):
    @pypto.jit
    def kernel(x: Static, both: Static, out: Static):
        both[0] = x[0] + 1
        both[1] = x[1] + 2
        out[:] = pypto.cumsum(both.reshape([-1], inplace=True), 0)
        both[:] = x

    x, both, out = random((2, 4096), i32), blank((2, 4096), i32), blank(8192, np.int64)
    run(kernel, x, both, out)
    assert (out == np.cumsum(x + np.array([[1], [2]]))).all()
    assert_equal(both, x)


def test_writers_of_different_rows_depend_only_on_those_rows():
    @pypto.jit(pass_options={"auto_mix_partition": 0})
    def kernel(x: Static, out: Rows):
        for row in pypto.loop(out.shape[0]):
            out[row] = x + row

    text = (kernel.compile(random(64), blank((2, 64))) / "ir" / "exec.mlir").read_text()
    [part] = re.findall(r"(%\w+) = pto_exec.view %out\[", text)
    assert re.search(rf"pto_exec.submit .*{part}\b", text)


def test_a_task_that_fails_stops_the_run_and_not_the_next(target):
    @pypto.jit
    def kernel(x: Static, index: Matrix, out: Rows):
        for row in pypto.loop(index.shape[0]):
            out[row:] = pypto.gather(x * 2, 1, index[row : row + 1, :8]) + 1  # here

    x, index, out = random((1, 16)), random((40, 8), i32) % 16, blank((40, 8))
    for bad in [16, -1]:
        spoiled = index.copy()
        spoiled[20, 3] = bad
        with raises_here(pypto.RunError, str(bad)):
            kernel(x, spoiled, out)
    run(kernel, x, index, out)
    assert_close(out, x[0, index] * 2 + 1)


@pytest.mark.parametrize("rows_a_tile", [16, 8])
def test_each_row_of_a_product_gets_its_own_factor(target, rows_a_tile):
    @pypto.jit
    def kernel(a: Static, b: Static, factors: Static, out: Static):
        pypto.set_vec_tile_shapes(rows_a_tile, 64)
        out[:] = (pypto.matmul(a, b, DT_FP32) * factors).cast(DT_FP16)

    a, b, factors = random((16, 32), f16), random((32, 64), f16), random((16, 1))
    out = blank((16, 64), f16)
    run(kernel, a, b, factors, out)
    assert_close(out, wide(a) @ wide(b) * factors)


def test_a_pipeline_has_no_barrier_across_all_pipes_but_its_last():
    @pypto.jit(vec_tile_shapes=[16, 128], pass_options={"vec_nbuffer_setting": {-1: 3}})
    def kernel(x: Rows, y: Rows, out: Rows):
        out[:] = x + y

    x = random((999, 128))
    [source] = kernel.compile(x, x + 1, blank(x.shape)).glob("kernels/*.cpp")
    assert source.read_text().count("TADD(") >= 3
    assert "PIPE_ALL" not in source.read_text().rpartition("TSTORE(")[0]


def test_a_tile_that_cannot_fit_names_one_that_can():
    def kernel(x: Static, y: Static, out: Static):
        out[:] = x + y  # here

    x, out = random((128, 512)), blank((128, 512))
    with raises_here(pypto.CompileError, "needs 524288 bytes") as caught:
        pypto.jit(kernel, vec_tile_shapes=[128, 512])(x, -x, out)
    advice = re.search(r"\[(\d+), (\d+)\] would fit", str(caught.value)).groups()
    run(pypto.jit(kernel, vec_tile_shapes=[*map(int, advice)]), x, -x, out)
    assert not out.any()
