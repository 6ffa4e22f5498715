"""An a5's registers as values of a kernel, and the vector functions that they live in."""

import dataclasses
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from pypto._core import ir
from pypto._core.errors import CompileError, UnsupportedError
from pypto._core.machine import CHIPS
from pypto._core.objects import Opaque
from pypto._reader import merge, scalar

from .enums import DataType, PipeType
from .graph import Core, Graph, current
from .mutexes import holding
from .scalars import Int
from .tiles import Tile, as_tile

BYTES = 256
_CURSORS = 16


def vector_type(dtype: DataType) -> ir.Type:
    return ir.Type(f"!pto.vreg<{BYTES // dtype.size}x{dtype.element}>")


def mask_bits(dtype: DataType) -> int:
    return 8 * min(dtype.size, 4)


def mask_type(bits: int) -> ir.Type:
    return ir.Type(f"!pto.mask<b{bits}>")


ALIGNMENT = ir.Type("!pto.align")


@dataclass(frozen=True, eq=False, repr=False)
class Held(Opaque):
    """What a register of any kind holds."""

    value: ir.Value

    def cast(self, type: ir.Type) -> ir.Value:
        if self.value.type == type:
            return self.value
        op = "pto.pbitcast" if isinstance(self, Mask) else "pto.vbitcast"
        return current().value(op, [self.value], type)


@dataclass(frozen=True, eq=False, repr=False)
class Register(Held):
    dtype: DataType

    def __repr__(self) -> str:
        return f"a register of {self.dtype}"

    def viewed(self, dtype: DataType | None) -> "Register":
        return Register(self.cast(vector_type(dtype)), dtype) if dtype else self


@dataclass(frozen=True, eq=False, repr=False)
class Mask(Held):
    """A bit for each byte, so it serves lanes of any width. `bits` is what it was made for."""

    bits: int

    def __repr__(self) -> str:
        return "a mask"


@dataclass(frozen=True, eq=False, repr=False)
class Alignment(Held):
    def __repr__(self) -> str:
        return "an alignment register"


@dataclass
class _Registers(merge.Plan):
    model: Held

    def widen(self, value: object) -> merge.Plan:
        fits = isinstance(value, Held) and repr(value) == repr(self.model)
        return self if fits else merge.conflict(repr(self.model), value)

    def types(self) -> list[ir.Type]:
        return [self.model.value.type]

    def flatten(self, value: Any) -> list[ir.Value]:
        return [value.cast(self.model.value.type)]

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        return dataclasses.replace(self.model, value=next(values))


merge.register(Held, _Registers)


def placeholder(type: ir.Type) -> ir.Value:
    """Any value of a register's type."""
    builder = current()
    if type == ALIGNMENT:
        return builder.value("pto.init_align", [], type)
    if type.element.startswith("!pto.mask"):
        none = builder.op("pto.pset_b8", [], [mask_type(8)], {"pattern": "PAT_ALLF"})[0]
        return Mask(none, 8).cast(type)
    zeros = builder.value("pto.vbr", [builder.constant(0, ir.I32)], vector_type(DataType.INT32))
    return Register(zeros, DataType.INT32).cast(type)


def register(value: object) -> Register:
    if not isinstance(value, Register):
        raise CompileError(f"expected a register, not {value!r}")
    return value


def mask(value: object, bits: int | None = None) -> ir.Value:
    if not isinstance(value, Mask):
        raise CompileError(f"expected a mask, not {value!r}")
    return value.cast(mask_type(bits or value.bits))


def require_vector_unit(what: str) -> Graph:
    builder = current()
    if not CHIPS[builder.target].has_registers:
        raise UnsupportedError(f"only an a5 has {what}")
    if builder.core is not Core.VECTOR:
        raise CompileError("this belongs inside `with pl.section_vector()`")
    return builder


def issue(
    mnemonic: str,
    operands: Sequence[ir.Value] = (),
    results: Sequence[ir.Type] = (),
    **modes: str | None,
) -> Sequence[ir.Value]:
    return require_vector_unit("vector registers").op(f"pto.{mnemonic}", operands, results, modes)


def tiles_in(values: object) -> Iterator[Tile]:
    if isinstance(values, Tile):
        yield values
    for item in values if isinstance(values, list | tuple) else ():
        yield from tiles_in(item)


# ---- Vector functions ----


@dataclass(frozen=True)
class VectorFunction(Opaque):
    function: Callable[..., object]

    def __call__(self, *args: object, **kwargs: object) -> object:
        raise CompileError("a vector function can be called only from a kernel")


def vector_function(function: Callable[..., object]) -> Any:
    """Makes a function's instructions on registers one piece of work for the vector pipe.

    With auto_mutex, a call holds the mutexes of the tiles that it is given.
    """
    return VectorFunction(function)


class _NeedsCursors(BaseException):
    """Starts the reading of a vector function again."""


@dataclass
class Scope:
    """A vector function that is being read. A cursor is how far post_update has moved a tile."""

    cursors: ir.Value | None
    places: dict[Hashable, tuple[int, Tile]] = field(default_factory=dict)

    def advance(self, tile: Tile, step: Int) -> Int:
        """Gives the tile's cursor, in bytes, and then moves it."""
        if self.cursors is None:
            raise _NeedsCursors
        key = tile.address if isinstance(tile.address, int) else (id(tile.address),)
        number, _ = self.places.setdefault(key, (len(self.places), tile))
        if number >= _CURSORS:
            raise UnsupportedError(f"at most {_CURSORS} tiles of a vector function can be advanced")
        builder, place = current(), [self.cursors, scalar.to_index(number)]
        now = scalar.from_value(builder.value("pto.local_array_get", place, ir.INDEX))
        builder.op("pto.local_array_set", [*place, scalar.to_index(now + step)])
        return now


def advance(tile: Tile, step: Int) -> Int:
    if (scope := current().vector_scope) is None:
        raise CompileError("post_update works only inside a @pl.vector_function")
    return scope.advance(as_tile(tile), step)


def _read_scope(builder: Graph, body: Callable[[], object], has_cursors: bool) -> object:
    with builder.new_block() as block:
        with builder.inside(block):
            cursors = ir.Type(f"!pto.local_array<{_CURSORS}xindex>")
            builder.vector_scope = Scope(
                builder.value("pto.declare_local_array", [], cursors) if has_cursors else None
            )
            try:
                result = body()
            finally:
                builder.vector_scope = None
        builder.op("pto.vecscope", regions=[block])
    return result


def call(body: Callable[[], object], arguments: Sequence[object]) -> object:
    """Reads a call of a vector function. One inside another is simply inlined."""
    builder = current()
    if builder.vector_scope or not CHIPS[builder.target].has_registers:
        return body()
    with holding(PipeType.V, [tile.mutexes for tile in tiles_in(arguments)]):
        try:
            return _read_scope(builder, body, False)
        except _NeedsCursors:
            return _read_scope(builder, body, True)
