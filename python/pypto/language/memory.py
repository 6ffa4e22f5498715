"""Making tensors, taking parts of them, and writing to them."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

import _ptoc

from .._core import ir
from .._core.dtypes import HOST_DTYPES, DataType, bytes_of
from .._core.errors import CompileError, UnsupportedError, refuse_keywords
from .._reader import real, regions, scalar
from .._reader.scalar import Int
from . import batches, coverage, data, graph, numbers, shaping, tasks
from .data import Data, Sizes, is_one
from .types import AtomicType, MemorySpace, TensorLayout, as_element

_LARGEST_TILE = 512 << 10  # bytes; a larger slice stays a view of global memory
_COPIED_AT_ONCE = 4096  # elements

# ---- Making ----


def _dtype(dtype: object, what: str) -> DataType:
    dtype = as_element(dtype)
    if not isinstance(dtype, DataType):
        raise CompileError(f"{what} expects a dtype such as pl.FP32, not {dtype!r}")
    if dtype not in HOST_DTYPES.values():
        raise UnsupportedError(f"{what}: tensors of {dtype.name} are not supported")
    return dtype


def _blank(shape: Any, dtype: object, what: str, tile_level: bool = False) -> Data:
    sizes = data.sizes(shape, what)
    return Data(_dtype(dtype, what), sizes, sizes, tile_level=tile_level)


def require_fits(number: Any, dtype: DataType) -> None:
    """That a number can be an element. A float loses its fraction to an integer type."""
    if isinstance(number, float) and not dtype.is_float:
        if not math.isfinite(number):
            raise CompileError(f"{number} does not fit in {dtype.name}")
        number = int(number)
    real.require_fits(number, dtype.element, dtype.name)


def _bits(value: float, dtype: DataType) -> int:
    name = next(name for name, known in HOST_DTYPES.items() if known is dtype)
    return int.from_bytes(np.array(value).astype(name).tobytes(), "little", signed=True)


def create_tensor(
    shape: Any,
    dtype: DataType,
    layout: TensorLayout = TensorLayout.ND,
    manual_dep: bool = False,
    init_value: float | None = None,
) -> Data:
    """A tensor in global memory, or a tile within a core. Only `init_value` gives it contents."""
    refuse_keywords("create_tensor", layout=layout is not TensorLayout.ND and layout)
    blank, builder = _blank(shape, dtype, "create_tensor"), graph.current()
    dtype = blank.dtype
    if builder.launch:
        return data.apply("empty", [], blank) if init_value is None else expands(blank, init_value)
    if not 1 <= len(blank.shape) <= _ptoc.MAX_RANK:
        raise UnsupportedError(f"a tensor has 1 to {_ptoc.MAX_RANK} axes, not {len(blank.shape)}")
    if init_value is not None and not isinstance(init_value, int | float):
        raise CompileError(f"init_value expects a constant, not {init_value!r}")
    static = tuple(size if isinstance(size, int) else None for size in blank.shape)
    dynamic = [scalar.to_index(size) for size in blank.shape if not isinstance(size, int)]
    if init_value is not None:
        require_fits(init_value, dtype)
    fill = None if init_value is None else _bits(init_value, dtype)
    type = ir.Type(dtype.element, "memref", static)
    buffer = builder.value("pto_exec.alloc", dynamic, type, fill=fill)
    if init_value is None:
        builder.created[buffer] = len(builder.regions)
    if manual_dep:
        builder.untracked.append(buffer)
    return data.whole(buffer, blank.shape)


def full(shape: Any, dtype: DataType, value: Any) -> Data:
    """A tensor that holds one value everywhere."""
    return create_tensor(shape, dtype, init_value=value)


def expands(target: Data, scalar: Any) -> Data:
    """A tile like `target`, with one value everywhere."""
    require_fits(scalar, data.wanted(target, "expands").dtype)
    return data.apply("full", [numbers.to_scalar(scalar, target.dtype)], target)


def full_tile(shape: Any, dtype: DataType, value: Any) -> Data:
    """A tile that holds one value everywhere."""
    return expands(_blank(shape, dtype, "full", True), value)


def create_tile(
    shape: Any,
    dtype: DataType,
    target_memory: MemorySpace = MemorySpace.Vec,
    transpose: bool | None = None,
    *,
    flat_layout: bool | None = None,
) -> Data:
    """A new tile in a memory space. Its contents are undefined until it is written."""
    refuse_keywords("create_tile", flat_layout=flat_layout)
    in_vec = target_memory is MemorySpace.Vec or transpose  # which alone can be filled by columns
    space = None if in_vec else shaping.space_name(target_memory)
    return data.placed(data.apply("empty", [], _blank(shape, dtype, "create_tile", True)), space)


def create_l1(shape: Any, dtype: DataType, transpose: bool = False) -> Data:
    """A matrix operand for `gather_row` to fill."""
    return replace(create_tile(shape, dtype, MemorySpace.Mat, transpose), tile_level=False)


def dim(tensor: Data, axis: int) -> Int:
    """The size of one axis of a tensor."""
    shape = data.wanted(tensor, "dim").shape
    return shape[shaping.axis_of(tensor, axis, "dim")]


def with_strides(tensor: Data, strides: Any) -> Data:
    """An argument whose elements lie otherwise in its buffer; by default, by columns."""
    assert tensor.window
    by_columns = data.swapped(data.dense_strides(data.swapped(tensor.shape)))
    strides = data.sizes(strides, "stride", len(tensor.shape)) if strides else by_columns
    last = sum((size - 1) * stride for size, stride in zip(tensor.shape, strides, strict=True))
    inside = numbers.every(scalar.wrap(stride) >= 0 for stride in strides)
    inside = scalar.wrap(inside) & (scalar.wrap(last) < numbers.product(tensor.shape))
    scalar.require(inside, "these strides lead outside the argument")
    return replace(tensor, window=replace(tensor.window, strides=strides))


def no_dep(tensor: Data) -> Data:
    """The same tensor, which does not order the task that it is given to."""
    if not data.wanted(tensor, "no_dep").window:
        raise CompileError("no_dep expects a tensor in global memory")
    assert tensor.window
    return replace(tensor, window=replace(tensor.window, untracked=True))


# ---- Parts ----


def _remains(extent: Int, offset: Int, size: Int) -> Int:
    return numbers.clamp(extent - offset, size)


def _narrowed(valid: Sizes, given: Any) -> Sizes:
    if given is None:
        return valid
    return tuple(map(numbers.clamp, data.sizes(given, "valid_shape", len(valid)), valid))


def view(source: Data, shape: Sizes, offset: Sizes, valid_shape: Any = None) -> Data:
    """Part of a tensor in global memory. It may overhang, except on an axis of size 1."""
    assert source.window
    window, room, valid = source.window, [], []
    checks = [window.inside]
    for size, at, exists, holds in zip(shape, offset, window.room, source.valid, strict=True):
        if isinstance(at, int) and at < 0:
            raise CompileError(f"an offset cannot be negative, but this is {at}")
        checks.append(scalar.wrap(at) >= 0)
        if is_one(size):
            checks.append(scalar.wrap(at) + 1 <= exists)
        room.append(1 if is_one(size) else _remains(exists, at, size))
        valid.append(
            room[-1] if scalar.provably_equal(holds, exists) else _remains(holds, at, size)
        )
    start = sum((at * stride for at, stride in zip(offset, window.strides, strict=True)), 0)
    start = scalar.simplify(window.offset + start)
    window = replace(window, offset=start, room=tuple(room), inside=numbers.every(checks))
    narrowed = _narrowed(tuple(valid), valid_shape)
    limited = source.limited or valid_shape is not None
    return Data(source.dtype, shape, narrowed, window, tile_level=source.tile_level,
                space=source.space, limited=limited)  # fmt: skip


def _corner(whole: Data, shape: Sizes, offset: Sizes) -> list[Int]:
    """Where a part begins among a tile's rows and columns."""
    leading = [axis for axis in range(len(shape) - 1) if not is_one(shape[axis])]
    if leading and not data.same(shape[leading[0] + 1 : -1], whole.shape[leading[0] + 1 : -1]):
        raise UnsupportedError("a part of a tile whose rows are not adjacent is not supported")
    for size, at, limit in zip(shape, offset, whole.shape, strict=True):
        scalar.require(scalar.wrap(at) >= 0, "the offset {} is negative", at)
        message = "{} elements from {} on do not fit in a tile's {}"
        scalar.require(scalar.wrap(at) + size <= limit, message, size, at, limit)
    pitches = data.dense_strides(whole.shape[:-1])
    return [scalar.simplify(sum(a * b for a, b in zip(offset, pitches, strict=False))), offset[-1]]


