"""How tensors pass through a run-time loop or branch."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .._core import ir
from .._reader import merge
from .._reader.merge import Impossible, Lost, Plan
from . import tensor
from .tensor import Tensor, Unwritten


@dataclass
class _Tensors(Plan):
    """One of several tensor objects."""

    candidates: list[Tensor]

    def widen(self, value: object) -> Plan:
        first = self.candidates[0]
        if not isinstance(value, Tensor) or first._type is None or value._type != first._type:
            conflict = merge.conflict(first, value)
            if not isinstance(value, Tensor):
                return conflict
            shapeless = tensor.of_unknown_shape([*self.candidates, value], conflict.lost)
            return conflict if shapeless is None else _Shapes(shapeless, conflict)
        if isinstance(value._cell[0], Lost):
            return merge.conflict(first, value._cell[0])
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
        return (
            self if isinstance(value, ir.Value | Unwritten) else merge.conflict("a tensor", value)
        )

    def types(self) -> list[ir.Type]:
        return [self.type]

    def flatten(self, value: Any) -> list[ir.Value]:
        return [value.zeros() if isinstance(value, Unwritten) else value]

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        return next(values)


def register() -> None:
    merge.register(Tensor, lambda value: _Tensors([value]).widen(value))
    merge.register(Unwritten, lambda value: _Contents(value.type))
    merge.register(ir.Value, lambda value: _Contents(value.type))
