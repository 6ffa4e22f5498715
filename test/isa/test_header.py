"""The header's surface beyond single instructions: faults, events, auto mode and host programs."""

import os
import re
import subprocess

import numpy as np
import pytest
from harness import INCLUDE, LIBRARIES, compile_library, run_on_core

PRELUDE = """#include <pto/pto-inst.hpp>
using namespace pto;
template <class T, int R = 8, int C = 8>
using Vec = Tile<TileType::Vec, T, R, C, BLayout::RowMajor, -1, -1>;
using Square = GlobalTensor<float, TileShape2D<float, 8, 8>, BaseShape2D<float, 8, 8>>;
"""
SETUP = """Vec<float> a(8, 8), b(8, 8); Vec<int32_t> i(8, 8); Square g(data);
TASSIGN(a, 0); TASSIGN(b, 256); TASSIGN<512>(i);"""

FAULTS = {
    "TASSIGN(a, 1 << 20)": "TASSIGN: address 1048576 is outside the vec space",
    "TASSIGN(a, -32)": "TASSIGN: address -32 is outside",
    "TASSIGN(a, (1 << 20) - 32); TLOAD(a, g)": "TLOAD: a tile takes bytes 1048544 to 1048800",
    "a.data() = data; TNEG(a, a)": "TNEG: a tile's address is outside the vec space",
    "Vec<float> c(8, 8); TNEG(a, c)": "TNEG: a tile of the vec space has no address",
    "a.SetValidShape(9, 8); TNEG(a, b)": "TNEG: the valid region is 9x8, but the tile is 8x8",
    "a.SetValidCol(-1); TSTORE(g, a)": "TSTORE: the valid region is 8x-1",
    "TEXTRACT(a, b, 1, 0)": "TEXTRACT: needs 8x8 elements from (1, 0) of a tile that is 8x8",
    "TSUBVIEW(a, b, 9, 0)": "TSUBVIEW: (9, 0) is outside a tile that is 8x8",
    "a.GetValue(64)": "GetValue: needs 1x1 elements from (0, 64) of a tile that is 1x64",
    "TADD(a, b, i)": "TADD: the operands must have one element type, but are f32 and i32",
    "TMOV(a, i)": "TMOV: the operands must have one element type",
    "TEXP(i, i)": "TEXP: i32 elements are not supported",
    "TSHL(a, a, b)": "TSHL: f32 elements are not supported",
    "TMATMUL(a, a, b)": "TMATMUL: needs a tile in the acc space, not the vec space",
    "TEXPANDS(i, 64); TGATHER(a, b, i, i)": "TGATHER: index 64 is outside 0 to 63",
    "TEXPANDS(i, -1); MSCATTER<Coalesce::Elem>(g, a, i)": "MSCATTER: index -1 is outside 0 to 63",
    "TFILLPAD(a, b)": "TFILLPAD: the destination's PadValue is Null",
    "TLOAD(a, Square())": "TLOAD: the global tensor is null",
    "TileLeft<float, 16, 8> c; TASSIGN(c, 0); TLOAD(c, g)": "TLOAD: cannot load the left space",
    "set_flag(PIPE_V, PIPE_S, 8)": "set_flag: the event is 8, but must be 0 to 7",
    "TPipe<0, DIR_V2C, 128, 2> p(nullptr, 0, 0); TPUSH(a, p)": "TPUSH: an entry takes 256 bytes",
    "TPipe<1, DIR_V2C, 256, 2> p(nullptr, 0, 0); TALLOC(p, g)": "TALLOC: FIFO 1 has no global",
    "TPipe<2, DIR_V2C, 256, 2> p(data, 0, 0); TPUSH(p, g)": "TPUSH: TALLOC must come first",
    "TPipe<3, DIR_V2C, 256, 2> p(data, 0, 0); TFREE(p, g)": "TFREE: TPOP must come first",
    'PTO_ASSERT(a.GetValidRow() < 8, "too many rows")': "trap: too many rows",
}


@pytest.fixture(scope="module", params=["g++", "clang++-22"])
def faulty(request, tmp_path_factory):
    source = PRELUDE + "".join(
        f'extern "C" void f{n}(float *data) {{ {SETUP}\n'
        f'#line {n + 1} "user.cpp"\n{statement};\nTSTORE(g, b); }}\n'
        for n, statement in enumerate(FAULTS)
    )
    return compile_library(
        source, tmp_path_factory.mktemp("faults"), "-D_DEBUG", compiler=request.param
    )


@pytest.mark.parametrize(("n", "message"), list(enumerate(FAULTS.values())))
def test_a_fault_names_its_line_and_stops_the_kernel(faulty, n, message):
    data = np.ones(64, np.float32)
    assert run_on_core(faulty[f"f{n}"], data).startswith(f"user.cpp:{n + 1}: {message}")
    assert data.all()


def run(folder, body, *flags, size=64):
    data = np.arange(size, dtype=np.float32)
    library = compile_library(
        f'{PRELUDE}extern "C" void f(float *data) {{ {body} }}', folder, *flags
    )
    assert run_on_core(library.f, data) is None
    return data


def test_auto_mode_needs_no_addresses_or_flags(tmp_path):
    body = """Vec<float> a(8, 8), b(8, 8); Square g(data);
    TASSIGN(a, 0); TASSIGN(b, 0); TLOAD(a, g); TMULS(b, a, 2); TADD(b, a, b); TSTORE(g, b);"""
    np.testing.assert_array_equal(run(tmp_path, body, "-D__PTO_AUTO__", "-O2"), 3 * np.arange(64))


