"""Random kernels, whose source the NumPy model of the language runs too.

The numbers stay small integers, which every dtype and order of summation keeps exact.
"""

import math
import random
import warnings

import numpy as np

import pypto
import support
from pypto import DYNAMIC, STATIC
from tensor_model import DTYPES, MODEL, Dynamic, Model, Unspecified

N = "n"  # in a shape, the dynamic size
MOST_ELEMENTS = 20_000  # of a shape that is chosen freely
SIZES = [(0, 3), (1, 1), (18, 140), (67, 31), (144, 144)]  # of n and m
OPTIONAL_PASSES = [
    "pto-simplify-tensors",
    "pto-plan-l1-reuse",
    "pto-simplify-index",
    "pto-fuse-grids",
    "pto-share-kernels",
    "pto-reuse-workspace",
    "pto-schedule",
]

# By rank: the arguments, and `folded`, which is y under another shape. `twin` may be x itself.
BUFFERS = {1: ["v"], 2: ["x", "x", "twin", "y", "folded"], 3: ["z"], 4: ["w"]}
UNARY = [
    "{x}.neg()",
    "{x}.abs()",
    "{x}.sign()",
    "{x} // {k}",
    "{x} % {k}",
    "{x} + {i} % 4",
    "{i} % 4 - {x}",
    "{x}.cast({other})",
    "{x}.fillpad('constant', {k})",
    "({x}.cast(pypto.DT_FP32) / 4).floor()",
    "{x}.cast(pypto.DT_FP32).exp().round()",
    "({x}.cast(pypto.DT_FP32).tanh() * 8).round()",
    "({x}.cast(pypto.DT_FP32).sin() * 4).round()",
    "{x}.cast(pypto.DT_FP32).abs().sqrt().round()",
    "{x}.cast(pypto.DT_FP32).cumsum({axis})",
    "{x}.argsort({axis}, {flag}) % 9",
]
BINARY = [
    *["{0} + {1}", "{0} - {1}", "{0} * {1}", "{0}.maximum({1})", "{0}.minimum({1})"] * 2,
    "{0}.cast(pypto.DT_INT32) ^ {1}.cast(pypto.DT_INT32)",
    "{0}.cast(pypto.DT_INT16) & {1}.cast(pypto.DT_INT16)",
    "{0}.eq({1})",
    "pypto.where({0}.lt(1), {1}, 3)",
]
TUNING = [
    "set_vec_tile_shapes({rows}, {columns})",
    "set_vec_tile_shapes(2, {rows}, 3, {columns})",
    "set_cube_tile_shapes([16, 32], [16, {columns}], [32, 32], {flag})",
    "set_pass_options(vec_nbuffer_setting={{-1: {k}}}, cube_nbuffer_setting={{-1: 2}})",
    "set_pass_options(cube_l1_reuse_setting={{-1: {k}}})",
    "set_pass_options(sg_set_scope=({k}, {flag}, False))",
]


def spell(items):
    return f"[{', '.join(map(str, items))}]"


def replaced(shape, axis, *sizes):
    return [*shape[:axis], *sizes, *shape[axis + 1 :]]


def elements(shape):
    return math.prod(144 if size == N else size for size in shape)


