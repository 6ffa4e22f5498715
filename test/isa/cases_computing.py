"""The cases of the instructions that compute."""

from dataclasses import replace

import numpy as np
from case import (
    COLUMN,
    FLOATS,
    INTEGERS,
    MASK,
    NUMBERS,
    POSITIVE,
    ROW,
    TILE,
    between,
    case,
    divide,
    positive,
    relu,
    scaled,
)
from harness import Operand

# Elementwise

ARITHMETIC = {"ADD": np.add, "SUB": np.subtract, "MUL": np.multiply, "DIV": divide}
ARITHMETIC |= {"MAX": np.maximum, "MIN": np.minimum}
for name, f in ARITHMETIC.items():
    both = {"model": lambda a, b, f=f: f(a, b), "a": POSITIVE if name == "DIV" else TILE}
    values = positive if name == "DIV" else None
    case(f"T{name}(d, a, b)", (*FLOATS, "i32", "i64"), **both, b=Operand(values=values))
    case(f"T{name}S(d, a, 3)", NUMBERS, lambda a, f=f: f(a, 3))
    for column in (COLUMN, Operand(cols="1")):
        case(f"TROWEXPAND{name}(d, a, b)", ("f32", "f16"), **both, b=replace(column, values=values))
    case(f"TCOLEXPAND{name}(d, a, b)", ("f32", "i32"), **both, b=replace(ROW, values=values))
case("TDIVS(d, 6, a)", NUMBERS, lambda a: divide(6, a), a=POSITIVE)
case("TROWEXPANDSUB(d, a, b, t)", ("f32",), lambda a, b: a - b, a=COLUMN)
case(
    "TROWEXPANDMUL(d, a, b)",
    ("f32",),
    lambda a, b: a * b[:, np.arange(a.shape[1]) % 8],
    b=Operand(cols="8"),
)
case("TROWEXPANDEXPDIF(d, a, b)", ("f32",), lambda a, b: np.exp(a - b), b=COLUMN)
case("TCOLEXPANDEXPDIF(d, a, b)", ("f32", "f16"), lambda a, b: np.exp(a - b), b=ROW)
case("TROWEXPAND(d, a)", ("f32", "f16", "i8"), lambda a: a, a=COLUMN)
case("TCOLEXPAND(d, a)", ("f32", "f16"), lambda a: a, a=ROW)
case("TADD(d, d, a)", ("f32",), lambda d, a: d + a, d=Operand(layout="dn"), a=Operand(layout="nz"))

SMALL = Operand(values=between(0, 4))
for name, f, types, scratch, second in [
    ("REM", np.mod, NUMBERS, ", t", POSITIVE),
    ("FMOD", np.fmod, NUMBERS, "", POSITIVE),
    ("POW", np.power, NUMBERS, ", t", SMALL),
    ("AND", np.bitwise_and, INTEGERS, "", TILE),
    ("OR", np.bitwise_or, INTEGERS, "", TILE),
    ("XOR", np.bitwise_xor, INTEGERS, ", t", TILE),
    ("SHL", np.left_shift, INTEGERS, "", SMALL),
    ("SHR", np.right_shift, INTEGERS, "", SMALL),
]:
    case(f"T{name}(d, a, b{scratch})", types, lambda a, b, f=f: f(a, b), b=second)
    case(f"T{name}S(d, a, 3{scratch})", types[:3], lambda a, f=f: f(a, 3))

