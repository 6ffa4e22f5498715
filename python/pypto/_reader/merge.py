"""Plans for passing Python objects through a run-time loop or branch, as lists of IR values.

A plan starts as `Same(first)` and is widened by every other object that the variable may hold.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NoReturn

from .._core import ir
from .._core.errors import CompileError, Location
from .._core.objects import Opaque, freeze
from . import graph, real, scalar
from .real import Real
from .scalar import SymbolicScalar


@dataclass(frozen=True, eq=False)
class Lost(Opaque):
    """Stands for what could not be carried through a run-time loop or branch. Using it fails."""

    reason: str
    location: Location

    def fail(self, what: str) -> NoReturn:
        error = CompileError(f"{what} cannot be used here: {self.reason}")
        error.related.append((self.location, "that happens here"))
        raise error

    def __repr__(self) -> str:
        return f"<unusable: {self.reason}>"


# What a variable holds on a path that has jumped past all its uses. It merges with anything.
ABSENT = Lost("it is not assigned on this path", Location("", 0))


class Plan:
    def widen(self, value: object) -> "Plan":
        """This very plan if it can pass the value, or else one that can."""
        return self

    def exported(self) -> "Plan":
        """A plan that also passes the run-time parts that all its values have in common."""
        return self

    def types(self) -> list[ir.Type]:
        return []

    def flatten(self, value: Any) -> list[ir.Value]:
        return []

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        raise NotImplementedError


@dataclass
class Same(Plan):
    """One object, whichever way control flows."""

    value: object

    def widen(self, value: object) -> Plan:
        if value is self.value or (_is_plain(value) and freeze(value) == freeze(self.value)):
            return self
        if self.value is ABSENT or value is ABSENT:
            present = value if self.value is ABSENT else self.value
            return _Optional(Same(present).exported())
        return _general(self.value).widen(value)

    def exported(self) -> Plan:
        varies = is_run_time(self.value) or isinstance(self.value, list | tuple)
        return _general(self.value).exported() if varies else self

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        return self.value


@dataclass
class Impossible(Plan):
    lost: Lost

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        return self.lost


@dataclass
class _Optional(Plan):
    """A value, or else ABSENT."""

    present: Plan

    def widen(self, value: object) -> Plan:
        wider = self.present if value is ABSENT else self.present.widen(value)
        return self if wider is self.present else _Optional(wider)

    def types(self) -> list[ir.Type]:
        return self.present.types()

    def flatten(self, value: Any) -> list[ir.Value]:
        if value is ABSENT:
            return [*map(graph.current().placeholder, self.types())]
        return self.present.flatten(value)

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        return self.present.rebuild(values)


@dataclass
class _Constant(Plan):
    """Of a kind that cannot vary at run time."""

    value: object

    def widen(self, value: object) -> Plan:
        return _plan_unlike(self.value, value) or conflict(self.value, value)


@dataclass
class _Integer(Plan):
    is_condition: bool

    def widen(self, value: object) -> Plan:
        if not _is_integer(value):
            return _plan_unlike(0, value) or conflict("an integer", value)
        return _Integer(False) if self.is_condition and not scalar.is_condition(value) else self

    def types(self) -> list[ir.Type]:
        return [ir.I1 if self.is_condition else ir.INDEX]

    def flatten(self, value: Any) -> list[ir.Value]:
        return [scalar.to_condition(value) if self.is_condition else scalar.to_index(value)]

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        return scalar.from_value(next(values))


@dataclass
class _Reals(Plan):
    are_sizes: bool  # each may also stand for an integer

    def widen(self, value: object) -> Plan:
        if not real.is_number(value):
            return conflict("a float", value)
        return _Reals(False) if self.are_sizes and not scalar.is_integer(value) else self

    def types(self) -> list[ir.Type]:
        return [graph.current().real_type, *[ir.INDEX] * self.are_sizes]

    def flatten(self, value: Any) -> list[ir.Value]:
        return [real.to_value(value), *([scalar.to_index(value)] if self.are_sizes else [])]

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        return Real(next(values), scalar.from_value(next(values)) if self.are_sizes else None)


def _plan_unlike(constant: object, other: object) -> Plan | None:
    if real.is_number(constant) and real.is_number(other):
        return _Reals(scalar.is_integer(constant) and scalar.is_integer(other))
    return graph.current().plan_constants(constant, other)


@dataclass
class _Sequence(Plan):
    kind: Any
    items: list[Plan] = field(default_factory=list)

    def widen(self, value: Any) -> Plan:
        if type(value) is not self.kind or len(value) != len(self.items):
            return conflict(f"a {self.kind.__name__} of {len(self.items)}", value)
        items = [plan.widen(item) for plan, item in zip(self.items, value, strict=True)]
        unchanged = all(new is old for new, old in zip(items, self.items, strict=True))
        return self if unchanged else _Sequence(self.kind, items)

    def exported(self) -> Plan:
        return _Sequence(self.kind, [plan.exported() for plan in self.items])

    def types(self) -> list[ir.Type]:
        return [type for plan in self.items for type in plan.types()]

    def flatten(self, value: Any) -> list[ir.Value]:
        return [v for plan, item in zip(self.items, value, strict=True) for v in plan.flatten(item)]

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        items = [plan.rebuild(values) for plan in self.items]
        return getattr(self.kind, "_make", self.kind)(items)  # a named tuple has _make


_KINDS: dict[type, Callable[[Any], Plan]] = {Real: lambda value: _Reals(scalar.is_integer(value))}


def register(kind: type, plan: Callable[[Any], Plan]) -> None:
    """Makes a class one of run-time objects. `plan` gives a plan for those like a given one."""
    _KINDS[kind] = plan


def is_run_time(value: object) -> bool:
    return isinstance(value, (SymbolicScalar, *_KINDS))


def _is_plain(value: object) -> bool:
    return isinstance(value, int | float | str)


def _is_integer(value: object) -> bool:
    return isinstance(value, SymbolicScalar) or (
        hasattr(value, "__index__") and not hasattr(value, "__len__")
    )


def _general(value: object) -> Plan:
    """A plan for objects of this one's kind."""
    if isinstance(value, Lost):
        return Impossible(value)
    for kind, plan in _KINDS.items():
        if isinstance(value, kind):
            return plan(value)
    if isinstance(value, list | tuple):
        return _Sequence(type(value), [Same(item) for item in value])
    return _Integer(scalar.is_condition(value)) if _is_integer(value) else _Constant(value)


def conflict(one: object, other: object) -> Impossible:
    if isinstance(other, Lost):
        return Impossible(other)
    reason = (
        f"it is {one} on one path through a run-time loop or branch and {other!r} on another, "
        "and only numbers and tensors of one shape and dtype can differ"
    )
    return Impossible(Lost(reason, graph.current().location))