def _extract(
    source: Data, shape: Sizes, offset: Sizes, valid_shape: Any, space: Any = None
) -> Data:
    valid = tuple(
        size if scalar.provably_equal(holds, all) else _remains(holds, at, size)
        for size, at, holds, all in zip(shape, offset, source.valid, source.shape, strict=True)
    )
    valid = _narrowed(valid, valid_shape)
    corner = _corner(source, shape, offset)
    if data.same(shape, source.shape) and not space:
        part = data.apply("set_valid", [source], source, valid=valid)
    else:
        part = data.apply("extract", [source, *corner], source, shape=shape, valid=valid)
        part = data.placed(part, space)
    return replace(part, limited=part.limited or valid_shape is not None)


def extract(src: Data, index_row: Int, index_col: Int, shape: Any, *, target_memory: Any) -> Data:
    """Copies the part of a tile that starts at that row and column to another memory space."""
    offset = data.sizes([index_row, index_col], "extract", len(data.wanted(src, "extract").shape))
    space = shaping.space_name(target_memory)
    return _extract(src, data.sizes(shape, "extract", 2), offset, None, space)


def _without(items: Sizes, axes: Any) -> Sizes:
    return tuple(item for axis, item in enumerate(items) if axis not in axes)


def _drop(part: Data, axes: Any) -> Data:
    if not all(is_one(part.shape[axis]) for axis in axes):
        raise CompileError(f"drop_dims expects axes of size 1, not {list(axes)} of {part!r}")
    if part.window is None:
        shape = _without(part.shape, axes)
        return shaping.reshape(part, (1,) * (2 * part.tile_level - len(shape)) + shape)
    window = part.window
    window = replace(
        window, strides=_without(window.strides, axes), room=_without(window.room, axes)
    )
    return replace(
        part, shape=_without(part.shape, axes), valid=_without(part.valid, axes), window=window
    )


