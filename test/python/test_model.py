"""The cost model against published times, and what each control does to modelled time."""

import importlib
from pathlib import Path

import numpy as np
import pytest

import pypto
from pypto.toolkit import model

with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(Path(__file__).parents[2] / "bench")
    chip, cases = map(importlib.import_module, ["_chip", "_tuning_cases"])

HALVES = pypto.Tensor([], pypto.DT_FP16)


def test_our_kernels_in_published_tilings_take_about_the_published_times(tmp_path):
    assert chip.gemm(tmp_path, 3072).model().latency_us == pytest.approx(206.7, rel=0.15)
    assert chip.attention(tmp_path, 4096).model().latency_us == pytest.approx(88.9, rel=0.3)


def test_automatic_planning_is_as_good_as_that_by_hand(tmp_path):
    for make, sizes in (chip.add, (1 << 16, 512)), (chip.gemm, (1536,)):
        hand, ours = (make(tmp_path, *sizes, by_hand).model().block_us for by_hand in (True, False))
        assert ours <= 1.03 * hand


def test_the_published_tuning_cases_go_the_same_way():
    one, some, many = map(cases.stitched, (1, 128, 512))
    assert one.kernel_us > some.kernel_us > many.kernel_us
    assert one.latency_us > many.latency_us > some.latency_us
    narrow, diagonal = map(cases.multiplied, (cases.narrow_product, cases.diagonal_product))
    assert narrow.latency_us > 1.5 * diagonal.latency_us
    assert cases.normalised(256).kernel_us > 1.3 * cases.normalised(1024).kernel_us


def test_the_block_diagonal_product_is_the_same_product():
    a, b = (np.arange(rows * 16).reshape(rows, 16) % 3 for rows in (2048, 16))
    out = np.zeros(a.shape, "bfloat16")
    cases.diagonal_product(a.astype("bfloat16"), b.astype("bfloat16"), out)
    np.testing.assert_array_equal(out.astype(int), a @ b)


def test_it_does_not_depend_on_the_hosts_threads():
    def modelled(threads):
        with pypto.options(num_threads=threads):
            return cases.stitched(7)

    assert modelled(1) == modelled(4)


def test_an_index_that_a_task_computes_is_followed():
    @pypto.jit(pass_options={"auto_mix_partition": 0})
    def some_rows(count: pypto.Tensor, x: pypto.Tensor, out: pypto.Tensor):
        for i in pypto.loop((count + 1)[0]):
            out[i:, :] = out[i : i + 1, :] + x[i : i + 1, :]

    x, out = np.ones((16, 64), np.float32), np.zeros((16, 64), np.float32)
    few, more = (model(some_rows, np.array([n], np.int32), x, out).tasks for n in (2, 8))
    assert (few - 1) * 3 == more - 1
    assert not out.any()


@pypto.jit
def product(a: HALVES, w: HALVES, out: HALVES, policy=None):
    if policy:
        w.set_cache_policy(policy, True)
    pypto.set_cube_tile_shapes([16, 16], [64, 256], [128, 128])
    pypto.set_pass_options(cube_l1_reuse_setting={"DEFAULT": 1})
    for _ in pypto.loop(4):
        out[:] = pypto.matmul(a, w, pypto.DT_FP16)


def test_weights_are_faster_as_nz_or_prefetched_and_slower_uncached(monkeypatch):
    a, w, out = (np.zeros(shape, np.float16) for shape in [(16, 1024), (1024, 3072), (16, 3072)])
    plain = model(product, a, w, out).latency_us
    boxed = pypto.from_torch(w, tensor_format=pypto.TileOpFormat.TILEOP_NZ)
    assert model(product, a, boxed, out).latency_us < 0.98 * plain
    assert model(product, a, w, out, pypto.CachePolicy.NONE_CACHEABLE).latency_us > 1.03 * plain
    assert model(product, a, w, out, pypto.CachePolicy.PREFETCH).latency_us < plain
    monkeypatch.setenv("PTO_MODEL", "l2_mib=1")
    assert model(product, a, w, out).latency_us > 1.03 * plain


@pytest.mark.parametrize("setting", ["speed=1", "hbm_rate", "hbm_rate=0", "hbm_rate=1x"])
def test_a_wrong_parameter_is_refused(monkeypatch, setting):
    monkeypatch.setenv("PTO_MODEL", setting)
    with pytest.raises(pypto.Error, match=r"PTO_MODEL: '(speed|hbm_rate)'"):
        cases.normalised(1024)
