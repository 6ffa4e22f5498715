"""Writes a few instructions as a .pto kernel that loads their operands and stores them again."""

from collections.abc import Callable
from dataclasses import dataclass

import ml_dtypes
import numpy as np

TYPES = {
    "f32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    **{f"i{bits}": np.dtype(f"int{bits}").type for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": np.dtype(f"uint{bits}").type for bits in (8, 16, 32, 64)},
}
LAYOUTS = {
    "nd": "",
    "dn": ", blayout=col_major",
    "nz": ", blayout=col_major, slayout=row_major",
    "zn": ", blayout=row_major, slayout=col_major",
    "zz": ", blayout=row_major, slayout=row_major",
    "acc": ", blayout=col_major, slayout=row_major, fractal=1024",
}


def size_of(element):
    return np.dtype(TYPES[element]).itemsize


@dataclass(frozen=True)
class Tile:
    element: str
    shape: tuple[int, int]
    valid: tuple[int, int]
    space: str = "vec"  # or "gm", for a window on global memory
    layout: str = "nd"
    extra: str = ""  # more of the type
    dynamic: bool = False
    loaded: bool = True
    stored: bool = True
    values: Callable | None = None  # (rng, shape) -> an array
    bits: int = 0  # of a mask: how many in each row mean something

    @property
    def window(self):
        return "!pto.partition_tensor_view<{}x{}x{}>".format(*self.valid, self.element)

    @property
    def type(self):
        if self.space == "gm":
            return self.window
        valid = "?x?" if self.dynamic else "{}x{}".format(*self.valid)
        rest = f"valid={valid}{LAYOUTS[self.layout]}{self.extra}"
        return "!pto.tile_buf<{}, {}x{}x{}, {}>".format(self.space, *self.shape, self.element, rest)

    def data(self, rng):
        if self.values:
            found = self.values(rng, self.valid)
        elif "f" in self.element:
            found = rng.uniform(0.25, 2, self.valid) * rng.choice([-1, 1], self.valid)
        else:
            found = rng.integers(1, 100, self.valid)
            found *= 1 if "u" in self.element else rng.choice([-1, 1], self.valid)
        return np.ascontiguousarray(np.asarray(found).astype(TYPES[self.element]))


@dataclass(frozen=True)
class Scalar:
    type: str
    value: object


@dataclass
class Kernel:
    """A step is "op ins... > outs... {attributes}". `&x` is the window that belongs to tile x."""

    operands: dict
    steps: list

    def moved(self):
        """The operands that have a pointer, which are the kernel's parameters."""
        used = {word.lstrip("&") for step in self.steps for word in step.split()}
        return {
            name: tile
            for name, tile in self.operands.items()
            if name in used and isinstance(tile, Tile) and (tile.loaded or tile.stored)
        }

    def ops(self):
        return {step.split()[0] for step in self.steps}

    def _group(self, words):
        types = [
            self.operands[word[1:]].window if word[0] == "&" else self.operands[word].type
            for word in words
        ]
        names = [
            f"%w_{word.lstrip('&')}" if "partition" in type else f"%{word}"
            for word, type in zip(words, types, strict=True)
        ]
        return f"{', '.join(names)} : {', '.join(types)}"

    def _step(self, step):
        step, brace, attributes = step.partition("{")
        ins, outs = step.split(" >")
        op, *ins = ins.split()
        groups = f"ins({self._group(ins)}) outs({self._group(outs.split())})"
        return f"pto.{op} {groups} {brace}{attributes}"

    def text(self, name):
        moved = self.moved()
        used = {word.lstrip("&") for step in self.steps for word in step.split()}
        operands = {key: operand for key, operand in self.operands.items() if key in used}
        tiles = {key: tile for key, tile in operands.items() if isinstance(tile, Tile)}
        parameters = ", ".join(f"%p_{key}: !pto.ptr<{tile.element}>" for key, tile in moved.items())
        numbers = sorted({0, 1}.union(*(tile.valid for tile in tiles.values())))
        lines = [f"%n{number} = arith.constant {number} : index" for number in numbers]
        for key, it in operands.items():
            if isinstance(it, Scalar):
                value = "dense<0>" if it.type.startswith("vector") else it.value
                lines.append(f"%{key} = arith.constant {value} : {it.type}")
            elif it.space != "gm":
                extents = " valid_row = %n{} valid_col = %n{}".format(*it.valid) * it.dynamic
                lines.append(f"%{key} = pto.alloc_tile{extents} : {it.type}")
        for key, tile in moved.items():
            rows, cols = (f"%n{extent}" for extent in tile.valid)
            strides = f"%n1, {rows}" if tile.layout in ("dn", "zn") else f"{cols}, %n1"
            layout = " {layout = #pto.layout<dn>}" * (tile.layout in ("dn", "zn"))
            view = f"!pto.tensor_view<?x?x{tile.element}>"
            lines += [
                f"%v_{key} = pto.make_tensor_view %p_{key}, shape = [{rows}, {cols}],"
                f" strides = [{strides}]{layout} : {view}",
                f"%w_{key} = pto.partition_view %v_{key}, offsets = [%n0, %n0],"
                f" sizes = [{rows}, {cols}] : {view} -> {tile.window}",
            ]
        on_chip = {key: tile for key, tile in moved.items() if tile.space != "gm"}
        steps = [f"tload &{key} > {key}" for key, tile in on_chip.items() if tile.loaded]
        steps += self.steps
        steps += [f"tstore {key} > &{key}" for key, tile in on_chip.items() if tile.stored]
        body = "".join(f"  {line}\n" for line in [*lines, *map(self._step, steps), "return"])
        return f"func.func @{name}({parameters}) {{\n{body}}}\n"
