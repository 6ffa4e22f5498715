"""The a2a3 intrinsics, called directly and compared with NumPy."""

import ctypes
import subprocess

import numpy as np
import pytest
from core import BUILD, Core
from ml_dtypes import bfloat16
from numpy.testing import assert_allclose, assert_array_equal

f16, f32, i8, i16, i32, u8, u16, u32 = map(np.dtype, "efbhiBHI")
rng = np.random.default_rng(0)

# D, A and B are the chip's addresses of a result and two sources; G(i) is the ith array.
D, A, B = 0, 0x4000, 0x8000
PRELUDE = f"""#include <ptoc/cce.hpp>
#include <pto/pto-inst.hpp>
using f16 = half; using f32 = float; using bf16 = bfloat16_t;
using i8 = int8_t; using i16 = int16_t; using i32 = int32_t;
using u8 = uint8_t; using u16 = uint16_t; using u32 = uint32_t;
#define D(T) ((T *){D})
#define A(T) ((T *){A})
#define B(T) ((T *){B})
#define G(T, i) ((T *)arrays[i])
#define COUNT(n) set_mask_count(); set_vector_mask(0, n)
"""
STATEMENTS = []


def statement(text):
    """All are compiled together, once the tests have been collected."""
    STATEMENTS.append(text)
    return text


def cases(*table):
    rows = [(statement(text), *rest) for text, *rest in table]
    return pytest.mark.parametrize("case", rows, ids=[row[0].split("(")[0] for row in rows])


def running(text):
    return pytest.mark.parametrize("code", [statement(text)], ids=[""])


def compile_source(text, folder, compiler="clang++-22"):
    (folder / "kernels.cpp").write_text(PRELUDE + text)
    flags = ["-std=c++17", "-Wall", "-Werror", "-shared", "-fPIC", f"-I{BUILD}/include"]
    command = [
        compiler,
        *flags,
        "kernels.cpp",
        f"-L{BUILD}/lib",
        "-lpto_runtime",
        "-o",
        "kernels.so",
    ]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stderr


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("intrinsics")
    functions = (
        f'extern "C" void k{i}(void **arrays) {{ {s}; }}' for i, s in enumerate(STATEMENTS)
    )
    assert compile_source("\n".join(functions), folder) == ""
    return ctypes.CDLL(str(folder / "kernels.so"))


@pytest.fixture
def core(library):
    class Running(Core):
        def fault(self, code, *arrays):
            return self.run(library[f"k{STATEMENTS.index(code)}"], *arrays)

        def __call__(self, code, *arrays):
            assert self.fault(code, *arrays) == ""

    yield (made := Running())
    made.close()


def numbers(dtype, *shape, low=-50, high=50):
    return rng.uniform(low, high, shape).astype(dtype)


def whole(dtype, *shape):
    return rng.integers(-8, 9, shape).astype(dtype)


def filled(core, dtype, *shape, **limits):
    arrays = [numbers(dtype, *shape, **limits) for _ in range(3)]
    for address, array in zip((D, A, B), arrays, strict=True):
        core.put(address, array)
    return arrays


