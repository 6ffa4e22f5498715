"""`x[...]` and `x[...] = y`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from .._core import ir
from .._core.dtypes import DataType
from .._core.errors import CompileError, UnsupportedError
from .._reader import scalar
from .._reader.scalar import Int
from . import graph, views
from .layout import expand_clone
from .shaping import assemble, drop_axes, full, move, unsqueeze, view
from .tensor import Tensor, indices, known_extent, method, read, type_of


class _Axis(NamedTuple):
    """What a subscript takes of one axis."""

    start: Int
    length: Int  # it may overhang
    valid: "Int | None" = None  # if it ends sooner, because its stop counts from the valid end
    is_index: bool = False
    is_open: bool = False  # `start:`, which as a target gives only an offset
    is_bare: bool = False  # `:`


def _expand_key(input: Tensor, key: object) -> list[Any]:
    """One slice or index for each axis."""
    parts: list[Any] = list(key) if isinstance(key, tuple) else [key]
    dots = next((at for at, part in enumerate(parts) if part is ...), len(parts))
    missing = input.dim - len(parts) + (dots < len(parts))
    if missing < 0:
        raise CompileError(f"{input!r} has {input.dim} axes, but the subscript has {len(parts)}")
    parts[dots : dots + 1] = [slice(None)] * missing
    for part in parts:
        plain = isinstance(part, slice) and (
            part.step is None or scalar.provably_equal(part.step, 1)
        )
        ends = [end for end in (part.start, part.stop) if end is not None] if plain else [part]
        if not all(map(scalar.is_integer, ends)) or scalar.is_condition(part):
            raise UnsupportedError(
                f"the subscript {part!r} is not supported; use integers and slices with step 1"
            )
    return parts


def _index(input: Tensor, axis: int, given: object) -> _Axis:
    index = at = scalar.simplify(given)
    size = input.shape[axis]
    if not scalar.is_natural(index):
        at = scalar.select(index < 0, known_extent(input, axis) + index, index)
    inside = (scalar.wrap(at) >= 0) & (scalar.wrap(at) < size)
    scalar.require(inside, "index {} is outside an axis of size {}", index, size)
    return _Axis(at, 1, is_index=True)


def _from_end(position: Int, end: Int) -> Int:
    if scalar.is_natural(position):
        return position
    return scalar.select(position < 0, scalar.maximum(end + position, 0), position)


def _slice(input: Tensor, axis: int, part: slice) -> _Axis:
    size = input.shape[axis]
    if part.start is None and part.stop is None:
        return _Axis(0, size, is_bare=True)
    start = 0 if part.start is None else scalar.simplify(part.start)
    stop = size if part.stop is None else scalar.simplify(part.stop)
    is_open = part.stop is None and scalar.is_natural(start)
    if scalar.is_natural(start) and scalar.is_natural(stop):
        return _Axis(start, scalar.maximum(stop - start, 0), is_open=is_open)
    end, span = known_extent(input, axis), scalar.simplify(stop - start)
    if scalar.is_unknown(start) and part.stop is not None and isinstance(span, int) and span > 0:
        # The length stays a constant, so a start that is still negative stops the run.
        return _Axis(scalar.select(stop < 0, end + start, start), span)
    length = scalar.maximum(_from_end(stop, size) - _from_end(start, size), 0)
    first, is_open = _from_end(start, end), part.stop is None and scalar.is_unknown(start)
    if scalar.provably_equal(end, size):
        return _Axis(first, length, is_open=is_open)
    valid = scalar.maximum(scalar.minimum(_from_end(stop, end), end) - first, 0)
    if isinstance(length, int):
        scalar.require(valid <= length, "this slice has {} valid elements, not {}", valid, length)
    cut_short = not scalar.is_natural(stop)
    return _Axis(first, length if isinstance(length, int) else valid, valid if cut_short else None,
                 is_open=is_open)  # fmt: skip


def _window(input: Tensor, key: object) -> list[_Axis]:
    parts = enumerate(_expand_key(input, key))
    return [(_slice if isinstance(part, slice) else _index)(input, at, part) for at, part in parts]


def _indexed(window: Sequence[_Axis]) -> list[int]:
    return [at for at, axis in enumerate(window) if axis.is_index]


def _valid_shape(window: Sequence[_Axis]) -> list[Int] | None:
    if all(axis.valid is None for axis in window):
        return None
    return [axis.length if axis.valid is None else axis.valid for axis in window]


# ---- Reading ----


def _take(input: Tensor, window: Sequence[_Axis]) -> Tensor:
    sizes, starts = [axis.length for axis in window], [axis.start for axis in window]
    part = view(input, sizes, starts, valid_shape=_valid_shape(window))
    return drop_axes(part, _indexed(window)) if _indexed(window) else part


def _element(input: Tensor, window: Sequence[_Axis]) -> scalar.SymbolicScalar:
    where = [read(input), *indices([axis.start for axis in window])]
    number = scalar.from_value(graph.current().value("pto_tensor.read", where, ir.INDEX))
    if input.dtype is DataType.DT_UINT64:
        scalar.require(number >= 0, "this element does not fit in a run-time integer")
    return number != 0 if input.dtype is DataType.DT_BOOL else number


def _is_contiguous(input: Tensor, window: Sequence[_Axis]) -> bool:
    wide = [at for at, axis in enumerate(window) if not scalar.provably_equal(axis.length, 1)]
    return all(
        scalar.provably_equal(axis.start, 0) and scalar.provably_equal(axis.length, size)
        for axis, size in [*zip(window, input.shape, strict=True)][
            min(wide, default=input.dim) + 1 :
        ]
    )


@method("__getitem__")
def _get_item(input: Tensor, key: object) -> Tensor | scalar.SymbolicScalar:
    """One element of an integer tensor is a run-time integer. `x[axis:index]` is a gather."""
    if isinstance(key, slice) and isinstance(key.stop, Tensor):
        return input.gather(key.start, key.stop)
    window = _window(input, key)
    dropped = _indexed(window)
    if len(dropped) == input.dim:
        return _take(input, window) if input.dtype.is_float else _element(input, window)

    def put(source: Tensor, offsets: Sequence[Int] | None = None) -> None:
        inner = [*(offsets or [0] * source.dim)]
        for at in dropped:
            source = unsqueeze(source, at)
            inner.insert(at, 0)
        rest = [
            axis._replace(start=axis.start + offset, length=axis.length - offset)
            for axis, offset in zip(window, inner, strict=True)
        ]
        for at, offset in enumerate(inner):
            scalar.require(
                offset >= 0, f"the offset on axis {at} is {{}}, which is negative", offset
            )
            _require_ends_in_time(input, at, rest[at], source)
        assemble(source, [axis.start for axis in rest], input)

    box = [(axis.start, axis.length) for axis in window]
    contiguous = _is_contiguous(input, window)
    return views.derive(
        input, views.Derivation(lambda: _take(input, window), put, put, box, dropped, contiguous)
    )


# ---- Writing ----


def _room(whole: Tensor, at: int, axis: _Axis) -> Int:
    """How many elements the slice has in NumPy."""
    length = axis.length if axis.valid is None else axis.valid
    return scalar.maximum(scalar.minimum(length, whole.shape[at] - axis.start), 0)


def _require_ends_in_time(whole: Tensor, at: int, axis: _Axis, value: Tensor) -> None:
    """That nothing is written past the slice. Past the tensor is pto-guard-extents' business."""
    length = axis.length if axis.valid is None else axis.valid
    fits = scalar.settled(scalar.wrap(value.shape[at]) <= length)
    ends = scalar.settled(scalar.wrap(whole.shape[at]) <= axis.start + length)
    if fits is not True and ends is not True:
        extent = value.valid_shape[at]
        message = f"cannot assign {{}} elements on axis {at} to a slice of {{}}"
        holds = ends | (extent <= scalar.maximum(length, 0))
        scalar.require(holds, message, extent, scalar.maximum(length, 0))