case("TNEG(d, a)", NUMBERS, lambda a: -a)
case("TABS(d, a)", NUMBERS, lambda a: abs(a))
case("TNOT(d, a)", INTEGERS, lambda a: ~a)
case("TRELU(d, a)", NUMBERS, lambda a: relu(a))
case("TEXP<ExpAlgorithm::HIGH_PRECISION>(d, a)", FLOATS, lambda a: np.exp(a))
case("TLOG(d, a)", FLOATS, lambda a: np.log(a), a=POSITIVE)
case("TSQRT(d, a)", FLOATS, lambda a: np.sqrt(a))
case("TRSQRT(d, a)", FLOATS, lambda a: 1 / np.sqrt(a))
case("TRECIP(d, a)", FLOATS, lambda a: 1 / a)
case("TLRELU(d, a, 0.25)", FLOATS, lambda a: np.where(a > 0, a, a / 4))
case("TPRELU(d, a, b, t)", FLOATS, lambda a, b: np.where(a > 0, a, a * b))
case("TADDC(d, a, b, c)", NUMBERS, lambda a, b, c: a + b + c)
case("TSUBC(d, a, b, c)", NUMBERS, lambda a, b, c: a - b + c)
case("TADDSC(d, a, 3, b)", NUMBERS, lambda a, b: a + 3 + b)
case("TSUBSC(d, a, 3, b)", NUMBERS, lambda a, b: a - 3 + b)
case("TAXPY(d, a, 3)", NUMBERS, lambda d, a: 3 * a + d)
case("TMULADDDST(d, a, b)", NUMBERS, lambda d, a, b: a * b + d)
case("TFUSEDMULADD(d, a, b)", NUMBERS, lambda d, a, b: a * d + b)
case("TFUSEDMULADDRELU(d, a, b)", NUMBERS, lambda d, a, b: relu(a * d + b))
case("TSUBRELU(d, a, b)", NUMBERS, lambda a, b: relu(a - b))
WIDE = {"a": Operand("i16", values=between(-200, 200)), "b": Operand("i16")}
case("TADDRELUCONV(d, a, b)", ("i8",), lambda a, b: np.clip(a + b, 0, 127), **WIDE)
case("TSUBRELUCONV(d, a, b)", ("i8",), lambda a, b: np.clip(a - b, 0, 127), **WIDE)
case(
    "TADDDEQRELU(d, a, b, 0.5f, t)",
    ("f16",),
    lambda a, b: relu(a + b) / 2,
    **dict.fromkeys("abt", Operand("i32")),
)

# Conversion. test_numbers.py covers the formats' edges.

ROUNDINGS = {"RINT": np.rint, "FLOOR": np.floor, "CEIL": np.ceil, "TRUNC": np.trunc}
ROUNDINGS["ROUND"] = lambda x: np.trunc(x + np.copysign(0.5, x))
ROUNDINGS["ODD"] = lambda x: np.where(x == np.floor(x), x, np.floor(x / 2) * 2 + 1)
for name, f in ROUNDINGS.items():
    case(
        f"TCVT(d, a, RoundMode::CAST_{name})", ("i32", "f32"), lambda a, f=f: f(a), a=Operand("f32")
    )
case("TCVT(d, a, RoundMode::CAST_RINT)", ("bf16", "e4m3", "e5m2"), lambda a: a, a=Operand("f32"))
case("TCVT(d, a, RoundMode::CAST_RINT)", ("e2m1",), lambda a: np.clip(a, -6, 6), a=Operand("bf16"))
case("TCVT(d, a, RoundMode::CAST_RINT)", ("bf16",), lambda a: a, a=Operand("e2m1"))
LARGE = Operand("f16", values=between(-400, 400))
case("TCVT(d, a, t, RoundMode::CAST_RINT)", ("i8",), lambda a: a.astype(int), a=LARGE)
case(
    "TCVT(d, a, RoundMode::CAST_RINT, SaturationMode::ON)",
    ("i8",),
    lambda a: np.clip(a, -128, 127),
    a=LARGE,
)

# Masks


def pack_bits(bits):
    return np.packbits(bits, axis=1, bitorder="little")


def unpack_bits(mask, like):
    return np.unpackbits(mask.astype(np.uint8), axis=1, bitorder="little")[:, : like.shape[1]]


for name, f in zip(
    ("EQ", "NE", "LT", "LE", "GT", "GE"),
    (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal),
    strict=True,
):
    case(
        f"TCMP(d, a, b, CmpMode::{name})",
        ("f32", "i16"),
        lambda a, b, f=f: pack_bits(f(a, b)),
        d=MASK,
    )
case("TCMPS(d, a, 1, CmpMode::GE)", NUMBERS, lambda a: pack_bits(a >= 1), d=MASK)
case("TCMPS(d, a, b, CmpMode::LT)", ("f32",), lambda a, b: pack_bits(a < b[0, 0]), d=MASK)
case("TSEL(d, c, a, b, t)", NUMBERS, lambda c, a, b: np.where(unpack_bits(c, a), a, b), c=MASK)
case("TSELS(d, c, a, t, 7)", NUMBERS, lambda c, a: np.where(unpack_bits(c, a), a, 7), c=MASK)

