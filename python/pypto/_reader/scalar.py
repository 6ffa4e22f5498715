"""Integers that are known only at run time.

Each carries its IR value. The compiler says when unknowns cancel, as in the length of
`x[i * t : (i + 1) * t]`. Every operator has Python's meaning, within 64 bits, except that `~` of a
condition is its opposite.
"""

import math
import numbers
import operator
from collections.abc import Callable
from typing import Any, SupportsIndex, TypeAlias

from .._core import ir
from .._core.errors import CompileError, UnsupportedError, UnsupportedNameError
from .._core.objects import Opaque
from . import graph

Int: TypeAlias = "int | SymbolicScalar"

_PREDICATES = {"eq": 0, "ne": 1, "lt": 2, "le": 3, "gt": 4, "ge": 5}  # arith.cmpi's, signed


_Operator: TypeAlias = Callable[["SymbolicScalar", Any], "SymbolicScalar"]


def _operators(apply: _Operator, name: str = "") -> tuple[_Operator, _Operator]:
    """An operator and its reflection. With a float, the one so named is that of run-time floats.

    They leave a tensor operand to the tensor.
    """

    def attempt(a: Any, b: Any) -> Any:
        if hasattr(type(a), "__index__") and hasattr(type(b), "__index__"):
            return apply(wrap(a), wrap(b))
        if not name or not any(isinstance(x, numbers.Real) for x in (a, b)):
            return NotImplemented
        return _in_floats(name, a, b)

    return attempt, lambda a, b: attempt(b, a)


def _in_floats(name: str, a: Any, b: Any) -> Any:
    from . import real  # which builds on this module

    return real.operate(name, a, b)


class SymbolicScalar(Opaque):
    """A dynamic size, a loop's index, or what is computed from them, conditions included."""

    __array_ufunc__ = None  # NumPy's scalars leave mixed arithmetic to us

    def __init__(self, value: SupportsIndex | str, named: SupportsIndex | None = None) -> None:
        """From an integer of either kind, which a name may precede."""
        name, given = (value, named) if isinstance(value, str) else (None, value)
        if given is None:
            raise UnsupportedError(f"SymbolicScalar('{name}') without a value is not supported")
        self._name = name
        self._number = 0 if isinstance(given, SymbolicScalar) else operator.index(given)
        self._value: ir.Value | None = None  # None when it is concrete
        self._is_truth = isinstance(given, bool)  # it is a condition
        self._is_symbol = False  # it is an unknown, and no sum or product
        if isinstance(given, SymbolicScalar):
            vars(self).update(vars(given), _name=name)

    def is_symbol(self) -> bool:
        return self._is_symbol

    def is_expression(self) -> bool:
        return not self.is_concrete() and not self.is_symbol()

    def as_variable(self) -> None:
        """Changes nothing: a run-time integer is computed once, where it is written."""

    def is_concrete(self) -> bool:
        return self._value is None

    is_immediate = is_concrete

    def concrete(self) -> int:
        if self._value is not None:
            raise CompileError(
                f"{self!r} is known only at run time, but a constant is needed here "
                "(for a run-time number of iterations, use pypto.loop)"
            )
        return self._number

    __index__ = __int__ = concrete

    def __bool__(self) -> bool:
        return bool(self.concrete())

    def __hash__(self) -> int:
        return hash(self.concrete())  # an unknown would quietly miss in a dict

    def __repr__(self) -> str:
        if self._value is None:
            return str(self.concrete())
        return f"SymbolicScalar({self._name or '...'})"

    def __getattr__(self, name: str) -> Any:
        raise UnsupportedNameError(f"SymbolicScalar.{name} is not supported")

    def min(self, other: Int) -> "SymbolicScalar":
        return _extreme("minsi", self, wrap(other))

    def max(self, other: Int) -> "SymbolicScalar":
        return _extreme("maxsi", self, wrap(other))

    def __pos__(self) -> "SymbolicScalar":
        return self + 0

    __ceil__ = __floor__ = __trunc__ = __round__ = __pos__

    def __neg__(self) -> "SymbolicScalar":
        return 0 - self

    def __abs__(self) -> "SymbolicScalar":
        return +self if is_natural(self) else self.max(-self)

    def __invert__(self) -> "SymbolicScalar":
        return self == 0 if self._is_truth else -1 - self

    def __divmod__(self, other: Int) -> "tuple[SymbolicScalar, SymbolicScalar]":
        return self // other, self % other

    def __rdivmod__(self, other: Int) -> "tuple[SymbolicScalar, SymbolicScalar]":
        return other // self, other % self

    __add__, __radd__ = _operators(lambda a, b: _arithmetic("add", a, b), "add")
    __sub__, __rsub__ = _operators(lambda a, b: _arithmetic("sub", a, b), "sub")
    __mul__, __rmul__ = _operators(lambda a, b: _arithmetic("mul", a, b), "mul")
    __floordiv__, __rfloordiv__ = _operators(lambda a, b: _divide(a, b), "floordiv")
    __truediv__, __rtruediv__ = _operators(lambda a, b: _ratio(a, b), "truediv")
    __mod__, __rmod__ = _operators(lambda a, b: _remainder(a, b), "mod")
    __pow__, __rpow__ = _operators(lambda a, b: _power(a, b), "pow")
    __and__, __rand__ = _operators(lambda a, b: _bitwise("and", a, b))
    __or__, __ror__ = _operators(lambda a, b: _bitwise("or", a, b))
    __xor__, __rxor__ = _operators(lambda a, b: _bitwise("xor", a, b))
    __lshift__, __rlshift__ = _operators(lambda a, b: _shift_left(a, b))
    __rshift__, __rrshift__ = _operators(lambda a, b: _shift_right(a, b))
    __lt__, __gt__ = _operators(lambda a, b: _compare("lt", a, b), "lt")
    __le__, __ge__ = _operators(lambda a, b: _compare("le", a, b), "le")
    __eq__ = _operators(lambda a, b: _compare("eq", a, b), "eq")[0]  # type: ignore[assignment]
    __ne__ = _operators(lambda a, b: _compare("ne", a, b), "ne")[0]  # type: ignore[assignment]


