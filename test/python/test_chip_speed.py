"""What makes generated code fast on a chip: each mechanism's values, and its modelled effect."""

import numpy as np
import pytest

import pypto
import pypto.language as pl
import random_loops
from pypto import DT_FP16, DT_FP32, lib
from pypto.toolkit import model
from support import Static, assert_close, blank, f16, f32, random, run, softmax, wide


@pytest.fixture(autouse=True)
def on_a_checked_chip():
    with pypto.options(target="a2a3", check=True):
        yield


def test_heads_are_read_and_written_where_they_lie():
    @pypto.jit
    def kernel(qkv: Static, out: Static):
        q, k, v = (qkv[:, 12 * i : 12 * i + 12].transpose(0, 1) for i in range(3))
        out[:] = lib.flash_attention(q, k, v).transpose(0, 1).reshape(out.shape) * 2

    qkv, out = random((70, 36, 16), f16), blank((70, 192), f16)
    q, k, v = wide(qkv).reshape(70, 3, 12, 16).transpose(1, 2, 0, 3)
    expected = (softmax(q @ k.swapaxes(1, 2) / 4) @ v).swapaxes(0, 1).reshape(out.shape) * 2
    run(kernel, qkv, out)
    np.testing.assert_allclose(out, expected, atol=0.01)
    assert model(kernel, qkv, out).tasks == 2


@pytest.mark.parametrize("chip", ["a2a3", "a5"])
@pytest.mark.parametrize("shape, axis", [((150, 70), 0), ((3, 37, 150), 2), ((70, 2, 9), 0)])
def test_scans_take_a_tile_at_a_time(chip, shape, axis):
    @pypto.jit(target=chip)
    def kernel(x: Static, out: Static):
        out[:] = pypto.cumsum(x, axis)

    x = random(shape)
    out = np.zeros_like(x)
    run(kernel, x, out)
    np.testing.assert_array_equal(out, x.cumsum(axis, f32))  # in the same order
    assert model(kernel, x, out).tasks == 1


@pytest.mark.parametrize("mode", ["GAPMIN", "HLF"])
def test_each_schedule_of_a_mixed_loop(mode, tmp_path):
    def layers(mode):
        @pypto.jit(pass_options={"ooo_sched_mode": mode})
        def kernel(x: Static, w: Static, out: Static, aside: Static):
            for row in pypto.loop(0, x.shape[0], 32):
                part = x[row : row + 32]
                aside[row:] = pypto.matmul(part, w, DT_FP32, b_trans=True).abs()
                gate = pypto.softmax(part.cast(DT_FP32), -1).transpose(0, 1)
                hidden = pypto.matmul(part, w, DT_FP32).abs().cast(DT_FP16)
                out[row:] = pypto.matmul(hidden, w, DT_FP32) * gate

        return kernel

    x, w = random((4096, 32), f16), random((32, 32), f16, seed=1)
    arguments = x, w, blank(x.shape), blank(x.shape)
    run(layers(mode), *arguments)
    hidden = abs(wide(x) @ wide(w)).astype(f16)
    gate = softmax(wide(x)).reshape(-1, 32, 32).swapaxes(1, 2).reshape(x.shape)
    np.testing.assert_allclose(arguments[2], wide(hidden) @ wide(w) * gate, 0.01, 0.01)
    assert_close(arguments[3], abs(wide(x) @ wide(w).T), 100)
    assert model(layers(mode), *arguments).latency_us != model(layers(""), *arguments).latency_us
    with pypto.options(pass_options={"ooo_sched_mode": mode}):
        random_loops.check(1, tmp_path)


