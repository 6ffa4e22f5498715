"""Every element type through casts, arithmetic and choices, compared exactly with NumPy."""

import ml_dtypes
import numpy as np
import pytest
from programs import DTYPES, TARGETS, Program

pytestmark = pytest.mark.parametrize("target", TARGETS)
SHAPE, BOUND = (3, 37), (4, 40)
FLOATS = ["f32", "f16", "bf16"]
INTEGERS = ["i8", "ui8", "i16", "ui16", "i32", "ui32"]


def sample(element, seed=0, shape=SHAPE):
    random, dtype = np.random.default_rng(seed), DTYPES[element]
    if element in FLOATS:
        return (random.normal(size=shape) * 10 ** random.uniform(0, 4, shape)).astype(dtype)
    if element == "i1":
        return random.random(shape) < 0.5
    limits = np.iinfo(dtype)
    values = random.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    values >>= random.integers(0, limits.bits, shape).astype(dtype)
    values.flat[seed : seed + 3] = limits.min, limits.max, 0
    return values


def converted(array, element, saturate):
    dtype = np.dtype(DTYPES[element])
    if element in FLOATS or element == "i1":
        with np.errstate(over="ignore"):
            return array.astype(np.float32).astype(dtype)
    whole = np.vectorize(lambda x: round(x) if saturate else int(x), [object])(array.astype(object))
    limits = np.iinfo(dtype)
    if saturate:
        return np.clip(whole, limits.min, limits.max).astype(dtype)
    return ((whole - limits.min) % 2**limits.bits + limits.min).astype(dtype)


@pytest.mark.parametrize("saturate", [False, True])
def test_casts(target, saturate, tmp_path):
    program, elements = Program(), [*FLOATS, *INTEGERS, "i1", "i64"]
    inputs = {e: (program.input(sample(e), BOUND), sample(e)) for e in elements}
    attributes = 'saturate, mode = "rint"' if saturate else ""
    for to in INTEGERS if saturate else elements:
        program.expect(
            {
                f"{e} to {to}": (
                    program.op("cast", value, attributes=attributes, element=to),
                    converted(array, to, saturate),
                )
                for e, (value, array) in inputs.items()
                if (e, to, saturate) != ("i64", "ui32", True)
            }
        )
    program.check(tmp_path, target)


def test_eight_bit_floats(target, tmp_path):
    program, x = Program(), (sample("f32") / 100).astype(np.float16)
    formats = {"f8E4M3FN": ml_dtypes.float8_e4m3fn, "f8E5M2": ml_dtypes.float8_e5m2}
    for element, dtype in formats.items():
        narrow = program.op("cast", program.input(x, BOUND), element=element)
        program.expect(
            {element: (program.op("cast", narrow, element="f16"), x.astype(dtype).astype(x.dtype))}
        )
    if target == "a2a3":
        assert "needs a5 or cpu" in program.start(tmp_path, target).stderr
    else:
        program.check(tmp_path, target)


def test_bitcasts(target, tmp_path):
    program = Program()
    for source, to in [("f32", "i32"), ("i8", "f32"), ("i64", "ui8"), ("ui16", "bf16")]:
        array = sample(source, shape=(5, 136))
        wanted = array.view(DTYPES[to])
        value = program.op(
            "bitcast",
            program.input(array, (8, "?")),
            attributes="tile = array<i64: 2, 24>",
            element=to,
        )
        program.expect({source: (value, wanted)})
    with np.errstate(invalid="ignore"):
        program.check(tmp_path, target)


@pytest.mark.parametrize("element", ["i8", "ui16", "i32", "ui32"])
def test_integer_arithmetic(target, element, tmp_path):
    program, x, y = Program(), sample(element), sample(element, 1)
    y[y == 0] = 3
    y[y == -1] += 8
    count = np.abs(y[:, :1] % 8)
    a, b = program.input(x, BOUND), program.input(y, BOUND)
    n, five = program.input(count, (BOUND[0], 1)), program.constant(5, "i32")
    binary = {"add": np.add, "sub": np.subtract, "mul": np.multiply}
    binary |= {name: getattr(np, name) for name in ("maximum", "minimum")}
    binary |= {f"bitwise_{name}": getattr(np, f"bitwise_{name}") for name in ("and", "or", "xor")}
    if element != "ui32":
        binary |= {"fmod": np.fmod, "remainder": np.remainder, "floor_div": np.floor_divide}
    results = {name: (program.op(name, a, b), f(x, y)) for name, f in binary.items()}
    results["maximum of scalar"] = program.op("maximum", a, five), np.maximum(x, 5)
    results["abs"] = program.op("abs", a), np.abs(x)
    results["shift_left"] = program.op("shift_left", a, n), x << count
    results["shift_right"] = program.op("shift_right", a, n), x >> count
    results["cumsum"] = program.op("cumsum", a, attributes="axis = 1"), x.cumsum(1, x.dtype)
    if element != "ui32":
        results["pow"] = program.op("pow", a, n), x**count
    program.expect(results)
    program.expect(
        {
            name: (program.op(name, a, attributes="axis = 1", shape=(4, 1)), array)
            for name, array in [
                ("amax", x.max(1, keepdims=True)),
                ("sum", x.sum(1, x.dtype, keepdims=True)),
                ("prod", x.prod(1, x.dtype, keepdims=True)),
            ]
        }
    )
    program.check(tmp_path, target)


