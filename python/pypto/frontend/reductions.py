"""Operations along an axis: reductions, running totals, normalisation and sorting."""

import math
from collections.abc import Sequence
from typing import Protocol

from .._core.dtypes import DataType
from .._core.errors import CompileError, UnsupportedError
from .._reader import scalar
from .arithmetic import (
    abs,
    add,
    bitwise_and,
    bitwise_or,
    bitwise_right_shift,
    bitwise_xor,
    cast,
    div,
    eq,
    exp,
    ge,
    mul,
    sqrt,
    sub,
    where,
)
from .compute import compute, constant, dtype_of
from .enums import TopKAlgo
from .formulas import widened
from .layout import iota
from .shaping import axis_of, drop_axes, transpose, unsqueeze, view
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


def _running(op: str, input: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    """The elements, integers as INT32, and their running totals."""
    axis = axis_of(input, dim)
    if not input.dtype.is_float:
        if input.dtype.limits()[1] >> 31:
            raise UnsupportedError(f"{op} of {input.dtype.name} is not supported; use DT_INT32")
        input = cast(input, DataType.DT_INT32)
    return input, compute(op, [read(input)], axis=axis)


@method()
def cumsum(input: Tensor, dim: int) -> Tensor:
    """Integers give INT64."""
    x, low = _running("cumsum", input, dim)
    length = type_of(input).shape[dim]
    if x.dtype.is_float or (length is not None and length * input.dtype.limits()[1] < 1 << 30):
        return low if x.dtype.is_float else cast(low, DataType.DT_INT64)
    # The chips add 32 bits. A step that wraps around carries its sign into the upper half.
    wraps = _sign_bits(bitwise_and(bitwise_xor(sub(low, x), low), bitwise_xor(x, low)))
    carries = mul(wraps, bitwise_or(_sign_bits(x), 1))
    return _join_halves(low, sub(_sign_bits(low), _running("cumsum", carries, dim)[1]))


def _sign_bits(x: Tensor) -> Tensor:
    return bitwise_right_shift(x, 31)


def _join_halves(low: Tensor, high: Tensor) -> Tensor:
    """INT64 from the INT32 halves of its bits."""
    lows, highs = (view(cast(x, DataType.DT_INT64), dtype=DataType.DT_INT32) for x in (low, high))
    places = iota(lows.shape[-1])
    while places.dim < lows.dim:
        places = unsqueeze(places, 0)
    evens = view(bitwise_and(places, -2), places.shape, [0] * lows.dim, valid_shape=[
        *[1] * (lows.dim - 1), lows.valid_shape[-1]
    ])  # fmt: skip
    highs = compute("gather", [read(highs), read(evens)], axis=lows.dim - 1)
    return view(where(eq(places, evens), lows, highs), dtype=DataType.DT_INT64)


@method()
def cumprod(input: Tensor, dim: int) -> Tensor:
    """Integers give INT64. A product beyond the range of INT32 stops the run."""
    x, products = _running("cumprod", input, dim)
    if x.dtype.is_float:
        return products
    rough = _running("cumprod", cast(x, DataType.DT_FP32), dim)[1]
    wrong = cast(ge(abs(sub(rough, cast(products, DataType.DT_FP32))), 2.0**30), DataType.DT_INT32)
    for axis in range(x.dim):
        wrong = sum(wrong, axis, keepdim=True)
    message = "cumprod: a product does not fit in DT_INT32; cast to DT_FP32 first"
    scalar.require(wrong[(0,) * x.dim] == 0, message)
    return cast(products, DataType.DT_INT64)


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
