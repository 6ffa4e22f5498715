"""Matrix products."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from .._core import options
from .._core.dtypes import DataType
from .._core.errors import CompileError, UnsupportedError
from .arithmetic import add, bitwise_and, bitwise_right_shift, cast, mul, sub, where
from .compute import compute, dtype_of
from .enums import CastMode, ReLuType, SaturationMode, TileOpFormat, TransMode
from .formulas import isnan, relu
from .layout import gathermask
from .shaping import view
from .tensor import Tensor, element_of, format_tag, method, read

_TF32_BITS = -1 << 13  # of an FP32: what the chips keep of a scale
FP8 = (DataType.DT_FP8E4M3, DataType.DT_FP8E5M2)


def widened_tiles() -> AbstractContextManager[None]:
    """Halves the tiles along k, so that BF16 takes the room that was meant for 8-bit operands."""
    now = options.current()
    if sizes := now.cube_tile_shapes:
        k = -(-sizes[2] // 32) * 16
        sizes = (*sizes[:2], k, max(sizes[3] // 2 // k, 1) * k, *sizes[4:])
    return options.scope(now._replace(cube_tile_shapes=sizes))


def _sum_type(input: Tensor) -> DataType:
    return DataType.DT_FP32 if dtype_of(input).is_float else DataType.DT_INT32


def _channel_scales(packed: Tensor) -> Tensor:
    """Each 64-bit element has an FP32 in its low half."""
    if dtype_of(packed).bits != 64:
        raise CompileError(f"matmul wants a scale_tensor of DT_UINT64 or DT_INT64, not {packed!r}")
    low = gathermask(view(packed, dtype=DataType.DT_INT32), 1)
    return view(bitwise_and(low, _TF32_BITS), dtype=DataType.DT_FP32)


def _as_tf32(input: Tensor, mode: TransMode) -> Tensor:
    if dtype_of(input) is not DataType.DT_FP32:
        raise CompileError(f"matmul: trans_mode wants DT_FP32, not {input!r}")
    bits = view(input, dtype=DataType.DT_INT32)
    nudged = add(bits, 1 << 12)
    if mode is TransMode.CAST_RINT:  # a tie stays if the last bit kept is even
        nudged = add(nudged, sub(bitwise_and(bitwise_right_shift(bits, 13), 1), 1))
    return where(isnan(input), input, view(bitwise_and(nudged, _TF32_BITS), dtype=input.dtype))


def _finish(sums: Tensor, dtype: DataType, extras: Mapping[str, Any]) -> Tensor:
    if (bias := extras.get("bias_tensor")) is not None:
        sums = add(sums, cast(bias, sums.dtype))
    if ReLuType(extras.get("relu_type", ReLuType.NO_RELU)) is ReLuType.RELU:
        sums = relu(sums)
    if (scales := extras.get("scale_tensor")) is not None:
        sums = mul(cast(sums, DataType.DT_FP32), _channel_scales(scales))
    elif scale := extras.get("scale"):
        kept = (np.float32(scale).view(np.int32) & _TF32_BITS).view(np.float32)
        sums = mul(cast(sums, DataType.DT_FP32), float(kept))
    if sums.dtype.is_float and not dtype.is_float:
        return cast(sums, dtype, CastMode.CAST_RINT, SaturationMode.ON)
    return cast(sums, dtype)


@method()
def matmul(
    input: Tensor,
    mat2: Tensor,
    out_dtype: DataType,
    *,
    a_trans: bool = False,
    b_trans: bool = False,
    c_matrix_nz: bool = False,
    extend_params: Mapping[str, Any] | None = None,
) -> Tensor:
    """A matrix product, summed in FP32 or INT32.

    `extend_params` may hold, in the order that they apply, `trans_mode`, `bias_tensor`,
    `relu_type`, and `scale` or `scale_tensor`.
    """
    extras = dict(extend_params or {})
    if dtype_of(input) in FP8 and dtype_of(mat2) in FP8:
        with widened_tiles():  # BF16 holds either kind exactly
            return matmul(
                cast(input, DataType.DT_BF16),
                cast(mat2, DataType.DT_BF16),
                out_dtype,
                a_trans=a_trans,
                b_trans=b_trans,
                c_matrix_nz=c_matrix_nz,
                extend_params=extras,
            )
    if (
        mode := TransMode(extras.pop("trans_mode", TransMode.CAST_NONE))
    ) is not TransMode.CAST_NONE:
        input, mat2 = _as_tf32(input, mode), _as_tf32(mat2, mode)
    for key in extras.keys() - {"bias_tensor", "relu_type", "scale", "scale_tensor"}:
        raise UnsupportedError(f"matmul: '{key}' in extend_params is not supported")
    element_of(out_dtype)
    product = compute(
        "matmul",
        [read(input), read(mat2)],
        element_of(_sum_type(input) if extras else out_dtype),
        a_trans=bool(a_trans),
        b_trans=bool(b_trans),
        **format_tag(TileOpFormat(bool(c_matrix_nz))),
    )
    return _finish(product, out_dtype, extras) if extras else product


@method("__matmul__")
def _matmul_operator(input: Tensor, mat2: Tensor) -> Tensor:
    return matmul(input, mat2, input.dtype if input.dtype.is_float else DataType.DT_INT32)
