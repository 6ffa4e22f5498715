"""Operations that make tensors, take parts of them, and put them together."""

import math
import operator
from collections.abc import Sequence
from typing import Any

from .._core import ir
from .._core.dtypes import BY_ELEMENT, HELD_AS, DataType
from .._core.errors import CompileError
from .._reader import scalar
from .._reader.scalar import Int
from . import graph, narrow, tensor
from .compute import compute
from .element import element_scalar
from .tensor import (
    Tensor,
    as_copy,
    attach,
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
        raise CompileError(f"expected an axis from {-rank} to {rank - 1} of {input!r}, not {dim!r}")
    return int(dim) % rank


def _valid_list(valid_shape: object, rank: int) -> list[Int]:
    valid = int_list(valid_shape, "valid_shape")
    if len(valid) != rank or any(isinstance(size, int) and size < 0 for size in valid):
        raise CompileError(f"valid_shape expects {rank} sizes, none negative, not {valid}")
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
    """A tensor with one value everywhere."""
    sizes = size_list(size, "full")
    for length in sizes:
        scalar.require(length >= 0, "a tensor cannot have the size {}", length)
    type = tensor_type(sizes, dtype)
    if type.element in HELD_AS:
        wide = full(sizes, fill_value, DataType.DT_FP32, valid_shape=valid_shape)
        return narrow.cast(wide, BY_ELEMENT[type.element], "none")
    operands = [element_scalar(fill_value, type, kept=True), *indices(extents(sizes, valid_shape))]
    return from_value(graph.current().value("pto_tensor.full", operands, type, **graph.tuning()))


def _filled(value: int, size: Sequence[Any], dtype: DataType | None) -> Tensor:
    listed = len(size) == 1 and isinstance(size[0], list | tuple)
    return full(size[0] if listed else size, value, dtype or DataType.DT_FP32)


def zeros(*size: Any, dtype: DataType | None = None) -> Tensor:
    """A tensor of zeros, by default in FP32."""
    return _filled(0, size, dtype)


def ones(*size: Any, dtype: DataType | None = None) -> Tensor:
    """A tensor of ones, by default in FP32."""
    return _filled(1, size, dtype)


@method()
def fill_(self: Tensor, other: Any) -> Tensor:
    move(self, full(self.shape, other, self.dtype))
    return self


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
    """A copy of part of a tensor, as it is now. It may overhang; what lies inside is valid.

    With only a dtype, the same bytes as elements of that type.
    """
    type_of(input)
    if isinstance(shape, DataType):
        shape, dtype = None, shape
    if dtype is not None:
        if (shape, offsets, valid_shape) != (None, None, None):
            raise CompileError("view expects either a dtype, or a shape and offsets")
        value, element = read(input), tensor.element_of(dtype)
        same = element == value.type.element
        if not same and (element in HELD_AS or value.type.element in HELD_AS):
            return as_copy(narrow.view(input, BY_ELEMENT[element]))
        return as_copy(from_value(value) if same else compute("bitcast", [value], element))
    sizes, starts = size_list(shape, "view's shape"), _offset_list(input, offsets)
    type = tensor_type(sizes, input.dtype)
    part = tensor.read_part(input, type, starts, valid := extents(sizes, valid_shape))
    if valid and isinstance(valid[-1], int) and isinstance(sizes[-1], int):
        read(part).padded = valid[-1] < sizes[-1]
    return as_copy(part)


def _offset_list(whole: Tensor, offsets: object) -> list[Int]:
    starts = int_list(offsets, "offsets")
    if len(starts) != whole.dim or any(isinstance(at, int) and at < 0 for at in starts):
        raise CompileError(f"{whole!r} expects {whole.dim} offsets, none negative, not {starts}")
    return starts


def assemble(src: Any, offsets: Any, dst: Tensor | None = None, parallel: bool = False) -> None:
    """Writes the valid region of `src` into `dst`. Data that would overhang stops the run.

    `assemble([(src, offsets), ...], dst)` writes several, in order. Those that are disjoint run at
    once, with or without `parallel`.
    """
    parts, whole = (src, offsets) if dst is None else ([(src, offsets)], dst)
    type_of(whole)
    for part, starts in parts:
        tensor.write(whole, part, _offset_list(whole, starts))


attach("assemble", lambda self, input, offsets: assemble(input, offsets, self))


def move(self: Tensor, other: Tensor) -> None:
    """Assigns the whole tensor, as `self[:] = other` does."""
    tensor.write(self, other, None)


def _move_any(self: Tensor, other: Tensor) -> None:
    """Assigns the whole tensor. One of the kernel's own also takes another dtype or shape."""
    if tensor.can_be_replaced(self, other):
        tensor.replace(self, other)
    elif self._type and self.dim != other.dim and _wide(self.shape) == _wide(other.shape):
        move(self, _reshaped(other, type_of(self).shape))
    else:
        move(self, other)


def _wide(shape: Sequence[Int]) -> list[int | None]:
    return [
        size if isinstance(size, int) else None
        for size in shape
        if not scalar.provably_equal(size, 1)
    ]


attach("move", _move_any)


def _reshaped(input: Tensor, shape: ir.Shape, valid: Sequence[Int] = ()) -> Tensor:
    type, operands = type_of(input)._replace(shape=shape), [read(input), *indices(valid)]
    return as_copy(
        from_value(graph.current().value("pto_tensor.reshape", operands, type, packed=bool(valid)))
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
    same = operator.eq(*axes)
    return as_copy(clone(input) if same else compute("transpose", [read(input)], axes=axes))


def keeping_padding(input: Tensor, sizes: Sequence[Int] = ()) -> Tensor:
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
    """The same elements in row-major order. One size may be -1. `inplace` shares their storage.

    With a `valid_shape` of as many elements as are valid, those are what it holds.
    """
    if inplace and isinstance(input, Tensor) and input._view:
        return input.reshape(shape, valid_shape=valid_shape)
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
        return as_copy(clone(tensor.another_shape(clone(input), sizes, valid)))
    return _reshaped(input if valid else keeping_padding(input, sizes), static, valid or ())


def concat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Joins the tensors' valid regions along an axis."""
    if not isinstance(tensors, list | tuple) or not tensors:
        raise CompileError(f"concat expects a list of tensors, not {tensors!r}")
    return compute("packed_concat", [*map(read, tensors)], axis=axis_of(tensors[0], dim))


attach("concat", lambda self, tensors, dim=0: concat([self, *tensors], dim))
