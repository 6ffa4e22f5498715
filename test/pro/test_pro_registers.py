"""Vector functions, SIMT functions and pipelines, against NumPy."""

import ml_dtypes
import numpy as np
import pytest
from test_pro_tiles import numbers, product, single

import pypto_pro.language as pl

F16, F32 = pl.DT_FP16, pl.DT_FP32
vf = pl.Vf


def on_tiles(body, x):
    """Gives `body(out, x)` two tiles of x's shape, the first filled with -1."""
    shape = list(x.shape)

    @pl.jit(arch="a5")
    def kernel(x: pl.Tensor[shape, F32], out: pl.Tensor[shape, F32]):
        given, result = single(shape, F32, 0, 0), single(shape, F32, 16384, 1)
        pl.load(given, x, [0, 0])
        pl.expands(result, -1.0)
        body(result, given)
        pl.store(out, result, [0, 0])

    kernel(x, out := np.zeros_like(x))
    return out


def through(dtype, x, mask):
    return vf.astype(vf.astype(x, mask, dtype=dtype), mask, dtype=F32)


def rounded(dtype):
    return lambda x: x.astype(dtype).astype(np.float32)


LANES = np.arange(64)
OPERATIONS = [
    (lambda x, m: vf.muls(x, 2.0, vf.update_mask(20)), lambda x: np.where(LANES < 20, 2 * x, 0)),
    (lambda x, m: vf.select(x, vf.neg(x, m), vf.gt(x, 0.0, m)), abs),
    (lambda x, m: vf.full(vf.reduce_max(x, m), m), lambda x: np.full(64, x.max())),
    (lambda x, m: vf.reduce_sum(vf.truncate(x, m), m), lambda x: (LANES == 0) * np.trunc(x).sum()),
    (lambda x, m: vf.interleave(x, x)[1], lambda x: x[32:].repeat(2)),
    (lambda x, m: vf.squeeze(x, vf.create_mask(pl.MaskPattern.M4)), lambda x: [*x[::4], *[0] * 48]),
    (lambda x, m: through(F16, x, m), rounded(np.float16)),
    (lambda x, m: through(pl.DT_FP8E4M3FN, x, m), rounded(ml_dtypes.float8_e4m3fn)),
]


def test_instructions():
    @pl.vector_function
    def body(out, x):
        every = vf.create_mask()
        for row, (operation, _) in enumerate(OPERATIONS):
            vf.store_align(out, operation(vf.load_align(x, 64 * row), every), every, 64 * row)

    x = np.random.default_rng(0).uniform(-9, 9, (len(OPERATIONS), 64)).astype(np.float32)
    for found, row, (_, expected) in zip(on_tiles(body, x), x, OPERATIONS, strict=True):
        np.testing.assert_array_equal(found, expected(row))


@pytest.mark.parametrize("has_barrier", [True, False])
def test_a_load_after_a_store_needs_a_barrier(has_barrier):
    @pl.vector_function
    def body(out, x):
        every = vf.create_mask()
        vf.store_align(x, vf.adds(vf.load_align(x), 1.0, every), every)
        if has_barrier:
            vf.mem_bar(pl.MemBarMode.VST_VLD)
        vf.store_align(out, vf.load_align(x, 8), vf.update_mask(10))

    x = numbers(2, 64)
    if has_barrier:
        np.testing.assert_array_equal(on_tiles(body, x).flat[:11], [*x[0, 8:18] + 1, -1])
    else:
        with pytest.raises(Exception, match=r"Put mem_bar\(VST_VLD\) between"):
            on_tiles(body, x)


@pytest.mark.parametrize("lanes", [8, 9])
def test_a_lane_without_a_value_matters_only_if_it_is_active(lanes):
    @pl.vector_function
    def body(out, x):
        ends = vf.load_align(x, 56)  # 8 lanes of x, and then bytes that nothing has written
        vf.store_align(out, vf.reduce_sum(ends, vf.update_mask(lanes)), vf.create_mask())

    x = numbers(1, 64)
    if lanes == 8:
        assert on_tiles(body, x)[0, 0] == x[0, 56:].sum()
    else:
        with pytest.raises(Exception, match="vlds"):
            on_tiles(body, x)


def test_threads_transpose_a_tile():
    @pl.simt.function(max_threads=256)
    def transpose(out, x):
        at = pl.simt.thread_idx()
        out[at.y, at.x] = x[at.x, at.y] + pl.simt.block_dim().x

    x = numbers(16, 16)
    found = on_tiles(lambda *tiles: pl.simt.launch(transpose, threads=(16, 16), args=tiles), x)
    np.testing.assert_array_equal(found, x.T + 16)


def test_vector_cores_share_some_columns_of_an_accumulator():
    @pl.jit(arch="a5")
    def kernel(
        a: pl.Tensor[[32, 64], F16], b: pl.Tensor[[32, 64], F16], out: pl.Tensor[[32, 16], F32]
    ):
        half = single([16, 16], F32, 0, 7)
        with pl.section_cube():
            product(a, b, total := single([32, 32], F32, 0, 6, pl.MemorySpace.Acc))
            pl.move(half, total, [0, 16], acc_to_vec_mode=pl.AccToVecMode.DualModeSplitM)
            pl.system.set_cross_core(pipe=pl.PipeType.FIX, event_id=3)
        with pl.section_vector():
            pl.system.wait_cross_core(pipe=pl.PipeType.MTE3, event_id=3)
            pl.store_tile(out, half, [pl.get_block_idx(), 0])

    a, b = numbers(2, 32, 64, dtype=np.float16)
    kernel(a, b, out := np.zeros((32, 16), np.float32))
    np.testing.assert_array_equal(out, a.astype(float) @ b[16:].T)


@pytest.mark.parametrize("preload", [0, 2])
def test_a_pipeline_orders_the_tiles_that_cores_share(preload):
    @pl.pipeline.stage
    def multiply(halves, a, b):
        product(a, b, total := single([32, 32], F32, 0, 6, pl.MemorySpace.Acc))
        pl.move(halves.next(), total, acc_to_vec_mode=pl.AccToVecMode.DualModeSplitM)

    @pl.pipeline.stage
    def finish(halves, out, i):
        pl.add(result := single([16, 32], F32, 8192, 9), halves.next(), i)
        pl.store_tile(out, result, [2 * i + pl.get_block_idx(), 0])

    @pl.jit(arch="a5", pipeline=pl.pipeline.PipelineConfig(preload=preload))
    def kernel(
        a: pl.Tensor[[32, 64], F16], b: pl.Tensor[[32, 64], F16], out: pl.Tensor[[160, 32], F32]
    ):
        half, events = pl.TileType([16, 32], F32), {"fwd_ids": [0, 1], "bwd_ids": [2, 3]}
        halves = pl.make_tile_group(type=half, addrs=0, mutex_ids=[7, 8], **events)
        for i in pl.range(5):
            with pl.section_cube():
                multiply(halves, a, b)
            with pl.section_vector():
                finish(halves, out, i)

    a, b = numbers(2, 32, 64, dtype=np.float16)
    kernel(a, b, out := np.zeros((160, 32), np.float32))
    expected = np.tile(a.astype(float) @ b.T, (5, 1)) + np.arange(160)[:, None] // 32
    np.testing.assert_array_equal(out, expected)
