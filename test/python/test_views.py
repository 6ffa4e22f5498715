"""Parts of tensors: valid extents, subscripts, writes and aliases."""

import numpy as np
from hypothesis import given, strategies

import pypto
from pypto import DT_FP32, DYNAMIC
from support import (
    UNTOUCHED,
    Matrix,
    Rows,
    Static,
    Vector,
    assert_close,
    assert_equal,
    blank,
    f16,
    f32,
    random,
    run,
    softmax,
    wide,
)


def numbered(*shape):
    return np.arange(np.prod(shape), dtype=f32).reshape(shape)


def length(count):
    """A tensor that stands for a run-time integer: its size."""
    return np.zeros(count, f32)


@pypto.jit
def copy_window(x: Matrix, out: Matrix, row: Vector, column: Vector, rows: Vector, to: Vector):
    offsets = [row.shape[0], column.shape[0]]
    window = pypto.view(x, [16, 24], offsets, valid_shape=[rows.shape[0], 24])
    pypto.assemble(window + 1, [to.shape[0], 3], out)


@given(*[strategies.integers(0, 40)] * 6)
def test_only_the_valid_region_moves(target, height, width, row, column, rows, to):
    x, out = numbered(height, width), blank((30, 20))
    window = x[row : row + min(rows, 16), column : column + 24]
    expected = blank((60, 30))
    expected[to : to + window.shape[0], 3 : 3 + window.shape[1]] = window + 1
    try:
        run(copy_window, x, out, *map(length, (row, column, rows, to)))
    except pypto.RunError as error:
        assert "would lose data" in error.message
        assert to + window.shape[0] > 30 or 3 + window.shape[1] > 20
    else:
        assert_equal(out, expected[:30, :20])
        assert not window.size or (to + window.shape[0] <= 30 and 3 + window.shape[1] <= 20)


def test_a_tail_keeps_its_extent_through_every_kind_of_operation(target):
    @pypto.jit
    def kernel(x: Static, rows: Vector, sums: Static, totals: Static, gram: Static, flat: Static):
        tail = pypto.view(x, [16, 64], [0, 0], valid_shape=[rows.shape[0], 64])
        squares = tail.cast(DT_FP32) * tail.cast(DT_FP32)
        sums[:] = squares.sum(-1, keepdim=True)
        totals[:] = squares.sum(0)
        gram[:] = pypto.matmul(tail.transpose(0, 1), tail, DT_FP32)
        flat[:] = squares.reshape([16, 8, 8]).reshape([1024])

    for rows in [0, 1, 5, 16]:
        x = random((16, 64), f16)
        x[rows:] = np.nan
        sums, totals, gram, flat = blank((16, 1)), blank(64), blank((64, 64)), blank(1024)
        run(kernel, x, length(rows), sums, totals, gram, flat)
        valid = wide(x[:rows])
        assert_close(sums[:rows, 0], (valid**2).sum(1), 8)
        assert_close(totals, (valid**2).sum(0), 8)
        assert_close(gram, valid.T @ valid, 8)
        assert_close(flat[: rows * 64], valid.ravel() ** 2)
        assert (sums[rows:] == UNTOUCHED).all()
        assert (flat[rows * 64 :] == UNTOUCHED).all()


def test_chained_views_keep_their_offsets(target):
    @pypto.jit
    def kernel(x: Static, half: Static, column: Static, corner: Static, whole: Static):
        parent = x + 0
        half[:] = parent[:, 64:]
        column[:] = parent[3].reshape([128, 1]) * 2
        corner[:] = parent[4:, 64:].transpose(0, 1)[10:20, -3:][2:]
        whole[:] = parent

    x = numbered(16, 128)
    expected = [x[:, 64:], x[3, :, None] * 2, x[4:, 64:].T[10:20, -3:][2:], x]
    outs = [blank(wanted.shape) for wanted in expected]
    run(kernel, x, *outs)
    for actual, wanted in zip(outs, expected, strict=True):
        assert_equal(actual, wanted)


def test_subscripts_mean_what_they_do_in_numpy(target):
    def program(x, out):
        out[0, :3] = x[-1, 1:4]
        out[1, ..., 2:] = x[1, :, :-2]
        out[2, :, 0] = x[..., 3][2]
        out[-1, 1:3, 1:4] = 2.5
        out[3, 0] += x[0, -2]
        out[3, 4:, :] = x[-100:1, 0]

    @pypto.jit
    def kernel(x: Rows, out: Rows):
        program(x, out)

    x, out, expected = numbered(4, 5, 6), blank((5, 5, 6)), blank((5, 5, 6))
    run(kernel, x, out)
    program(x, expected)
    assert_equal(out, expected)


