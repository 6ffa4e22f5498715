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
