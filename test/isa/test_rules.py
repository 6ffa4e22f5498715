"""A chip's rules in C++: what does not compile, what stops the run, and what differs."""

import re
import subprocess

import numpy as np
import pytest
from harness import INCLUDE, compile_library, run_on_core

PRELUDE = """#include <pto/pto-inst.hpp>
using namespace pto;
template <class T, int R = 8, int C = 64, int V = -1, int W = -1>
using Vec = Tile<TileType::Vec, T, R, C, BLayout::RowMajor, V, W>;
template <class T, int R = 8, int C = 64, int Pitch = C, Layout L = Layout::ND>
using Window = GlobalTensor<T, Shape<1, 1, 1, R, C>, Stride<0, 0, 0, Pitch, 1>, L>;
using Column = Tile<TileType::Vec, float, 8, 1, BLayout::ColMajor>;
using Boxes = Tile<TileType::Mat, half, 16, 16, BLayout::ColMajor, 16, 16, SLayout::RowMajor>;
template <class T, class... Extents> T at(int address, Extents... extents) {
  T tile(extents...);
  TASSIGN(tile, address);
  return tile;
}
#define TILES(T) auto a = at<Vec<T>>(0, 8, 64), b = at<Vec<T>>(2048, 8, 64), \\
                      c = at<Vec<T>>(4096, 8, 64); (void)a, (void)b, (void)c;
"""
A5 = "-DPTO_NPU_ARCH_A5"

# What a2a3 refuses, what it says, and whether a5 takes it.
REFUSED = [
    ("TILES(uint32_t) TADD(a, b, c)", "these element types", True),
    ("TILES(int32_t) TFMOD(a, b, c)", "these element types", True),
    ("TILES(float) TCVT(*(Vec<int8_t> *)data, a, RoundMode::CAST_RINT)", "element types", False),
    ("TILES(float) TADDC(a, b, c, c)", "does not have the instruction", False),
    ("TILES(float) TLOAD(a, Window<float, 8, 64, 64, Layout::DN>(data))", "these layouts", False),
    ("Boxes m; TLOAD(m, Window<half, 16, 16, 70000>((half *)data))", "extents or strides", True),
    ("Boxes m; TMOV(m, *(Vec<half, 16, 16> *)data)", "in these spaces", True),
    ("Vec<float, 8, 64, 8, 9> a; TEXPANDS(a, 1.0f)", "make them DYNAMIC", True),
    ("Vec<float, 8, 64, 8, 64> a, b; Vec<float, 1, 8, 1, 8> t; TREM(a, b, b, t)", "scratch", True),
]


@pytest.mark.parametrize("compiler", ["g++", "clang++-22"])
@pytest.mark.parametrize("chip", ["-DPTO_NPU_ARCH_A2A3", A5, "-DPTO_NO_DEVICE_RULES"])
def test_the_header_refuses_what_types_show(compiler, chip):
    source = PRELUDE + "".join(
        f'#line 1 "case{n}.cpp"\nvoid f{n}(float *data) {{ {statement}; }}\n'
        for n, (statement, _, _) in enumerate(REFUSED)
    )
    command = [compiler, "-std=c++17", "-fsyntax-only", chip, f"-I{INCLUDE}", "-xc++", "-"]
    errors = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    refused = [
        (n, words)
        for n, (_, words, on_a5) in enumerate(REFUSED)
        if "RULES" not in chip and not (chip == A5 and on_a5)
    ]
    assert {int(n) for n in re.findall(r"case(\d+)\.cpp", errors.stderr)} == dict(refused).keys()
    assert all(words in errors.stderr for _, words in refused)


STOPPED = {
    "TILES(float) TFMOD(a, a, b)": "TFMOD: src0 must not be where dst is on a2a3",
    "TILES(int32_t) TXOR(a, b, c, c)": "TXOR: src1 must not be where tmp is on a2a3",
    "TILES(int32_t) TCMP(*(Vec<uint8_t> *)&c, a, b, CmpMode::LT)": "compared only for equality",
    "TILES(float) auto d = at<Vec<float, 8, 8>>(8192, 8, 8); TEXTRACT(d, a, 0, 3)": (
        "must be cut at a multiple of 8 columns"
    ),
    "auto a = at<Vec<float, 8, 256>>(0, 8, 256); auto t = at<Vec<float, 8, 8>>(8192, 8, 8);"
    "auto d = at<Column>(16384); TROWSUM(d, a, t)": "tmp must have rows of at least 512 bytes",
    "auto a = at<Vec<float>>(184 << 10, 8, 64); auto v = at<Column>(0); TROWEXPANDMUL(a, a, v)": (
        "must end before byte 188416 of vec"
    ),
    "auto m = at<Boxes>(0); using Far = Stride<0, 0, 0, -1, 1>;"
    "TLOAD(m, GlobalTensor<half, Shape<1, 1, 1, 16, 16>, Far>((half *)data, {}, {65536}))": (
        "at most 65535 elements apart"
    ),
    "TILES(int32_t) auto t = at<Vec<uint8_t, 8, 32>>(8192, 8, 32);"
    "auto k = at<Vec<int32_t, 1, 8>>(8192 + 2048, 1, 8); using A = decltype(a);"
    "TGATHER<A, A, decltype(k), A, decltype(t), CmpMode::EQ>(a, b, k, c, t, 0)": (
        "src1 must begin at least 2080 bytes after the end of tmp on a2a3, not 1792"
    ),
}


