"""Integers that are known only at run time.

Each carries its IR value and a polynomial over the unknowns that it was made from. The polynomial
shows when they cancel, as in the length of `x[i * t : (i + 1) * t]`.
"""

import builtins
import collections
import operator
from collections.abc import Callable, Hashable
from typing import Any, SupportsIndex, TypeAlias

from .._core import ir
from .._core.errors import CompileError, UnsupportedError, UnsupportedNameError
from .._core.objects import Opaque
from . import graph

Int: TypeAlias = "int | SymbolicScalar"
_Terms: TypeAlias = frozenset[tuple[tuple[int, ...], int]]  # (unknowns multiplied, coefficient)

_MOST_TERMS = 32  # beyond which a polynomial becomes one unknown
_PREDICATES = {"eq": 0, "ne": 1, "lt": 2, "le": 3, "gt": 4, "ge": 5}  # arith.cmpi's, signed


_Operator: TypeAlias = Callable[["SymbolicScalar", Any], "SymbolicScalar"]


def _operators(apply: _Operator) -> tuple[_Operator, _Operator]:
    """An operator and its reflection. They leave a tensor operand to the tensor."""

    def attempt(a: Any, b: Any) -> Any:
        if isinstance(a, float) or isinstance(b, float):
            raise UnsupportedError(
                "arithmetic between a run-time integer and a float is not supported; "
                "apply each to the tensor in turn"
            )
        integers = hasattr(type(a), "__index__") and hasattr(type(b), "__index__")
        return apply(wrap(a), wrap(b)) if integers else NotImplemented

    return attempt, lambda a, b: attempt(b, a)


class SymbolicScalar(Opaque):
    """A dynamic size, a loop's index, or what is computed from them, conditions included."""

    __array_ufunc__ = None  # NumPy's scalars leave mixed arithmetic to us

    def __init__(self, value: SupportsIndex | str, named: SupportsIndex | None = None) -> None:
        """From an integer of either kind, which a name may precede."""
        name, given = (value, named) if isinstance(value, str) else (None, value)
        if given is None:
            raise UnsupportedError(f"SymbolicScalar('{name}') without a value is not supported")
        number = 0 if isinstance(given, SymbolicScalar) else operator.index(given)
        self._terms: _Terms = frozenset({((), number)} if number else ())
        self._value: ir.Value | None = None  # None when it is concrete
        self._name = name
        if isinstance(given, SymbolicScalar):
            self._terms, self._value = given._terms, given._value

    def is_symbol(self) -> bool:
        return [(len(unknowns), factor) for unknowns, factor in self._terms] == [(1, 1)]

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
                "(for a run-time number of trips, use pypto.loop)"
            )
        return sum(coefficient for _, coefficient in self._terms)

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
        return _extreme("arith.minsi", builtins.min, self, wrap(other))

    def max(self, other: Int) -> "SymbolicScalar":
        return _extreme("arith.maxsi", builtins.max, self, wrap(other))

    def __pos__(self) -> "SymbolicScalar":
        return self

    def __neg__(self) -> "SymbolicScalar":
        return _subtract(wrap(0), self)

    def __abs__(self) -> "SymbolicScalar":
        return self.max(-self)

    def __invert__(self) -> "SymbolicScalar":
        return _compare("eq", self, wrap(0))

    __add__, __radd__ = _operators(lambda a, b: _add(a, b))
    __sub__, __rsub__ = _operators(lambda a, b: _subtract(a, b))
    __mul__, __rmul__ = _operators(lambda a, b: _multiply(a, b))
    __floordiv__, __rfloordiv__ = _operators(lambda a, b: _divide(a, b))
    __truediv__, __rtruediv__ = _operators(lambda a, b: _divide(a, b))
    __mod__, __rmod__ = _operators(lambda a, b: _remainder(a, b))
    __and__, __rand__ = _operators(lambda a, b: _logical("arith.andi", False, a, b))
    __or__, __ror__ = _operators(lambda a, b: _logical("arith.ori", True, a, b))
    __lt__, __gt__ = _operators(lambda a, b: _compare("lt", a, b))
    __le__, __ge__ = _operators(lambda a, b: _compare("le", a, b))
    __eq__ = _operators(lambda a, b: _compare("eq", a, b))[0]  # type: ignore[assignment]
    __ne__ = _operators(lambda a, b: _compare("ne", a, b))[0]  # type: ignore[assignment]


def from_value(value: ir.Value, meaning: Hashable = None) -> SymbolicScalar:
    """A new unknown, of type index or i1; or the same one as all others of that meaning."""
    unknown = graph.current().unknown(value if meaning is None else meaning)
    return _make(frozenset({((unknown,), 1)}), value)


def _make(terms: _Terms, value: ir.Value) -> SymbolicScalar:
    result = SymbolicScalar(0)
    result._terms, result._value = terms, value
    return result


def wrap(number: object, what: str = "arithmetic on run-time integers") -> SymbolicScalar:
    if isinstance(number, SymbolicScalar):
        return number
    if not hasattr(number, "__index__"):  # much sooner than asking the protocol
        raise CompileError(f"{what} wants an integer, not {number!r}")
    return SymbolicScalar(number)


def simplify(number: object, what: str = "this") -> Int:
    """A Python integer if the number is known now."""
    scalar = wrap(number, what)
    return scalar.concrete() if scalar.is_concrete() else scalar


def is_unknown(value: object) -> bool:
    return isinstance(value, SymbolicScalar) and not value.is_concrete()