class Expressions:
    """Each method gives the text of a tensor of some shape, or None if its op cannot make one."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.sizes = [self.pick([2, 3, 5]), *self.random.sample([7, 16, 24, 33, 70, 130], 2)]
        self.tensors = {}  # the variables' shapes
        self.integers = ["n", "count"]

    def shape(self, rank=None, dynamic=True):
        rank = rank or self.pick([1, 2, 2, 2, 3, 3, 4])
        shape = [self.pick([1, *self.sizes * 2, *[N] * dynamic]) for _ in range(rank)]
        fits = elements(shape) <= MOST_ELEMENTS and shape.count(N) < 2
        return shape if fits else self.shape(rank, dynamic)

    def integer(self):
        a, b, k = self.pick(self.integers), self.pick(self.integers), self.random.randint(1, 9)
        return self.pick(["0", "0", str(k), a, f"{a} % {k}", f"{a} * {k}", f"max({a} - {b}, 0)"])

    def blanks(self, rank=1):
        """For the fields of a template."""
        return {
            "k": self.pick([2, 3, 4]),
            "i": self.integer(),
            "axis": self.random.randrange(rank),
            "flag": self.pick([False, True]),
            "other": f"pypto.{self.pick(list(DTYPES))}",
            "rows": self.pick([1, 5, 32]),
            "columns": self.pick([16, 64]),
        }

    def offsets(self, shape):
        moved = [size != N and self.random.random() < 0.4 for size in shape]
        return [f"{self.integer()} % {self.pick([3, 9])}" if move else 0 for move in moved]

    def part(self, source, shape):
        valid = ""
        if N not in shape and self.random.random() < 0.3:
            axis = self.random.randrange(len(shape))
            limit = f"{self.integer()} + {shape[axis] // 2}"
            valid = f", valid_shape={spell(replaced(shape, axis, limit))}"
        return f"{source}.view({spell(shape)}, {spell(self.offsets(shape))}{valid})"

    def leaf(self, shape):
        named = [name for name, other in self.tensors.items() if other == shape]
        if named and self.random.random() < 0.6:
            return self.pick(named)
        if self.random.random() < 0.08:
            return f"pypto.full({spell(shape)}, {self.integer()} % 3, x.dtype)"
        if N not in shape:
            sources = [name for name, other in self.tensors.items() if len(other) == len(shape)]
            return self.part(self.pick(BUFFERS[len(shape)] * 2 + sources), shape)
        axis, own = shape.index(N), {1: 0, 2: 0, 3: 1, 4: 2}[len(shape)]
        swapped = replaced(replaced(shape, axis, shape[own]), own, N)
        part = self.part(BUFFERS[len(shape)][0], swapped)
        return part if axis == own else f"{part}.transpose({axis}, {own})"

    def operand(self, shape, depth, whole=False):
        """Of x's dtype, from -9 to 9. A dynamic axis meets only what is all valid."""
        depth = self.random.randint(0, depth) if elements(shape) <= 8 * MOST_ELEMENTS else 0
        text = self.expression(shape, depth) if depth else self.leaf(shape)
        return f"{text}.fillpad()" if whole else text

    def expression(self, shape, depth):
        kinds = [self.unary, self.binary] * 3 + [self.reduce, self.matmul, self.index] * 2
        kinds += [self.choose, self.transpose, self.slice, self.reshape, self.unsqueeze]
        kinds += [self.broadcast, self.concat, self.gather, self.triangle, self.count]
        while not (text := self.pick(kinds)(shape, depth - 1)):
            pass
        if ".eq(" in text:
            text = f"({text}).cast(pypto.DT_FP32)"
        return f"({text}).clip(-9, 9).cast(x.dtype)"

    def axis(self, shape, wanted):
        return self.pick([at for at, size in enumerate(shape) if wanted(size)] or [None])

    def unary(self, shape, depth):
        return self.pick(UNARY).format(x=self.operand(shape, depth), **self.blanks(len(shape)))

    def repeated(self, shape, depth):
        """An operand that broadcasts to the shape."""
        smaller = [self.pick([1, size, size]) for size in shape]
        return self.operand(smaller, depth, N in shape and N not in smaller)

    def binary(self, shape, depth):
        pair = [self.operand(shape, depth), self.repeated(shape, depth)]
        return self.pick(BINARY).format(*self.random.sample(pair, 2))

    def choose(self, shape, depth):
        operands = [self.operand(shape, depth), *(self.repeated(shape, 0) for _ in range(3))]
        return "pypto.where({}.ge({}), {}, {})".format(*self.random.sample(operands, 4))

    def reduce(self, shape, depth):
        if (axis := self.axis(shape, lambda size: size == 1)) is None:
            return None
        whole = replaced(shape, axis, self.pick(self.sizes + [N] * (N not in shape)))
        return f"{self.operand(whole, depth)}.{self.pick(['sum', 'amax', 'argmin'])}({axis}, True)"

    def matmul(self, shape, depth):
        if len(shape) < 2:
            return None
        *batch, rows, columns = shape
        k, flips = self.pick(self.sizes + [N] * (N not in shape)), self.random.choices([0, 1], k=2)
        left = [*batch, *([k, rows] if flips[0] else [rows, k])]
        right = [size if size == N else self.pick([1, size]) for size in batch]
        right += [columns, k] if flips[1] else [k, columns]
        factors, sums = self.pick(
            [("FP32", "FP32"), ("FP16", "FP16"), ("BF16", "FP32"), ("INT8", "INT32")]
        )
        a, b = (f"{self.operand(each, depth)}.cast(pypto.DT_{factors})" for each in (left, right))
        return f"{a}.matmul({b}, pypto.DT_{sums}, a_trans={flips[0]}, b_trans={flips[1]})"

    def transpose(self, shape, depth):
        a, b = self.random.choices(range(len(shape)), k=2)
        swapped = replaced(replaced(shape, a, shape[b]), b, shape[a])
        return f"{self.operand(swapped, depth)}.transpose({a}, {b})"

    def slice(self, shape, depth):
        source = [N if size == N else self.pick([size, *self.sizes]) for size in shape]
        return self.part(self.operand(source, depth), shape)

    def index(self, shape, depth):
        if len(shape) == 4:
            return None
        axis, size = self.random.randint(0, len(shape)), self.sizes[0]
        source = self.operand([*shape[:axis], size, *shape[axis:]], depth)
        return source + spell(
            replaced([":"] * (len(shape) + 1), axis, f"{self.integer()} % {size}")
        )

    def unsqueeze(self, shape, depth):
        if len(shape) == 1 or (axis := self.axis(shape, lambda size: size == 1)) is None:
            return None
        return f"{self.operand(replaced(shape, axis), depth)}.unsqueeze({axis})"

    def reshape(self, shape, depth):
        source = self.random.sample(shape, len(shape))
        if len(source) > 1 and N not in source[:2] and self.pick([False, True]):
            source[:2] = [source[0] * source[1]]
        return f"{self.operand(source, depth, True)}.reshape({spell(shape)})"

    def broadcast(self, shape, depth):
        smaller = [self.pick([1, size]) for size in shape]
        return f"{self.operand(smaller, depth, True)}.expand_clone({spell(shape)})"

    def concat(self, shape, depth):
        if (axis := self.axis(shape, lambda size: size not in (1, N))) is None:
            return None
        first = self.random.randrange(1, shape[axis])
        parts = [
            self.operand(replaced(shape, axis, n), depth) for n in (first, shape[axis] - first)
        ]
        return f"pypto.concat({spell(parts)}, {axis})"

    def positions(self, shape, size):
        return f"({self.operand(shape, 1, True)}.cast(pypto.DT_INT32) * 17 % {size})"

    def gather(self, shape, depth):
        axis, size = self.random.randrange(len(shape)), self.pick(self.sizes)
        source = self.operand(replaced(shape, axis, size), depth, True)
        if elements(shape) < 2000 and self.pick([False, True]):
            return f"{source}.gather({axis}, {self.positions(shape, size)})"
        return f"{source}.index_select({axis}, {self.positions([shape[axis]], size)})"

    def triangle(self, shape, depth):
        return f"{self.operand(shape, depth)}.tril({self.integer()} - 2)" if shape[1:] else None

    def count(self, shape, depth):
        return None if shape[1:] else f"pypto.arange({shape[0]}) % 7"


