"""MXFP8: 8-bit floats, of which each 32 along one axis share a power of two."""

import math
from typing import Any

from .._core.dtypes import DataType
from .._core.errors import CompileError, UnsupportedError
from .._reader import scalar
from .arithmetic import (
    abs,
    add,
    bitwise_left_shift,
    bitwise_right_shift,
    cast,
    div,
    eq,
    gt,
    maximum,
    mul,
    sub,
    where,
)
from .compute import check_floats, dtype_of
from .enums import DequantScaleRoundingMode, SaturationMode
from .formulas import isfinite
from .indexing import index_select
from .layout import fillpad, iota
from .matrix import FP8, matmul, widened_tiles
from .reductions import amax
from .shaping import axis_of, reshape, transpose, unsqueeze, view
from .tensor import Tensor, method

_BLOCK_BITS = 5
_BLOCK = 1 << _BLOCK_BITS  # scales come in pairs, so they cover twice as many
_FRACTION_BITS = 23  # of an FP32
_NAN = 255  # as a scale
_LARGEST, _LARGEST_EXPONENT = 448.0, 8  # of DT_FP8E4M3


def _power(codes: Tensor, invalid: Tensor) -> Tensor:
    """2 ** (code - 127) as FP32, or NaN. Only code 0 gives a subnormal number."""
    bits = maximum(bitwise_left_shift(codes, _FRACTION_BITS), 1 << _FRACTION_BITS - 1)
    return where(invalid, math.nan, view(bits, dtype=DataType.DT_FP32))


def _scaled(input: Tensor, factors: Tensor, axis: int) -> Tensor:
    """In FP32, with each block along the axis multiplied by its factor."""
    size, valid = input.shape[axis], input.valid_shape[axis]
    blocks = bitwise_right_shift(view(iota(size), [size], [0], valid_shape=[valid]), _BLOCK_BITS)
    return mul(cast(input, DataType.DT_FP32), index_select(factors, axis, blocks))


def _codes(largest: Tensor, mode: DequantScaleRoundingMode) -> Tensor:
    if mode is DequantScaleRoundingMode.ROUND_DOWN:
        exponents = bitwise_right_shift(view(largest, dtype=DataType.DT_INT32), _FRACTION_BITS)
        return maximum(sub(exponents, _LARGEST_EXPONENT), 0)
    bits = view(div(largest, _LARGEST), dtype=DataType.DT_INT32)
    exponents = bitwise_right_shift(add(bits, (1 << _FRACTION_BITS) - 1), _FRACTION_BITS)
    return where(gt(bits, 1 << _FRACTION_BITS - 1), exponents, 0)


def _quantize_rows(rows: Tensor, mode: DequantScaleRoundingMode) -> tuple[Tensor, Tensor]:
    """The FP32 rows over their scales, and those scales' codes in pairs."""
    (*front, size), (*valid, length) = rows.shape, rows.valid_shape
    if scalar.is_unknown(size):
        raise UnsupportedError("quant_mx along a dynamic axis is not supported; take a view of it")
    pairs = -(-size // (2 * _BLOCK))
    padded = fillpad(view(abs(rows), [*front, pairs * 2 * _BLOCK], [0] * rows.dim))
    largest = amax(reshape(padded, [*front, 2 * pairs, _BLOCK]), -1)
    codes = where(isfinite(largest), _codes(largest, mode), _NAN)
    scaled = _scaled(rows, _power(sub(254, codes), eq(codes, _NAN)), -1)
    valid += [scalar.ceildiv(length, 2 * _BLOCK), 2]
    shape = [*front, pairs, 2]
    return scaled, view(reshape(codes, shape), shape, [0] * len(shape), valid_shape=valid)


@method()
def quant_mx(
    input: Tensor,
    quant_dtype: DataType = DataType.DT_FP8E4M3,
    mode: DequantScaleRoundingMode = DequantScaleRoundingMode.ROUND_DOWN,
    axis: int = -1,
    performance_mode: bool = True,
) -> tuple[Tensor, Tensor]:
    """Gives the elements and their scales: the axis has a 64th of its size, and a last one has 2.

    A block with an infinity or a NaN becomes NaN.
    """
    check_floats("quant_mx", input)
    if quant_dtype is not DataType.DT_FP8E4M3:
        raise UnsupportedError(f"quant_mx to {quant_dtype!r} is not supported; use DT_FP8E4M3")
    if not isinstance(mode, DequantScaleRoundingMode):
        raise CompileError(f"quant_mx wants ROUND_DOWN or ROUND_UP, not {mode!r}")
    axis, last = axis_of(input, axis), input.dim - 1
    if axis < last - 1 or input.dim > 4:
        raise CompileError(
            f"quant_mx wants one of the last two of up to 4 axes, not {axis} of {input!r}"
        )
    scaled, codes = _quantize_rows(transpose(cast(input, DataType.DT_FP32), axis, last), mode)
    elements = cast(transpose(scaled, axis, last), quant_dtype, satmode=SaturationMode.ON)
    scales = cast(transpose(codes, axis, last), DataType.DT_UINT8)
    return elements, view(scales, dtype=DataType.DT_FP8E8M0)


def _dequantized(matrix: Tensor, scales: Tensor, k_last: bool, scales_k_last: bool) -> Tensor:
    """As BF16, which is exact unless the result is subnormal."""
    if dtype_of(matrix) not in FP8 or dtype_of(scales) is not DataType.DT_FP8E8M0:
        raise CompileError(
            f"scaled_mm wants 8-bit floats and DT_FP8E8M0 scales, not {matrix!r} and {scales!r}"
        )
    if not 3 <= scales.dim <= matrix.dim + 1 or scales.shape[-1] != 2:
        raise CompileError(f"scaled_mm cannot take {scales!r} as the scales of {matrix!r}")
    codes = cast(view(scales, dtype=DataType.DT_UINT8), DataType.DT_INT32)
    factors = _power(codes, eq(codes, _NAN))
    factors = factors if scales_k_last else transpose(factors, -3, -2)
    *front, own, pairs, _ = factors.shape
    wanted, k = matrix.shape[-2:][:: 1 if k_last else -1]
    message = "scaled_mm wants {} by {} pairs of scales, not {} by {}"
    needed = scalar.ceildiv(k, 2 * _BLOCK)
    fits = (scalar.wrap(own) == wanted) & (scalar.wrap(pairs) == needed)
    scalar.require(fits, message, wanted, needed, own, pairs)
    *valid, valid_pairs, _ = factors.valid_shape
    factors = reshape(factors, [*front, own, 2 * pairs], valid_shape=[*valid, 2 * valid_pairs])
    while factors.dim < matrix.dim:
        factors = unsqueeze(factors, 0)
    axis = -1 if k_last else -2
    return cast(_scaled(matrix, transpose(factors, axis, -1), axis), DataType.DT_BF16)


@method()
def scaled_mm(
    mat_a: Tensor,
    mat_b: Tensor,
    out_dtype: DataType,
    scale_a: Tensor,
    scale_b: Tensor,
    *,
    a_trans: bool = False,
    b_trans: bool = False,
    scale_a_trans: bool = False,
    scale_b_trans: bool = False,
    **others: Any,
) -> Tensor:
    """`matmul` of MXFP8. Untransposed, the scales are [m, k / 64, 2] and [k / 64, n, 2]."""
    left = _dequantized(mat_a, scale_a, not a_trans, not scale_a_trans)
    right = _dequantized(mat_b, scale_b, b_trans, scale_b_trans)
    with widened_tiles():
        return matmul(left, right, out_dtype, a_trans=a_trans, b_trans=b_trans, **others)
