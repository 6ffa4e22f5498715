"""Operations that change a shape, an extent, a type or a place, but no value."""

import math
from dataclasses import replace
from typing import Any

from .._core import narrow
from .._core.dtypes import HOLDERS, PAIRS, DataType, bytes_of
from .._core.errors import CompileError, UnsupportedError
from .._reader import scalar
from .._reader.scalar import Int
from . import batches, data, graph, numbers
from .data import Data, Sizes, is_one
from .types import MemorySpace, PadValue, TensorLayout, as_element

_MODES = ("none", "rint", "round", "floor", "ceil", "trunc", "odd")
_PADS = {0: PadValue.zero, math.inf: PadValue.max, -math.inf: PadValue.min}
_SPACES = (MemorySpace.Vec, MemorySpace.Mat, MemorySpace.Left, MemorySpace.Right, MemorySpace.Acc)
_STAGED_BY_MATMUL = (MemorySpace.Bias, MemorySpace.LeftScale, MemorySpace.RightScale)


def space_name(space: MemorySpace) -> str:
    if space not in _SPACES:
        raise UnsupportedError(f"a tile in {space} is not supported")
    return space.name.lower()


def axis_of(source: Data, axis: int, what: str) -> int:
    rank = len(source.shape)
    if not isinstance(axis, int) or not -rank <= axis < rank:
        raise CompileError(f"{what}: {source!r} has no axis {axis!r}")
    return axis % rank


def _wide_axes(shape: Sizes) -> list[int]:
    return [axis for axis, size in enumerate(shape) if not is_one(size)]


def _wide(shape: Sizes) -> list[Int]:
    return [shape[axis] for axis in _wide_axes(shape)]


def _gapless(tile: Data) -> list[Int]:
    """Its extents, given that it has either no gaps or no rows."""
    first, *inner = data.leading_axes(tile.shape)
    valid = [tile.shape[axis] if axis in inner else n for axis, n in enumerate(tile.valid)]
    valid[first] = scalar.select(tile.is_gapless(), valid[first], 0)
    return valid


def _reshaped_extents(old: Sizes, extents: Sizes, new: Sizes, whole_rows: bool = False) -> Sizes:
    """The same elements under the new shape. A row that they only begin counts, or does not."""
    if data.same(old, extents):
        return new
    before, after, result = _wide_axes(old), _wide_axes(new), list(new)
    units = numbers.product(extent for axis, extent in enumerate(extents) if axis not in before)
    while before and after and scalar.provably_equal(old[before[-1]], new[after[-1]]):
        result[after.pop()] = extents[before.pop()]
    if before and after:  # what remains is a run from the start
        inner = [(old[axis], extents[axis]) for axis in before[1:]]
        if any(data.is_static(pair) and pair[0] != pair[1] for pair in inner):
            raise CompileError(
                f"the valid {list(extents)} of {list(old)} are no rectangle in {list(new)}; "
                "use fillpad first"
            )
        count = extents[before[0]] * numbers.product(size for size, _ in inner)
        pitch = numbers.product(new[axis] for axis in after[1:])
        result[after[0]] = count // pitch if whole_rows else scalar.ceildiv(count, pitch)
    result[next(iter(_wide_axes(new)), 0)] *= units
    return data.sizes(result, "reshape")


def _viewed_strides(source: Data, shape: Sizes) -> Sizes | None:
    assert source.window
    before, after = _wide_axes(source.shape), _wide_axes(shape)
    strides, own = list(data.dense_strides(shape)), source.window.strides
    if data.same(
        *(tuple(s[axis] for axis in axes) for s, axes in ((source.shape, before), (shape, after)))
    ):
        for old, new in zip(before, after, strict=True):
            strides[new] = own[old]
        return tuple(strides)
    dense = data.dense_strides(source.shape)
    return tuple(strides) if all(scalar.provably_equal(own[a], dense[a]) for a in before) else None


def reshape(input: Data, shape: Any) -> Data:
    """The same elements in the same order. In global memory it shares the source's storage."""
    source, shape = data.wanted(input, "reshape"), data.sizes(shape, "reshape")
    if data.same(shape, source.shape):
        return source
    old, new = numbers.product(source.shape), numbers.product(shape)
    fits = new == old if data.is_static((old, new)) else scalar.wrap(new) <= old
    scalar.require(fits, "cannot reshape {} elements to {}", old, new)
    valid = _reshaped_extents(source.shape, source.valid, shape)
    if source.tile and source.may_have_gaps() and _wide(shape) != _wide(source.shape):
        data.require_gapless(source, "this reshape")
        if source.is_current():  # a plain load can be made again in another space
            whole = tuple(map(scalar.simplify, _gapless(source)))
            source = data.loaded(replace(source, valid=whole, tile=None))
    strides = source.window and _viewed_strides(source, shape)
    window = None
    if source.window and strides:
        room = _reshaped_extents(source.shape, source.window.room, shape, whole_rows=True)
        window = replace(source.window, strides=strides, room=room)
        valid = valid if source.tile else tuple(map(scalar.minimum, valid, room))
    if source.tile is None and not window and graph.current().launch is None:
        raise CompileError("the orchestration can reshape only a contiguous tensor")
    if (source.tile is None and window) or (
        source.tile and data.plane(shape) == data.plane(source.shape)
    ):
        return replace(source, shape=shape, valid=valid, window=window)
    return data.apply("reshape", [source], source, shape=shape, valid=valid)