def test_a_slice_of_run_time_length(target):
    @pypto.jit
    def kernel(x: Rows, out: Rows):
        half = x.shape[0] // 2
        out[:] = x[:half] - x[half : 2 * half]

    for rows in [0, 1, 2, 77]:
        x, out = random((rows, 9)), blank((rows // 2, 9))
        run(kernel, x, out)
        assert_equal(out, x[: rows // 2] - x[rows // 2 :][: rows // 2])


def test_a_size_may_be_an_expression(target):
    @pypto.jit
    def kernel(x: Rows, out: Rows):
        rows = x.shape[0]
        twice = pypto.tensor([2 * rows, 8], DT_FP32)
        for i in pypto.loop(0, rows, 16):
            part = pypto.view(x, [16, 8], [i, 0], valid_shape=[min(16, rows - i), 8])
            twice[i:] = part
            twice[rows + i :] = -part
        out[:] = twice * 2

    for rows in [1, 15, 16, 17]:
        x, out = random((rows, 8)), blank((2 * rows, 8))
        run(kernel, x, out)
        assert_equal(out, 2 * np.concatenate([x, -x]))


def test_a_read_sees_earlier_writes_and_no_later_ones(target):
    @pypto.jit
    def kernel(x: Matrix, before: Vector, after: Matrix):
        x[:] = x + 1
        old = x.reshape([-1]).exp().sqrt()
        x[:] = x * 0 - 5
        before[:] = old
        x[1:2] = x[1:2] + 1
        after[:] = x

    x = random((300, 200))
    expected = np.exp((wide(x) + 1) / 2).ravel()
    before, after = blank(x.size), blank(x.shape)
    run(kernel, x, before, after)
    assert_close(before, expected, 2)
    assert_equal(after, np.where(np.arange(300)[:, None] == 1, -4, np.full(x.shape, -5)))


def test_an_output_may_be_an_input(target):
    @pypto.jit
    def kernel(x: Static, y: Rows, out: Rows):
        out[:] = x.transpose(0, 1) + x @ y
        out[1:] = out[:-1]

    x = random((200, 200), f32, -4, 4).round()
    expected = x.T + x @ x
    expected[1:] = expected[:-1].copy()
    kernel(x, x, x)
    assert_equal(x, expected)


def test_an_inplace_reshape_shares_storage(target):
    @pypto.jit
    def kernel(x: pypto.Tensor([DYNAMIC, 3, 4]), out: pypto.Tensor([DYNAMIC, 3, 4]), seen: Static):
        rows = x.shape[0] * 3
        flat_x = pypto.reshape(x, [rows, 4], inplace=True)
        flat_out = out.reshape([rows, 4], inplace=True)
        for i in pypto.loop(0, rows, 5):
            flat_out[i:] = flat_x[i : i + 5] * 2

        local = pypto.ones(2, 6)
        other = local.reshape([3, 4], inplace=True)
        local[:] = local * 3
        seen[0] = other
        other[1] = pypto.zeros(4)
        seen[1] = local.reshape([3, 4])

    x, out, seen = random((7, 3, 4)), blank((7, 3, 4)), blank((2, 3, 4))
    run(kernel, x, out, seen)
    assert_equal(out, 2 * x)
    assert_equal(seen, [[[3] * 4] * 3, [[3] * 4, [0] * 4, [3] * 4]])


def test_writes_reach_every_name_of_a_tensor(target):
    def double(tensor):
        tensor.move(tensor * 2)

    @pypto.jit
    def kernel(x: Static, out: Static):
        local = x + 1
        same, copy = local, local.clone()
        double(local)
        x += 100
        pypto.assemble([(same, [0, 0]), (copy, [1, 0])], out)
        out.assemble(x, [2, 0])

    x, out = numbered(1, 8), blank((3, 8))
    run(kernel, x, out)
    assert_equal(x, numbered(1, 8) + 100)
    assert_equal(out, np.concatenate([2 * (x - 99), x - 99, x]))


def test_a_value_written_in_part_keeps_its_extent(target):
    @pypto.jit
    def kernel(x: Rows, out: Static, joined: Static):
        tail = x[0:8] * 2
        tail[0, :2] = -1
        out[:] = tail
        joined[:] = pypto.concat([tail, tail])

    x, out, joined = numbered(3, 4), blank((8, 4)), blank((16, 4))
    run(kernel, x, out, joined)
    tail = 2 * x
    tail[0, :2] = -1
    assert_equal(out, np.concatenate([tail, blank((5, 4))]))
    assert_equal(joined, np.concatenate([tail, tail, blank((10, 4))]))


def test_softmax_of_masked_rows_and_split_rows(target):
    @pypto.jit
    def kernel(x: Static, out: Static):
        pypto.set_vec_tile_shapes(2, 16)
        out[:] = pypto.softmax(x, -1)

    x, out = random((3, 50)), blank((3, 50))
    x[0] = -np.inf
    x[1, :40] = -np.inf
    run(kernel, x, out)
    assert np.isnan(out[0]).all()
    assert_close(out[1:], softmax(x[1:]))


def test_broadcasting_an_element_that_is_not_valid_gives_nothing(target):
    @pypto.jit
    def kernel(x: Matrix, out: Static):
        out[:] = x[:4, :8] - x.view([1, 1], [0, 0], valid_shape=[0, 1])

    out = blank((4, 8))
    run(kernel, numbered(4, 8), out)
    assert (out == UNTOUCHED).all()


def test_rows_padded_on_purpose_are_joined_with_zeros(target):
    @pypto.jit
    def kernel(x: Rows, out: Static):
        padded = pypto.view(x, [4, 8], [0, 0], valid_shape=[4, 5]) + 1
        out[:] = padded.reshape([32])

    x, out = random((3, 8)), blank(32)
    run(kernel, x, out)
    assert_close(out, [*np.pad(x[:, :5] + 1, [(0, 0), (0, 3)]).flat, *blank(8)])
