"""Operations that make tensors, take parts of them, and put them together."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

from .._core import ir
from .._core.dtypes import DataType
from .._core.errors import CompileError, UnsupportedError
from .._reader import scalar
from .._reader.scalar import Int
from . import graph, tensor
from .compute import compute
from .element import element_scalar
from .tensor import (
    Tensor,
    from_value,
    indices,
    int_list,
    method,
    read,
    size_list,
    tensor_type,
    type_of,
)


def axis_of(input: Tensor, dim: Any, extra: int = 0) -> int:
    """An axis counted from the front, among those of the tensor and `extra` more."""
    rank = len(type_of(input).shape) + extra
    if not hasattr(dim, "__index__") or not -rank <= int(dim) < rank:
        raise CompileError(f"wanted an axis from {-rank} to {rank - 1} of {input!r}, not {dim!r}")
    return int(dim) % rank


def _valid_list(valid_shape: object, rank: int) -> list[Int]:
    valid = int_list(valid_shape, "valid_shape")
    if len(valid) != rank or any(isinstance(size, int) and size < 0 for size in valid):
        raise CompileError(f"valid_shape wants {rank} sizes, none negative, not {valid}")
    return valid


def extents(sizes: Sequence[Int], valid_shape: object) -> list[Int]:
    """The `valid` operands of an op: they also give the sizes of dynamic axes."""
    if valid_shape is None:
        return [] if all(isinstance(size, int) for size in sizes) else list(sizes)
    pairs = zip(sizes, _valid_list(valid_shape, len(sizes)), strict=True)
    return [
        valid if isinstance(size, int) else scalar.minimum(size, valid) for size, valid in pairs
    ]


def full(
    size: Sequence[Int],
    fill_value: Any,
    dtype: DataType,
    *,
    valid_shape: Sequence[Int] | None = None,
) -> Tensor:
    sizes = size_list(size, "full")
    for length in sizes:
        scalar.require(length >= 0, "a tensor cannot have the size {}", length)
    type = tensor_type(sizes, dtype)
    operands = [element_scalar(fill_value, type), *indices(extents(sizes, valid_shape))]
    return from_value(graph.current().value("pto_tensor.full", operands, type, **graph.tuning()))


def _filled(value: int, size: Sequence[Any], dtype: DataType | None) -> Tensor:
    listed = len(size) == 1 and isinstance(size[0], list | tuple)
    return full(size[0] if listed else size, value, dtype or DataType.DT_FP32)


def zeros(*size: Any, dtype: DataType | None = None) -> Tensor:
    return _filled(0, size, dtype)


def ones(*size: Any, dtype: DataType | None = None) -> Tensor:
    return _filled(1, size, dtype)


@method("__pos__")
def clone(input: Tensor) -> Tensor:
    """A tensor of the same elements, which later writes to either do not share."""
    return from_value(read(input))


@method()
def view(
    input: Tensor,
    shape: Sequence[Int] | None = None,
    offsets: Sequence[Int] | None = None,
    *,
    valid_shape: Sequence[Int] | None = None,
    dtype: DataType | None = None,
) -> Tensor:
    """A part of a tensor, as it is now. It may overhang; what lies inside is its valid region.

    With only a dtype, the same bytes as elements of that type.
    """
    type_of(input)
    if isinstance(shape, DataType):
        shape, dtype = None, shape
    if dtype is not None:
        if (shape, offsets, valid_shape) != (None, None, None):
            raise CompileError("view wants either a dtype, or a shape and offsets")
        value, element = read(input), tensor.element_of(dtype)
        return from_value(value) if dtype is input.dtype else compute("bitcast", [value], element)
    sizes, starts = size_list(shape, "view's shape"), _offset_list(input, offsets)
    type = tensor_type(sizes, input.dtype)
    part = tensor.read_part(input, type, starts, valid := extents(sizes, valid_shape))
    if valid and isinstance(valid[-1], int) and isinstance(sizes[-1], int):
        read(part).padded = valid[-1] < sizes[-1]
    return part


def _offset_list(whole: Tensor, offsets: object) -> list[Int]:
    starts = int_list(offsets, "offsets")
    if len(starts) != whole.dim or any(isinstance(at, int) and at < 0 for at in starts):
        raise CompileError(f"{whole!r} wants {whole.dim} offsets, none negative, not {starts}")
    return starts


def assemble(src: Any, offsets: Any, dst: Tensor | None = None, parallel: bool = False) -> None:
    """Writes the valid region of `src` into `dst`, dropping what overhangs.

    `assemble([(src, offsets), ...], dst)` writes several, in order. Those that are disjoint run at
    once, with or without `parallel`.
    """
    parts, whole = (src, offsets) if dst is None else ([(src, offsets)], dst)
    type_of(whole)
    for part, starts in parts:
        tensor.write(whole, part, _offset_list(whole, starts))


Tensor.assemble = lambda self, input, offsets: assemble(input, offsets, self)  # type: ignore[attr-defined]


@method()
def move(self: Tensor, other: Tensor) -> None:
    """Assigns the whole tensor, as `self[:] = other` does."""
    tensor.write(self, other, None)


def _reshaped(input: Tensor, shape: ir.Shape, valid: Sequence[Int] = ()) -> Tensor:
    type = type_of(input)._replace(shape=shape)
    return from_value(
        graph.current().value("pto_tensor.reshape", [read(input), *indices(valid)], type)
    )


def drop_axes(input: Tensor, axes: Sequence[int]) -> Tensor:
    """Without these axes of size 1, except that a tensor keeps one axis at least."""
    shape = tuple(size for axis, size in enumerate(type_of(input).shape) if axis not in axes)
    return _reshaped(input, shape or (1,))


@method()
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """With a new axis of size 1."""
    axis, shape = axis_of(input, dim, extra=1), type_of(input).shape
    return _reshaped(input, (*shape[:axis], 1, *shape[axis:]))


@method()
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """Swaps two axes."""
    axes = sorted([axis_of(input, dim0), axis_of(input, dim1)])
    return clone(input) if operator.eq(*axes) else compute("transpose", [read(input)], axes=axes)


def _keeping_padding(input: Tensor, sizes: Sequence[Int]) -> Tensor:
    """Rows that were widened on purpose are joined with their padding, as zeros."""
    value, shape = read(input), input.shape
    if not value.padded or any(map(scalar.is_unknown, (*shape, *sizes))):
        return input
    if shape[-1] in (math.prod(sizes[at:]) for at in range(len(sizes))):  # the rows stay apart
        return input
    filled = compute("fillpad", [value, element_scalar(0, value.type)])
    return view(filled, shape, [0] * input.dim, valid_shape=[*input.valid_shape[:-1], shape[-1]])


def _product(sizes: Sequence[Int]) -> Int:
    return scalar.simplify(math.prod(sizes))


@method()
def reshape(
    input: Tensor,
    shape: Sequence[Int],
    *,
    valid_shape: Sequence[Int] | None = None,
    inplace: bool = False,
) -> Tensor:
    """The same elements in row-major order. One size may be -1. `inplace` shares their storage."""
    input = tensor.shape_giver(input) if inplace else input
    type_of(input)
    sizes, count = int_list(shape, "reshape"), _product(input.shape)
    free = [axis for axis, size in enumerate(sizes) if isinstance(size, int) and size == -1]
    if len(free) == 1:
        others = _product([size for axis, size in enumerate(sizes) if axis not in free])
        sizes[free[0]] = scalar.quotient(count, others)
    sizes = size_list(sizes, "reshape")
    wanted = _product(sizes)
    message = "cannot reshape {} elements into a shape of {}"
    scalar.require(scalar.wrap(count) == wanted, message, count, wanted)
    valid = None if valid_shape is None else _valid_list(valid_shape, len(sizes))
    static = tensor_type(sizes, input.dtype).shape
    if inplace:
        return tensor.another_shape(input, sizes, valid)
    if static.count(None) > (None in type_of(input).shape):
        # The reshape op infers one dynamic size from the others. Only an alias is told them all.
        return clone(tensor.another_shape(clone(input), sizes, valid))
    return _reshaped(input if valid else _keeping_padding(input, sizes), static, valid or ())


def concat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Joins the tensors' valid regions along an axis."""
    if not isinstance(tensors, list | tuple) or not tensors:
        raise CompileError(f"concat wants a list of tensors, not {tensors!r}")
    axis, first = axis_of(tensors[0], dim), tensors[0]
    for other in tensors[1:]:
        if len(type_of(other).shape) != first.dim:
            raise CompileError(f"concat wants one rank, not {first!r} and {other!r}")
        for at, (a, b) in enumerate(zip(first.shape, other.shape, strict=True)):
            if at != axis:
                message = f"concat wants one size on axis {at}, not {{}} and {{}}"
                scalar.require(scalar.wrap(a) == b, message, a, b)

    def joined(shapes: Sequence[Sequence[Int]]) -> list[Int]:
        return [
            functools.reduce(operator.add if at == axis else scalar.minimum, sizes)
            for at, sizes in enumerate(zip(*shapes, strict=True))
        ]

    valids = [part.valid_shape for part in tensors]
    shape = joined([part.shape for part in tensors])
    whole, offsets = Tensor(shape, first.dtype, "joined"), [0] * first.dim
    for part, valid in zip(tensors, valids, strict=True):
        assemble(part, offsets, whole)
        offsets[axis] += valid[axis]
    return view(whole, shape, [0] * first.dim, valid_shape=joined(valids))


