"""A number is never narrowed in silence, and one known at run time means what a constant does."""

import math
import sys

import numpy as np
import pytest

import pypto
import pypto.language as pl
import pypto_pro.language as pro
from pypto import CompileError, RunError
from support import (
    Rows,
    Static,
    Vector,
    assert_close,
    assert_equal,
    blank,
    f16,
    f32,
    i32,
    raises_here,
    random,
    run,
)


def test_a_quotient_is_a_fraction_for_a_tensor_and_a_whole_number_for_a_size(target):
    @pypto.jit
    def kernel(x: Rows, out: Static):
        n = x.shape[0]
        out[0] = x.sum(0) * (1 / n) + 0.5 * n
        out[1] = x[: n / 2].sum(0) + math.ceil(n / 4) + math.floor(-n / 4)
        out[2] = 0
        scale = 1.0
        for _ in pypto.loop((n + 3) / 4):
            scale = scale / 2
            out[2] += scale

    for n in [1, 5, 8]:
        x, out = random((n, 8)), blank((3, 8))
        run(kernel, x, out)
        halves = sum(0.5**k for k in range(1, (n + 3) // 4 + 1))
        assert_close(out, [x.mean(0) + 0.5 * n, x[: n // 2].sum(0), np.full(8, halves)], 4)


def test_a_comparison_that_rounding_would_change_stops_the_run():
    @pypto.jit
    def kernel(x: Vector):
        for i in pypto.loop(x.shape[0]):
            if i < x.shape[0] / 2:  # here
                x[i] = 1

    kernel(x := np.zeros(4, f32))
    assert_equal(x, [1, 1, 0, 0])
    with raises_here(RunError, "depends on whether `/` rounds"):
        kernel(np.zeros(5, f32))


def test_integers_keep_64_bits_or_stop_the_run(target):
    @pypto.jit
    def kernel(x: Vector, y: Static, small: Static):
        y[0], y[1, 1:] = x[0], -(2**40) - 3
        small[0] = x[1]  # here

    x, y, small = np.array([2**33 + 5, -128]), np.zeros((2, 3), np.int64), np.zeros(1, np.int8)
    run(kernel, x, y, small)
    assert (y.tolist(), small[0]) == ([[2**33 + 5] * 3, [0, -(2**40) - 3, -(2**40) - 3]], -128)
    with raises_here(RunError, "128 does not fit in DT_INT8"):
        kernel(-x, y, small)


def test_the_greatest_double_is_an_infinity_and_halves_round_to_even(target):
    @pypto.jit
    def kernel(n: Vector, out: Static):
        out[0] = pypto.full([1], -sys.float_info.max, pypto.DT_FP32)
        for i in pypto.loop(1, n.shape[0]):
            out[i] = round((i - 7) / 4)

    out = blank((15, 1))
    run(kernel, blank(15), out)
    assert out[:, 0].tolist() == [-np.inf, *(round((i - 7) / 4) for i in range(1, 15))]


def test_a_declaration_can_be_assigned(target):
    @pypto.jit
    def kernel(x: Static):
        total = x + 1
        total[:] = pypto.tensor(x.shape, x.dtype)
        total[:] = x + 2
        x[:] = total

    x = np.ones(4, f32)
    run(kernel, x)
    assert x.tolist() == [3] * 4


def test_a_scalar_beyond_f16_meets_it_in_f32(target):
    @pypto.jit
    def kernel(x: Static, many: Vector, out: Static):
        out[0], out[1], out[2] = x * -1e9, x / many.shape[0], x * 1e-8
        out[3] = pypto.where(x < 1e9, x, 0)

    x, out = np.array([0, 1, 60000, np.inf], f16), blank((4, 4), f16)
    run(kernel, x, blank(70000), out)
    wide = x.astype(f32)
    with np.errstate(over="ignore"):
        expected = np.array([wide * -1e9, wide / 70000, wide * 1e-8, [*x[:3], 0]]).astype(f16)
    assert_equal(out, expected)


@pytest.mark.parametrize(
    ("dtype", "make", "message"),
    [
        (f16, lambda x: pypto.where(x > 0, x, -1e9), "would be infinite"),  # here
        (f16, lambda x: pypto.full([4], 70000, x.dtype), "would be infinite"),  # here
        (f32, lambda x: x * 1e39, "would be infinite"),  # here
        (i32, lambda x: x + 2**31, "does not fit in DT_INT32"),  # here
        (i32, lambda x: pypto.arange(2**31 - 2, 2**31 + 2), "does not fit"),  # here
    ],
)
def test_a_constant_that_cannot_be_kept_is_refused(dtype, make, message):
    @pypto.jit
    def kernel(x: Static):
        x[:] = make(x)

    with raises_here(CompileError, message):
        kernel(blank(4, dtype))


def test_the_tile_languages_narrow_nothing():
    @pl.jit
    def scaled(x, out: pl.Out[pl.Tensor], by):
        with pl.at(level=pl.Level.CORE_GROUP):
            out[:, :] = x * by  # here

    @pro.jit
    def stored(out: pro.Tensor[[1, 8], pro.DT_INT16], number: int):
        out[0, 0] = number  # here

    x, out = np.array([[0, 1e-5] * 8], f16), blank((1, 16), f16)
    scaled(x, out, -1e9)
    assert_equal(out, (x.astype(f32) * -1e9).astype(f16))
    with raises_here(CompileError, "1099511627776 does not fit in DT_INT32"):
        scaled(x.astype(i32), out.astype(i32), 2**40)
    with raises_here(RunError, "40000 does not fit in"):
        stored(np.zeros((1, 8), np.int16), 40000)


def test_corners_of_arithmetic(target):
    @pypto.jit
    def kernel(x: Static, a: Static, b: Static, reals: Static, wholes: Static, sums: Static):
        reals[0], reals[1] = x**0.5, x.round(2)
        reals[2] = x.topk(4, 0, False)[0]
        wholes[0], wholes[1] = pypto.gcd(a, b), b.round(-1)
        sums[:] = pypto.concat([a, b]).cumsum(0)

    x = np.array([np.nan, np.inf, 3e38, -np.inf], f32)
    a = np.array([-(2**31), -(2**31), 2**31 - 1, 12], i32)
    b = np.array([7, 2**30 + 21, 2**30 + 31, -18], i32)
    reals, wholes, sums = blank((3, 4)), blank((2, 4), i32), blank(8, np.int64)
    run(kernel, x, a, b, reals, wholes, sums)
    with np.errstate(invalid="ignore"):
        assert_close(reals, [np.sqrt(x), x, np.sort(x)])
    assert wholes.tolist() == [np.gcd(a, b).tolist(), [round(n, -1) for n in b.tolist()]]
    assert sums.tolist() == np.cumsum([*a, *b], dtype=np.int64).tolist()


def test_a_running_product_that_overflows_stops_the_run():
    @pypto.jit
    def kernel(x: Static, out: Static):
        out[:] = x.cumprod(0)  # here

    kernel(np.array([-2, 2**15, 2**15], i32), out := blank(3, np.int64))
    assert out.tolist() == [-2, -(2**16), -(2**31)]
    with raises_here(RunError, "a product does not fit in 32 bits"):
        kernel(np.array([2, 2**15, 2**15], i32), out)


@pytest.mark.parametrize("descending", [False, True])
def test_long_rows_are_sorted_stably(target, descending):
    @pypto.jit
    def kernel(
        x: pypto.Tensor([2, pypto.DYNAMIC]), order: pypto.Tensor([2, pypto.DYNAMIC]), top: Static
    ):
        order[:] = x.argsort(1, descending)
        top[:] = x.topk(3, 1, descending)[1]

    for length in [5, 2049, 11000]:
        x = random((2, length), f32, -50, 50).round()
        x[1, ::7], x[1, 1::7], x[1, 2::7] = np.nan, np.inf, -np.inf
        order, top = blank(x.shape, i32), blank((2, 3), i32)
        run(kernel, x, order, top)
        keys = np.where(np.isnan(x), 99, np.clip(x, -60, 60))
        assert_equal(order, np.argsort(-keys if descending else keys, kind="stable"))
        assert_equal(top, order[:, :3])
