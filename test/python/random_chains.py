"""Random vector programs whose ops mostly keep to their rows, but tile them differently."""

import random

import numpy as np

import pypto
from random_python import load

PRELUDE = """import numpy as np
import pypto
def is_array(x):
    return isinstance(x, np.ndarray)
def total(x, axis):
    return (x.sum(axis, keepdims=True) if is_array(x) else x.sum(axis, keepdim=True)) / 16
def turned(x):
    return x.swapaxes(1, 2) if is_array(x) else x.transpose(1, 2)
def picked(x, axis, index):
    return x.take(index, axis) if is_array(x) else x.index_select(axis, index)
def scanned(x, axis):
    return (x.cumsum(axis) if is_array(x) else pypto.cumsum(x, axis)) / 16
def ordered(x):
    return -np.sort(-x) if is_array(x) else pypto.topk(x, x.shape[-1])[0]
def kernel(x, rows, places, out, other):
"""
# Of two values `a` and `b`. The last two cross the rows.
STEPS = [
    "{a} * 0.5 + {b} * 0.25",
    "{a} - total({b}, 1)",
    "{a} - total({b}, 2)",
    "turned({a}) + {b}",
    "scanned({a}, 1)",
    "scanned({a}, 2)",
    "picked({a}, 1, places)",
    "picked({a}, 2, places)",
    "ordered({a})",
    "({a}.reshape([x.shape[0], x.shape[1] * x.shape[2]]) * 0.5).reshape(x.shape) + {b}",
    "picked({a}, 0, rows) - {b}",
    "{a} - total({b}, 0) / 64",
]


def check(seed, folder):
    """Gives whether any task has stages."""
    chance = random.Random(seed)
    values, lines = ["x"], []
    for name in (f"v{i}" for i in range(chance.randint(3, 7))):
        step = chance.choice(STEPS).format(a=values[-1], b=chance.choice(values))
        lines.append(f"    {name} = {step}\n")
        values.append(name)
    lines.append(f"    out[:] = {values[-1]}\n    other[:] = {chance.choice(values)}\n")
    source = PRELUDE + "".join(lines)
    body = load(source, folder / f"chains_{seed}.py").kernel
    outer = pypto.Tensor([pypto.DYNAMIC, ...] if chance.random() < 0.3 else [...])

    @pypto.jit
    def kernel(x: outer, rows: outer, places: pypto.Tensor([...]), out: outer, other: outer):
        body(x, rows, places, out, other)

    count, side = chance.choice([(3, 8), (70, 24), (333, 16), (1100, 5), (50, 70)])
    generator = np.random.default_rng(seed)
    x = generator.uniform(-1, 1, (count, side, side)).astype(np.float32)
    indices = [generator.permutation(size).astype(np.int32) for size in (count, side)]
    given = [x, *indices, np.zeros_like(x), np.zeros_like(x)]
    expected = [each.copy() for each in given]
    body(*expected)
    kernel(*given)
    for found, wanted in zip(given, expected, strict=True):
        np.testing.assert_allclose(found, wanted, 0, 1e-4 * abs(wanted).max(), err_msg=source)
    return "pto_tile.stage" in (kernel.compile(*given) / "ir/block.mlir").read_text()
