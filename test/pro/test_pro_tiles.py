"""Kernels on tiles, against NumPy."""

import ml_dtypes
import numpy as np
import pytest

import pypto
import pypto_pro.language as pl
from pypto_pro.runtime.tilingkey import TilingKeyField

F16, F32, D = pl.DT_FP16, pl.DT_FP32, pl.DYNAMIC
Mat, Left, Right, Acc = (pl.MemorySpace[name] for name in ("Mat", "Left", "Right", "Acc"))


def numbers(*shape, dtype=np.float32):
    return np.random.default_rng(shape).integers(-8, 9, shape).astype(dtype)


def group(shape, dtype, address, ids, *space, **more):
    type = pl.TileType(shape, dtype, *space, **more)
    return pl.make_tile_group(type=type, addrs=address, mutex_ids=ids)


def single(shape, dtype, address, id, *space, **more):
    return group(shape, dtype, address, [id], *space, **more).current()


@pl.jit
def add(x: pl.Tensor[[D, D], F32], y: pl.Tensor[[D, D], F32], out: pl.Tensor[[D, D], F32]):
    firsts, seconds = group([8, 16], F32, 0, [0, 1]), group([8, 16], F32, 1024, [2, 3, 4])
    rows, columns = x.shape
    with pl.section_vector():
        for i in pl.range(pl.get_block_idx() * 8, rows, pl.get_block_num() * 8):
            for j in pl.range(0, columns, 16):
                a, b = firsts.next(), seconds.next()
                for tile in (a, b):
                    pl.set_validshape(tile, [pl.min(8, rows - i), pl.min(16, columns - j)])
                pl.load(a, x, [i, j])
                pl.load(b, y, [i, j])
                total = a if j % 32 else b  # so the mutexes coincide only at run time
                pl.add(total, a, b)
                pl.store(out, total, [i, j])


@pytest.mark.parametrize("arch", ["a3", "a5"])
def test_one_program_serves_every_size_and_number_of_blocks(arch, monkeypatch):
    monkeypatch.setenv("PYPTO_JIT_ARCH", arch)
    programs = set()
    for blocks, shape in ((1, (1, 1)), (3, (50, 70)), (5, (8, 16)), (2, (0, 4))):
        x, y, out = numbers(*shape), numbers(*shape) + 1, np.full(shape, np.nan, np.float32)
        x.flags.writeable = False
        add[None, blocks](x, y, out)
        np.testing.assert_array_equal(out, x + y)
        programs.add(add.compile(x, y, out))
    (source,) = (path.read_text() for path in programs.pop().glob("kernels/*.cpp"))
    assert ("get_buf(" in source, "set_flag(" in source) == (arch == "a5", arch == "a3")
    assert not programs


def test_one_array_may_be_given_twice():
    add[2](x := numbers(20, 40), x, x)
    np.testing.assert_array_equal(x, 2 * numbers(20, 40))


@pytest.mark.parametrize("ordered", [True, False])
def test_the_checker_wants_the_flags(ordered):
    @pl.jit
    def kernel(x: pl.Tensor[[4, 8], F32]):
        tile = pl.make_tile(pl.TileType([4, 8], F32), addr=0)
        pl.load(tile, x, [0, 0])
        if ordered:
            flag = {"set_pipe": pl.PipeType.MTE2, "wait_pipe": pl.PipeType.V, "event_id": 1}
            pl.system.sync_src(**flag)
            pl.system.sync_dst(**flag)
        pl.neg(tile, tile)
        pl.system.bar_all()
        pl.store(x, tile, [0, 0])

    if ordered:
        kernel(x := numbers(4, 8))
        np.testing.assert_array_equal(x, -numbers(4, 8))
    else:
        with pytest.raises(pypto.RunError, match=r"nothing orders the two.*\n +pl.neg"):
            kernel(numbers(4, 8))


def positive(x):
    return np.maximum(x, 0)


def masked(out, a, b, spare):
    mask = single([8, 32], pl.DT_UINT8, 8192, 9)
    pl.gt(mask, a, b)
    pl.select(out, mask, a, -1.0, spare)


def centred(out, a, b, spare):
    column, row = single([8, 1], F32, 8192, 9), single([1, 8], F32, 8256, 10)
    pl.maximum(column, a, spare, dim=0)
    pl.sum(row, b, spare, dim=1)
    pl.expand_sub(out, a, column)
    pl.expand_mul(out, out, row, dim=1)


def sliced(out, a, b, spare):
    pl.expands(out, 3)
    pl.add(out[2:5, :], a[1:4, :], b[5:, :])
    out[0, 7] = a[6, 1] + pl.getval(b, 10)


def sliced_in_numpy(a, b):
    out = np.full_like(a, 3)
    out[2:5], out[0, 7] = a[1:4] + b[5:], a[6, 1] + b[1, 2]
    return out


