"""What is known at compile time means what it does in Python; the rest shows in the IR."""

import collections
import contextlib
import dataclasses
import functools
import math
import re

import numpy as np
import pytest

import pypto
from support import Matrix, Rows, Static, blank

SCALE = 3
Pair = collections.namedtuple("Pair", "left right")


@dataclasses.dataclass
class Line:
    slope: int

    def __call__(self, x):
        return self.at(x)

    def at(self, x, offset=1):
        return self.slope * x + offset

    @property
    def steep(self):
        return self.slope > 1


def counted(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return 1 + function(*args, **kwargs)

    return wrapper


@counted
def depth(n, /, *, step=1):
    return 0 if n <= 0 else depth(n - step, step=step)


def evens(limit):
    yield from range(0, limit, 2)


def operators():
    a, b = 17, -5
    results = [a + b, a - b, a * b, a / b, a // b, a % b, a**2, a << 1, a >> 1, a & 3, a | 6, a ^ 9]
    results += [-a, +b, ~a, not a, b < 0 < a, b < a < 0, a is None, a is not None, a in [17]]
    a //= 2
    return results, a, 0 or "x", 0 and 1 / 0, [] or None or 3, 3 not in {1: 2}, (c := 4) * c


def containers():
    first, *middle, (x, y) = 1, 2, 3, [4, 5]
    table = {"a": 1, "b": 2}
    table["a"] += 10
    items: list = [*middle, *"ab"]
    alias = items
    items += [0]
    items[1:3] = [9]
    del items[0], table["b"], first
    return table, alias, {x, y}, items[::-1], f"{x:03d}{'y'!r:>{y}}", Pair(1, right=2).right


def comprehensions():
    x = 100
    grid = [(x, y) for x in range(3) if x for y in range(x)]
    lazy = any(1 / (2 - n) > 0.7 for n in range(5))
    return x, grid, lazy, {k: [k * SCALE for _ in "ab"] for k in {n % 2 for n in range(9)}}


def loops():
    log, n = [], 0
    while n < 10:
        n += 1
        if n % 2:
            continue
        for m in evens(n):
            if m > 2:
                break
            log.append((n, m))
        else:
            log.append("whole")
    for item in log:
        if item == (6, 2):
            return log
    return None


def functions():
    total = 0

    def add(amount=SCALE, *more, twice=False, **named):
        nonlocal total
        total += (amount + sum(more) + len(named)) * (2 if twice else 1)

    @counted
    def one():
        return 1

    add()
    add(1, 2, 3, twice=True, other=0)
    adders = [lambda x, k=k: x + k for k in range(2)]
    line = Line(2)
    line.slope += 1
    called = [line(2), functools.partial(line.at, offset=5)(1), line.steep, depth(6, step=2), one()]
    return total, [f(10) for f in adders], called, sorted([1, 2], key=lambda n: -n), math.sqrt(4)


def managers():
    log = []

    def leave():
        with contextlib.ExitStack() as stack, contextlib.nullcontext(5) as five:
            stack.push(lambda *exception: log.append(exception))
            return five

    return leave(), log, min(3, 1), max([1, 4]), min([], default=2), max(1, 2, key=lambda n: -n)


same_line = [lambda: "first", lambda: (lambda: "inner")(), lambda: lambda: "unused"]


@pytest.mark.parametrize(
    "program", [operators, containers, comprehensions, loops, functions, managers, *same_line[:2]]
)
def test_python_means_the_same(program):
    results = []

    @pypto.jit
    def kernel(x: Static):
        results.append(program())

    kernel.mlir(blank(1))
    assert results == [program()]


def test_slice_lengths_simplify():
    @pypto.jit
    def kernel(x: Rows, tile):
        n = x.shape[0]
        for i in pypto.loop(n):
            for start, stop in [
                (i * tile, (i + 1) * tile),
                (n * (i + 2), i * n + tile + 2 * n),
                (i // 3 * tile, (i // 3 + 1) * tile),
                (min(i, n), tile + min(i, x.shape[0])),
                (4 * i // 2, i + i + tile),
                (i, max(i + tile, i + 1)),
                (np.int64(2) * i, 2 * i + np.int32(tile)),
            ]:
                assert [type(size) for size in x[start:stop].shape] == [int, int]
                assert x[start:stop].shape == [8, 3]

    assert "func.func @kernel" in kernel.mlir(blank((1, 3)), 8)


def test_names_and_positions_reach_the_ir():
    @pypto.jit
    def kernel(source: Rows, out: Rows):
        for row in pypto.loop(source.shape[0]):
            offset = row * 2
            powers = pypto.exp(source[offset : offset + 2])
            out[offset:] = powers

    text = kernel.mlir(blank((2, 4)), blank((2, 4)), locations=True)
    line = kernel.__wrapped__.__code__.co_firstlineno + 4
    assert f'loc("powers"("{__file__}":{line}:22))' in text
    assert "%source: memref<?x4xf32>" in text
    assert "scf.for %row =" in text
    assert "%offset = arith.muli %row" in text
    assert "arith.addi" not in text  # the slice's end was only needed for its length


def test_a_declared_tensor_is_a_buffer_only_if_written_in_parts():
    @pypto.jit
    def kernel(x: Static, in_parts):
        state = pypto.tensor([4], pypto.DT_FP32)
        for _ in pypto.loop(3):
            state[0 if in_parts else None :] = x
        x[:] = state

    whole, parts = kernel.mlir(blank(4), False), kernel.mlir(blank(4), True)
    assert "iter_args(%state" in whole
    assert "declare" not in whole
    assert "iter_args" not in parts
    assert parts.index("%state = pto_tensor.declare") < parts.index("scf.for")


def test_tile_shapes_last_until_their_scope_ends():
    @pypto.options(vec_tile_shapes=[5])
    def scoped(x):
        return x + x if x.shape[0] > 1 else x

    def leaks():
        pypto.set_vec_tile_shapes(2)

    @pypto.jit
    def kernel(x: Rows):
        y = x + x
        leaks()
        y = y + y
        for i in pypto.loop(2):
            pypto.set_vec_tile_shapes(3)
            if i == 0:
                pypto.set_vec_tile_shapes(4)
                y = y + y
            else:
                y = y + y
        y = scoped(y)
        with pypto.options(vec_tile_shapes=[6]):
            assert pypto.get_vec_tile_shapes() == [6]
            y = y + y
        x[:] = y + y

    with pypto.options(vec_tile_shapes=[1]):
        text = kernel.mlir(blank(4))
    assert re.findall(r"pto_tensor.add .*array<i64: (\d)>", text) == list("1243562")
    assert pypto.get_vec_tile_shapes() == []


def test_cube_tile_shapes_reach_matmul():
    @pypto.jit
    def kernel(x: Static):
        pypto.set_cube_tile_shapes([16, 32], [16, 64], [32, 32])
        assert pypto.get_cube_tile_shapes() == ([16, 32], [16, 64], [32, 32], False)
        x[:] = x @ x

    assert "tile = array<i64: 16, 32, 16, 64, 32, 32>" in kernel.mlir(blank((4, 4)))


@pytest.mark.parametrize(
    ("annotation", "type"),
    [
        (pypto.Tensor, "2x3"),
        (pypto.tensor(), "2x3"),
        (pypto.Tensor[...], "2x3"),
        (pypto.Tensor[[...], pypto.DT_FP32], "2x3"),
        (pypto.Tensor([], pypto.DataType.DT_FP32), "2x3"),
        (pypto.Tensor((2, pypto.DYN)), "2x?"),
        (pypto.Tensor[pypto.DYNAMIC, 3], "?x3"),
        (pypto.Tensor[[pypto.DYNAMIC, pypto.STATIC], pypto.DT_FP32], "?x3"),
        (pypto.Tensor([pypto.DYNAMIC, 3, ...], format=pypto.TileOpFormat.TILEOP_ND), "?x3"),
        ("pypto.Tensor([pypto.DYNAMIC, columns])", "?x3"),
    ],
)
def test_annotations(annotation, type):
    columns = 3

    @pypto.frontend.jit(new_ir=True)
    def kernel(x: annotation, other: "Undefined" = None):  # noqa: F821
        pass

    assert f"memref<{type}xf32>" in kernel.mlir(blank((2, columns)))


def test_unknowns_cancel():
    @pypto.jit
    def kernel(x: Matrix, y: Rows, lengths: Static):
        rows, width = x.shape
        assert x[rows * width : width * (rows + 1) - width + 3].shape[0] == 3
        assert x[rows // 3 % width : rows // 3 % width + 2].shape[0] == 2
        assert y.reshape([2 * y.shape[0], -1]).shape[1] == 6
        offset = 0
        for at in range(40):  # more unknowns than a linear form holds
            offset += abs(lengths[at])
            assert x[offset + rows * 4 : offset + (rows + 1) * 4].shape[0] == 4

    assert "not true" not in kernel.mlir(blank((2, 2)), blank((2, 12)), blank(40, np.int32))
