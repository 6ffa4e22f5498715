"""The kernels of the sweep: each instruction, by element type, shape and aliasing."""

import itertools
from dataclasses import replace

import numpy as np
from kernel import TYPES, Kernel, Scalar, Tile, size_of

ELEMENTS = [name for name in TYPES if name != "ui64"]

# A tile's rows and columns, then its valid ones. The first two are tried with every element type.
SHAPES = {
    "full": (32, 64, 32, 64),
    "ragged": (32, 128, 13, 70),
    "dynamic": (32, 128, 13, 70),
    "mixed": (32, 128, 13, 70),  # only the result's valid extents are dynamic
    "wider": (32, 128, 13, 70),  # the result and the second source have longer rows
    "narrow": (32, 32, 29, 3),
    "row": (1, 512, 1, 300),
    "tall": (288, 32, 288, 32),
    "tall_ragged": (544, 16, 540, 5),
    "wide": (2, 4096, 2, 4000),
    "in_place": (32, 128, 13, 70),
    "in_place_of_second": (32, 128, 13, 70),
    "small_scratch": (16, 512, 16, 512),
}


def up(size, unit):
    return -(-size // unit) * unit


def between(low, high):
    return lambda rng, shape: rng.integers(low, high, shape)


def positive(rng, shape):
    return rng.uniform(0.25, 4, shape)


def distinct(rng, shape):
    return rng.permutation(shape[0] * shape[1]).reshape(shape)


def sorted_runs(element, length):
    """Records of a value and an index, in descending runs of so many elements."""

    def make(rng, shape):
        values = rng.permutation(shape[1] * size_of(element) // 8) % 2000
        runs = values.reshape(-1, length * size_of(element) // 8)
        records = np.zeros((values.size, 8 // size_of(element)), TYPES[element])
        records[:, 0] = -np.sort(-runs).ravel()
        records.view(np.uint32)[:, 1] = records[:, 0]
        return records.reshape(shape)

    return make


def operands(element, variant):
    """What the steps of VECTOR can name."""
    rows, cols, m, n = SHAPES[variant]
    size = size_of(element)

    def tile(of, shape, valid, **rest):
        return Tile(of, shape, valid, dynamic=variant == "dynamic", **rest)

    def like(of, **rest):
        return tile(of, (rows, cols), (m, n), **rest)

    def column(of, **rest):
        return tile(of, (up(rows, 32 // size_of(of)), 1), (m, 1), layout="dn", **rest)

    def line(of, **rest):
        return tile(of, (1, cols), (1, n), **rest)

    x, spare = like(element), {"loaded": False, "stored": False}
    scratch = Tile(element, (1, 32), (1, 32)) if variant == "small_scratch" else x
    records, index = 8 // size, "i32" if size > 2 else "i16"
    half = (rows, up(cols // 2, 32 // size)), (m, n // 2)
    return {
        "x": x,
        "y": replace(x, shape=(rows, cols + 32 * (variant == "wider"))),
        "z": replace(
            x,
            shape=(rows, cols + 64 * (variant == "wider")),
            dynamic=variant in ("dynamic", "mixed"),
        ),
        "positive": like(element, values=positive),
        "counts": like(element, values=between(0, 7)),
        "unread": replace(x, **spare),
        "t": replace(scratch, **spare),
        "bytes": Tile("ui8", (rows + 1, up(cols // 8, 32)), (m + 1, up(cols // 8, 32)), **spare),
        "long": Tile(element, (2, 2 * cols + 64), (2, 2 * cols + 64), **spare),
        "words": replace(scratch, element="i32", **spare),
        "a": Scalar(element.lstrip("u"), "3.0" if "f" in element else 3),
        "column": column(element),
        "block": tile(element, (rows, 32 // size), (m, 32 // size)),
        "line": line(element),
        "places": column("i32"),
        "line_places": line("i32"),
        "turned": tile(element, (cols, up(rows, 32 // size)), (n, m)),
        "bits": tile("ui8", (rows, up(cols // 8, 32)), (m, up(n, 8) // 8), bits=n),
        "padded": tile(element, (rows, cols), (rows, cols), extra=", pad=2"),
        "larger": tile(element, (rows + 1, cols + 32), (rows + 1, cols + 32), extra=", pad=3"),
        "part": tile(element, (rows, cols), (max(m - 2, 1), n)),
        "left_part": tile(element, (rows, cols), (m, max(n - 2, 1))),
        "corner": tile(element, (max(m // 2, 1), 32 // size), (max(m // 2, 1), min(n, 32 // size))),
        "both": tile(element, (rows, 2 * cols), (m, 2 * n)),
        "half": tile(element, *half),
        "pairs": tile(element, (rows, cols), (m, n // 2)),
        "indices": like("i32", values=between(0, n)),
        "targets": like(
            index, values=lambda rng, _: distinct(rng, (m, n)) // n * cols + np.arange(n)
        ),
        "offsets": tile(
            "ui32",
            (rows, up(cols * size // 32, 8)),
            (m, up(n * size, 32) // 32),
            values=lambda rng, s: between(0, max(n * size // 32, 1))(rng, s) * 32,
        ),
        "limits": tile(f"u{index}", (1, up(rows, 16)), (1, m), values=between(0, 2)),
        "masks": Tile("ui8", *[(rows, up(cols // 8, 32))] * 2, **spare),
        "found": like("i32"),
        "tally": tile("i32", (1, up(rows, 8)), (1, m)),
        "table": Tile(element, (40, n), (40, n), space="gm"),
        "matrix": Tile(element, (m, n), (m, n), space="gm"),
        "row_numbers": tile("i32", (1, up(rows, 8)), (1, m), values=between(0, 40)),
        "row_order": tile("i32", (1, up(rows, 8)), (1, m), values=distinct),
        "order": like("i32", values=distinct),
        "labels": like("ui32", values=distinct),
        "records": tile(element, (rows, cols * records), (m, n * records)),
        "runs": Tile(element, (1, 512), (1, 512), values=sorted_runs(element, 64)),
        "list": Tile(element, (1, 128), (1, 128), values=sorted_runs(element, 128)),
        "other_list": Tile(element, (1, 128), (1, 128), values=sorted_runs(element, 128)),
        "merged_runs": Tile(element, (1, 512), (1, 512)),
        "merged": Tile(element, (1, 256), (1, 256)),
        "merging": Tile(element, (1, 256), (1, 256), **spare),
        "taken": Scalar("vector<4xi16>", 0),
        "scales": column("f32", values=positive),
        "shifts": column("f32"),
        "i8": like("i8"),
        "ui8": like("ui8"),
        "f32": like("f32"),
        "f16": like("f16"),
        "floats": like("f32", **spare),
        "tops": column("ui8"),
        "bins": tile("ui32", (rows, 256), (m, 256)),
        "key": Scalar("i32", 7),
        "zero": Scalar("index", 0),
        "one": Scalar("index", min(m - 1, 1)),
        "length": Scalar("index", 64),
        "start": Scalar(element.lstrip("u") if "i" in element else "i32", 2),
    }


EXPANDED = ["add", "sub", "mul", "div", "max", "min", "expdif"]

# The operands of a step, and the instructions that take them.
VECTOR = {
    "x y > z": "tadd tsub tmul tdiv tmax tmin tfmod tand tor tpartadd tpartmul tpartmax tpartmin"
    " tmuladddst tfusedmuladd tfusedmuladdrelu tsubrelu",
    "x part > z": "tpartadd tpartmax",
    "left_part y > z": "tpartmul tpartmin",
    "x counts > z": "tshl tshr",
    "x y t > z": "txor trem",
    "x y long > z": "trem",
    "positive y t > z": "tpow",
    "x y bytes > z": "tprelu",
    "x y y > z": "taddc tsubc",
    "x a y > z": "taddsc tsubsc",
    "x a > z": "tadds tsubs tmuls tdivs tmaxs tmins tfmods tlrelu tands tors tshls tshrs taxpy",
    "a x > z": "tdivs",
    "x a t > z": "trems txors tpows",
    "x > z": "tneg tabs trelu texp trecip tnot tmov",
    "positive > z": "tlog tsqrt trsqrt",
    "positive t > z": "trsqrt",
    "a > z": "texpands",
    "x t > column": "trowsum trowprod trowmax trowmin",
    "x t > places": "trowargmax trowargmin",
    "x t > line_places": "tcolargmax tcolargmin",
    "x > line": "tcolsum tcolprod tcolmax tcolmin",
    "x t > line {isBinary = true}": "tcolsum",
    "column > z": "trowexpand",
    "block > z": "trowexpand",
    "line > z": "tcolexpand",
    **dict.fromkeys(
        ["x column > z", "x column t > z", "x block > z"],
        " ".join(f"trowexpand{f}" for f in EXPANDED),
    ),
    "x line > z": " ".join(f"tcolexpand{f}" for f in EXPANDED),
    "x t > turned": "ttrans",
    "x y > both": "tconcat",
    "x > padded": "tfillpad",
    "padded > padded": "tfillpad_inplace",
    "x > larger": "tfillpad_expand",
    "x one zero > corner": "textract",
    "x zero one > corner": "textract",
    "corner zero one > z": "tinsert",
    "x zero zero > part": "textract",
    "part one zero > z": "tinsert",
    "corner one zero > z": "tinsert",
    **{f"x y > bits {{cmpMode = #pto<cmp {test}>}}": "tcmp" for test in ("eq", "ne", "lt", "ge")},
    **{f"x a > bits {{cmpMode = #pto<cmp {test}>}}": "tcmps" for test in ("ne", "le", "gt")},
    "bits x y t > z": "tsel",
    "bits x t a > z": "tsels",
    "x indices words > z": "tgather",
    "x > half {maskPattern = #pto.mask_pattern<P1010>}": "tgather",
    "x > both {maskPattern = #pto.mask_pattern<P0101>}": "tscatter",
    **{
        f"x limits masks > found tally {{cmpMode = #pto<cmp {test}>}}": "tgather"
        for test in ("eq", "gt")
    },
    "x offsets > z": "tgatherb",
    "x targets > z": "tscatter",
    "table row_numbers > z {coalesce = #pto<coalesce row>}": "mgather",
    "table indices > z {coalesce = #pto<coalesce elem>}": "mgather",
    "x row_order > matrix {coalesce = #pto<coalesce row>}": "mscatter",
    "x order > matrix {coalesce = #pto<coalesce elem>}": "mscatter",
    "x labels > records": "tsort32",
    "x labels t > records": "tsort32",
    "runs length > merged_runs": "tmrgsort",
    "list other_list merging > merged taken": "tmrgsort",
    "x scales > i8 {quant_type = #pto<quant_type INT8_SYM>}": "tquant",
    "x scales shifts > ui8 {quant_type = #pto<quant_type INT8_ASYM>}": "tquant",
    "x scales floats > i8 {quant_type = #pto<quant_type INT8_SYM>}": "tquant.tmp",
    "x tops > bins": "thistogram",
    "key key key key key key > z": "trandom",
    "x scales shifts > f32": "tdequant",
    "start > line": "tci",
    "start > line {descending = true}": "tci",
    "start > z": "ttri",
    "start > z {upperOrLower = 1 : i32}": "ttri",
    "x > matrix {atomicType = #pto<atomic_type atomic_add>}": "tstore",
    "matrix > unread": "tprefetch",  # which leaves nothing of use in its tile
    "x > pairs": "tpairreducesum",
    "x y > f16": "taddreluconv tsubreluconv",
    "x y > i8": "taddreluconv tsubreluconv",
}


def vector_kernels(op, form):
    words = form.split("{")[0].split()
    for variant, element in itertools.product(SHAPES, ELEMENTS):
        common = ("f32", "f16", "i32", "i16")
        if variant not in ("full", "ragged") and element not in common:
            continue
        step = form
        if variant.startswith("in_place"):
            source = "y" if variant.endswith("second") else words[0]
            if source not in {"x", "y", "positive"} & set(words) or "z" not in words:
                continue
            step = form.replace("> z", f"> {source}")
        if variant in ("mixed", "wider") and not {"y", "z"} & set(words):
            continue
        if variant == "small_scratch" and "t" not in words:
            continue
        if variant != "full" and {"runs", "list"} & set(words):
            continue
        yield f"{element}_{variant}", Kernel(operands(element, variant), [f"{op} {step}"])


def conversions():
    def spread(rng, shape):
        return np.round(rng.standard_normal(shape) * 10 ** rng.uniform(0, 4, shape) * 4) / 4

    modes = [
        f"{{rmode = #pto<round_mode {mode}>, sat_mode = #pto<saturation_mode {saturation}>}}"
        for mode, saturation in itertools.product(
            ["RINT", "ROUND", "FLOOR", "TRUNC"], ["ON", "OFF"]
        )
    ]
    for source, result in itertools.product(ELEMENTS, ELEMENTS):
        variants = [(name, "") for name in ("full", "ragged")]
        if "f" in source or "f" in result:
            variants += [("ragged", mode) for mode in modes]
        if (source, result) in [("f32", "f16"), ("f16", "f32"), ("f16", "i8"), ("f32", "i32")]:
            variants += [(name, "") for name in SHAPES if name not in ("full", "ragged")]
        for number, (variant, mode) in enumerate(variants):
            x = replace(operands(source, variant)["x"], values=spread if "f" in source else None)
            tiles = {"x": x, "z": operands(result, variant)["z"]}
            if variant == "in_place" or not variant.startswith(("in_place", "small")):
                step = f"tcvt x > {'x' if variant == 'in_place' else 'z'} {mode}"
                yield f"{source}_{result}_{variant}_{number}", Kernel(tiles, [step])


SUMS = {"f32": "f32", "f16": "f32", "bf16": "f32", "i8": "i32"}
SIZES = {"full": (64, 64, 64), "edge": (59, 61, 60), "m": (20, 64, 64), "k": (64, 7, 64)}
SIZES |= {"n": (64, 64, 9), "ragged": (37, 21, 45), "row": (1, 64, 64)}

# How a product is made, and how it leaves the accumulator.
PRODUCTS = {
    "tmatmul": ["tmatmul l r > c", "tstore c > out"],
    "tmatmul.acc": ["tmatmul l r > c", "tmatmul.acc c l r > c", "tstore c > out"],
    "tmatmul.bias": ["tmov biases > bias", "tmatmul.bias l r bias > c", "tstore c > out"],
    "tgemv": ["tgemv l r > c", "tstore c > out"],
    "tgemv.acc": ["tgemv l r > c", "tgemv.acc c l r > c", "tstore c > out"],
    "tgemv.bias": ["tmov biases > bias", "tgemv.bias l r bias > c", "tstore c > out"],
}
RESTAGED = ["tmov staged > l2", "tmov e > r2"]
DRAINS = {
    "relu": ["tstore c > out {reluPreMode = #pto<relu_pre_mode normal_relu>}"],
    "atomic": ["tstore c > out {atomicType = #pto<atomic_type atomic_add>}"],
    "cast": ["tstore c > cast"],
    "scaled": ["tstore c word > cast"],
    "by_column": ["tmov words > scales", "tstore_fp c scales > cast"],
    "to_mat": ["tmov c > staged", *RESTAGED],
    "scaled_to_mat": ["tmov words > scales", "tmov.fp c scales > staged", *RESTAGED],
    "extracted": ["textract c zero zero > staged", *RESTAGED],
    "scaled_extract": ["tmov words > scales", "textract_fp c scales zero zero > staged", *RESTAGED],
    "scaled_insert": ["tmov words > scales", "tinsert_fp c scales zero zero > staged", *RESTAGED],
    "inserted": ["tinsert c zero zero > staged", *RESTAGED],
}


def cube_operands(element, sizes, compact, turned="", result="f16", is_vector=False):
    m, k, n = sizes
    total, side = SUMS[element], 32 if is_vector else 64
    kept = {"stored": False, "values": between(-8, 9)}  # so every sum is exact
    staged = {"loaded": False, "stored": False, "extra": ", compact=1" * compact}
    left, right = ((1, 512), (512, side)) if is_vector else ((side, side), (side, side))
    a_layout = "nd" if is_vector else "zn" if "a" in turned else "nz"
    word = 0x3C000000 | (result == "i8") << 46  # a scale of 1/128, and whether bytes are signed

    def square(of, valid, space, layout, **rest):
        return Tile(of, (side, side), valid, space, layout, **rest)

    def line(of, space, **rest):
        return Tile(of, (1, side), (1, n), space, **rest)

    return {
        "a": Tile(element, left, (m, k), "mat", a_layout, **kept),
        "b": Tile(element, right, (k, n), "mat", "zn" if "b" in turned else "nz", **kept),
        "l": Tile(element, left, (m, k), "left", "nz", **staged),
        "r": Tile(element, right, (k, n), "right", "zn", **staged),
        "c": square(total, (m, n), "acc", "acc", **staged),
        "out": square(total, (m, n), "gm", "nd"),
        "cast": square(result, (m, n), "gm", "nd"),
        "biases": line(total, "mat", **kept),
        "bias": line(total, "bias", loaded=False, stored=False),
        "word": Scalar("i64", word),
        "words": line("ui64", "mat", values=lambda _, shape: np.full(shape, word), stored=False),
        "scales": line("ui64", "scaling", loaded=False, stored=False),
        "zero": Scalar("index", 0),
        "staged": square(result, (m, n), "mat", "nz", loaded=False, stored=False),
        "e": square(result, (n, side), "mat", "nz", values=lambda _, s: np.eye(*s), stored=False),
        "l2": square(result, (m, n), "left", "nz", **staged),
        "r2": square(result, (n, side), "right", "zn", **staged),
        "c2": square(SUMS.get(result, "i32"), (m, side), "acc", "acc", **staged),
        "out2": square(SUMS.get(result, "i32"), (m, side), "gm", "nd"),
    }


def products(op):
    for element, (name, sizes), compact in itertools.product(SUMS, SIZES.items(), (0, 1)):
        is_vector = "gemv" in op
        if is_vector and name in ("m", "row"):
            continue
        ways = [("tmov a > l", "tmov b > r", turned) for turned in ("", "ab")]
        ways += [("textract a zero zero > l", "textract b zero zero > r", t) for t in ("a", "b")]
        for *staging, turned in ways if op == "tmatmul" else ways[:1]:
            shape = (1, 8 * sizes[1], sizes[2] // 2) if is_vector else sizes
            tiles = cube_operands(element, shape, compact, turned, is_vector=is_vector)
            yield f"{element}_{name}_{compact}{turned}", Kernel(tiles, staging + PRODUCTS[op])


def drains(way):
    results = ["f16"] if way in ("relu", "atomic") else ["f16", "bf16", "i8", "ui8", "i16"]
    for element, result, name in itertools.product(("f16", "i8"), results, ("full", "ragged")):
        steps = ["tmov a > l", "tmov b > r", "tmatmul l r > c", *DRAINS[way]]
        if "r2" in steps[-1]:  # a mat tile is read back through a product with the identity
            steps += ["tmatmul l2 r2 > c2", "tstore c2 > out2"]
        tiles = cube_operands(element, SIZES[name], True, result=result)
        yield f"{element}_{result}_{name}", Kernel(tiles, steps)


def groups():
    """Names of groups of kernels, each with its kernels by name."""
    for form, ops in VECTOR.items():
        for op in ops.split():
            yield f"{op} {form}", vector_kernels(op, form)
    yield "tcvt", conversions()
    yield from ((op, products(op)) for op in PRODUCTS)
    yield from ((f"drain {way}", drains(way)) for way in DRAINS)
