"""Runs one path of a printed kernel on symbolic values, with a vector clock for each pipe.

It shares nothing with the compiler: it knows only what the ops of random_kernels.py mean. Memory is
a set of cells, each as large as a row of a vec tile or the whole of a cube tile.
"""

import operator
import re
from dataclasses import dataclass, field

PIPES = ["S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX"]
VEC_CELL, CUBE_CELL, GLOBAL_CELL = 2048, 1024, 512
ARITHMETIC = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "divui": operator.floordiv,
    "remui": operator.mod,
    "divsi": operator.floordiv,  # no dividend is negative
    "remsi": operator.mod,
    "index_cast": int,
    "minsi": min,
    "maxsi": max,
    "andi": operator.and_,
}


class KernelFaultError(Exception):
    pass


@dataclass
class Op:
    text: str
    name: str
    results: list
    operands: list  # every %name after the op's own, with those that it declares
    regions: list = field(default_factory=list)


def parse(text):
    """The functions of a printed module."""
    stack = [[]]
    for line in map(str.strip, text.splitlines()):
        if line.startswith("}"):
            stack.pop()
            if line.endswith("{"):
                stack.append([])
                stack[-2][-1].regions.append(stack[-1])
        elif line:
            defined, name, rest = re.match(r"(?:(%\S+) = )?([\w.^]+)(.*)", line).groups()
            base, _, count = (defined or "").partition(":")
            results = [f"{base}#{i}" for i in range(int(count))] if count else [base]
            stack[-1].append(Op(line, name, results, re.findall(r"%[\w#-]+", rest)))
            if line.endswith("{"):
                stack.append([])
                stack[-2][-1].regions.append(stack[-1])
    return stack[0][0].regions[0]


def shape(text):
    """The space and the rows of the last tile type in a line."""
    space, rows = re.findall(r"tile_buf<loc=(\w+), dtype=f32, rows=(\d+)", text)[-1]
    return space, int(rows)