def _with_every_axis(whole: Tensor, window: list[_Axis], value: Tensor) -> Tensor:
    """An axis that it lacks in front is one that NumPy repeats, open or not."""
    indexed = _indexed(window)
    for at in [at for at in range(whole.dim) if at not in indexed][::-1][value.dim :]:
        window[at] = window[at]._replace(is_open=False)
        value = unsqueeze(value, 0)
    for at in indexed[: max(whole.dim - value.dim, 0)]:
        value = unsqueeze(value, min(at, value.dim))
    if value.dim != whole.dim or any(type_of(value).shape[at] != 1 for at in indexed):
        raise CompileError(f"{value!r} does not fit this subscript of {whole!r}")
    return value


def _fitted(whole: Tensor, window: list[_Axis], value: Tensor) -> Tensor:
    """The value, with its axes of size 1 repeated over the slices that have ends."""
    value = _with_every_axis(whole, window, value)
    sizes, valid, repeats = value.shape, value.valid_shape, False
    by_offsets = any(axis.is_open for axis in window)  # then a bare `:` is one too
    for at, axis in enumerate(window):
        room, single = _room(whole, at, axis), type_of(value).shape[at] == 1
        if axis.is_open:
            if single and isinstance(axis.start, int) and axis.start:
                message = (
                    f"NumPy would repeat this value {{}} times on axis {at}, and PyPTO write it "
                    "once; give the slice a stop"
                )
                scalar.require(room <= 1, message, room)
        elif single and scalar.settled(scalar.wrap(axis.length) <= 1) is not True:
            sizes[at], valid[at], repeats = axis.length, room, True
            if isinstance(room, int):
                sizes[at] = room
        elif not axis.is_index and not (by_offsets and axis.is_bare):
            if scalar.settled(scalar.wrap(axis.length) <= sizes[at]) is not True:
                message = f"cannot assign {{}} elements on axis {at} to a slice of {{}}"
                scalar.require(room <= sizes[at], message, sizes[at], room)
            _require_ends_in_time(whole, at, axis, value)
    return expand_clone(value, sizes, valid_shape=valid) if repeats else value


