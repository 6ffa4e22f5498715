"""Each operation against NumPy, for each dtype, on each target."""

import numpy as np
import pytest
from hypothesis import given

import pypto
from pypto import DYNAMIC, CastMode
from support import (
    DTYPES,
    FLOATS,
    PTO_DTYPE,
    SHAPES,
    Matrix,
    Rows,
    Stack,
    Static,
    Vector,
    assert_close,
    assert_equal,
    bf16,
    blank,
    f16,
    f32,
    i32,
    random,
    run,
    sizes,
    softmax,
    wide,
)

# Each is evaluated twice: with `m` as pypto in a kernel, and as NumPy on float64. y is positive.
NUMBER_FORMULAS = {
    "add": lambda m, x, y: x + y,
    "sub": lambda m, x, y: x - y,
    "mul": lambda m, x, y: x * y,
    "maximum": lambda m, x, y: m.maximum(x, y),
    "minimum": lambda m, x, y: m.minimum(x, y),
    "neg": lambda m, x, y: -x,
    "abs": lambda m, x, y: m.abs(x),
    "scalar on the right": lambda m, x, y: (x + 3) * 2 - 5,
    "scalar on the left": lambda m, x, y: 5 - 2 * (3 + x),
    "clip": lambda m, x, y: m.clip(x, -1, 1),
    "run-time scalar": lambda m, x, y: x + x.shape[0] % 4,
    "row": lambda m, x, y: x - y[:1],
    "column": lambda m, x, y: x - y[:, :1],
    "column on the left": lambda m, x, y: y[:, :1] - x,
    "row with column": lambda m, x, y: x[:1] * y[:, :1],
    "one element": lambda m, x, y: m.maximum(x, y[:1, :1]),
}
FLOAT_FORMULAS = {
    "div": lambda m, x, y: x / y,
    "div by scalar": lambda m, x, y: x / 4.0,
    "div of scalar": lambda m, x, y: 3.0 / y,
    "div of column": lambda m, x, y: x[:, :1] / y,
    "exp": lambda m, x, y: m.exp(x),
    "sqrt": lambda m, x, y: m.sqrt(y),
    "reciprocal": lambda m, x, y: m.reciprocal(y),
    "rsqrt": lambda m, x, y: y.rsqrt() if m is pypto else y**-0.5,
    "sigmoid": lambda m, x, y: x.sigmoid() if m is pypto else 1 / (1 + np.exp(-x)),
    "relu": lambda m, x, y: x.relu() if m is pypto else np.maximum(x, 0),
}


def formulas_for(is_float):
    return NUMBER_FORMULAS | FLOAT_FORMULAS if is_float else NUMBER_FORMULAS


@pypto.jit
def elementwise(x: Matrix, y: Matrix, out: Stack):
    for index, formula in enumerate(formulas_for(x.dtype.is_float).values()):
        out[index] = formula(pypto, x, y)


def check_elementwise(shape, dtype):
    formulas = formulas_for(dtype is not i32)
    x, y = random(shape, dtype), random(shape, dtype, 1, 3, seed=1)
    out = blank((len(formulas), *shape), dtype)
    run(elementwise, x, y, out)
    for actual, (name, formula) in zip(out, formulas.items(), strict=True):
        assert_close(actual, formula(np, wide(x), wide(y)), 2, f"{name} of {shape}")


@pytest.mark.parametrize("dtype", DTYPES)
def test_elementwise(target, dtype):
    for shape in SHAPES:
        check_elementwise(shape, dtype)


@given(sizes, sizes)
def test_elementwise_of_any_size(target, rows, columns):
    check_elementwise((rows, columns), f32)


def test_special_values(target):
    specials = np.array([np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, -1.0, 200.0, -200.0], f32)
    x, y = np.meshgrid(specials, specials)
    formulas = formulas_for(True)
    out = blank((len(formulas), *x.shape))
    run(elementwise, x, y, out)
    with np.errstate(all="ignore"):
        for actual, (name, formula) in zip(out, formulas.items(), strict=True):
            expected = 1 / np.sqrt(y) if name == "rsqrt" else formula(np, x, y)
            assert_close(actual, expected, 2, name)
    assert not np.signbit(out[list(formulas).index("abs"), :, 1:]).any()


@pypto.jit
def reductions(x: Matrix, of_rows: Matrix, of_columns: Stack):
    for index, reduce in enumerate([pypto.sum, pypto.amax, pypto.amin]):
        of_rows[index] = reduce(x, -1)
        of_columns[index] = reduce(x, 0, keepdim=True)


