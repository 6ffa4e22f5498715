"""Tensors and tiles, as a function's source sees them.

One lies in global memory, or on the chip, or both: a slice that a core takes is loaded there and
then. On the chip all axes but the last become rows, and where an inner one is partly valid, the
valid rows have gaps. The objects never change; an operation that
works in place rebinds the variables that held the old one.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from .._core import ir
from .._core.dtypes import BY_ELEMENT, HOLDERS, DataType
from .._core.errors import CompileError, UnsupportedError, UnsupportedNameError
from .._core.objects import Opaque
from .._reader import merge, regions, scalar
from .._reader.scalar import Int
from . import coverage, graph, numbers
from .coverage import Coverage, Plane

Sizes = tuple[Int, ...]


@dataclass(frozen=True, eq=False)
class Buffer(graph.Held):
    """A parameter, or what create_tensor made."""


graph.carry_as_value(Buffer)


@dataclass(frozen=True, eq=False)
class Window(Opaque):
    """Where a tensor lies in a buffer, in elements."""

    buffer: Buffer
    offset: Int
    strides: Sizes
    room: Sizes  # how much of each axis exists
    inside: Int = True  # otherwise, touching it is an error
    untracked: bool = False  # by pl.no_dep
    boxes: Any = None  # the layout and the shape of a tensor of scales, which only `load` reads


class PartOf(NamedTuple):
    """Where a slice lies in a tile."""

    identity: object
    whole: Sizes  # the tile's shape
    offset: Sizes
    shape: Sizes  # with every axis of the tile


@dataclass(frozen=True, eq=False)
class Data(Opaque):
    dtype: DataType
    shape: Sizes
    valid: Sizes
    window: Window | None = None
    tile: ir.Value | None = None
    stores: int = 0  # to its buffer, when the tile was loaded
    depth: int = 0  # of run-time loops and branches, then
    tile_level: bool = False  # a pl.Tile, rather than a pl.Tensor
    space: str | None = None  # where the program asked for it to be loaded
    coverage: Coverage | None = None  # if that is not simply its valid extents
    limited: bool = False  # the program gave valid extents, to it or to what it was made from
    identity: object = field(default_factory=object)  # which a change in place keeps
    part_of: "PartOf | None" = None

    def __repr__(self) -> str:
        kind = "Tile" if self.tile_level else "Tensor"
        return f"{kind}[{list(self.shape)}, {self.dtype.name.removeprefix('DT_')}]"

    def __getattr__(self, name: str) -> Any:
        raise UnsupportedNameError(f"a tensor has no '{name}' in pypto.language")

    def __bool__(self) -> bool:
        raise CompileError("a tensor is no condition; compare one of its elements")

    def plane(self) -> Plane:
        return flat(self.shape)

    def extents(self) -> Plane:
        return reach(self.shape, self.valid)

    def is_gapless(self) -> Int:
        """Whether its valid rows follow one another."""
        inner = leading_axes(self.shape)[1:]
        return numbers.every(scalar.wrap(self.valid[axis]) == self.shape[axis] for axis in inner)

    def may_have_gaps(self) -> bool:
        return is_static(self.shape) and self.is_gapless() is not True

    def covered(self) -> Coverage:
        return self.coverage or Coverage(self.extents(), self.extents())

    def is_visible(self) -> bool:
        """Whether it is a tensor in global memory that can be used from here."""
        window = self.window
        if window is None or self.tile or not window.buffer.value.block.visible:
            return False
        used = (
            window.offset,
            window.inside,
            *window.strides,
            *window.room,
            *self.shape,
            *self.valid,
        )
        return all(map(graph.is_visible, used))

    def is_current(self) -> bool:
        """Whether its window holds its contents. A later iteration's store may disprove it."""
        if self.window is None or self.tile is None:
            return self.window is not None
        builder, buffer = graph.current(), self.window.buffer.value
        if self.stores != builder.stores.get(buffer, 0):
            return False
        if len(builder.regions) > self.depth:
            known = builder.borrowed.get(buffer)
            if known not in builder.regions[: self.depth]:
                builder.borrowed[buffer] = builder.regions[self.depth]
        return True


