"""Loops that run inside a chip's tasks. PTO_TEST_SEEDS=FIRST:END tries other random ones."""

import math
import os

import numpy as np
import pytest

import pypto
import random_chains
import random_loops
from pypto import DT_FP16, DT_FP32, DYNAMIC
from pypto.toolkit import model
from support import Static, assert_close, blank, f16, random, run, softmax, wide

FIRST, END = map(int, os.environ.get("PTO_TEST_SEEDS", "0:2").split(":"))


@pytest.mark.parametrize("number", range(FIRST, END))
def test_random_loop_nests(number, tmp_path, monkeypatch):
    monkeypatch.setenv("PTO_STRICT", "1")
    with pypto.options(target=["a2a3", "a5"][number % 2], check=True):
        staged = [random_loops.check(4 * number + i, tmp_path) for i in range(4)]
    assert any(staged)


@pytest.mark.parametrize("number", range(FIRST, END))
def test_random_chains_of_grids(number, tmp_path):
    with pypto.options(target=["a2a3", "a5"][number % 2], check=True):
        staged = [random_chains.check(5 * number + i, tmp_path) for i in range(5, 10)]
    assert any(staged) or number > 1  # about a third have a chain


def positions(scores, shift):
    rows, cols = (pypto.arange(size) for size in scores.shape[-2:])
    return (rows + shift).unsqueeze(1), cols


def causal(scores, shift):
    rows, cols = positions(scores, shift)
    return pypto.where(cols <= rows, scores, -math.inf)


def hidden_from(scores, shift):
    rows, cols = positions(scores, shift)
    return pypto.where(rows + 1 <= cols, -3e38, scores)


def added(scores, shift):
    return scores + pypto.triu(pypto.full(scores.shape[-2:], -math.inf, DT_FP32), shift + 1)


def dimmed(scores, shift):
    rows, cols = positions(scores, shift)
    return pypto.where(rows >= cols, scores, -1.0)


MASKS = {causal: -np.inf, hidden_from: -3e38, added: -np.inf, dimmed: -1.0}


def attention(mask, shift, annotation=Static):
    @pypto.jit
    def kernel(q: annotation, k: annotation, v: annotation, out: annotation):
        scores = pypto.matmul(q, k, DT_FP32, b_trans=True) * 0.25
        weights = pypto.softmax(mask(scores, shift) if mask else scores, -1)
        out[:] = pypto.matmul(weights.cast(DT_FP16), v, DT_FP16)

    return kernel


def attend(q, k, v, fill=None, shift=0):
    scores = wide(q) @ wide(k).swapaxes(-1, -2) * 0.25
    if fill is not None:
        scores = np.where(np.tri(*scores.shape[-2:], shift, bool), scores, fill)
    with np.errstate(invalid="ignore"):
        return softmax(scores) @ wide(v)


def arguments(leading, rows, cols, shared=None):
    keys = (*(leading if shared is None else shared), cols, 16)
    q = random((*leading, rows, 16), f16)
    return q, random(keys, f16, seed=1), random(keys, f16, seed=2), blank(q.shape, f16)


@pytest.mark.parametrize(
    ("mask", "shift"), [(causal, 2000), (causal, -7), (hidden_from, -7), (added, 900), (dimmed, 5)]
)
def test_a_masked_softmax_between_matmuls_is_computed_in_blocks(mask, shift):
    given, kernel = arguments([], 210, 2210), attention(mask, shift)
    with pypto.options(target="a2a3", check=True):
        run(kernel, *given)
        assert "210x2210xf32" not in (kernel.compile(*given) / "ir/block.mlir").read_text()
    assert_close(given[3], attend(*given[:3], MASKS[mask], shift), 2)


def test_attention_with_dynamic_sizes(target):
    kernel = attention(causal, 300, pypto.Tensor([DYNAMIC, DYNAMIC, ...]))
    for heads, rows, cols in (13, 20, 1100), (1, 3, 1100), (2, 130, 7), (2, 17, 0), (0, 5, 5):
        given = arguments([heads], rows, cols)
        run(kernel, *given)
        assert_close(given[3], attend(*given[:3], -np.inf, 300), 2)


def test_dynamic_sizes_cost_little():
    given = arguments([24], 1024, 4096)
    with pypto.options(target="a2a3"):
        static, dynamic = (
            model(attention(causal, 3072, shapes), *given).latency_us
            for shapes in (Static, pypto.Tensor([DYNAMIC, DYNAMIC, ...]))
        )
    assert dynamic < 1.3 * static


def test_heads_that_share_keys_and_a_softmax_written_out(target):
    @pypto.jit
    def kernel(q: Static, k: Static, v: Static, out: Static):
        scores = pypto.matmul(q, k, DT_FP32, b_trans=True) * 0.25
        weights = (scores - scores.amax(-1, keepdim=True)).exp()
        mixed = pypto.matmul(weights.cast(DT_FP16), v, DT_FP32) / weights.sum(-1, keepdim=True)
        out[:] = mixed.cast(DT_FP16)

    given = arguments([2, 3], 40, 1030, shared=[2, 1])
    run(kernel, *given)
    assert_close(given[3], attend(*given[:3]), 2)
    assert "40x1030xf32" not in (kernel.compile(*given) / "ir/block.mlir").read_text()


def test_a_causal_mask_saves_work_and_tasks_do_not_grow():
    with pypto.options(target="a2a3"):
        short, whole, half = (
            model(attention(mask, 0), *arguments([], length, length))
            for mask, length in ((None, 2048), (None, 8192), (causal, 8192))
        )
    assert short.tasks == whole.tasks == 1
    assert half.latency_us < 0.9 * whole.latency_us


@pytest.mark.parametrize("chip", ["a2a3", "a5"])
def test_pointwise_work_joins_the_task_of_its_matmuls(chip):
    rows = pypto.Tensor([DYNAMIC, ...])

    @pypto.jit(target=chip, check=True)
    def gated(x: rows, w: Static, u: Static, bias: Static, out: rows):
        out[:] = ((x @ w + bias).relu() * (x @ u)).cast(DT_FP16)

    w, u, bias = random((24, 530)), random((24, 530), seed=1), random(530)
    for count in 0, 1, 300:
        x, out = random((count, 24)), blank((count, 530), f16)
        run(gated, x, w, u, bias, out)
        assert_close(out, np.maximum(wide(x) @ w + bias, 0) * (wide(x) @ u))
    assert model(gated, x, w, u, bias, out).tasks == 1


def test_auto_mix_partition_decides_whether_a_loop_is_one_task():
    def scaled(x: Static, out: Static):
        for i in pypto.loop(x.shape[0]):
            out[i] = x[i] @ x[i] * 2

    x = random((60, 32, 32))
    tasks = []
    merged = {"vec_nbuffer_setting": {-1: 2}}
    for options in {}, {"auto_mix_partition": 0}, merged, merged | {"auto_mix_partition": 1}:
        kernel, out = pypto.jit(scaled, target="a2a3", pass_options=options), blank(x.shape)
        run(kernel, x, out)
        assert_close(out, wide(x) @ x * 2, 16)
        tasks.append(model(kernel, x, out).tasks)
    assert tasks == [1, 120, 120, 1]


def test_the_checker_sees_a_gap_in_a_temporary_that_is_copied_out():
    @pypto.jit(check=True)
    def half_written(x: pypto.Tensor, out: pypto.Tensor):
        scratch = pypto.tensor([8], pypto.DT_INT32)
        scratch[0:] = x
        out[:] = scratch

    with pytest.raises(pypto.RunError, match="nothing has written"):
        half_written(np.ones(4, np.int32), np.zeros(8, np.int32))
