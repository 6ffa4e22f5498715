"""What the `cpu` target fuses: chains of vector ops, and loops whose iterations are independent."""

import numpy as np
import pytest

import pypto
from pypto import DT_FP32
from support import (
    Matrix,
    Rows,
    Stack,
    Static,
    Vector,
    assert_close,
    assert_equal,
    blank,
    f16,
    i32,
    raises_here,
    random,
    run,
    softmax,
    wide,
)


@pytest.fixture(autouse=True)
def on_cpu():
    with pypto.options(target="cpu", check=True, num_threads=2):
        yield


def orchestration(kernel, *arguments):
    return (kernel.compile(*arguments) / "orchestration.cpp").read_text()


def test_a_chain_too_large_for_one_instruction_is_split():
    @pypto.jit
    def shifted_sum(x: Rows, out: Rows):
        total = x[:, :70]
        for shift in range(1, 20):
            total = total * 0.5 + x[:, shift : shift + 70]
        out[:] = total

    x, out = random((300, 90)), blank((300, 70))
    run(shifted_sum, x, out)
    assert_close(out, sum(wide(x[:, s : s + 70]) * 0.5 ** (19 - s) for s in range(20)), 4)


def test_a_chain_does_not_write_one_temporary_over_another_that_it_reads():
    @pypto.jit
    def join(x: Static, index: Static, out: Static):
        nothing = x.view([3, 7, 1], [0, 0, 0], valid_shape=[3, 7, 0])
        out.assemble(pypto.concat([nothing, x.gather(2, index) + 1], 2), [0, 0, 0])

    x, index, out = random((3, 7, 2)), random((3, 7, 2), i32) % 2, blank((3, 7, 3))
    run(join, x, index, out)
    assert_equal(out[..., :2], np.take_along_axis(x, index, 2) + 1)


def test_a_fused_chain_of_halves_is_computed_in_f32():
    @pypto.jit
    def halves(x: Rows, out: Rows):
        out[:] = (x * 0.3 + x.amax(-1, keepdim=True)) * x

    x, out = random((37, 101), f16), blank((37, 101), f16)
    run(halves, x, out)
    wide = (x * f16(0.3)).astype(np.float32)
    assert_equal(out, ((wide + x.max(-1, keepdims=True)) * x).astype(f16))


@pypto.jit
def attention(
    q: pypto.Tensor([2, pypto.DYNAMIC, 24]), k: pypto.Tensor([2, pypto.DYNAMIC, 24]), out: Stack
):
    for head in pypto.loop(2):
        for row in pypto.loop(0, q.shape[1], 16):
            top = pypto.full([16, 1], -np.inf, DT_FP32)
            total, mixed = pypto.zeros(16, 1), pypto.zeros(16, 24)
            for key in pypto.loop(0, min(row + 16, k.shape[1]), 32):
                keys = k[head, key : key + 32]
                scores = pypto.matmul(q[head, row : row + 16], keys, DT_FP32, b_trans=True)
                if key + 32 > row:
                    seen = (
                        pypto.arange(32).unsqueeze(0) + key <= pypto.arange(16).unsqueeze(1) + row
                    )
                    scores = pypto.where(seen, scores, -np.inf)
                new_top = top.maximum(scores.amax(-1, keepdim=True))
                weights, fade = pypto.exp(scores - new_top), pypto.exp(top - new_top)
                top = new_top
                total = total * fade + weights.sum(-1, keepdim=True)
                mixed = mixed * fade + weights @ keys
            out[head, row : row + 16] = mixed / total


# With few iterations the loop stays on the host.
@pytest.mark.parametrize("tokens", [0, 5, 16, 17, 131])
def test_attention_is_one_task(tokens):
    q, k, out = random((2, tokens, 24)), random((2, tokens, 24), seed=1), blank((2, tokens, 24))
    assert '"attention_loop"' in orchestration(attention, q, k, out)
    run(attention, q, k, out)
    scores = np.where(np.tri(tokens, dtype=bool), wide(q) @ wide(k).mT, -np.inf)
    assert_close(out, softmax(scores) @ wide(k), 20)


def test_iterations_that_read_each_other_keep_their_order():
    @pypto.jit
    def running_sum(x: Rows):
        for row in pypto.loop(1, x.shape[0]):
            x[row : row + 1] = x[row : row + 1] + x[row - 1 : row]

    x = random((200, 9), i32)
    expected = x.cumsum(0)
    run(running_sum, x)
    assert_equal(x, expected)


def test_an_iteration_reads_its_indices_and_checks_them():
    @pypto.jit
    def pick(table: Rows, indices: Vector, out: Matrix):
        for row in pypto.loop(indices.shape[0]):
            out[row] = table[indices[row]] * 2  # here

    table, indices, out = random((7, 5)), np.arange(40, dtype=i32) % 7, blank((40, 5))
    assert '"pick_loop"' in orchestration(pick, table, indices, out)
    run(pick, table, indices, out)
    assert_equal(out, table[indices] * 2)
    indices[23] = 9
    with raises_here(pypto.RunError, "index 9 is outside an axis of size 7"):
        pick(table, indices, out)


def test_halves_of_rows_are_joined_where_they_are_used():
    @pypto.jit
    def rope(x: Rows, cos: Rows, sin: Rows, out: Rows):
        out[:] = x * cos + pypto.concat([-x[:, :, 40:], x[:, :, :40]], -1) * sin

    x, out = random((21, 30, 80)), blank((21, 30, 80))
    cos, sin = random((2, 21, 1, 80))
    run(rope, x, cos, sin, out)
    assert_equal(out, x * cos + np.concatenate([-x[..., 40:], x[..., :40]], -1) * sin)


def test_a_branch_may_swap_what_its_loop_carries():
    @pypto.jit
    def pair(x: Static, out: Static):
        a, b = x + 0, x + 1
        for iteration in pypto.loop(7):
            before = a
            if iteration % 3 == 0:
                a, b = b, a + b
            elif iteration % 3 == 1:
                a = a * 2
            out[:] = before + a - b

    x, out = random((9, 70), i32), blank((9, 70), i32)
    a, b = x, x + 1
    for iteration in range(7):
        before = a
        a, b = [(b, a + b), (a * 2, b), (a, b)][iteration % 3]
    run(pair, x, out)
    assert_equal(out, before + a - b)
