"""Scalars. Every integer is held in 64 bits, and every float as f32."""

import builtins
import functools
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

from .._core import ir
from .._core.dtypes import DataType
from .._core.errors import CompileError, UnsupportedError
from .._reader import merge, scalar
from .._reader.scalar import Int, SymbolicScalar
from . import graph
from .types import AnyType, ScalarType

I64 = ir.Type("i64")
_ARITHMETIC = {"add": "addf", "sub": "subf", "mul": "mulf", "truediv": "divf", "neg": "negf"}
_ORDERED = {"eq": 1, "gt": 2, "ge": 3, "lt": 4, "le": 5, "ne": 13}  # arith.cmpf's predicates
_BITWISE = {"and": "andi", "or": "ori", "xor": "xori", "lshift": "shli", "rshift": "shrsi"}
_SHORT_FLOATS = {DataType.DT_FP16: np.float16, DataType.DT_BF16: ml_dtypes.bfloat16}


@dataclass(frozen=True, eq=False)
class Float(graph.Held):
    def __repr__(self) -> str:
        return "a run-time float"

    def __bool__(self) -> bool:
        raise CompileError("a run-time float is no condition; compare it with something")


@dataclass
class _Floats(merge.Plan):
    def widen(self, value: object) -> merge.Plan:
        return self if is_number(value) else merge.conflict("a float", value)

    def types(self) -> list[ir.Type]:
        return [ir.F32]

    def flatten(self, value: Any) -> list[ir.Value]:
        return [to_f32(value)]

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        return Float(next(values))


merge.register(Float, lambda _: _Floats())


def plan(one: object, other: object) -> merge.Plan | None:
    return _Floats() if is_number(one) and is_number(other) else None


def is_real(value: object) -> bool:
    return isinstance(value, float | np.floating | Float)


def is_number(value: object) -> bool:
    return is_real(value) or isinstance(value, int | np.integer | SymbolicScalar)


def to_f32(number: Any) -> ir.Value:
    builder = graph.current()
    if isinstance(number, Float):
        return number.value
    if not scalar.is_unknown(number):
        return builder.constant(number if is_real(number) else int(number), ir.F32)
    wide = builder.value("arith.index_cast", [scalar.to_index(number)], I64)
    return builder.value("arith.sitofp", [wide], ir.F32)


def to_value(number: Any) -> ir.Value:
    """An index or an f32."""
    return to_f32(number) if is_real(number) else scalar.to_index(number)


def from_value(value: ir.Value) -> Float | SymbolicScalar:
    return Float(value) if value.type == ir.F32 else scalar.from_value(value)


def operate(name: str, operation: Callable[..., Any], operands: tuple[Any, ...]) -> object:
    """Applies an operator to numbers, of which some are known only at run time."""
    builder = graph.current()
    if name == "truediv" or any(map(is_real, operands)):
        values = [to_f32(operand) for operand in operands]
        if name in _ORDERED:
            return scalar.from_value(
                builder.value("arith.cmpf", values, ir.I1, predicate=_ORDERED[name])
            )
        if name not in _ARITHMETIC:
            raise UnsupportedError(f"'{name}' of a run-time float is not supported")
        return Float(builder.value(f"arith.{_ARITHMETIC[name]}", values, ir.F32))
    conditions = all(map(scalar.is_condition, operands))
    if name == "invert" and not conditions:
        return -1 - operands[0]
    if name in _BITWISE and not (conditions and name in ("and", "or")):
        values = [scalar.to_index(operand) for operand in operands]
        return scalar.from_value(builder.value(f"arith.{_BITWISE[name]}", values, ir.INDEX))
    result = operation(*operands)
    return scalar.simplify(result) if isinstance(result, SymbolicScalar) else result


def extreme(name: str, a: Any, b: Any) -> Any:
    """`name` is min or max."""
    if not is_real(a) and not is_real(b):
        return scalar.minimum(a, b) if name == "min" else scalar.maximum(a, b)
    if not merge.is_run_time(a) and not merge.is_run_time(b):
        return getattr(builtins, name)(a, b)
    return Float(graph.current().value(f"arith.{name}imumf", [to_f32(a), to_f32(b)], ir.F32))


def clamp(number: Int, most: Int) -> Int:
    return scalar.minimum(scalar.maximum(number, 0), most)


def product(numbers: Any) -> Int:
    return scalar.simplify(functools.reduce(operator.mul, numbers, 1))


def every(conditions: Any) -> Int:
    return scalar.simplify(
        functools.reduce(operator.and_, map(scalar.wrap, conditions), scalar.wrap(1))
    )


def _to_float(number: Any, dtype: DataType) -> float | Float:
    if not merge.is_run_time(number):
        return float(_SHORT_FLOATS.get(dtype, float)(number))
    builder, value = graph.current(), to_f32(number)
    if dtype in _SHORT_FLOATS:
        short = builder.value("arith.truncf", [value], ir.Type(dtype.element))
        value = builder.value("arith.extf", [short], ir.F32)
    return Float(value)


def cast(number: Any, dtype: AnyType) -> Any:
    """A float becomes an integer by truncation, and an integer wraps."""
    if not is_number(number) or dtype is ScalarType.TASK_ID:
        raise CompileError(f"cannot cast {number!r} to {dtype}")
    builder = graph.current()
    if isinstance(dtype, DataType) and dtype.is_float:
        return _to_float(number, dtype)
    if dtype is DataType.DT_BOOL:
        return (
            operate("ne", operator.ne, (number, 0)) if merge.is_run_time(number) else bool(number)
        )
    if isinstance(number, Float):
        wide = builder.value("arith.fptosi", [number.value], I64)
        number = scalar.from_value(builder.value("arith.index_cast", [wide], ir.INDEX))
    elif not scalar.is_unknown(number):
        number = int(number)
    if not isinstance(dtype, DataType) or dtype.bits == 64:
        return number
    low = dtype.limits()[0]
    if isinstance(number, int):
        return (number - low) % (1 << dtype.bits) + low
    narrow = builder.value("arith.index_cast", [scalar.to_index(number)], ir.Type(f"i{dtype.bits}"))
    widen = "arith.index_cast" if low else "arith.index_castui"
    return scalar.from_value(builder.value(widen, [narrow], ir.INDEX))


def const(value: float, dtype: AnyType) -> Any:
    """A number of a given type."""
    return cast(value, dtype)