def is_condition(value: object) -> bool:
    if isinstance(value, SymbolicScalar):
        return value._value is not None and value._value.type == ir.I1
    return isinstance(value, bool)


def provably_equal(a: Int, b: Int) -> bool:
    return wrap(a)._terms == wrap(b)._terms


def quotient(a: Int, b: Int) -> Int:
    """a // b, which is a constant when `a` is provably a multiple of `b`."""
    if is_unknown(b):
        unknowns, factor = min(wrap(b)._terms)
        times = dict(wrap(a)._terms).get(unknowns, 0) // factor
        if wrap(a)._terms == _collect([(u, f * times) for u, f in wrap(b)._terms]):
            return times
    return simplify(wrap(a) // b)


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


def _polynomial(op: str, a: SymbolicScalar, b: SymbolicScalar, terms: _Terms) -> SymbolicScalar:
    if not any(unknowns for unknowns, _ in terms):
        return SymbolicScalar(sum(coefficient for _, coefficient in terms))
    for operand in (a, b):
        if terms == operand._terms and not is_condition(operand):
            return operand
    if len(terms) > _MOST_TERMS or any(len(unknowns) > _MOST_TERMS for unknowns, _ in terms):
        return _opaque(op, a, b)
    return _make(terms, graph.current().value(op, [to_index(a), to_index(b)], ir.INDEX))


def _opaque(op: str, a: SymbolicScalar, b: SymbolicScalar) -> SymbolicScalar:
    value = graph.current().value(op, [to_index(a), to_index(b)], ir.INDEX)
    return from_value(value, (op, a._terms, b._terms))


def _collect(terms: list[tuple[tuple[int, ...], int]]) -> _Terms:
    sums: collections.Counter[tuple[int, ...]] = collections.Counter()
    for unknowns, coefficient in terms:
        sums[unknowns] += coefficient
    return frozenset(term for term in sums.items() if term[1])


def _difference(a: SymbolicScalar, b: SymbolicScalar) -> _Terms:
    return _collect([*a._terms, *((unknowns, -factor) for unknowns, factor in b._terms)])


def _known_difference(a: SymbolicScalar, b: SymbolicScalar) -> int | None:
    terms = _difference(a, b)
    return None if any(unknowns for unknowns, _ in terms) else sum(factor for _, factor in terms)


def _add(a: SymbolicScalar, b: SymbolicScalar) -> SymbolicScalar:
    return _polynomial("arith.addi", a, b, _collect([*a._terms, *b._terms]))


def _subtract(a: SymbolicScalar, b: SymbolicScalar) -> SymbolicScalar:
    return _polynomial("arith.subi", a, b, _difference(a, b))


def _multiply(a: SymbolicScalar, b: SymbolicScalar) -> SymbolicScalar:
    products = [(tuple(sorted(u + v)), c * d) for u, c in a._terms for v, d in b._terms]
    return _polynomial("arith.muli", a, b, _collect(products))


def _divide(a: SymbolicScalar, b: SymbolicScalar) -> SymbolicScalar:
    """Rounds toward zero, as C++ does."""
    if not b._terms:
        raise CompileError("division by zero")
    if a.is_concrete() and b.is_concrete():
        size = abs(int(a)) // abs(int(b))
        return SymbolicScalar(size if (int(a) < 0) == (int(b) < 0) else -size)
    if b.is_concrete() and all(factor % int(b) == 0 for _, factor in a._terms):
        terms = frozenset((unknowns, factor // int(b)) for unknowns, factor in a._terms)
        return _polynomial("arith.divsi", a, b, terms)
    return _opaque("arith.divsi", a, b)


def _remainder(a: SymbolicScalar, b: SymbolicScalar) -> SymbolicScalar:
    if not b._terms or (a.is_concrete() and b.is_concrete()):
        return _subtract(a, _multiply(_divide(a, b), b))
    return _opaque("arith.remsi", a, b)


def _extreme(
    op: str, choose: Callable[[int, int], int], a: SymbolicScalar, b: SymbolicScalar
) -> SymbolicScalar:
    difference = _known_difference(a, b)
    if difference is None:
        return _opaque(op, a, b)
    return a if choose(difference, 0) == difference else b


def _compare(relation: str, a: SymbolicScalar, b: SymbolicScalar) -> SymbolicScalar:
    difference = _known_difference(a, b)
    if difference is not None:
        return SymbolicScalar(getattr(operator, relation)(difference, 0))
    operands = [to_index(a), to_index(b)]
    value = graph.current().value("arith.cmpi", operands, ir.I1, predicate=_PREDICATES[relation])
    return from_value(value)


def _logical(op: str, decisive: bool, a: SymbolicScalar, b: SymbolicScalar) -> SymbolicScalar:
    for known, other in ((a, b), (b, a)):
        if known.is_concrete() and bool(known) == decisive:
            return SymbolicScalar(decisive)
        if known.is_concrete():
            return other if is_condition(other) else other != 0
    return from_value(graph.current().value(op, [to_condition(a), to_condition(b)], ir.I1))


def minimum(a: Int, b: Int) -> Int:
    """The smaller of two integers, either of which may be known only at run time."""
    return simplify(wrap(a, "min").min(b))


def maximum(a: Int, b: Int) -> Int:
    """The larger of two integers, either of which may be known only at run time."""
    return simplify(wrap(a, "max").max(b))


def ceildiv(a: Int, b: Int) -> Int:
    """The number of blocks of `b` that cover `a`."""
    return (a + b - 1) // b