Tensor.concat = lambda self, tensors, dim=0: concat([self, *tensors], dim)  # type: ignore[attr-defined]


# ---- Subscripts ----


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
        ends = (part.start, part.stop) if plain else (part,)
        if not all(end is None or hasattr(end, "__index__") for end in ends) or part is None:
            raise UnsupportedError(
                f"the subscript {part!r} is not supported; use integers and slices with step 1"
            )
    return parts


def _from_end(position: object, size: Int) -> Int:
    """A negative constant counts from the end. A run-time position is taken as it is."""
    at = scalar.simplify(position)
    return scalar.maximum(size + at, 0) if isinstance(at, int) and at < 0 else at


def _start(part: Any, size: Int) -> Int:
    if isinstance(part, slice):
        return 0 if part.start is None else _from_end(part.start, size)
    index = scalar.simplify(part)
    at = scalar.wrap(size + index if isinstance(index, int) and index < 0 else index)
    scalar.require((at >= 0) & (at < size), "index {} is outside an axis of size {}", index, size)
    return scalar.simplify(at)


def _length(part: Any, start: Int, size: Int) -> Int:
    if not isinstance(part, slice):
        return 1
    if part.start is None and part.stop is None:
        return size
    stop = size if part.stop is None else _from_end(part.stop, size)
    return scalar.maximum(stop - start, 0)


