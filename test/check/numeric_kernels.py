"""Runs the random kernels that test the passes: with numbers, on the runtime and in NumPy."""

import random
import subprocess
from collections import defaultdict

import numpy as np
from machine import Machine, parse
from random_kernels import COLS, ROW_BYTES, VIEW, Kernel
from running import TOOLS, results, run


class RunnableKernel(Kernel):
    def view(self, pointer, width):
        """Rows may overlap, but no window starts outside them, which pto-as would refuse."""
        shape = f"shape = [{self.index(4096)}, {self.index(max(width, 2 * COLS))}]"
        strides = f"strides = [{self.index(width)}, {self.index(1)}]"
        return self.value(f"pto.make_tensor_view {pointer}, {shape}, {strides} : {VIEW}")


class IntegerKernel(RunnableKernel):
    """Its instructions keep integers exact. `tpartadd`, like `trecip`, cannot work in place."""

    def address(self, space):
        """Tiles start together or lie apart, as few instructions could shift their operand."""
        if not self.addressed or space != "vec":
            return super().address(space)
        return f"addr = {self.index(14 * ROW_BYTES * self.random.randrange(6), 'i64')}"

    def instruction(self, op, sources, result):
        if op == "trecip":
            op, sources = "tpartadd", sources * 2
        return super().instruction("tneg" if op == "texp" else op, sources, result)


class Unspecified(Exception):
    """On this path, the result depends on the order of work within an instruction."""


class NumericMachine(Machine):
    """A cell holds an array, and a window is an array with the places of its elements."""

    def __init__(self, arrays):
        super().__init__(defaultdict(lambda: 1 << 20))
        self.arrays = dict(zip("ab", (array.reshape(-1) for array in arrays), strict=True))

    def read(self, tile):
        return np.vstack([self.memory[cell] for cell in tile])

    def write(self, tile, values, *sources):
        if any(source != tile and set(source) & set(tile) for source in sources):
            raise Unspecified
        self.memory.update(zip(tile, np.split(values, len(tile)), strict=True))

    def pto_partition_view(self, op, view, row, col, rows, cols):
        name, start, stride = view
        places = start + np.add.outer((row + np.arange(rows)) * stride, col + np.arange(cols))
        return self.arrays[name], places

    def pto_tload(self, op, window, tile):
        self.write(tile, window[0][window[1]])

    def pto_tstore(self, op, tile, window):
        window[0][window[1]] = self.read(tile)

    def pto_tmov(self, op, source, result):
        self.write(result, self.read(source))

    def pto_tneg(self, op, source, result):
        self.write(result, -self.read(source), source)

    def pto_tadd(self, op, x, y, result):
        self.write(result, self.read(x) + self.read(y), x, y)

    pto_tpartadd = pto_tadd

    def pto_tmatmul(self, op, left, right, result):
        if not (abs(self.read(left)) @ abs(self.read(right))).max() < 2**24:
            raise Unspecified
        self.write(result, self.read(left) @ self.read(right))

    def pto_tgetval(self, op, tile, _):
        return self.read(tile)[0, 0]

    def pto_tsetval(self, op, _, number, tile):
        values = self.read(tile)
        values[0, 0] = number
        self.write(tile, values)


def check(seed, folder, target):
    """Compares a kernel, as pto-as plans and synchronises it. Gives the count of paths tried."""
    addressed, chance = seed % 5 == 3, random.Random(seed)
    text = "\n".join(IntegerKernel(seed, addressed, target, nests=seed % 7 == 2).lines)
    source, program = folder / f"kernel_{seed}.pto", folder / "program"
    source.write_text(f'module attributes {{pto.target_arch = "{target}"}} {{\n{text}\n}}')
    printed = subprocess.run(
        [TOOLS / "pto-opt", source], capture_output=True, text=True, check=True
    )
    [function] = parse(printed.stdout)
    arrays = np.random.default_rng(seed).integers(-3, 4, (2, 320, 1024)).astype(np.float32)
    flags = ["--enable-insert-sync", f"--pto-level=level{2 + addressed}", "--save", program]
    errors = run(source, *arrays, 0, 0, 0, *flags).errors
    if "live here take" in errors:
        return 0
    assert not errors, errors
    tried = 0
    for path in [(0, 0, 0), (7, 2, 3), chance.choices([0, 1, 2, 3, 6], k=3)]:
        wanted = arrays.copy()
        try:
            with np.errstate(all="ignore"):
                NumericMachine(wanted).run(function, path)
        except Unspecified:
            continue
        tried += 1
        computed = results(program, *arrays, *path, "--check")
        np.testing.assert_array_equal(computed, wanted, f"with {path}, in {source}")
    return tried
