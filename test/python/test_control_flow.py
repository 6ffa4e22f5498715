"""Run-time loops and branches, and the state that they carry."""

import dataclasses

import numpy as np
import pytest

import pypto
from pypto import DT_FP32, DT_INT32
from support import (
    UNTOUCHED,
    Rows,
    Static,
    Vector,
    assert_close,
    assert_equal,
    blank,
    f32,
    i32,
    raises_here,
    random,
    run,
)


def length(count):
    return np.zeros(count, f32)


def test_loop_bounds_and_ends(target):
    @pypto.jit
    def kernel(start: Vector, stop: Vector, step: Vector, out: Static):
        for i in pypto.loop(start.shape[0], stop.shape[0], step.shape[0], name="L", idx_name="at"):
            out[i] = pypto.full([1], 10 * pypto.is_loop_begin(i) + pypto.is_loop_end(i), DT_INT32)

    for bounds in [(0, 0, 1), (5, 2, 1), (0, 1, 1), (0, 9, 3), (2, 10, 3), (1, 4, 7)]:
        out, expected = blank((10, 1), i32), blank((10, 1), i32)
        run(kernel, *map(length, bounds), out)
        iterations = range(*bounds)
        for i in iterations:
            expected[i] = 10 * (i == iterations[0]) + (i == iterations[-1])
        assert_equal(out, expected, f"{bounds}")


def test_carried_tensors_swap_on_odd_iterations(target):
    @pypto.jit
    def kernel(x: Static, y: Static, iterations: Vector, second: Static, first: Static):
        a, b = x, y
        for i in pypto.loop(iterations.shape[0]):
            if i % 2 == 1:
                a, b = b, a
            a = a * 2 + x
        first[:], second[:] = a, b + x

    x, y = random((20, 33)), random((20, 33), seed=1)
    for iterations in range(5):
        first, second = blank(x.shape), blank(x.shape)
        run(kernel, x, y, length(iterations), second, first)
        a, b = x, y
        for i in range(iterations):
            a, b = (b, a) if i % 2 else (a, b)
            a = a * 2 + x
        assert_close(first, a)
        assert_close(second, b + x)


def test_declared_state_keeps_its_valid_extent(target):
    @pypto.jit
    def kernel(x: pypto.Tensor([pypto.DYNAMIC, pypto.DYNAMIC]), out: Static):
        for row in pypto.loop(0, x.shape[0], 8):
            total = pypto.tensor([8, 1], DT_FP32)
            for column in pypto.loop(0, x.shape[1], 16):
                part = x[row : row + 8, column : column + 16].sum(-1, keepdim=True)
                if pypto.is_loop_begin(column):
                    total[:] = part
                else:
                    total[:] = total + part
                if pypto.is_loop_end(column):
                    out[row:] = total

    for shape in [(0, 4), (1, 1), (8, 16), (21, 50)]:
        x, out = random(shape), blank((24, 1))
        run(kernel, x, out)
        assert_close(out[: shape[0], 0], x.sum(1), 8)
        assert (out[shape[0] :] == UNTOUCHED).all()


@dataclasses.dataclass
class Tally:
    count: int = 0

    def note(self, condition):
        if condition:
            self.count += 1


def integer_program(n, loop):
    """Means the same in Python, given `range`, and in a kernel."""
    a, b, found, tally, table = 0, 1, False, Tally(), {"pair": (0, 0), "name": "table"}

    def advance():
        nonlocal a, b
        a, b = b, a + b

    for i in loop(n):
        advance()
        found = found or (i > 2 and not a % 4)
        tally.note(2 <= i < 5 or i in (7, 9))
        for j in loop(i, n, 2):
            table["pair"] = (table["pair"][1] + j, max(table["pair"][0], i, 3))
    safe = 12 // n if n != 0 and 12 // n > 1 else -1
    if n < 2:
        kind = 10
    elif n < 6:
        kind = 20
    else:
        kind = min(n, 9)
    return [a, b, found, tally.count, *table["pair"], safe, kind, abs(3 - n), (n + 1) * (n - 1)]


