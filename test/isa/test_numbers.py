"""Every code of every narrow format, and rounding between each two neighbours in every mode."""

import ctypes

import numpy as np
import pytest
from harness import TYPES, compile_library, run_on_core

FORMATS = ["f16", "bf16", "e4m3", "e5m2", "e2m1"]
MODES = ["NONE", "RINT", "ROUND", "FLOOR", "CEIL", "TRUNC", "ODD"]
CHUNK = 4096
SOURCE = f"""
#include <pto/pto-inst.hpp>
using namespace pto;
template <class To, class From> void convert(To *to, From *from, const int *how) {{
  Tile<TileType::Vec, To, 1, {CHUNK}> dst;
  Tile<TileType::Vec, From, 1, {CHUNK}> src;
  using Row = Shape<1, 1, 1, 1, {CHUNK}>;
  TASSIGN(dst, 0);
  TASSIGN(src, 1 << 16);
  for (int i = 0; i < how[0]; i++) {{
    TLOAD(src, GlobalTensor<From, Row, Stride<>>(from + i * src.GetSizeInUnits()));
    TCVT(dst, src, RoundMode(how[1]), how[2] ? SaturationMode::ON : SaturationMode::OFF);
    TSTORE(GlobalTensor<To, Row, Stride<>>(to + i * dst.GetSizeInUnits()), dst);
  }}
}}
#define PAIR(to, from, To, From) \\
  extern "C" void to##_from_##from(To *a, From *b, const int *how) {{ convert(a, b, how); }}
#define BOTH(name, T) PAIR(name, f32, T, float) PAIR(f32, name, float, T)
BOTH(hif8, hifloat8_t) BOTH(i32, int32_t) BOTH(i64, int64_t) BOTH(u8, uint8_t)
BOTH(e8m0, float8_e8m0_t) PAIR(i8, i64, int8_t, int64_t)
""" + " ".join(f"BOTH({name}, {TYPES[name][0]})" for name in FORMATS)


@pytest.fixture(scope="module")
def convert(tmp_path_factory):
    library = compile_library(SOURCE, tmp_path_factory.mktemp("numbers"))

    def run(to, source, values, mode="RINT", saturate=False):
        padded = np.resize(values, -(-len(values) // CHUNK) * CHUNK)
        result = np.zeros(len(padded), np.uint8 if to == "hif8" else TYPES[to][1])
        how = np.array([len(padded) // CHUNK, MODES.index(mode), saturate], ctypes.c_int)
        if source == "e2m1":
            padded = padded.view(np.uint8)[::2] | padded.view(np.uint8)[1::2] << 4
        assert run_on_core(library[f"{to}_from_{source}"], result, padded, how) is None
        if to == "e2m1":
            pairs = result.view(np.uint8)
            result = np.stack([pairs & 15, pairs >> 4], axis=1).ravel().view(result.dtype)
        return result[: len(values)]

    return run


def every_code(name):
    dtype = np.dtype(TYPES[name][1])
    count = 16 if name == "e2m1" else 256**dtype.itemsize
    return np.arange(count, dtype=f"u{dtype.itemsize}").view(dtype)


def as_f32(values):
    with np.errstate(invalid="ignore"):
        return np.asarray(values).astype(np.float32)


@pytest.mark.parametrize("name", [*FORMATS, "e8m0"])
def test_every_code_is_read_and_written(convert, name):
    values = as_f32(every_code(name))
    np.testing.assert_array_equal(convert("f32", name, every_code(name)), values)
    np.testing.assert_array_equal(as_f32(convert(name, "f32", values)), values)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", FORMATS)
def test_rounding_between_neighbours(convert, name, mode):
    values = as_f32(every_code(name))
    ladder = values[np.isfinite(values) & ~np.signbit(values)]
    low, high = ladder[:-1], ladder[1:]
    middle, low_is_even = low + (high - low) / 2, np.arange(len(low)) % 2 == 0
    points = [np.nextafter(middle, low), middle, np.nextafter(middle, high)]
    for sign in (1, -1):
        for side, point in enumerate(points):
            outwards = {
                "ROUND": side >= 1,
                "FLOOR": sign < 0,
                "CEIL": sign > 0,
                "TRUNC": False,
                "ODD": low_is_even,
            }.get(mode, ~low_is_even if side == 1 else side == 2)
            actual = as_f32(convert(name, "f32", sign * point, mode))
            np.testing.assert_array_equal(actual, sign * np.where(outwards, high, low))


@pytest.mark.parametrize(
    ("to", "mode", "saturate", "wanted"),
    [
        ("f16", "RINT", False, [np.inf, -np.inf, np.inf, np.nan]),
        ("f16", "TRUNC", False, [65504, -65504, np.inf, np.nan]),
        ("f16", "FLOOR", False, [65504, -np.inf, np.inf, np.nan]),
        ("f16", "RINT", True, [65504, -65504, 65504, np.nan]),
        ("e4m3", "RINT", False, [np.nan] * 4),
        ("e4m3", "RINT", True, [448, -448, 448, np.nan]),
        ("i32", "RINT", True, [1000001, -1000001, 2**31 - 1, 0]),
        ("u8", "RINT", True, [255, 0, 255, 0]),
        ("u8", "RINT", False, [1000001 % 256, -1000001 % 256, 255, 0]),
    ],
)
def test_overflow(convert, to, mode, saturate, wanted):
    actual = convert(to, "f32", as_f32([1000001, -1000001, np.inf, np.nan]), mode, saturate)
    np.testing.assert_array_equal(actual.astype(np.float64), wanted)


def test_wide_integers_round_once(convert):
    just_above_a_tie = np.array([2**62 + 2**38 + 1])
    assert convert("f32", "i64", just_above_a_tie) == 2.0**62 + 2.0**39
    assert convert("f32", "i64", -just_above_a_tie, "CEIL") == -(2.0**62)
    assert list(convert("i8", "i64", np.array([300, -(2**40)]), saturate=True)) == [127, -128]


def test_hifloat8(convert):
    codes = np.arange(256, dtype=np.uint8)
    values = convert("f32", "hif8", codes)
    assert np.isnan(values[0x80])
    assert list(values[[0, 0x01, 0x08, 0x10, 0x18, 0x6E, 0x6F]]) == [
        0,
        2**-22,
        1,
        2,
        0.5,
        2**15,
        np.inf,
    ]
    assert len(np.unique(values)) == 256
    np.testing.assert_array_equal(convert("hif8", "f32", values), codes)
