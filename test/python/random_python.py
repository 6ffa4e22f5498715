"""Small random kernels whose source is also plain NumPy. No model stands between the two."""

import importlib.util
import random

import numpy as np

import pypto

COLUMNS = 4
SIZES = [1, 4, 6, 9]  # rows


class Integers:
    """Expressions of every operator, with negative values. None can divide by zero or overflow."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.integers = ["n"]

    def integer(self, depth=2):
        pick = self.random.choice
        if not depth:
            return pick([*self.integers * 3, *map(str, range(6)), "(-1)", "(-3)"])
        a, b = self.integer(depth - 1), self.integer(pick([0, depth - 1]))
        divisor = pick(["2", "3", "4", "(-2)", "(-3)", f"({b} | 1)"])
        return pick(
            [
                *(f"({a} {sign} {b})" for sign in "+--*&|^"),
                *(f"({a} {sign} {divisor})" for sign in ["//", "%"] * 2),
                *(f"({a} {sign} ({b} & 3))" for sign in ["<<", ">>"]),
                *(f"({sign}{a})" for sign in "-~"),
                *(f"{name}({a}, {b})" for name in ["min", "max"]),
                f"abs({a})",
                f"({a} ** 2)",
                f"int({a} / {divisor})",
                f"divmod({a}, {divisor})[{pick([0, 1])}]",
                f"({a} if {self.condition(0)} else {b})",
                f"(({self.condition(0)}) + {a})",
                f"({a} {pick(['and', 'or'])} {b})",
            ]
        )

    def condition(self, depth=1):
        pick = self.random.choice
        a, b = self.integer(depth), self.integer(0)
        compared = f"{a} {pick(['<', '<=', '>', '>=', '==', '!='])} {b}"
        other = f"({self.integer(0)} > 1)"
        return pick([compared, compared, f"({compared}) {pick('&|^')} {other}", f"(not {a})"])


class Program(Integers):
    """Variables that begin with `v` are rows, and those with `m` have any number of rows."""

    def __init__(self, seed):
        super().__init__(seed)
        self.rows, self.matrices, self.lines, self.depth, self.count = [], [], [], 1, 0
        self.block(self.random.randint(3, 6))
        for at, row in enumerate(self.rows[-2:]):
            self.write(f"z[{at}] = {row}")

    def write(self, line):
        self.lines.append("    " * self.depth + line)

    def fresh(self, letter, among):
        self.count += 1
        among.append(f"{letter}{self.count}")
        return among[-1]

    def index(self):
        inside = f"{self.integer(1)} % n"
        return self.random.choice(["0", "-1", inside, inside, f"{inside} - n"])

    def bounds(self):
        pick = self.random.choice
        start, stop = (pick(["", "1", "-2", "3", self.integer(0), self.integer(1)]) for _ in "ab")
        return f"{start}:{stop or 'n'}"

    def matrix(self):
        return self.random.choice(["x", "y", "y"])

    def row_place(self):
        pick = self.random.choice
        places = [f"{self.matrix()}[{self.index()}]"] * 3 + self.rows * 2
        places += [f"{name}[{pick(['0', '-1'])}]" for name in self.matrices]
        places.append(f"{self.matrix()}.transpose(0, 1)[:, {self.index()}]")
        places.append(f"{self.matrix()}.reshape([-1])[{pick(['0:4', '-4:'])}]")
        return pick(places)

    def number(self):
        return self.random.choice(["2", "-1", self.integer(1), f"({self.integer(1)} / 2)"])

    def row(self, depth=1):
        pick = self.random.choice
        if not depth:
            return self.row_place()
        a, b = self.row(depth - 1), self.row(depth - 1)
        total = f"{pick(['x', 'y', *self.matrices])}[{self.bounds()}].sum(0)"
        return pick([a, f"({a} + {b})", f"({a} - {b})", f"({a} + {self.number()})", total])

    def block(self, length):
        for _ in range(length):
            kinds = [self.name, self.name, self.store, self.store, self.augment, self.store_rows]
            self.random.choice(kinds + [self.loop, self.branch, self.tail] * (self.depth < 3))()

    def name(self):
        if self.random.random() < 0.3:
            part = f"{self.matrix()}[{self.bounds()}]"
            self.write(f"{self.fresh('m', self.matrices)} = {part}")
        elif self.rows and self.random.random() < 0.4:
            self.write(f"{self.random.choice(self.rows)} = {self.row()}")
        else:
            row = self.row()
            self.write(f"{self.fresh('v', self.rows)} = {row}")

    def store(self):
        pick = self.random.choice
        part = pick(["1:3", "-2:", ":-1", ":"])
        value = pick([f"{self.row()}[{part}]", self.number()])
        self.write(f"{self.row_place()}[{part}] = {value}")

    def augment(self):
        pick = self.random.choice
        target = pick([self.row_place(), self.row_place(), "y", *self.matrices])
        self.write(f"{target} {pick('+-')}= {pick([self.row(), self.number()])}")

    def store_rows(self):
        pick, bounds = self.random.choice, self.bounds()
        value = pick([f"x[{bounds}] * 2", f"x[{bounds}] + y[{bounds}]", self.row(), self.number()])
        self.write(f"y[{bounds}] = {value}")

    def nested(self, header, *indices):
        self.write(header)
        outer = [*self.rows], [*self.matrices], [*self.integers]
        self.integers += indices
        self.depth += 1
        self.block(self.random.randint(1, 2))
        self.depth -= 1
        self.rows, self.matrices, self.integers = outer

    def loop(self):
        index = f"i{self.depth}"
        bounds = self.random.choice(["n", "1, n", "-2, 2", f"{self.integer(1)} % 4"])
        self.nested(f"for {index} in loop({bounds}):", index)

    def branch(self):
        self.nested(f"if {self.condition()}:")
        if self.random.random() < 0.5:
            self.nested("else:")

    def tail(self):
        """A loop over blocks, of which the last is short."""
        pick, at = self.random.choice, f"r{self.depth}"
        block = f"[{at} : {at} + 4]"
        total = self.fresh("v", self.rows)
        self.write(f"{total} = x[0] * 0")
        self.write(f"for {at} in loop(0, n, 4):")
        for line in self.random.sample(
            [
                f"{total} += x{block}.sum(0)",
                f"{total} = {total} + y{block}[-1]",
                f"{total} = {total} + x{block}[{pick([':-1', '-2:', '1:'])}].sum(0)",
                f"y{block} {pick(['=', '+='])} x{block} + {self.number()}",
                f"y{block} = {total}",
                f"y{block}[-1] = {total}",
            ],
            2,
        ):
            self.write(f"    {line}")

    def source(self):
        header = ["def body(x, y, z, loop):", "    n = x.shape[0]"]
        return "\n".join([*header, *self.lines, ""])


def load(source, path):
    path.write_text(source)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def check(seed, folder):
    """Gives the number of sizes at which the kernel ran, with NumPy's values."""
    source = Program(seed).source()
    body = load(source, folder / f"kernel_{seed}.py").body
    plain = load(source.replace(".transpose(0, 1)", ".T"), folder / f"numpy_{seed}.py").body
    is_static = seed % 4 == 0
    Rows = pypto.Tensor([pypto.STATIC if is_static else pypto.DYNAMIC, COLUMNS])

    @pypto.jit
    def kernel(x: Rows, y: Rows, z: pypto.Tensor):
        body(x, y, z, pypto.loop)

    agreed = 0
    for rows in SIZES[2:3] if is_static else SIZES:
        shapes = [(rows, COLUMNS), (rows, COLUMNS), (2, COLUMNS)]
        generator = np.random.default_rng(seed)
        actual = [generator.integers(-9, 10, shape).astype(np.float32) for shape in shapes]
        wanted = [array.copy() for array in actual]
        try:
            plain(*wanted, range)
            kernel(*actual)
        except (IndexError, ValueError):  # NumPy has no answer
            continue
        except pypto.Error as error:
            assert error.location.file == body.__code__.co_filename, f"{source}\n{error}"
            continue
        for name, got, expected in zip("xyz", actual, wanted, strict=True):
            np.testing.assert_allclose(
                got, expected, 1e-5, err_msg=f"{name}, {rows} rows\n{source}"
            )
        agreed += 1
    return agreed
