"""`with pypto.function(...)`, which Python runs itself; and what else PyPTO's programs rely on."""

import importlib

import numpy as np
import pytest

import pypto
from pypto.runtime import _device_run_once_data_from_host as run_latest
from support import Matrix, Static, blank, f16, i32, random


def declared(*shapes):
    return [pypto.tensor(shape, pypto.DT_FP32, f"t{at}") for at, shape in enumerate(shapes)]


def test_a_function_carries_tensors_and_takes_every_way_through_its_conditions(target):
    x, out, last = declared([-1, 8], [4, 8], [8, 8])
    scratch = pypto.tensor([8, 8], pypto.DT_FP32)
    with pypto.function("ways", x, out, last):
        total = pypto.full([4, 8], 0.0, pypto.DT_FP32)
        for i in pypto.loop(x.shape[0] // 4):
            part = pypto.view(x, [4, 8], [i * 4, 0])
            if pypto.cond(pypto.is_loop_begin(i)):
                total.move(part)
            elif pypto.cond(i % 2 == 1):
                total.move(total * 2 + part)
            for j, width in pypto.loop_unroll(3, unroll_list=[2]):
                if pypto.cond(i + j < 4):
                    total[j : j + width, :] = total[j : j + width, :] + 1
            scratch[i % 2 * 4 :, :] = part
        out.move(total)
        last.move(scratch)

    for blocks in (2, 5):
        given, result, kept = random((4 * blocks, 8)), blank((4, 8)), blank((8, 8))
        run_latest(*map(pypto.from_torch, (given, result, kept)))
        wanted, ends = np.zeros((4, 8), np.float32), blank((2, 4, 8))
        for i, part in enumerate(given.reshape(-1, 4, 8)):
            wanted = part.copy() if i == 0 else wanted * 2 + part if i % 2 else wanted
            wanted[:2] += i < 4
            wanted[2] += i + 2 < 4
            ends[i % 2] = part
        np.testing.assert_allclose(result, wanted, rtol=1e-6)
        np.testing.assert_array_equal(kept, ends.reshape(8, 8))
    assert (out.shape, out.dtype) == ([4, 8], pypto.DT_FP32)


def leaves_early(x):
    for _ in pypto.loop(4):
        break


def branches_on_data(x):
    for i in pypto.loop(4):
        if pypto.cond(pypto.cast(x, pypto.DT_INT32)[i, 0] > 0):
            x.move(x + 1)


def fails_in_a_loop(x):
    for _ in pypto.loop(4):
        pypto.set_vec_tile_shapes(2, 2)
        x @ x


@pytest.mark.parametrize(
    ("body", "line", "message"),
    [
        (leaves_early, 1, "leaving a pypto.loop early is not supported"),
        (branches_on_data, 2, "a condition on what the loop's body reads is not supported"),
        (fails_in_a_loop, 3, "matmul has k = 8"),
    ],
)
def test_a_function_that_fails_leaves_nothing_behind(body, line, message):
    [x] = declared([4, 8])
    with pytest.raises(pypto.CompileError, match=message) as caught, pypto.function("main", x):
        body(x)
    assert caught.value.location.line == body.__code__.co_firstlineno + line
    assert pypto.get_vec_tile_shapes() == []
    with pytest.raises(pypto.ArgumentError, match="there is no `with pypto"):
        run_latest(blank((4, 8)))


def test_jumps_leave_run_time_loops_and_branches(target):
    def first_above(counts, limit):
        for i in pypto.loop(counts.shape[0]):
            if counts[i] > limit:
                return i
        return -1

    @pypto.jit
    def kernel(x: Matrix, counts: Static, out: Static):
        total = pypto.zeros(1, 8)
        for i in pypto.loop(x.shape[0], unroll_list=[2]):
            if counts[i] >= 0:
                if counts[i] == 0:
                    continue
                row = x[i : i + 1, 0:8] * counts[i]
            else:
                break
            total = total + row
        out[:] = total + first_above(counts, 2)

    x, out = random((7, 8)), blank((1, 8))
    kernel(x, np.array([1, 0, 3, 2, -1, 5, 5], i32), out)
    np.testing.assert_allclose(out[0], x[0] + 3 * x[2] + 2 * x[3] + 2, rtol=1e-5)


def test_a_chain_of_fp16_rounds_once_and_move_changes_a_type(target):
    @pypto.jit
    def kernel(x: Static, y: Static, out: Static, order: Static):
        out[:] = (x + y) - x
        part = pypto.view(y, [2, 16], [0, 0])
        part.move(pypto.argsort(part, 1))
        order.move(pypto.unsqueeze(part, 0))

    x, y = np.full((2, 16), 2048, f16), np.arange(32, dtype=f16).reshape(2, 16) / 64
    out, order = blank((2, 16), f16), blank((2, 16), i32)
    kernel(x, y, out, order)
    np.testing.assert_array_equal(out, y)
    np.testing.assert_array_equal(order, np.argsort(-y, 1))


def test_other_spellings():
    @pypto.jit
    def kernel(x: Static, w: Static, out: Static):
        angle = pypto.op.atan2(x=pypto.abs(a=x), y=pypto.neg(a=x))
        out[:] = pypto.matmul(pypto.where(pypto.greater(x, 0), angle, x), w, pypto.DT_FP32)

    x, w, out = random((2, 4, 8)), random((8, 8)), blank((2, 4, 8))
    kernel(x, w, out)
    np.testing.assert_allclose(out, np.where(x > 0, -np.pi / 4, x) @ w, atol=1e-5)
    assert importlib.import_module("pypto.symbolic_scalar").SymInt is pypto.SymInt
    assert importlib.import_module("pypto.op.math").exp is pypto.exp
    assert pypto.tensor is pypto.Tensor
    assert (pypto.DataType.FP8E4M3FN, pypto.DataType.INT16.get_bit()) == (pypto.DT_FP8E4M3, 16)
    assert issubclass(pypto.ArgumentError, pypto.error.FeError)
