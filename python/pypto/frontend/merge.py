"""Plans for passing Python objects through a run-time loop or branch, as lists of IR values.

A plan starts as `Same(first)` and is widened by every other object that the variable may hold.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from .._core import ir
from .._core.objects import freeze
from . import graph, scalar, tensor
from .scalar import SymbolicScalar
from .tensor import Lost, Tensor, Unwritten


class Plan:
    def widen(self, value: object) -> "Plan":
        """This very plan if it can pass the value, or else one that can."""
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
        return _general(self.value).widen(value)

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        return self.value


@dataclass
class Impossible(Plan):
    lost: Lost

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        return self.lost


@dataclass
class _Constant(Plan):
    """Of a kind that cannot vary at run time."""

    value: object

    def widen(self, value: object) -> Plan:
        return _conflict(self.value, value)


@dataclass
class _Integer(Plan):
    is_condition: bool

    def widen(self, value: object) -> Plan:
        if not _is_integer(value):
            return _conflict("an integer", value)
        return _Integer(False) if self.is_condition and not scalar.is_condition(value) else self

    def types(self) -> list[ir.Type]:
        return [ir.I1 if self.is_condition else ir.INDEX]

    def flatten(self, value: Any) -> list[ir.Value]:
        return [scalar.to_condition(value) if self.is_condition else scalar.to_index(value)]

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        return scalar.from_value(next(values))


@dataclass
class _Tensors(Plan):
    """One of several tensor objects."""

    candidates: list[Tensor]

    def widen(self, value: object) -> Plan:
        first = self.candidates[0]
        if not isinstance(value, Tensor) or first._type is None or value._type != first._type:
            conflict = _conflict(first, value)
            if not isinstance(value, Tensor):
                return conflict
            shapeless = tensor.of_unknown_shape([*self.candidates, value], conflict.lost)
            return conflict if shapeless is None else _Shapes(shapeless, conflict)
        if isinstance(value._cell[0], Lost):
            return _conflict(first, value._cell[0])
        self.candidates.append(value)
        return self

    def types(self) -> list[ir.Type]:
        return [tensor.type_of(self.candidates[0])]

    def flatten(self, value: Any) -> list[ir.Value]:
        return [tensor.read(value, unwritten_ok=True)]

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        return tensor.merged(next(values), self.candidates)


@dataclass
class _Shapes(Plan):
    """One tensor's elements, under shapes that differ."""

    shapeless: Tensor
    conflict: Impossible

    def widen(self, value: object) -> Plan:
        if not isinstance(value, Tensor):
            return self.conflict
        same = tensor.of_unknown_shape([self.shapeless, value], self.conflict.lost)
        return self.conflict if same is None else self

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        return self.shapeless


@dataclass
class _Contents(Plan):
    """What one tensor object holds. Its type cannot change."""

    type: ir.Type

    def widen(self, value: object) -> Plan:
        return self if isinstance(value, ir.Value | Unwritten) else _conflict("a tensor", value)

    def types(self) -> list[ir.Type]:
        return [self.type]

    def flatten(self, value: Any) -> list[ir.Value]:
        return [value.zeros() if isinstance(value, Unwritten) else value]

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        return next(values)


@dataclass
class _Sequence(Plan):
    kind: Any
    items: list[Plan] = field(default_factory=list)

    def widen(self, value: Any) -> Plan:
        if type(value) is not self.kind or len(value) != len(self.items):
            return _conflict(f"a {self.kind.__name__} of {len(self.items)}", value)
        items = [plan.widen(item) for plan, item in zip(self.items, value, strict=True)]
        unchanged = all(new is old for new, old in zip(items, self.items, strict=True))
        return self if unchanged else _Sequence(self.kind, items)

    def types(self) -> list[ir.Type]:
        return [type for plan in self.items for type in plan.types()]

    def flatten(self, value: Any) -> list[ir.Value]:
        return [v for plan, item in zip(self.items, value, strict=True) for v in plan.flatten(item)]

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        items = [plan.rebuild(values) for plan in self.items]
        return getattr(self.kind, "_make", self.kind)(items)  # a named tuple has _make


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
    if isinstance(value, Tensor):
        return _Tensors([value]).widen(value)
    if isinstance(value, ir.Value | Unwritten):
        return _Contents(value.type)
    if isinstance(value, list | tuple):
        return _Sequence(type(value), [Same(item) for item in value])
    return _Integer(scalar.is_condition(value)) if _is_integer(value) else _Constant(value)


def _conflict(one: object, other: object) -> Impossible:
    if isinstance(other, Lost):
        return Impossible(other)
    reason = (
        f"it is {one} on one path through a run-time loop or branch and {other!r} on another, "
        "and only integers and tensors of one shape and dtype can differ"
    )
    return Impossible(Lost(reason, graph.current().location))
