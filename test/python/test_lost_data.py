"""No write is lost and no row is dropped: NumPy's values, or an error at the line."""

import numpy as np
import pytest

import pypto
import pypto.language as pl
from pypto import DYNAMIC, CompileError, RunError
from support import UNTOUCHED, Rows, Static, assert_equal, blank, f32, raises_here, run

CORE = pl.Level.CORE_GROUP


def numbered(*shape):
    return np.arange(1, np.prod(shape) + 1, dtype=f32).reshape(shape)


# ---- The tensor language ----


def test_an_accumulator_does_not_shrink_to_its_tail():
    @pypto.jit
    def overhanging(x: Rows, out: Static):
        total = pypto.zeros(4, 8)
        for row in pypto.loop(0, x.shape[0], 4):
            total = total + x[row : row + 4]  # here
        out[:] = total.sum(0)

    @pypto.jit
    def given(x: Rows, out: Static):
        total = pypto.zeros(4, 8)
        for row in pypto.loop(0, x.shape[0], 4):
            valid = [min(4, x.shape[0] - row), 8]
            if row >= 0:
                total += pypto.view(x, [4, 8], [row, 0], valid_shape=valid)  # here
        out[:] = total.sum(0)

    @pypto.jit
    def padded(x: Rows, out: Static):
        total = pypto.zeros(4, 8)
        for row in pypto.loop(0, x.shape[0], 4):
            total += x[row : row + 4].fillpad()
        out[:] = total.sum(0)

    out = blank(8)
    for kernel in (overhanging, given, padded):
        for rows in [0, 3, 8, 10][: 4 if kernel is padded else 3]:
            kernel(numbered(rows, 8), out)
            assert_equal(out, numbered(rows, 8).sum(0))
    for kernel in (overhanging, given):
        with raises_here(RunError, "operands with 4 and 2 valid elements on axis 0"):
            kernel(numbered(10, 8), out)


def test_fillers_and_longer_tables_meet_a_tail_freely(target):
    @pypto.jit
    def kernel(x: Rows, table: Rows, out: Rows):
        for row in pypto.loop(0, x.shape[0], 4):
            total = pypto.zeros(4, 8)
            for step in pypto.loop(3):
                if step > 0:
                    total = total + x[row : row + 4]
            out[row : row + 4] = total * table[row : row + 4]

    x, table, out = numbered(6, 8), numbered(9, 8), blank((6, 8))
    run(kernel, x, table, out)
    assert_equal(out, 2 * x * table[:6])


@pytest.mark.parametrize(
    ("sizes", "message"),
    [((6, 5, 6), "operands with 2 and 1 valid"), ((6, 6, 5), "2 elements from 4 on do not fit")],
)
def test_sizes_that_should_agree(sizes, message):
    @pypto.jit
    def kernel(x: Rows, y: Rows, out: Rows):
        for row in pypto.loop(0, x.shape[0], 4):
            out[row:] = x[row : row + 4] + y[row : row + 4]  # here

    with raises_here(RunError, message):
        kernel(*(numbered(rows, 8) for rows in sizes))


@pytest.mark.parametrize(
    "consume",
    [
        lambda a, b: (a * b).sum(0, keepdim=True),  # here
        lambda a, b: (a.transpose(0, 1) @ b)[:1],  # here
        lambda a, b: pypto.concat([a, b], 1)[:1, :8],  # here
        lambda a, b: (a + b).fillpad()[:1],  # here
        lambda a, b: (a + b).reshape([32])[:8].unsqueeze(0),  # here
    ],
)
def test_whatever_takes_in_every_row_sees_a_short_operand(consume):
    @pypto.jit
    def kernel(x: Rows, y: Rows, out: Static):
        out[:] = consume(x[0:4], y[0:4])

    kernel(numbered(3, 8), numbered(3, 8), blank((1, 8)))
    with raises_here(RunError, "operands with 4 and 3 valid elements"):
        kernel(numbered(5, 8), numbered(3, 8), blank((1, 8)))


def test_a_reshape_packs_valid_elements_and_makes_no_padding_valid(target):
    @pypto.jit
    def kernel(x: pypto.Tensor([2, DYNAMIC, 8]), flat: Static, more: Static, count: Rows):
        rows = x.shape[1]
        part = pypto.view(x, [2, 4, 8], [0, 0, 0], valid_shape=[2, rows, 8])
        flat[:] = part.reshape([8, 8], valid_shape=[count.shape[0], 8])  # here
        more[:] = part[0].reshape([4, 2, 4], valid_shape=[4, 2, 4])

    x, flat, more = numbered(2, 3, 8), blank((8, 8)), blank((4, 2, 4))
    run(kernel, x, flat, more, blank(6))
    assert_equal(flat, np.concatenate([x.reshape(6, 8), blank((2, 8))]))
    assert_equal(more, np.concatenate([x[0].reshape(3, 2, 4), blank((1, 2, 4))]))
    with raises_here(RunError, "cannot reshape 6 valid elements to a valid_shape of 7"):
        kernel(x, flat, more, blank(7))


