"""A bad kernel or call is refused at the user's line."""

import numpy as np
import pytest

import pypto
import pypto_pro.language as pl
from pypto_pro.runtime.tilingkey import TilingKeyField

F32 = pl.DT_FP32


def tile(address=0, shape=(8, 8), dtype=F32, *space):
    return pl.make_tile(pl.TileType(shape, dtype, *space), addr=address)


def kept_struct(x, n):
    last = pl.struct("Pair", a=0)
    for i in pl.range(n):
        fresh = pl.struct("Pair", a=i)
        x[0, 0] = last.a
        last = fresh


def one_arm(x, n):
    if n > 0:
        value = n + 1
    x[0, 0] = value


def other_type(x, n):
    pl.load(tile() if n else tile(0, (8, 16)), x, [0, 0])


def nested_sections(x, n):
    with pl.section_vector():  # noqa: SIM117
        with pl.section_cube():
            pass


MISTAKES = [
    (lambda x, n: tile(16), "an address in Vec is a multiple of 32, not 16"),
    (lambda x, n: tile(n), "address must be known when the kernel is compiled"),
    (lambda x, n: tile(0, (8, 4)), "a multiple of 32 bytes, but this has 16"),
    (lambda x, n: pl.expands(tile(1 << 18), 0), "vec"),
    (lambda x, n: pl.load(tile(), x, [0]), "the offsets must have 2 entries, not 1"),
    (lambda x, n: pl.load(tile(), x, [8, 0]), "the offset 8 is outside axis 0, of size 8"),
    (lambda x, n: pl.load(x, tile(), [0, 0]), "this expects a tensor, not a 8x8 Vec tile"),
    (lambda x, n: pl.store(x, tile(), [0, 0], order=[1, 0]), "order must be ascending"),
    (lambda x, n: pl.add(tile(), tile(), tile(0, (8, 8), pl.DT_INT32)), "tadd.*i32"),
    (lambda x, n: pl.add(tile(), tile(), None), "this expects a tile, not None"),
    (lambda x, n: pl.exp(tile(), tile(), mode=1), "unexpected keyword argument 'mode'"),
    (lambda x, n: pl.set_validshape(tile(), [9, 1]), "a valid extent is 9"),
    (lambda x, n: pl.load(tile(0, (16, 16), F32, pl.MemorySpace.Mat), x, [0, 0]), "section_cube"),
    (lambda x, n: pl.printf("%d %d", n), "'%d' has no value to print"),
    (lambda x, n: pl.printf("%n", n), "'%n' is not supported"),
    (lambda x, n: pl.struct("S", a=0).b, "the struct S has no field 'b'"),
    (lambda x, n: pl.simt.thread_idx(), "pl.simt.thread_idx is not supported"),
    (lambda x, n: pl.Vf.astype(), "pl.Vf.astype is not supported"),
    (kept_struct, "'last' cannot be used here: a struct that a run-time loop makes"),
    (one_arm, "'value' cannot be used here"),
    (other_type, "8x8 Vec tile of DT_FP32 on one path"),
    (nested_sections, "cannot lie inside one for the other kind of core"),
]


@pytest.mark.parametrize(("body", "complaint"), MISTAKES, ids=[text for _, text in MISTAKES])
def test_a_bad_kernel(body, complaint):
    @pl.jit
    def kernel(x: pl.Tensor[[8, 8], F32], n: int):
        body(x, n)

    with pytest.raises(pypto.CompileError, match=complaint) as caught:
        kernel(np.zeros((8, 8), np.float32), 1)
    assert caught.value.location.file == __file__


@pl.jit
def fill(x: pl.Tensor[[pl.DYNAMIC, 2], F32], n: pl.DT_INT8):
    x[0, 0] = n


GOOD = np.zeros((3, 2), np.float32)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ((GOOD,), "missing a required argument: 'n'"),
        ((GOOD[0], 1), r"'x' expects the shape \[DYNAMIC, 2\], not \[2\]"),
        ((GOOD.astype(np.float16), 1), "'x' expects DT_FP32, not float16"),
        ((GOOD[::2], 1), "'x' is not contiguous"),
        ((np.frombuffer(bytes(8), np.float32)[None], 1), "'x' is read-only"),
        (([[1, 2]], 1), "'x' expects a NumPy array or a torch tensor"),
        ((GOOD, 128), "'n' is 128, which does not fit in DT_INT8"),
        ((GOOD, 1.5), "'n' expects a number of DT_INT8"),
    ],
)
def test_a_bad_call(arguments, complaint):
    with pytest.raises(pypto.ArgumentError, match=complaint) as caught:
        fill(*arguments)
    assert caught.value.location.file == __file__


@pytest.mark.parametrize(
    ("declare", "complaint"),
    [
        (lambda: fill[0], "the number of blocks is from 1 to 32767, not 0"),
        (lambda: fill[None, 1, {"A": 1}], r"launch this kernel as fill\[stream, blocks\]"),
        (lambda: pl.jit(speed=11)(tile), "speed= is not supported"),
        (lambda: pl.jit(arch="a9")(fill)(GOOD, 1), "the architecture 'a9' is not supported"),
        (lambda: pl.jit(one_arm)(GOOD, 1), "annotate this with"),
        (lambda: TilingKeyField(bits=1, values=[0, 1, 2]), "3 values do not fit in 1 bits"),
        (lambda: TilingKeyField(bits=1, values=[1, 1]), "different integers"),
        (lambda: pl.jit(tiling_key=int)(tile), "expects a class with a TilingKeyField"),
    ],
)
def test_a_bad_declaration(declare, complaint):
    with pytest.raises(pypto.Error, match=complaint):
        declare()