# Reductions

FACTORS = Operand(values=lambda rng, shape, sizes: rng.choice([1] * 20 + [-1, 2], shape))
for name, f in {"SUM": np.sum, "PROD": np.prod, "MAX": np.max, "MIN": np.min}.items():
    source = FACTORS if name == "PROD" else TILE
    case(f"TROW{name}(d, a, t)", NUMBERS, lambda a, f=f: f(a, 1, keepdims=True), d=COLUMN, a=source)
    case(f"TCOL{name}(d, a)", NUMBERS, lambda a, f=f: f(a, 0, keepdims=True), d=ROW, a=source)
for name, where, value in (("MAX", np.argmax, np.max), ("MIN", np.argmin, np.min)):
    case(
        f"TROWARG{name}(d, a, t)",
        ("f32", "i16"),
        lambda a, f=where: f(a, 1, keepdims=True),
        d=COLUMN.of("u32"),
    )
    case(
        f"TCOLARG{name}(b, d, a, t)",
        ("f16",),
        lambda a, f=where, g=value: {"d": f(a, 0, keepdims=True), "b": g(a, 0, keepdims=True)},
        d=ROW.of("i32"),
        b=ROW,
    )


def add_pairs(a):
    sums = a[:, :-1:2] + a[:, 1::2]
    return np.pad(sums, ((0, 0), (0, a.shape[1] - sums.shape[1])))


def merge_part(f, a, b):
    result = a.copy()
    corner = np.s_[: b.shape[0], : b.shape[1]]
    result[corner] = f(a[corner], b)
    return result


def merge_found(f, a, b, i, j):
    wins = f(a[: b.shape[0], : b.shape[1]], b)
    return {
        name: merge_part(lambda x, y: np.where(wins, x, y), *pair)
        for name, pair in (("d", (a, b)), ("e", (i, j)))
    }


PART = Operand(rows="m // 2", cols="n * 2 // 3")
case("TPAIRREDUCESUM(d, a)", ("f32", "f16"), add_pairs)
for name in ("ADD", "MUL", "MAX", "MIN"):
    case(
        f"TPART{name}(d, a, b)",
        ("f32", "i16"),
        lambda a, b, f=ARITHMETIC[name]: merge_part(f, a, b),
        b=PART,
    )
for name, f in (("MAX", np.greater_equal), ("MIN", np.less_equal)):
    case(
        f"TPARTARG{name}(d, a, b, e, i, j)",
        ("f32",),
        lambda a, b, i, j, f=f: merge_found(f, a, b, i, j),
        b=PART,
        e=Operand("i32"),
        i=Operand("i32"),
        j=PART.of("i32"),
    )

# Matmuls


def powers(rng, shape, sizes):
    return 2.0 ** rng.integers(-1, 2, shape)


for name, rows in (("TMATMUL", "m"), ("TGEMV", "min(m, 1)")):
    acc = Operand("f32", rows, "n", "Acc", "acc")
    left, right = Operand("T", rows, "k", "Left", "zz"), Operand("T", "k", "n", "Right", "zn")
    bias = Operand("f32", "1", "n", "Bias")
    product = {"d": acc, "a": left, "b": right}
    case(f"{name}(d, a, b)", (*FLOATS, "e4m3"), lambda a, b: a @ b, **product)
    case(
        f"{name}(d, a, b)", ("i8",), lambda a, b: a @ b, **product | {"d": replace(acc, type="i32")}
    )
    case(f"{name}_ACC(d, c, a, b)", ("f16",), lambda c, a, b: c + a @ b, **product, c=acc)
    case(
        f"{name}_BIAS<AccPhase::Final>(d, a, b, c)",
        ("f16",),
        lambda c, a, b: c + a @ b,
        **product,
        c=bias,
    )
    product["x"] = Operand("e8m0", rows, "(k + 31) // 32", "ScaleLeft", "mx_a", values=powers)
    product["y"] = Operand("e8m0", "(k + 31) // 32", "n", "ScaleRight", "mx_b", values=powers)
    case(
        f"{name}_MX(d, a, x, b, y)",
        ("e5m2", "e2m1"),
        lambda a, x, b, y: scaled(a, x, 1) @ scaled(b, y, 0),
        **product,
    )
    case(
        f"{name}_MX(d, d, a, x, b, y)",
        ("e4m3",),
        lambda d, a, x, b, y: d + scaled(a, x, 1) @ scaled(b, y, 0),
        **product,
    )
