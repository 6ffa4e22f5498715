"""pypto.language: large products, tiles of several matrices, and what passes between cores."""

import ml_dtypes
import numpy as np
import pytest

import pypto
import pypto.language as pl
from pypto import ir
from pypto.runtime import RunConfig

CORE = pl.Level.CORE_GROUP
f16, f32, i32 = np.float16, np.float32, np.int32
pytestmark = pytest.mark.parametrize("platform", ["a2a3sim", "a5sim", "cpu"])


@pytest.fixture(autouse=True)
def checked():
    with pypto.options(check=True):
        yield


def numbers(*shape, dtype=f32):
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(dtype)


def run(kernel, platform, *arguments, verify=False):
    with pypto.options(verify_options={"enable_pass_verify": verify and platform == "a2a3sim"}):
        kernel(*arguments, config=RunConfig(platform=platform))


def test_large_products_are_cut_with_what_follows_them(platform):
    @pl.jit
    def kernel(a, b, bias, c, out, again, batches, batched):
        with pl.at(level=CORE):
            total = pl.create_tensor([288, 272], pl.FP32)
            for k in pl.range(0, 64, 32):
                left, right = a[0:288, k : k + 32], b[k : k + 32, :]
                total = pl.matmul(left, right) if k == 0 else pl.matmul_acc(total, left, right)
            out[0:288, :] = pl.relu(total + bias[:, :]) + out[0:288, :]
        with pl.at(level=CORE):
            first = pl.cast(pl.matmul_bias(a[0:256, :], b[:, :], bias[:, :]), pl.FP16)
            again[:, :] = pl.matmul(first, c[:, :])
        with pl.at(level=CORE):
            batched[0:4, :, :] = pl.matmul(batches[0:4, :, :], batches[0:4, :, :], b_trans=True)

    a, b, c = numbers(281, 64, dtype=f16), numbers(64, 272, dtype=f16), numbers(272, 16, dtype=f16)
    bias, out, again = numbers(1, 272), numbers(281, 272), np.zeros((256, 16), f32)
    batches, batched = numbers(3, 160, 16), np.zeros((3, 160, 160), f32)
    linear = a.astype(f32) @ b.astype(f32) + bias
    wanted = np.maximum(linear, 0) + out
    run(kernel, platform, a, b, bias, c, out, again, batches, batched)
    np.testing.assert_array_equal(out, wanted)
    np.testing.assert_array_equal(again, linear[:256] @ c.astype(f32))
    np.testing.assert_array_equal(batched, batches @ batches.transpose(0, 2, 1))


def test_any_axis_overhangs_broadcasts_and_is_gathered(platform):
    @pl.jit
    def kernel(x, y, z, index, out, sums, padded, picked):
        for block in pl.spmd(2):
            row = block * 8
            part = x[:, row : row + 8, :]
            out[:, row : row + 8, :] = part * y[:, :, :] + z[row : row + 8, :]
            padded[:, row : row + 8, :] = pl.fillpad(part)
        with pl.at(level=CORE):
            sums[:, 0:16, :] = pl.row_sum(x[:, 0:16, :])
            picked[:, :, :] = pl.gather(x[:, :, :], dim=1, index=index[:, :, :])

    x, y, z = numbers(3, 13, 16), numbers(3, 1, 16), numbers(13, 16)
    index = abs(numbers(2, 4, 8, dtype=i32)) * 4
    out, sums = np.zeros_like(x), np.zeros((3, 13, 1), f32)
    padded, picked = np.ones((3, 16, 16), f32), np.zeros(index.shape, f32)
    run(kernel, platform, x, y, z, index, out, sums, padded, picked, verify=True)
    np.testing.assert_array_equal(out, x * y + z)
    np.testing.assert_array_equal(sums, x.sum(2, keepdims=True))
    np.testing.assert_array_equal(padded, np.pad(x, [(0, 0), (0, 3), (0, 0)]))
    np.testing.assert_array_equal(picked, np.take_along_axis(x[:2, :, :8], index, 1))


def test_a_task_has_while_loops_and_a_predicate(platform):
    @pl.jit
    def kernel(starts, a, out, steps):
        for block in pl.spmd(3, predicate=starts[0] > 0):
            n, count = starts[block], 0
            total = pl.matmul(a[:, :], a[:, :])
            while n != 1:
                n = n // 2 if n % 2 == 0 else 3 * n + 1
                total = pl.matmul_acc(total, a[:, :], a[:, :])
                count += 1
                if count == 10:
                    break
            out[block, :, :] = total + 1
            steps[block, 0] = count

    a, out, steps = numbers(16, 16), np.zeros((3, 16, 16), f32), np.zeros((3, 64), i32)
    run(kernel, platform, np.array([0, 1, 1], i32), a, out, steps)
    assert not out.any()
    run(kernel, platform, np.array([6, 1, 27], i32), a, out, steps, verify=True)
    assert steps[:, 0].tolist() == [8, 0, 10]
    np.testing.assert_array_equal(out, [a @ a * times + 1 for times in (9, 1, 11)])


