"""Matmuls and convolutions, and the quantised forms of their operands."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from .._core import ir, options
from .._core.dtypes import HELD_AS, DataType
from .._core.errors import UnsupportedError, refuse_keywords
from . import graph, narrow
from .compute import check_kind, compute, compute_all, constant, given
from .enums import DequantScaleRoundingMode, ReLuType, TransMode
from .shaping import axis_of, keeping_padding, unsqueeze
from .tensor import Tensor, element_of, int_list, method, read, type_of


def _with_epilogue(
    op: str,
    inputs: Sequence[Tensor],
    dtype: DataType,
    extend_params: Mapping[str, Any] | None,
    **attributes: ir.Attribute,
) -> Tensor:
    if element_of(dtype) in HELD_AS:
        raise UnsupportedError(f"a matmul cannot give {dtype.name}; cast its result")
    extras, values = dict(extend_params or {}), [*map(read, inputs)]
    mode = TransMode(extras.pop("trans_mode", TransMode.CAST_NONE))
    if mode is not TransMode.CAST_NONE:
        away = mode is TransMode.CAST_ROUND
        values = [read(compute("round_tf32", [value], away=away)) for value in values]
    bias, scales = given(extras.pop("bias_tensor", None)), given(extras.pop("scale_tensor", None))
    attributes["relu"] = ReLuType(extras.pop("relu_type", ReLuType.NO_RELU)) is ReLuType.RELU
    attributes["scale"] = float(scale) if (scale := extras.pop("scale", None)) else None
    for key in extras:
        raise UnsupportedError(f"'{key}' in extend_params is not supported")
    tuning = graph.tuning(matmul=True)
    attributes |= {"cube_tile": tuning.pop("tile"), **tuning}
    attributes |= ir.segments(*([value] for value in values), bias, scales)
    return compute(op, values + bias + scales, element_of(dtype), **attributes)


def _ranked_like(matrix: Tensor, other: Tensor) -> Tensor:
    while 2 <= len(type_of(matrix).shape) < len(type_of(other).shape):
        matrix = unsqueeze(matrix, 0)
    return matrix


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
    """A matmul, summed in FP32 or INT32.

    `extend_params` may hold, in the order that they apply, `trans_mode`, `bias_tensor`,
    `relu_type`, and `scale` or `scale_tensor`.
    """
    turns: dict[str, Any] = {"a_trans": bool(a_trans), "b_trans": bool(b_trans)}
    input, mat2 = map(narrow.held, (_ranked_like(input, mat2), _ranked_like(mat2, input)))
    if extend_params or type_of(input).element.startswith("f8") or element_of(out_dtype) in HELD_AS:
        return _with_epilogue("fused_matmul", [input, mat2], out_dtype, extend_params, **turns)
    turns |= graph.tuning(matmul=True)
    return compute("matmul", [read(input), read(mat2)], element_of(out_dtype), **turns)


@method("__matmul__")
def _matmul_operator(input: Tensor, mat2: Tensor) -> Tensor:
    return matmul(input, mat2, input.dtype if input.dtype.is_float else DataType.DT_INT32)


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
    c_matrix_nz: bool = False,
    extend_params: Mapping[str, Any] | None = None,
) -> Tensor:
    """`matmul` of MXFP8 or MXFP4. Untransposed, scales are [m, k / 64, 2] and [k / 64, n, 2]."""
    turns = {"a_trans": bool(a_trans), "a_scales_trans": bool(scale_a_trans)}
    turns |= {"b_trans": bool(b_trans), "b_scales_trans": bool(scale_b_trans)}
    inputs = [mat_a, mat_b, scale_a, scale_b]
    return _with_epilogue("scaled_matmul", inputs, out_dtype, extend_params, **turns)


def _conv_tiles(places: int) -> options.Options:
    """The options for the matmul, in which m is the filters and n the outputs."""
    now = options.current()
    l1, l0 = now.value("conv_tile_shapes")
    if not l1.tileN:
        return now
    large = l1.tileN, min(l1.tileCinFmap, l1.tileCinWeight) * places, l1.tileHout * l1.tileWout
    small = (l0.tileN, l0.tileK, l0.tileH * l0.tileW) if l0 else [min(n, 64) for n in large]
    pairs = [(step, -(-size // step) * step) for step, size in zip(small, large, strict=True)]
    return options.updated(now, {"cube_tile_shapes": pairs})


def conv(
    input_conv: Tensor,
    weight: Tensor,
    out_dtype: DataType,
    strides: Sequence[int],
    paddings: Sequence[int],
    dilations: Sequence[int],
    *,
    groups: int = 1,
    transposed: bool = False,
    output_paddings: Sequence[int] = (),
    extend_params: Mapping[str, Any] | None = None,
) -> Tensor:
    """Over 1 to 3 axes of [batch, channels, ...]. Each has a padding before it and one after."""
    refuse_keywords("conv", transposed=transposed, output_paddings=output_paddings)
    sizes: dict[str, ir.Attribute] = {"groups": constant("conv", "groups", groups)}
    for name, amounts in {"strides": strides, "padding": paddings, "dilations": dilations}.items():
        sizes[name] = [constant("conv", name, amount) for amount in int_list(amounts, "conv")]
    inputs = [*map(keeping_padding, (input_conv, weight))]
    with options.scope(_conv_tiles(math.prod(filter(None, type_of(weight).shape[2:])))):
        return _with_epilogue("conv", inputs, out_dtype, extend_params, **sizes)


def quantize(
    input: Tensor, scale: Tensor, otype: DataType, axis: int, zero_points: Tensor | None = None
) -> Tensor:
    """input * scale + zero_points, rounded to even and saturated."""
    values = [read(input), read(scale), *given(zero_points)]
    return compute("quantize", values, element_of(otype), axis=axis_of(input, axis))


def dequantize(
    input: Tensor, scale: Tensor, otype: DataType, axis: int, zero_points: Tensor | None = None
) -> Tensor:
    """(input - zero_points) * scale."""
    values = [read(input), read(scale), *given(zero_points)]
    return compute("dequantize", values, element_of(otype), axis=axis_of(input, axis))


@method()
def quant_mx(
    input: Tensor,
    quant_dtype: DataType = DataType.DT_FP8E4M3,
    mode: DequantScaleRoundingMode = DequantScaleRoundingMode.ROUND_DOWN,
    axis: int = -1,
    performance_mode: bool = True,
) -> tuple[Tensor, ...]:
    """Gives the elements and their scales: the axis has a 64th of its size, and a last one has 2.

    A block with an infinity or a NaN becomes NaN.
    """
    check_kind("quant_mx", mode, DequantScaleRoundingMode)
    element, up = element_of(quant_dtype), mode is DequantScaleRoundingMode.ROUND_UP
    if element in HELD_AS and element != DataType.DT_FP4_E2M1.element:
        raise UnsupportedError(f"quant_mx to {quant_dtype.name} is not supported")
    types, axis = (
        [ir.Type(element, "tensor" if element in HELD_AS else "")] * 2,
        axis_of(input, axis),
    )
    return compute_all(
        "quantize_mx", [read(input)], types, axis=axis, round_up=up, fp4=element in HELD_AS
    )