def test_comparisons(target, tmp_path):
    program, truths = Program(), {}
    predicates = {"eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal}
    predicates |= {"gt": np.greater, "ge": np.greater_equal}
    mask = sample("i1", shape=(3, 1))
    condition = program.input(mask, (4, 1))
    for element in ["f32", "bf16", "i8", "i32", "ui32", "i1"]:
        x, y = sample(element), sample(element, 1)[0]
        x[1, ::2] = y[::2]
        if element in FLOATS:
            x[2, 5] = np.nan
        a, b = program.input(x, BOUND), program.input(y, BOUND[1:])
        for name in predicates if element in ("f32", "i32") else ["lt"]:
            value = program.op("compare", a, b, attributes=f'predicate = "{name}"', element="i1")
            with np.errstate(invalid="ignore"):
                truths[f"{element} {name}"] = value, predicates[name](x, y)
        one = program.constant(1, "f32" if element in FLOATS else "i32")
        less, is_less = truths[f"{element} lt"]
        like = {"element": element, "shape": BOUND}
        program.expect(
            {
                f"{element} loaded": (
                    program.op("where", condition, a, b, **like),
                    np.where(mask, x, y),
                ),
                f"{element} direct": (
                    program.op("where", less, one, a, **like),
                    np.where(is_less, np.ones_like(x), x),
                ),
            }
        )
    (p, first), (q, second) = truths["f32 ge"], truths["i32 le"]
    truths["xor"] = program.op("bitwise_xor", p, q), first ^ second
    truths["not"] = program.op("bitwise_xor", p, program.constant(1, "i32")), ~first
    program.expect(truths)
    program.check(tmp_path, target)


def test_moves(target, tmp_path):
    program = Program()
    for element in ["i1", "i8", "ui16", "bf16", "i64"]:
        x = sample(element)
        a, one = program.input(x, BOUND), program.constant(1, "f32" if element in FLOATS else "i32")
        padded = np.pad(x, [(0, 1), (0, 3)], constant_values=np.ones((), x.dtype))
        program.expect({f"{element} fillpad": (program.op("fillpad", a, one), padded)})
        turned = program.op("transpose", a, attributes="axes = array<i64: 0, 1>", shape=BOUND[::-1])
        column = program.input(x[:1].T.copy(), (40, 1))
        wide = program.op("broadcast", column, shape=(40, 3))
        program.expect(
            {
                f"{element} transpose": (turned, x.T),
                f"{element} broadcast": (wide, x[:1].T.repeat(3, 1)),
            }
        )
    program.check(tmp_path, target)


@pytest.mark.parametrize("transposed", [False, True])
def test_byte_products(target, transposed, tmp_path):
    program, x, y = Program(), sample("i8", 0, (37, 150)), sample("i8", 1, (150, 70))
    attributes = "tile = array<i64: 16, 16, 48, 96, 48, 48>" + ", a_trans, b_trans" * transposed
    a, b = (program.input(m.T.copy() if transposed else m) for m in (x, y))
    product = program.op("matmul", a, b, attributes=attributes, element="i32", shape=(37, 70))
    program.expect({"matmul": (product, x.astype(np.int32) @ y.astype(np.int32))})
    program.check(tmp_path, target)


@pytest.mark.parametrize("shape", [(0, 37), (3, 0)])
def test_nothing_valid(target, shape, tmp_path):
    program, x = Program(), np.zeros(shape, np.float32)
    a, column = program.input(x, BOUND), program.input(np.zeros((3, 0), np.int8), (4, 1))
    five, last = program.constant(5, "f32"), "axis = 1"
    order = program.op("argsort", a, element="i32")
    masked = program.op("bitwise_xor", order, order)
    values = {
        "sin": program.op("sin", a),
        "gather": program.op("gather", a, masked, attributes=last),
        "cumsum": program.op("cumsum", a, attributes=last),
        "bytes": program.op("cast", program.op("cast", a, element="i8"), element="f32"),
        "broadcast": program.op(
            "cast", program.op("broadcast", column, shape=BOUND), element="f32"
        ),
    }
    padded = {name: program.op("fillpad", value, five) for name, value in values.items()}
    program.expect({name: (value, np.full(BOUND, 5, np.float32)) for name, value in padded.items()})
    best = program.op("argmax", a, attributes=last, element="i32", shape=(4, 1))
    program.expect({"argmax": (best, np.full((shape[0], 1), -1, np.int32))})
    program.check(tmp_path, target)