def view(tensor: Data, shape: Any = None, valid_shape: Any = None, *, layout: Any = None) -> Data:
    """The same storage under another shape. The layout DN exchanges the last two axes."""
    source = data.wanted(tensor, "view")
    if layout not in (None, TensorLayout.ND, TensorLayout.DN) or not source.window:
        raise UnsupportedError(f"view: {layout or 'a tile'} is not supported")
    by_columns = not is_one(source.window.strides[-1])
    if shape is not None and layout is TensorLayout.DN:
        source = data.transposed_view(reshape(source, data.swapped(data.sizes(shape, "view"))))
    elif shape is not None:
        source = reshape(source, shape)
    elif layout is None:
        raise CompileError("view expects a shape or a layout")
    elif by_columns != (layout is TensorLayout.DN):
        source = data.transposed_view(source)
    if not valid_shape:
        return source
    given = data.sizes(valid_shape, "valid_shape", len(source.shape))
    return replace(source, valid=tuple(map(numbers.clamp, given, source.valid)), limited=True)


def widened(tile: Data) -> Data:
    """FP4, INT4 and HiFloat8 as the wider type that holds them."""
    return replace(tile, dtype=HOLDERS[tile.dtype]) if tile.dtype in HOLDERS else tile


def _lanes(tile: Data) -> narrow.Lanes:
    def binary(name: str, a: Data, b: Any) -> Data:
        operand = b if isinstance(b, Data) else numbers.to_scalar(b, a.dtype)
        return data.apply(name, [a, operand], a)

    return narrow.Lanes(widened(tile), narrow.Language(binary, cast, reinterpret_view))


def _reinterpreted_narrow(source: Data, dtype: DataType) -> Data:
    if source.dtype in HOLDERS:
        return reinterpret_view(narrow.packed(_lanes(source), source.dtype).value, dtype)
    raw = _lanes(reinterpret_view(source, DataType.DT_UINT8))
    values: Data = narrow.unpacked(raw, dtype).value
    return replace(values, dtype=dtype)


