"""Scalars as operands of tensor operations."""

import numbers
from dataclasses import dataclass

from .._core import ir
from .._core.dtypes import BY_ELEMENT, DataType
from .._core.errors import CompileError
from .._reader import scalar
from .._reader.scalar import SymbolicScalar
from . import graph, tensor


@dataclass(frozen=True)
class Element:
    """A number with a dtype."""

    dtype: DataType
    value: float


def element_scalar(number: object, type: ir.Type) -> ir.Value:
    """A Python number or a run-time integer, as a scalar that goes with tensors of this type."""
    builder, wanted = graph.current(), tensor.scalar_type(type)
    if isinstance(number, Element):
        number = number.value
    if isinstance(number, SymbolicScalar) and not number.is_concrete():
        wide = ir.I32 if wanted == ir.I32 else ir.Type("i64")
        value = builder.value("arith.index_cast", [scalar.to_index(number)], wide)
        return value if wanted == ir.I32 else builder.value("arith.sitofp", [value], wanted)
    if isinstance(number, numbers.Integral | SymbolicScalar):
        whole = int(number)
        return builder.constant(whole if wanted == ir.F32 else _bits(whole, type), wanted)
    if not isinstance(number, numbers.Real):
        tensor.type_of(number)  # explains what it should have been
        raise CompileError(f"wanted a number, not {number!r}")
    if wanted == ir.I32:
        raise CompileError(
            f"the float {number} does not go with an integer tensor; cast that first"
        )
    return builder.constant(float(number), wanted)


def _bits(number: int, type: ir.Type) -> int:
    """The i32 that stands for an integer element."""
    dtype = BY_ELEMENT[type.element]
    if dtype.bits < 32 or dtype is DataType.DT_UINT32:
        lowest, highest = dtype.limits()
        if not lowest <= number <= highest:
            raise CompileError(f"{number} does not fit in {dtype.name}")
    return number - (1 << 32) if dtype is DataType.DT_UINT32 and number >> 31 else number
