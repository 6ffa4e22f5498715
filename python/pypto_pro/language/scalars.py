"""Run-time numbers. Integers have 64 bits, and floats 32."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

from pypto._core import ir
from pypto._core.errors import CompileError, UnsupportedError
from pypto._reader import merge, real, scalar
from pypto._reader.real import Real as Real
from pypto._reader.scalar import SymbolicScalar

from .enums import DataType, member
from .graph import current

Int: TypeAlias = int | SymbolicScalar
Number: TypeAlias = float | SymbolicScalar | Real

_FLOATS = (DataType.FP32, DataType.FP16, DataType.BF16)

is_real, is_number, is_run_time = real.is_real, real.is_number, real.is_unknown
to_f32 = real.to_value


def integer(value: object, what: str) -> Int:
    return scalar.simplify(value, what)


def integers(values: object, what: str, count: int | None = None) -> tuple[Int, ...]:
    """A list of `count` integers. One integer stands for a list of one."""
    items = values if isinstance(values, list | tuple) else [values]
    if count is not None and len(items) != count:
        raise CompileError(f"{what} must have {count} entries, not {len(items)}")
    return tuple(integer(item, what) for item in items)


def constant(value: object, what: str) -> int:
    number = integer(value, what)
    if not isinstance(number, int):
        raise CompileError(f"{what} must be known when the kernel is compiled")
    return number


def position(value: object, size: Int, what: str) -> Int:
    """An index that is checked to be below `size`, now or at run time."""
    index = integer(value, what)
    holds = (scalar.wrap(index) >= 0) & (scalar.wrap(index) < size)
    scalar.require(holds, what + " is {}, but must be from 0 to {}", index, size - 1)
    return index


def _computable(dtype: DataType) -> ir.Type:
    if not dtype.is_integer and dtype not in _FLOATS:
        raise UnsupportedError(f"a scalar of {dtype} is not supported")
    return ir.Type(dtype.signed().element)


def to_value(number: Any, dtype: DataType) -> ir.Value:
    """Converts as C does. An unsigned type's value is signless."""
    builder, type = current(), _computable(dtype)
    if dtype in _FLOATS:
        wide = to_f32(number)
        return wide if type == ir.F32 else builder.value("arith.truncf", [wide], type)
    if dtype is DataType.BOOL:
        number = number != 0
    if isinstance(number, Real):
        return builder.value("arith.fptosi", [number.value], type)
    whole = int(number) if is_real(number) else integer(number, "this")
    if isinstance(whole, int):
        half = 1 << dtype.bits - 1
        return builder.constant((whole + half) % (2 * half) - half, type)
    return builder.value("arith.index_cast", [scalar.to_index(whole)], type)


def to_element(number: Any, dtype: DataType) -> ir.Value:
    """Likewise, for a number that has to fit."""
    if dtype is not DataType.BOOL:
        real.require_fits(
            int(number) if _is_whole(number, dtype) else number, dtype.element, str(dtype)
        )
    return to_value(number, dtype)


def _is_whole(number: Any, dtype: DataType) -> bool:
    return dtype.is_integer and isinstance(number, float) and math.isfinite(number)


def from_value(value: ir.Value, dtype: DataType) -> "SymbolicScalar | Real":
    builder = current()
    if _computable(dtype) == ir.F32:
        return Real(value)
    if dtype in _FLOATS:
        return Real(builder.value("arith.extf", [value], ir.F32), dtype=dtype)
    cast = "arith.index_castui" if dtype.is_unsigned else "arith.index_cast"
    natural = dtype.is_unsigned and dtype.bits < 64
    number = scalar.from_value(builder.value(cast, [value], ir.INDEX), natural=natural)
    return number != 0 if dtype is DataType.BOOL else number


def const(value: Number, dtype: DataType) -> Number:
    """The number as a value of this type."""
    if member(dtype, DataType).is_integer and not is_run_time(value):
        low = 0 if dtype.is_unsigned else -1 << dtype.bits - 1
        whole = int(value)  # type: ignore[arg-type]
        return bool(value) if dtype is DataType.BOOL else (whole - low) % (1 << dtype.bits) + low
    return from_value(to_value(value, dtype), dtype)


def _extreme(name: str, lhs: Number, rhs: Number) -> Number:
    """A NaN gives way to a number."""
    if not any(map(is_real, (lhs, rhs))) or not any(map(is_run_time, (lhs, rhs))):
        return scalar.settled(real.extreme(name, lhs, rhs))  # type: ignore[no-any-return]
    return Real(current().value(f"arith.{name}numf", [to_f32(lhs), to_f32(rhs)], ir.F32))


def min(lhs: Number, rhs: Number) -> Number:
    """The smaller of two scalars."""
    return _extreme("min", lhs, rhs)


def max(lhs: Number, rhs: Number) -> Number:
    """The larger of two scalars."""
    return _extreme("max", lhs, rhs)


def pick(items: Sequence[Any], index: Int) -> Any:
    """`items[index]` for an index in range, which may be known only at run time."""
    if isinstance(index, int):
        return items[index]
    plan: merge.Plan = merge.Same(items[0])
    for item in items[1:]:
        plan = plan.widen(item)
    chosen = plan.flatten(items[0])
    for at, item in enumerate(items[1:], 1):
        is_this = scalar.to_condition(index == at)
        pairs = zip(plan.flatten(item), chosen, strict=True)
        chosen = [current().value("arith.select", [is_this, *pair], pair[0].type) for pair in pairs]
    return plan.rebuild(iter(chosen))
