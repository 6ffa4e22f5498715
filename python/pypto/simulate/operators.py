"""torch_npu's operators that programs use in their references. Kernels never call these."""

from typing import Any

import torch

from .._core.errors import refuse_keywords

__all__ = [
    "npu_dtype_cast",
    "npu_dynamic_quant",
    "npu_quant_matmul",
    "npu_quantize",
    "npu_swiglu",
    "npu_trans_quant_param",
]

_QUANTIZED = {torch.qint8: torch.int8, torch.quint8: torch.uint8}


def _rounded(values: Any, dtype: Any) -> Any:
    limits = torch.iinfo(dtype)
    return values.round().clamp(limits.min, limits.max).to(dtype)


def npu_dtype_cast(input: Any, dtype: Any) -> Any:
    return input.to(dtype)


def npu_swiglu(input: Any, dim: int = -1) -> Any:
    """silu of the first half, times the second."""
    gate, up = input.float().chunk(2, dim)
    return (torch.nn.functional.silu(gate) * up).to(input.dtype)


def npu_trans_quant_param(scale: Any) -> Any:
    """A quantisation word for each scale: 19 of its bits, and bit 46 for a signed result."""
    return scale.float().contiguous().view(torch.int32).long() & 0xFFFFE000 | 1 << 46


def npu_dynamic_quant(input: Any, *, smooth_scales: Any = None) -> tuple[Any, Any]:
    """Each row in INT8, and the scale that restores it."""
    values = input.float() if smooth_scales is None else input.float() * smooth_scales.float()
    top = values.abs().amax(-1, keepdim=True)
    scaled = values * (torch.full_like(top, 127) / top)
    return _rounded(scaled.nan_to_num(0), torch.int8), top.squeeze(-1) / 127


def npu_quantize(
    input: Any, scales: Any, zero_points: Any, dtype: Any, axis: int = 1, div_mode: bool = True
) -> Any:
    """input / scales + zero_points along an axis; without `div_mode`, input * scales."""
    shape = [-1, *[1] * (input.dim() - 1 - axis % input.dim())]
    factors = scales.float().reshape(shape)
    values = input.float() / factors if div_mode else input.float() * factors
    if zero_points is not None:
        values = values + zero_points.float().reshape(shape)
    return _rounded(values, _QUANTIZED.get(dtype, dtype))


def npu_quant_matmul(
    x1: Any,
    x2: Any,
    scale: Any,
    *,
    offset: Any = None,
    pertoken_scale: Any = None,
    bias: Any = None,
    output_dtype: Any = None,
) -> Any:
    """An integer product, scaled. An integer bias is added before the scales, a float one after."""
    refuse_keywords("npu_quant_matmul", packed_scale=not scale.is_floating_point())
    sums = x1.double() @ x2.double()  # exact
    if bias is not None and not bias.is_floating_point():
        sums, bias = sums + bias, None
    if output_dtype is torch.int32:
        return sums.to(torch.int32)
    values = sums.float() * scale.float()
    if pertoken_scale is not None:
        values = values * pertoken_scale.float().unsqueeze(-1)
    for term in (offset, bias):
        values = values if term is None else values + term.float()
    dtype = output_dtype or torch.int8
    return values.to(dtype) if dtype.is_floating_point else _rounded(values, dtype)