def slice(
    input: Data,
    shape: Any,
    offset: Any,
    valid_shape: Any = None,
    drop_dims: Any = None,
    pad_value: Any = None,
    clamp: bool = False,
) -> Data:
    """Part of a tensor. It is valid only where the source is, whatever `clamp` says."""
    rank = len(data.wanted(input, "slice").shape)
    shape, offset = data.sizes(shape, "slice", rank), data.sizes(offset, "slice", rank)
    part = (view if input.is_current() else _extract)(input, shape, offset, valid_shape)
    if drop_dims:
        part = _drop(part, drop_dims)
    if input.tile is not None:
        part = replace(part, part_of=data.PartOf(input.identity, input.shape, offset, shape))
    if part.tile is None and graph.current().launch and data.is_static(shape):
        small = 0 < math.prod(shape) * bytes_of(part.dtype) <= _LARGEST_TILE
        part = data.loaded(part) if small else part
    if pad_value is not None:
        padded = shaping.fillpad(part, pad_value)
        part = data.apply("set_valid", [padded], padded, valid=part.valid)
    return part


def in_memory(tensor: object, what: str) -> Data:
    tensor = data.wanted(tensor, what)
    if tensor.window is None or tensor.tile_level:
        raise CompileError(f"{what} expects a tensor in global memory, not one on the chip")
    return tensor


def load(
    tensor: Data,
    offsets: Any,
    shapes: Any,
    valid_shape: Any = None,
    target_memory: MemorySpace = MemorySpace.Vec,
    clamp: bool = False,
) -> Data:
    """Copies the part of a tensor that starts at `offsets` into a tile of `shapes`."""
    graph.current().in_core("load")
    if target_memory not in (MemorySpace.Vec, MemorySpace.Mat):
        raise CompileError(f"load reaches Vec or Mat, not {target_memory}")
    if not data.wanted(tensor, "load").window:
        return replace(slice(tensor, shapes, offsets, valid_shape), tile_level=True)
    rank = len(tensor.shape)
    shape, offset = data.sizes(shapes, "load", rank), data.sizes(offsets, "load", rank)
    part = view(tensor, shape, offset, valid_shape)
    space = "mat" if target_memory is MemorySpace.Mat else None
    return data.loaded(replace(part, tile_level=True, space=space))


