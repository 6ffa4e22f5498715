import itertools

import ml_dtypes
import numpy as np
import pytest

import pypto
from support import raises_here

E4M3, E5M2, E8M0 = ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, ml_dtypes.float8_e8m0fnu
T = pypto.Tensor


@pytest.fixture(autouse=True, params=["a5", "cpu"])
def fp8_target(request):
    with pypto.options(target=request.param, check=True):
        yield request.param


def quantized(x, up):
    """Along the last axis, in doubles."""
    size = x.shape[-1]
    blocks = np.pad(x.astype(np.float64), [(0, 0), (0, -size % 64)]).reshape(len(x), -1, 32)
    with np.errstate(all="ignore"):
        top = np.abs(blocks).max(-1)
        powers = np.ceil(np.log2(top / 448)) if up else np.floor(np.log2(top)) - 8
        scales = np.where(np.isfinite(top), 2 ** powers.clip(-127, 127), np.nan)
        elements = (blocks / scales[..., None]).clip(-448, 448).reshape(len(x), -1)[:, :size]
    return elements.astype(E4M3), scales.reshape(len(x), -1, 2)


@pytest.mark.parametrize(("mode", "axis"), [(pypto.ROUND_DOWN, -1), (pypto.ROUND_UP, -2)])
def test_quant_mx(mode, axis):
    @pypto.jit
    def kernel(x: T, elements: T, scales: T):
        elements[:], scales[:] = pypto.quant_mx(x, mode=mode, axis=axis)

    rng = np.random.default_rng(0)
    x = (rng.normal(size=(9, 150)) * 2.0 ** rng.integers(-30, 30, (9, 1))).astype(np.float32)
    x[1, :32], x[2, 40], x[3, 70], x[4] = 0, np.inf, np.nan, x[4] / np.abs(x[4]).max() * 1e-36
    x[5, :64] = np.linspace(-448, 511, 64)
    wanted = [
        np.ascontiguousarray(part.swapaxes(0, 1) if axis == -2 else part)
        for part in (x, *quantized(x, mode is pypto.ROUND_UP))
    ]
    found = np.zeros(wanted[1].shape, E4M3), np.zeros(wanted[2].shape, E8M0)
    kernel(wanted[0], *found)
    for ours, theirs in zip(found, wanted[1:], strict=True):
        np.testing.assert_array_equal(ours.astype(np.float64), theirs.astype(np.float64))


@pytest.mark.parametrize("k", [100, 128])
def test_scaled_mm_in_every_orientation(k):
    turns = [(a, not a, s, s) for a, s in itertools.product([False, True], repeat=2)]

    @pypto.jit
    def kernel(a: T, b: T, sa: T, sb: T, out: T):
        pypto.set_cube_tile_shapes([128, 128], [256, 256], [256, 256])
        for at, flags in enumerate(turns):
            x, y, p, q = (
                t.transpose(0, 1) if f else t for t, f in zip((a, b, sa, sb), flags, strict=True)
            )
            names = ["a_trans", "b_trans", "scale_a_trans", "scale_b_trans"]
            out[at] = pypto.scaled_mm(
                x, y, pypto.DT_FP32, p, q, **dict(zip(names, flags, strict=True))
            )

    rng, m, n = np.random.default_rng(1), 5, 19
    a, b = rng.normal(size=(m, k)).astype(E4M3), rng.normal(size=(k, n)).astype(E5M2)
    sa, sb = (2.0 ** rng.integers(-3, 3, shape) for shape in ([m, 2, 2], [2, n, 2]))
    left = a.astype(float) * sa.reshape(m, 4).repeat(32, 1)[:, :k]
    right = b.astype(float) * sb.swapaxes(1, 2).reshape(4, n).repeat(32, 0)[:k]
    out = np.zeros((4, m, n), np.float32)
    kernel(a, b, sa.astype(E8M0), sb.astype(E8M0), out)
    np.testing.assert_allclose(out, [left @ right] * 4, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize(
    ("m", "k", "n", "verified"), [(3, 8256, 40, True), (700, 576, 1100, False)]
)
def test_the_cube_applies_scales_itself(fp8_target, m, k, n, verified):
    @pypto.jit(verify_options={"enable_pass_verify": verified})
    def kernel(
        a: T([pypto.DYNAMIC, ...]),
        b: T,
        sa: T([pypto.DYNAMIC, ...]),
        sb: T,
        out: T([pypto.DYNAMIC, ...]),
    ):
        out[:] = pypto.scaled_mm(a, b, pypto.DT_FP32, sa, sb) + 1

    rng = np.random.default_rng(3)
    a, b = (rng.integers(-2, 3, shape).astype(float) for shape in ([m, k], [k, n]))
    sa, sb = (2.0 ** rng.integers(-1, 2, shape) for shape in ([m, k // 64, 2], [k // 64, n, 2]))
    given = a.astype(E4M3), b.astype(E5M2), sa.astype(E8M0), sb.astype(E8M0), np.zeros((m, n), "f")
    kernel(*given)
    left, right = sa.reshape(m, -1).repeat(32, 1), sb.swapaxes(1, 2).reshape(-1, n).repeat(32, 0)
    np.testing.assert_array_equal(given[-1], (a * left) @ (b * right) + 1)
    text = (kernel.compile(*given) / "ir/isa.mlir").read_text()
    assert ("tmatmul.mx" in text) == (fp8_target == "a5")


def test_a_tail_goes_through_both():
    @pypto.jit
    def kernel(x: T([pypto.DYNAMIC, 128]), w: T, out: T([pypto.DYNAMIC, 8]), plain: T):
        right, scales = pypto.quant_mx(w, axis=-2)
        plain[:] = pypto.matmul(right, right, pypto.DT_FP32, a_trans=True)
        for row in pypto.loop(0, x.shape[0], 4):
            left, own = pypto.quant_mx(x[row : row + 4])
            out[row:] = pypto.scaled_mm(left, right, pypto.DT_FP32, own, scales)

    rng = np.random.default_rng(2)  # small integers lose nothing
    x, w = (rng.integers(-4, 5, shape).astype(np.float32) for shape in ([7, 128], [128, 8]))
    out, plain = np.zeros((7, 8), np.float32), np.zeros((8, 8), np.float32)
    kernel(x, w, out, plain)
    np.testing.assert_array_equal(out, x @ w)
    np.testing.assert_array_equal(plain, w.T @ w * 64**2)


def test_wrong_scales_are_refused():
    @pypto.jit
    def kernel(a: T, scales: T, out: T):
        out[:] = pypto.scaled_mm(a, a, pypto.DT_FP32, scales, scales)  # here

    with raises_here(pypto.CompileError, "expects [64, 1] pairs of scales, not [64, 2]"):
        kernel(np.zeros((64, 64), E4M3), np.ones((64, 2, 2), E8M0), np.zeros((64, 64), np.float32))


def test_a_scale_is_not_cast():
    @pypto.jit
    def kernel(scales: T, out: T):
        out[:] = pypto.cast(scales, pypto.DT_FP32)  # here

    with raises_here(pypto.CompileError, "from f8E8M0FNU to f32 is not supported"):
        kernel(np.ones(4, E8M0), np.zeros(4, np.float32))