def test_integers_are_carried_wherever_they_are_kept(target):
    @pypto.jit
    def kernel(n: Vector, out: Static):
        for index, value in enumerate(integer_program(n.shape[0], pypto.loop)):
            out[index] = value

    for n in range(12):
        out = blank((10, 1), i32)
        run(kernel, length(n), out)
        assert out[:, 0].tolist() == integer_program(n, range)


def test_division_rounds_down():
    @pypto.jit
    def kernel(n: Vector, out: Static):
        negative = -n.shape[0]
        out[0], out[1], out[2] = negative // 2, int(negative / 2), negative % 2
        out[3] = (negative - negative - 7) // 2

    out = blank((4, 1), i32)
    run(kernel, length(7), out)
    assert out[:, 0].tolist() == [-4, -3, 1, -4]


def test_state_in_lists_and_buffers(target):
    @pypto.jit
    def kernel(x: Rows, out: Static, history: Static):
        moments = [pypto.zeros(8), pypto.zeros(8)]
        recent = pypto.zeros(2, 8)
        for i in pypto.loop(x.shape[0]):
            history[i] = recent.sum(0)  # read before the first write to a part of it
            for power in range(2):
                moments[power] += x[i] * x[i] if power else x[i]
            if i != 1:
                recent[i % 2] = x[i]
        out[0], out[1] = moments

    x, out, history = random((5, 8)), blank((2, 8)), blank((5, 8))
    run(kernel, x, out, history)
    assert_close(out, [x.sum(0), (x * x).sum(0)], 2)
    assert_close(history, [0 * x[0], x[0], x[0], x[2], x[2] + x[3]])


def test_state_of_dynamic_size(target):
    @pypto.jit
    def kernel(x: Rows, out: Rows, last: Static):
        assert x.shape == out.shape
        total, row, power = pypto.tensor(x.shape, x.dtype), pypto.tensor(), x
        total[:] = x.reshape([x.shape[0], 2, -1]).reshape(x.shape)
        for i in pypto.loop(3):
            power = power * 2
            total[:] = total + power
            row.move(x[i])
        x[:] = power
        out[:], last[:] = total + power, row

    x, out, last = random((5, 4), i32), blank((5, 4), i32), blank(4, i32)
    original = x.copy()
    run(kernel, x, out, last)
    assert_equal(x, 8 * original)
    assert_equal(out, 23 * original)
    assert_equal(last, original[2])
    with pytest.raises(pypto.RunError, match=r"not true: x\.shape == out\.shape"):
        run(kernel, x, out[1:], last)


def test_a_recurrence_through_an_output(target):
    @pypto.jit
    def kernel(x: Rows, out: Rows):
        out[0] = x[0]
        for i in pypto.loop(1, x.shape[0]):
            out[i] = out[i - 1] + x[i]

    x, out = random((200, 40), i32), blank((200, 40), i32)
    run(kernel, x, out)
    assert_equal(out, x.cumsum(0))