def wanted(value: object, what: str) -> Data:
    if not isinstance(value, Data):
        raise CompileError(f"{what} expects a tensor or a tile, not {value!r}")
    return value


def sizes(given: Any, what: str, rank: int | None = None) -> Sizes:
    items = given if isinstance(given, list | tuple) else [given]
    if rank is not None and len(items) != rank:
        raise CompileError(f"{what} expects {rank} numbers, one for each axis, not {len(items)}")
    return tuple(scalar.simplify(item, what) for item in items)


def is_static(shape: Sizes) -> bool:
    return all(isinstance(size, int) for size in shape)


def is_one(size: Int) -> bool:
    return isinstance(size, int) and size == 1


def same(a: Sizes, b: Sizes) -> bool:
    return len(a) == len(b) and all(map(scalar.provably_equal, a, b))


def flat(shape: Sizes) -> tuple[Int, Int]:
    """As rows and columns."""
    return numbers.product(shape[:-1]), shape[-1]


def leading_axes(shape: Sizes) -> list[int]:
    """Those that make up the rows, and are longer than 1."""
    return [axis for axis in range(len(shape) - 1) if not is_one(shape[axis])]


def reach(shape: Sizes, valid: Sizes) -> tuple[Int, Int]:
    """The valid rows and columns, with any gaps between the rows."""
    inner = leading_axes(shape)[1:] if len(shape) == len(valid) and is_static(shape) else []
    return flat(tuple(shape[axis] if axis in inner else n for axis, n in enumerate(valid)))


def require_gapless(tile: Data, what: str) -> None:
    if tile.may_have_gaps():
        message = f"{what} expects a tile of whose leading axes only the first is partly valid"
        scalar.require(
            scalar.wrap(tile.is_gapless()) | (scalar.wrap(flat(tile.valid)[0]) == 0), message
        )


def plane(shape: Sizes) -> tuple[int, int]:
    """The rows and columns of a tile of this shape."""
    if not shape or not is_static(shape) or min(map(int, shape)) < 1:
        raise CompileError(
            f"a tile needs positive sizes that are known when it is compiled, not {list(shape)}; "
            "give run-time extents as valid_shape"
        )
    return math.prod(map(int, shape[:-1])), int(shape[-1])


def dense_strides(shape: Sizes) -> Sizes:
    return tuple(numbers.product(shape[axis + 1 :]) for axis in range(len(shape)))


def whole(buffer: ir.Value, shape: Sizes) -> Data:
    window = Window(Buffer(buffer), 0, dense_strides(shape), shape)
    return Data(BY_ELEMENT[buffer.type.element], shape, shape, window)


_TAKING_NARROW = {"extract", "matmul", "reshape", "set_valid", "transpose"}  # FP4, INT4, HiFloat8


def tile_type(dtype: DataType, shape: Sizes) -> ir.Type:
    rows, cols = plane(shape)
    return ir.Type(f"!pto_tile.tile<{rows}x{cols}x{HOLDERS.get(dtype, dtype).element}>")


def apply(
    what: str,
    inputs: Sequence[Any],
    like: Data,
    *,
    dtype: DataType | None = None,
    shape: Sizes | None = None,
    valid: Sizes | None = None,
    **attributes: ir.Attribute,
) -> Data:
    """A new tile from tensors, numbers and IR values. What is not given is as in `like`."""
    builder = graph.current()
    builder.in_core(what)
    dtype = dtype or like.dtype
    valid = valid or shape or like.valid
    shape = shape or like.shape
    if what not in _TAKING_NARROW:
        for narrow in (x.dtype for x in inputs if isinstance(x, Data) and x.dtype in HOLDERS):
            raise CompileError(f"{what} does not take {narrow.name}; cast it first")
    values = operands(inputs)
    if what in graph.FOLLOWING:
        values[0] = _with_extents(values[0], reach(shape, valid))
    value = builder.make(what, values, tile_type(dtype, shape), reach(shape, valid), **attributes)
    result = Data(dtype, shape, valid, tile=value, tile_level=like.tile_level)
    tiles = [item for item in inputs if isinstance(item, Data)]
    covered = coverage.of(what, inputs, tiles, result, attributes)
    limited = any(tile.limited for tile in tiles) or not coverage.follows(what)
    return replace(result, coverage=covered, limited=limited)


