"""The table of ATen's operators, and what its rules share.

A rule is given the wanted result and the operator's arguments, with tensors of the tensor language
in the place of PyTorch's. A tensor of rank 0 has the shape [1], and int64 is held in INT32. What a
rule returns is cast and reshaped to the wanted result, so a reduction may keep its axes.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import pypto

from .._core.dtypes import HOST_DTYPES, DataType
from .._core.errors import UnsupportedError
from .._reader import scalar
from ..frontend import shaping
from ..frontend.tensor import Tensor

F = TypeVar("F", bound=Callable[..., Any])


class Wanted(NamedTuple):
    """An operator's result, or the first of several."""

    shape: list[Any]
    dtype: DataType


class Rule(NamedTuple):
    build: Callable[..., Any]
    promotes: bool = False  # its tensors are first cast to their common type
    grows: bool = False  # an integer result may need more bits than its operands
    converts: bool = False  # it changes nothing but the dtype
    any_rank: bool = False  # above the limit, it takes and gives the elements in any shape


RULES: dict[str, Rule] = {}  # by `name.overload`, or by the name alone for every overload


def rule(names: str, **traits: bool) -> Callable[[F], F]:
    def enter(build: F) -> F:
        RULES.update(dict.fromkeys(names.split(), Rule(build, **traits)))
        return build

    return enter


def rule_for(target: Any) -> Rule | None:
    if getattr(target, "namespace", None) not in ("aten", "prims"):
        return None
    return RULES.get(target.__name__) or RULES.get(target.__name__.partition(".")[0])


def stored_type(dtype: Any) -> DataType:
    name = str(dtype).removeprefix("torch.")
    if name not in HOST_DTYPES:
        raise UnsupportedError(f"tensors of {dtype} are not supported")
    return HOST_DTYPES[name]


def held_type(dtype: Any) -> DataType:
    stored = stored_type(dtype)
    return pypto.DT_INT32 if stored is DataType.DT_INT64 else stored


def cast(x: Any, dtype: DataType) -> Any:
    """Leaves a number as it is."""
    return pypto.cast(x, dtype) if isinstance(x, Tensor) and x.dtype is not dtype else x


def wide(x: Any) -> Any:
    """In the type in which PyTorch sums its elements."""
    return cast(x, pypto.DT_FP32 if x.dtype.is_float else pypto.DT_INT32)


def is_same_shape(one: Sequence[Any], other: Sequence[Any]) -> bool:
    return len(one) == len(other) and all(map(scalar.provably_equal, one, other))


def _long_axes(shape: Sequence[Any]) -> list[Any]:
    return [size for size in shape if not scalar.provably_equal(size, 1)]


def reshaped(x: Tensor, shape: Sequence[Any]) -> Any:
    if is_same_shape(x.shape, shape):
        return x
    if not is_same_shape(_long_axes(x.shape), _long_axes(shape)):
        return pypto.reshape(x, shape)
    ones = [axis for axis, size in enumerate(x.shape) if scalar.provably_equal(size, 1)]
    x = shaping.drop_axes(x, ones)
    for axis, size in enumerate(shape):
        if x.dim < len(shape) and scalar.provably_equal(size, 1):
            x = pypto.unsqueeze(x, axis)
    return x


def spread(x: Tensor, shape: Sequence[Any]) -> Any:
    return x if is_same_shape(x.shape, shape) else pypto.expand_clone(x, shape)


def replaced(sizes: Sequence[Any], axis: int, size: Any) -> list[Any]:
    copy = list(sizes)
    copy[axis] = size
    return copy


def along(vector: Tensor, axis: int, rank: int) -> Any:
    """A vector that broadcasts over the other axes."""
    return reshaped(vector, replaced([1] * rank, axis, vector.shape[0]))


def section(x: Tensor, axis: int, start: Any, count: Any, step: int = 1) -> Any:
    inner = math.prod(x.shape[axis:][1:])
    if step > 1 and not scalar.provably_equal(inner, 1):  # the first run of each `step`
        outer, beyond = math.prod(x.shape[:axis]), start + count * step - x.shape[axis]
        runs = reshaped(padded(x, axis, -start, beyond, 0), [outer, count, step * inner])
        return reshaped(section(runs, 2, 0, inner), replaced(x.shape, axis, count))
    if step != 1:
        return pypto.index_select(x, axis, pypto.arange(count) * step + start)
    if scalar.provably_equal(count, x.shape[axis]):
        return x
    return pypto.view(x, replaced(x.shape, axis, count), replaced([0] * x.dim, axis, start))


def padded(x: Tensor, axis: int, before: Any, after: Any, value: Any) -> Any:
    """A negative amount cuts."""
    cut_before, cut_after = (scalar.simplify(scalar.maximum(-n, 0)) for n in (before, after))
    x = section(x, axis, cut_before, x.shape[axis] - cut_before - cut_after)
    front, back = (
        [pypto.full(replaced(x.shape, axis, n), value, x.dtype)] * (not scalar.provably_equal(n, 0))
        for n in (before + cut_before, after + cut_after)
    )
    return pypto.concat([*front, x, *back], axis)
