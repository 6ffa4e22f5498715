"""Structs in the scalar buffer that the cores of an a5's block share. Each number has 8 bytes."""

from collections.abc import Iterator
from typing import Any

from pypto._core import ir
from pypto._core.errors import CompileError
from pypto._reader import scalar

from . import scalars, structs
from .enums import DataType
from .graph import current
from .scalars import Int


def _numbers(record: object, offset: Int) -> Iterator[tuple[Any, int, Int]]:
    """Each number's field, its position there, and its byte offset."""
    if not isinstance(record, structs.Record):
        raise CompileError(f"this expects a pl.struct, not {record!r}")
    at = scalars.integer(offset, "the offset")
    for cells in structs.all_cells(record):
        for index in range(len(cells)):
            yield cells, index, at
            at += 8


def _load(offset: Int) -> ir.Value:
    return current().value("pto.ssbuf_load", [scalar.to_index(offset)], ir.I32)


def _store(offset: Int, word: ir.Value) -> None:
    current().op("pto.ssbuf_store", [scalar.to_index(offset), word])


def ssbuf_store(struct_var: Any, offset: Int) -> None:
    """Copies a struct to the buffer that a cluster's cores share.

    Order it with another core's load by a flag of PIPE_S; the checker does not see either.
    """
    for cells, index, at in _numbers(struct_var, offset):
        number = cells[index]
        if cells.field.is_real:
            _store(at, current().value("arith.bitcast", [number.value], ir.I32))
        else:
            _store(at, scalars.to_value(number, DataType.INT32))
            _store(at + 4, scalars.to_value(number >> 32, DataType.INT32))


def ssbuf_load(struct_var: Any, offset: Int) -> None:
    """Fills a struct from the buffer that a cluster's cores share."""
    for cells, index, at in _numbers(struct_var, offset):
        if cells.field.is_real:
            cells[index] = scalars.Real(current().value("arith.bitcast", [_load(at)], ir.F32))
        else:
            high = scalars.from_value(_load(at + 4), DataType.INT32)
            cells[index] = high * (1 << 32) + scalars.from_value(_load(at), DataType.UINT32)
