"""Printing from a kernel."""

import os
import re
from collections.abc import Callable, Sequence
from typing import Any

from pypto._core import ir
from pypto._core.errors import CompileError, UnsupportedError
from pypto._reader import regions, scalar, showing
from pypto._reader.real import Real

from . import movement, scalars, system
from .enums import DataType, MemorySpace
from .graph import Graph, current
from .instructions import indices, issue
from .scalars import Int
from .tensors import Tensor, as_tensor, make_ptr, make_tensor
from .tiles import Tile

_CONVERSION = re.compile(r"(%%|%[-+ #0]*\d*(?:\.\d+)?.?)", re.DOTALL)


def _text(text: str) -> None:
    current().print(text.replace("%", "%%"))


def _place(wanted: bool) -> str:
    place = current().location
    return f"[{os.path.basename(place.file)}:{place.line}] " if wanted else ""


def printf(format_str: str, *args: Any, loc: bool = False) -> None:
    """Prints numbers with %d, %i, %u, %x and %f, and pointers with %p. `loc` adds the line."""
    if not isinstance(format_str, str):
        raise CompileError(f"the format is a string, not {format_str!r}")
    pending, values = _place(loc).replace("%", "%%"), [*args]
    for at, piece in enumerate(_CONVERSION.split(format_str)):
        if at % 2 == 0 or piece == "%%":
            pending += piece
            continue
        if piece[-1] not in "diuxfp":
            raise UnsupportedError(f"the conversion {piece!r} is not supported")
        if not values:
            raise CompileError(f"the conversion {piece!r} has no value to print")
        if piece[-1] == "p":
            current().print(pending + piece, make_ptr(values.pop(0)).value)
        elif piece[-1] == "f":
            current().print(pending + piece, scalars.to_f32(values.pop(0)))
        else:
            whole = scalars.to_value(scalars.integer(values.pop(0), piece), DataType.INT64)
            current().print(f"{pending}{piece[:-1]}l{piece[-1]}", whole)
        pending = ""
    if values:
        raise CompileError(f"the format has no conversion for {len(values)} of the values")
    if pending:
        current().print(pending)


def pto_assert(
    condition: Int, format_str: str | None = None, *args: Any, loc: bool = False
) -> None:
    """Prints the line and the message unless the condition holds. The kernel goes on."""

    def report() -> None:
        _text(f"{_place(loc)}Assertion failed: {current().location}\n")
        if format_str is not None:
            printf(format_str.removesuffix("\n") + "\n", *args)

    regions.branch([], scalars.integer(condition, "the condition"), lambda: None, report)


def trap() -> None:
    """Stops the run with an error."""
    current().require(scalar.to_condition(False), "the kernel reached pl.trap()")


def dump_data(
    data: Tensor | Tile,
    offsets: Sequence[Int] | None = None,
    shapes: Sequence[Int] | None = None,
    *,
    workspace: Tensor | None = None,
    loc: bool = False,
    flag: str | None = None,
) -> None:
    """Prints a tensor or a tile, or a window on it. An Acc tile passes through `workspace`."""
    if (offsets is None) != (shapes is None):
        raise CompileError("give both offsets and shapes, or neither")
    if flag is not None or loc:
        _text(f"{_place(loc)}{flag or ''}\n")
    system.bar_all()
    if isinstance(data, Tile) and data.space is MemorySpace.Acc:
        copy = make_tensor(as_tensor(workspace), data.valid_shape, dtype=data.dtype)
        movement.store(copy, data, [0, 0])
        system.bar_all()
        data = copy
    if not isinstance(data, Tile):
        current().op("pto.tprint", [_window(as_tensor(data), offsets, shapes)])
    elif offsets is None:
        issue("tprint", [data])
    else:
        _dump_part(data, *(scalars.integers(each, "the window", 2) for each in (offsets, shapes)))
    system.bar_all()


def _window(tensor: Tensor, offsets: Any, shapes: Any) -> ir.Value:
    builder, rank = current(), len(tensor.shape)
    sizes = scalars.integers(shapes or tensor.shape, "shapes", rank)
    start = tensor.pointer + tensor.offset(offsets or [0] * rank)
    operands = [movement.view(start, sizes, tensor.strides, "nd"), *indices(*[0] * rank, *sizes)]
    type = ir.Type(f"!pto.partition_tensor_view<{'?x' * rank}{tensor.dtype.element}>")
    return builder.value("pto.partition_view", operands, type)


def _dump_part(tile: Tile, corner: Sequence[Int], sizes: Sequence[Int]) -> None:
    """Element by element, since no tile can start at just any byte."""
    format = " %d" if tile.dtype.is_integer else " %.4f"

    def each(axis: int, body: Callable[[Int], None]) -> None:
        regions.loop([], (corner[axis], corner[axis] + sizes[axis], 1), (None, None), body)

    def line(row: Int) -> None:
        each(1, lambda column: printf(format, tile[row, column]))
        _text("\n")

    each(0, line)


@showing.send.register
def _send(builder: Graph, label: str, value: object = showing.NOTHING) -> bool:
    """For `pypto.debug`. A breakpoint leaves out tensors, which may be large."""
    if isinstance(value, Tile):
        issue("show", [value], unguarded=value, label=label)
        return True
    if isinstance(value, Tensor) and not label.startswith("variable"):
        operands = [_window(value, None, None)]
    elif isinstance(value, Real):
        operands = [scalars.to_f32(value)]
    elif isinstance(value, int | scalar.SymbolicScalar):
        operands = [scalars.to_value(scalars.integer(value, label), DataType.INT64)]
    elif value is showing.NOTHING:
        operands = []
    else:
        return False
    builder.op("pto.show", operands, attributes={"label": label})
    return True