def test_writes_go_through_views_and_augmented_assignments(target):
    def program(x, y, loop):
        y += x
        y.reshape([-1])[3:9] = 5
        row = y[1]
        row[:] = x[0] * 3
        row[2:4] -= 1
        y[2].reshape([2, 4])[1] = x[3, :4]
        same = total = x[0] * 1
        for i in loop(3):
            total += row
            row *= 2
            y[-1][i] = i
        y[0, 4:] = same[4:]
        y[2:4, :] += x[:1]
        y[1:3, 6:8] = x[0, :2]

    @pypto.jit
    def kernel(x: Static, y: Rows):
        program(x, y, pypto.loop)

    x, y, expected = numbered(5, 8), numbered(5, 8), numbered(5, 8)
    run(kernel, x, y)
    program(x, expected, range)
    assert_equal(y, expected)


def rebound(x, y):
    y = x + 1  # here  # noqa: F841


def rebound_in_a_loop(x, y):
    for _ in pypto.loop(2):
        y = y + x  # here


def rebound_in_one_arm(x, y):
    if x.shape[0] > 1:
        y = x  # here
    else:
        y[:] = x


def to_a_copy(x, y):
    pypto.view(y, [2, 8], [0, 0])[:] = x[:2]  # here


def under_a_view(x, y):
    old = y[0:2]
    y[1] = x[0]  # here
    y[2:4] = old


def under_the_next_iteration(x, y):
    first = y[1]
    for i in pypto.loop(x.shape[0]):
        y[i] = first * 2  # here


def past_the_stop(x, y):
    y[0:2] = x[0:3]  # here


def short_of_the_stop(x, y):
    y[0:3] = x[0:2]  # here


def one_row_without_a_stop(x, y):
    y[1:] = x[0:1]  # here


COUNTS = [0]


def to_a_global(x, y):
    for _ in pypto.loop(x.shape[0]):  # here
        COUNTS[0] += 1


def to_a_class(x, y):
    for _ in pypto.loop(x.shape[0]):
        to_a_class.count = 1  # here


def to_an_array(x, y):
    counts = np.zeros(100_000)
    for _ in pypto.loop(x.shape[0]):
        counts[0] += 1  # here


def at_random(x, y):
    for i in pypto.loop(x.shape[0]):
        y[i] = np.random.rand()  # here


REFUSED = {
    rebound: "only rebinds the name 'y'",
    rebound_in_a_loop: "only rebinds the name 'y'",
    rebound_in_one_arm: "only rebinds the name 'y'",
    to_a_copy: "writes to a copy that nothing reads",
    under_a_view: "overwrites the view from line",
    under_the_next_iteration: "overwrites the view from line",
    past_the_stop: "cannot assign 3 elements on axis 0 to a slice of 2",
    short_of_the_stop: "cannot assign 2 elements on axis 0 to a slice of 3",
    one_row_without_a_stop: "NumPy would repeat this value 3 times",
    to_a_global: "changes the list in 'COUNTS'",
    to_a_class: "cannot change 'count'",
    to_an_array: "cannot change a NumPy or torch array",
    at_random: "one number for all iterations",
}


@pytest.mark.parametrize("body", REFUSED)
def test_an_assignment_that_cannot_take_effect_is_refused(body):
    @pypto.jit
    def kernel(x: Rows, y: Rows):
        body(x, y)

    with pytest.raises(pypto.Error, match=REFUSED[body]) as caught:
        kernel(numbered(4, 8), numbered(4, 8))
    assert "# here" in str(caught.value).splitlines()[1]


def test_what_is_not_lost_is_not_refused(target):
    @pypto.jit
    def kernel(x: Rows, first: Static, y: Rows, last: Static):
        x = x * 2
        head, old = y[0], y[1].clone()
        state = first[1]
        for i in pypto.loop(1, x.shape[0]):
            state[:] = state + x[i]
            y[i] = head + old
        last[1] = state

    x, first, y, last = numbered(4, 8), numbered(2, 8), numbered(4, 8), blank((2, 8))
    run(kernel, x, first, y, last)
    assert_equal(first, numbered(2, 8))
    assert_equal(last[1], first[1] + 2 * x[1:].sum(0))
    assert_equal(y, [x[0], *[x[0] + x[1]] * 3])


# ---- The tile language ----


