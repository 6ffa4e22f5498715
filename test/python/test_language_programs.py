"""pypto.language's loops, scopes and tasks, under the checker."""

import numpy as np
import pytest

import pypto
import pypto.language as pl
from pypto.runtime import RunConfig
from test_language_operations import BF16, CORE, blank, checked, every_target, numbers  # noqa: F401

ROWS = pl.dynamic("ROWS")


@every_target
@pytest.mark.unverified
def test_attention_over_ragged_lengths_in_one_mixed_kernel(platform):
    @pl.jit
    def attend(
        q,
        k: pl.Tensor[[ROWS, 32], pl.FP32],
        v: pl.Tensor[[ROWS, 32], pl.FP32],
        out: pl.Out[pl.Tensor],
    ):
        for head in pl.spmd(3):
            top = pl.full([16, 1], pl.FP32, -1e30)
            total = pl.full([16, 1], pl.FP32, 0.0)
            weighted = pl.full([16, 32], pl.FP32, 0.0)
            for at in pl.pipeline(0, ROWS, 16, stage=2):
                scores = pl.matmul(q[head], k[at : at + 16], b_trans=True)
                new_top = pl.maximum(top, pl.row_max(scores))
                weights, fade = pl.exp(scores - new_top), pl.exp(top - new_top)
                total = total * fade + pl.row_sum(weights)
                weighted = weighted * fade + pl.matmul(weights, v[at : at + 16])
                top = new_top
            out[head] = weighted / total

    q = numbers(3, 16, 32) / 8
    for keys in (5, 16, 41):
        k, v, out = numbers(keys, 32), numbers(keys, 32, seed=1), blank(3, 16, 32)
        attend(q, k, v, out, config=RunConfig(platform=platform))
        weights = np.exp(q @ k.T)
        np.testing.assert_allclose(out, weights @ v / weights.sum(-1, keepdims=True), atol=2e-5)
    assert len(attend._cache) == 1


