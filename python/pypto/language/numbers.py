"""Scalars. Every integer is held in 64 bits, and every float as f32."""

import functools
import operator
from typing import Any

import ml_dtypes
import numpy as np

from .._core import ir
from .._core.dtypes import DataType
from .._core.errors import CompileError
from .._reader import merge, real, scalar
from .._reader.real import Real
from .._reader.scalar import Int, SymbolicScalar
from . import graph
from .types import AnyType, ScalarType

_SHORT_FLOATS = {DataType.DT_FP16: np.float16, DataType.DT_BF16: ml_dtypes.bfloat16}

is_real, is_number = real.is_real, real.is_number


def to_value(number: Any) -> ir.Value:
    """An index or an f32."""
    return real.to_value(number) if is_real(number) else scalar.to_index(number)


def to_scalar(number: Any, dtype: DataType) -> ir.Value:
    """What arithmetic takes beside such elements: an f32, an i32, or for 64 bits an index."""
    if dtype.is_float:
        return real.to_value(number)
    whole = cast(number, ScalarType.INDEX) if is_real(number) else number
    if dtype.bits == 64:
        return scalar.to_index(whole)
    if isinstance(whole, int):
        return graph.current().constant(cast(whole, DataType.DT_INT32), ir.I32)
    return graph.current().value("arith.index_cast", [scalar.to_index(whole)], ir.I32)


def from_value(value: ir.Value) -> Real | SymbolicScalar:
    return Real(value) if value.type == ir.F32 else scalar.from_value(value)


def extreme(name: str, a: Any, b: Any) -> Any:
    """`name` is min or max."""
    return scalar.settled(real.extreme(name, a, b))


def clamp(number: Int, most: Int) -> Int:
    return scalar.minimum(scalar.maximum(number, 0), most)


def product(numbers: Any) -> Int:
    return scalar.simplify(functools.reduce(operator.mul, numbers, 1))


def every(conditions: Any) -> Int:
    holds: Int = scalar.settled(functools.reduce(operator.and_, conditions, True))
    return holds


def _to_float(number: Any, dtype: DataType) -> float | Real:
    if not merge.is_run_time(number):
        return float(_SHORT_FLOATS.get(dtype, float)(number))
    builder, value = graph.current(), real.to_value(number)
    if dtype in _SHORT_FLOATS:
        short = builder.value("arith.truncf", [value], ir.Type(dtype.element))
        value = builder.value("arith.extf", [short], ir.F32)
    return Real(value)


def cast(number: Any, dtype: AnyType) -> Any:
    """A float becomes an integer by truncation, and an integer wraps."""
    if not is_number(number) or dtype is ScalarType.TASK_ID:
        raise CompileError(f"cannot cast {number!r} to {dtype}")
    builder = graph.current()
    if isinstance(dtype, DataType) and dtype.is_float:
        return _to_float(number, dtype)
    if dtype is DataType.DT_BOOL:
        return real.convert(bool, number) if real.is_unknown(number) else bool(number)
    if isinstance(number, Real):
        number = real.convert(int, number)
    elif not scalar.is_unknown(number):
        number = int(number)
    if not isinstance(dtype, DataType) or dtype.bits == 64:
        return number
    low = dtype.limits()[0]
    if isinstance(number, int):
        return (number - low) % (1 << dtype.bits) + low
    narrow = builder.value("arith.index_cast", [scalar.to_index(number)], ir.Type(f"i{dtype.bits}"))
    widen = "arith.index_cast" if low else "arith.index_castui"
    return scalar.from_value(builder.value(widen, [narrow], ir.INDEX), natural=not low)


def const(value: float, dtype: AnyType) -> Any:
    """A number of a given type."""
    return cast(value, dtype)
