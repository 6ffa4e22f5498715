"""Operations that repeat, pad, mask or rearrange elements by their positions."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core import ir
from .._core.dtypes import DataType
from .._core.errors import CompileError, UnsupportedError
from .._reader import scalar
from .._reader.scalar import Int
from . import graph
from .arithmetic import add, cast, mul
from .compute import Operand, compute, constant, dtype_of, operands
from .element import element_scalar
from .shaping import axis_of, clone, concat, extents, reshape, transpose, unsqueeze, view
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
)


def _iota(length: Int) -> Tensor:
    """0, 1, 2 and so on, as INT32."""
    type, valid = tensor_type([length], DataType.DT_INT32), indices(extents([length], None))
    return from_value(graph.current().value("pto_tensor.iota", valid, type, **graph.tuning()))


def arange(*bounds: Any) -> Tensor:
    """arange([start,] end[, step]): INT32, or FP32 if any of them is a float."""
    if not 1 <= len(bounds) <= 3:
        raise CompileError(f"arange expects ([start,] end[, step]), not {len(bounds)} arguments")
    start, end, step = (0, bounds[0], 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    if scalar.is_unknown(step) or step == 0:
        raise CompileError(f"arange expects a constant step that is not 0, not {step!r}")
    if any(isinstance(bound, float | np.floating) for bound in bounds):
        counts = cast(_iota(max(math.ceil((end - start) / step), 0)), DataType.DT_FP32)
    else:
        start, end = scalar.simplify(start, "arange"), scalar.simplify(end, "arange")
        span = scalar.maximum(end - start if step > 0 else start - end, 0)
        length = scalar.simplify(scalar.ceildiv(span, abs(step)))
        last = start + scalar.maximum(length - 1, 0) * step
        scalar.require_within(last, DataType.DT_INT32.limits(), "DT_INT32")
        counts = _iota(length)
    steps = counts if step == 1 else mul(counts, step)
    return steps if not scalar.is_unknown(start) and start == 0 else add(steps, start)


@method()
def expand_clone(
    input: Tensor, shape: Sequence[Int], *, valid_shape: Sequence[Int] | None = None
) -> Tensor:
    """Repeats axes of size 1. Missing axes are added in front."""
    sizes, dtype = size_list(shape, "expand_clone"), dtype_of(input)
    while input.dim < len(sizes):
        input = unsqueeze(input, 0)
    given = [read(input), *indices(extents(sizes, valid_shape))]
    type = tensor_type(sizes, dtype)
    return from_value(graph.current().value("pto_tensor.broadcast", given, type, **graph.tuning()))


@method()
def fillpad(input: Tensor, mode: str = "constant", value: Operand = 0) -> Tensor:
    """Makes the whole tensor valid, with `value` where it was not."""
    if mode != "constant":
        raise UnsupportedError(f"padding with the mode {mode!r} is not supported; use 'constant'")
    return compute("fillpad", operands(input, value, kept=True))


@method()
def pad(input: Tensor, pad: Sequence[int], mode: str = "constant", value: Operand = 0) -> Tensor:
    """`pad` has the amounts before and after each axis, from the last. Those before must be 0."""
    dtype_of(input)
    amounts, shape = [constant("pad", "amounts", n, 0) for n in int_list(pad, "pad")], input.shape
    if len(amounts) % 2 or len(amounts) > 2 * input.dim:
        raise CompileError(f"pad expects two amounts for each of some axes of {input!r}, not {pad}")
    if any(amounts[::2]):
        raise UnsupportedError(f"pad: padding before the elements, as in {pad}, is not supported")
    for axis, after in enumerate(amounts[1::2], 1):
        if after and scalar.is_unknown(shape[-axis]):
            raise UnsupportedError(f"pad: padding a dynamic axis of {input!r} is not supported")
        shape[-axis] += after
    return fillpad(view(input, shape, [0] * input.dim), mode, value)


@method()
def permute(input: Tensor, perm: Sequence[int]) -> Tensor:
    """Axis i of the result is axis perm[i] of the input."""
    result = clone(input)
    wanted, order = [axis_of(input, axis) for axis in perm], list(range(input.dim))
    if sorted(wanted) != order:
        raise CompileError(f"permute expects each axis of {input!r} once, not {perm}")
    for at, axis in reversed([*enumerate(wanted)]):  # so the last axis moves only once
        if (found := order.index(axis)) != at:
            result = transpose(result, at, found)
            order[at], order[found] = order[found], order[at]
    return as_copy(result)


def _triangle(input: Tensor, diagonal: Int, upper: bool) -> Tensor:
    return compute("triangle", [read(input), element_scalar(diagonal, ir.I32)], upper=upper)


@method()
def tril(input: Tensor, diagonal: Int = 0) -> Tensor:
    """Zeros above a diagonal of the last two axes."""
    return _triangle(input, diagonal, upper=False)


@method()
def triu(input: Tensor, diagonal: Int = 0) -> Tensor:
    """Zeros below a diagonal of the last two axes."""
    return _triangle(input, diagonal, upper=True)


attach("tril_", lambda self, diagonal=0: self.move(tril(self, diagonal)) or self)
attach("triu_", lambda self, diagonal=0: self.move(triu(self, diagonal)) or self)


@method()
def one_hot(input: Tensor, num_classes: int) -> Tensor:
    """INT64, with a new last axis."""
    return compute("one_hot", [read(input)], classes=constant("one_hot", "classes", num_classes))


def _strided(input: Tensor, first: int, step: int) -> Tensor:
    return compute("strided", [read(input)], first=first, step=step)


_PATTERNS = [(0, 2), (1, 2), (0, 4), (1, 4), (2, 4), (3, 4), (0, 1)]  # first and step


@method()
def gathermask(input: Tensor, pattern_mode: int) -> Tensor:
    """Of the last axis: one of each pair (modes 1 and 2), one of each four (3 to 6), or all (7)."""
    return _strided(input, *_PATTERNS[constant("gathermask", "a mode", pattern_mode, 1, 7) - 1])


def interleave(input: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    """The two halves of the rows that alternate between `input` and `other`."""
    pairs = concat([unsqueeze(input, -1), unsqueeze(other, -1)], -1)
    shape, front = input.shape, [0] * (input.dim - 1)
    rows = reshape(pairs, [*shape[:-1], 2 * shape[-1]])
    return view(rows, shape, [*front, 0]), view(rows, shape, [*front, shape[-1]])


def deinterleave(input: Tensor, other: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """The even and the odd elements of each row, which `other` continues."""
    rows = input if other is None else concat([input, other], -1)
    return _strided(rows, 0, 2), _strided(rows, 1, 2)


def pack(input: Tensor) -> Tensor:
    """The tensor's bytes, along one axis."""
    return view(reshape(input, [-1]), dtype=DataType.DT_UINT8)


def unpack(input: Tensor, dstDataType: DataType) -> Tensor:
    """Bytes, as elements of another type."""
    if dtype_of(input) is not DataType.DT_UINT8:
        raise CompileError(f"unpack expects DT_UINT8, not {input!r}")
    return view(input, dtype=dstDataType)
