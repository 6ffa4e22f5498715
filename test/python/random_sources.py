"""Random kernels, and a NumPy model of the language that runs the same source.

The numbers stay small integers, which every dtype and order of summation keeps exact.
"""

import random
import types

import numpy as np

import pypto
import support


class Model:
    """A tensor: a static shape, and the valid region as an array."""

    __array_ufunc__ = None

    def __init__(self, shape, data):
        self.shape, self.data = list(shape), np.array(data, np.float64)

    def combine(self, function, other):
        if not isinstance(other, Model):
            return Model(self.shape, function(self.data, other))
        shape, valid = [], []
        for a, b, x, y in zip(
            self.shape, other.shape, self.data.shape, other.data.shape, strict=True
        ):
            shape.append(b if a == 1 else a)
            valid.append(min(x, y) if (a == 1) == (b == 1) else x * y)
        window = tuple(map(slice, valid))
        return Model(shape, function(self.data[window], other.data[window]))

    def __add__(self, other):
        return self.combine(np.add, other)

    def __sub__(self, other):
        return self.combine(np.subtract, other)

    def __rsub__(self, other):
        return self * -1 + other

    def __mul__(self, other):
        return self.combine(np.multiply, other)

    def maximum(self, other):
        return self.combine(np.maximum, other)

    def clip(self, low, high):
        return Model(self.shape, self.data.clip(low, high))

    def reduced(self, axis, data):
        return Model([1 if at == axis else size for at, size in enumerate(self.shape)], data)

    def sum(self, axis, keepdim):
        return self.reduced(axis, self.data.sum(axis, keepdims=keepdim))

    def amax(self, axis, keepdim):
        return self.reduced(axis, self.data.max(axis, keepdims=keepdim, initial=-np.inf))

    def transpose(self, *axes):
        return Model(self.shape[::-1], self.data.T)

    def cast(self, dtype):
        return Model(self.shape, self.data)

    def matmul(self, other, dtype, a_trans, b_trans):
        a, b = self.transpose() if a_trans else self, other.transpose() if b_trans else other
        depth = min(a.data.shape[1], b.data.shape[0])
        return Model([a.shape[0], b.shape[1]], a.data[:, :depth] @ b.data[:depth])

    def view(self, shape, offsets, valid_shape=None):
        window = tuple(
            slice(at, at + n) for at, n in zip(offsets, valid_shape or shape, strict=True)
        )
        return Model(shape, self.data[window][: shape[0], : shape[1]])

    def assemble(self, part, offsets):
        window = tuple(slice(at, at + n) for at, n in zip(offsets, part.data.shape, strict=True))
        inside = self.data[window]
        inside[...] = part.data[: inside.shape[0], : inside.shape[1]]

    def move(self, other):
        self.data = other.data.copy()


MODEL = types.SimpleNamespace(
    loop=range,
    full=lambda shape, value, dtype: Model(shape, np.full(shape, value)),
    set_vec_tile_shapes=lambda *sizes: None,
    set_cube_tile_shapes=lambda *sizes: None,
    **pypto.DataType.__members__,
)


