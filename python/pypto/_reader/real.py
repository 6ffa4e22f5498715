"""Floats that are known only at run time."""

import builtins
import math
import numbers
import operator
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

from .._core import ir
from .._core.errors import CompileError, UnsupportedError
from .._core.objects import Opaque
from . import graph, scalar
from .scalar import Int, SymbolicScalar

_ARITHMETIC = {"add": "addf", "sub": "subf", "mul": "mulf", "truediv": "divf"}
_PREDICATES = {"eq": 1, "gt": 2, "ge": 3, "lt": 4, "le": 5, "ne": 13}  # arith.cmpf's
_OVERFLOWS = {  # the least magnitude that rounds beyond each type's largest
    "f32": (2 - 2.0**-24) * 2.0**127, "bf16": (2 - 2.0**-8) * 2.0**127, "f16": 65520.0,
    "f8E5M2": 61440.0, "f8E4M3FN": 464.0,
}  # fmt: skip
_ON_SIZES = {"truediv": scalar.toward_zero, "min": scalar.minimum, "max": scalar.maximum}


def _operators(name: str) -> tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]:
    """An operator and its reflection. They leave a tensor operand to the tensor."""

    def attempt(a: Any, b: Any) -> Any:
        return operate(name, a, b) if is_number(a) and is_number(b) else NotImplemented

    return attempt, lambda a, b: attempt(b, a)


@dataclass(frozen=True, eq=False)
class Real(Opaque):
    value: ir.Value
    # PyPTO's tensor programs write `(n + 3) / 4` for a size. Where Python would refuse a float, it
    # stands for this: the same expression with each division rounded toward zero.
    as_size: "Int | None" = None
    dtype: Any = None  # that it was read as, if that is not f32

    __array_ufunc__ = None  # NumPy's scalars leave mixed arithmetic to us
    __add__, __radd__ = _operators("add")
    __sub__, __rsub__ = _operators("sub")
    __mul__, __rmul__ = _operators("mul")
    __truediv__, __rtruediv__ = _operators("truediv")
    __floordiv__, __rfloordiv__ = _operators("floordiv")
    __mod__, __rmod__ = _operators("mod")
    __pow__, __rpow__ = _operators("pow")
    __lt__, __gt__ = _operators("lt")
    __le__, __ge__ = _operators("le")
    __eq__, __ne__ = _operators("eq")[0], _operators("ne")[0]
    min, max = _operators("min")[0], _operators("max")[0]

    def __neg__(self) -> "Real":
        size = None if self.as_size is None else -self.as_size
        return Real(graph.current().value("arith.negf", [self.value], self.value.type), size)

    def __pos__(self) -> "Real":
        return self

    def __abs__(self) -> Any:
        return operate("max", self, -self)

    def __trunc__(self) -> SymbolicScalar:
        builder = graph.current()
        wide = builder.value("arith.fptosi", [self.value], ir.I64)
        return scalar.from_value(builder.value("arith.index_cast", [wide], ir.INDEX))

    def __floor__(self) -> SymbolicScalar:
        whole = self.__trunc__()
        return whole - _compare("lt", self, whole)

    def __ceil__(self) -> SymbolicScalar:
        whole = self.__trunc__()
        return whole + _compare("gt", self, whole)

    def __round__(self) -> Int:
        below = self.__floor__()
        rest = self - below
        return scalar.select((rest > 0.5) | ((rest == 0.5) & (below % 2 == 1)), below + 1, below)

    def __bool__(self) -> NoReturn:
        raise CompileError("this float is known only at run time; compare it with something")

    def __repr__(self) -> str:
        return "a run-time float"


def is_real(value: object) -> bool:
    return isinstance(value, Real | numbers.Real) and not isinstance(value, numbers.Integral)


def is_number(value: object) -> bool:
    return isinstance(value, Real | SymbolicScalar | numbers.Real)


def is_unknown(value: object) -> bool:
    """Whether it is a number that is known only at run time."""
    return isinstance(value, Real) or scalar.is_unknown(value)