@pytest.mark.parametrize("mode", [pl.SplitMode.UP_DOWN, pl.SplitMode.LEFT_RIGHT])
@pytest.mark.parametrize("chip", ["a2a3", "a5"])
def test_a_split_task_uses_both_vector_cores(mode, chip):
    def layers(mode):
        @pl.jit
        def kernel(x, w, gain, out, tops):
            with pl.at(level=pl.Level.CORE_GROUP, optimizations=[pl.split(mode)]):
                for row in pl.range(0, 192, 64):
                    sums = pl.matmul(x[row : row + 64, :], w[:, :])
                    hidden = pl.cast(pl.col_expand_mul(pl.exp(sums / 64), gain[:, :]), pl.FP16)
                    last = pl.abs(pl.matmul(hidden, w[:, :]))
                    out[row : row + 64, :] = last
                    tops[row : row + 64, :] = pl.row_max(last)

        return kernel

    x, w, gain = random((150, 128), f16), random((128, 128), f16, seed=1), random((1, 128))
    arguments = x, w, gain, blank(x.shape), blank((150, 1))
    expected = abs(wide((np.exp(wide(x) @ wide(w) / 64) * gain).astype(f16)) @ wide(w))
    with pypto.options(target=chip):
        layers(mode)(*arguments)
        split, whole = (model(layers(m), *arguments).latency_us for m in (mode, pl.SplitMode.NONE))
    np.testing.assert_allclose(arguments[3], expected, atol=0.02)
    np.testing.assert_array_equal(arguments[4][:, 0], arguments[3].max(1))
    assert split < whole


def test_a_pipeline_has_as_many_buffers_as_stages():
    def time(stage):
        @pl.jit
        def kernel(x, out):
            with pl.at(level=pl.Level.CORE_GROUP):
                for row in pl.pipeline(0, 512, 8, stage=stage):
                    out[row : row + 8, :] = pl.exp(x[row : row + 8, :])

        x, out = random((512, 128)), blank((512, 128))
        kernel(x, out)
        assert_close(out, np.exp(x), 4)
        return model(kernel, x, out).latency_us

    assert time(1) > time(2) > time(4)


@pytest.mark.parametrize("chip", ["a2a3", "a5"])
@pytest.mark.parametrize(
    "dtype, shape, k, n",
    [(f16, (2, 150), 1100, 300), (np.int8, (70,), 96, 40), (f32, (5,), 24, 17)],
)
def test_the_cube_adds_a_bias_and_clamps(chip, dtype, shape, k, n):
    sums = pypto.DT_INT32 if dtype is np.int8 else DT_FP32

    @pypto.jit(target=chip, verify_options={"enable_pass_verify": k < 100})
    def kernel(x: Static, w: Static, bias: Static, out: Static):
        out[:] = (bias + pypto.matmul(x, w, sums)).relu().cast(out.dtype)

    numbers = np.random.default_rng(0).integers
    x, w = numbers(-3, 4, (*shape, k)).astype(dtype), numbers(-3, 4, (k, n)).astype(dtype)
    bias = numbers(-50, 50, n).astype(np.int32 if dtype is np.int8 else f32)
    out = np.zeros((*shape, n), f16 if dtype is f16 else bias.dtype)
    run(kernel, x, w, bias, out)
    np.testing.assert_array_equal(out, np.maximum(wide(x) @ wide(w) + bias, 0))
    assert model(kernel, x, w, bias, out).utilisation["vector"] == 0


@pytest.mark.parametrize("chip", ["a2a3", "a5"])
@pytest.mark.parametrize(
    "dtype, scale, on_cube", [(f16, 0.0123, True), (np.int8, 0.0123, True), (f16, 3.3, False)]
)
def test_the_store_scales_integer_sums(chip, dtype, scale, on_cube):
    @pypto.jit(target=chip, verify_options={"enable_pass_verify": True})
    def kernel(x: Static, w: Static, out: Static):
        out[:] = pypto.matmul(x, w, out.dtype, extend_params={"scale": scale})

    numbers = np.random.default_rng(0).integers
    x, w = numbers(-128, 128, (37, 96), np.int8), numbers(-128, 128, (96, 50), np.int8)
    out = np.zeros((37, 50), dtype)
    run(kernel, x, w, out)
    scaled = (wide(x) @ wide(w)).astype(f32) * (f32(scale).view(np.int32) & -8192).view(f32)
    with np.errstate(over="ignore"):  # the store would saturate, so it is left out
        expected = (scaled if dtype is f16 else scaled.round().clip(-128, 127)).astype(dtype)
    np.testing.assert_array_equal(out, expected)
    assert (model(kernel, x, w, out).utilisation["vector"] == 0) == on_cube