def test_a_tile_computed_from_nothing_is_not_stored_or_summed():
    @pl.jit
    def stored(x, y, out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            out[0:4, :] = pl.add(x[0:4, :], y[0:4, :])  # here

    @pl.jit
    def summed(x, y, out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            total = pl.full([4, 16], pl.FP32, 0.0)
            for row in pl.range(0, x.shape[0], 4):
                total = total + x[row : row + 4, :]
            out[0:1, :] = pl.col_sum(total)  # here

    @pl.jit
    def shrunk(x, y, out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            total = pl.full([4, 16], pl.FP32, 0.0)
            for row in pl.range(0, x.shape[0], 4):
                total = x[row : row + 4, :] + total
            out[0:1, :] = pl.col_sum(total)  # here

    x, out = numbered(8, 16), blank((4, 16))
    for kernel in (summed, shrunk):
        kernel(x, x, out)
        assert_equal(out[0], x.sum(0))
    with raises_here(CompileError, "use 4 rows, of which only 2 were computed"):
        stored(x, x[:2].copy(), out)
    with raises_here(CompileError, "of 4 valid rows, only 2 remain"):
        stored(x[:2].copy(), x, out)
    with raises_here(RunError, "use 4 rows, of which only 2 were computed"):
        summed(x[:6], x[:6], out)
    with raises_here(RunError, "of 4 valid rows, only 2 remain"):
        shrunk(x[:6], x[:6], out)


def test_sizes_of_one_name_agree():
    M = pl.dynamic("M")

    @pl.jit  # here
    def kernel(x: pl.Tensor[[M, 16], pl.FP32], out: pl.Out[pl.Tensor[[M, 16], pl.FP32]]):
        for block in pl.spmd((M + 3) // 4):
            out[block * 4 : block * 4 + 4, :] = x[block * 4 : block * 4 + 4, :]

    with raises_here(RunError, "the arguments give M the sizes 6 and 9"):
        kernel(numbered(6, 16), blank((9, 16)))


def whole(x):
    return pl.load(x, [0] * len(x.shape), list(x.shape))


def test_leading_axes_broadcast_as_numpy_does_or_are_refused():
    @pl.jit
    def product(a, b, out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            pl.store(pl.batch_matmul(whole(a), whole(b)), [0, 0, 0, 0], out)  # here

    @pl.jit
    def total(a, b, out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            pl.store(whole(a) + whole(b), [0, 0, 0], out)  # here

    a, b, out = numbered(2, 1, 16, 16) % 5, numbered(1, 3, 16, 16) % 7, blank((2, 3, 16, 16))
    product(a, b, out)
    assert_equal(out, a @ b)
    with raises_here(CompileError, "equal leading axes, or ones"):
        product(numbered(2, 3, 16, 16), numbered(3, 2, 16, 16), out)
    a, b, out = numbered(2, 1, 16), numbered(1, 2, 16), blank((2, 2, 16))
    total(a, b, out)
    assert_equal(out, a + b)
    with raises_here(CompileError, "cannot broadcast"):
        total(numbered(2, 3, 16), numbered(3, 2, 16), out)


def test_what_both_vector_cores_would_repeat_is_done_once():
    @pl.jit
    def kernel(x, once: pl.InOut[pl.Tensor], halves: pl.InOut[pl.Tensor]):
        with pl.at(level=CORE):
            for lane in pl.split_aiv(2, mode=pl.SplitMode.UP_DOWN):
                tile = whole(x) * 1.0
                pl.store(pl.aiv_shard(tile), [lane * 8, 0], halves, atomic=pl.AtomicType.Add)
                pl.store(tile, [0, 0], once, atomic=pl.AtomicType.Add)

    x, once, halves = numbered(16, 32), blank((16, 32)), blank((16, 32))
    with pypto.options(check=True):
        kernel(x, once, halves)
    assert_equal(once, x + UNTOUCHED)
    assert_equal(halves, x + UNTOUCHED)


def test_changes_in_place_reach_what_they_change():
    @pl.jit
    def kernel(a, b, out: pl.Out[pl.Tensor], y: pl.InOut[pl.Tensor], spread: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            total = pl.tile.create([16, 32], pl.FP32, target_memory=pl.Mem.Acc)
            for column in pl.range(0, 32, 16):
                part = pl.tile.slice(total, [16, 16], [0, column])
                for k in pl.range(0, 32, 16):
                    left, right = pl.load(a, [0, k], [16, 16]), pl.load(b, [k, column], [16, 16])
                    pl.tile.matmul_acc(part, left, right, init_cond=(k == 0))
            pl.store(total, [0, 0], out)
        with pl.at(level=CORE):
            y += a
            rows = y[2:4, :]
            rows[1:2, :] = a[0:1, :]
            pl.expand_clone(pl.reshape(a[0:2, 0:8], [2, 1, 8]), spread)

    a, b = numbered(16, 32) % 5, numbered(32, 32) % 7
    out, y, spread = blank((16, 32)), blank((16, 32)), blank((2, 3, 8))
    with pypto.options(check=True):
        kernel(a, b, out, y, spread)
    assert_equal(out, a @ b)
    assert_equal(y, np.where(np.arange(16)[:, None] == 3, a[0], a + UNTOUCHED))
    assert_equal(spread, np.broadcast_to(a[:2, None, :8], spread.shape))


def test_a_tile_that_goes_nowhere_is_refused():
    @pl.jit
    def rebinding(x, out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            out = pl.add(x, 1.0)  # noqa: F841  # here

    @pl.jit
    def discarding(x, out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            pl.matmul_acc(out[0:16, :], x, x)  # here

    with raises_here(CompileError, "only rebinds the name 'out'"):
        rebinding(numbered(16, 16), blank((16, 16)))
    with raises_here(CompileError, "changes no tile or tensor"):
        discarding(numbered(16, 16), blank((16, 16)))