def test_carried_tiles_may_trade_places_and_keep_their_old_values():
    @pl.jit
    def fibonacci(x, out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            first = x[0:1, :]
            a, b = first, x[1:2, :]
            for i in pl.range(6):
                a, b = b, a + b
                if i % 2 == 1:
                    a, b = b, a
            out[0:1, :], out[1:2, :], out[2:3, :] = a, b, first

    x, out = numbers(2, 8), blank(3, 8)
    fibonacci(x, out)
    a, b = x
    for i in range(6):
        a, b = (a + b, b) if i % 2 else (b, a + b)
    np.testing.assert_array_equal(out, [a, b, x[0]])


def test_init_values_and_jumps():
    @pl.jit
    def search(x, out: pl.Out[pl.Tensor]):
        for (n,) in pl.while_(init_values=(1,)):
            pl.cond(n < x[0])
            power = pl.yield_(n * 2)
        with pl.at(level=CORE):
            for i, (total,) in pl.range(7, 0, -2, init_values=(0,)):
                odd_sum = pl.yield_(total + i)
            found, seen = -1, pl.array.create(2, pl.INDEX)
            for i in pl.range(8):
                if x[i] > 0:
                    seen[i % 2] += 1
                    continue
                found = i
                break
            out[0], out[1], out[2], out[3] = (
                power,
                odd_sum,
                found + 10 * seen[0],
                (x[0] << 2 | 1) // -7,
            )

    out = blank(4, dtype=np.int32)
    search(np.array([20, 3, 1, 0, 5, -1, 0, 2], np.int32), out)
    assert out.tolist() == [32, 16, 23, -12]


def test_elements_of_tiles_change_in_place():
    @pl.jit
    def running_top(x, out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            doubled = x * 2
            tops = pl.create_tensor([1, 16], pl.FP32)
            top = -100.0
            for i in pl.range(16):
                top = pl.max(top, doubled[0, i] * 0.5)
                pl.write(tops, [0, i], top)
            out[:] = tops

    x, out = numbers(1, 16), blank(1, 16)
    running_top(x, out)
    np.testing.assert_array_equal(out, np.maximum.accumulate(x, 1))


def test_a_slice_is_loaded_where_it_is_taken_and_tiles_outlive_their_task():
    @pl.jit
    def swap(x: pl.InOut[pl.Tensor]):
        with pl.at(level=CORE):
            upper, lower = x[0:4, :], x[4:8, :]
            x[0:4, :] = lower
            kept = upper[0:4, 0:8] + 1
        with pl.at(level=CORE):
            x[4:8, :] = kept

    x = numbers(8, 8)
    wanted = np.vstack([x[4:], x[:4] + 1])
    swap(x)
    np.testing.assert_array_equal(x, wanted)


def test_a_loop_that_overwrites_a_slice_still_reads_its_old_value():
    @pl.jit
    def repeat(x: pl.InOut[pl.Tensor]):
        with pl.at(level=CORE):
            old = x[0:2, :]
            for i in pl.range(3):
                x[0:1, :] = old[0:1, :] + i

    x = numbers(2, 8)
    wanted = x[0] + 2
    repeat(x)
    np.testing.assert_array_equal(x[0], wanted)


def test_the_orchestration_shares_storage_copies_and_carries_buffers():
    @pl.jit.incore
    def double(x: pl.Tensor, y: pl.Out[pl.Tensor]):
        return pl.store(pl.load(x, [0, 0], [4, 8]) * 2, [0, 0], y)

    @pl.jit
    def layers(x, count, out: pl.Out[pl.Tensor]):
        state = x
        for _ in pl.range(count[0]):
            state = double(state, pl.create_tensor([4, 8], pl.FP32))
        rows = pl.reshape(out, [8, 8])
        rows[0:4, :] = state
        double(pl.transpose(pl.create_tensor([8, 4], pl.FP32, init_value=1.5), 0, 1), rows[4:8, :])

    x, out = numbers(4, 8), blank(2, 32)
    layers(x, np.array([3]), out)
    np.testing.assert_array_equal(out, [x.ravel() * 8, np.full(32, 3)])


def split_k(ordered):
    @pl.jit
    def product(a, b, out: pl.Out[pl.Tensor]):
        with pl.manual_scope():
            total = pl.create_tensor([16, 16], pl.FP32)
            with pl.at(level=CORE) as last:
                total[:] = pl.full([16, 16], pl.FP32, 0.0)
            parts = pl.array.create(5, pl.TASK_ID)
            for k in pl.range(4):
                with pl.at(level=CORE, deps=[last]) as last:
                    part = pl.matmul(a[:, k * 16 : k * 16 + 16], b[k * 16 : k * 16 + 16, :])
                    pl.assemble(total, part, [0, 0], atomic=pl.AtomicType.Add)
                parts[k] = last
            done = pl.system.task_dummy(deps=[parts])
            with pl.at(level=CORE, deps=[done] if ordered else []):
                out[:] = total

    a, b, out = numbers(16, 64), numbers(64, 16), blank(16, 16)
    product(a, b, out)
    return out, a @ b


@pytest.mark.unverified
def test_in_a_manual_scope_only_deps_order_tasks():
    np.testing.assert_array_equal(*split_k(ordered=True))
    with pytest.raises(pypto.RunError, match="order"):
        split_k(ordered=False)


@every_target
def test_both_vector_cores_share_a_product_and_all_blocks_meet(platform):
    @pl.jit
    def rotate(a, b, out: pl.Out[pl.Tensor]):
        halves = pl.create_tensor([64, 16], pl.FP32)
        for block in pl.spmd(4):
            product = pl.matmul(a[block * 16 : block * 16 + 16, :], b)
            for lane in pl.split_aiv(2, mode=pl.SplitMode.UP_DOWN):
                pl.assemble(halves, pl.aiv_shard(product) + lane, [block * 16 + lane * 8, 0])
            pl.system.syncall(core_type="mix")
            out[block] = pl.slice(halves, [16, 16], [(block + 1) % 4 * 16, 0])

    a, b, out = numbers(64, 16), numbers(16, 16), blank(4, 16, 16)
    rotate(a, b, out, config=RunConfig(platform=platform))
    wanted = (a @ b).reshape(4, 16, 16) + (np.arange(16) // 8)[:, None]
    np.testing.assert_array_equal(out, np.roll(wanted, -1, 0))


@pytest.mark.parametrize("row", [-1, 4])
@pytest.mark.unverified
def test_an_index_outside_a_tensor_stops_the_run_at_its_line(row):
    @pl.jit
    def pick(table, rows, out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            out[0] = table[rows[0]]

    with pytest.raises(pypto.RunError, match=r"outside the tensor 'table'\n +out\[0\] = table"):
        pick(numbers(4, 8), np.array([row]), blank(1, 8))


def test_a_tile_that_outlives_its_task_keeps_its_valid_extents():
    @pl.jit
    def double(x: pl.Tensor[[ROWS, 8], pl.FP32], out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            doubled = x[0:16, :] * 2
        with pl.at(level=CORE):
            out[0:16, :] = doubled

    x, out = numbers(5, 8), blank(16, 8)
    double(x, out)
    np.testing.assert_array_equal(out, np.vstack([x * 2, blank(11, 8)]))


def test_the_orchestration_copies_parts_that_overlap():
    @pl.jit
    def shift(x: pl.InOut[pl.Tensor], out: pl.Out[pl.Tensor]):
        pl.assemble(out, x[0:2, 0:5], [2, 3])
        x[1:6, :] = x[0:5, :]

    x, out, wanted = numbers(6, 8), blank(4, 8), blank(4, 8)
    wanted[2:, 3:], shifted = x[:2, :5], x[[0, 0, 1, 2, 3, 4]]
    shift(x, out)
    np.testing.assert_array_equal(out, wanted)
    np.testing.assert_array_equal(x, shifted)


@pytest.mark.parametrize("dtype", [np.float16, BF16])
def test_the_orchestration_reads_and_writes_short_floats(dtype):
    @pl.jit
    def third(x: pl.InOut[pl.Tensor]):
        x[1] = x[0] / 3

    x = np.array([2, 0], dtype)
    third(x)
    assert x[1] == dtype(2 / 3)


def test_writes_follow_earlier_readers_in_the_order_that_simpler_infers(monkeypatch):
    @pl.jit
    def by_the_host(x: pl.InOut[pl.Tensor], out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            out[:] = x
        x[0] = 5

    @pl.jit
    def by_the_next_iteration(x: pl.InOut[pl.Tensor], out: pl.Out[pl.Tensor]):
        iteration = 0
        while iteration < 2:
            with pl.at(level=CORE):
                x[0] = iteration
            with pl.at(level=CORE):
                out[iteration] = x[0]
            iteration += 1

    monkeypatch.setenv("PTO_STRICT", "1")
    for program, wanted in [(by_the_host, [7, 7]), (by_the_next_iteration, [0, 1])]:
        out = blank(2, dtype=np.int32)
        program(np.array([7, 7], np.int32), out)
        assert out.tolist() == wanted


@every_target
def test_the_vector_cores_keep_program_order_with_each_other(platform):
    @pl.jit
    def count_and_flip(iterations: pl.InOut[pl.Tensor], x: pl.InOut[pl.Tensor]):
        with pl.at(level=CORE):
            iterations[0] = 2
            for _ in pl.range(iterations[0]):  # which every core must follow, for its signals
                x[:] = pl.matmul(x, x) + 1
            turned = pl.transpose(x + 0, 0, 1)
            for lane in pl.split_aiv(2, mode=pl.SplitMode.UP_DOWN):
                pl.assemble(x, pl.aiv_shard(turned), [lane * 8, 0])

    x = numbers(16, 16)
    wanted = np.linalg.matrix_power(x @ x + 1, 2) + 1
    count_and_flip(np.zeros(1, np.int32), x, config=RunConfig(platform=platform))
    np.testing.assert_array_equal(x, wanted.T)


@every_target
def test_no_signal_is_inside_a_branch_that_one_vector_core_takes(platform):
    @pl.jit
    def copy_a_half(x, product: pl.Out[pl.Tensor], out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            product[:] = pl.matmul(x, x) + 1
            for lane in pl.split_aiv(2, mode=pl.SplitMode.NONE):
                if lane == 1:
                    out[:] = product[0:8, :] * 2

    x, out = numbers(16, 16), blank(8, 16)
    copy_a_half(x, blank(16, 16), out, config=RunConfig(platform=platform))
    np.testing.assert_array_equal(out, (x @ x + 1)[:8] * 2)


def test_a_loop_that_is_read_again_starts_outside_its_split():
    @pl.jit
    def square(x: pl.InOut[pl.Tensor]):
        with pl.at(level=CORE):
            old = x[0:32, :]
            for _ in pl.range(2):
                product = pl.matmul(old[0:16, :], old[16:32, :])
                for lane in pl.split_aiv(2, mode=pl.SplitMode.UP_DOWN):
                    pl.assemble(x, pl.aiv_shard(product), [lane * 8, 0])

    x = numbers(32, 16)
    wanted = x[:16] @ x[16:]
    square(x)
    np.testing.assert_array_equal(x[:16], wanted)
