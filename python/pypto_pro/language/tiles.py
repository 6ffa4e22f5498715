"""Tiles and rotating groups of them. A tile is an address; the IR names it anew at each use."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pypto._core import ir
from pypto._core.errors import CompileError
from pypto._core.objects import Opaque
from pypto._reader import scalar

from . import scalars, structs
from .enums import DataType, MemorySpace, PipeType, TensorLayout, TilePad, member
from .graph import current
from .handles import Handle
from .mutexes import Mutexes, holding
from .scalars import Int

_ND, _DN, _NZ, _ZN, _ZZ, _NN = TensorLayout

# The layouts of each space, its default first, and the alignment of its addresses.
_SPACES = {
    MemorySpace.Vec: ([*TensorLayout], 32),
    MemorySpace.Mat: ([_NZ, _ZN, _ND, _DN, _ZZ, _NN], 32),
    MemorySpace.Left: ([_NZ, _ZZ], 512),
    MemorySpace.Right: ([_ZN], 512),
    MemorySpace.Acc: ([_NZ], 64),
    MemorySpace.Bias: ([_ND], 32),
    MemorySpace.Scaling: ([_ND], 32),
    MemorySpace.ScaleLeft: ([_ZZ], 32),
    MemorySpace.ScaleRight: ([_NN], 32),
}
_TRANSPOSED = {_ND: _DN, _DN: _ND, _NZ: _ZN, _ZN: _NZ, _ZZ: _NN, _NN: _ZZ}
_CURSOR = structs.Layout("group", (structs.Field("cursor"),), owner="group")


@dataclass(frozen=True)
class TileType(Opaque):
    """The shape, elements, space and layout of tiles. A valid extent of -1 is the whole."""

    shape: Sequence[int]
    dtype: DataType
    target_memory: MemorySpace = MemorySpace.Vec
    valid_shape: Sequence[int] | None = None
    layout: TensorLayout | None = None
    fractal: int | None = None
    pad: int | None = None
    compact: int | None = None

    def __post_init__(self) -> None:
        shape = tuple(scalars.constant(size, "a tile's shape") for size in self.shape)
        what = "a scale tile" if self.target_memory is MemorySpace.Scaling else "a tile"
        if len(shape) != 2 or min(shape) < 1:
            raise CompileError(f"{what} must be 2D, with positive sizes, not {[*shape]}")
        if self.target_memory is MemorySpace.Scaling and shape[0] != 1:
            raise CompileError(f"{what} has shape [1, N], with row == 1, not {[*shape]}")
        given = scalars.integers(self.valid_shape or (-1, -1), "valid_shape", 2)
        valid = [scalars.constant(extent, "valid_shape") for extent in given]
        layouts = _SPACES[member(self.target_memory, MemorySpace)][0]
        is_column = self.target_memory is MemorySpace.Vec and shape[0] > shape[1] == 1
        layout = member(self.layout or (_DN if is_column else layouts[0]), TensorLayout)
        if layout not in layouts:
            wanted = " or ".join(each.name for each in layouts)
            raise CompileError(f"a {self.target_memory.name} tile is {wanted}, not {layout.name}")
        scales = member(self.dtype, DataType) is DataType.FP8E8M0 and layout in (_ZZ, _NN)
        fractal = 32 if scales else 1024 if self.target_memory is MemorySpace.Acc else 512
        vars(self).update(
            shape=shape,
            valid_shape=tuple(s if v == -1 else v for s, v in zip(shape, valid, strict=True)),
            layout=layout,
            fractal=scalars.constant(self.fractal or fractal, "fractal"),
            pad=TilePad(self.pad or 0),
            compact=scalars.constant(self.compact or 0, "compact"),
        )

    @property
    def bytes(self) -> int:
        return self.shape[0] * self.shape[1] * self.dtype.bits // 8

    def ir_type(self) -> ir.Type:
        space = self.target_memory.value.replace("left_scales", "scaling")
        outer, inner = member(self.layout, TensorLayout).value
        return ir.Type(
            f"!pto.tile_buf<{space.replace('right_scales', 'scaling')}, "
            f"{self.shape[0]}x{self.shape[1]}x{self.dtype.element}, valid=?x?, blayout={outer}, "
            f"slayout={inner}, fractal={self.fractal}, pad={int(self.pad or 0)}, "
            f"compact={self.compact}>"
        )


def _extents_layout(type: TileType) -> structs.Layout:
    owner = dataclasses.replace(type, valid_shape=None)
    return structs.Layout("tile", (structs.Field("valid", length=2),), owner)


@dataclass(frozen=True)
class Link:
    """The events by which a pipeline hands the tiles of a group to the other core, and back."""

    space: MemorySpace
    forward: tuple[int, ...]
    backward: tuple[int, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Tile(Handle):
    type: TileType
    address: Int
    extents: structs.Record | tuple[Int, ...]
    mutexes: Mutexes
    link: Link | None = None

    varying = ("address", "extents", "mutexes")

    def __class_getitem__(cls, given: object) -> object:
        """`Tile[shape, dtype]` only annotates a parameter."""
        return cls

    @property
    def shape(self) -> Sequence[int]:
        return self.type.shape

    @property
    def dtype(self) -> DataType:
        return self.type.dtype

    @property
    def space(self) -> MemorySpace:
        return self.type.target_memory

    @property
    def valid_shape(self) -> tuple[Int, ...]:
        return structs.read_state(self.extents)

    def kind(self) -> object:
        return _extents_layout(self.type)

    def __repr__(self) -> str:
        return f"a {self.shape[0]}x{self.shape[1]} {self.space.name} tile of {self.dtype}"

    def value(self) -> ir.Value:
        address = scalars.to_value(self.address, DataType.INT64)
        operands = [address, *map(scalar.to_index, self.valid_shape)]
        name = f"{self.space.value}_tile"
        return current().op("pto.alloc_tile", operands, [self.type.ir_type()], name=name)[0]

    def __add__(self, offset: object) -> "Tile":
        """The tile that starts so many elements further on, for registers to load and store."""
        distance = scalars.integer(offset, "the offset") * self.dtype.bits // 8
        return dataclasses.replace(self, address=scalar.simplify(self.address + distance))

    def viewed(self, extents: Sequence[Int] | None = None, **changes: Any) -> "Tile":
        """The same bytes under another type, for one instruction."""
        type = dataclasses.replace(self.type, valid_shape=None, **changes)
        return Tile(type, self.address, tuple(extents or self.valid_shape), self.mutexes, self.link)

    def transposed(self) -> "Tile":
        layout = _TRANSPOSED[member(self.type.layout, TensorLayout)]
        return self.viewed(self.valid_shape[::-1], shape=self.shape[::-1], layout=layout)

    def _offset(self, row: Int, column: Int) -> Int:
        if self.type.layout not in (_ND, _DN):
            raise CompileError("only a tile of layout ND or DN can be indexed or sliced")
        rows, columns = self.shape
        return row * columns + column if self.type.layout is _ND else column * rows + row

    def _element(self, key: Any) -> Int:
        row, column = scalars.integers(key, "a tile's index", 2)
        rows, columns = self.shape
        return self._offset(
            scalars.position(row, rows, "the row"), scalars.position(column, columns, "the column")
        )

    def note_use(self, pipe: PipeType) -> None:
        if self.link and (uses := current().shared_uses) is not None:
            uses[self.link].add(pipe)

    def pointer(self, dtype: DataType | None = None, distance: Int = 0) -> ir.Value:
        """To the first byte of a Vec tile, or to one so much further on."""
        if self.space is not MemorySpace.Vec:
            raise CompileError(f"expected a Vec tile, not {self!r}")
        address = scalars.to_value(self.address + distance, DataType.INT64)
        type = ir.Type(f"!pto.ptr<{(dtype or self.dtype).element}, ub>")
        return current().value("pto.castptr", [address], type)

    def get(self, offset: Int) -> scalars.Number:
        builder, signed = current(), self.viewed(dtype=self.dtype.signed())
        type, at = ir.Type(signed.dtype.element), scalar.to_index(offset)
        if builder.in_threads:
            value = builder.value("pto.load", [signed.pointer(), at], type)
        else:
            with holding(PipeType.S, [self.mutexes]):
                value = builder.value("pto.tgetval", [signed.value(), at], type)
        return scalars.from_value(value, self.dtype)

    def set(self, offset: Int, number: object) -> None:
        tile, value = self.viewed(dtype=self.dtype.signed()), scalars.to_element(number, self.dtype)
        if current().in_threads:
            current().op("pto.store", [value, tile.pointer(), scalar.to_index(offset)])
            return
        with holding(PipeType.S, [self.mutexes]):
            current().op("pto.tsetval", [tile.value(), scalar.to_index(offset), value])

    def __getitem__(self, key: Any) -> Any:
        parts = key if isinstance(key, tuple) else (key,)
        if not any(isinstance(part, slice) for part in parts):
            return self.get(self._element(key))
        if len(parts) != 2 or not all(isinstance(p, slice) and p.step is None for p in parts):
            raise CompileError("a part of a tile is written tile[a:b, c:d], with no step")
        starts, extents = [], []
        for part, size, valid in zip(parts, self.shape, self.valid_shape, strict=True):
            start = scalars.position(0 if part.start is None else part.start, size, "the start")
            stop = scalars.integer(size if part.stop is None else part.stop, "the stop")
            scalar.require(stop >= 0, "the stop is {}, but cannot be negative", stop)
            starts.append(start)
            extents.append(scalar.maximum(scalar.minimum(stop, valid) - start, 0))
        held = structs.state(_extents_layout(self.type), tuple(extents))
        return dataclasses.replace(self + self._offset(*starts), extents=held)

    def __setitem__(self, key: Any, number: object) -> None:
        self.set(self._element(key), number)


def as_tile(value: object) -> Tile:
    if not isinstance(value, Tile):
        hint = "; take one with next() or current()" if isinstance(value, TileGroup) else ""
        raise CompileError(f"this expects a tile, not {value!r}{hint}")
    return value


@dataclass(frozen=True, eq=False, repr=False)
class TileGroup(Handle):
    """Tiles of one type that are used in turn. The first `next()` gives the first."""

    type: TileType
    addresses: tuple[Int, ...]
    extents: structs.Record | tuple[Int, ...]
    mutexes: tuple[Mutexes, ...]
    cursor: structs.Record | None
    link: Link | None = None

    varying = ("addresses", "extents", "mutexes", "cursor")

    def kind(self) -> object:
        return _extents_layout(self.type), len(self)

    def __repr__(self) -> str:
        return f"a group of {len(self)} tiles"

    def __len__(self) -> int:
        return len(self.addresses)

    def __iter__(self) -> Iterator[Tile]:
        return map(self._member, range(len(self)))

    def __getitem__(self, key: object) -> Tile:
        return self._member(scalars.position(key, len(self), "the group's index"))

    def _member(self, index: Int) -> Tile:
        held = self.extents
        extents = structs.neighbour(held, index) if isinstance(held, structs.Record) else held
        address = scalar.simplify(scalars.pick(self.addresses, index))
        return Tile(self.type, address, extents, scalars.pick(self.mutexes, index), self.link)

    def _turned(self, turns: int) -> Int:
        if self.cursor is None:
            return 0
        now: Int = structs.read(self.cursor, "cursor")
        return (now + turns) % len(self) if turns else now

    def next(self) -> Tile:
        index = self._turned(1)
        if self.cursor is not None:
            structs.write(self.cursor, "cursor", index)
        return self._member(index)

    def current(self) -> Tile:
        return self._member(self._turned(0))

    def previous(self) -> Tile:
        return self._member(self._turned(len(self) - 1))


def _placed(type: object, addresses: Sequence[object]) -> tuple[int, ...]:
    if not isinstance(type, TileType):
        raise CompileError(f"this expects a pl.TileType, not {type!r}")
    line = type.shape[type.layout is _ND] * type.dtype.bits // 8
    if type.layout in (_ND, _DN) and line % 32:
        raise CompileError(f"a line of a tile is a multiple of 32 bytes, but this has {line}")
    checked = tuple(scalars.constant(address, "a tile's address") for address in addresses)
    unit = _SPACES[type.target_memory][1]
    for address in checked:
        if address < 0 or address % unit:
            space = type.target_memory.name
            raise CompileError(f"an address in {space} is a multiple of {unit}, not {address}")
    return checked


def _initial_extents(type: TileType, count: int) -> structs.Record | tuple[Int, ...]:
    return structs.state(_extents_layout(type), tuple(type.valid_shape or type.shape), count)


def make_tile(tile_type: TileType, *, addr: int, size: int | None = None) -> Tile:
    """A tile at a byte address in its space. `size` says how many bytes are meant for it."""
    (address,) = _placed(tile_type, [addr])
    if size is not None and scalars.constant(size, "size") < 1:
        raise CompileError(f"size must be positive, not {size}")
    return Tile(tile_type, address, _initial_extents(tile_type, 1), Mutexes.of(()))


def make_tile_group(
    *,
    type: TileType,
    addrs: int | Sequence[int],
    mutex_ids: Sequence[int | Sequence[int]] | None = None,
    depth: int | None = None,
    fwd_ids: Sequence[int] | None = None,
    bwd_ids: Sequence[int] | None = None,
) -> TileGroup:
    """Tiles at the given addresses, or one after another from one. Each has its mutexes.

    With `jit(pipeline=)`, a tile's event in `fwd_ids` tells the other core that it is written, and
    its event in `bwd_ids` that it has been read.
    """
    count = len(mutex_ids or ()) if depth is None else scalars.constant(depth, "depth")
    if count < 1 or (mutex_ids and len(mutex_ids) != count):
        raise CompileError("a group needs mutex_ids or a positive depth, and the two must agree")
    if not isinstance(addrs, Sequence):
        (first,) = _placed(type, [addrs])
        addrs = range(first, first + count * type.bytes, type.bytes)
    if len(addrs) != count:
        raise CompileError(f"addrs must have {count} entries, not {len(addrs)}")
    addresses = _placed(type, addrs)
    mutexes = tuple(map(Mutexes.of, mutex_ids or [()] * count))
    cursor = structs.allocate(_CURSOR, [count - 1]) if count > 1 else None
    events = [
        tuple(scalars.constant(id, "an event") for id in ids or ()) for ids in (fwd_ids, bwd_ids)
    ]
    if any(len(ids) not in (0, count) for ids in events):
        raise CompileError(f"fwd_ids and bwd_ids must each have {count} entries")
    link = Link(type.target_memory, *events) if any(events) else None
    return TileGroup(type, addresses, _initial_extents(type, count), mutexes, cursor, link)


def set_validshape(tile: Tile | TileGroup, shape: Sequence[Int]) -> None:
    """Sets how many rows and columns hold data, in a tile or in each of a group's."""
    extents = scalars.integers(shape, "the valid shape", 2)
    for each in tile if isinstance(tile, TileGroup) else [as_tile(tile)]:
        for extent, size in zip(extents, each.shape, strict=True):
            if isinstance(extent, int):  # else the instruction that uses it checks
                scalars.position(extent, size + 1, "a valid extent")
        structs.write_state(_extents_layout(each.type), each.extents, extents)