def test_unrolled_tiers_cover_each_item_once(target):
    @pypto.jit
    def kernel(x: Rows, widths: Rows, repeated: Rows):
        for i, k in pypto.loop_unroll(x.shape[0], unroll_list=[4, 16]):
            widths[i:] = widths[i : i + k] + k + 100 * pypto.is_loop_end(i)
        for i in pypto.loop(1, x.shape[0], 2, unroll_list=[2]):
            repeated[i] = repeated[i] + i

    for n in [0, 3, 16, 39]:
        widths, repeated = np.zeros((n, 1), i32), np.zeros((n, 1), i32)
        run(kernel, blank((n, 1)), widths, repeated)
        tiers = [16] * (n // 16) + [4] * (n % 16 // 4) + [1] * (n % 4)
        expected = [
            k + 100 * (at == len(tiers) - 1) for at, k in enumerate(tiers) for _ in range(k)
        ]
        assert widths[:, 0].tolist() == expected
        assert repeated[:, 0].tolist() == [i * (i % 2) for i in range(n)]


def test_more_tasks_than_the_runtime_holds_at_once(target):
    @pypto.jit(runtime_options={"stitch_function_max_num": 32, "device_sched_mode": 1})
    def kernel(x: Rows, out: Rows):
        for i in pypto.loop(x.shape[0]):
            out[i] = x[i] + i

    x, out = random((20_000, 4), i32), blank((20_000, 4), i32)
    run(kernel, x, out)
    assert_equal(out, x + np.arange(20_000)[:, None])


def test_a_long_chain_of_branches():
    @pypto.jit
    def kernel(n: Vector, out: Static):
        total = 0
        for k in range(200):
            if n.shape[0] > k:
                total = total * 3 % 1000 + k
        out[:] = total

    out, total = blank(1, i32), 0
    run(kernel, length(150), out)
    for k in range(150):
        total = total * 3 % 1000 + k
    assert out[0] == total


@pypto.jit
def faulty(x: Rows, fault: Vector, out: Rows):
    n, which = x.shape[0], fault.shape[0]
    if which == 0:
        out[:] = x + 12 // (n - 3)  # here
    if which == 1:
        for i in pypto.loop(0, 4, n - 3):  # here
            out[i:] = x
    if which == 2:
        out[:] = x[n - 5 : n - 2]  # here
    if which == 3:
        out[0] = x[n]  # here
    if which == 4:
        assert n % 2 == 0, 'an "even" count, 100% {}'  # here
    if which == 5:
        out[:] = x[1:]  # here
    if which == 6:
        out[:] = x + x[1:]  # here
    if which == 7:
        out[0:] = x.reshape([n + 1, 4])  # here
    if which == 8:
        out[0:] = pypto.matmul(x, x[1:], DT_FP32, a_trans=True)[:3]  # here
    if which == 9:
        out[0:] = pypto.zeros(n - 4, 4)  # here


@pytest.mark.parametrize(
    ("fault", "message"),
    list(
        enumerate(
            [
                "zero",
                "step",
                "-2",
                "index 3 is outside an axis of size 3",
                'an "even" count, 100%',
                "2",
                "2",
                "cannot reshape 12 elements into a shape of 16",
                "2",
                "-1",
            ]
        )
    ),
)
def test_a_fault_at_run_time_shows_its_line(target, fault, message):
    x, out = random((3, 4)), blank((3, 4))
    with raises_here(pypto.RunError, "") as caught:
        run(faulty, x, length(fault), out)
    assert message in caught.value.message
    run(faulty, x, length(99), out)  # and the program can run again


def test_a_loop_of_one_iteration_is_only_a_scope():
    @pypto.jit
    def kernel(x: Static, out: Static):
        for i in pypto.loop(1):
            pypto.set_vec_tile_shapes(8)
            assert pypto.is_loop_begin(i)
            assert pypto.is_loop_end(i)
            x = x.reshape([32]) + 1
        assert pypto.get_vec_tile_shapes() == []
        out[:] = x

    x, out = random((4, 8)), blank(32)
    run(kernel, x, out)
    assert_close(out, x.flatten() + 1)


def test_a_loop_may_reshape_a_variable_in_place_again_and_again():
    @pypto.jit
    def kernel(x: Static, out: Rows, peek):
        for row in pypto.loop(out.shape[0]):
            if peek:
                out[row, 0] = x.shape[0]  # here
            x = x.reshape([1, 32], inplace=True)
            out[row:] = x + row

    x, out = random((4, 8)), blank((3, 32))
    run(kernel, x, out, peek=False)
    assert_close(out, x.flatten() + np.arange(3)[:, None])
    with raises_here(pypto.CompileError, "on one path through a run-time loop"):
        kernel(x, out, True)


def test_a_symbol_names_a_variable():
    @pypto.jit
    def kernel(flags: Static, out: Static, name):
        count = pypto.SymbolicScalar(0)
        for i in pypto.loop(flags.shape[0]):
            if flags[i] > 0:
                count = pypto.SymbolicScalar(name) + 1  # here
        out[0] = count

    flags, out = np.array([3, 0, -1, 1], i32), blank(1, i32)
    run(kernel, flags, out, name="count")
    assert out[0] == 2
    with raises_here(pypto.CompileError, "'total' is not defined"):
        kernel(flags, out, "total")