DEEP = {"a": Operand("i8", "m", "9 * k", "Left", "nz", values=between(-128, -120))}
DEEP["b"] = Operand("i8", "9 * k", "n", "Right", "zn", values=between(120, 128))
case(
    "TMATMUL_ACC(d, a, b)",
    ("i32",),
    lambda d, a, b: d + a @ b,
    d=Operand(space="Acc", layout="acc"),
    **DEEP,
)

# Sorting and generating


def records(values, indices):
    """f32 values and their indices, side by side as 64 bits."""
    return values.astype(np.float32).view(np.uint32) | indices.astype(np.uint64) << np.uint64(32)


def sort_blocks(a, b):
    order = np.lexsort((b, -a, np.broadcast_to(np.arange(a.shape[1]) // 32, a.shape)), axis=1)
    return records(np.take_along_axis(a, order, 1), np.take_along_axis(b, order, 1))


def sorted_runs(length):
    """Records as pairs of f32: descending runs of values, each with a tag."""

    def make(rng, shape, sizes):
        pairs = rng.integers(0, 50, (shape[1] // 2 // length, length, 2))
        pairs[..., 0] = -np.sort(-pairs[..., 0])
        return pairs.reshape(shape)

    return make


def merge_records(*lists):
    pairs = np.concatenate(lists, axis=1).reshape(-1, 2)
    return pairs[np.argsort(-pairs[:, 0], kind="stable")].reshape(1, -1)


def cumulative_histogram(a, b):
    return np.array(
        [
            np.bincount(row[row >> 8 == high] & 255, minlength=256).cumsum()
            for row, high in zip(a, b[:, 0], strict=True)
        ]
    )


INDICES = Operand("u32", values=between(0, 1000))
case("TSORT32(d, a, b, t)", ("f32",), sort_blocks, d=Operand("u64"), b=INDICES)
RUNS = Operand("f32", "min(m, 1)", "512 * min(n, 1)", values=sorted_runs(32))
case(
    "TMRGSORT(d, a, 64)",
    ("f32",),
    lambda a: np.hstack([merge_records(half) for half in np.hsplit(a, 2)]),
    d=RUNS,
    a=RUNS,
)
LIST = Operand("f32", "min(m, 1)", "2 * n", values=sorted_runs(96))
case(
    "MrgSortExecutedNumList taken; TMRGSORT<D, T, A, B, C, false>(d, taken, t, a, b, c)",
    ("f32",),
    lambda a, b, c: merge_records(a, b, c),
    **dict.fromkeys("abc", LIST),
    **dict.fromkeys("dt", Operand("f32", "min(m, 1)", "6 * n")),
)
case(
    "THISTOGRAM<HistByte::BYTE_0>(d, a, b)",
    ("u16",),
    cumulative_histogram,
    d=Operand("u32", cols="256 * min(n, 1)"),
    a=Operand(values=between(0, 768)),
    b=Operand("u8", cols="1", layout="dn", values=between(0, 3)),
)
case("TEXPANDS(d, -2.5)", (*FLOATS, "i32", "i64"), lambda: -2.5)
case(
    "TCI<D, int, 1>(d, 50)",
    ("i32", "i16"),
    lambda d: 50 - np.arange(d.shape[1]),
    d=Operand(rows="min(m, 1)"),
)
case(
    "TCI<D, float, 0>(d, 0.5f)",
    ("f32",),
    lambda d: 0.5 + np.arange(d.shape[1]),
    d=Operand(rows="min(m, 1)"),
)
case("TTRI<D, 0>(d, 2)", ("f32", "i8"), lambda d: np.tri(*d.shape, 2))
case("TTRI<D, 1>(d, -1)", ("f16",), lambda d: np.triu(np.ones_like(d), -1))
# The published answer of Philox 4x32-10 for a key and a counter of zeros.
case(
    "TRandomKey key = {}; TRandomCounter counter = {}; TRANDOM(d, key, counter)",
    ("u32",),
    lambda: np.array([0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
    d=Operand(rows="min(m, 1)", cols="4 * min(n, 1)"),
)