def test_scalars_of_narrow_types_need_no_compiler_library(tmp_path):
    body = """Vec<half, 1, 16> h(1, 1); Vec<bfloat16_t, 1, 16> b(1, 1);
    TASSIGN(h, 0); TASSIGN(b, 32);
    h.SetValue(0, half(data[3])); TMULS(h, h, half(data[5] / 2.0)); data[0] = h.GetValue(0);
    TEXPANDS(b, bfloat16_t(data[1] * 1e5f)); data[1] = b.GetValue(0);"""
    assert list(run(tmp_path, body)[:2]) == [7.5, 99840]


def test_int4_packs_two_values_a_byte(tmp_path):
    body = """Vec<half, 1, 64> h(1, 64); Vec<int4b_t, 1, 32> packed(1, 32);
    TASSIGN(h, 0); TASSIGN(packed, 128);
    for (int n = 0; n < 64; n++) h.SetValue(n, half(n - 9));
    TCVT(packed, h, RoundMode::CAST_RINT); TCVT(h, packed, RoundMode::CAST_NONE);
    for (int n = 0; n < 63; n++) data[n] = h.GetValue(n);
    data[63] = packed.GetValue(1).storage;"""
    np.testing.assert_array_equal(run(tmp_path, body), [*np.clip(np.arange(63) - 9, -8, 7), 0xA9])


def test_five_dimensions_and_the_nz_layout(tmp_path):
    body = """Vec<float, 32, 16> t(32, 16); TASSIGN(t, 0);
    TLOAD(t, GlobalTensor<float, Shape<2, 2, 2, -1, 16>, Stride<16, 32, 64, 128, 1>>(data, {4}));
    using Nz = GlobalTensor<float, TileShape2D<float, -1, -1, Layout::NZ>,
                            BaseShape2D<float, -1, -1, Layout::NZ>, Layout::NZ>;
    TSTORE(Nz(data, {32, 16}, {32, 16}), t);"""
    matrix = np.arange(512).reshape(4, 2, 2, 2, 16).transpose(3, 2, 1, 0, 4).reshape(32, 2, 8)
    np.testing.assert_array_equal(run(tmp_path, body, size=512), matrix.transpose(1, 0, 2).ravel())


def test_scales_follow_their_operand(tmp_path):
    body = """TileLeft<float8_e4m3_t, 16, 64> a; TileLeftScale<float8_e8m0_t, 16, 2> s;
    TASSIGN(a, 2048); TGET_SCALE_ADDR(s, a); data[0] = pto_tile_offset(s.data());
    data[1] = GetScaleAddr(a.data());
    PrefetchAsyncContext context;
    data[2] = TPREFETCH_ASYNC(Square(data), context).Wait(context.session);"""
    assert list(run(tmp_path, body, "-DPTO_NPU_ARCH_A5")[:3]) == [128, 128, 1]


def test_print(tmp_path, capfd):
    run(
        tmp_path,
        f"{SETUP} a.SetValidShape(2, 3); TLOAD(a, g); TPRINT<PrintFormat::Width8_Precision2>(a);",
    )
    assert re.sub(r"\s+", " ", capfd.readouterr().out).endswith(
        ": 2x3 f32, in task 0, block 0 0.00 1.00 2.00 8.00 9.00 10.00 "
    )


def test_only_the_cpu_target_has_rows_of_any_length(tmp_path, capfd):
    body = """Tile<TileType::Vec, float, 3, 1> t;
    TASSIGN(t, 0); TEXPANDS(t, 4); data[0] = t.GetValue(2);"""
    assert run(tmp_path, body, "-DPTO_TARGET_CPU")[0] == 4
    with pytest.raises(subprocess.CalledProcessError):
        run(tmp_path, body)
    assert "multiple of 32 bytes" in capfd.readouterr().err


def test_a_host_program_calls_kernels_as_functions(tmp_path):
    (tmp_path / "main.cpp").write_text(f"""{PRELUDE}
    int main(int count, char **) {{
      float *data;
      aclrtMalloc((void **)&data, 256, ACL_MEM_MALLOC_HUGE_FIRST);
      {SETUP} TEXPANDS(a, 7); TSTORE(g, a); std::printf("%g", data[63]);
      if (count > 1) TEXP(i, i);
    }}""")
    link = [f"-L{LIBRARIES}", "-lpto_runtime", "-Xlinker", f"-rpath={LIBRARIES}"]
    subprocess.run(
        ["g++", "-D__CPU_SIM", f"-I{INCLUDE}", "main.cpp", *link], cwd=tmp_path, check=True
    )

    def outcome(*arguments, **settings):
        done = subprocess.run(
            [tmp_path / "a.out", *arguments],
            capture_output=True,
            text=True,
            env=os.environ | settings,
        )
        return done.returncode, done.stdout, done.stderr

    assert outcome() == outcome(PTO_KERNELS="reference") == (0, "7", "")
    assert outcome("fault") == (
        1,
        "7",
        "error: main.cpp:12: TEXP: i32 elements are not supported\n",
    )
    assert outcome(PTO_KERNELS="fast")[2].startswith("error: PTO_KERNELS must be")