def placed(tile: Data, space: str | None) -> Data:
    return apply("place", [tile], tile, space=space) if space else tile


def have_same_leading_axes(a: Data, b: Data) -> bool:
    """On the chip they are only rows, which pair off rightly if these axes agree."""
    x, y = ([*itertools.dropwhile(is_one, tile.shape[:-1])] for tile in (a, b))
    return not x or not y or same(tuple(x), tuple(y)) or max(len(x), len(y)) == 1


def require_same_leading_axes(a: Data, b: Data) -> None:
    if not have_same_leading_axes(a, b):
        raise UnsupportedError(
            f"broadcasting the leading axes of {a!r} and {b!r} is not supported; reshape them alike"
        )


def operands(inputs: Sequence[Any]) -> list[ir.Value]:
    tiles = {id(item): item for item in inputs if isinstance(item, Data)}
    loaded = {key: tile_of(item) for key, item in tiles.items()}
    return [
        loaded.get(id(item)) or (item if isinstance(item, ir.Value) else numbers.to_value(item))
        for item in inputs
    ]


def window_value(data: Data, written: Sequence[ir.Value] | None = None) -> ir.Value:
    """The valid part of a tensor in global memory, without its leading axes of size 1.

    If it is to be changed, `written` has what goes into that.
    """
    assert data.window
    window, builder = data.window, graph.current()
    if window.boxes:
        raise UnsupportedError(
            f"anything but pl.load of a tensor in {window.boxes[0]} is not supported"
        )
    leading = range(len(data.shape) - 1)
    axes = [axis for axis in leading if not is_one(data.shape[axis])]
    extents = [data.valid[axis] for axis in axes] or [1]
    extents[0] *= numbers.product(data.valid[axis] for axis in leading if axis not in axes)
    extents.append(data.valid[-1])
    strides = [*([window.strides[axis] for axis in axes] or [data.shape[-1]]), 1]
    if not is_one(window.strides[-1]) and not is_one(data.shape[-1]):
        raise UnsupportedError("writing through a transposed view is not supported")
    complete = numbers.every(scalar.wrap(data.valid[axis]) == data.shape[axis] for axis in axes[1:])
    if not scalar.is_unknown(complete) and not complete:
        raise UnsupportedError("of a tile's leading axes, only the first may be partly valid")
    inside = scalar.wrap(window.inside) & complete
    for extent in extents if scalar.is_unknown(inside) or not inside else ():
        inside |= scalar.wrap(extent) == 0
    if builder.launch:
        builder.launch.uses.setdefault(window.buffer.value, set()).add(written is not None)
    if window.untracked and builder.launch:
        builder.launch.untracked.append(window.buffer.value)
    values = [window.buffer.value, scalar.to_index(window.offset), scalar.to_condition(inside)]
    values += map(scalar.to_index, (*extents, *strides))
    type = ir.Type(f"memref<*x{data.dtype.element}>")
    per_lane = builder.is_per_lane([*values, *(written or ())], written is not None)
    return builder.value("pto_tile.window", values, type, per_lane=per_lane)


def swapped(items: Sizes, a: int = -2, b: int = -1) -> Sizes:
    result = list(items)
    result[a], result[b] = result[b], result[a]
    return tuple(result)


def transposed_view(data: Data, a: int = -2, b: int = -1) -> Data:
    assert data.window
    window = data.window
    window = replace(window, strides=swapped(window.strides, a, b), room=swapped(window.room, a, b))
    return Data(data.dtype, swapped(data.shape, a, b), swapped(data.valid, a, b), window)


