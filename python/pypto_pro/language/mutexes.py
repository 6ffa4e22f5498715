"""auto_mutex: an instruction holds the mutexes of its tiles, on its own pipe."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pypto._core import ir
from pypto._core.errors import CompileError
from pypto._core.objects import Opaque
from pypto._reader import merge, regions, scalar

from . import scalars
from .enums import PipeType, attribute
from .graph import current
from .scalars import Int

_COUNT = 32
_NONE = -1  # fills the list of a tile that may be one with fewer mutexes


@dataclass(frozen=True, eq=False)
class Mutexes(Opaque):
    """Those of one tile, which all differ; and every value that they may have at run time."""

    ids: tuple[Int, ...]
    possible: frozenset[int]

    @staticmethod
    def of(given: object) -> "Mutexes":
        ids = [scalars.constant(id, "a mutex id") for id in scalars.integers(given, "a mutex id")]
        if len(set(ids)) < len(ids):
            raise CompileError(f"the mutexes of one tile must differ: {ids}")
        return Mutexes(tuple(map(checked_id, ids)), frozenset(ids))


def checked_id(id: object) -> Int:
    return scalars.position(id, _COUNT, "a mutex id")


@dataclass
class _AnyOf(merge.Plan):
    width: int
    possible: frozenset[int]

    def widen(self, value: Any) -> merge.Plan:
        filler = {_NONE} if len(value.ids) != self.width else set()
        wider = _AnyOf(max(self.width, len(value.ids)), self.possible | value.possible | filler)
        return self if wider == self else wider

    def types(self) -> list[ir.Type]:
        return [ir.INDEX] * self.width

    def flatten(self, value: Any) -> list[ir.Value]:
        return [scalar.to_index(id) for id in (*value.ids, *[_NONE] * self.width)[: self.width]]

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        return Mutexes(tuple(scalar.from_value(next(values)) for _ in self.types()), self.possible)


merge.register(Mutexes, lambda mutexes: _AnyOf(len(mutexes.ids), mutexes.possible))


def use(op: str, pipe: PipeType, id: Int, mode: int = 0) -> None:
    """`op` is get_buf or rls_buf."""
    attributes = {
        "pipe": attribute(pipe, PipeType),
        "mode": ir.Verbatim(f"{mode} : i32") if mode else None,
    }
    current().op(f"pto.{op}_dyn", [scalar.to_index(id)], attributes=attributes)


def _distinct(tiles: Sequence[Mutexes]) -> Iterator[tuple[Int, Int]]:
    """Each id, and whether to take it: taking one twice would wait for ever."""
    for at, mutexes in enumerate(tiles):
        rivals = [
            id for other in tiles[:at] if other.possible & mutexes.possible for id in other.ids
        ]
        rivals += [_NONE] if _NONE in mutexes.possible else []
        for id in mutexes.ids:
            is_new = scalar.wrap(True)
            for rival in rivals:
                is_new &= scalar.wrap(id) != rival
            yield id, is_new


@contextlib.contextmanager
def holding(pipe: PipeType, tiles: Sequence[Mutexes]) -> Iterator[None]:
    ids = [*_distinct(tiles)] if current().takes_mutexes else []

    def each(op: str) -> None:
        for id, is_new in ids:
            act = functools.partial(use, op, pipe, id)
            if scalar.is_unknown(is_new):
                regions.branch([], is_new, act, lambda: None)
            elif is_new:
                act()

    each("get_buf")
    yield
    each("rls_buf")
