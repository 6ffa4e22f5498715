"""Random pto_tensor programs, each with a NumPy model that follows valid extents.

In the model, a tensor is the array of its valid region. Statements are closures over a dict from
SSA names to such arrays, buffers and integers.
"""

import random
from dataclasses import dataclass

import numpy as np

SIZES = [1, 1, 3, 8, 16, 20, 33]
BINARY = {"add": np.add, "sub": np.subtract, "maximum": np.maximum, "minimum": np.minimum}
REDUCE = {"sum": (np.sum, 0), "amax": (np.max, -np.inf), "amin": (np.min, np.inf)}

HINTS = ["scope = 1", "scope_parallel", "scope_cross", "split_k"] + [
    f"{name} = {{DEFAULT = 2}}" for name in ("vec_nbuffer", "cube_nbuffer", "cube_l1_reuse")
]


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple  # None on a dynamic axis
    kind: str = "tensor"

    @property
    def type(self):
        return f"{self.kind}<{'x'.join(str(size or '?') for size in self.shape)}xf32>"


def common_region(a, b, a_shape, b_shape):
    """Cuts two operands down to the extents that they share, keeping axes that broadcast."""
    rank = max(len(a_shape), len(b_shape))
    arrays = [x.reshape((1,) * (rank - x.ndim) + x.shape) for x in (a, b)]
    shapes = [(1,) * (rank - len(shape)) + shape for shape in (a_shape, b_shape)]
    for axis in range(rank):
        repeats = [shape[axis] == 1 for shape in shapes]
        extents = [x.shape[axis] for x in arrays]
        extent = min(extents) if repeats[0] == repeats[1] else extents[0] * extents[1]
        arrays = [x[(slice(None),) * axis + (slice(extent),)] for x in arrays]
    return arrays


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.tuning = self.random.sample(HINTS, self.random.choice([0, 2, 4]))
        self.count = 0
        self.lines, self.steps, self.values = [], [], []
        self.indices = ["%n", "%m"]
        self.scalars = {"%n": self.random.randint(0, 9), "%m": self.random.randint(0, 40)}
        self.dynamic = self.random.choice([0, 1, 17, 70])
        self.buffers = [
            Tensor(f"%b{i}", (self.random.choice([None, 40]), *rest), "memref")
            for i, rest in enumerate([(33,), (33,), (20,), (3, 20), ()])
        ]
        self.block(depth=0, length=self.random.randint(6, 30))

    def text(self):
        parameters = [f"{b.name}: {b.type}" for b in self.buffers] + ["%n: index", "%m: index"]
        return "\n".join([f"func.func @f({', '.join(parameters)}) {{", *self.lines, "return", "}"])

    def inputs(self):
        numbers = np.random.default_rng(0)
        shapes = [[size or self.dynamic for size in b.shape] for b in self.buffers]
        return [numbers.integers(-3, 4, shape).astype(np.float32) for shape in shapes]

    def outputs(self):
        state = {b.name: x for b, x in zip(self.buffers, self.inputs(), strict=True)}
        state.update(self.scalars)
        with np.errstate(all="ignore"):
            for step in self.steps:
                step(state)
        return [state[b.name] for b in self.buffers]

    def define(self, text, model):
        self.count += 1
        name = f"%v{self.count}"
        self.lines.append(f"{name} = {text}")
        self.steps.append(lambda state: state.update({name: model(state)}))
        return name

    def tensor(self, shape, text, model):
        result = Tensor("", tuple(shape))
        result = Tensor(self.define(f"pto_tensor.{text} {result.type}", model), result.shape)
        self.values.append(result)
        return result

    def constant(self, value):
        return self.define(f"arith.constant {value} : index", lambda _: value)

    def index(self, *constants):
        if self.random.random() < 0.25:
            return self.random.choice(self.indices)
        return self.constant(self.random.choice(constants))

    def hints(self):
        chosen = [hint for hint in self.tuning if self.random.random() < 0.8]
        return [f"pto.hints = {{{', '.join(chosen)}}}"] if chosen else []

    def tile(self):
        sizes = [str(self.random.choice([1, 4, 8, 32])) for _ in range(3)]
        shape = [f"tile = array<i64: {', '.join(sizes)}>"] * (self.random.random() < 0.3)
        return f"{{{', '.join(shape + self.hints())}}}"

    def pick(self):
        return (
            self.random.choice(self.values[-3:] * 4 + self.values) if self.values else self.view()
        )

    def part(self, op, source, shape):
        offsets = [self.index(0, 0, 0, 2, 16) if size else self.constant(0) for size in shape]
        limited = None not in shape and self.random.random() < 0.2
        valid = [self.index(5, 100) for _ in shape] if limited else []

        def model(state):
            cut = state[source.name][tuple(slice(state[offset], None) for offset in offsets)]
            cut = cut[tuple(slice(size) for size in shape)]
            return cut[tuple(slice(state[limit]) for limit in valid)].copy()

        clause = f"valid [{', '.join(valid)}]" if valid else ""
        text = f"{op} {source.name}[{', '.join(offsets)}] {clause} : {source.type} ->"
        return self.tensor(shape, text, model)

    def view(self, shape=None):
        """None when no buffer can give the shape."""
        if shape is None:
            buffer = self.random.choice(self.buffers)
            shape = [self.random.choice([size, size, *SIZES]) for size in buffer.shape]
        fitting = [
            b
            for b in self.buffers
            if len(b.shape) == len(shape)
            and all(size or not whole for size, whole in zip(shape, b.shape, strict=True))
        ]
        return self.part("view", self.random.choice(fitting), shape) if fitting else None

    def slice(self):
        x = self.pick()
        self.part("slice", x, [self.random.choice([size, *SIZES]) for size in x.shape])

    def scale(self, x=None):
        x = x or self.pick()
        op, scalar = self.random.choice(["add", "sub", "mul"]), self.random.choice([-1.0, 2.0])
        sides = [
            (x.name, x.type),
            (self.define(f"arith.constant {scalar} : f32", lambda _: scalar), "f32"),
        ]
        self.random.shuffle(sides)
        (a, a_type), (b, b_type) = sides
        apply = BINARY.get(op, np.multiply)
        text = f"{op} {a}, {b} {self.tile()} : {a_type}, {b_type} ->"
        return self.tensor(x.shape, text, lambda state: apply(state[a], state[b]))

    def combine(self, x=None):
        x = x or self.pick()
        # An empty axis of size 1 would change a dynamic axis's size, which later ops refuse.
        shape = [size and self.random.choice([size, size, 1]) for size in x.shape]
        shape = tuple(shape[self.random.choice([0, 0, len(shape) - 1]) :])
        known = [value for value in self.values if value.shape == shape]
        y = self.random.choice(known) if known else self.view(shape) or x
        a, b = self.random.sample([x, y], 2)
        op = self.random.choice(list(BINARY))
        return self.tensor(
            x.shape,
            f"{op} {a.name}, {b.name} {self.tile()} : {a.type}, {b.type} ->",
            lambda state: BINARY[op](
                *common_region(state[a.name], state[b.name], a.shape, b.shape)
            ),
        )

    def reduce(self):
        x, op = self.pick(), self.random.choice(list(REDUCE))
        axis, (apply, empty) = self.random.randrange(len(x.shape)), REDUCE[op]
        self.tensor(
            [1 if d == axis else size for d, size in enumerate(x.shape)],
            f"{op} {x.name} axis {axis} {self.tile()} : {x.type} ->",
            lambda state: apply(state[x.name], axis=axis, keepdims=True, initial=empty),
        )

    def transpose(self):
        x = self.pick()
        a, b = (self.random.randrange(len(x.shape)) for _ in range(2))
        shape = list(x.shape)
        shape[a], shape[b] = shape[b], shape[a]
        text = f"transpose {x.name} axes [{a}, {b}] {self.tile()} : {x.type} ->"
        self.tensor(shape, text, lambda state: state[x.name].swapaxes(a, b))

    def unsqueeze(self):
        x = self.pick()
        axis = self.random.randint(0, len(x.shape))
        if len(x.shape) < 3 and 1 not in x.shape:
            shape = (*x.shape[:axis], 1, *x.shape[axis:])
            text = f"reshape {x.name} : {x.type} ->"
            self.tensor(shape, text, lambda state: np.expand_dims(state[x.name], axis))

    def scan(self):
        x = self.pick()
        axis = self.random.randrange(len(x.shape))
        text = f"cumsum {x.name} axis {axis} {self.tile()} : {x.type} ->"
        self.tensor(x.shape, text, lambda state: state[x.name].cumsum(axis))

    def choose(self):
        x = self.pick()
        y, one = self.scale(x), self.define("arith.constant 1.0 : f32", lambda _: 1)
        operands = f'{x.name} "ge" {y.name}, {y.name}, {one} {self.tile()}'
        self.tensor(
            x.shape,
            f"choose {operands} : {x.type}, {x.type}, {x.type}, f32 ->",
            lambda state: np.where(state[x.name] >= state[y.name], state[y.name], np.float32(1)),
        )

    def concat(self):
        x = self.pick()
        axis = self.random.randrange(len(x.shape))
        if None in x.shape:
            return
        y = self.scale(x)

        def model(state):
            gaps = [(0, (x.shape[d] - n) * (d == axis)) for d, n in enumerate(state[x.name].shape)]
            return np.concatenate([np.pad(state[x.name], gaps), state[y.name]], axis)

        shape = [size * (1 + (d == axis)) for d, size in enumerate(x.shape)]
        text = f"concat {x.name}, {y.name} axis {axis} {self.tile()} : {x.type}, {y.type} ->"
        self.tensor(shape, text, model)

    def sort(self):
        x = self.pick()
        order = Tensor("", x.shape).type.replace("f32", "i32")
        positions = self.define(
            f"pto_tensor.argsort {x.name} : {x.type} -> {order}", lambda _: None
        )
        text = f"gather {x.name} at {positions} axis {len(x.shape) - 1} {self.tile()}"
        self.tensor(x.shape, f"{text} : {x.type}, {order} ->", lambda state: np.sort(state[x.name]))

    def matmul(self):
        a, a_trans, b_trans = self.pick(), self.random.random() < 0.3, self.random.random() < 0.3
        if len(a.shape) != 2:
            return
        m, k = a.shape[:: -1 if a_trans else 1]
        n = self.random.choice(SIZES)
        b = self.view((n, k) if b_trans else (k, n))
        if not b:
            return
        attributes = ["a_trans"] * a_trans + ["b_trans"] * b_trans + self.hints()
        attributes += ["tile = array<i64: 16, 32, 16, 32, 16, 16>"] * self.random.randint(0, 1)

        def model(state):
            left, right = state[a.name], state[b.name]
            left, right = left.T if a_trans else left, right.T if b_trans else right
            depth = min(left.shape[1], right.shape[0])
            return left[:, :depth] @ right[:depth]

        text = f"matmul {a.name}, {b.name} {{{', '.join(attributes)}}} : {a.type}, {b.type} ->"
        self.tensor((m, n), text, model)

    def assemble(self, x=None):
        x = x or self.pick()
        buffer = self.random.choice([b for b in self.buffers if len(b.shape) == len(x.shape)])
        offsets = [self.index(0, 0, 0, 1, 16) for _ in x.shape]

        def write(state):
            value = state[x.name]
            starts = [state[offset] for offset in offsets]
            place = state[buffer.name][
                tuple(slice(start, start + n) for start, n in zip(starts, value.shape, strict=True))
            ]
            place[...] = value[tuple(slice(n) for n in place.shape)]

        self.lines.append(
            f"pto_tensor.assemble {x.name} into {buffer.name}[{', '.join(offsets)}] {self.tile()}"
            f" : {x.type}, {buffer.type}"
        )
        self.steps.append(write)

    def body(self, depth, arguments, like):
        """Writes a region that yields tensors shaped as `like`, and returns how to run it."""
        outer = self.steps, self.values
        self.steps, self.values = [], self.values + arguments
        self.block(depth + 1, self.random.randint(1, 6))
        results = [self.random.choice([v for v in self.values if v.shape == x.shape]) for x in like]
        results = [self.random.choice([self.scale, self.combine, lambda x: x])(x) for x in results]
        names, types = ", ".join(x.name for x in results), ", ".join(x.type for x in results)
        self.lines.append(f"scf.yield {names} : {types}")
        steps, (self.steps, self.values) = self.steps, outer

        def run(state):
            for step in steps:
                step(state)
            return [state[x.name] for x in results]

        return run

    def fresh(self, like):
        self.count += len(like)
        return [Tensor(f"%v{self.count - i}", x.shape) for i, x in enumerate(like)]

    def loop(self, depth):
        initial = [self.pick() for _ in range(self.random.randint(1, 2))]
        carried, results, index = self.fresh(initial), self.fresh(initial), f"%i{self.count}"
        start, stop, step = self.constant(0), self.index(0, 4, 9), self.constant(4)
        pairs = ", ".join(f"{a.name} = {b.name}" for a, b in zip(carried, initial, strict=True))
        self.lines.append(
            f"{', '.join(x.name for x in results)} = scf.for {index} = {start} to {stop}"
            f" step {step} iter_args({pairs}) -> ({', '.join(x.type for x in results)}) {{"
        )
        self.indices.append(index)
        run = self.body(depth, carried, initial)
        self.indices.pop()
        self.lines.append("}")

        def model(state):
            values = [state[x.name] for x in initial]
            for iteration in range(0, state[stop], 4):
                state[index] = iteration
                state.update(zip((x.name for x in carried), values, strict=True))
                values = run(state)
            state.update(zip((x.name for x in results), values, strict=True))

        self.steps.append(model)
        self.values += results

    def branch(self, depth):
        like = [self.pick()]
        (result,), a, b = self.fresh(like), self.random.choice(self.indices), self.index(4)
        condition = self.define(f"arith.cmpi slt, {a}, {b} : index", lambda s: s[a] < s[b])
        self.lines.append(f"{result.name} = scf.if {condition} -> {result.type} {{")
        then = self.body(depth, [], like)
        self.lines.append("} else {")
        otherwise = self.body(depth, [], like)
        self.lines.append("}")
        self.steps.append(
            lambda s: s.update({result.name: (then if s[condition] else otherwise)(s)[0]})
        )
        self.values.append(result)

    def block(self, depth, length):
        statements = [self.view, self.slice, self.reduce, self.transpose, self.unsqueeze]
        statements += (
            [self.matmul, self.scale, self.scale] + [self.combine] * 4 + [self.assemble] * 3
        )
        statements += [self.scan, self.choose, self.concat, self.sort]
        statements += [lambda: self.loop(depth), lambda: self.branch(depth)] * (depth < 2)
        for _ in range(length):
            self.random.choice(statements)()
        for value in self.values[-3:] * (depth == 0):
            self.assemble(value)