def _with_extents(tile: ir.Value, valid: Plane) -> ir.Value:
    builder = graph.current()
    has = builder.extents.get(tile)
    return tile if has and same(has, valid) else builder.make("set_valid", [tile], tile.type, valid)


def each_run(part: Data, body: Callable[[Data, Int], object], cell: list[Any]) -> None:
    """Loops over the runs of adjacent valid rows of a window. Each comes with its row in a tile.

    The loops carry what `cell` holds.
    """
    assert part.window
    *outer, last = leading_axes(part.shape)
    pitches, window = dense_strides(part.shape[:-1]), part.window
    axes = [last, len(part.shape) - 1]
    shape, valid, strides, room = (
        tuple(items[axis] for axis in axes)
        for items in (part.shape, part.valid, window.strides, window.room)
    )
    units = numbers.product(n for axis, n in enumerate(part.valid) if axis not in outer + axes)

    def within(depth: int, offset: Int, row: Int) -> None:
        if depth == len(outer):
            place = replace(window, offset=offset, strides=strides, room=room)
            body(Data(part.dtype, shape, (valid[0] * units, valid[1]), place), row)
            return
        axis = outer[depth]

        def step(at: Int) -> None:
            within(depth + 1, offset + at * window.strides[axis], row + at * pitches[axis])

        regions.loop([cell], (0, part.valid[axis], 1), (None, None), step)  # type: ignore[list-item]

    within(0, window.offset, 0)


def _load_with_gaps(part: Data) -> ir.Value:
    """The gaps hold zeros."""
    rows = Data(part.dtype, plane(part.shape), part.extents())

    def at_once() -> Data:
        return apply("load", [window_value(part)], rows, axes=(0, 1))

    def by_runs() -> Data:
        cell = [apply("full", [numbers.to_scalar(0, part.dtype)], rows)]

        def load(run: Data, row: Int) -> None:
            cell[0] = apply("insert", [cell[0], run, row, 0], rows)

        each_run(part, load, cell)
        return replace(cell[0], coverage=None)

    gapless = part.is_gapless()
    known = not scalar.is_unknown(gapless)
    tile: Any = by_runs() if known else regions.branch([], gapless, at_once, by_runs)
    return tile_of(tile)


def tile_of(data: Data) -> ir.Value:
    if data.tile is not None:
        return _with_extents(data.tile, data.extents())
    assert data.window
    builder = graph.current()
    builder.in_core("this")
    type, valid = tile_type(data.dtype, data.shape), data.extents()
    by_rows = is_one(data.window.strides[-1]) or is_one(data.shape[-1])
    if by_rows and not data.space and data.may_have_gaps():
        return _load_with_gaps(data)
    if by_rows:
        tile = builder.make("load", [window_value(data)], type, valid, axes=(0, 1))
        return builder.make("place", [tile], type, valid, space=data.space) if data.space else tile
    if len(data.shape) == 2 and is_one(data.window.strides[0]):
        return builder.make("transpose", [tile_of(transposed_view(data))], type, valid)
    raise UnsupportedError("loading a view whose last axis is not contiguous is not supported")


def loaded(data: Data) -> Data:
    assert data.window
    builder = graph.current()
    stores = builder.stores.get(data.window.buffer.value, 0)
    return replace(data, tile=tile_of(data), stores=stores, depth=len(builder.regions))


# ---- Through loops and branches ----


def _parts(data: Data) -> tuple[object, ...]:
    assert data.window
    window = data.window
    lists = (window.strides, window.room, data.shape, data.valid)
    return (window.buffer, window.offset, window.inside, *lists)