def check_reductions(shape, dtype):
    x = random(shape, dtype)
    of_rows, of_columns = blank((3, shape[0]), dtype), blank((3, 1, shape[1]), dtype)
    run(reductions, x, of_rows, of_columns)
    low, high = (-(2**31), 2**31 - 1) if dtype is i32 else (-np.inf, np.inf)
    for actual, axis in ((of_rows, 1), (of_columns[:, 0], 0)):
        slack = 1 + shape[axis] ** 0.5 if dtype is f32 else 1  # narrow types are summed in f32
        assert_close(actual[0], wide(x).sum(axis), slack, f"sum of {shape} along {axis}")
        assert_equal(actual[1], wide(x).max(axis, initial=low), f"amax of {shape} along {axis}")
        assert_equal(actual[2], wide(x).min(axis, initial=high), f"amin of {shape} along {axis}")


@pytest.mark.parametrize("dtype", DTYPES)
def test_reductions(target, dtype):
    for shape in [*SHAPES, (2, 70001)]:
        check_reductions(shape, dtype)


@given(sizes, sizes)
def test_reductions_of_any_size(target, rows, columns):
    check_reductions((rows, columns), f32)


@pytest.mark.parametrize("tile", [None, (1, 2, 3, 8)])
def test_higher_ranks(target, tile):
    @pypto.jit(vec_tile_shapes=tile)
    def kernel(x: Static, y: Static, scaled: Static, sums: Static, tops: Static, swapped: Static):
        scaled[:] = x * y
        sums[:] = x.sum(1)
        tops[:] = x.amax(0, keepdim=True)
        swapped[:] = x.transpose(1, 2).transpose(0, -1)

    x, y = random((3, 5, 7, 19)), random((5, 1, 19))
    outs = [blank(shape) for shape in [x.shape, (3, 7, 19), (1, 5, 7, 19), (19, 7, 5, 3)]]
    run(kernel, x, y, *outs)
    expected = [x * y, x.sum(1), x.max(0, keepdims=True), x.transpose(3, 2, 1, 0)]
    for actual, wanted in zip(outs, expected, strict=True):
        assert_close(actual, wanted)


def test_rank_one(target):
    @pypto.jit
    def kernel(x: Vector, out: Vector, total: Static):
        out[:] = x - x.amax(0, keepdim=True)
        total[:] = x.sum(0)

    for size in [1, 9, 4097, 100_003]:
        x, out, total = random(size, i32), blank(size, i32), blank(1, i32)
        run(kernel, x, out, total)
        assert_equal(out, x - x.max())
        assert_equal(total, [x.sum()])