def _window(input: Tensor, parts: Sequence[Any]) -> tuple[list[Int], list[Int]]:
    shape = input.shape
    starts = [_start(part, size) for part, size in zip(parts, shape, strict=True)]
    return starts, [_length(*axis) for axis in zip(parts, starts, shape, strict=True)]


def _indexed_axes(parts: Sequence[object]) -> list[int]:
    return [axis for axis, part in enumerate(parts) if not isinstance(part, slice)]


@method("__getitem__")
def _get_item(input: Tensor, key: object) -> Tensor | scalar.SymbolicScalar:
    """One element of an integer tensor is a run-time integer. `x[axis:index]` is a gather."""
    if isinstance(key, slice) and isinstance(key.stop, Tensor):
        return input.gather(key.start, key.stop)  # type: ignore[no-any-return]
    parts = _expand_key(input, key)
    starts, sizes = _window(input, parts)
    dropped = _indexed_axes(parts)
    if len(dropped) == input.dim and not input.dtype.is_float:
        where = [read(input), *indices(starts)]
        return scalar.from_value(graph.current().value("pto_tensor.read", where, ir.INDEX))
    result = view(input, sizes, starts)
    return drop_axes(result, dropped) if dropped else result


@method("__setitem__")
def _set_item(whole: Tensor, key: object, value: Any) -> None:
    """The slices' starts give the offsets, and a tensor gives its own extent."""
    if isinstance(key, slice) and isinstance(key.stop, Tensor):
        whole.scatter_(key.start, key.stop, value)
        return
    parts = key if isinstance(key, tuple) else (key,)
    if isinstance(value, Tensor) and all(map(_is_everything, parts)):
        if len(parts) > 1:
            _expand_key(whole, key)
        move(whole, value)
        return
    expanded = _expand_key(whole, key)
    starts, sizes = _window(whole, expanded)
    if not isinstance(value, Tensor):
        value = full(sizes, value, whole.dtype)
    elif value.dim < whole.dim:
        for axis in _indexed_axes(expanded)[: whole.dim - value.dim]:
            value = unsqueeze(value, min(axis, value.dim))
    elif any(type_of(value).shape[axis] != 1 for axis in _indexed_axes(expanded)):
        raise CompileError(f"{value!r} does not fit one index of {whole!r}; use a slice")
    if all(map(_is_everything, parts)):
        move(whole, value)
    else:
        assemble(value, starts, whole)


def _is_everything(part: object) -> bool:
    if isinstance(part, slice):
        return part.start is None and part.stop is None and part.step is None
    return part is ...