class Writer(Expressions):
    """Variables named r are only rebound, and those named m only written."""

    def __init__(self, seed):
        super().__init__(seed)
        self.lines = ["def program(pypto, v, x, twin, y, z, w, outs):"]
        self.level = 1
        self.write("n, count, folded = x.shape[0], 1, y.reshape([50, 135], inplace=True)")
        if self.pick([False, True]):  # the default tiles would hold all of a product
            self.write("pypto.set_cube_tile_shapes([16, 32], [16, 16], [16, 32])")
        for name in ["r0", "r1", "r2", "m0"]:
            shape = self.tensors["r0"] if name == "r1" else self.shape(dynamic=name != "m0")
            self.write(f"{name} = {self.expression(shape, 1)}")
            self.tensors[name] = shape
        self.block(self.random.randint(2, 5))
        for at, (name, shape) in enumerate(self.tensors.items()):
            self.write(f"outs[{at}].assemble({name}, {[0] * len(shape)})")

    def write(self, line):
        self.lines.append("    " * self.level + line)

    def block(self, length):
        kinds = [self.rebind, self.assemble, self.tune] * 2
        kinds += [self.move, self.swap, self.recount, self.put]
        kinds += [self.loop, self.blocks, self.branch] * (3 - self.level)
        for _ in range(length):
            self.pick(kinds)()

    def nested(self, header, *indices, last=None):
        self.write(header)
        self.level += 1
        self.integers += indices
        self.block(self.random.randint(not last, 2))
        if last:
            last()
        del self.integers[len(self.integers) - len(indices) :]
        self.level -= 1

    def rebind(self):
        name = self.pick(["r0", "r1", "r2"])
        self.write(f"{name} = {self.expression(self.tensors[name], 3)}")

    def move(self):
        self.write(f"m0.move({self.expression(self.tensors['m0'], 3)})")

    def assemble(self):
        shape = self.shape()
        place = self.pick(
            BUFFERS[len(shape)] + ["m0"] * 2 * (len(shape) == len(self.tensors["m0"]))
        )
        self.write(f"{place}.assemble({self.operand(shape, 2)}, {spell(self.offsets(shape))})")

    def put(self):
        if self.pick([False, True]):
            self.write(f"z[{self.integer()} % 6, 0:, 0:] = {self.operand(self.shape(2), 2)}")
        else:
            rows = self.pick([*self.sizes, N])
            places, values = self.positions([rows], 90), self.operand([rows, 75], 1, True)
            self.write(f"y.index_put_([{places}], {values})")

    def swap(self):
        self.write("r0, r1 = r1, r0")

    def recount(self):
        read = f"{self.operand([2, 2], 1, True)}.abs().cast(pypto.DT_INT32)[1, 0]"
        self.write(f"count = (count + {self.pick([self.integer(), read])}) % 11")

    def tune(self):
        self.write("pypto." + self.pick(TUNING).format(**self.blanks()))

    def loop(self):
        index, stop = f"i{self.level}", self.pick(self.integers)
        bounds = f"{self.pick([0, 1])}, {stop} % 5{self.pick(['', '', ', unroll_list=[2]'])}"
        self.nested(f"for {index} in pypto.loop({bounds}):", index)

    def blocks(self):
        """Each iteration makes a block of rows. They are independent, or only nearly so."""
        index, step = f"i{self.level}", self.pick([16, 24, 33])

        def at():
            return f"[{index}{self.pick(['', '', '', ' + 1', ' // 2'])}, 0]"

        def last():
            outer, name = dict(self.tensors), f"b{self.level}"
            shape = [step + self.pick([0, 0, 0, 1]), self.pick(self.sizes)]
            self.write(f"{name} = {self.pick(BUFFERS[2])}.view({shape}, {at()})")
            self.tensors[name] = shape
            if self.pick([False, True]):
                self.write(f"for _ in pypto.loop({self.pick(self.integers)} % 3):")
                self.write(f"    {name} = {self.expression(shape, 2)}")
            result = f"({name} + {self.operand(shape, 2)}).clip(-9, 9)"
            self.write(f"{self.pick(BUFFERS[2])}.assemble({result}, {at()})")
            self.tensors = outer

        self.nested(f"for {index} in pypto.loop(0, n, {step}):", index, last=last)

    def branch(self):
        self.nested(f"if {self.pick(self.integers)} % 2 == 0:")
        if self.pick([False, True]):
            self.nested("else:")


