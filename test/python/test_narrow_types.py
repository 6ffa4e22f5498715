"""FP4, INT4 and HiFloat8 in the tensor language and the tile language."""

import ml_dtypes
import numpy as np
import pytest

import pypto
import pypto.language as pl
from pypto import Tensor

FP4, F32 = pypto.DT_FP4_E2M1, pypto.DT_FP32
BYTES = np.arange(256, dtype=np.uint8).reshape(4, 64)


def hifloat8(byte):
    """From the format's definition: a sign, a prefix, an exponent and a fraction."""
    sign, bits = (-1) ** (byte >> 7), f"{byte & 127:07b}"
    if byte in (0x80, 0x6F, 0xEF):
        return np.nan if byte == 0x80 else sign * np.inf
    for prefix, width in (("11", 4), ("10", 3), ("01", 2), ("001", 1), ("0001", 0)):
        if bits.startswith(prefix):
            exponent, fraction = bits[len(prefix) :][:width], bits[len(prefix) + width :]
            power = (-1) ** int(exponent[0]) * int("1" + exponent[1:], 2) if width else 0
            return sign * 2.0**power * int("1" + fraction, 2) / 2 ** len(fraction)
    return sign * 2.0 ** (int(bits, 2) - 23) if byte & 127 else 0


NIBBLES = {
    FP4: np.arange(16, dtype=np.uint8).view(ml_dtypes.float4_e2m1fn).astype(np.float32),
    pypto.DT_FP4_E1M2: np.float32([*np.arange(8) / 4, *-(np.arange(8) / 4)]),
    pypto.DT_INT4: np.float32([*range(8), *range(-8, 0)]),
}


def decoded(raw, dtype):
    if dtype is pypto.DT_HF8:
        return np.float32([hifloat8(byte) for byte in range(256)])[raw]
    return NIBBLES[dtype][np.stack([raw & 15, raw >> 4], -1)].reshape(len(raw), -1)


@pytest.mark.parametrize("dtype", [*NIBBLES, pypto.DT_HF8])
def test_every_value_is_read_and_written(dtype):
    @pypto.jit(target="a5")
    def kernel(x: Tensor([], dtype), wide: Tensor, again: Tensor([], dtype)):
        wide[:] = x.cast(F32)
        again[:] = wide.cast(dtype)

    expected = decoded(BYTES, dtype)
    kernel(BYTES, wide := np.zeros_like(expected), again := np.zeros_like(BYTES))
    np.testing.assert_array_equal(wide, expected)
    np.testing.assert_array_equal(again, BYTES)


@pytest.mark.parametrize("target", ["a5", "cpu"])
def test_rounding(target):
    @pypto.jit(target=target)
    def kernel(x: Tensor, fp4: Tensor([], FP4), hif8: Tensor([], pypto.DT_HF8)):
        fp4[:], hif8[:] = x.cast(FP4), (x * x * x * 128).cast(pypto.DT_HF8)

    x = np.arange(-128, 128, dtype=np.float32).reshape(4, 64) / 16
    kernel(x, fp4 := np.zeros((4, 32), np.uint8), hif8 := np.zeros_like(BYTES))
    np.testing.assert_array_equal(decoded(fp4, FP4), x.astype(ml_dtypes.float4_e2m1fn))
    steps = np.sort(np.minimum(decoded(BYTES, pypto.DT_HF8).flat[:128], 49152))
    nearest = steps[np.searchsorted((steps[1:] + steps[:-1]) / 2, abs(128 * x**3), "right")]
    expected = np.copysign(np.where(nearest > 32768, np.inf, nearest), x)
    np.testing.assert_array_equal(decoded(hif8, pypto.DT_HF8), expected)


def test_mxfp4_is_quantised_and_multiplied():
    @pypto.jit(target="a5")
    def kernel(x: Tensor, elements: Tensor([pypto.DYNAMIC, 128], FP4), out: Tensor):
        elements[:], scales = pypto.quant_mx(x, FP4)
        options = {"b_trans": True, "scale_b_trans": True}
        out[:] = pypto.scaled_mm(elements, elements, F32, scales, scales, **options)

    x = np.random.default_rng(0).normal(size=(32, 128)).astype(np.float32)
    kernel(x, elements := np.zeros((32, 64), np.uint8), out := np.zeros((32, 32), np.float32))
    scales = 2 ** (np.floor(np.log2(abs(x).reshape(32, 4, 32).max(-1))) - 2).repeat(32, 1)
    rounded = (x / scales).astype(ml_dtypes.float4_e2m1fn).astype(np.float32)
    np.testing.assert_array_equal(decoded(elements, FP4), rounded)
    np.testing.assert_allclose(out, (rounded * scales) @ (rounded * scales).T)


def test_arithmetic_needs_a_cast():
    @pypto.jit(target="a5")
    def kernel(x: Tensor([], pypto.DT_INT4)):
        x[:] = x + x

    with pytest.raises(pypto.CompileError, match="add does not take DT_INT4; cast it first"):
        kernel(BYTES.copy())


def test_tiles():
    @pl.jit
    def kernel(x: pl.Tensor[[4, 64], pl.UINT8], out: pl.Out[pl.Tensor[[4, 64], pl.UINT8]]):
        with pl.at(level=pl.Level.CORE_GROUP):
            values = pl.cast(pl.reinterpret_view(pl.load(x, [0, 0], [4, 64]), pl.FP4), pl.FP32)
            whole = pl.cast(pl.mul(values, 2.0), pl.INT4)
            pl.store(pl.reinterpret_view(whole, pl.UINT8), [0, 0], out)

    with pypto.options(target="a5"):
        kernel(BYTES, out := np.zeros_like(BYTES))
    expected = (2 * decoded(BYTES, FP4)).clip(-8, 7)
    np.testing.assert_array_equal(decoded(out, pypto.DT_INT4), expected)
