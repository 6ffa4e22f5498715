"""The rules for ATen's operators that reshape, cut, join and index tensors."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import _ptoc
import pypto

from .._core.errors import UnsupportedError
from .._reader import scalar
from ..frontend.compute import compute
from ..frontend.element import element_scalar
from ..frontend.tensor import Tensor, read, scatter
from .rules import Wanted, cast, is_same_shape, padded, replaced, reshaped, rule, section, spread


@rule("alias clone detach lift_fresh_copy squeeze unsqueeze", any_rank=True)
@rule("view.default view_copy.default _unsafe_view", any_rank=True)
def _reshape(wanted: Wanted, x: Tensor, *_: Any, **__: Any) -> Any:
    return x if len(wanted.shape) > _ptoc.MAX_RANK else reshaped(x, wanted.shape)


rule("expand")(lambda wanted, x, *_, **__: spread(x, wanted.shape))
rule("tril")(lambda _, x, diagonal=0: pypto.tril(x, diagonal))
rule("triu")(lambda _, x, diagonal=0: pypto.triu(x, diagonal))


@rule("permute", any_rank=True)
def _permute(wanted: Wanted, x: Any, order: Sequence[int]) -> Any:
    if len(order) <= _ptoc.MAX_RANK:
        return pypto.permute(x, order or [0])
    order = [axis % len(order) for axis in order]
    sizes, held = dict(zip(order, wanted.shape, strict=True)), sorted(order)
    for place, axis in enumerate(order):  # each in turn changes places with those before it
        if (at := held.index(axis)) != place:
            groups = held[:place], held[place:at], [axis], held[at + 1 :]
            x = reshaped(x, [math.prod(map(sizes.__getitem__, group)) for group in groups])
            x = pypto.transpose(x, 1, 2)
            held.insert(place, held.pop(at))
    return x


def _from_start(position: Any, size: Any) -> Any:
    """A position that may count from the end, as a slice takes it."""
    position = scalar.select(position < 0, scalar.maximum(position + size, 0), position)
    return scalar.simplify(position)


@rule("slice")
def _slice(
    wanted: Wanted, x: Tensor, axis: int = 0, start: Any = None, _: Any = None, step: int = 1
) -> Any:
    first = 0 if start is None else _from_start(start, x.shape[axis])
    return section(x, axis, first, wanted.shape[axis], step)


@rule("select")
def _select(_: Wanted, x: Tensor, axis: int, index: Any) -> Any:
    return section(x, axis, _from_start(index, x.shape[axis]), 1)


@rule("split_with_sizes")
def _split(_: Wanted, x: Tensor, sizes: Sequence[Any], axis: int = 0) -> Any:
    starts = itertools.accumulate(sizes, initial=0)
    return [section(x, axis, start, size) for start, size in zip(starts, sizes, strict=False)]


@rule("cat")
def _cat(wanted: Wanted, parts: Sequence[Tensor], axis: int = 0) -> Any:
    return pypto.concat([cast(x, wanted.dtype) for x in parts if 0 not in _known(x.shape)], axis)


def _known(shape: Sequence[Any]) -> list[int]:
    return [size for size in shape if isinstance(size, int)]


@rule("repeat")
def _repeat(wanted: Wanted, x: Any, counts: Sequence[Any]) -> Any:
    x = reshaped(x, [1] * (len(counts) - x.dim) + x.shape)
    for axis, size in enumerate(wanted.shape):
        if scalar.provably_equal(x.shape[axis], 1):
            x = spread(x, replaced(x.shape, axis, size))
        elif not scalar.provably_equal(x.shape[axis], size):
            x = pypto.index_select(x, axis, pypto.arange(size) % x.shape[axis])
    return x


@rule("flip")
def _flip(_: Wanted, x: Tensor, axes: Sequence[int]) -> Any:
    for axis in axes:
        x = section(x, axis, x.shape[axis] - 1, x.shape[axis], -1)
    return x


@rule("constant_pad_nd")
def _pad(_: Wanted, x: Tensor, amounts: Sequence[Any], value: Any = 0) -> Any:
    for back, (before, after) in enumerate(zip(amounts[::2], amounts[1::2], strict=True), 1):
        x = padded(x, -back, before, after, value if x.dtype.is_float else int(value))
    return x


def _pasted(x: Tensor, part: Tensor, axis: int, start: Any, step: int = 1) -> Any:
    part, first, axis = cast(part, x.dtype), _from_start(start, x.shape[axis]), axis % x.dim
    if step != 1:
        return _put_along(x, axis, pypto.arange(part.shape[axis]) * step + first, part)
    pypto.assemble(part, replaced([0] * x.dim, axis, first), result := pypto.clone(x))
    return result


@rule("slice_scatter")
def _slice_scatter(
    _: Wanted, x: Any, part: Any, axis: int = 0, start: Any = None, __: Any = None, step: int = 1
) -> Any:
    return _pasted(x, part, axis, 0 if start is None else start, step)


@rule("select_scatter")
def _select_scatter(_: Wanted, x: Tensor, part: Tensor, axis: int, index: Any) -> Any:
    return _pasted(x, reshaped(part, replaced(x.shape, axis, 1)), axis, index)


# ---- Positions that a tensor holds ----


def _flat(x: Tensor) -> Any:
    return reshaped(x, [math.prod(x.shape)])


rule("embedding")(lambda _, table, index, *__: pypto.index_select(table, 0, _flat(index)))
rule("index_select")(lambda _, x, axis, index: pypto.index_select(x, axis, index))
rule("gather")(lambda _, x, axis, index, **__: pypto.gather(x, axis, index))
rule("scatter")(lambda _, *arguments, **reduce: pypto.scatter(*arguments, **reduce))
rule("scatter_add", grows=True)(lambda _, *arguments: pypto.scatter(*arguments, reduce="add"))


def _put_along(x: Any, axis: int, index: Tensor, slices: Tensor, accumulate: bool = False) -> Any:
    scatter(
        result := pypto.clone(x),
        slices,
        reshaped(index, replaced([1] * x.dim, axis, index.shape[0])),
        axis,
        "add" if accumulate else None,
    )
    return result


def _is_mask(index: Tensor) -> bool:
    return index.dtype is not pypto.DT_INT32


class _Indexed:
    """`x[indices]`, with the indexed axes as one and a vector of positions along it."""

    def __init__(self, x: Tensor, indices: Sequence[Any]) -> None:
        given = {axis: index for axis, index in enumerate(indices) if index is not None}
        if any(map(_is_mask, given.values())):
            raise UnsupportedError("indexing by a mask is not supported; use torch.where")
        others = [axis for axis in range(x.dim) if axis not in given]
        self.axis = min(given) if max(given) - min(given) < len(given) else 0
        self.order = [*others[: self.axis], *given, *others[self.axis :]]
        self.sizes = [x.shape[axis] for axis in self.order]

        position, count = None, 1
        for axis, index in given.items():
            size = x.shape[axis]
            index = pypto.where(index < 0, index + size, index)
            if position is not None:
                sizes = [element_scalar(n, read(index).type) for n in (count, size)]
                index = compute("ravel_index", [read(position), read(index), *sizes])
            position, count = index, count * size
        assert position is not None
        self.position = _flat(position)
        before, after = self.sizes[: self.axis], self.sizes[self.axis + len(given) :]
        self.whole = reshaped(pypto.permute(x, self.order), [*before, count, *after])
        self.taken = [*before, *position.shape, *after]


@rule("index.Tensor _unsafe_index.Tensor")
def _index(_: Wanted, x: Tensor, indices: Sequence[Any]) -> Any:
    at = _Indexed(x, indices)
    return pypto.index_select(at.whole, at.axis, at.position)


@rule("index_put _unsafe_index_put", grows=True)
def _index_put(
    wanted: Wanted, x: Any, indices: Sequence[Any], values: Any, accumulate: bool = False
) -> Any:
    x, values = cast(x, wanted.dtype), cast(values, wanted.dtype)
    if len(indices) == 1 and _is_mask(indices[0]) and is_same_shape(values.shape, [1]):
        mask = reshaped(indices[0], indices[0].shape + [1] * (x.dim - indices[0].dim))
        return pypto.where(mask, x + values if accumulate else values, x)
    at = _Indexed(x, indices)
    if values.dim > len(at.taken):
        values = reshaped(values, values.shape[-len(at.taken) :])
    shape = replaced(at.whole.shape, at.axis, at.position.shape[0])
    slices = reshaped(spread(values, at.taken), shape)
    result = reshaped(_put_along(at.whole, at.axis, at.position, slices, accumulate), at.sizes)
    return pypto.permute(result, [*map(at.order.index, range(x.dim))])