@dataclass
class _InMemory(merge.Plan):
    first: Data
    parts: merge.Plan

    def widen(self, value: object) -> merge.Plan:
        if not isinstance(value, Data) or value.dtype is not self.first.dtype:
            return merge.conflict(self.first, value)
        if graph.current().launch and (value.tile or not self._shares_buffer(value)):
            return _OnChip(self.first, merge.Same(self.first.valid)).widen(value)
        if len(value.shape) != len(self.first.shape) or not self._has_type_of(value):
            return merge.conflict(self.first, value)
        parts = self.parts.widen(_parts(value))
        return self if parts is self.parts else _InMemory(self.first, parts)

    def _shares_buffer(self, value: Any) -> bool:
        return _parts(value)[0] is _parts(self.first)[0]

    def _has_type_of(self, value: Any) -> bool:
        assert self.first.window
        return bool(value.window.buffer.value.type == self.first.window.buffer.value.type)

    def exported(self) -> merge.Plan:
        return self if self.first.is_visible() else _InMemory(self.first, self.parts.exported())

    def types(self) -> list[ir.Type]:
        return self.parts.types()

    def flatten(self, value: Any) -> list[ir.Value]:
        graph.current().created.pop(value.window.buffer.value, None)
        return self.parts.flatten(_parts(value))

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        parts: Any = self.parts.rebuild(values)
        buffer, offset, inside, strides, room, shape, valid = parts
        graph.current().passes_buffers |= buffer is not _parts(self.first)[0]
        return Data(self.first.dtype, shape, valid, Window(buffer, offset, strides, room, inside))


@dataclass
class _OnChip(merge.Plan):
    first: Data  # with what all of them have in common
    valid: merge.Plan
    covered: bool = False  # valid extents may not tell all, so the coverage is carried too

    def widen(self, value: object) -> merge.Plan:
        first = self.first
        if not isinstance(value, Data) or value.dtype is not first.dtype:
            return merge.conflict(first, value)
        if not is_static(first.shape) or not same(flat(first.shape), flat(value.shape)):
            return merge.conflict(first, value)
        valid = self.valid.widen(self._valid_of(value))
        covered = self.covered or _has_gaps(first, valid) or _has_gaps(value, valid)
        if value.limited and not first.limited:
            first = replace(first, limited=True)
        if value.identity is not first.identity and first.identity is not None:
            first = replace(first, identity=None, part_of=None)
        unchanged = first is self.first and valid is self.valid and covered is self.covered
        return self if unchanged else _OnChip(first, valid, covered)

    def _valid_of(self, value: Data) -> Sizes:
        rank = len(self.first.shape)
        return ((1,) * rank + value.valid)[-rank:]

    def exported(self) -> merge.Plan:
        return _OnChip(self.first, self.valid.exported(), self.covered)

    def types(self) -> list[ir.Type]:
        covered = [ir.INDEX] * 4 if self.covered else []
        return [tile_type(self.first.dtype, self.first.shape), *self.valid.types(), *covered]

    def flatten(self, value: Any) -> list[ir.Value]:
        builder = graph.current()
        depth = builder.in_core("this").depth
        if value.window and builder.created.get(value.window.buffer.value) == depth:
            value = apply("empty", [], value)
        ends = (*value.covered().defined, *value.covered().data) if self.covered else ()
        covered = map(scalar.to_index, ends)
        return [tile_of(value), *self.valid.flatten(self._valid_of(value)), *covered]

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        tile, first = next(values), self.first
        valid: Any = self.valid.rebuild(values)
        ends = [scalar.from_value(next(values), natural=True) for _ in range(4 * self.covered)]
        covered = Coverage((ends[0], ends[1]), (ends[2], ends[3])) if ends else None
        return replace(
            apply("set_valid", [tile], first, valid=valid),
            coverage=covered,
            limited=first.limited,
            identity=first.identity or object(),
            part_of=first.part_of,
        )


def _has_gaps(tile: Data, valid: merge.Plan) -> bool:
    """Whether its coverage is worth carrying. That it is a filler matters if extents vary."""
    if tile.coverage is None:
        return False
    return bool(valid.types()) or not tile.coverage.is_all_defined


def _plan(data: Data) -> merge.Plan:
    if data.tile is None:
        return _InMemory(data, merge.Same(_parts(data)))
    return _OnChip(data, merge.Same(data.valid))


merge.register(Data, _plan)