def reinterpret_view(data_: Data, dtype: DataType, *, shape: Any = None) -> Data:
    """The same bytes as other elements; the last axis scales."""
    source = data.wanted(data_, "reinterpret_view")
    if (dtype := PAIRS.get(dtype, dtype)) in HOLDERS or source.dtype in HOLDERS:
        result = _reinterpreted_narrow(source, dtype)
        return result if shape is None else reshape(result, shape)
    before, after = bytes_of(source.dtype), bytes_of(dtype)
    sizes, valid = (
        data.sizes([*items[:-1], items[-1] * before // after], "reinterpret_view")
        for items in (source.shape, source.valid)
    )
    result = data.apply("reshape", [source], source, dtype=dtype, shape=sizes, valid=valid)
    return result if shape is None else reshape(result, shape)


def matrix_at(source: Data, place: Sizes) -> Data:
    """One matrix of a batch, by the shortest way: made anew, loaded anew, or else extracted."""
    if len(source.shape) < 3 or not _wide_axes(source.shape[:-2]):
        return reshape(source, data.plane(source.shape))
    own = batches.own_place(source.shape, place)
    if batch := batches.batch_of(source):
        return batch.make(own)
    if not source.is_current():
        return batches.matrix_of(source, own)
    assert source.window
    window, rows = source.window, source.valid[-2] * batches.holds(source, own)
    offset = sum((a * b for a, b in zip(own, window.strides, strict=False)), window.offset)
    window = replace(window, offset=offset, strides=window.strides[-2:], room=window.room[-2:])
    valid = (scalar.simplify(rows), source.valid[-1])
    part = replace(source, shape=source.shape[-2:], valid=valid, window=window, tile=None)
    return data.loaded(replace(part, coverage=None, part_of=None))


def held(source: Data) -> Data:
    """The elements as they are now, whatever is stored later."""
    by_rows = source.window and is_one(source.window.strides[-1])
    return data.loaded(source) if source.tile is None and by_rows else source


def transpose(input: Data, axis1: int, axis2: int, tmp_tile: Any = None) -> Data:
    """Exchanges two axes."""
    source = data.wanted(input, "transpose")
    a, b = sorted(axis_of(source, axis, "transpose") for axis in (axis1, axis2))
    if a == b:
        return source
    if source.tile is None and graph.current().launch is None:
        return data.transposed_view(source, a, b)
    shape, valid = data.swapped(source.shape, a, b), data.swapped(source.valid, a, b)
    if data.plane(shape) != data.plane(source.shape)[::-1] or b != len(shape) - 1:
        if a == len(shape) - 2:
            source = held(source)
            like = replace(source, shape=shape, valid=valid)
            return batches.joined(like, lambda at: transpose_view(matrix_at(source, at)))
        if len(_wide_axes(source.shape[a : b + 1])) > 1:
            raise UnsupportedError(f"transposing axes {a} and {b} of {source!r} is not supported")
        return reshape(source, shape)
    data.require_gapless(source, "this transpose")
    return data.apply("transpose", [source], source, shape=shape, valid=valid)


def transpose_view(tile: Data) -> Data:
    """The tile with its rows and columns exchanged."""
    return transpose(tile, -2, -1)


def set_validshape(input: Data, valid_rows: Int, valid_cols: Int) -> Data:
    """The same tile, with this many valid rows and columns."""
    source = data.wanted(input, "set_validshape")
    rank = max(len(source.shape), 2)
    if _wide_axes(source.shape[:-2]):
        raise CompileError(f"set_validshape expects two axes, not {source!r}")
    given = data.sizes([*(1,) * (rank - 2), valid_rows, valid_cols], "set_validshape")
    given = given[-len(source.shape) :]
    if source.tile is None:
        assert source.window
        valid = tuple(map(numbers.clamp, given, source.window.room))
        return replace(source, valid=valid, limited=True)
    valid = tuple(map(numbers.clamp, given, source.shape))
    return replace(data.apply("set_valid", [source], source, valid=valid), limited=True)


def fillpad_expand(value: Data, shape: Any, pad_value: Any = PadValue.zero) -> Data:
    """A tile of that shape, all valid: the source where it is valid, and elsewhere the padding."""
    pad = _PADS.get(pad_value, pad_value) if isinstance(pad_value, int | float) else pad_value
    if not isinstance(pad, PadValue) or pad is PadValue.null:
        raise CompileError(f"a tile is padded with PadValue.zero, min or max, not {pad_value!r}")
    shape = data.sizes(shape, "fillpad", len(data.wanted(value, "fillpad").shape))
    if not value.may_have_gaps():
        return data.apply("fillpad", [value], value, shape=shape, pad=pad.name)
    if not data.same(shape[:-2], value.shape[:-2]):
        raise UnsupportedError("padding the outer axes of a tile with gaps is not supported")
    source, like = held(value), replace(value, shape=shape, valid=shape)
    return batches.stacked(
        like, lambda at: fillpad_expand(batches.matrix_of(source, at), shape[-2:], pad)
    )


def fillpad(value: Data, pad_value: Any = PadValue.zero) -> Data:
    """Fills all that lies outside the valid region with `pad_value`."""
    return fillpad_expand(value, data.wanted(value, "fillpad").shape, pad_value)


def cast(input: Any, target_type: Any, mode: str | int = "round") -> Any:
    """By default, ties round away from zero."""
    if not isinstance(input, Data):
        return numbers.cast(input, target_type)
    target_type = as_element(target_type)
    if not isinstance(target_type, DataType):
        raise CompileError(f"a tensor cannot be cast to {target_type!r}")
    name = _MODES[mode] if isinstance(mode, int) and 0 <= mode < len(_MODES) else mode
    if name not in _MODES:
        raise CompileError(f"cast has the modes {', '.join(_MODES)}, not {mode!r}")
    if input.dtype is (target_type := PAIRS.get(target_type, target_type)):
        return input
    if input.dtype in HOLDERS:
        return cast(widened(input), target_type, mode)
    if target_type in HOLDERS:
        wide = _lanes(input).cast(DataType.DT_FP32)
        return replace(narrow.rounded(wide, target_type, name).value, dtype=target_type)
    result = data.apply("cast", [input], input, dtype=target_type, mode=name)
    if (batch := batches.batch_of(input)) and result.tile:
        each = batch._replace(make=lambda at: cast(batch.make(at), target_type, mode))
        graph.current().batches[result.tile] = each
    return result


def move(tile: Data, target_memory: MemorySpace, blayout: Any = None, slayout: Any = None) -> Data:
    """Copies a tile to another memory space, in the layout that the compiler chooses."""
    if target_memory in _STAGED_BY_MATMUL:
        return data.loaded(tile) if data.wanted(tile, "move").tile is None else tile
    if target_memory is MemorySpace.Acc:
        raise CompileError("only a matmul leads into Acc")
    return data.placed(data.wanted(tile, "move"), space_name(target_memory))


def concat(src0: Data, src1: Data) -> Data:
    """Side by side."""
    a, b = data.wanted(src0, "concat"), data.wanted(src1, "concat")
    if not data.same(a.shape[:-1], b.shape[:-1]):
        raise CompileError(f"concat expects equal numbers of rows, not {a!r} and {b!r}")
    shape = (*a.shape[:-1], a.shape[-1] + b.shape[-1])
    valid = (*a.valid[:-1], scalar.simplify(a.shape[-1] + b.valid[-1]))
    result = data.apply("empty", [], a, shape=shape, valid=valid)
    for part, col in ((a, 0), (b, a.shape[-1])):
        result = data.apply("insert", [result, part, 0, col], result)
    return result
