"""Elementwise operations that are put together from others."""

import math
from collections.abc import Sequence

from .._core.dtypes import DataType
from .._core.errors import CompileError, UnsupportedError
from . import arithmetic as ops
from .arithmetic import add, cast, div, maximum, minimum, mul, sub, where
from .compute import Operand, check_floats, dtype_of
from .enums import CastMode, PrecisionType, SaturationMode
from .shaping import axis_of, clone, move, reshape, unsqueeze
from .tensor import Tensor, method


def widened(function: str, input: Tensor) -> Tensor:
    """A floating-point tensor, in FP32."""
    check_floats(function, input)
    return cast(input, DataType.DT_FP32)


@method()
def relu(input: Tensor) -> Tensor:
    return maximum(input, 0)


@method()
def lrelu(input: Tensor, negative_slope: Operand = 0.01) -> Tensor:
    return where(ops.ge(input, 0), input, mul(input, negative_slope))


@method()
def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """`weight` has a slope for each index of axis 1."""
    dtype_of(input)
    return lrelu(input, reshape(weight, [-1, *[1] * (input.dim - 2)]))


@method()
def reciprocal(input: Tensor, precision_type: PrecisionType = PrecisionType.INTRINSIC) -> Tensor:
    return div(1, input, precision_type)


@method()
def clip(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """Each element, brought within the bounds that are given."""
    result = clone(input) if min is None else maximum(input, min)
    return result if max is None else minimum(result, max)


@method()
def expand_exp_dif(input: Tensor, other: Tensor) -> Tensor:
    return ops.exp(sub(input, other))


@method()
def axpy_(y: Tensor, x: Tensor, alpha: Operand = 1) -> Tensor:
    """Adds alpha * x to y, in place."""
    move(y, add(y, mul(cast(x, dtype_of(y)), alpha)))
    return y


@method()
def sign(input: Tensor) -> Tensor:
    """-1, 0 or 1; NaN gives 0."""
    dtype = dtype_of(input)
    return sub(cast(ops.gt(input, 0), dtype), cast(ops.lt(input, 0), dtype))


@method()
def signbit(input: Tensor) -> Tensor:
    return ops.lt(ops.copysign(1, input) if dtype_of(input).is_float else input, 0)


@method()
def isnan(input: Tensor) -> Tensor:
    return ops.ne(input, input)


@method()
def isfinite(input: Tensor) -> Tensor:
    return ops.lt(ops.abs(input), math.inf) if dtype_of(input).is_float else ops.eq(input, input)


def _truth(input: Tensor) -> Tensor:
    return cast(input, DataType.DT_BOOL)


@method()
def logical_not(input: Tensor) -> Tensor:
    return ops.bitwise_xor(_truth(input), 1)


@method()
def logical_and(input: Tensor, other: Tensor) -> Tensor:
    return ops.bitwise_and(_truth(input), _truth(other))


@method("__invert__")
def bitwise_not(input: Tensor) -> Tensor:
    lowest, highest = dtype_of(input).limits()
    return ops.bitwise_xor(input, -1 if lowest else highest)


@method()
def ceil_div(input: Tensor, other: Operand) -> Tensor:
    inexact = ops.ne(ops.remainder(input, other), 0)
    return add(ops.floor_div(input, other), cast(inexact, input.dtype))


_EUCLID_STEPS = {8: 13, 16: 24, 32: 47}  # by bits: what neighbouring Fibonacci numbers take


@method()
def gcd(input: Tensor, other: Operand) -> Tensor:
    dtype = dtype_of(input)
    if dtype.is_float or dtype.bits not in _EUCLID_STEPS or dtype is DataType.DT_UINT32:
        raise CompileError(f"gcd wants integers that fit in DT_INT32, not {input!r}")
    a = cast(input, DataType.DT_INT32)
    b = cast(add(mul(input, 0), other), DataType.DT_INT32)
    # -2**31 has no absolute value, so a negative operand is first moved by the other one.
    a = ops.abs(where(ops.lt(a, 0), add(a, ops.abs(b)), a))
    b = ops.abs(where(ops.lt(b, 0), add(b, a), b))
    for _ in range(_EUCLID_STEPS[dtype.bits]):
        a, b = where(ops.eq(b, 0), a, b), ops.fmod(where(ops.eq(b, 0), 0, a), maximum(b, 1))
    return cast(a, dtype)


def _along(function: str, input: Tensor, axis: int, factors: Tensor) -> Tensor:
    """Factors that have every axis of the input but one, so that they broadcast along that."""
    axis = axis_of(input, axis)
    dtype_of(factors)
    if factors.dim != max(input.dim - 1, 1):
        raise CompileError(
            f"{function} of {input!r} wants factors with one axis less, not {factors!r}"
        )
    return factors if input.dim == 1 else unsqueeze(factors, axis)


def _check_among(function: str, dtype: DataType, choices: Sequence[DataType]) -> None:
    if dtype not in choices:
        names = " or ".join(choice.name for choice in choices)
        raise UnsupportedError(f"{function} gives {names}, not {dtype!r}")


def quantize(
    input: Tensor, scale: Tensor, otype: DataType, axis: int, zero_points: Tensor | None = None
) -> Tensor:
    """input * scale + zero_points, rounded to even and saturated."""
    _check_among("quantize", otype, [DataType.DT_INT8, DataType.DT_UINT8])
    scaled = mul(input, _along("quantize", input, axis, scale))
    if zero_points is not None:
        scaled = add(scaled, _along("quantize", input, axis, zero_points))
    return cast(scaled, otype, CastMode.CAST_RINT, SaturationMode.ON)


def dequantize(
    input: Tensor, scale: Tensor, otype: DataType, axis: int, zero_points: Tensor | None = None
) -> Tensor:
    """(input - zero_points) * scale."""
    _check_among("dequantize", otype, [DataType.DT_FP32])
    values = cast(input, otype)
    if zero_points is not None:
        values = sub(values, _along("dequantize", input, axis, zero_points))
    return mul(values, _along("dequantize", input, axis, scale))