@pl.vector_function
def in_registers(out, a, b, spare):
    vf = pl.Vf
    every, some = vf.create_mask(), vf.update_mask(20)
    total, last = vf.load_align(a, 0), vf.full(0.0, every, dtype=F32)
    for _ in pl.range(3):
        total, last = vf.add(vf.muls(total, 2.0, every), vf.load_align(b), every), total
    vf.store_align(out, vf.sub(total, last, some), every)


OPERATIONS = [
    (lambda o, a, b, t: pl.div(o, a, 4), lambda a, b: a / 4),
    (lambda o, a, b, t: pl.minimum(o, a, b), np.minimum),
    (lambda o, a, b, t: pl.sub_relu(o, a, b), lambda a, b: positive(a - b)),
    (lambda o, a, b, t: [pl.move(o, b), pl.mul_add_dst(o, a, b)], lambda a, b: a * b + b),
    (
        lambda o, a, b, t: [pl.move(o, a), pl.fused_mul_add_relu(o, a, b)],
        lambda a, b: positive(a * a + b),
    ),
    (lambda o, a, b, t: pl.transpose(o, a), lambda a, b: a.T),
    (masked, lambda a, b: np.where(a > b, a, -1)),
    (centred, lambda a, b: (a - a.max(1, keepdims=True)) * b.sum(0)),
    (sliced, sliced_in_numpy),
    (in_registers, lambda a, b: np.where(np.arange(64).reshape(8, 8) < 20, 4 * (a + b), 0)),
]


def test_operations():
    @pl.jit
    def kernel(x: pl.Tensor[[2, 8, 8], F32], results: pl.Tensor[[pl.STATIC, 8, 8], F32]):
        a, b, out, spare = [single([8, 8], F32, 256 * id, id) for id in range(4)]
        for at, (operation, _) in enumerate(OPERATIONS):
            pl.load(a, x, [0, 0, 0])
            pl.load(b, x, [1, 0, 0])
            operation(out, a, b, spare)
            pl.store(results, out, [at, 0, 0])

    kernel(x := numbers(2, 8, 8), results := np.zeros((len(OPERATIONS), 8, 8), np.float32))
    for result, (_, model) in zip(results, OPERATIONS, strict=True):
        np.testing.assert_array_equal(result, model(*x))


def test_views_of_global_memory():
    @pl.jit
    def kernel(raw: pl.Ptr[pl.DT_UINT8], out: pl.Tensor[[3, 2, 8], F32], step: int):
        x = pl.make_tensor(pl.addptr(pl.make_ptr(raw, F32), 8), [4, 3, 8])
        tile = single([2, 8], F32, 0, 0)
        pl.load_tile(tile, x, [1, 2, 0], order=[0, 2])
        pl.store(out, tile, [0, 0, 0])
        for at in pl.range(1, 3):
            pl.load(tile, x, [0, at, 0])
            pl.store(out, tile, [at, 0, 0])
            pl.set_stride(x, [step, 1])

    raw, out = numbers(104), np.zeros((3, 2, 8), np.float32)
    kernel(raw, out, 24)
    x = raw[8:].reshape(4, 3, 8)
    np.testing.assert_array_equal(out, [x[2:, 2], x[0, 1:], x[:2, 2]])


def product(a, b_transposed, total):
    """In two halves of K, from one load."""
    wide, tall = single([32, 64], F16, 0, 0, Mat), single([64, 32], F16, 4096, 1, Mat, layout=pl.ZN)
    lefts, rights = group([32, 32], F16, 0, [2, 3], Left), group([32, 32], F16, 0, [4, 5], Right)
    pl.load(wide, a, [0, 0])
    pl.load(tall, b_transposed, [0, 0], order=[1, 0])
    for k in pl.range(0, 64, 32):
        pl.move(lefts.next(), wide, [0, k])
        pl.move(rights.next(), tall, [k, 0])
        if k == 0:
            pl.matmul(total, lefts.current(), rights.current())
        else:
            pl.matmul_acc(total, total, lefts.current(), rights.current())


@pytest.mark.parametrize("arch", ["a3", "a5"])
def test_a_quantised_product(arch):
    @pl.jit(arch=arch)
    def kernel(
        a: pl.Tensor[[32, 64], F16],
        b: pl.Tensor[[32, 64], F16],
        out: pl.Tensor[[32, 32], pl.DT_INT8],
        scale: float,
    ):
        with pl.section_cube():
            product(a, b, total := single([32, 32], F32, 0, 6, Acc))
            pl.store(out, total, [0, 0], scale=scale, relu_pre_mode=pl.ReluPreMode.NormalRelu)

    a, b = numbers(2, 32, 64, dtype=np.float16)
    kernel(a, b, out := np.zeros((32, 32), np.int8), 0.25)
    np.testing.assert_array_equal(out, np.rint(a.astype(float) @ b.T / 4).clip(0, 127))


