"""Run-time numbers. Integers are the shared reader's, of 64 bits; floats have 32."""

import builtins
import numbers
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias

from pypto._core import ir
from pypto._core.errors import CompileError, UnsupportedError
from pypto._core.objects import Opaque
from pypto._reader import merge, scalar
from pypto._reader.scalar import SymbolicScalar

from .enums import DataType, member
from .graph import current

Int: TypeAlias = int | SymbolicScalar

_FLOATS = (DataType.FP32, DataType.FP16, DataType.BF16)
_PREDICATES = {"eq": 1, "gt": 2, "ge": 3, "lt": 4, "le": 5, "ne": 13}  # arith.cmpf's
_BITWISE = {"and": "andi", "or": "ori", "xor": "xori", "lshift": "shli", "rshift": "shrsi"}


def _arithmetic(op: str) -> tuple[Callable[[Any, Any], "Real"], Callable[[Any, Any], "Real"]]:
    def apply(a: Any, b: Any) -> "Real":
        return Real(current().value(f"arith.{op}", [to_f32(a), to_f32(b)], ir.F32))

    return apply, lambda a, b: apply(b, a)


def _comparison(relation: str) -> Callable[[Any, Any], Any]:
    return lambda a, b: scalar.from_value(
        current().value(
            "arith.cmpf", [to_f32(a), to_f32(b)], ir.I1, predicate=_PREDICATES[relation]
        )
    )


@dataclass(eq=False)
class Real(Opaque):
    """A float that is known only at run time. `dtype` is the type that it was read as."""

    value: ir.Value
    dtype: DataType = DataType.FP32

    __array_ufunc__ = None  # NumPy's scalars leave mixed arithmetic to us
    __add__, __radd__ = _arithmetic("addf")
    __sub__, __rsub__ = _arithmetic("subf")
    __mul__, __rmul__ = _arithmetic("mulf")
    __truediv__, __rtruediv__ = _arithmetic("divf")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("lt", "le", "gt", "ge"))
    __eq__, __ne__ = map(_comparison, ("eq", "ne"))

    def __neg__(self) -> "Real":
        return Real(current().value("arith.negf", [self.value], ir.F32))

    def __pos__(self) -> "Real":
        return self

    def __abs__(self) -> "Real":
        return max(self, -self)  # type: ignore[return-value]

    def __bool__(self) -> NoReturn:
        raise CompileError("this float is known only at run time; compare it with something")

    def __repr__(self) -> str:
        return "a run-time float"


Number: TypeAlias = float | SymbolicScalar | Real


def is_real(value: object) -> bool:
    return isinstance(value, Real) or (
        isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral)
    )


def is_number(value: object) -> bool:
    return isinstance(value, Real | SymbolicScalar | numbers.Real)


def is_run_time(value: object) -> bool:
    return isinstance(value, Real) or scalar.is_unknown(value)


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


def to_f32(number: Any) -> ir.Value:
    if isinstance(number, Real):
        return number.value
    if scalar.is_unknown(number):
        return current().value("arith.sitofp", [to_value(number, DataType.INT64)], ir.F32)
    if not is_number(number):
        raise CompileError(f"this wants a number, not {number!r}")
    return current().constant(float(number), ir.F32)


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


def from_value(value: ir.Value, dtype: DataType) -> "SymbolicScalar | Real":
    builder = current()
    if _computable(dtype) == ir.F32:
        return Real(value)
    if dtype in _FLOATS:
        return Real(builder.value("arith.extf", [value], ir.F32), dtype)
    cast = "arith.index_castui" if dtype.is_unsigned else "arith.index_cast"
    number = scalar.from_value(builder.value(cast, [value], ir.INDEX))
    return number != 0 if dtype is DataType.BOOL else number


def const(value: Number, dtype: DataType) -> Number:
    """The number as a value of this type."""
    if member(dtype, DataType).is_integer and not is_run_time(value):
        low = 0 if dtype.is_unsigned else -1 << dtype.bits - 1
        whole = int(value)  # type: ignore[arg-type]
        return bool(value) if dtype is DataType.BOOL else (whole - low) % (1 << dtype.bits) + low
    return from_value(to_value(value, dtype), dtype)


def _extreme(name: str, operands: Sequence[Any]) -> Number:
    if not any(map(is_run_time, operands)):
        return getattr(builtins, name)(operands)  # type: ignore[no-any-return]
    if not any(map(is_real, operands)):
        return integer(getattr(scalar.wrap(operands[0], name), name)(operands[1]), name)
    return Real(current().value(f"arith.{name}numf", [*map(to_f32, operands)], ir.F32))


def min(lhs: Number, rhs: Number) -> Number:
    """The smaller of two scalars."""
    return _extreme("min", (lhs, rhs))


def max(lhs: Number, rhs: Number) -> Number:
    """The larger of two scalars."""
    return _extreme("max", (lhs, rhs))


def bitwise(name: str, a: Int, b: Int) -> SymbolicScalar:
    operands = [scalar.to_index(a), scalar.to_index(b)]
    return scalar.from_value(current().value(f"arith.{_BITWISE[name]}", operands, ir.INDEX))


def operate(operation: Callable[..., Any], *operands: Any) -> object:
    """Python's meaning of an operator, except that run-time integers divide as in C."""
    if not any(map(is_run_time, operands)) or not all(map(is_number, operands)):
        return operation(*operands)
    name = operation.__name__.strip("_")
    name = name[1:] if name[0] == "i" and hasattr(operator, f"__{name[1:]}__") else name
    if name == "truediv" or any(map(is_real, operands)):
        return operation(*(Real(to_f32(operand)) for operand in operands))
    if name == "invert":
        return -operands[0] - 1
    if name in ("floordiv", "mod"):
        scalar.require(operands[1] != 0, "division by zero")
    logical = name in ("and", "or") and all(map(scalar.is_condition, operands))
    result = bitwise(name, *operands) if name in _BITWISE and not logical else operation(*operands)
    return scalar.simplify(result) if isinstance(result, SymbolicScalar) else result


class _Reals(merge.Plan):
    def widen(self, value: object) -> merge.Plan:
        return self if is_number(value) else merge.conflict("a float", value)

    def types(self) -> list[ir.Type]:
        return [ir.F32]

    def flatten(self, value: Any) -> list[ir.Value]:
        return [to_f32(value)]

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        return Real(next(values))


def plan_reals(one: object, other: object) -> merge.Plan | None:
    return _Reals() if is_number(one) and is_number(other) else None


merge.register(Real, lambda _: _Reals())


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