def load(source, path):
    """The program, and a kernel that calls it."""
    path.write_text(source)
    namespace = {}
    exec(compile(source, path, "exec"), namespace)
    program = namespace["program"]

    @pypto.jit
    def kernel(
        v: support.Vector,
        x: support.Matrix,
        twin: support.Matrix,
        y: support.Static,
        z: pypto.Tensor([STATIC, DYNAMIC, STATIC]),
        w: pypto.Tensor([STATIC, STATIC, DYNAMIC, STATIC]),
        r0: support.Static,
        r1: support.Static,
        r2: support.Static,
        m0: support.Static,
    ):
        program(pypto, v, x, twin, y, z, w, [r0, r1, r2, m0])

    return program, kernel


def check(seed, folder, lines=None):
    """Compares a program with the model under random settings. Gives the count of sizes tried."""
    writer, path = Writer(seed), folder / f"program_{seed}.py"
    program, kernel = load("\n".join(lines or writer.lines) + "\n", path)
    dtype = writer.pick([*support.FLOATS, *DTYPES.values()])
    aliased = writer.pick([False, True])
    disabled = writer.random.sample(OPTIONAL_PASSES, writer.pick([0, 0, 1, 3]))
    outs = [[145 if size == N else size + 1 for size in shape] for shape in writer.tensors.values()]

    def call(v, x, twin, *rest):
        kernel(v, x, x if aliased else twin, *rest)

    tried = 0
    for rows, columns in SIZES:
        n = Dynamic(rows)
        shapes = [[n], *[[n, Dynamic(columns)]] * 2, [90, 75], [6, n, 40], [3, 5, n, 35]]
        inputs = [support.random(s, support.f32, -3, 3, at).round() for at, s in enumerate(shapes)]
        inputs += map(support.blank, outs)
        models = [Model(s, data, dtype) for s, data in zip(shapes + outs, inputs, strict=True)]
        try:
            program(MODEL, *models[:2], models[1 if aliased else 2], *models[3:6], models[6:])
        except Unspecified:
            continue
        tried += 1
        for checked, threads in [(True, writer.pick([1, 2])), (False, writer.pick([1, 2, 5]))]:
            arrays = [array.astype(dtype) for array in inputs]
            passes = {"disabled_passes": disabled}
            with (
                pypto.options(check=checked, num_threads=threads, pass_options=passes),
                warnings.catch_warnings(action="ignore", category=pypto.CompileWarning),
            ):
                try:
                    support.run(call, *arrays)
                except pypto.RunError as error:
                    if "a scope may allocate only" in str(error):  # a limit of the chips' runtime
                        return tried - 1
                    raise
            for at, (array, model) in enumerate(zip(arrays, models, strict=True)):
                where = f"argument {at}, of {dtype.__name__}, with n = {n}, {threads} threads, "
                where += f"check={checked}, {aliased=}, {disabled=}, in {path}"
                np.testing.assert_array_equal(support.wide(array), model.data, where)
    return tried
