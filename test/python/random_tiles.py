"""Random programs in the tile language, whose source its NumPy model runs too.

The numbers are integers. Arguments for which one grows too large to be exact are left out.
"""

import contextlib
import random
from typing import NamedTuple

import numpy as np

import pypto
import pypto.language as pl
import support
from pypto.runtime import RunConfig
from random_sources import replaced, spell
from tensor_model import Unspecified
from tile_model import DTYPES, MODEL, Tile

SIZES = [(0, 3), (1, 1), (18, 140), (67, 31), (100, 700)]  # of x
FLOATS = ["FP32", "FP16"]
NUMBERS = [*FLOATS, "INT32", "INT16"]  # what both chips compute with
RESULTS = 4  # tiles that each task leaves in `out`
LARGEST = 70  # rows or columns of a tile
OPTIONAL_PASSES = ["pto-simplify-index", "pto-share-kernels", "pto-schedule"]
LIMITS = ["live here take", "nothing copies within that space"]  # of the chips, in refusals

# {a} may be partly valid. {b} and {c} are all valid, and {r} is too but may broadcast.
ELEMENTWISE = {
    **dict.fromkeys(["{a} + {r}", "{a} - {r}", "{a} * {r}", "{r} - {a}", "{a} + {b}"], NUMBERS),
    **dict.fromkeys(["pl.maximum({a}, {r})", "pl.minimum({r}, {a})"], NUMBERS),
    **dict.fromkeys(["-{a}", "{a} + {i} % 4", "{k} - {a}", "{a} * {k}"], NUMBERS),
    **dict.fromkeys(["pl.part_add({b}, {any})", "pl.expand_clone({r}, {a})"], NUMBERS),
    **dict.fromkeys(["{a} + {element}", "pl.fmod({a}, {k})", "pl.addc({a}, {b}, {c})"], NUMBERS),
    **dict.fromkeys(["pl.abs({a})", "pl.relu({a})", "pl.lrelu({a}, {k})"], FLOATS),
    **dict.fromkeys(["{a} & {b}", "{a} ^ {b}", "{a} >> 1"], ("INT16",)),
    "{a} % {k}": ["FP32", "INT32"],
    "{sliced} < {r}": [*FLOATS, "INT32"],
    "pl.sel(pl.cmp({loaded}, {b}), {a}, {c})": [*FLOATS, "INT32"],
}


class Kind(NamedTuple):
    shape: list
    dtype: str
    whole: bool = False  # all valid, whatever the arguments


class Buffer(NamedTuple):
    """A tensor in global memory."""

    storage: str  # the same for all that may share elements
    dtype: str
    shape: list | None = None  # if it is static, and all valid
    index: str = ""  # for the first of three axes
    writable: bool = True


class Blanks(dict):
    """Fills each field of a template by calling its function."""

    def __getitem__(self, name):
        return super().__getitem__(name)()