def test_the_cube_hands_a_half_to_each_vector_core():
    @pl.jit
    def kernel(
        a: pl.Tensor[[32, 64], F16], b: pl.Tensor[[32, 64], F16], out: pl.Tensor[[D, 32], F32]
    ):
        half = single([16, 32], F32, 0, 7)
        with pl.section_cube():
            product(a, b, total := single([32, 32], F32, 0, 6, Acc))
            pl.move(half, total, acc_to_vec_mode=pl.AccToVecMode.DualModeSplitM)
            pl.system.set_cross_core(pipe=pl.PipeType.FIX, event_id=3)
        with pl.section_vector():
            pl.system.wait_cross_core(pipe=pl.PipeType.V, event_id=3)
            pl.add(half, half, pl.get_block_idx())
            pl.store_tile(out, half, [pl.get_block_idx(), 0])

    a, b = numbers(2, 32, 64, dtype=np.float16)
    kernel[2](a, b, out := np.zeros((64, 32), np.float32))
    wanted = np.tile(a.astype(float) @ b.T, (2, 1)) + np.arange(64)[:, None] // 16
    np.testing.assert_array_equal(out, wanted)


def test_mx_scales_that_cancel_may_be_extreme():
    f8, scales = pl.DT_FP8E5M2, pl.DT_FP8E8M0

    @pl.jit
    def kernel(
        x: pl.Tensor[[64, 64], f8],
        by_rows: pl.Tensor[[64, 1, 2], scales],
        by_columns: pl.Tensor[[1, 64, 2], scales],
        out: pl.Tensor[[64, 64], F32],
    ):
        sources = [
            (x, [64, 64], Left, pl.NZ),
            (x, [64, 64], Right, pl.NZ),
            (by_rows, [64, 2], pl.MemorySpace.ScaleLeft, pl.ZZ),
            (by_columns, [2, 64], pl.MemorySpace.ScaleRight, pl.NN),
        ]
        with pl.section_cube():
            operands = []
            for id, (tensor, shape, space, layout) in enumerate(sources):
                staged = single(shape, tensor.dtype, 4096 * id, id, Mat, layout=layout)
                operands.append(single(shape, tensor.dtype, 0, 4 + id, space))
                pl.load(staged, tensor, [0] * len(tensor.shape))
                pl.move(operands[-1], staged)
            pl.matmul_mx(total := single([64, 64], F32, 0, 8, Acc), *operands)
            pl.store(out, total, [0, 0])

    x, out = numbers(64, 64), np.zeros((64, 64), np.float32)
    for first, second in (([128, 126], [127, 129]), ([254, 0], [1, 255 - 1])):
        exponents = [np.tile(np.uint8(pair), (64, 1)) for pair in (first, second)]
        kernel(x.astype(ml_dtypes.float8_e5m2), exponents[0][:, None], exponents[1][None], out)
        weights = np.repeat(2.0 ** (np.add(first, second) - 254), 32)
        np.testing.assert_array_equal(out, x * weights @ x)


class Key:
    Times = TilingKeyField(bits=2, values=[5, 2, 3])
    Negated = TilingKeyField(bits=1, values=[0, 1])

    def is_valid(self, key):
        return key != (3, 1)


@pl.jit(tiling_key=Key, datatype={"x": "Element"})
def scaled(x: pl.Ptr[pl.DT_UINT8]):
    element, factor = Element, -Times if Negated else Times  # noqa: F821
    tile, tensor = single([1, 16], element, 0, 0), pl.make_tensor(x, [16], dtype=element)
    pl.load(tile, tensor, [0])
    pl.mul(tile, tile, factor)
    pl.store(tensor, tile, [0])


def test_keys_and_dtypes_choose_the_kernel():
    for times, negated, dtype, host in ((5, 1, F16, np.float16), (3, 0, pl.DT_INT32, np.int32)):
        x = numbers(16, dtype=host)
        scaled[None, 1, {"Times": times, "Negated": negated}, {"x": dtype}](x)
        np.testing.assert_array_equal(x, numbers(16) * times * (-1) ** negated)
    assert scaled.schema.pack({"Times": 2, "Negated": 1}) == 0b101


@pytest.mark.parametrize(
    ("key", "complaint"),
    [
        ({"Times": 3, "Negated": 1}, "is_valid refuses"),
        ({"Times": 1, "Negated": 0}, r"Times is 1, but must be in \[5, 2, 3\]"),
        ({"Times": 2}, "must be a dict of"),
    ],
)
def test_a_bad_key_is_refused(key, complaint):
    with pytest.raises(ValueError, match=complaint):
        scaled[None, 1, key, {"x": F16}]