def boxes(matrix, rows, cols, order):
    """The matrix as boxes; `order` permutes (box row, row, box column, column)."""
    padded = np.pad(matrix, [(0, -matrix.shape[0] % rows), (0, -matrix.shape[1] % cols)])
    return padded.reshape(-1, rows, padded.shape[1] // cols, cols).transpose(order).ravel()


def nz(matrix, cols=None):
    return boxes(matrix, 16, cols or 32 // matrix.itemsize, (2, 0, 1, 3))


def zz(matrix):
    return boxes(matrix, 16, 32 // matrix.itemsize, (0, 2, 1, 3))


def zn(matrix):
    return boxes(matrix, 32 // matrix.itemsize, 16, (0, 2, 3, 1))


def binary(name, T, D=None):
    return f"{name}(D({D or T}), A({T}), B({T}), 2, 1, 1, 1, 8, 8, 8)"


def unary(name, T, scalar=""):
    return f"{name}(D({T}), A({T}), {scalar and scalar + ','} 2, 1, 1, 8, 8)"


# The vector unit


@cases(
    (binary("vadd", "f16"), f16, lambda d, a, b: a + b),
    (binary("vsub", "i32"), i32, lambda d, a, b: a - b),
    (binary("vmul", "i16"), i16, lambda d, a, b: a * b),
    (binary("vdiv", "f32"), f32, lambda d, a, b: a / b),
    (binary("vmax", "f32"), f32, lambda d, a, b: np.maximum(a, b)),
    (binary("vmin", "i16"), i16, lambda d, a, b: np.minimum(a, b)),
    (binary("vand", "i16"), i16, lambda d, a, b: a & b),
    (binary("vor", "i16"), i16, lambda d, a, b: a | b),
    (binary("vsubrelu", "f32"), f32, lambda d, a, b: np.maximum(a - b, 0)),
    (binary("vmla", "f16"), f16, lambda d, a, b: a * b + d),
    (binary("vmaddrelu", "f32"), f32, lambda d, a, b: np.maximum(a * d + b, 0)),
    (unary("vaxpy", "f16", "3"), f16, lambda d, a, b: a * f16.type(3) + d),
    (unary("vmuls", "i32", "1 << 30"), i32, lambda d, a, b: a << 30),
    (unary("vlrelu", "f32", "0.5"), f32, lambda d, a, b: np.where(a < 0, a / 2, a)),
    (unary("vshr", "i16", "3"), i16, lambda d, a, b: a >> 3),
    (unary("vshl", "i32", "40"), i32, lambda d, a, b: 0 * a),
    (unary("vnot", "i16"), i16, lambda d, a, b: ~a),
    (unary("vabs", "f16"), f16, lambda d, a, b: abs(a)),
    (unary("vexp", "f32"), f32, lambda d, a, b: np.exp(a.astype(float))),
    (unary("vcopy", "i32"), i32, lambda d, a, b: a),
    (unary("vconv_f322f32f", "f32"), f32, lambda d, a, b: np.floor(a)),
    ("vector_dup(D(f16), 1.5, 2, 1, 1, 8, 8)", f16, lambda d, a, b: 0 * a + 1.5),
)
def test_each_lane(core, case):
    code, dtype, model = case
    count = 512 // dtype.itemsize
    d, a, b = filled(core, dtype, count + 1)
    core(code)
    assert_array_equal(core.get(D, dtype, count), model(d, a, b).astype(dtype)[:-1])
    assert core.get(D, dtype, count + 1)[-1] == d[-1]


@running("set_vector_mask(0, 0x5555555555555555); vadds(D(f32), A(f32), 1, 3, 2, 1, 16, 0)")
def test_a_mask_and_strides_choose_the_lanes(core, code):
    d, a, _ = filled(core, f32, 3, 8, 2, 8)
    core(code)
    d[:, :, 0, ::2] = a.ravel()[:64].reshape(8, 8)[:, ::2] + 1
    assert_array_equal(core.get(D, f32, *d.shape), d)


@running("COUNT(200); vrelu(D(f32), A(f32), 1, 1, 1, 8, 8)")
def test_a_counting_mask_overrides_the_repeat_count(core, code):
    d, a, _ = filled(core, f32, 256)
    core(code)
    d[:200] = np.maximum(a[:200], 0)
    assert_array_equal(core.get(D, f32, 256), d)


@running("COUNT(70); vcopy(D(f32), A(f32), 3, 1, 1, 16, 10)")
def test_a_copy_counts_within_each_repeat(core, code):
    d, a, _ = filled(core, f32, 3, 128)
    core(code)
    d[:, :70] = a.ravel()[:240].reshape(3, 80)[:, :70]
    assert_array_equal(core.get(D, f32, 3, 128), d)


def cast(name, to, source, before=""):
    return f"{before}COUNT(4); vconv_{name}(D({to}), A({source}), 1, 1, 1, 8, 8)"


HALVES = np.array([2.5, -2.5, 3.5, 300.75])
WRAPS = "set_ctrl(sbitset1(get_ctrl(), 59));"


@cases(
    (cast("f322s32r", "i32", "f32"), HALVES.astype(f32), i32, [2, -2, 4, 301]),
    (cast("f322s32a", "i32", "f32"), HALVES.astype(f32), i32, [3, -3, 4, 301]),
    (cast("f322s16f", "i16", "f32"), HALVES.astype(f32), i16, [2, -3, 3, 300]),
    (cast("f162s8c", "i8", "f16"), HALVES.astype(f16), i8, [3, -2, 4, 127]),
    (cast("f162u8z", "u8", "f16"), HALVES.astype(f16), u8, [2, 0, 3, 255]),
    (cast("f162s8z", "i8", "f16", WRAPS), HALVES.astype(f16), i8, [2, -2, 3, 44]),
    (cast("f162s4r", "void", "f16"), HALVES.astype(f16), u8, [0xE2, 0x74]),
    (cast("s42f16", "f16", "void"), np.array([0xE2, 0x74], u8), f16, [2, -2, 4, 7]),
    (cast("f322bf16z", "bf16", "f32"), HALVES.astype(f32), bfloat16, [2.5, -2.5, 3.5, 300]),
    (
        cast("f322f16o", "f16", "f32"),
        np.arange(2048, 2052, dtype=f32),
        f16,
        [2048, 2050, 2050, 2050],
    ),
    (
        cast("deq", "f16", "i32", "set_deqscale(0.5);"),
        np.arange(4, dtype=i32),
        f16,
        [0, 0.5, 1, 1.5],
    ),
)
def test_conversions(core, case):
    code, given, dtype, expected = case
    core.put(A, given)
    core(code)
    assert core.get(D, dtype, len(expected)).tolist() == expected


@running(
    """vcmpv_lt(B(u8) + 1024, A(f32), B(f32), 2, 1, 1, 1, 8, 8, 8);
    COUNT(2); vector_dup(B(u32) + 512, 0x8400, 1, 1, 1, 8, 0); set_cmpmask(B(u32) + 512);
    COUNT(100); vsel(D(f32), A(f32), B(f32), 1, 1, 1, 1, 8, 8, 8, 2)"""
)
def test_comparing_and_selecting_through_memory(core, code):
    d, a, b = filled(core, f32, 128)
    core(code)
    assert_array_equal(core.get(B + 1024, u8, 16), np.packbits(a < b, bitorder="little"))
    d[:100] = np.minimum(a, b)[:100]
    assert_array_equal(core.get(D, f32, 128), d)


@running(
    """vcmp_ge(A(f16), B(f16), 1, 1, 1, 1, 8, 8, 8);
    vsel(D(f16), A(f16), B(f16), 1, 1, 1, 1, 8, 8, 8)"""
)
def test_comparing_and_selecting_through_the_register(core, code):
    _, a, b = filled(core, f16, 128)
    core(code)
    assert_array_equal(core.get(D, f16, 128), np.maximum(a, b))


def tree(values):
    while values.shape[-1] > 1:
        values = values[..., ::2] + values[..., 1::2]
    return values.ravel()


def found(a):
    return np.stack([a.min(1).view(u16), a.argmin(1).astype(u16)], 1).ravel().view(f16)


@cases(
    ("vcadd(D(f16), A(f16), 3, 1, 1, 8, false)", tree),
    ("vcgadd(D(f16), A(f16), 3, 1, 1, 8)", lambda a: tree(a.reshape(-1, 16))),
    ("vcpadd(D(f16), A(f16), 3, 1, 1, 8)", lambda a: tree(a.reshape(-1, 2))),
    ("vcgmax(D(f16), A(f16), 3, 1, 1, 8)", lambda a: a.reshape(-1, 16).max(1)),
    ("vcmin(D(f16), A(f16), 3, 1, 1, 8, VALUE_INDEX)", found),
    ("vcmax(D(f16), A(f16), 3, 1, 1, 8, ONLY_INDEX)", lambda a: a.argmax(1).astype(u32)),
    (
        "set_vector_mask(0, 31); vcmax(D(f16), A(f16), 3, 1, 1, 8, ONLY_VALUE)",
        lambda a: a[:, :5].max(1),
    ),
    ("vbrcb(D(f16), A(f16), 1, 8, 2)", lambda a: a[0, :16].repeat(16)),
    ("COUNT(20); vreducev2(D(f16), A(f16), A(f16), 3, 1, 4, 8, 0)", lambda a: a[:, 1:20:4].ravel()),
)
def test_across_lanes(core, case):
    code, model = case
    expected = model(filled(core, f16, 3, 128)[1])
    core(code)
    assert core.get(D, expected.dtype, expected.size).tobytes() == expected.tobytes()


@running("""COUNT(70); vgather(D(u32), B(u32), 0x4000, 8, 1);
    vgatherb(D(u32) + 128, B(u32) + 128, 0x4000, 8, 1, 1)""")
def test_gathering(core, code):
    table, elements, blocks = numbers(f32, 96), rng.integers(0, 96, 70), rng.integers(0, 12, 8)
    core.put(A, table)
    core.put(B, (4 * elements).astype(u32))
    core.put(B + 512, (32 * blocks).astype(u32))
    core(code)
    assert_array_equal(core.get(D, f32, 70), table[elements])
    assert_array_equal(core.get(512, f32, 8, 8), table.reshape(12, 8)[blocks])


@running(
    """uint64_t lines[32];
    for (int i = 0; i < 16; i++) lines[i] = 32 * i, lines[16 + i] = 0x4000 + 32 * i;
    for (int i = 0; i < 4; i++) set_va_reg_sb(ub_addr8_t(i), lines + 8 * i);
    scatter_vnchwconv_b16(VA0, VA2, 2, 16, 16)"""
)
def test_transposing(core, code):
    a = filled(core, f16, 2, 16, 16)[1]
    core(code)
    assert_array_equal(core.get(D, f16, 2, 16, 16), a.transpose(0, 2, 1))


@running(
    """vbitsort(B(f32) + 256, A(f32), B(u32), 2);
    f32 *lists[] = {B(f32) + 256, B(f32) + 320};
    vmrgsort4(D(f32), lists, 32 | 32 << 16, 1 | 3 << 8);
    vmrgsort4(D(f32) + 128, lists, 32 | 32 << 16, 1 | 3 << 8 | 1 << 12);
    *G(int64_t, 0) = get_vms4_sr()"""
)
def test_sorting_is_stable_and_a_merge_can_stop(core, code):
    values, taken = whole(f32, 64), np.zeros(4, u16)
    values[40] = -100
    core.put(A, values)
    core.put(B, np.arange(64, dtype=u32))
    core(code, taken)
    order = np.argsort(-values, kind="stable")
    assert_array_equal(core.get(D, u32, 64, 2)[:, 1], order)
    assert_array_equal(core.get(D, f32, 64, 2)[:, 0], values[order])
    assert taken.tolist() == [32, np.flatnonzero(order < 32)[-1] - 31, 0, 0]


# Copies


@running(
    """set_mov_pad_val(7);
    copy_gm_to_ubuf_align_b16(D(i16), G(i16, 0), 0, 3, 20, 2, 1, 6, 1);
    copy_ubuf_to_ubuf(A(i16), D(i16), 0, 3, 1, 1, 0);
    set_atomic_s16(); set_atomic_max();
    copy_ubuf_to_gm_align_b16(G(i16, 1), A(i16), 0, 3, 30, 0, 0, 0, 2)"""
)
def test_bursts_pad_skip_and_combine(core, code):
    source, result = whole(i16, 3, 13), whole(i16, 3, 16)
    padded = np.pad(source[:, :10], [(0, 0), (2, 4)], constant_values=7)
    expected = np.hstack([np.maximum(result, padded)[:, :15], result[:, 15:]])
    core(code, source, result)
    assert_array_equal(core.get(D, i16, 3, 32), np.hstack([padded, np.full((3, 16), -1)]))
    assert_array_equal(result, expected)


@running(
    """create_cbuf_matrix(D(u16), 1 | 64 << 16, 0);
    copy_gm_to_cbuf_multi_nd2nz_b16(D(f16), G(f16, 0), 0, 1, 20, 25, 0, 40, 32, 1, 0);
    copy_cbuf_to_gm(G(f16, 1), D(f16), 0, 1, 64, 0, 0)"""
)
def test_a_matrix_is_cut_into_boxes(core, code):
    source, result = numbers(f16, 20, 40), np.ones(1024, f16)
    core(code, source, result)
    assert_array_equal(result, nz(source[:, :25]))


# The cube


def image(space, T, *sizes, transposes="false"):
    return f"""set_fmatrix(48 | 1 << 16); img2colv2_cbuf_to_{space}(D({T}), A({T}),
    {", ".join(map(str, sizes))}, 1, 1, 1, 1, 1, 1, false, false, {transposes}, false, 64)"""


@cases(
    (image("ca", "f32", 24, 32, 8, 16), f32, "left", lambda x: zz(x[16:, 8:32])),
    (image("ca", "f32", 32, 16, 0, 0, transposes="true"), f32, "left", lambda x: zz(x[:16, :32].T)),
    (image("cb", "f16", 32, 48, 16, 0), f16, "right", lambda x: zn(x[:, 16:48])),
    (
        "load_cbuf_to_ca(D(f16), A(f16), 1, 4, 3, 0, 0, false, 0)",
        f16,
        "left",
        lambda x: zz(x[16:32]),
    ),
    ("load_cbuf_to_cb(D(f16), A(f16), 0, 4, 3, 0, 0, true, 0)", f16, "right", lambda x: zn(x[:16])),
    (
        "load_cbuf_to_cb_transpose(D(i8), A(i8), 0, 1, 1, 0, false, 0)",
        i8,
        "right",
        lambda x: zn(x[:32, :32]),
    ),
)
def test_staging(core, case):
    code, dtype, space, model = case
    matrix = numbers(dtype, 48, 64)
    core.put(A, nz(matrix), "mat")
    core(code)
    expected = model(matrix)
    assert_array_equal(core.get(D, dtype, expected.size, space=space), expected)


@running(
    """set_fmatrix(6 | 7 << 16 | 1L << 32 | 1L << 40 | 2L << 48); set_padding(0x3c00);
    img2colv2_cbuf_to_ca(D(f16), A(f16), 192, 18, 0, 0, 2, 1, 3, 2, 1, 3, false, false, false,
                         false, 32)"""
)
def test_an_image_becomes_columns(core, code):
    pixels = numbers(f16, 2, 7, 6, 16)
    core.put(A, pixels, "mat")
    core(code)
    padded = np.pad(pixels, [(0, 0), (2, 0), (1, 1), (0, 0)], constant_values=1)
    rows = [padded[:, y : y + 4 : 3, x : x + 3].ravel() for y in range(6) for x in range(0, 6, 2)]
    written = zz(np.ones((18, 192), f16)) == 1
    assert_array_equal(
        core.get(D, f16, 32 * 192, space="left")[written], zz(np.array(rows))[written]
    )


def product(T, total, m, then=""):
    return f"""copy_cbuf_to_bt(64, A({total}), 0, 1, 3, 0, 0);
    mad(({total} *)(64L << 32), D({T}), D({T}), {m}, 37, 40, 0, false, true, false);
    mad(D({total}), D({T}), D({T}), {m}, 37, 40, 0, false, false, false); set_nd_para(1);
    copy_matrix_cc_to_gm(G({total}, 0), D({total}), 0, 40, {m}, 40, {m + -m % 16}, 0,
                         NoQuant, 0, false, true)"""


@cases(
    (product("f16", "f32", 20), f16, f32, 20),
    (product("f32", "f32", 20), f32, f32, 20),
    (product("bf16", "f32", 1), bfloat16, f32, 1),
    (product("i8", "i32", 33), i8, i32, 33),
)
def test_a_product_starts_from_a_bias_and_accumulates(core, case):
    code, dtype, total, m = case
    a, b, bias, c = (
        whole(dtype, m, 37),
        whole(dtype, 37, 40),
        whole(total, 48),
        np.zeros((m, 40), total),
    )
    core.put(D, a if m == 1 else zz(a), "left")
    core.put(D, zn(b), "right")
    core.put(A, bias, "mat")
    core(code, c)
    assert_array_equal(c, 2 * a.astype(total) @ b.astype(total) + bias[:40])


@running("set_ctrl(1L << 46); mad(D(f32), D(f32), D(f32), 1, 1, 1, 0, false, false, true)")
def test_hf32_keeps_eleven_bits(core, code):
    core.put(D, np.array(1 + 2**-11 + 2**-13, f32), "left")
    core.put(D, np.array(3, f32), "right")
    core(code)
    assert_allclose(core.get(D, f32, 1, space="acc"), 3 * (1 + 2**-11), rtol=0)


def drain(to, total, mode, relu=0, word=0):
    return f"""set_quant_pre({word});
    copy_cbuf_to_fbuf(D(u8) + 128, A(u8), 1, 2, 0, 0); set_fpc(1 << 8);
    copy_matrix_cc_to_cbuf(D({to}), D({total}), 0, 32, 16, 16, 16, 0,
                           {mode}, {relu}, false, false)"""


HALF, SIGNED, SCALES = 0x3F000000, 1 << 46, np.arange(1, 33, dtype=f32)


@cases(
    (drain("f16", "f32", "F322F16", relu=1), f32, f16, lambda c: np.maximum(c, 0)),
    (drain("f16", "i32", "VDEQF16"), i32, f16, lambda c: c * SCALES),
    (
        drain("i8", "i32", "REQ8", word=HALF | SIGNED),
        i32,
        i8,
        lambda c: np.rint(c / 2).clip(-128, 127),
    ),
    (
        drain("i8", "f32", "QF322B8_PRE", word=HALF | 9 << 37),
        f32,
        u8,
        lambda c: (np.rint(c / 2) + 9).clip(0, 255),
    ),
    (drain("i16", "i32", "SHIFTS322S16", word=2 << 32), i32, i16, lambda c: c >> 3),
)
def test_draining(core, case):
    code, total, dtype, model = case
    sums = numbers(total, 16, 32, low=-600, high=600)
    core.put(D, nz(sums, 16), "acc")
    core.put(A, SCALES.view(u32).astype("u8"), "mat")
    core(code)
    assert_array_equal(core.get(D, dtype, 512, space="mat"), nz(model(sums).astype(dtype)))


# What is refused


@cases(
    (
        "vabs(D(f32), A(f32), 256, 1, 1, 8, 8)",
        "vabs: the repeat count is 256, but must be 0 to 255",
    ),
    ("vadd(D(f32), A(f32), B(f32), 2, 1, 1, 1, 8, 300, 8)", "vadd: the repeat stride is 300"),
    ("vabs(D(f32) + 1, A(f32), 1, 1, 1, 8, 8)", "address 4 of the vec space is no multiple of 32"),
    (
        "vabs((f32 *)196576, A(f32), 1, 1, 1, 8, 8)",
        "writes bytes 196576 to 196832 of the vec space",
    ),
    ("vabs(G(f32, 0), A(f32), 1, 1, 1, 8, 8)", "is outside the vec space"),
    ("COUNT(-1); vabs(D(f32), A(f32), 1, 1, 1, 8, 8)", "the mask counts 18446744073709551615"),
    ("vgather(D(u32), B(u32), 0, 8, 1)", "vgather: offset 4294967295 is no multiple of 4"),
    ("vshr(D(i32), A(i32), 1, 1, 1, 1, 8, 8, true)", "vshr: rounding is not supported"),
    ("copy_gm_to_ubuf(D(u8), nullptr, 0, 1, 1, 0, 0)", "the global pointer is null"),
    ("mad(D(f32), D(f16), D(f16), 16, 4096, 16, 0, false, false, true)", "mad: the depth is 4096"),
    (
        "mad(D(f32), D(f16), D(f16), 256, 256, 16, 0, false, false, true)",
        "of the left space, which has 65536",
    ),
    (drain("f16", "f32", "QF322F16_PRE"), "mode QF322F16_PRE is not supported for f32"),
    (
        "img2colv2_cbuf_to_ca(D(f16), A(f16), 16, 16, 0, 0, 1, 1, 3, 3, 1, 1, 0, 0, 0, 0, 16)",
        "cannot slide over 0",
    ),
)
def test_faults(core, case):
    code, message = case
    fault = core.fault(code, np.zeros(64, f32))
    assert fault.startswith("kernels.cpp:")
    assert message in fault


@pytest.mark.parametrize("compiler", ["clang++-22", "g++"])
def test_element_types_are_checked_when_compiling(tmp_path, compiler):
    errors = compile_source(f"void f() {{ {binary('vdiv', 'i32')}; }}", tmp_path, compiler)
    assert errors.count("error:") == 1
    assert "vdiv does not take these element types" in errors