# ---- Writing ----


def _ranked(items: Sizes, rank: int, shape: Sizes) -> Sizes:
    """With leading axes of size 1 added or dropped."""
    extra = len(shape) - rank
    if not all(map(is_one, shape[: max(extra, 0)])):
        raise CompileError(f"cannot write {list(shape)} to a tensor of {rank} axes")
    if extra <= 0:
        return (1,) * -extra + items
    return (scalar.simplify(numbers.product(items[: extra + 1])), *items[extra + 1 :])


def record_store(target: Data) -> None:
    assert target.window
    builder, buffer = graph.current(), target.window.buffer.value
    builder.stores[buffer] = builder.stores.get(buffer, 0) + 1
    builder.created.pop(buffer, None)
    if (region := builder.borrowed.pop(buffer, None)) in builder.regions:
        raise regions.StartOver(builder.regions.index(region), lambda: None)


def _converted(source: Data, dtype: DataType) -> Data:
    """The way out of a matmul's sum narrows floats."""
    if source.dtype is not dtype and not (source.dtype is DataType.DT_FP32 and dtype.is_float):
        raise CompileError(f"cannot write {source!r} to a tensor of {dtype.name}; cast it first")
    return data.wanted(shaping.cast(source, dtype, "rint"), "this")


def _require_whole_data(source: Data, written: Data, place: Data) -> None:
    """That a store writes all the data that it should, and nothing that was never computed."""
    extents = written.extents()
    for axis in range(2):
        nothing = scalar.wrap(extents[1 - axis]) == 0
        coverage.require_defined(source, axis, scalar.select(nothing, 0, extents[axis]))
        if source.coverage is not None:
            coverage.require_kept(source, axis, source.extents()[axis], place.extents()[axis])
        coverage.require_kept(source, axis, extents[axis], source.extents()[axis])


def _store(source: Data, target: Data, offset: Sizes, atomic: AtomicType) -> None:
    assert target.window
    rank = len(target.shape)
    if (batch := batches.batch_of(source)) and len(source.shape) <= rank:
        for place in batches.places(source.shape):
            shift = ((0,) * rank + place + (0, 0))[-rank:]
            corner = data.sizes([a + b for a, b in zip(offset, shift, strict=True)], "store")
            _store_matrix(batch.make(place), target, corner, atomic)
        return
    shape, valid = (_ranked(items, rank, source.shape) for items in (source.shape, source.valid))
    part = view(replace(target, valid=target.window.room), shape, offset, valid)
    if target.window.buffer.value in graph.current().parameters:
        _require_whole_data(
            source, part, view(replace(target, valid=target.window.room), shape, offset)
        )
    tile = data.tile_of(_converted(source, target.dtype))
    whole = Data(target.dtype, source.shape, source.valid, tile=tile)

    def put(tile: ir.Value, place: Data) -> None:
        window = data.window_value(place, [tile])
        graph.current().perform("atomic_add" if atomic else "store", [tile, window], axes=(0, 1))

    def put_run(run: Data, row: Int) -> None:
        put(data.tile_of(data.apply("extract", [whole, row, 0], run)), run)

    def by_runs() -> None:
        data.each_run(part, put_run, [])

    if not part.may_have_gaps():
        put(tile, part)
    elif scalar.is_unknown(gapless := part.is_gapless()):
        regions.branch([], gapless, lambda: put(tile, part), by_runs)
    else:
        by_runs()
    record_store(target)


def _store_matrix(matrix: Data, target: Data, corner: Sizes, atomic: AtomicType) -> None:
    """One of a batch, which may overhang."""
    assert target.window
    ends = zip(corner[:-2], target.window.room, strict=False)
    inside = numbers.every(scalar.wrap(at) < end for at, end in ends)
    if scalar.is_unknown(inside):
        regions.branch([], inside, lambda: _store(matrix, target, corner, atomic), lambda: None)
    elif inside:
        _store(matrix, target, corner, atomic)