def to_value(number: Any, type: ir.Type | None = None) -> ir.Value:
    """Any number as a float: of the language's run-time floats, or of a type that is no wider."""
    builder = graph.current()
    type = type or builder.real_type
    if isinstance(number, Real):
        value = number.value
        return value if value.type == type else builder.value("arith.truncf", [value], type)
    if scalar.is_unknown(number):
        wide = builder.value("arith.index_cast", [scalar.to_index(number)], ir.I64)
        return builder.value("arith.sitofp", [wide], type)
    if not is_number(number):
        raise CompileError(f"this expects a number, not {number!r}")
    endless = abs(number) == sys.float_info.max  # as programs write an infinity
    return builder.constant(number * math.inf if endless else float(number), type)


def require_fits(number: Any, element: str, name: str) -> None:
    """That an element type, with this name, holds a number: an integer exactly, a float finitely.

    A float that goes to an integer type is its caller's business.
    """
    limit = _OVERFLOWS.get(element)
    if found := re.fullmatch(r"(u?)i(\d+)", element):
        bits = int(found[2])
        lowest = 0 if found[1] or bits == 1 else -1 << bits - 1
        if not is_real(number):
            scalar.require_within(number, (lowest, lowest + (1 << bits) - 1), name)
    elif limit is None:
        return
    elif scalar.is_unknown(number):
        scalar.require_within(number, (1 - int(limit), int(limit) - 1), name)
    elif isinstance(number, Real):
        if number.value.type.element != element and number.dtype is None:
            size = abs(Real(number.value))
            overflows = (size >= limit) & (size < math.inf)
            scalar.require(~overflows, f"a run-time float is too large for {name}")
    elif limit <= abs(scalar.settled(number)) < sys.float_info.max:
        raise CompileError(f"{number} does not fit in {name}, where it would be infinite")


def is_lost_in_f16(number: Any) -> bool:
    """Whether a constant becomes infinite as an f16, or too small to keep its digits."""
    size = 0 if is_unknown(number) else abs(scalar.settled(number))
    return bool(0 < size < 2.0**-14 or _OVERFLOWS["f16"] <= size < math.inf)


def _compare(name: str, a: Any, b: Any) -> SymbolicScalar:
    values, predicate = [to_value(a), to_value(b)], _PREDICATES[name]
    return scalar.from_value(
        graph.current().value("arith.cmpf", values, ir.I1, predicate=predicate)
    )


def _of_floats(name: str, a: Any, b: Any) -> ir.Value:
    builder = graph.current()
    if name == "floordiv":
        return to_value(Real(_of_floats("truediv", a, b)).__floor__())
    if name == "mod":
        return _of_floats("sub", a, Real(_of_floats("floordiv", a, b)) * b)
    op = _ARITHMETIC.get(name) or f"{name}imumf"
    return builder.value(f"arith.{op}", [to_value(a), to_value(b)], builder.real_type)


def operate(name: str, a: Any, b: Any) -> Any:
    """Applies min, max or the operator of that name to two numbers, as floats."""
    are_sizes = graph.current().quotients_are_sizes and all(map(scalar.is_integer, (a, b)))
    if not is_unknown(a) and not is_unknown(b) and not are_sizes:
        plain = getattr(operator, name, None) or getattr(builtins, name)
        return plain(scalar.settled(a), scalar.settled(b))
    if name == "pow" or (name in ("floordiv", "mod") and not are_sizes):
        sign = {"pow": "**", "floordiv": "//", "mod": "%"}[name]
        raise UnsupportedError(f"'{sign}' of a run-time number and a float is not supported")
    size = None
    if are_sizes:
        apply: Any = _ON_SIZES.get(name) or getattr(operator, name)
        size = apply(scalar.wrap(a), scalar.wrap(b))
    if name not in _PREDICATES:
        return Real(_of_floats(name, a, b), size)
    holds = _compare(name, a, b)
    if size is not None:
        message = "this comparison depends on whether `/` rounds; divide with `//`, or by a float"
        scalar.require(~(holds ^ size), message)
    return holds


def extreme(name: str, a: Any, b: Any) -> Any:
    """`name` is min or max."""
    if is_real(a) or is_real(b):
        return operate(name, a, b)
    return getattr(scalar.wrap(a, name), name)(b)


def convert(kind: type, number: Any) -> Any:
    """int(), float() or bool() of a run-time number."""
    if kind is float:
        return Real(to_value(number))
    if kind is bool:
        return Real(number.value) != 0 if isinstance(number, Real) else number != 0
    return number.__trunc__()