def test_rows_and_halves_are_gathered_for_the_cube(platform):
    @pl.jit
    def kernel(a, pool, rows, table, out):
        for _ in pl.spmd(1):
            keys = pl.paged_gather(pool, rows, table, 4, 32, 16, col_off=32, is_trans=True)
            scores = pl.matmul(a[0:32, :], keys)
            for _ in pl.split_aiv(2, mode=pl.SplitMode.UP_DOWN):
                joined = pl.aic_gather(pl.aiv_shard(scores) + 1)
            out[0:32, :] = pl.matmul(joined, pl.mgather(pool, rows, target_memory=pl.Mem.Mat))

    a, pool, out = numbers(21, 32), numbers(24, 64), np.zeros((21, 64), f32)
    rows, table = np.arange(16, dtype=i32)[None] * 5 % 12, np.array([4, 0, 3], i32)
    run(kernel, platform, a, pool, rows, table, out)
    keys = pool[table[rows[0] // 4] * 4 + rows[0] % 4, 32:]
    np.testing.assert_array_equal(out, (a @ keys.T + 1) @ pool[rows[0]])


def exchange(pops):
    square = pl.Tensor[[32, 32], pl.FP32]

    @pl.program
    class Exchange:
        @pl.function(type=pl.FunctionType.AIC)
        def cube(self, w: square):
            pl.aic_initialize_pipe(dir_mask=3, slot_size=4096)
            for _ in pl.range(2):
                given = pl.tpop_from_aiv(split=1)
                pl.tpush_to_aiv(pl.matmul(given, w[:, :]), split=1)
                pl.tfree_to_aiv(given)

        @pl.function(type=pl.FunctionType.AIV)
        def vector(self, x: square, out: square):
            row = pl.get_subblock_idx() * 16
            pl.tpush_to_aic(pl.load(x, [row, 0], [16, 32]), split=1)
            for step in pl.range(pops):
                half: pl.Tile[[16, 32], pl.FP32] = pl.tpop_from_aic(split=1)
                if step == 0:
                    pl.tpush_to_aic(half + row, split=1)
            return pl.store(half, [row, 0], out)

        @pl.function(type=pl.FunctionType.Group)
        def both(self, x: square, w: square, out: pl.Out[square]):
            self.cube(w)
            return self.vector(x, out)

    return Exchange


def test_a_group_exchanges_tiles_both_ways(platform, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # `ir.compile` writes its folder there
    x, w = numbers(32, 32), numbers(32, 32).T.copy()
    out = ir.compile(exchange(2), platform=platform)(x, w)
    np.testing.assert_array_equal(out, (x @ w + np.arange(32)[:, None] // 16 * 16) @ w)
    with pytest.raises(pypto.CompileError, match="waits for the other core's FIFO 0 for ever"):
        ir.compile(exchange(3), platform=platform)


def test_scaled_products_and_layouts(platform):
    if platform == "a2a3sim":
        pytest.skip("it has no 8-bit floats")
    e4m3, e8m0 = ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e8m0fnu

    @pl.jit
    def kernel(
        a,
        left: pl.Tensor[[32, 4], pl.FP8E8M0, pl.MX_A_ZZ],
        b,
        right: pl.Tensor[[4, 32], pl.FP8E8M0, pl.MX_B_NN],
        c: pl.Tensor[[32, 32], pl.FP32, pl.TensorView(layout=pl.DN)],
        out,
    ):
        with pl.at(level=CORE):
            rows, cols = pl.load(left, [0, 0], [32, 4]), pl.load(right, [0, 0], [4, 32])
            out[:, :] = pl.matmul_mx(a[:, :], rows, b[:, :], cols) + c[:, :]

    def boxed(scales):
        return scales.reshape(2, 16, 2, 2).transpose(0, 2, 1, 3).astype(e8m0).flatten()

    a, b, c, out = numbers(32, 128), numbers(128, 32), numbers(32, 32), np.zeros((32, 32), f32)
    left, right = 2.0 ** numbers(2, 32, 4)
    scales = boxed(left).reshape(32, 4), boxed(right).reshape(4, 32)
    run(kernel, platform, a.astype(e4m3), scales[0], b.astype(e4m3), scales[1], c, out)
    wanted = (a * left.repeat(32, 1)) @ (b * right.repeat(32, 1).T) + c.T
    np.testing.assert_array_equal(out, wanted)


def instructions(kernel, platform, *arguments):
    return kernel.lower(*arguments, config=RunConfig(platform=platform)).mlir


@pytest.mark.parametrize("rows, depth, cols", [(30, 48, 40), (128, 512, 256), (256, 32, 512)])
def test_the_cube_adds_a_bias(platform, rows, depth, cols):
    @pl.jit
    def kernel(a, b, bias, out):
        with pl.at(level=CORE):
            out[:, :] = pl.matmul_bias(a[:, :], b[:, :], bias[:, :])

    a, b = numbers(rows, depth, dtype=f16), numbers(depth, cols, dtype=f16)
    arguments = a, b, numbers(1, cols), np.zeros((rows, cols), f32)
    run(kernel, platform, *arguments, verify=rows == 30)
    np.testing.assert_array_equal(arguments[3], a.astype(f32) @ b.astype(f32) + arguments[2])
    assert ("tmatmul.bias" in instructions(kernel, platform, *arguments)) == (platform != "cpu")


@pytest.mark.parametrize(
    "m, k, n, boxed", [(16, 64, 32, True), (256, 512, 288, True), (32, 128, 64, False)]
)
def test_a5_s_cube_applies_scales(platform, m, k, n, boxed):
    e4m3, e8m0, groups = ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e8m0fnu, k // 32
    if platform != "a5sim":
        pytest.skip("only a5 has the instruction")
    layouts = (pl.MX_A_ZZ, pl.MX_B_NN) if boxed else (pl.ND, pl.ND)

    @pl.jit
    def kernel(
        a,
        left: pl.Tensor[[m, groups], pl.FP8E8M0, layouts[0]],
        b,
        right: pl.Tensor[[groups, n], pl.FP8E8M0, layouts[1]],
        bias,
        out,
    ):
        with pl.at(level=CORE):
            rows, cols = pl.load(left, [0, 0], [m, groups]), pl.load(right, [0, 0], [groups, n])
            out[:, :] = pl.matmul_mx_bias(a[:, :], rows, b[:, :], cols, bias[:, :])

    def in_boxes(scales):
        return scales.reshape(-1, 16, groups // 2, 2).transpose(0, 2, 1, 3)

    a, b, bias, out = numbers(m, k), numbers(k, n), numbers(1, n), np.zeros((m, n), f32)
    left, right = 2.0 ** (numbers(m, groups) // 2), 2.0 ** (numbers(n, groups) // 2)
    stored = (in_boxes(left), in_boxes(right)) if boxed else (left, right.T)
    rows, cols = (x.flatten().astype(e8m0) for x in stored)
    arguments = a.astype(e4m3), rows.reshape(m, -1), b.astype(e4m3), cols.reshape(-1, n), bias, out
    run(kernel, platform, *arguments)
    np.testing.assert_array_equal(
        out, (a * left.repeat(32, 1)) @ (b * right.repeat(32, 1).T) + bias
    )
    text = instructions(kernel, platform, *arguments)
    assert "tmatmul.mx.bias" in text
    assert ("loc=vec" in text or "<vec" in text) != boxed


def test_fifos_work_in_loops_with_run_time_bounds(platform, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = pl.dynamic("rows")
    matrix, square = pl.Tensor[[rows, 32], pl.FP32], pl.Tensor[[32, 32], pl.FP32]

    @pl.program
    class Program:
        @pl.function(type=pl.FunctionType.AIC)
        def cube(self, a: matrix, b: square):
            pl.tpush_to_aiv(pl.matmul(a[0:16, :], b[:, :]), split=1)  # it stays one ahead
            for row in pl.range(16, pl.tensor.dim(a, 0), 16):
                pl.tpush_to_aiv(pl.matmul(pl.load(a, [row, 0], [16, 32]), b[:, :]), split=1)

        @pl.function(type=pl.FunctionType.AIV)
        def vector(self, out: pl.Out[matrix]):
            count, half = pl.tensor.dim(out, 0) // 16 - 1, pl.tile.get_subblock_idx() * 8
            total = pl.full([8, 32], pl.FP32, 0.0)
            for step in pl.range(count):
                total = total + pl.tpop_from_aic(split=1)
                pl.store(total, [step * 16 + half, 0], out)
            pl.store(total + pl.tpop_from_aic(split=1), [count * 16 + half, 0], out)

        @pl.function(type=pl.FunctionType.Group)
        def both(self, a: matrix, b: square, out: pl.Out[matrix]):
            self.cube(a, b)
            self.vector(out)

        @pl.function(type=pl.FunctionType.Orchestration)
        def main(self, a: matrix, b: square, out: pl.Out[matrix]):
            self.both(a, b, out)

    compiled, b = ir.compile(Program, platform=platform), numbers(32, 32)
    for count in (1, 5):
        a, out = numbers(16 * count, 32), np.zeros((16 * count, 32), f32)
        compiled(a, b, out)
        np.testing.assert_array_equal(out, (a @ b).reshape(-1, 16, 32).cumsum(0).reshape(-1, 32))
    with pytest.raises(pypto.RunError, match="rows"):
        compiled(numbers(32, 32), b, out)


def test_a_task_drops_its_scalar_cache(platform):
    @pl.jit
    def kernel(x: pl.Tensor, out: pl.Out[pl.Tensor]):
        with pl.at(level=pl.Level.CORE_GROUP):
            pl.system.cacheinvalid(x)
            out[:, :] = x[:, :] + pl.read(x, [0, 1])
            pl.system.fence()

    x, out = numbers(8, 16), np.zeros((8, 16), f32)
    run(kernel, platform, x, out)
    np.testing.assert_array_equal(out, x + x[0, 1])