def _copy(source: Data, target: Data, offset: Sizes, atomic: AtomicType) -> None:
    """Between tensors in global memory, a run of a row at a time."""
    rank = len(source.shape)
    width = source.shape[-1]
    width = min(width, _COPIED_AT_ONCE) if isinstance(width, int) else _COPIED_AT_ONCE

    assert target.window
    extents = list(source.valid)
    for axis in range(-min(rank, len(offset)), 0):
        if not is_one(source.shape[axis]):  # it may overhang, though a single row may not
            extents[axis] = _remains(target.window.room[axis], offset[axis], extents[axis])

    def within(place: Sizes) -> None:
        if len(place) < rank:
            bounds = (0, extents[len(place)], 1 if len(place) < rank - 1 else width)
            regions.loop([], bounds, (None, None), lambda at: within((*place, at)))
            return
        shift = ((0,) * len(offset) + place)[-len(offset) :]
        where = data.sizes([a + b for a, b in zip(offset, shift, strict=True)], "assemble")
        _store(view(source, (1,) * (rank - 1) + (width,), place), target, where, atomic)

    within(())


def _copy_in_task(source: Data, target: Data, offset: Sizes, atomic: AtomicType) -> None:
    """Where the two may overlap, the source is first put aside."""
    assert source.window
    assert target.window
    if source.window.buffer is target.window.buffer or graph.current().passes_buffers:
        aside = create_tensor(source.shape, source.dtype)
        corner = (0,) * len(source.shape)
        tasks.launch(tasks.Task("assemble"), lambda: _copy(source, aside, corner, AtomicType.None_))
        source = replace(aside, valid=source.valid)
    tasks.launch(tasks.Task("assemble"), lambda: _copy(source, target, offset, atomic))


def store(
    tile: Data,
    offsets: Any,
    output_tensor: Data,
    shapes: Any = None,
    *,
    atomic: AtomicType = AtomicType.None_,
) -> Data:
    """Writes a tile's valid part, less what overhangs, and gives the tensor."""
    graph.current().in_core("store")
    target, tile = in_memory(output_tensor, "store"), data.wanted(tile, "store")
    if shapes is not None:
        shape = data.sizes(shapes, "store")
        if data.same(data.flat(shape), data.flat(tile.shape)):
            tile = shaping.reshape(tile, shape)
    _store(tile, target, data.sizes(offsets, "store", len(target.shape)), atomic)
    return replace(target, tile=None) if target.tile else target


def update(old: Data, new: Data) -> Data:
    """Changes a tile in place: for the variables that hold it, and in a tile that it is part of."""
    builder = graph.current()
    new = replace(new, identity=old.identity, part_of=old.part_of)
    builder.rebind(old, new)
    if part := old.part_of:
        for whole in builder.held():
            is_tile = isinstance(whole, Data) and whole.tile is not None
            if is_tile and whole.identity is part.identity and data.same(whole.shape, part.whole):  # type: ignore[attr-defined]
                _insert(whole, shaping.reshape(new, part.shape), part.offset)  # type: ignore[arg-type]
                break
    return new


def _insert(target: Data, source: Data, offset: Sizes) -> Data:
    rank = len(target.shape)
    shape, valid = (_ranked(items, rank, source.shape) for items in (source.shape, source.valid))
    corner = _corner(target, shape, offset)
    data.require_gapless(source, "writing into a tile")
    source = _converted(source, target.dtype)
    if data.same(valid, target.shape):
        return update(target, data.apply("set_valid", [source], target, valid=valid))
    reach = [
        scalar.maximum(v, at + n) for v, at, n in zip(target.valid, offset, valid, strict=True)
    ]
    reach = list(target.valid if data.same(target.valid, target.shape) else reach)
    return update(
        target, data.apply("insert", [target, source, *corner], target, valid=tuple(reach))
    )


def _stands_for_memory(target: Data) -> bool:
    """Whether it is a tensor in global memory, or a core's slice of one."""
    return target.window is not None and not target.tile_level