class Machine:
    def __init__(self, capacities, in_order=None):
        """`in_order` lists the pipes that need no barrier; None turns the race check off."""
        self.capacities = capacities
        self.in_order = in_order
        self.values = {}
        self.memory = {}
        self.clocks = {pipe: dict.fromkeys(PIPES, 0) for pipe in PIPES}  # the work known to be done
        self.issued = dict.fromkeys(PIPES, 0)
        self.raised = {}
        self.writer = {}
        self.readers = {}

    def run(self, function, numbers):
        """What the kernel leaves in global memory."""
        self.values.update(zip(function.operands, [("a", 0), ("b", 0), *numbers], strict=True))
        self.block(function.regions[0])
        if self.raised:
            raise KernelFaultError(f"flags are left raised: {list(self.raised)}")
        if self.in_order is not None and self.clocks["S"] != self.issued:
            raise KernelFaultError("returns before its work is done")
        return {cell: value for cell, value in self.memory.items() if cell[0] in ("a", "b")}

    def block(self, ops, arguments=()):
        for op in ops:
            if op.name.startswith("^"):
                self.values.update(zip(op.operands, arguments, strict=True))
                continue
            inputs = [self.values.get(name) for name in op.operands]
            if op.name in ("scf.yield", "scf.condition", "return"):
                return inputs
            dialect, mnemonic = op.name.split(".")
            if mnemonic in ARITHMETIC:
                result = ARITHMETIC[mnemonic](*inputs)
            else:
                result = getattr(self, f"{dialect}_{mnemonic}")(op, *inputs)
            self.values.update(zip(op.results, result if op.regions else [result], strict=False))
        return []

    def arith_constant(self, op):
        return int(op.text.split()[3])

    def arith_cmpi(self, op, x, y):
        return x == y if " eq," in op.text else x < y

    def arith_select(self, op, condition, x, y):
        return x if condition else y

    def scf_if(self, op, condition):
        return self.block([*op.regions, []][0 if condition else 1])

    def scf_for(self, op, _, start, stop, step, *pairs):
        carried = pairs[1::2]
        for counter in range(start, stop, step):
            self.values[op.operands[0]] = counter
            self.values.update(zip(op.operands[4::2], carried, strict=True))
            carried = self.block(op.regions[0])
        return carried

    def scf_while(self, op, _, tested):
        while True:
            self.values[op.operands[0]] = tested
            more, *passed = self.block(op.regions[0])
            if not more:
                return passed
            [tested] = self.block(op.regions[1], passed)

    # A tile or a window is the list of its cells.

    def pto_alloc_tile(self, op, address=None, slots=1):
        space, rows = shape(op.text)
        size, count = (VEC_CELL, rows * slots) if space == "vec" else (CUBE_CELL, 1)
        if address is None:
            return [(space, op.results[0], id(op), i) for i in range(count)]
        if address % size or not 0 <= address <= self.capacities[space] - size * count:
            raise KernelFaultError(f"bad address {address}: {op.text}")
        return [(space, address // size + i) for i in range(count)]

    def pto_alloc_multi_tile(self, op, address=None):
        return self.pto_alloc_tile(op, address, int(re.search(r"count ?= ?(\d+)", op.text)[1]))

    def pto_multi_tile_get(self, op, cells, slot):
        return self.pto_subview(op, cells, slot * shape(op.text)[1], 0)

    def pto_subview(self, op, cells, row, _):
        return cells[row : row + shape(op.text)[1]]

    def pto_addptr(self, op, pointer, offset):
        return pointer[0], pointer[1] + offset

    def pto_make_tensor_view(self, op, pointer, _rows, _cols, stride, _one):
        return *pointer, stride

    def pto_partition_view(self, op, view, row, col, rows, _cols):
        name, start, stride = view
        return [(name, (start + (row + i) * stride + col) // GLOBAL_CELL) for i in range(rows)]

    def execute(self, op, pipe, sources, result):
        if self.in_order is not None:
            self.check_order(op, pipe, [cell for cells in sources for cell in cells], result)
        read = [[self.memory.get(cell, cell) for cell in cells] for cells in sources]
        for i, cell in enumerate(result):
            self.memory[cell] = hash((op.name, i, *map(tuple, read)))
        return read

    def check_order(self, op, pipe, reads, writes):
        earlier = [self.writer[cell] for cell in reads + writes if cell in self.writer]
        earlier += [reader for cell in writes for reader in self.readers.get(cell, {}).values()]
        for other, number, text in earlier:
            if self.clocks[pipe][other] < number and not (other == pipe and pipe in self.in_order):
                raise KernelFaultError(f"a race between\n  {text}\n  {op.text}")
        self.issued[pipe] += 1
        event = (pipe, self.issued[pipe], op.text)
        for cell in reads:
            self.readers.setdefault(cell, {})[pipe] = event
        for cell in writes:
            self.writer[cell], self.readers[cell] = event, {}

    def pto_tload(self, op, window, tile):
        self.execute(op, "MTE2", [window], tile)

    def pto_tstore(self, op, tile, window):
        self.execute(op, "FIX" if tile[0][0] == "acc" else "MTE3", [tile], window)

    def pto_tmov(self, op, source, result):
        self.execute(op, "MTE1", [source], result)

    def pto_tmatmul(self, op, left, right, result):
        self.execute(op, "M", [left, right], result)

    def pto_tadd(self, op, *tiles):
        self.execute(op, "V", tiles[:-1], tiles[-1])

    pto_texp = pto_tadd

    def pto_trecip(self, op, source, result):
        self.execute(op, "V", [source], result)
        if self.in_order == ["S"] and set(source) & set(result):  # a2a3 cannot do it in place
            self.memory[result[0]] = "spoiled"

    def pto_tgetval(self, op, tile, _):
        return self.execute(op, "S", [tile[:1]], [])[0][0]

    def pto_tsetval(self, op, _, number, tile):
        self.execute(op, "S", [tile[:1]], tile[:1])
        self.memory[tile[0]] = hash((self.memory[tile[0]], number))

    def signal(self, pipe):
        return self.clocks[pipe] | {pipe: self.issued[pipe]}

    def learn(self, pipe, clock):
        self.clocks[pipe] = {p: max(self.clocks[pipe][p], clock[p]) for p in PIPES}

    def flag(self, op, event):
        event = int(re.search(r"EVENT_ID(\d)", op.text)[1]) if event is None else event
        flag = (*re.findall(r"PIPE_(\w+)", op.text), event)
        if not 0 <= event < (7 if flag[:2] in [("V", "S"), ("S", "V"), ("MTE2", "V")] else 8):
            raise KernelFaultError(f"event {event} is not for kernels: {op.text}")
        return flag

    def pto_set_flag(self, op, event=None):
        flag = self.flag(op, event)
        if flag in self.raised:
            raise KernelFaultError(f"raised twice: {op.text}")
        self.raised[flag] = self.signal(flag[0])

    def pto_wait_flag(self, op, event=None):
        flag = self.flag(op, event)
        if flag not in self.raised:
            raise KernelFaultError(f"waits for ever: {op.text}")
        self.learn(flag[1], self.raised.pop(flag))

    pto_set_flag_dyn = pto_set_flag
    pto_wait_flag_dyn = pto_wait_flag

    def pto_barrier(self, op):
        [pipe] = re.findall(r"PIPE_(\w+)", op.text)
        for each in PIPES if pipe == "ALL" else [pipe]:
            self.learn(each, self.issued if pipe == "ALL" else self.signal(pipe))