class Writer:
    """Variables named r are only rebound, those named m only written, and x and y are arguments."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.sizes = self.random.sample([2, 7, 16, 24, 33, 70, 130], 2)
        self.tensors = {}
        self.integers = ["n", "count"]
        self.lines = ["def program(pypto, x, y, out):", "    n, count = x.shape[0], 1"]
        for name in ["r0", "r1", "r2", "m0", "m1"]:
            shape = self.tensors["r0"] if name == "r1" else self.shape()
            self.lines.append(f"    {name} = {self.bounded(shape, 1)}")
            self.tensors[name] = shape
        self.block(1, 5)
        for index, name in enumerate(self.tensors):
            self.lines.append(f"    out.assemble({name}, [{index * 130}, 0])")

    def shape(self):
        return [self.pick([1, *self.sizes * 3]) for _ in range(2)]

    def integer(self):
        a, b, k = self.pick(self.integers), self.pick(self.integers), self.random.randint(1, 9)
        return self.pick(["0", "0", str(k), a, f"{a} % {k}", f"{a} * {k}", f"max({a} - {b}, 0)"])

    def part(self, source, shape):
        valid = f", valid_shape=[{self.integer()} + {shape[0] // 2}, {shape[1]}]"
        offsets = f"[{self.integer()} % 9, {self.integer()} % 5]"
        return (
            f"{source}.view({shape}, {self.pick([offsets, '[0, 0]'])}{self.pick(['', '', valid])})"
        )

    def leaf(self, shape):
        choices = [name for name, other in self.tensors.items() if other == shape] * 4
        choices += [self.part(self.pick(["x", "y", name]), shape) for name in ["x", *self.tensors]]
        return self.pick([*choices, f"pypto.full({shape}, {self.integer()} % 3, x.dtype)"])

    def bounded(self, shape, depth):
        return f"({self.expression(shape, depth)}).clip(-9, 9)"

    def expression(self, shape, depth):
        if depth == 0:
            return self.leaf(shape)

        def operand(shape):
            inner = self.random.randrange(depth)
            return self.bounded(shape, inner) if inner else self.leaf(shape)

        rows, columns = shape
        kinds = ["binary", "binary", "scalar", "transpose", "cast", "part", "matmul"]
        match self.pick(kinds + ["reduce"] * 4 * (1 in shape)):
            case "binary":
                pair = [operand(shape), operand([self.pick([1, size, size]) for size in shape])]
                self.random.shuffle(pair)
                return self.pick(["{} + {}", "{} - {}", "{} * {}", "{}.maximum({})"]).format(*pair)
            case "scalar":
                return self.pick(["{0} + {1} % 4", "{1} % 4 - {0}"]).format(
                    operand(shape), self.integer()
                )
            case "transpose":
                return f"{operand([columns, rows])}.transpose(0, 1)"
            case "cast":
                other = self.pick(["DT_FP32", "DT_FP16", "DT_BF16", "DT_INT32"])
                return f"{operand(shape)}.cast(pypto.{other}).cast(x.dtype)"
            case "part":
                return self.part(operand(self.shape()), shape)
            case "matmul":
                k, flips = self.pick(self.sizes), [self.pick([False, True]) for _ in range(2)]
                a = operand([k, rows] if flips[0] else [rows, k])
                b = operand([columns, k] if flips[1] else [k, columns])
                return f"{a}.matmul({b}, x.dtype, a_trans={flips[0]}, b_trans={flips[1]})"
            case _:
                axis = self.pick([at for at in range(2) if shape[at] == 1])
                whole = [self.pick(self.sizes) if at == axis else shape[at] for at in range(2)]
                return f"{operand(whole)}.{self.pick(['sum', 'amax'])}({axis}, True)"

    def block(self, level, length):
        for _ in range(length):
            kinds = ["rebind", "rebind", "move", "assemble", "assemble", "swap", "count", "tile"]
            self.statement(level, self.pick(kinds + ["loop", "loop", "if"] * (3 - level)))

    def statement(self, level, kind):
        def write(line):
            self.lines.append("    " * level + line)

        match kind:
            case "rebind":
                name = self.pick(["r0", "r1", "r2"])
                write(f"{name} = {self.bounded(self.tensors[name], 3)}")
            case "move":
                name = self.pick(["m0", "m1"])
                write(f"{name}.move({self.bounded(self.tensors[name], 3)})")
            case "assemble":
                offsets = f"[{self.integer()}, {self.integer()} % 7]"
                part = self.pick([self.leaf(self.shape()), self.bounded(self.shape(), 2)])
                write(f"{self.pick(['x', 'y', 'm0'])}.assemble({part}, {offsets})")
            case "swap":
                write("r0, r1 = r1, r0")
            case "count":
                write(f"count = (count + {self.integer()}) % 11")
            case "tile":
                write(f"pypto.set_vec_tile_shapes({self.pick([1, 5, 32])}, {self.pick([16, 64])})")
                depth = self.pick([16, 64])
                write(f"pypto.set_cube_tile_shapes([16, 32], [16, {depth}], [32, 32])")
            case "loop":
                start, stop = self.pick([0, 1]), self.pick(self.integers)
                write(f"for i{level} in pypto.loop({start}, {stop} % 5):")
                self.integers.append(f"i{level}")
                self.block(level + 1, self.random.randint(1, 3))
                self.integers.pop()
            case "if":
                for header in [f"if {self.pick(self.integers)} % 2 == 0:", "else:"][
                    : self.pick([1, 2])
                ]:
                    write(header)
                    self.block(level + 1, self.random.randint(1, 2))


def check(seed, folder):
    """Compares one program with the model, for several sizes."""
    source = "\n".join(Writer(seed).lines) + "\n"
    path = folder / f"program_{seed}.py"
    path.write_text(source)
    namespace = {}
    exec(compile(source, path, "exec"), namespace)
    program = namespace["program"]

    @pypto.jit
    def kernel(x: support.Matrix, y: support.Static, out: support.Static):
        program(pypto, x, y, out)

    dtype = support.FLOATS[seed % 3]
    for shape in [(0, 3), (1, 1), (18, 140), (67, 31), (144, 144)]:
        x, y = (
            support.random(size, support.f32, -3, 3, seed).round().astype(dtype)
            for size in (shape, (90, 75))
        )
        arrays = [x, y, support.blank((5 * 130, 130), dtype)]
        models = [Model(array.shape, support.wide(array)) for array in arrays]
        models[0].dtype = None
        program(MODEL, *models)
        support.run(kernel, *arrays)
        for name, array, model in zip(["x", "y", "out"], arrays, models, strict=True):
            support.assert_equal(array, model.data, f"{name}, with x of {shape}, in {path}")