@pypto.jit
def casts(x: Matrix, a: Matrix, b: Matrix, c: Matrix, d: Matrix):
    for out in (a, b, c, d):
        out[:] = pypto.cast(x, out.dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_casts(target, dtype):
    for shape in SHAPES:
        x = random(shape, dtype, -300, 300)
        outs = [blank(shape, other) for other in DTYPES]
        run(casts, x, *outs)
        for out in outs:
            assert_equal(out, wide(x).astype(out.dtype), f"to {out.dtype}")


def test_rounding_modes(target):
    modes = [CastMode.CAST_NONE, CastMode.CAST_RINT, CastMode.CAST_ROUND]
    modes += [CastMode.CAST_FLOOR, CastMode.CAST_CEIL, CastMode.CAST_TRUNC]

    @pypto.jit
    def kernel(x: Static, y: Static, whole: Static, short: Static):
        for index, mode in enumerate(modes):
            whole[index] = pypto.cast(x, pypto.DT_INT32, mode)
            short[index] = pypto.cast(y, pypto.DT_BF16, mode)

    x = np.array([-2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 2.7, -2.7], f32)
    tie, below, above = 1.01953125, 1.015625, 1.0234375
    y = np.array([tie, -tie], f32)
    whole, short = blank((6, 8), i32), blank((6, 2), bf16)
    run(kernel, x, y, whole, short)
    away = np.sign(x) * np.floor(abs(x) + 0.5)
    assert_equal(whole, [np.trunc(x), np.rint(x), away, np.floor(x), np.ceil(x), np.trunc(x)])
    assert_equal(short[:, 0], [below, below, above, below, above, below])
    assert_equal(-short[:, 1], [below, below, above, above, below, below])


@pypto.jit
def products(a: Matrix, b: Matrix, a_t: Matrix, b_t: Matrix, exact: Stack, narrow: Matrix):
    exact[0] = pypto.matmul(a, b, pypto.DT_FP32)
    exact[1] = pypto.matmul(a_t, b, pypto.DT_FP32, a_trans=True)
    exact[2] = pypto.matmul(a, b_t, pypto.DT_FP32, b_trans=True)
    exact[3] = a_t.matmul(b_t, pypto.DT_FP32, a_trans=True, b_trans=True)
    narrow[:] = a @ b


def check_products(m, k, n, dtype):
    # Small integers, so that every order of summation gives the same.
    a, b = (random(shape, f32, -4, 4).round().astype(dtype) for shape in [(m, k), (k, n)])
    exact, narrow = blank((4, m, n)), blank((m, n), dtype)
    run(products, a, b, a.T.copy(), b.T.copy(), exact, narrow)
    expected = wide(a) @ wide(b)
    assert_equal(exact, [expected] * 4, f"{m}x{k}x{n}")
    assert_equal(narrow, expected.astype(dtype), f"{m}x{k}x{n}")


@pytest.mark.parametrize("dtype", FLOATS)
def test_matmul(target, dtype):
    tiny = [(1, 1, 1), (0, 3, 4), (3, 0, 4), (3, 4, 0), (1, 700, 1), (16, 16, 16)]
    for m, k, n in [*tiny, (17, 33, 5), (129, 257, 131), (300, 1030, 530)]:
        check_products(m, k, n, dtype)


@given(sizes, sizes, sizes)
def test_matmul_of_any_size(target, m, k, n):
    check_products(m, k, n, f16)


def test_batched_matmul_with_tiles_and_bias(target):
    @pypto.jit
    def kernel(a: Rows, b: Static, bias: Static, out: Rows):
        pypto.set_cube_tile_shapes([16, 32], [16, 64], [32, 32])
        out[:] = pypto.matmul(a, b, out.dtype, extend_params={"bias_tensor": bias})

    a, b, bias = random((2, 3, 37, 70)), random((1, 3, 70, 45)), random((1, 45))
    out = blank((2, 3, 37, 45))
    run(kernel, a, b, bias, out)
    assert_close(out, wide(a) @ wide(b) + bias, 20)


@pytest.mark.parametrize("dtype", DTYPES)
def test_moving_data(target, dtype):
    @pypto.jit
    def kernel(x: Matrix, flipped: Matrix, flat: Vector, joined: Matrix, filled: Matrix):
        flipped[:] = x.transpose(0, 1)
        flat[:] = x.reshape([-1])
        joined[:] = pypto.concat([x, -x, x.clone()], dim=1)
        filled[:] = pypto.full(x.shape, 3, x.dtype)

    for rows, columns in SHAPES:
        x = random((rows, columns), dtype)
        expected = [x.T, x.ravel(), np.concatenate([x, -x, x], 1), np.full(x.shape, 3)]
        outs = [blank(wanted.shape, dtype) for wanted in expected]
        run(kernel, x, *outs)
        for actual, wanted in zip(outs, expected, strict=True):
            assert_equal(actual, wanted, f"{x.shape}")


def test_reshapes(target):
    @pypto.jit
    def kernel(x: pypto.Tensor([DYNAMIC, 12]), heads: Rows, pairs: Rows, lifted: Matrix):
        doubled = x * 2
        heads[:] = doubled.reshape([x.shape[0], 3, 4]).transpose(1, 2) + pypto.ones(4, 3)
        pairs[:] = doubled.reshape([-1, 2]) + pypto.zeros([2])
        lifted[:] = doubled.sum(1).unsqueeze(0)

    for rows in [0, 1, 50]:
        x = random((rows, 12))
        heads, pairs, lifted = blank((rows, 4, 3)), blank((rows * 6, 2)), blank((1, rows))
        run(kernel, x, heads, pairs, lifted)
        assert_close(heads, 2 * x.reshape(rows, 3, 4).swapaxes(1, 2) + 1)
        assert_close(pairs, 2 * x.reshape(-1, 2))
        assert_close(lifted, 2 * x.sum(1)[None], 4)


def test_reshapes_of_several_dynamic_axes(target):
    @pypto.jit
    def kernel(x: pypto.Tensor([DYNAMIC, 2, DYNAMIC]), wider: Matrix, taller: Matrix):
        rows, _, columns = x.shape
        wider[:] = x.reshape([rows, 2 * columns])
        taller[:] = (x + x).reshape([2 * rows, -1])

    for rows, columns in [(1, 1), (5, 0), (19, 33)]:
        x = random((rows, 2, columns))
        wider, taller = blank((rows, 2 * columns)), blank((2 * rows, columns))
        run(kernel, x, wider, taller)
        assert_equal(wider, x.reshape(wider.shape))
        assert_equal(taller, 2 * x.reshape(taller.shape))


@pytest.mark.parametrize("dtype", FLOATS)
def test_softmax_and_rms_norm(target, dtype):
    @pypto.jit
    def kernel(x: Matrix, gain: Vector, out: Stack):
        assert x.dtype == PTO_DTYPE[dtype]
        out[0] = pypto.softmax(x, -1)
        out[1] = x.softmax(0)
        out[2] = pypto.rms_norm(x, gain, 1e-3)

    for shape in [*SHAPES[2:], (2, 70001)]:
        x, gain = random(shape, dtype, -8, 8), random(shape[1], dtype)
        out = blank((3, *shape), dtype)
        run(kernel, x, gain, out)
        norm = wide(x) / np.sqrt((wide(x) ** 2).mean(-1, keepdims=True) + 1e-3) * wide(gain)
        assert_close(out, [softmax(x, -1), softmax(x, 0), norm], 2, f"{shape}")