def _filling(whole: Tensor, window: Sequence[_Axis], number: object) -> Tensor:
    rooms = [1 if axis.is_index else _room(whole, at, axis) for at, axis in enumerate(window)]
    sizes = [
        room if isinstance(room, int) else axis.length
        for room, axis in zip(rooms, window, strict=True)
    ]
    exact = all(map(scalar.provably_equal, sizes, rooms))
    return full(sizes, number, whole.dtype, valid_shape=None if exact else rooms)


def _is_everything(part: object) -> bool:
    if isinstance(part, slice):
        return part.start is None and part.stop is None and part.step is None
    return part is ...


@method("__setitem__")
def _set_item(whole: Tensor, key: object, value: Any) -> None:
    """As in NumPy, except that a slice without a stop gives only an offset to a tensor."""
    if isinstance(key, slice) and isinstance(key.stop, Tensor):
        whole.scatter_(key.start, key.stop, value)
        return
    parts = key if isinstance(key, tuple) else (key,)
    if all(map(_is_everything, parts)):
        if len(parts) > 1:
            _expand_key(whole, key)
        if not isinstance(value, Tensor):
            value = full(whole.shape, value, whole.dtype)
        elif whole._type and _must_repeat(whole, value):
            value = expand_clone(value, whole.shape)
        move(whole, value)
        return
    window = _window(whole, key)
    value = (_fitted if isinstance(value, Tensor) else _filling)(whole, window, value)
    assemble(value, [axis.start for axis in window], whole)


def _must_repeat(whole: Tensor, value: Tensor) -> bool:
    """Whether a value for the whole of a tensor has to be broadcast."""
    given, wanted = type_of(value).shape, type_of(whole).shape
    pairs = zip(given[::-1], wanted[::-1], strict=False)
    return len(given) < len(wanted) or (
        len(given) == len(wanted) and any(a == 1 != b for a, b in pairs)
    )
