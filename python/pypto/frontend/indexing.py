"""Reads and writes at positions that a tensor holds. One outside its axis stops the run."""

import math
from collections.abc import Sequence

from .._core import ir
from .._core.errors import CompileError, UnsupportedError
from .._reader import scalar
from .._reader.scalar import Int
from . import tensor
from .arithmetic import add, mul
from .compute import Operand, compute, dtype_of
from .element import element_scalar
from .shaping import assemble, axis_of, clone, full, reshape, unsqueeze, view
from .tensor import Tensor, method, read, type_of


def _check_rank(function: str, other: Tensor, *ranks: int) -> None:
    if len(type_of(other).shape) not in ranks:
        raise CompileError(f"{function} expects rank {' or '.join(map(str, ranks))}, not {other!r}")


def _corner(function: str, input: Tensor, sizes: Sequence[Int]) -> Tensor:
    """The part of that shape at the origin, which the tensor must hold."""
    for axis, (size, held) in enumerate(zip(sizes, input.shape, strict=True)):
        message = f"{function}: the index has size {{}} on axis {axis}, but the tensor only {{}}"
        scalar.require(scalar.wrap(size) <= held, message, size, held)
    if all(map(scalar.provably_equal, sizes, input.shape)):
        return input
    return view(input, sizes, [0] * input.dim)


def _on_axis(index: Tensor, axis: int, rank: int) -> Tensor:
    """A vector, with axes of size 1 around it."""
    for at in range(rank):
        index = index if at == axis else unsqueeze(index, at)
    return index


def _flat(input: Tensor, kept: int = 0) -> Tensor:
    """With all but the last `kept` axes as one."""
    if input.dim == kept + 1:
        return input
    shape, lead = input.shape, input.dim - kept
    return reshape(input, [math.prod(shape[:lead]), *shape[lead:]])


@method()
def gather(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """As in torch: the result has the index's shape."""
    axis = axis_of(input, dim)
    _check_rank("gather", index, input.dim)
    sizes = index.shape
    sizes[axis] = input.shape[axis]
    return compute("gather", [read(_corner("gather", input, sizes)), read(index)], axis=axis)


@method()
def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """The index's one or two axes take the place of `dim`."""
    axis = axis_of(input, dim)
    _check_rank("index_select", index, 1, 2)
    positions = _on_axis(_flat(index), axis, input.dim)
    result = compute("gather", [read(input), read(positions)], axis=axis)
    if index.dim == 1:
        return result
    return reshape(result, [*input.shape[:axis], *index.shape, *input.shape[axis + 1 :]])


_REDUCTIONS = {None: None, "add": "add", "multiply": "mul"}


@method()
def scatter_(
    input: Tensor, dim: int, index: Tensor, src: Operand, *, reduce: str | None = None
) -> Tensor:
    """As in torch. Of the elements that go to one place, the last stays."""
    axis = axis_of(input, dim)
    _check_rank("scatter", index, input.dim)
    if reduce not in _REDUCTIONS:
        raise UnsupportedError(
            f"scatter: reduce={reduce!r} is not supported; use 'add' or 'multiply'"
        )
    if isinstance(src, Tensor):
        _check_rank("scatter", src, input.dim)
        source = _corner("scatter", src, index.shape)
    else:
        source = full(index.shape, src, input.dtype, valid_shape=index.valid_shape)
    tensor.scatter(input, source, index, axis, _REDUCTIONS[reduce])
    return input


@method()
def scatter(
    input: Tensor, dim: int, index: Tensor, src: Operand, *, reduce: str | None = None
) -> Tensor:
    """`scatter_` on a copy."""
    return scatter_(clone(input), dim, index, src, reduce=reduce)


@method()
def scatter_update(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """Writes the rows of `src` to the rows of `input` that the index names, in place.

    A row is the last axis. Each tensor's other axes count as one, as for a paged cache.
    """
    _check_rank("scatter_update", input, 2, 4)
    _check_rank("scatter_update", src, input.dim)
    if axis_of(input, dim) != input.dim - 2:
        raise UnsupportedError(f"scatter_update: dim={dim} is not supported; use -2")
    if input.dim == 4 and not scalar.provably_equal(input.shape[2], 1):
        raise CompileError(f"scatter_update expects size 1 on axis 2, not {input!r}")
    dtype_of(index)
    rows = input if input.dim == 2 else reshape(input, [-1, input.shape[-1]], inplace=True)
    tensor.scatter(rows, _flat(src, 1), unsqueeze(_flat(index), 1), 0, None)
    return input


@method("index_add__ub")
def index_add_(
    input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Operand = 1
) -> Tensor:
    """Adds alpha times each slice of `source` to the slice of `input` that the index names."""
    axis = axis_of(input, dim)
    _check_rank("index_add", index, 1)
    scaled = source if isinstance(alpha, int | float) and alpha == 1 else mul(source, alpha)
    tensor.scatter(input, scaled, _on_axis(index, axis, input.dim), axis, "add")
    return input


@method("index_add_ub")
def index_add(
    input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Operand = 1
) -> Tensor:
    """`index_add_` on a copy."""
    return index_add_(clone(input), dim, index, source, alpha=alpha)


@method()
def index_put_(
    input: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False
) -> None:
    """`indices` has a vector for each of the first axes, and `values` a slice for each position."""
    dtype_of(input)
    if not isinstance(indices, list | tuple) or not 1 <= len(indices) <= input.dim:
        raise CompileError(f"index_put_ expects 1 to {input.dim} index tensors, not {indices!r}")
    for index in indices:
        _check_rank("index_put_", index, 1)
    lead, position = len(indices), indices[0]
    for at in range(1, lead):
        sizes = [element_scalar(n, ir.I32) for n in (math.prod(input.shape[:at]), input.shape[at])]
        position = compute("ravel_index", [read(position), read(indices[at]), *sizes])
    shape = [math.prod(input.shape[:lead]), *input.shape[lead:]]
    slices = input if lead == 1 else reshape(input, shape, inplace=True)
    reduce = "add" if accumulate else None
    tensor.scatter(slices, values, _on_axis(position, 0, len(shape)), 0, reduce)


def atomic_add(src: Tensor, offsets: Sequence[Int], dst: Tensor) -> None:
    """Adds `src` to the part of `dst` at the offsets. Overlapping additions keep their order."""
    dtype_of(src)
    for at, extent, size in zip(offsets, src.valid_shape, dst.shape, strict=False):
        message = "atomic_add: {} elements from {} on do not fit in {}"
        scalar.require((extent == 0) | (at + extent <= size), message, extent, at, size)
    assemble(add(view(dst, src.shape, offsets, valid_shape=src.valid_shape), src), offsets, dst)