def from_value(value: ir.Value, natural: bool = False) -> SymbolicScalar:
    """An unknown of type index or i1. `natural` tells the compiler that it is never negative."""
    if natural:
        graph.current().assume_natural(value)
    result = SymbolicScalar(0)
    result._value, result._is_truth, result._is_symbol = value, value.type == ir.I1, True
    return result


def is_integer(number: object) -> bool:
    """Whether it can be a size or an index."""
    return hasattr(type(number), "__index__") or getattr(number, "as_size", None) is not None


def wrap(number: Any, what: str = "arithmetic on run-time integers") -> SymbolicScalar:
    if isinstance(number, SymbolicScalar):
        return number
    if not is_integer(number):
        raise CompileError(f"{what} expects an integer, not {number!r}")
    return SymbolicScalar(getattr(number, "as_size", number))


def simplify(number: object, what: str = "this") -> Int:
    """A Python integer if the number is known now."""
    scalar = wrap(number, what)
    return scalar.concrete() if scalar.is_concrete() else scalar


def is_unknown(value: object) -> bool:
    return isinstance(value, SymbolicScalar) and not value.is_concrete()


def settled(value: Any) -> Any:
    """A Python integer or bool for an integer or a condition that is known now."""
    if not isinstance(value, SymbolicScalar) or not value.is_concrete():
        return value
    return bool(value) if value._is_truth else int(value)


def is_condition(value: object) -> bool:
    return value._is_truth if isinstance(value, SymbolicScalar) else isinstance(value, bool)


def is_natural(number: Int) -> bool:
    """Whether it is known not to be negative."""
    x = wrap(number)
    return x._number >= 0 if x._value is None else graph.current().relate(x._value).natural


def _difference(a: SymbolicScalar, b: SymbolicScalar) -> int | None:
    if a._value is None or b._value is None:
        return a._number - b._number if a._value is b._value else None
    return graph.current().relate(a._value, b._value).difference


def provably_equal(a: Int, b: Int) -> bool:
    return _difference(wrap(a), wrap(b)) == 0


