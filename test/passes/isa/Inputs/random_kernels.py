"""Seeded random kernels: loops, branches, views, rotating buffers and partly overlapping tiles."""

import random
from contextlib import contextmanager
from dataclasses import dataclass

COLS = 512  # of every vec tile, so that a row is one cell of the machine
ROW_BYTES = 4 * COLS
VIEW = "!pto.tensor_view<?x?xf32>"
NZ = "blayout=col_major, slayout=row_major"
CUBE_LAYOUTS = {
    "mat": NZ,
    "left": "slayout=row_major",
    "right": "slayout=col_major",
    "acc": f"{NZ}, fractal=1024",
}


WEIGHTS = {
    "load": 5,
    "store": 4,
    "arithmetic": 7,
    "burst": 1,
    "scalar": 0.5,
    "matmul": 1,
    "part": 1.5,
    "turn": 8,
    "select": 0.5,
    "barrier": 0.3,
    "if": 2,
    "for": 3,
    "ring": 1,
    "while": 0.3,
}


@dataclass(frozen=True)
class Tile:
    name: str
    rows: int
    space: str = "vec"

    @property
    def type(self):
        if self.space == "vec":
            return f"!pto.tile_buf<vec, {self.rows}x{COLS}xf32>"
        return f"!pto.tile_buf<{self.space}, 16x16xf32, {CUBE_LAYOUTS[self.space]}>"


