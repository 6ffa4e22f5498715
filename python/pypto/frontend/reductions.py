"""Operations along an axis: reductions, running totals, normalisation and sorting."""

from collections.abc import Sequence
from typing import Protocol

from .._core import ir
from .._core.errors import CompileError
from .compute import check_kind, compute, compute_all, constant, dtype_of, given
from .element import element_scalar
from .enums import TopKAlgo
from .shaping import axis_of, drop_axes, transpose
from .tensor import Tensor, method, read


class _Reduction(Protocol):
    def __call__(self, input: Tensor, dim: int, keepdim: bool = ...) -> Tensor: ...


def _along(op: str, input: Tensor, dim: int) -> Tensor:
    return compute(op, [read(input)], axis=axis_of(input, dim))


def _reduction(op: str, meaning: str) -> _Reduction:
    def apply(input: Tensor, dim: int, keepdim: bool = False) -> Tensor:
        result = _along(op, input, dim)
        return result if keepdim else drop_axes(result, [axis_of(input, dim)])

    apply.__name__ = apply.__qualname__ = op
    apply.__doc__ = f"The {meaning} the valid elements along an axis."
    return method()(apply)


sum, prod = _reduction("sum", "sum of"), _reduction("prod", "product of")
amax, amin = _reduction("amax", "greatest of"), _reduction("amin", "least of")
argmax = _reduction("argmax", "first position, as INT32, of the greatest of")
argmin = _reduction("argmin", "first position, as INT32, of the least of")


@method()
def cumsum(input: Tensor, dim: int) -> Tensor:
    """Integers give INT64."""
    return _along("cumsum" if dtype_of(input).is_float else "wide_cumsum", input, dim)


@method()
def cumprod(input: Tensor, dim: int) -> Tensor:
    """Integers give INT64. A product beyond the range of INT32 stops the run."""
    return _along("cumprod" if dtype_of(input).is_float else "wide_cumprod", input, dim)


@method()
def softmax(input: Tensor, dim: int) -> Tensor:
    """Computed in FP32."""
    return _along("softmax", input, dim)


@method()
def rms_norm(input: Tensor, gamma: Tensor | None = None, epsilon: float = 1e-6) -> Tensor:
    """x / sqrt(mean(x * x) + epsilon) * gamma over the valid part of the last axis, in FP32."""
    return compute("rms_norm", [read(input), element_scalar(epsilon, ir.F32), *given(gamma)])


@method()
def var(
    input: Tensor,
    dim: int | Sequence[int] | None = None,
    correction: int = 1,
    keepdim: bool = False,
) -> Tensor:
    """The variance of the valid elements along some axes, by default all; in FP32."""
    value, listed = read(input), dim if isinstance(dim, Sequence) else () if dim is None else [dim]
    axes = sorted({axis_of(input, axis) for axis in listed}) or range(input.dim)
    if correction != (whole := int(correction)):
        raise CompileError(f"var expects a whole number for correction, not {correction}")
    return compute("variance", [value], axes=axes, correction=whole, keepdim=bool(keepdim))


@method()
def argsort(input: Tensor, dim: int | None = None, descending: bool = True) -> Tensor:
    """The INT32 positions that sort an axis, by default the last. The sort is stable."""
    dim = -1 if dim is None else dim
    rows = read(transpose(input, dim, -1))
    return transpose(compute("argsort", [rows], descending=bool(descending)), dim, -1)


@method()
def topk(
    input: Tensor,
    k: int,
    dim: int | None = None,
    largest: bool = True,
    algo: TopKAlgo = TopKAlgo.MERGE_SORT,
) -> tuple[Tensor, ...]:
    """The k largest or smallest elements along an axis, in order, and their INT32 positions."""
    check_kind("topk", algo, TopKAlgo)
    axis, k = axis_of(input, -1 if dim is None else dim), constant("topk", "k", k)
    return compute_all("topk", [read(input)], [ir.F32] * 2, axis=axis, k=k, largest=bool(largest))
