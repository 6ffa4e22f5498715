"""Random loop nests of matmuls and vector work, with carried state. The source is also NumPy's."""

import random
import re

import numpy as np

import pypto
from random_python import load

PRELUDE = """import numpy as np
import pypto
def matmul(a, b, turned):
    if isinstance(a, np.ndarray):
        return a @ (b.T if turned else b) * 0.125
    return pypto.matmul(a, b, pypto.DT_FP32, b_trans=turned) * 0.125
def along(x, name, axis):
    if isinstance(x, np.ndarray):
        return getattr(np, name)(x, axis, keepdims=True) * 0.125
    return getattr(x, name)(axis, keepdim=True) * 0.125
def kernel(x, y, out, shared, loop):
"""


class Program:
    """Every value is a square. A store to `shared` makes the outer loop's iterations dependent."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.size = self.random.choice([8, 24, 40, 48, 64, 100])
        self.dependent = self.random.random() < 0.25
        self.lines, self.count = [], 0
        self.matmuls = self.random.choice([4, 4, 4, 0])  # how much likelier each is than other work
        self.write(1, "spare = x[0] * 2")  # which the loop assigns, and nothing reads
        self.write(1, "for i in loop(x.shape[0]):")
        values = self.block(2, ["x[i]", "y[0]"], [])
        self.write(2, f"spare = {values[-1]}")
        self.write(2, f"out[i] = {values[-1]} + {self.random.choice(values)}")

    def write(self, depth, line):
        self.lines.append("    " * depth + line)

    def expression(self, values):
        pick = self.random.choice
        a, b = pick(values[-3:]), pick(values)
        product = f"matmul({a}, {b}, {pick([True, False])})"
        reduced = f"along({b}, '{pick(['sum', 'amax'])}', {pick([0, 1, 1])})"
        return pick(
            [
                *[product] * self.matmuls,
                f"({a} {pick('+-*')} {b}) * 0.5",
                f"{a} / (abs({b}) + 1)",
                f"{a} * 0.5 - {reduced}",
                f"{a}.transpose(1, 0) * 0.5 + {b} * 0.5",
            ]
        )

    def block(self, depth, values, state):
        """Gives the values that are in scope at its end."""
        for _ in range(self.random.randint(2, 5)):
            kind, name = self.random.random(), f"v{self.count}"
            self.count += 1
            if kind < 0.2 and state:
                changed = self.expression([*values, *state])
                self.write(depth, f"{self.random.choice(state)} = bound({changed})")
            elif kind < 0.3 and self.dependent:
                place = self.random.choice(["0", "i % 2"])
                self.write(depth, f"shared[{place}] = bound(shared[0] + {values[-1]})")
                self.write(depth, f"{name} = shared[1] * 0.5")
                values = [*values, name]
            elif kind < 0.55 and depth < 4:
                self.write(depth, f"{name} = {self.random.choice(values)} * 0.5")
                self.nest(depth, values, [*state, name], f"j{self.count}")
                values = [*values, name]
            else:
                self.write(depth, f"{name} = {self.expression(values)}")
                values = [*values, name]
        return values

    def nest(self, depth, values, state, index):
        if self.random.random() < 0.3:
            self.write(depth, f"if i % {self.random.randint(2, 3)} == 1:")
        else:
            bounds = self.random.choice(["y.shape[0]", "i % 5", "1, y.shape[0], 2", "2"])
            self.write(depth, f"for {index} in loop({bounds}):")
            values = [*values, f"y[{index} % 3]"]
        last = self.block(depth + 1, values, state)[-1]
        self.write(depth + 1, f"{state[-1]} = bound({state[-1]} * 0.5 + {last})")

    def source(self):
        bound = "def bound(x):\n    return x / (abs(x) + 1)\n"
        return bound + PRELUDE + "\n".join(self.lines) + "\n"


def check(seed, folder):
    """Gives whether any task has stages."""
    program = Program(seed)
    source = program.source()
    body = load(source, folder / f"loops_{seed}.py").kernel
    squares = pypto.Tensor([pypto.DYNAMIC, ...])

    @pypto.jit
    def kernel(x: squares, y: squares, out: squares, shared: squares):
        body(x, y, out, shared, pypto.loop)

    generator = np.random.default_rng(seed)
    for outer, inner in (53, 3), (3, 9):
        shapes = [(n, program.size, program.size) for n in (outer, inner, outer, 2)]
        given = [generator.uniform(-1, 1, shape).astype(np.float32) for shape in shapes]
        wanted = [each.astype(np.float64) for each in given]
        body(*wanted, range)
        kernel(*given)
        for actual, expected in zip(given, wanted, strict=True):
            slack = 1e-3 * abs(expected).max()
            np.testing.assert_allclose(actual, expected, 0, slack, err_msg=source)
    return bool(re.search("pto_tile.stage", (kernel.compile(*given) / "ir/block.mlir").read_text()))
