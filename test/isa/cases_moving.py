"""The cases of the instructions that move, quantise and unfold data."""

from dataclasses import replace

import numpy as np
from case import COLUMN, FLOATS, GLOBAL, NUMBERS, POSITIVE, TILE, between, case, relu, scaled
from harness import Operand

# Moving

ACC, MAT = Operand("f32", space="Acc", layout="acc"), Operand(space="Mat", layout="nz")
INNER = {"rows": "m - m // 4", "cols": "n - n // 3"}
CORNER = "valid[0] / 4, valid[1] / 3"
HALF_AND_FIVE = 0x3F000000 | 5 << 37
WORDS = Operand(
    "u64",
    "1",
    "n",
    "Scaling",
    values=lambda rng, shape, sizes: rng.choice([0x3F000000, 0x40000000], shape),
)


def scales(words):
    return words.astype(np.uint32).view(np.float32)


def load_padded(whole_d, a, unit, value):
    rows, cols = a.shape
    whole_d[:rows, : -(-cols // unit) * unit] = value
    whole_d[:rows, :cols] = a
    return {"whole_d": whole_d}


def pad_all(whole_d, a, value):
    whole_d[:] = value
    whole_d[: a.shape[0], : a.shape[1]] = a
    return {"whole_d": whole_d}


def inner_of(x):
    return x[x.shape[0] // 4 :, x.shape[1] // 3 :]


def insert(d, a):
    inner_of(d)[:] = a
    return d


for layout in ("nd", "dn"):
    tensor, tile = replace(GLOBAL, layout=layout), Operand(layout=layout)
    case("TLOAD(d, a)", ("f32", "bf16", "i8", "i64"), lambda a: a, d=tile, a=tensor)
    case("TSTORE(d, a)", ("f32", "bf16", "i8", "i64"), lambda a: a, d=tensor, a=tile)
case("TPREFETCH(d, a)", ("f32",), lambda a: a, a=GLOBAL)
case(
    "TLOAD(d, a)",
    ("f32",),
    lambda whole_d, a: load_padded(whole_d, a, 8, -np.inf),
    d=Operand(pad="Min"),
    a=GLOBAL,
)
case("TLOAD(d, a)", ("f16",), lambda whole_d, a: load_padded(whole_d, a, 16, 0), d=MAT, a=GLOBAL)
case("TSTORE(d, a)", FLOATS, lambda a: a, d=GLOBAL, a=ACC)
case("TSTORE<A, D, AtomicType::AtomicAdd>(d, a)", NUMBERS, lambda d, a: d + a, d=GLOBAL)
case(
    f"TSTORE<A, D, AtomicType::AtomicNone, ReluPreMode::NormalRelu>(d, a, {HALF_AND_FIVE})",
    ("i8",),
    lambda a: relu(np.rint(a / 2) + 5),
    d=GLOBAL,
    a=ACC,
)
case("TSTORE_FP(d, a, w)", ("f16",), lambda a, w: a * scales(w), d=GLOBAL, a=ACC, w=WORDS)
case("TMOV(d, a)", ("f32", "i8"), lambda a: a)
for space, layout in (("Left", "zz"), ("Left", "nz"), ("Right", "zn")):
    case(
        "TMOV(d, a)",
        ("f32", "f16", "i8"),
        lambda a: a,
        d=Operand(space=space, layout=layout),
        a=MAT,
    )
case("TMOV<D, A, ReluPreMode::NormalRelu>(d, a)", ("bf16",), lambda a: relu(a), d=MAT, a=ACC)
case("TMOV_FP(d, a, w)", ("f16",), lambda a, w: a * scales(w), d=MAT, a=ACC, w=WORDS)
case(
    "TMOV<0>(d, a, t)",
    ("u8",),
    lambda a: a.T,
    d=Operand(layout="mx_a"),
    a=Operand(rows="n", cols="m"),
)
case(
    f"TEXTRACT(d, a, {CORNER})".replace("[0]", "[2]").replace("[1]", "[3]"),
    ("f32", "f16"),
    lambda a: inner_of(a),
    d=Operand(space="Right", layout="zn", **INNER),
    a=MAT,
)
case("TEXTRACT_FP(d, a, w, 0, 0)", ("f16",), lambda a, w: a * scales(w), d=MAT, a=ACC, w=WORDS)
case(f"TINSERT(d, a, {CORNER})", ("f32", "f16"), insert, d=MAT, a=replace(ACC, **INNER))
case("TINSERT_FP(d, a, w, 0, 0)", ("f16",), lambda a, w: a * scales(w), d=MAT, a=ACC, w=WORDS)
case("TTRANS(d, a, t)", ("f32", "f16", "i8"), lambda a: a.T, d=Operand(rows="n", cols="m"))
case(
    "TCONCAT(d, a, b)",
    ("f32", "i8"),
    lambda a, b: np.hstack([a, b]),
    d=Operand(cols="n + n // 2"),
    b=Operand(cols="n // 2"),
)
case(
    "TFILLPAD(d, a)", ("f16",), lambda whole_d, a: pad_all(whole_d, a, np.inf), d=Operand(pad="Max")
)
case(
    "TFILLPAD_INPLACE(d, d)",
    ("i16",),
    lambda whole_d, d: pad_all(whole_d, d, -32768),
    d=Operand(pad="Min"),
)
case(
    "TFILLPAD_EXPAND(d, a)",
    ("f32",),
    lambda whole_d, a: pad_all(whole_d, a, 0),
    d=Operand(cols="2 * n", pad="Zero"),
)
case("A view(valid[0], valid[1]); TRESHAPE(view, a); TMOV(d, view)", ("f32",), lambda a: a)
case(
    "A view(valid[0], valid[1]); TSUBVIEW(view, a, 1, 8); TMOV(d, view)",
    ("f32",),
    lambda a: a[1:, 8:],
    a=Operand(rows="m + 1", cols="n + 8"),
)


def interleave(a, b):
    whole, n = np.stack([a, b], axis=2).reshape(len(a), -1), a.shape[1]
    return {"d": whole[:, :n], "c": whole[:, n // 2 * 2 :][:, :n]}


case("TINTERLEAVE(c, d, b, a)", ("f32", "i8"), interleave)
case(
    "TDEINTERLEAVE(c, d, b, a)",
    ("f16",),
    lambda a, b: {name: np.hstack([a, b])[:, i::2] for i, name in enumerate("dc")},
)
case(
    "TDEINTERLEAVE(c, d, a)",
    ("f32",),
    lambda a: {"d": a[:, ::2], "c": a[:, 1::2]},
    a=Operand(cols="2 * n"),
)

# Gathering and scattering


def scatter(whole_d, a, b):
    whole_d[:] = 0
    whole_d.ravel()[b] = a
    return {"whole_d": whole_d}


def scatter_pattern(whole_d, a):
    whole_d[:] = 0
    whole_d[: len(a), 1 : 2 * a.shape[1] : 2] = a
    return {"whole_d": whole_d}


def scatter_rows(d, a, b):
    np.add.at(d, b[0][b[0] < len(d)], a[b[0] < len(d)])
    return d


def scatter_elements(d, a, b):
    d.flat[b] = a
    return d


def gather_matches(d, a, b):
    for r, row in enumerate(a):
        found = np.flatnonzero(row > b[0, r]) + r * len(row) + 10
        d[r, : len(found)] = found
    return {"d": d, "c": (a > b.T).sum(axis=1)}


OFFSETS = Operand("i32", values=between(0, 32 * 96))
PER_ROW = Operand("i32", "1", "m", values=between(0, "k + 2"))
TABLE = replace(GLOBAL, rows="k")
ELEMENTS = Operand("i32", values=between(0, "k * n"))
case("TGATHER(d, a, b, t)", ("f32", "f16"), lambda whole_a, b: whole_a.ravel()[b], b=OFFSETS)
case(
    "TGATHER<D, A, MaskPattern::P0100>(d, a)",
    ("f32", "f16"),
    lambda a: a[:, 2::4],
    a=Operand(cols="4 * n"),
)
case(
    "TGATHER<D, A, MaskPattern::P1010, GatherAxis::GATHER_COL>(d, a)",
    ("f32",),
    lambda a: a[1::2],
    a=Operand(rows="2 * m"),
)
case(
    "TGATHER<D, A, B, C, T, CmpMode::GT>(d, a, b, c, t, 10)",
    ("i32",),
    gather_matches,
    b=PER_ROW,
    c=PER_ROW,
)
case(
    "TGATHERB(d, a, b)",
    ("i8",),
    lambda d, whole_a, b: whole_a.ravel()[b[..., None] + np.arange(32)].reshape(len(d), -1)[
        :, : d.shape[1]
    ],
    b=Operand("u32", cols="(n + 31) // 32", values=between(0, 3000)),
)
case("TSCATTER(d, a, b)", ("f32", "i16"), scatter, b=OFFSETS)
case("TSCATTER<MaskPattern::P1010>(d, a)", ("f32",), scatter_pattern, d=Operand(cols="2 * n"))
case(
    "MGATHER<Coalesce::Row, GatherOOB::Clamp>(d, a, b)",
    ("f16",),
    lambda a, b: a.take(b[0], 0, mode="clip"),
    a=TABLE,
    b=PER_ROW,
)
case(
    "MGATHER<Coalesce::Row, GatherOOB::Wrap>(d, a, b)",
    ("f32",),
    lambda a, b: a.take(b[0], 0, mode="wrap"),
    a=TABLE,
    b=PER_ROW,
)
case(
    "MGATHER<Coalesce::Row, GatherOOB::Zero>(d, a, b)",
    ("i8",),
    lambda a, b: np.pad(a, ((0, 2), (0, 0)))[b[0]],
    a=TABLE,
    b=PER_ROW,
)
case("MGATHER<Coalesce::Elem>(d, a, b)", ("f32",), lambda a, b: a.ravel()[b], a=TABLE, b=ELEMENTS)
case(
    "MSCATTER<Coalesce::Row, ScatterAtomicOp::Add, ScatterOOB::Skip>(d, a, b)",
    ("f32", "i32"),
    scatter_rows,
    d=TABLE,
    b=PER_ROW,
)
case("MSCATTER<Coalesce::Elem>(d, a, b)", ("f16",), scatter_elements, d=TABLE, b=ELEMENTS)

# Quantisation


def quantise_mx(a, largest, rounds_up):
    groups = np.arange(0, a.shape[1], 32)
    top = np.maximum.reduceat(abs(a), groups, axis=1)
    exponent = (
        np.ceil(np.log2(top / largest))
        if rounds_up
        else np.floor(np.log2(top)) - np.floor(np.log2(largest))
    )
    values = np.clip(scaled(a, 2**-exponent, 1), -largest, largest)
    return {"d": values, "e": exponent + 127, "x": top, "s": 2**-exponent}


PER_ROW_REAL = COLUMN.of("f32")
case(
    "TQUANT<QuantType::INT8_SYM>(d, a, b)",
    ("i8",),
    lambda a, b: np.clip(np.rint(a * b), -128, 127),
    a=POSITIVE.of("f32"),
    b=PER_ROW_REAL,
)
case(
    "TQUANT<QuantType::INT8_ASYM>(d, a, b, &c)",
    ("u8",),
    lambda a, b, c: np.clip(np.rint(a * b + c), 0, 255),
    a=POSITIVE.of("f32"),
    b=PER_ROW_REAL,
    c=PER_ROW_REAL,
)
case(
    "TDEQUANT(d, a, b, c)",
    ("i8", "i16"),
    lambda a, b, c: (a - c) * b,
    d=Operand("f32"),
    b=PER_ROW_REAL,
    c=PER_ROW_REAL,
)
GROUPS = Operand("f32", cols="(n + 31) // 32")
MX = {"a": POSITIVE.of("f32"), "e": replace(GROUPS, type="u8"), "x": GROUPS, "s": GROUPS}
case(
    "TQUANT<QuantType::MXFP8>(d, a, &e, &x, &s)",
    ("e4m3",),
    lambda a: quantise_mx(a, 448, False),
    **MX,
)
case(
    "TQUANT<1, MxQuantAlg::NvMxFp8E4M3>(d, a, &e, &x, &s)",
    ("e4m3",),
    lambda a: quantise_mx(a, 448, True),
    **MX,
)
case(
    "TQUANT<1, MxQuantAlg::OcpMxFp4E2M1>(d, a, &e, &x, &s)",
    ("e2m1",),
    lambda a: quantise_mx(a, 6, False),
    **MX,
)
case(
    "TQUANT<0, MxQuantAlg::OcpMxFp8E4M3>(d, a, &e, &x, &s)",
    ("e4m3",),
    lambda a: {name: value.T for name, value in quantise_mx(a.T, 448, False).items()},
    **{
        name: replace(operand, rows=operand.cols, cols="m")
        for name, operand in (MX | {"d": TILE}).items()
    },
)

# Convolution, on a map of 2 blocks of 8 channels and 5 x 6 pixels

MAP = "ConvTile<TileType::Mat, float, 480, Layout::NC1HWC0, ConvTileShape<1, 2, 5, 6, 8>> map;"
FLAT_MAP = Operand("f32", "1", "480", "Mat")


def image_to_columns(d, a):
    padded = np.pad(a.reshape(2, 5, 6, 8), ((0, 0), (1, 2), (2, 1), (0, 0)), constant_values=9)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))[
        :, :, :, :, :, ::2
    ]
    matrix = windows.transpose(1, 2, 0, 4, 5, 3).reshape(6 * 7, -1)
    return matrix[3 : 3 + d.shape[0], : d.shape[1]]


case(
    f"""{MAP} TASSIGN(map, a.data()); const uint8_t sides[] = {{2, 1, 1, 2}};
    map.SetPadListArray(sides); map.SetPadValue(9); map.SetFilterH(3); map.SetFilterW(2);
    map.SetDilationW(2); SETFMATRIX(map); SET_IMG2COL_RPT(map); SET_IMG2COL_PADDING(map);
    TIMG2COL(d, map, 3, 0)""",
    ("f32",),
    image_to_columns,
    d=Operand(space="Left", layout="zz"),
    a=FLAT_MAP,
)
case(
    f"""{MAP} ConvTile<TileType::Mat, float, 480, Layout::NCHW, ConvTileShape<1, 13, 5, 6>> plain;
    TASSIGN(map, d.data()); TASSIGN(plain, a.data()); TTRANS(map, plain, t)""",
    ("f32",),
    lambda a: {"whole_d": np.pad(a[0, :390], (0, 90)).reshape(2, 8, 30).transpose(0, 2, 1).ravel()},
    d=FLAT_MAP,
    a=FLAT_MAP,
)
case(
    """ConvTile<TileType::Mat, half, 1536, Layout::FRACTAL_Z, ConvTileShape<2, 1, 3, 16, 16>> w;
    using Dense = Stride<768, 768, 256, 16, 1>;
    GlobalTensor<half, Shape<2, 1, 3, 16, 16>, Dense, Layout::FRACTAL_Z> weights(a.data());
    TASSIGN(w, 0); TLOAD(w, weights); TMOV(d, w)""",
    ("f16",),
    lambda d, a: a.reshape(6, 16, 16).transpose(0, 2, 1).reshape(96, 16)[: len(d)],
    d=Operand(rows="n", cols="16 * min(m, 1)", space="Right", layout="zn"),
    a=replace(GLOBAL, rows="1", cols="1536"),
)

# Forms that only PTOAS emits

case("TPACK(d, a)", ("u8",), lambda a: a & 255, a=Operand("i32", values=between(-999, 999)))
case(
    "TGATHER<D, A, int, C, T, CmpMode::GT>(d, a, 3, c, t, 10)",
    ("i32",),
    lambda d, a: gather_matches(d, a, np.full((1, len(a)), 3)),
    c=PER_ROW,
)
case("TPACK(d, a)", ("u8",), lambda a: a.astype(np.float16).view(np.uint16), a=Operand("f16"))
