"""Operations along an axis: reductions, running totals, normalisation and sorting."""

import math
from collections.abc import Sequence
from typing import Protocol

from .._core.dtypes import DataType
from .._core.errors import CompileError, UnsupportedError
from .._reader import scalar
from .arithmetic import add, cast, div, exp, mul, sqrt, sub
from .compute import compute, constant, dtype_of
from .enums import TopKAlgo
from .formulas import widened
from .shaping import axis_of, drop_axes, transpose
from .tensor import Tensor, method, read, type_of


class _Reduction(Protocol):
    def __call__(self, input: Tensor, dim: int, keepdim: bool = ...) -> Tensor: ...


def _reduction(op: str) -> _Reduction:
    def apply(input: Tensor, dim: int, keepdim: bool = False) -> Tensor:
        axis = axis_of(input, dim)
        result = compute(op, [read(input)], axis=axis)
        return result if keepdim else drop_axes(result, [axis])

    apply.__name__ = apply.__qualname__ = op
    return method()(apply)


sum, prod, amax, amin = map(_reduction, ["sum", "prod", "amax", "amin"])
argmax, argmin = map(_reduction, ["argmax", "argmin"])


def _running(op: str, input: Tensor, dim: int) -> Tensor:
    axis = axis_of(input, dim)
    if input.dtype.is_float:
        return compute(op, [read(input)], axis=axis)
    if input.dtype.limits()[1] >> 31:
        raise UnsupportedError(f"{op} of {input.dtype.name} is not supported; use DT_INT32")
    return cast(compute(op, [read(cast(input, DataType.DT_INT32))], axis=axis), DataType.DT_INT64)


@method()
def cumsum(input: Tensor, dim: int) -> Tensor:
    """Integers are summed in INT32, and given as INT64."""
    return _running("cumsum", input, dim)


@method()
def cumprod(input: Tensor, dim: int) -> Tensor:
    return _running("cumprod", input, dim)


@method()
def softmax(input: Tensor, dim: int) -> Tensor:
    """Computed in FP32."""
    x = widened("softmax", input)
    powers = exp(sub(x, amax(x, dim, keepdim=True)))
    return cast(div(powers, sum(powers, dim, keepdim=True)), input.dtype)


@method()
def rms_norm(input: Tensor, gamma: Tensor | None = None, epsilon: float = 1e-6) -> Tensor:
    """x / sqrt(mean(x * x) + epsilon) * gamma over the valid part of the last axis, in FP32."""
    x = widened("rms_norm", input)
    mean = div(sum(mul(x, x), -1, keepdim=True), scalar.wrap(x.valid_shape[-1]))
    result = div(x, sqrt(add(mean, epsilon)))
    return cast(result if gamma is None else mul(result, widened("rms_norm", gamma)), input.dtype)


@method()
def var(
    input: Tensor,
    dim: int | Sequence[int] | None = None,
    *,
    correction: int = 1,
    keepdim: bool = False,
) -> Tensor:
    """The variance of the valid elements along some axes, by default all; in FP32."""
    x = widened("var", input)
    listed = dim if isinstance(dim, Sequence) else () if dim is None else [dim]
    axes = sorted({axis_of(x, axis) for axis in listed}) or range(x.dim)
    count = scalar.wrap(math.prod(x.valid_shape[axis] for axis in axes))
    if correction != int(correction):
        raise CompileError(f"var wants a whole number for correction, not {correction}")

    def total(values: Tensor) -> Tensor:
        for axis in reversed(axes):
            values = sum(values, axis, keepdim=True)
        return values

    deviation = sub(x, div(total(x), count))
    result = div(total(mul(deviation, deviation)), (count - int(correction)).max(0))
    return cast(result if keepdim else drop_axes(result, axes), input.dtype)


def _sorting(input: Tensor, descending: bool, count: int | None = None) -> Tensor:
    return compute("argsort", [read(input)], descending=bool(descending), count=count)


@method()
def argsort(input: Tensor, dim: int | None = None, descending: bool = True) -> Tensor:
    """The INT32 positions that sort an axis, by default the last. The sort is stable."""
    dim = -1 if dim is None else dim
    return transpose(_sorting(transpose(input, dim, -1), descending), dim, -1)


@method()
def topk(
    input: Tensor,
    k: int,
    dim: int | None = None,
    largest: bool = True,
    algo: TopKAlgo = TopKAlgo.MERGE_SORT,
) -> tuple[Tensor, Tensor]:
    """The k largest or smallest elements along an axis, in order, and their INT32 positions."""
    dtype_of(input)
    if not isinstance(algo, TopKAlgo):
        raise CompileError(f"topk wants a TopKAlgo, not {algo!r}")
    dim = -1 if dim is None else dim
    rows = transpose(input, dim, -1)
    k = constant("topk", "k", k, 1, type_of(rows).shape[-1] or (1 << 31) - 1)
    positions = _sorting(rows, largest, k)
    values = compute("gather", [read(rows), read(positions)], axis=rows.dim - 1)
    return transpose(values, dim, -1), transpose(positions, dim, -1)