def test_work_on_rows_that_does_not_fuse_is_one_task():
    @pypto.jit
    def kernel(table: Static, rows: Static, weights: Static, out: Static):
        picked = table.index_select(0, rows).reshape([300, 2, 500])
        out[:] = (picked.cast(DT_FP32) * weights).sum(1).cast(DT_FP16)

    table, weights, out = random((90, 500), f16), random((300, 2, 1)), blank((300, 500), f16)
    rows = np.random.default_rng(0).integers(0, 90, 600, np.int32)
    run(kernel, table, rows, weights, out)
    np.testing.assert_allclose(out, (table[rows].reshape(300, 2, 500) * weights).sum(1), atol=2e-3)
    assert model(kernel, table, rows, weights, out).tasks == 2  # the gather, and all the rest


def test_a_variable_that_nothing_reads_leaves_iterations_independent():
    @pypto.jit
    def kernel(x: Static, w: Static, out: Static):
        part = x[:32]
        for row in pypto.loop(0, x.shape[0], 32):
            part = x[row : row + 32]
            out[row:] = pypto.matmul(part, w, DT_FP32).abs()

    x, w, out = random((1600, 32)), random((32, 32), seed=1), blank((1600, 32))
    run(kernel, x, w, out)
    assert_close(out, abs(wide(x) @ wide(w)), 100)
    found = model(kernel, x, w, out)
    assert (found.tasks, found.blocks) == (1, 24)


@pytest.mark.parametrize("rows", [64, 41])
def test_an_a5_passes_tiles_straight_between_its_cores(rows):
    @pypto.jit(target="a5")
    def kernel(x: Static, w: Static, out: Static):
        for item in pypto.loop(x.shape[0]):
            state = pypto.zeros([rows, 64], dtype=DT_FP32)
            for step in pypto.loop(x.shape[1]):
                hidden = pypto.matmul(x[item, step], w, DT_FP32).abs().cast(DT_FP16)
                state = state * 0.5 + pypto.matmul(hidden, w, DT_FP32, b_trans=True)
            out[item] = state

    x, w = random((40, 5, rows, 64), f16), random((64, 64), f16, seed=1)
    out = blank((40, rows, 64))
    run(kernel, x, w, out)
    terms = wide(abs(wide(x) @ wide(w)).astype(f16)) @ wide(w).T
    expected = (terms * 0.5 ** np.arange(4, -1, -1)[:, None, None]).sum(1)
    np.testing.assert_allclose(out, expected, atol=0.1)  # `hidden` may round the other way
    isa = (kernel.compile(x, w, out) / "ir/isa.mlir").read_text()
    assert isa.count("pto.tstore") == 2  # of `out`, by each vector core


@pytest.mark.parametrize(
    "chip, image, filters, strides, padding, dilations",
    [
        ("a2a3", (5, 48, 29, 41), (20, 3, 3), [1, 1], [1, 1, 1, 1], [1, 1]),
        ("a2a3", (6, 64, 45, 60), (70, 5, 3), [2, 1], [0, 3, 2, 0], [1, 2]),
        ("a5", (8, 64, 37, 30), (33, 3, 4), [1, 1], [2, 0, 1, 2], [2, 1]),
    ],
)
def test_the_cube_makes_a_convolutions_patches(chip, image, filters, strides, padding, dilations):
    @pypto.jit(target=chip)
    def kernel(x: Static, w: Static, bias: Static, out: Static):
        extras = {"bias_tensor": bias}
        out[:] = pypto.conv(x, w, DT_FP16, strides, padding, dilations, extend_params=extras)

    numbers = np.random.default_rng(0).integers
    x = numbers(-2, 3, image).astype(f16)
    w = numbers(-2, 3, (filters[0], image[1], *filters[1:])).astype(f16)
    bias = numbers(-9, 9, filters[0]).astype(f16)
    padded = np.pad(x.astype(f32), [(0, 0), (0, 0), padding[:2], padding[2:]])
    spans = [(size - 1) * step + 1 for size, step in zip(filters[1:], dilations, strict=True)]
    windows = np.lib.stride_tricks.sliding_window_view(padded, spans, (2, 3))
    windows = windows[:, :, :: strides[0], :: strides[1], :: dilations[0], :: dilations[1]]
    expected = np.einsum("nchwij,fcij->nfhw", windows, w.astype(f32), optimize=True)
    out = blank(expected.shape, f16)
    run(kernel, x, w, bias, out)
    np.testing.assert_array_equal(out, expected + bias[:, None, None])
    assert "pto.timg2col" in (kernel.compile(x, w, bias, out) / "ir/isa.mlir").read_text()
