"""The base of tiles, tensors and their like: fixed fields, and others that vary at run time."""

import dataclasses
from collections.abc import Iterator
from typing import Any, ClassVar

from pypto._core import ir
from pypto._core.objects import Opaque
from pypto._reader import merge


@dataclasses.dataclass(frozen=True, eq=False)
class Handle(Opaque):
    """Two can share a variable in a run-time loop or branch if their `kind()` is equal."""

    varying: ClassVar[tuple[str, ...]]

    def kind(self) -> object:
        raise NotImplementedError


def _parts(handle: Handle) -> tuple[object, ...]:
    return tuple(getattr(handle, name) for name in handle.varying)


@dataclasses.dataclass
class _Handles(merge.Plan):
    model: Handle
    parts: merge.Plan

    def widen(self, value: object) -> merge.Plan:
        if type(value) is not type(self.model) or value.kind() != self.model.kind():
            return merge.conflict(self.model, value)
        parts = self.parts.widen(_parts(value))
        return self if parts is self.parts else _Handles(self.model, parts)

    def exported(self) -> merge.Plan:
        return _Handles(self.model, self.parts.exported())

    def types(self) -> list[ir.Type]:
        return self.parts.types()

    def flatten(self, value: Any) -> list[ir.Value]:
        return self.parts.flatten(_parts(value))

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        parts: Any = self.parts.rebuild(values)
        return dataclasses.replace(self.model, **dict(zip(self.model.varying, parts, strict=True)))


merge.register(Handle, lambda handle: _Handles(handle, merge.Same(_parts(handle))))