def library_of(statements, folder, *flags):
    source = PRELUDE + "".join(
        f'extern "C" void f{n}([[maybe_unused]] float *data) {{ {statement}; }}\n'
        for n, statement in enumerate(statements)
    )
    return compile_library(source, folder, *flags, has_rules=True)


def test_the_run_stops_at_what_only_it_knows(tmp_path):
    library = library_of(STOPPED, tmp_path, "-fno-strict-aliasing")
    for n, message in enumerate(STOPPED.values()):
        assert message in run_on_core(library[f"f{n}"], np.ones(512, np.float32))


# A product of 20 rows packs them to 32, whatever the accumulator's type says.
PRODUCT = """auto l = at<TileLeftCompact<half, 64, 16, -1, 16>>(0, 20);
auto r = at<TileRight<half, 16, 32>>(0);
auto v = at<Vec<float, 64, 32>>(0, 20, 32); (void)v;
auto c = at<%s<float, 64, 32, -1, -1>>(0, 20, 32); TMATMUL(c, l, r);"""
STORE = "TSTORE(Window<float, 20, 32>(data), c)"
WAYS_OUT = {
    f"{PRODUCT % 'TileAcc'} TMOV(v, c)": None,
    f"{PRODUCT % 'TileAccCompact'} {STORE}": None,
    f"{PRODUCT % 'TileAccCompact'} TEXTRACT(v, c, 0, 0)": None,
    f"{PRODUCT % 'TileAcc'} {STORE}": "must have the 32 rows to which the matmul has packed it",
    f"{PRODUCT % 'TileAcc'} TEXTRACT(v, c, 0, 0)": "must have the 32 rows",
    f"{PRODUCT % 'TileAcc'} c.SetValidShape(9, 32); TMOV(v, c)": "that round up to the 32",
}


def test_a_way_out_of_acc_must_find_the_rows_where_the_product_left_them(tmp_path):
    library = library_of(WAYS_OUT, tmp_path, A5)
    for n, message in enumerate(WAYS_OUT.values()):
        fault = run_on_core(library[f"f{n}"], np.ones(640, np.float32))
        assert message in fault if message else fault is None


def computed(folder, element, statement, values):
    """The first row of `a` after the statement. It begins with `values` in `b`."""
    body = f"TILES({element}) Window<{element}> g(({element} *)data); TLOAD(b, g); TMOV(a, b);"
    library = library_of([f"{body} {statement}; TSTORE(g, a)"], folder)
    values = np.ascontiguousarray(np.broadcast_to(values, (8, 64)))
    assert run_on_core(library.f0, values) is None
    return values[0]


def test_a_sum_is_rounded_at_each_step(tmp_path):
    values = np.ones((8, 1), np.float16)
    values[0] = 2048
    assert computed(tmp_path, "half", "TCOLSUM(a, b)", values)[0] == 2048


def test_a_remainder_comes_from_a_rounded_quotient(tmp_path):
    x, y = np.float32(1e9), np.float32(7)
    found = computed(tmp_path, "float", "TFMODS(a, b, 7.0f)", x)[0]
    assert found == x - np.trunc(x / y) * y != np.fmod(x, y)


def test_an_integer_scalar_is_subtracted_as_a_float(tmp_path):
    found = computed(tmp_path, "int32_t", "TSUBS(a, b, (1 << 24) + 1)", np.int32(0))
    assert found[0] == -(1 << 24)


def test_matches_are_counted_by_whole_rows(tmp_path):
    statement = """auto x = at<Vec<int32_t>>(2048, 2, 3), found = at<Vec<int32_t>>(4096, 2, 3);
    auto k = at<Vec<int32_t, 1, 8>>(8192, 1, 2), n = at<Vec<int32_t, 1, 8>>(8256, 1, 2);
    auto t = at<Vec<uint8_t, 8, 32>>(16384, 8, 32); TEXPANDS(k, 1); using X = decltype(x);
    TGATHER<X, X, decltype(k), decltype(n), decltype(t), CmpMode::EQ>(found, x, k, n, t, 0);
    a.SetValue(0, found.GetValue(64))"""
    assert computed(tmp_path, "int32_t", statement, np.arange(64, dtype=np.int32))[0] == 64 + 1


def test_a_nan_with_a_sign_sorts_last(tmp_path):
    statement = """auto keys = at<Vec<float>>(2048, 1, 32);
    auto places = at<Vec<uint32_t>>(8192, 1, 32);
    TEXPANDS(places, 0u); TSORT32(a, keys, places)"""
    values = np.arange(64, dtype=np.float32)
    values[5] = np.copysign(np.nan, -1)
    found = computed(tmp_path, "float", statement, values)[::2]
    assert found[0] == 31 and np.isnan(found[31])