class Expressions:
    """Each method gives the text of a tile of some kind, or None if its op cannot make one."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.sizes = [self.pick([2, 3, 8]), *self.random.sample([7, 16, 24, 32, 33, LARGEST], 2)]
        self.dtypes = [self.pick(["FP32", "FP32", *NUMBERS]), "FP32", self.pick(list(DTYPES))]
        self.integers = ["n", "count"]
        self.tiles = {}  # the variables' kinds. Those named m are written, and read only in slices
        x, y, z = (self.pick(self.dtypes) for _ in range(3))
        apart = self.chance(0.7)  # or else x and twin are one array, which may only be read
        self.buffers = {
            "x": Buffer("x", x, writable=apart),
            "twin": Buffer("twin", x, writable=apart),
            "y": Buffer("y", y, [90, 75]),
            "z": Buffer("z", z, [72, 80], "{} % 4"),
        }

    def chance(self, odds):
        return self.random.random() < odds

    def kind(self):
        shape = [self.pick([1, *self.sizes * 2]) for _ in range(2)]
        return Kind(shape, self.pick(self.dtypes), self.chance(0.4))

    def integer(self):
        a, b, k = self.pick(self.integers), self.pick(self.integers), self.random.randint(1, 9)
        return self.pick(["0", str(k), a, f"{a} % {k}", f"{a} * {k}", f"max({a} - {b}, 0)"])

    def offsets(self, shape, within=None):
        """Of a part, which overhangs only if there is no shape to stay within."""
        spare = [a - b for a, b in zip(within, shape, strict=True)] if within else [8, 8]
        return [
            self.pick([0, self.random.randint(0, most), f"{self.integer()} % {most + 1}"])
            for most in spare
        ]

    def extents(self, shape):
        return [self.pick([size, size // 2 + 1, f"{self.integer()} + 1"]) for size in shape]

    def converted(self, text, dtype, wanted):
        return text if dtype == wanted else f"pl.cast({text}, pl.{wanted})"

    def subscripted(self, source, shape, offsets, index=""):
        spans = [f"{at}:{at} + {size}" for at, size in zip(offsets, shape, strict=True)]
        return source + spell([index.format(self.integer())] * bool(index) + spans)

    def part(self, source, kind, within, forms=("subscript", "slice")):
        offsets, form = self.offsets(kind.shape, within), self.pick(forms)
        if form == "subscript":
            return self.subscripted(source, kind.shape, offsets)
        lists = [offsets, kind.shape] if form == "load" else [kind.shape, offsets]
        lists += [self.extents(kind.shape)] * (not kind.whole and self.chance(0.4))
        return f"pl.{form}({source}, {', '.join(map(spell, lists))})"

    def fetched(self, kind, forms=("subscript", "slice", "load")):
        names = [name for name, x in self.buffers.items() if "subscript" in forms or not x.index]
        name = self.pick(names + [n for n in names if self.buffers[n].dtype == kind.dtype] * 2)
        buffer = self.buffers[name]
        inside = buffer.shape and all(a <= b for a, b in zip(kind.shape, buffer.shape, strict=True))
        within = buffer.shape if inside and (kind.whole or self.chance(0.7)) else None
        if buffer.index:
            text = self.subscripted(
                name, kind.shape, self.offsets(kind.shape, within), buffer.index
            )
        else:
            text = self.part(name, kind, within, forms)
        text = self.converted(text, buffer.dtype, kind.dtype)
        return f"pl.fillpad({text})" if kind.whole and not within else text

    def leaf(self, kind):
        fitting = [
            name
            for name, own in self.tiles.items()
            if all(a <= b for a, b in zip(kind.shape, own.shape, strict=True))
        ]
        fitting += [name for name in fitting if self.tiles[name].shape == kind.shape] * 3
        if fitting and self.chance(0.6):
            text = self.pick(fitting)
            own = self.tiles[text]
            if own.shape != kind.shape or text.startswith("m"):
                text = self.part(text, kind, own.shape)
            text = self.converted(text, own.dtype, kind.dtype)
            return f"pl.fillpad({text})" if kind.whole and not own.whole else text
        if self.chance(0.08):
            return f"pl.full({spell(kind.shape)}, pl.{kind.dtype}, {self.integer()} % 3)"
        return self.fetched(kind)

    def operand(self, kind, depth, **changes):
        kind, depth = kind._replace(**changes), self.random.randint(0, depth)
        return self.expression(kind, depth) if depth else self.leaf(kind)

    def expression(self, kind, depth):
        makers = [self.elementwise] * 5 + [self.reduce, self.matmul, self.matmul, self.batched]
        makers += [self.cast, self.transpose, self.slice, self.reshape, self.concat, self.pad]
        makers += [self.stacked, self.gathered]
        while not (text := self.pick(makers)(kind, depth - 1)):
            pass
        return text

    def bounded(self, text, dtype):
        return f"pl.fmod({text}, 7)" if dtype in NUMBERS and self.chance(0.5) else f"({text})"

    def element(self):
        kind = self.kind()._replace(whole=True)
        return self.leaf(kind) + spell(self.offsets([1, 1], kind.shape))

    def elementwise(self, kind, depth):
        templates = [text for text, dtypes in ELEMENTWISE.items() if kind.dtype in dtypes]
        if not templates:
            return None
        smaller = [self.pick([1, size]) for size in kind.shape]
        blanks = Blanks(
            a=lambda: self.operand(kind, depth),
            b=lambda: self.operand(kind, depth, whole=True),
            c=lambda: self.operand(kind, 0, whole=True),
            r=lambda: self.operand(kind, depth, shape=smaller, whole=True),
            any=lambda: self.operand(kind, depth, whole=False),
            sliced=lambda: self.fetched(kind, ["subscript"]),
            loaded=lambda: self.fetched(kind._replace(whole=True), ["load"]),
            element=lambda: f"pl.cast({self.element()}, pl.INDEX)",
            i=self.integer,
            k=lambda: self.pick([2, 3]),
        )
        template = self.pick(templates)
        if smaller == kind.shape and 0 <= template.find("{r}") < template.find("{a}"):
            template = template.replace("{a}", "{b}")
        return self.bounded(template.format_map(blanks), kind.dtype)

    def reduce(self, kind, depth):
        if 1 not in kind.shape or kind.dtype not in NUMBERS:
            return None
        axis = self.pick([at for at, size in enumerate(kind.shape) if size == 1])
        name = self.pick(["sum", "max", "min"] + ["argmax"] * (kind.dtype == "INT32"))
        dtype = self.pick(FLOATS) if name == "argmax" else kind.dtype
        shape = replaced(kind.shape, axis, self.pick(self.sizes))
        source = self.operand(kind, depth, shape=shape, dtype=dtype)
        return self.bounded(f"pl.{['col', 'row'][axis]}_{name}({source})", kind.dtype)

    def factors(self, kind, depth):
        """The arguments of a product. Some are too deep for L0, and come straight from tensors."""
        dtype = "INT8" if kind.dtype == "INT32" else self.pick(["FP32", "FP16", "BF16"])
        names = [name for name, x in self.buffers.items() if x.dtype == dtype and not x.index]
        deep = names and not kind.whole and self.chance(0.6)
        k = 36_000 // max(*kind.shape, 16) if deep else self.pick(self.sizes)
        flips, texts = self.random.choices([False, True], k=2), []
        for shape, flip in zip([[kind.shape[0], k], [k, kind.shape[1]]], flips, strict=True):
            own = Kind(shape[::-1] if flip else shape, dtype, kind.whole)
            text = self.part(self.pick(names), own, None) if deep else self.operand(own, depth)
            texts.append(f"pl.move({text}, pl.Mem.Mat)" if self.chance(0.15) else text)
        return f"{texts[0]}, {texts[1]}, a_trans={flips[0]}, b_trans={flips[1]}"

    def matmul(self, kind, depth):
        own = kind._replace(dtype="INT32" if "INT" in kind.dtype else "FP32")
        factors = self.factors(own, depth)
        text = f"pl.matmul({factors})"
        if self.chance(0.3):
            text = f"pl.matmul_acc({self.operand(own, depth, whole=True)} + 0, {factors})"  # a copy
        return self.converted(self.bounded(text, own.dtype), own.dtype, kind.dtype)

    def batched(self, kind, depth):
        (rows, columns), k = kind.shape, self.pick(self.sizes)
        if rows % 2 or kind.dtype != "FP32":
            return None
        a, b = (self.operand(kind, depth, shape=s, whole=True) for s in [[rows, k], [k, columns]])
        product = f"pl.matmul(pl.reshape({a}, [2, {rows // 2}, {k}]), {b})"
        return self.bounded(f"pl.reshape({product}, {kind.shape})", kind.dtype)

    def stacked(self, kind, depth):
        """A part of z on all three axes."""
        (rows, columns), buffer = kind.shape, self.buffers.get("z")
        if rows % 2 or not buffer:
            return None
        shape = [2, rows // 2, columns]
        offsets = spell(self.offsets(shape, [4, *buffer.shape]))
        text = self.converted(f"pl.slice(z, {shape}, {offsets})", buffer.dtype, kind.dtype)
        if self.chance(0.3) and rows // 2 <= LARGEST // 2 >= columns:
            text = f"pl.transpose({text}, 1, 2)"
        return f"pl.reshape({text}, {kind.shape})"

    def gathered(self, kind, depth):
        if kind.dtype not in NUMBERS:
            return None
        shape = [kind.shape[0], self.pick(self.sizes)]
        source = self.operand(kind, depth, shape=shape, whole=True)
        index = self.operand(kind, 0, dtype="INT32", whole=True)
        return f"pl.gather({source}, dim=-1, index={index} % {shape[1]})"

    def cast(self, kind, depth):
        dtype = self.pick(list(DTYPES))
        if dtype == kind.dtype:
            return None
        return self.converted(self.operand(kind, depth, dtype=dtype), dtype, kind.dtype)

    def transpose(self, kind, depth):
        return f"pl.transpose({self.operand(kind, depth, shape=kind.shape[::-1])}, 0, 1)"

    def slice(self, kind, depth):
        shape = [max(size, self.pick(self.sizes)) for size in kind.shape]
        return self.part(self.operand(kind, depth, shape=shape), kind, shape)

    def reshape(self, kind, depth):
        count = kind.shape[0] * kind.shape[1]
        widths = [n for n in range(1, LARGEST + 1) if count % n == 0 and count <= n * LARGEST]
        width = self.pick(widths)
        source = self.operand(kind, depth, shape=[count // width, width], whole=True)
        return f"pl.reshape({source}, {kind.shape})"

    def concat(self, kind, depth):
        rows, columns = kind.shape
        if columns == 1:
            return None
        first = self.random.randrange(1, columns)
        a, b = (
            self.operand(kind, depth, shape=[rows, n], whole=True) for n in (first, columns - first)
        )
        return f"pl.concat({a}, {b})"

    def pad(self, kind, depth):
        shape = [self.pick([size, size, size // 2 + 1]) for size in kind.shape]
        source = self.operand(kind, depth, shape=shape, whole=False)
        text = f"pl.fillpad_expand({source}, {kind.shape})"
        if kind.whole:
            return text
        return "pl.set_validshape({}, {}, {})".format(text, *self.extents(kind.shape))


class Writer(Expressions):
    def __init__(self, seed):
        super().__init__(seed)
        self.lines = ["N, M = pl.dynamic('N'), pl.dynamic('M')", "@pl.jit"]
        self.lines.append("def program(x, twin, y, z, knobs, out):")
        self.level, self.names, self.results = 1, 0, 0
        self.fixed = set()  # tiles that this task may only read
        for name in ["x", "twin"]:
            self.write(f"{name}.bind_dynamic(0, N)", f"{name}.bind_dynamic(1, M)")
        self.write("n, count = pl.dim(x, 0), knobs[0,]")
        self.task()
        self.orchestrate(self.random.randint(1, 3))
        with self.nested("with pl.at(level=pl.Level.CORE_GROUP):"):
            self.report()

    def write(self, *lines):
        self.lines += ["    " * self.level + line for line in lines]

    def name(self, letter):
        self.names += 1
        return f"{letter}{self.names}"

    @contextlib.contextmanager
    def nested(self, header, *integers):
        """Names that are made within are forgotten."""
        saved = self.integers[:], dict(self.tiles), dict(self.buffers), self.fixed
        self.write(header)
        self.level, length = self.level + 1, len(self.lines)
        self.integers += integers
        yield
        self.write(*["pass"] * (len(self.lines) == length))
        self.level -= 1
        self.integers, self.tiles, self.buffers, self.fixed = saved

    def control(self, body):
        """A loop or a branch around statements of the orchestration, or of a core."""
        index, stop = self.name("i"), f"{self.pick(self.integers)} % 4"
        if self.chance(0.4):
            headers = [f"if {self.pick(self.integers)} % 2 == 0:", "else:"]
            for header in headers[: self.pick([1, 2])]:
                with self.nested(header):
                    body(self.random.randint(1, 2))
            return
        if body == self.orchestrate and self.chance(0.3):
            self.write(f"{index} = 0")
            with self.nested(f"while {index} < {stop}:", index):
                body(self.random.randint(1, 3))
                self.write(f"{index} += 1")
            return
        bounds = self.pick([stop, stop, "3", f"1, {stop} + 3, 2", f"{stop}, 0, -1"])
        with self.nested(f"for {index} in pl.range({bounds}):", index):
            body(self.random.randint(1, 3))
            if self.chance(0.15):
                self.write(
                    f"if {self.integer()} % 2 == 1:", f"    {self.pick(['break', 'continue'])}"
                )
                body(1)

    def matrices(self):
        return [name for name, x in self.buffers.items() if x.writable and not x.index]

    def place(self):
        """A tensor to write to, a kind that suits it, and offsets."""
        name = self.pick([name for name, buffer in self.buffers.items() if buffer.writable])
        buffer = self.buffers[name]
        kind = self.kind()._replace(dtype=buffer.dtype)
        index = [buffer.index.format(self.integer())] * bool(buffer.index)
        return name, kind, spell(index + self.offsets(kind.shape))

    def poke(self):
        name, _, offsets = self.place()
        self.write(f"pl.write({name}, {offsets}, {self.integer()} % 5)")

    def peek(self):
        name = self.name("k")
        if "y" in self.buffers:
            element = f"pl.cast(y{spell(self.offsets([1, 1]))}, pl.INDEX)"
            self.write(f"{name} = max({element}, 0) % 5")
            self.integers.append(name)

    # ---- The orchestration ----

    def orchestrate(self, length):
        makers = [self.task, self.task, self.task, self.blocks, self.view, self.view]
        makers += [self.temporary, self.copy, self.peek, self.poke, self.trade]
        makers += [lambda: self.control(self.orchestrate)] * 2 * (3 - self.level)
        for _ in range(length):
            self.pick(makers)()

    def task(self):
        """Some of its tiles outlive it."""
        self.is_split = False
        with self.nested("with pl.at(level=pl.Level.CORE_GROUP):"):
            self.define()
            self.compute(self.random.randint(1, 4))
            kept = {name: kind for name, kind in self.tiles.items() if self.chance(0.6)}
            self.report([name for name in self.tiles if name not in kept])
        self.tiles = kept

    def report(self, names=None):
        for name in list(self.tiles if names is None else names)[-RESULTS:]:
            text = self.converted(name, self.tiles[name].dtype, "FP32")
            self.write(f"pl.assemble(out, {text}, [{self.results}, 0, 0])")
            self.results += 1

    def set_apart(self):
        """Gives a tensor for several cores to write, and forgets all that they would race on."""
        name = self.pick(self.matrices())
        buffer = self.buffers[name]
        self.buffers = {
            other: x._replace(writable=False)
            for other, x in self.buffers.items()
            if x.storage != buffer.storage
        }
        self.fixed = set(self.tiles)
        return name, buffer.dtype

    def blocks(self):
        """Each updates its own rows."""
        index, kind = self.name("i"), self.kind()
        step = kind.shape[0]
        count = self.pick(["3", f"min((n + {step - 1}) // {step}, 5)"])
        with self.nested(f"for {index} in pl.spmd({count}):", index):
            (name, dtype), own = self.set_apart(), self.name("r")
            offsets = [f"{index} * {step}", self.offsets(kind.shape)[1]]
            self.write(f"{own} = {self.subscripted(name, kind.shape, offsets)}")
            self.tiles[own] = Kind(kind.shape, dtype)
            self.compute(self.random.randint(0, 2))
            self.write(
                f"pl.assemble({name}, {self.expression(self.tiles[own], 2)}, {spell(offsets)})"
            )

    def view(self):
        name = self.name("v")
        source = self.pick(self.matrices())
        buffer, shape = self.buffers[source], [self.pick([20, 41]), self.pick([16, 50])]
        views = [
            (self.part(source, Kind(shape, "", True), None), buffer._replace(shape=None)),
            (f"pl.transpose({source}, 0, 1)", buffer._replace(shape=None, writable=False)),
            ("pl.reshape(y, [75, 90])", self.buffers["y"]._replace(shape=[75, 90])),
            ("pl.reshape(z, [144, 160])", self.buffers["z"]._replace(shape=[144, 160], index="")),
        ]
        text, self.buffers[name] = self.pick(views)
        self.write(f"{name} = {text}")

    def temporary(self):
        for _ in range(self.pick([1, 2])):
            name, dtype = self.name("t"), self.dtypes[0]
            self.write(
                f"{name} = pl.create_tensor([72, 72], pl.{dtype}, init_value={self.names % 3})"
            )
            self.buffers[name] = Buffer("temporaries", dtype, [72, 72])

    def trade(self):
        """Two names come to hold each other's tensor, or the same one."""
        names = [name for name in self.buffers if name[0] == "t" and name != "twin"]
        if len(names) > 1:
            a, b = self.random.sample(names, 2)
            self.write(f"{a}, {b} = {b}, {self.pick([a, a, b])}")

    def copy(self):
        name, kind, offsets = self.place()
        sources = [n for n, x in self.buffers.items() if x.dtype == kind.dtype and not x.index]
        if sources:
            part = self.part(self.pick(sources), kind, None)
            self.write(f"pl.assemble({name}, {part}, {offsets})")

    # ---- Within a task ----

    def compute(self, length):
        makers = [self.define, self.rebind, self.rebind, self.accumulate, self.swap, self.patch]
        if any(buffer.writable for buffer in self.buffers.values()):
            makers += [self.store, self.store, self.store, self.poke, self.lanes]
        makers += [self.peek] + [lambda: self.control(self.compute)] * 2 * max(4 - self.level, 0)
        for _ in range(length):
            self.pick(makers)()

    def variable(self, letter):
        names = [name for name in self.tiles if name[0] == letter and name not in self.fixed]
        return self.pick(names) if names else self.define(letter)

    def define(self, letter="r", kind=None):
        name, kind = self.name(letter), kind or self.kind()
        if letter == "m":
            kind = kind._replace(whole=True)
            self.write(f"{name} = pl.fillpad({self.operand(kind, 1, whole=False)})")
        else:
            self.write(f"{name} = {self.operand(kind, 2)}")
        self.tiles[name] = kind
        return name

    def rebind(self):
        name = self.variable("r")
        self.write(f"{name} = {self.expression(self.tiles[name], 3)}")

    def swap(self):
        name = self.variable("r")
        twins = [n for n, kind in self.tiles.items() if kind == self.tiles[name] and n[0] == "r"]
        twins = [n for n in twins if n != name and n not in self.fixed]
        other = self.pick(twins) if twins else self.define("r", self.tiles[name])
        self.write(f"{name}, {other} = {other}, {name}")

    def accumulate(self):
        kind = self.kind()._replace(dtype=self.pick(["FP32", "FP32", "INT32"]), whole=True)
        name, index = self.name("r"), self.name("i")
        self.write(f"{name} = pl.matmul({self.factors(kind, 1)})")
        self.tiles[name] = kind
        with self.nested(f"for {index} in pl.range({self.pick(self.integers)} % 4):", index):
            again = self.pick(["", "", f", init_cond={index} == 1"])
            self.write(f"{name} = pl.matmul_acc({name}, {self.factors(kind, 1)}{again})")

    def patch(self):
        name = self.variable("m")
        kind = self.tiles[name]
        shape = [min(size, self.pick([1, *self.sizes])) for size in kind.shape]
        if self.chance(0.3):
            offsets = spell(self.offsets([1, 1], kind.shape))
            self.write(f"pl.write({name}, {offsets}, {self.integer()} % 5)")
            return
        part = self.operand(kind, 2, shape=shape, whole=shape == kind.shape)
        self.write(f"pl.assemble({name}, {part}, {spell(self.offsets(shape, kind.shape))})")

    def lanes(self):
        """Each vector core stores its half of a tile. Nothing orders two such loops."""
        if self.is_split or not (names := self.matrices()):
            return
        self.is_split = True
        name, axis, half = self.pick(names), self.pick([0, 1]), self.pick([4, 8, 16])
        shape, dtype = replaced(self.kind().shape, axis, 2 * half), self.buffers[name].dtype
        self.write(f"shared = {self.expression(Kind(shape, dtype), 2)}")
        mode = ["UP_DOWN", "LEFT_RIGHT"][axis]
        with self.nested(f"for lane in pl.split_aiv(2, mode=pl.SplitMode.{mode}):"):
            offsets = spell(replaced([0, 0], axis, f"lane * {half}"))
            part = "pl.aiv_shard(shared)" + " + lane" * (dtype in NUMBERS)
            self.write(f"pl.assemble({name}, {part}, {offsets})")

    def store(self):
        name, kind, offsets = self.place()
        tile = self.operand(kind, 2)
        if name == "z" and kind.shape[0] % 2 == 0 and self.chance(0.5):
            shape = [2, kind.shape[0] // 2, kind.shape[1]]
            tile = f"pl.reshape({self.operand(kind, 2, whole=True)}, {shape})"
        forms = [f"pl.assemble({name}, {tile}, {offsets})", f"pl.store({tile}, {offsets}, {name})"]
        forms += [forms[0][:-1] + ", atomic=pl.AtomicType.Add)"] * (kind.dtype in NUMBERS)
        self.write(self.pick(forms))


def load(source, path, language):
    namespace = {"pl": language}
    exec(compile(source, path, "exec"), namespace)
    return namespace["program"]


def check(seed, folder, target, lines=None):
    """Compares a program with the model. Gives the count of sizes tried."""
    writer, path = Writer(seed), folder / f"tiles_{seed}.py"
    source = "\n".join(lines or writer.lines) + "\n"
    path.write_text(source)
    program, kernel = load(source, path, MODEL), load(source, path, pl)
    dtypes = [DTYPES[buffer.dtype] for buffer in list(writer.buffers.values())[:4]]
    dtypes += [support.i32, support.f32]
    aliased, config = not writer.buffers["x"].writable, RunConfig(platform=target)
    passes = {"disabled_passes": writer.random.sample(OPTIONAL_PASSES, writer.pick([0, 0, 1]))}

    def call(x, twin, *rest):
        kernel(x, x if aliased else twin, *rest, config=config)

    tried = 0
    for count, size in enumerate(SIZES):
        shapes = [size, size, [90, 75], [4, 72, 80]]
        inputs = [support.random(s, float, -3, 3, at).round() for at, s in enumerate(shapes)]
        inputs += [np.array([count + 2.0]), support.blank([writer.results + 1, 71, 71], float)]
        models = [Tile(x.shape, x.copy(), dtype) for x, dtype in zip(inputs, dtypes, strict=True)]
        try:
            program(models[0], models[0 if aliased else 1], *models[2:])
        except Unspecified:
            continue
        tried += 1
        for checked, threads in [(True, writer.pick([1, 2])), (False, writer.pick([1, 2, 5]))]:
            arrays = [x.astype(dtype) for x, dtype in zip(inputs, dtypes, strict=True)]
            try:
                with pypto.options(check=checked, num_threads=threads, pass_options=passes):
                    support.run(call, *arrays)
            except pypto.CompileError as error:
                if any(limit in str(error) for limit in LIMITS):
                    return 0
                raise
            for at, (array, model) in enumerate(zip(arrays, models, strict=True)):
                where = f"argument {at}, with x of {size}, {threads} threads, check={checked}, "
                where += f"{aliased=}, {passes}, in {path}"
                np.testing.assert_array_equal(support.wide(array), model.data, where)
    return tried