class Kernel:
    """With `addressed`, tiles come with addresses and overlap at random."""

    def __init__(self, seed, addressed, target, nests=False):
        self.random = random.Random(seed)
        self.addressed = addressed
        self.lines = []
        self.count = 0
        self.tiles = []  # in scope, and written on every path
        self.rings = []
        self.counters = []
        self.depth = 0
        # A kernel that lacks some kinds of op goes further with the others.
        self.weights = {k: w * self.random.choice([0.01, 1, 1]) for k, w in WEIGHTS.items()}
        self.weights["matmul"] *= target == "a2a3"
        if nests:
            self.weights.update(dict.fromkeys(["if", "for", "while"], 0), barrier=0.01)
        self.heights = self.random.choice([[2, 4, 8], [2, 4, 8], [4, 10, 14]])
        self.lines.append(
            f"func.func @k{seed}(%a: !pto.ptr<f32>, %b: !pto.ptr<f32>, "
            "%n0: index, %n1: index, %n2: index) {"
        )
        self.views = [self.view(pointer, 2 * COLS) for pointer in ("%a", "%b")]
        self.block(self.random.randint(4, 14))
        if nests:
            self.nest(self.random.choice([2, 2, 3]))
        for tile in self.random.sample(self.tiles, min(2, len(self.tiles))):
            self.store(tile)
        self.lines += ["return", "}"]

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def value(self, text):
        name = self.name()
        self.lines.append(f"{name} = {text}")
        return name

    def index(self, number, kind="index"):
        return self.value(f"arith.constant {number} : {kind}")

    def arith(self, op, x, number):
        return self.value(f"arith.{op} {x}, {self.index(number)} : index")

    def varying(self):
        return self.random.choice([*self.counters[-2:] * 3, "%n0", "%n1", "%n2"])

    def condition(self):
        residue = self.arith("remui", self.varying(), self.random.choice([2, 3]))
        return self.arith("cmpi eq,", residue, self.random.randrange(2))

    def address(self, space):
        if not self.addressed:
            return ""
        step, count = (ROW_BYTES, 40) if space == "vec" else (1024, 3)
        return f"addr = {self.index(step * self.random.randrange(count), 'i64')}"

    def alloc(self, rows, space="vec"):
        tile = Tile("", rows, space)
        return Tile(
            self.value(f"pto.alloc_tile {self.address(space)} : {tile.type}"),
            rows,
            space,
        )

    def view(self, pointer, width):
        shape = f"shape = [{self.index(4096)}, {self.index(width)}]"
        strides = f"strides = [{self.index(width)}, {self.index(1)}]"
        return self.value(f"pto.make_tensor_view {pointer}, {shape}, {strides} : {VIEW}")

    def unusual_view(self):
        """Another width, in which a window may wrap into the next row, or another start."""
        offset = self.arith("muli", self.varying(), self.random.choice([0, COLS, 8 * COLS]))
        pointer = self.value(f"pto.addptr %a, {offset} : !pto.ptr<f32> -> !pto.ptr<f32>")
        return self.view(pointer, self.random.choice([COLS, 2 * COLS, 3 * COLS]))

    def window(self, tile):
        row = self.index(self.random.randrange(0, 24, 2))
        if self.random.random() < 0.6:
            base = self.varying()
            if self.random.random() < 0.3:
                op = self.random.choice(["minsi", "maxsi", "andi", "divsi", "remsi"])
                base = self.arith(op, base, self.random.randint(1, 3))
            step = self.arith("muli", base, self.random.choice([2, 4, 8, 16]))
            row = self.value(f"arith.addi {row}, {step} : index")
        cols = COLS if tile.space == "vec" else 16
        kind = f"!pto.partition_tensor_view<{tile.rows}x{cols}xf32>"
        offsets = f"[{row}, {self.index(self.random.choice([0, COLS]))}]"
        sizes = f"[{self.index(tile.rows)}, {self.index(cols)}]"
        view = (
            self.random.choice(self.views) if self.random.random() < 0.85 else self.unusual_view()
        )
        text = f"pto.partition_view {view}, offsets = {offsets}, sizes = {sizes} : {VIEW} -> {kind}"
        return f"{self.value(text)} : {kind}"

    def instruction(self, op, sources, result):
        ins = f"{', '.join(t.name for t in sources)} : {', '.join(t.type for t in sources)}"
        self.lines.append(f"pto.{op} ins({ins}) outs({result.name} : {result.type})")
        return result

    def load(self, tile):
        self.lines.append(f"pto.tload ins({self.window(tile)}) outs({tile.name} : {tile.type})")
        return tile

    def store(self, tile):
        self.lines.append(f"pto.tstore ins({tile.name} : {tile.type}) outs({self.window(tile)})")

    def keep(self, tile):
        if tile not in self.tiles:
            self.tiles.append(tile)
        return tile

    def source(self, rows=None):
        """A tile that has been written, most often a recent one."""
        fitting = [t for t in self.tiles if t.rows == (rows or t.rows)]
        if not fitting:
            return self.keep(self.load(self.alloc(rows or self.random.choice(self.heights))))
        return self.random.choice(fitting[-3:] * 3 + fitting)

    def result(self, rows):
        return self.source(rows) if self.random.random() < 0.3 else self.alloc(rows)

    def add_load(self):
        self.keep(self.load(self.result(self.random.choice(self.heights))))

    def add_store(self):
        self.store(self.source())

    def add_arithmetic(self):
        x = self.source()
        op = self.random.choice(["tadd", "texp", "trecip"])
        if op == "trecip" and self.addressed:  # its tiles might overlap, which is refused
            op = "texp"
        sources = [x, self.source(x.rows)] if op == "tadd" else [x]
        result = self.alloc(x.rows) if op == "trecip" else self.result(x.rows)
        self.keep(self.instruction(op, sources, result))

    def add_burst(self):
        """More flags at once than there are events."""
        tiles = [self.load(self.alloc(2)) for _ in range(self.random.randint(4, 11))]
        results = [self.instruction("texp", [tile], self.alloc(2)) for tile in tiles]
        for tile in self.random.choice([results, [], []]):
            self.store(tile)

    def add_scalar(self):
        x, y, at = self.source(), self.source(), self.index(0)
        number = self.value(f"pto.tgetval ins({x.name}, {at} : {x.type}, index) outs : f32")
        self.lines.append(f"pto.tsetval ins({at}, {number} : index, f32) outs({y.name} : {y.type})")

    def add_matmul(self):
        left, right = (
            self.instruction("tmov", [self.load(self.alloc(16, "mat"))], self.alloc(16, space))
            for space in ("left", "right")
        )
        self.store(self.instruction("tmatmul", [left, right], self.alloc(16, "acc")))

    def add_part(self):
        whole = self.source(self.random.choice([4, 8]))
        part = Tile("", whole.rows // 2)
        row = self.index(self.random.randint(0, part.rows))
        if self.random.random() < 0.3:
            row = self.arith("remui", self.varying(), part.rows + 1)
        text = f"{whole.name}[{row}, {self.index(0)}] sizes [{part.rows}, {COLS}]"
        self.keep(
            Tile(
                self.value(f"pto.subview {text} : {whole.type} -> {part.type}"),
                part.rows,
            )
        )

    def slot(self, ring, number):
        name, kind, _ = ring
        tile = Tile("", 2)
        return Tile(
            self.value(f"pto.multi_tile_get {name}[{number}] : {kind} -> {tile.type}"),
            2,
        )

    def add_ring(self):
        count = self.random.choice([2, 2, 3, 5])
        kind = f"!pto.multi_tile_buf<{Tile('', 2).type}, count={count}>"
        ring = (
            self.value(f"pto.alloc_multi_tile {self.address('vec')} : {kind}"),
            kind,
            count,
        )
        for i in range(count):
            self.load(self.slot(ring, self.index(i)))
        self.rings.append(ring)
        self.add_for()

    def add_turn(self):
        ring = self.rings[-1]
        turn = self.arith("addi", self.varying(), self.random.choice([0, 0, 1, 2]))
        if self.random.random() < 0.2:
            turn = self.arith("divui", turn, 2)
        tile = self.keep(self.slot(ring, self.arith("remui", turn, ring[2])))
        if self.random.random() < 0.6:
            self.load(tile)

    def add_select(self):
        x = self.source()
        y = self.source(x.rows)
        text = f"arith.select {self.condition()}, {x.name}, {y.name} : {x.type}"
        self.keep(Tile(self.value(text), x.rows))

    @contextmanager
    def scope(self, opening, closing="}"):
        saved = self.tiles[:], self.rings[:], self.counters[:]
        self.lines.append(opening)
        self.depth += 1
        yield
        self.depth -= 1
        self.tiles, self.rings, self.counters = saved
        self.lines.append(closing)

    def add_if(self):
        condition = self.condition()
        passed = Tile(self.name(), 4) if self.random.random() < 0.3 else None
        opening = f"scf.if {condition} {{"
        if passed:
            opening = f"{passed.name} = scf.if {condition} -> ({passed.type}) {{"
        has_else = passed or self.random.random() < 0.5
        for text, closing in [(opening, ""), ("} else {", "}")] if has_else else [(opening, "}")]:
            with self.scope(text, closing):
                self.block(self.random.randint(0, 4))
                if passed:
                    self.lines.append(f"scf.yield {self.source(4).name} : {passed.type}")
        if passed:
            self.keep(passed)

    def add_for(self):
        start = self.random.choice([self.index(0), self.index(0), self.index(1), "%n2"])
        step = self.random.choice([self.index(1), self.index(1), self.index(2)])
        if self.random.random() < 0.15:
            step = self.arith("addi", self.arith("remui", "%n0", 2), 1)
        stop = self.random.choice(["%n0", "%n1", "%n2", self.index(self.random.randint(0, 5))])
        counter = self.name()
        opening = f"scf.for {counter} = {start} to {stop} step {step}"
        carried = []
        if self.random.random() < 0.2:  # two tiles that change places in every iteration
            carried = [Tile(self.name(), 4), Tile(self.name(), 4)]
            results = [Tile(self.name(), 4), Tile(self.name(), 4)]
            firsts = ", ".join(f"{t.name} = {self.source(4).name}" for t in carried)
            types = ", ".join(t.type for t in carried)
            opening = f"{results[0].name}, {results[1].name} = {opening}"
            opening += f" iter_args({firsts}) -> ({types})"
        with self.scope(opening + " {"):
            self.counters.append(counter)
            self.tiles += carried
            self.block(self.random.randint(1, 8))
            if carried:
                self.lines.append(f"scf.yield {carried[1].name}, {carried[0].name} : {types}")
        if carried:
            self.keep(results[0])

    def nest(self, depth):
        """Nested loops with constant iteration counts, whose flags may stay set from run to run."""
        counter, iterations = self.name(), self.random.choice([2, 3, 4, 6, 6][: 8 - 2 * self.depth])
        bounds = f"{self.index(0)} to {self.index(iterations)} step {self.index(1)}"
        with self.scope(f"scf.for {counter} = {bounds} {{"):
            self.counters.append(counter)
            self.block(self.random.randint(0, 3) if depth > 1 else self.random.randint(2, 6))
            if depth > 1:
                self.nest(depth - 1)
                self.block(self.random.randint(0, 2))

    def add_while(self):
        tested, counter = self.name(), self.name()
        opening = f"{self.name()} = scf.while ({tested} = {self.index(0)}) : (index) -> index {{"
        with self.scope(opening, ""):
            self.block(self.random.choice([0, 0, 2]))
            more = self.value(f"arith.cmpi slt, {tested}, %n1 : index")
            self.lines.append(f"scf.condition({more}) {tested} : index")
        with self.scope(f"}} do {{\n^bb0({counter}: index):"):
            self.counters.append(counter)
            self.block(self.random.randint(1, 5))
            self.lines.append(f"scf.yield {self.arith('addi', counter, 1)} : index")

    def add_barrier(self):
        self.lines.append(f"pto.barrier <PIPE_{self.random.choice(['V', 'MTE2', 'ALL'])}>")

    def block(self, length):
        weights = self.weights.copy()
        if self.depth >= 3:
            weights.update(dict.fromkeys(["if", "for", "ring", "while"], 0))
        if not self.rings:
            weights["turn"] = 0
        for kind in self.random.choices(list(weights), list(weights.values()), k=length):
            getattr(self, f"add_{kind}")()


def kernel(seed, addressed, target, nests):
    return "\n".join(Kernel(seed, addressed, target, nests).lines)
