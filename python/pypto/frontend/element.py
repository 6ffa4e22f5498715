"""Scalars as operands of tensor operations."""

from dataclasses import dataclass
from typing import Any

from .._core import ir
from .._core.dtypes import BY_ELEMENT, DataType
from .._core.errors import CompileError, Refusing
from .._reader import real, scalar
from .._reader.real import Real
from . import graph, tensor


@dataclass(frozen=True)
class Element(Refusing):
    """A number with a dtype."""

    dtype: DataType
    value: float


def element_scalar(number: Any, type: ir.Type, kept: bool = False) -> ir.Value:
    """A number, as a scalar that goes with tensors of this type.

    Floats meet it in f32, so it need fit a narrower type only if it is `kept` as an element.
    """
    builder, dtype = graph.current(), BY_ELEMENT[type.element]
    number = number.value if isinstance(number, Element) else number
    if not real.is_number(number):
        tensor.type_of(number)  # explains what it should have been
        raise CompileError(f"expected a number, not {number!r}")
    if dtype.is_float:
        holder = dtype if kept else DataType.DT_FP32
        real.require_fits(number, holder.element, holder.name)
        return real.to_value(number, ir.F32)
    number = _integer(number)
    holder = dtype if kept or dtype.bits < 64 else DataType.DT_INT32
    real.require_fits(number, holder.element, holder.name)
    bits = max(holder.bits, 32)
    if scalar.is_unknown(number):
        return builder.value("arith.index_cast", [scalar.to_index(number)], ir.Type(f"i{bits}"))
    bits = 32 if number in range(-1 << 31, 1 << 31) else bits
    return builder.constant(number - (number >= 1 << bits - 1) * (1 << bits), ir.Type(f"i{bits}"))


def _integer(number: Any) -> Any:
    if not scalar.is_integer(number):
        raise CompileError(
            f"the float {number} does not go with an integer tensor; cast that first"
        )
    if isinstance(number, Real):
        message = "this quotient is a fraction, and does not go with an integer tensor; use `//`"
        scalar.require(Real(number.value) == scalar.wrap(number), message)
    return scalar.simplify(number)
