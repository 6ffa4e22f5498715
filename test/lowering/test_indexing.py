"""Ops that step along an axis, on shapes of every kind, compared exactly with NumPy."""

import numpy as np
import pytest
from programs import DTYPES, TARGETS, Program

pytestmark = pytest.mark.parametrize("target", TARGETS)
TILE = "tile = array<i64: 2, 3, 16>"


def small(random, shape, element="f32"):
    return random.integers(-3, 4, shape).astype(DTYPES[element])


def loosely(shape):
    """Bounds that the shape does not fill, but for the axes that broadcast."""
    return tuple(n if n == 1 else "?" if i == 1 else n + 2 for i, n in enumerate(shape))


INDEXED = [  # axis, the index's shape, its type and the elements'
    (0, (7, 1, 1), "i64", "f32"),
    (1, (4, 6, 1), "i32", "bf16"),
    (1, (4, 2, 20), "i16", "i8"),
    (2, (1, 1, 33), "ui8", "i32"),
    (2, (4, 5, 9), "i32", "f16"),
    (2, (4, 5, 70), "i32", "bf16"),
    (2, (1, 5, 7), "i64", "f32"),
    (0, (0, 1, 1), "i32", "f32"),
]


def test_gather(target, tmp_path):
    program, random = Program(), np.random.default_rng(0)
    for axis, shape, index_element, element in INDEXED:
        x = random.integers(-99, 99, (4, 5, 20)).astype(DTYPES[element])
        index = random.integers(0, x.shape[axis], shape).astype(DTYPES[index_element])
        wanted = np.take_along_axis(x, index.astype(int), axis)
        operands = program.input(x, loosely(x.shape)), program.input(index, loosely(shape))
        attributes = f"axis = {axis}, {TILE}"
        value = program.op("gather", *operands, attributes=attributes, shape=loosely(wanted.shape))
        program.expect({f"{axis} {shape}": (value, wanted)})
    program.check(tmp_path, target)


@pytest.mark.parametrize("reduce", [None, "add"])
def test_scatter(target, reduce, tmp_path):
    program, random = Program(), np.random.default_rng(0)
    for axis, shape, index_element, element in INDEXED:
        before = small(random, (4, 5, 20), element)
        x = small(random, (*before.shape[:axis], shape[axis], *before.shape[axis + 1 :]), element)
        index = random.integers(0, before.shape[axis], shape).astype(DTYPES[index_element])
        after = before.copy()
        for place in np.ndindex(x.shape):
            to = (*place[:axis], np.broadcast_to(index, x.shape)[place], *place[axis + 1 :])
            after[to] = after[to] + x[place] if reduce else x[place]
        operands = [program.input(x, loosely(x.shape)), program.input(index, loosely(shape))]
        operands.insert(1, program.buffer(before))
        attributes = f"axis = {axis}, {TILE}" + (f', reduce = "{reduce}"' if reduce else "")
        program.lines.append(program.generic("scatter", operands, attributes, "()"))
        program.wanted.append((f"{axis} {shape}", len(program.arrays) - 1, slice(None), after))
    program.check(tmp_path, target)


def test_argsort(target, tmp_path):
    program, random = Program(), np.random.default_rng(0)
    for length, bound, count, descending, element in [
        (20, 20, None, True, "f32"),
        (100, 160, 8, True, "bf16"),
        (5, 600, 8, False, "i8"),
        (0, 40, None, True, "f32"),
        (5000, "?", None, False, "f32"),
        (4097, 5000, 1500, True, "f16"),
        (3, "?", 2, True, "f32"),
        (90, 100, 50, True, "i32"),
        (90, 100, None, False, "ui32"),
    ]:
        x = random.integers(-100, 100, (2, length)).astype(DTYPES[element])
        if element in ("i32", "ui32"):
            x = x // 8 * 65521 * 997 + x % 2
        if element == "f32" and length:
            x[0, :3] = -np.inf, np.nan, -np.inf
        keys = x.astype(float)
        keys = np.where(np.isnan(keys), -np.inf, -keys) if descending else keys
        wanted = np.argsort(keys, kind="stable")[:, :count].astype(np.int32)
        attributes = ", ".join(["descending"] * descending + [f"count = {count}"] * bool(count))
        value = program.op(
            "argsort",
            program.input(x, (3, bound)),
            attributes=attributes,
            element="i32",
            shape=(3, count or bound),
        )
        program.expect({f"{length} {count}": (value, wanted)})
    program.check(tmp_path, target)


def test_along_each_axis(target, tmp_path):
    program, random = Program(), np.random.default_rng(0)
    x = random.choice(np.array([-2, -1, 0.5, 1, 2], np.float32), (4, 5, 20))
    x[1, 2, 3:5] = np.nan
    bound = loosely(x.shape)
    a, scans = program.input(x, bound), {}
    for axis in range(3):
        attributes, shape = f"axis = {axis}, {TILE}", (*bound[:axis], 1, *bound[axis + 1 :])
        for name in ("cumsum", "cumprod"):
            scans[name, axis] = (
                program.op(name, a, attributes=attributes),
                getattr(np, name)(x, axis),
            )
        program.expect(
            {
                (name, axis): (
                    program.op(name, a, attributes=attributes, element="i32", shape=shape),
                    getattr(np, name)(x, axis, keepdims=True).astype(np.int32),
                )
                for name in ("argmax", "argmin")
            }
        )
        size = "?" if bound[axis] == "?" else 2 * bound[axis]
        joined = program.op(
            "concat", a, a, attributes=attributes, shape=(*bound[:axis], size, *bound[axis + 1 :])
        )
        gap = np.zeros_like(x.take(range(0 if size == "?" else 2), axis))
        program.expect({("concat", axis): (joined, np.concatenate([x, gap, x], axis))})
    program.expect(scans)
    program.check(tmp_path, target)


@pytest.mark.parametrize(
    ("name", "axis", "position"),
    [("gather", 0, -1), ("gather", 0, 2**40), ("gather", 1, np.int32(3)), ("scatter", 0, 3)],
)
def test_bad_index(target, name, axis, position, tmp_path):
    program, x = Program(), np.zeros((3, 3), np.float32)
    a, index = (
        program.input(x, (4, 8)),
        program.input(np.array([[0], [position], [1]], type(position)), (4, 1)),
    )
    if name == "gather":
        line = len(program.lines) + 2
        value = program.op(name, a, index, attributes=f"axis = {axis}", shape=(4, 1 if axis else 8))
        program.expect({name: (value, x)})
    else:
        program.lines.append(program.generic(name, [a, program.buffer(x), index], "axis = 0", "()"))
        line = len(program.lines) + 1
    process = program.start(tmp_path, target)
    assert process.returncode == 1
    message = (
        f"program.mlir:{line}: the index {position} is outside axis {axis}, which has 3 elements"
    )
    assert message in process.stderr


def test_scatter_too_wide(target, tmp_path):
    program = Program()
    source, buffer = program.input(np.ones((1, 8), "f4")), program.buffer(np.ones((3, 4), "f4"))
    operands = [source, buffer, program.input(np.zeros((1, 1), "i4"))]
    program.lines.append(program.generic("scatter", operands, "axis = 0", "()"))
    assert "cannot fit 8 elements on axis 1, which has 4" in program.start(tmp_path, target).stderr