def quotient(a: Int, b: Int) -> Int:
    """a // b, which is a constant when `a` is provably a multiple of `b`."""
    ratio = graph.current().relate(to_index(a), to_index(b)).ratio if is_unknown(b) else None
    return simplify(wrap(a) // b) if ratio is None else ratio


def set_name(scalar: SymbolicScalar, name: str) -> None:
    if scalar._value is not None:
        scalar._name = scalar._name or name
        graph.current().name(scalar._value, name)


def to_index(number: Int) -> ir.Value:
    scalar, builder = wrap(number), graph.current()
    if scalar._value is None:
        return builder.constant(scalar.concrete(), ir.INDEX)
    if scalar._value.type == ir.I1:
        return builder.value("arith.select", [scalar._value, to_index(1), to_index(0)], ir.INDEX)
    return scalar._value


def to_condition(number: Int) -> ir.Value:
    scalar = wrap(number)
    if scalar._value is None:
        return graph.current().constant(-bool(scalar), ir.I1)
    return scalar._value if scalar._value.type == ir.I1 else to_condition(scalar != 0)


def require(condition: Int, message: str, *shown: Int) -> None:
    """An error now if the condition fails and all to show is known, or else a run-time check."""
    if not is_unknown(condition) and condition:
        return
    if any(map(is_unknown, (condition, *shown))):
        graph.current().require(to_condition(condition), message, [to_index(n) for n in shown])
    else:
        raise CompileError(message.format(*shown))


def select(condition: Int, yes: Int, no: Int) -> Int:
    """`yes if condition else no`, without a branch."""
    if not is_unknown(condition) or provably_equal(yes, no):
        return simplify(yes if is_unknown(condition) or condition else no)
    operands = [to_condition(condition), to_index(yes), to_index(no)]
    return from_value(graph.current().value("arith.select", operands, ir.INDEX))


def require_within(number: Int, limits: tuple[int, int], what: str) -> None:
    """That an integer is not about to be narrowed. `limits` are the lowest and the highest."""
    lowest, highest = limits
    fits = wrap(True)
    if not is_unknown(number) or lowest > -1 << 63:
        fits &= wrap(number) >= lowest
    if not is_unknown(number) or highest < (1 << 63) - 1:
        fits &= wrap(number) <= highest
    require(fits, f"{{}} does not fit in {what}", number)


def _build(op: str, a: SymbolicScalar, b: SymbolicScalar) -> SymbolicScalar:
    """An op of arith; or else the constant or the operand that it is found to equal."""
    builder = graph.current()
    value = builder.value(f"arith.{op}", [to_index(a), to_index(b)], ir.INDEX)
    if (number := builder.relate(value).difference) is not None:
        return SymbolicScalar(number)
    result = from_value(value)
    result._is_symbol = op not in ("addi", "subi", "muli")
    return next((x for x in (a, b) if not x._is_truth and provably_equal(x, result)), result)


def _arithmetic(name: str, a: SymbolicScalar, b: SymbolicScalar) -> SymbolicScalar:
    if a.is_concrete() and b.is_concrete():
        return SymbolicScalar(getattr(operator, name)(int(a), int(b)))
    return _build(f"{name}i", a, b)


def _check_divisor(divisor: SymbolicScalar) -> None:
    if provably_equal(divisor, 0):
        raise CompileError("division by zero")
    if not divisor.is_concrete():
        graph.current().guard_divisor(divisor)


def _divide(a: SymbolicScalar, b: SymbolicScalar) -> SymbolicScalar:
    _check_divisor(b)
    if a.is_concrete() and b.is_concrete():
        return SymbolicScalar(int(a) // int(b))
    return _build("divsi" if is_natural(a) and is_natural(b) else "floordivsi", a, b)


def _remainder(a: SymbolicScalar, b: SymbolicScalar) -> SymbolicScalar:
    """It has the divisor's sign."""
    _check_divisor(b)
    if a.is_concrete() and b.is_concrete():
        return SymbolicScalar(int(a) % int(b))
    rest = _build("remsi", a, b)
    if is_natural(a) and is_natural(b):
        return rest
    opposed = rest < 0 if is_natural(b) else (rest != 0) & ((rest < 0) ^ (b < 0))
    result = wrap(select(opposed, rest + b, rest))
    return from_value(result._value, is_natural(b)) if result._value else result


def toward_zero(a: Int, b: Int) -> Int:
    """a / b, as C++ divides integers."""
    x, y = wrap(a), wrap(b)
    if x.is_concrete() and y.is_concrete():
        return int(abs(x) // abs(y)) * (1 if (x < 0) == (y < 0) else -1)
    _check_divisor(y)
    return simplify(_build("divsi", x, y))


def _ratio(a: SymbolicScalar, b: SymbolicScalar) -> Any:
    if not graph.in_kernel():  # a size, since there are no floats outside a kernel
        return wrap(toward_zero(a, b))
    require(b != 0, "division by zero")
    return _in_floats("truediv", a, b)


def _power(a: SymbolicScalar, b: SymbolicScalar) -> SymbolicScalar:
    if b.is_concrete() and 0 <= int(b) < 64:
        return math.prod([a] * int(b), start=wrap(1))
    if a.is_concrete() and int(a) > 1 and int(a).bit_count() == 1:
        return 1 << b * (int(a).bit_length() - 1)
    raise UnsupportedError(
        "'**' of run-time integers expects a constant exponent from 0 to 63, or a power of two as "
        "its base"
    )


def _bitwise(name: str, a: SymbolicScalar, b: SymbolicScalar) -> SymbolicScalar:
    if a.is_concrete() and b.is_concrete():
        return SymbolicScalar(getattr(operator, f"__{name}__")(settled(a), settled(b)))
    if not (a._is_truth and b._is_truth):
        return _build(f"{name}i", a, b)
    for known, other in ((a, b), (b, a)):
        if known.is_concrete() and name == "xor":
            return ~other if known else other
        if known.is_concrete():
            return known if bool(known) == (name == "or") else other
    operands = [to_condition(a), to_condition(b)]
    return from_value(graph.current().value(f"arith.{name}i", operands, ir.I1))


def _shift_right(a: SymbolicScalar, b: SymbolicScalar) -> SymbolicScalar:
    require(b >= 0, "cannot shift by {} places", b)
    if a.is_concrete() and b.is_concrete():
        return SymbolicScalar(int(a) >> int(b))
    return _build("shrsi", a, b.min(63))


def _shift_left(a: SymbolicScalar, b: SymbolicScalar) -> SymbolicScalar:
    require(b >= 0, "cannot shift by {} places", b)
    if a.is_concrete() and b.is_concrete():
        return SymbolicScalar(int(a) << int(b))
    shifted = from_value(to_index(_build("shli", a, b.min(63))), is_natural(a))
    fits = (shifted >> b == a) & ((b < 64) | (a == 0))
    require(fits, "{} << {} does not fit in 64 bits", a, b)
    return shifted


def _extreme(op: str, a: SymbolicScalar, b: SymbolicScalar) -> SymbolicScalar:
    if (difference := _difference(a, b)) is None:
        return _build(op, a, b)
    return a if difference == 0 or (difference < 0) == (op == "minsi") else b


def _compare(relation: str, a: SymbolicScalar, b: SymbolicScalar) -> SymbolicScalar:
    difference = _difference(a, b)
    if difference is not None:
        return SymbolicScalar(getattr(operator, relation)(difference, 0))
    if relation in ("lt", "le"):  # such as 0 <= i, or i < 0
        low, high = (a, b) if relation == "le" else (b, a)
        if low.is_concrete() and int(low) <= 0 and is_natural(high):
            return SymbolicScalar(relation == "le")
    operands = [to_index(a), to_index(b)]
    value = graph.current().value("arith.cmpi", operands, ir.I1, predicate=_PREDICATES[relation])
    return from_value(value)


def minimum(a: Int, b: Int) -> Int:
    """The smaller of two integers, either of which may be known only at run time."""
    return simplify(wrap(a, "min").min(b))


def maximum(a: Int, b: Int) -> Int:
    """The larger of two integers, either of which may be known only at run time."""
    return simplify(wrap(a, "max").max(b))


def ceildiv(a: Int, b: Int) -> Int:
    """The number of blocks of `b` that cover `a`."""
    return (a + b - 1) // b if is_natural(b) else -(-a // b)
