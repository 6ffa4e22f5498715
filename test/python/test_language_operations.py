"""pypto.language's operations against NumPy, under the checker."""

import ml_dtypes
import numpy as np
import pytest

import pypto
import pypto.language as pl
from pypto.runtime import RunConfig

CORE = pl.Level.CORE_GROUP
BF16 = ml_dtypes.bfloat16
every_target = pytest.mark.parametrize("platform", ["a2a3sim", "a5sim", "cpu"])


@pytest.fixture(autouse=True)
def checked(request):
    """The interpreter also runs most programs after every pass, and the results must agree."""
    on_chip = request.node.name.endswith("sim]")
    verify = not on_chip and not request.node.get_closest_marker("unverified")
    with pypto.options(check=True, verify_options={"enable_pass_verify": verify}):
        yield


def numbers(*shape, dtype=np.float32, seed=0):
    """Small integers, so that sums and products are exact."""
    return np.random.default_rng([seed, *shape]).integers(-4, 5, shape).astype(dtype)


def blank(*shape, dtype=np.float32):
    return np.full(shape, 99, dtype)


def compute(functions, *inputs, platform="a2a3sim"):
    """Checks (function of tensors, wanted array) pairs, all in one program."""
    shapes = [wanted.shape for _, wanted in functions]
    rows, cols = max(s[0] for s in shapes), max(s[1] for s in shapes)
    out = blank(len(functions), rows, cols)

    @pl.jit
    def all_of_them(x, y, out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            for i in pl.unroll(len(shapes)):
                pl.assemble(out, pl.cast(functions[i][0](x, y), pl.FP32), [i, 0, 0])

    all_of_them(*inputs, out, config=RunConfig(platform=platform))
    for i, (_, wanted) in enumerate(functions):
        whole = blank(rows, cols)
        whole[: wanted.shape[0], : wanted.shape[1]] = wanted
        np.testing.assert_allclose(out[i], whole, rtol=1e-6, err_msg=f"function {i}")


@every_target
def test_elementwise_operations_broadcast_rows_columns_and_scalars(platform):
    a, b = numbers(8, 24), np.abs(numbers(8, 24, seed=1)) + 1
    compute(
        [
            (lambda x, y: x * y - 2, a * b - 2),
            (lambda x, y: 3 / y + pl.exp(x), 3 / b + np.exp(a)),
            (lambda x, y: pl.maximum(x, y[:, 0:1]), np.maximum(a, b[:, :1])),
            (lambda x, y: x[2:3, :] - y, a[2:3] - b),
            (lambda x, y: x[:, 5:6] * y[1:2, :], a[:, 5:6] * b[1:2]),
            (lambda x, y: x / y[3:4, 3:4], a / b[3, 3]),
            (lambda x, y: pl.rsqrt(y, high_precision=True) + pl.log(y), b**-0.5 + np.log(b)),
            (lambda x, y: pl.col_expand_expdif(x, y[0:1, :]), np.exp(a - b[:1])),
            (lambda x, y: pl.cmp(x, y, cmp_type=5) + (x < 0), 1.0 * (a >= b) + (a < 0)),
            (lambda x, y: pl.fmods(x, 3.0) + abs(x), np.fmod(a, 3) + abs(a)),
            (lambda x, y: pl.cast(x, pl.INT32) * 0.5, a * 0.5),
            (lambda x, y: pl.sin(x * 37) + 2, np.sin(a * 37) + 2),
            (lambda x, y: pl.cos(x * 37) + 2, np.cos(a * 37) + 2),
            (lambda x, y: pl.sin(x * 333_331) + 2, np.sin(a * 333_331) + 2),
            (lambda x, y: pl.cos(x * 333_331) + 2, np.cos(a * 333_331) + 2),
            (lambda x, y: pl.sin(y * 4_194_304) + 2, np.sin(b * 4_194_304) + 2),
        ],
        a,
        b,
        platform=platform,
    )


@every_target
def test_reductions_and_changes_of_shape(platform):
    a, b = numbers(5, 20), numbers(16, 16, seed=1)
    compute(
        [
            (lambda x, y: pl.row_sum(x) + pl.row_max(x), (a.sum(1) + a.max(1))[:, None]),
            (lambda x, y: pl.col_min(x), a.min(0, keepdims=True)),
            (lambda x, y: pl.row_argmax(x), a.argmax(1)[:, None]),
            (lambda x, y: pl.col_sum(pl.row_sum(x)), a.sum(keepdims=True)),
            (lambda x, y: pl.reshape(pl.row_min(x), [1, 5]), a.min(1)[None]),
            (lambda x, y: pl.reshape(x + 0, [20, 5]), a.reshape(20, 5)),
            (lambda x, y: pl.reshape(y + 0, [8, 32]), b.reshape(8, 32)),
            (lambda x, y: pl.transpose(x + 0, 0, 1), a.T),
            (lambda x, y: pl.transpose(pl.reshape(y, [2, 8, 16]), 1, 2)[1], b[8:].T),
            (lambda x, y: (x + 0)[1:4, 17:20], a[1:4, 17:]),
            (lambda x, y: (x + 0)[:, 19:20] * 2, a[:, 19:] * 2),
            (lambda x, y: pl.row_sum(x)[2:5, :], a.sum(1)[2:, None]),
            (lambda x, y: pl.concat(x[:, 0:3], x), np.hstack([a[:, :3], a])),
            (
                lambda x, y: pl.fillpad(pl.set_validshape(y + 0, 3, 5)),
                np.pad(b[:3, :5], [(0, 13), (0, 11)]),
            ),
        ],
        a,
        b,
        platform=platform,
    )


def test_casts_round_ties_away_from_zero_unless_told_otherwise():
    a = np.array([[0.5, 1.5, 2.5, -0.5, -2.5, 2.75, 300, -300]], np.float32)
    compute(
        [
            (lambda x, y: pl.cast(x, pl.INT32), np.array([[1, 2, 3, -1, -3, 3, 300, -300]])),
            (lambda x, y: pl.cast(x, pl.INT32, mode="rint"), np.rint(a)),
            (lambda x, y: pl.cast(x, pl.INT32, mode="trunc"), np.trunc(a)),
            (lambda x, y: pl.cast(x[:, 0:6], pl.INT8, mode="floor"), np.floor(a[:, :6])),
            (lambda x, y: pl.cast(pl.cast(x, pl.BF16), pl.FP16), a),
        ],
        a,
        a.copy(),
    )


@every_target
def test_sorting_gathering_and_scattering(platform):
    rng = np.random.default_rng(0)
    a = rng.permutation(256).reshape(2, 128).astype(np.float32)
    index = np.stack([rng.permutation(128)[:16] for _ in range(2)]).astype(np.int32)
    scattered, woven = a.copy(), a.copy()
    np.put_along_axis(scattered, index, -a[:, :16], 1)
    woven[:, 1::2] = -a[:, :64]
    even, odd = pl.tile.MaskPattern.P0101, pl.tile.MaskPattern.P1010

    def records(row):
        order = pl.arange(0, [1, 128], dtype=pl.UINT32)
        return pl.mrgsort(pl.sort32(row, order), block_len=64)

    def merged(x, y):
        return pl.gather(pl.mrgsort(records(x[0:1, :]), records(x[1:2, :])), mask_pattern=even)

    def positions(x, y):
        return pl.gather(records(x[0:1, :]), mask_pattern=odd, output_dtype=pl.INT32)

    compute(
        [
            (merged, np.arange(256.0)[None, ::-1]),
            (positions, np.argsort(-a[:1])),
            (lambda x, y: pl.gather(x, dim=-1, index=y), np.take_along_axis(a, index, 1)),
            (lambda x, y: pl.scatter(x + 0, -1, y, -x[:, 0:16]), scattered),
            (lambda x, y: pl.scatter(-x[:, 0:64], mask_pattern=odd, dst=x + 0), woven),
            (lambda x, y: pl.tile.tri(1, [8, 8], dtype=pl.FP32), np.tri(8, 8, 1)),
        ],
        a,
        index,
        platform=platform,
    )


@every_target
def test_products_pass_between_the_cube_and_the_vector_cores(platform):
    a, b = numbers(16, 48), numbers(32, 48, seed=1)
    product = a @ b.T

    def twice(x, y):
        return pl.matmul(pl.matmul(x, y, b_trans=True) + 1, y)

    def onto_a_vector(x, y):
        return pl.matmul_acc(pl.full([16, 32], pl.FP32, 2.0), x, y, b_trans=True)

    def batched(x, y):
        return pl.reshape(pl.matmul(pl.reshape(y, [2, 16, 48]), x, b_trans=True), [32, 16])

    compute(
        [
            (twice, (product + 1) @ b),
            (onto_a_vector, product + 2),
            (lambda x, y: pl.matmul(x, x, a_trans=True), a.T @ a),
            (lambda x, y: pl.matmul(x, y, b_trans=True)[4:12, 8:32], product[4:12, 8:]),
            (lambda x, y: pl.matmul(x[0:3, 0:5], y[0:5, 0:7]), a[:3, :5] @ b[:5, :7]),
            (batched, product.T),
        ],
        a,
        b,
        platform=platform,
    )


@pytest.mark.parametrize(
    ("dtype", "sum_dtype", "m", "k", "n"),
    [
        (BF16, np.float32, 32, 1200, 80),
        (np.int8, np.int32, 16, 2048, 48),
        (np.float32, np.float32, 300, 40, 200),
    ],
)
def test_a_product_too_large_for_l0_is_cut(dtype, sum_dtype, m, k, n):
    @pl.jit
    def product(x, y, out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            out[:] = pl.matmul(x, y)

    a, b, out = numbers(m, k, dtype=dtype), numbers(k, n, dtype=dtype), blank(m, n, dtype=sum_dtype)
    product(a, b, out)
    np.testing.assert_array_equal(out, a.astype(sum_dtype) @ b.astype(sum_dtype))


def test_tile_level_code_names_its_memories():
    @pl.jit
    def product(x, y, out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            staged = pl.load(x, [0, 0], [16, 64], target_memory=pl.Mem.Mat)
            turned = pl.tile.transpose_view(pl.load(y, [0, 0], [32, 32], target_memory=pl.Mem.Mat))
            right = pl.move(turned, pl.Mem.Right)
            total = pl.create_tile([16, 32], pl.FP32, pl.Mem.Acc)
            for k in pl.range(0, 64, 32):
                left = pl.tile.extract(staged, 0, k, [16, 32], target_memory=pl.Mem.Left)
                total = pl.matmul_acc(total, left, right, init_cond=k == 0)
            pl.store(total, [0, 0], out)

    a, b, out = numbers(16, 64, dtype=BF16), numbers(32, 32, dtype=BF16), blank(16, 32, dtype=BF16)
    product(a, b, out)
    wide = a.astype(np.float32)
    np.testing.assert_array_equal(
        out, ((wide[:, :32] + wide[:, 32:]) @ b.T.astype(np.float32)).astype(BF16)
    )


def test_indexed_loads_and_stores():
    @pl.jit
    def shuffle(table, rows, places, picked: pl.Out[pl.Tensor], spread: pl.InOut[pl.Tensor]):
        with pl.at(level=CORE):
            gathered = pl.mgather(table, pl.load(rows, [0, 0], [1, 8]))
            picked[0:8, :] = pl.scatter_update(gathered + 0, -2, rows[:, 0:2], table[0:2, :])
            picked[8:9, :] = pl.gatherb(table[0:2, :], pl.cast(rows[:, 0:2] * 32, pl.INT32))
            pl.mscatter(pl.load(table, [0, 0], [1, 8]), pl.load(places, [0, 0], [1, 8]), spread)

    table, rows = numbers(20, 16), np.array([[3, 1, 19, 0, 7, 7, 2, 11]], np.int32)
    places, picked, spread = rows * 3 + np.arange(8, dtype=np.int32), blank(9, 16), blank(64)
    shuffle(table, rows, places, picked, spread)
    wanted, flat = table[rows[0]], blank(64)
    wanted[[3, 1]], flat[places[0]] = table[:2], table[0, :8]
    np.testing.assert_array_equal(picked, [*wanted, [*table[1, 8:], *table[0, 8:]]])
    np.testing.assert_array_equal(spread, flat)


@pytest.mark.unverified
def test_random_numbers_follow_their_key_and_counter():
    @pl.jit
    def draw(out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            out[:] = pl.random(0, 0, 0, 0, 0, 0, [1, 64])

    out = blank(1, 64, dtype=np.uint32)
    draw(out, config=RunConfig(platform="a5sim"))
    assert out[0, :4].tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]  # Random123's


def test_rows_are_gathered_into_a_matrix_operand():
    @pl.jit
    def scores(q, pool, slots, out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            keys = pl.create_l1([16, 32], pl.FP16)
            keys = pl.gather_row(keys, pool, [0, 0], [7, 0], [1, 32])
            keys = pl.gather_row(keys, pool, [1, 0], [8, 0], [3, 32])
            for row in pl.range(4, 16):
                keys = pl.gather_row(keys, pool, [row, 0], [slots[row], 0], [1, 32])
            out[:] = pl.matmul(q, keys, b_trans=True)

    q, pool = numbers(16, 32, dtype=np.float16), numbers(40, 32, dtype=np.float16)
    slots, out = np.array([7, 8, 9, 10, *range(39, 3, -3)], np.int32), blank(16, 16)
    scores(q, pool, slots, out)
    np.testing.assert_array_equal(out, q.astype(np.float32) @ pool[slots].T)


def test_bitwise_operators_of_tiles_and_of_scalars():
    a, b = numbers(4, 16, dtype=np.int16), numbers(4, 16, dtype=np.int16, seed=1)
    a[0, 0] = 6
    cases = [(lambda x, y: x ^ y, a ^ b), (lambda x, y: x | y, a | b)]
    compute([*cases, (lambda x, y: y + (x[0, 0] ^ 3), b + 5)], a, b)


def test_a_slice_of_a_product_is_a_factor():
    a, b = numbers(16, 16), numbers(16, 16, seed=1)
    wanted = (a @ b)[:, 4:12] @ b[:8]
    compute([(lambda x, y: pl.matmul(pl.matmul(x, y)[:, 4:12], y[0:8, :]), wanted)], a, b)