def _write_through(target: Data, write: Callable[[Data], object]) -> Data:
    """Writes the memory behind a slice that a core has loaded, and loads it again."""
    write(behind := replace(target, tile=None))
    graph.current().rebind(target, result := data.loaded(behind))
    return result


def assemble(
    target: Data, source: Data, offset: Any, *, atomic: AtomicType = AtomicType.None_
) -> Data:
    """Writes `source` into `target`, in place, and gives the target."""
    builder, rank = graph.current(), len(data.wanted(target, "assemble").shape)
    offset, source = data.sizes(offset, "assemble", rank), data.wanted(source, "assemble")
    if target.tile is None:
        if builder.launch is None:
            _copy_in_task(source, target, offset, atomic)
        elif source.tile is None and not data.is_static(source.shape):
            _copy(source, target, offset, atomic)
        else:
            _store(source, target, offset, atomic)
        return target
    if _stands_for_memory(target):
        return _write_through(target, lambda behind: _store(source, behind, offset, atomic))
    refuse_keywords("assemble into a tile", atomic=atomic)
    return _insert(target, source, offset)


def gather_row(
    dst: Data,
    src: Data,
    dst_offset: Any,
    src_offset: Any,
    shapes: Any,
    transpose: bool = False,
    *,
    valid_shape: Any = None,
) -> Data:
    """Loads rows of a tensor straight into part of a tile, in place; or else as its columns."""
    shape, offset = data.sizes(shapes, "gather_row", 2), data.sizes(src_offset, "gather_row", 2)
    part = view(in_memory(src, "gather_row"), shape, offset, valid_shape)
    if transpose:
        place = data.sizes(dst_offset, "gather_row", 2)
        return _insert(data.wanted(dst, "gather_row"), shaping.transpose_view(part), place)
    corner = _corner(
        data.wanted(dst, "gather_row"), part.valid, data.sizes(dst_offset, "gather_row", 2)
    )
    return update(dst, data.apply("load_into", [dst, data.window_value(part), *corner], dst))


# ---- Single elements ----


def _element(source: Data, indices: Any, what: str) -> Sizes:
    return data.sizes(indices, what, len(data.wanted(source, what).shape))


def _element_window(source: Data, place: Sizes, written: list[ir.Value] | None = None) -> ir.Value:
    assert source.window
    return data.window_value(
        view(replace(source, valid=source.window.room), (1,) * len(place), place), written
    )


def read(src: Data, offset: Any) -> Any:
    """One element. The orchestration waits for the tasks that write it."""
    place, builder = _element(src, offset, "read"), graph.current()
    type = ir.F32 if src.dtype.is_float else ir.INDEX
    if src.is_current():
        return numbers.from_value(
            builder.value("pto_tile.read", [_element_window(src, place)], type)
        )
    corner = _corner(src, (1,) * len(place), place)
    return numbers.from_value(builder.value("pto_tile.get", data.operands([src, *corner]), type))


def write(dst: Data, offset: Any, value: Any) -> Data:
    """Changes one element, in place."""
    place, builder = _element(dst, offset, "write"), graph.current()
    if not numbers.is_number(value):
        raise CompileError(f"write expects a number, not {value!r}")
    require_fits(value, dst.dtype)
    if dst.tile is None:
        number = numbers.to_value(value)
        builder.perform("write", [_element_window(dst, place, [number]), number])
        record_store(dst)
        return dst
    if _stands_for_memory(dst):
        return _write_through(dst, lambda behind: write(behind, place, value))
    return update(
        dst, data.apply("set", [dst, *_corner(dst, (1,) * len(place), place), value], dst)
    )


def expand_into(source: Data, target: Data) -> None:
    """Stores a tile wherever its leading axes of size 1 repeat in a tensor."""

    def within(place: Sizes) -> None:
        axis = len(place)
        if axis == len(target.shape):
            assemble(target, source, place)
        elif is_one(source.shape[axis]) and not is_one(target.shape[axis]):
            bounds = (0, target.valid[axis], 1)
            regions.loop([], bounds, (None, None), lambda at: within((*place, at)))
        else:
            within((*place, 0))

    within(())
