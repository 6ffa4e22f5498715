"""Linear layers. A weight is [outputs, inputs], as torch and its checkpoints hold it."""

import math
from collections.abc import Callable

import pypto

from ._common import Tensor, matmul, operation, wide
from .activations import silu

_INPUTS, _OUTPUTS, _WEIGHT = "... inputs", "... outputs", "outputs inputs"
_INT8_TOP = 127
_LEAST_SCALE = 2.0**-126  # that of a row of zeros


def _on_rows(x: Tensor, apply: Callable[[Tensor], Tensor]) -> Tensor:
    """Applies a function of matrices to a tensor of any rank."""
    if x.dim == 2:
        return apply(x)
    result = apply(x.reshape([math.prod(x.shape[:-1]), x.shape[-1]]))
    return result.reshape([*x.shape[:-1], result.shape[-1]])


def _biased(sums: Tensor, bias: Tensor) -> Tensor:
    return sums if bias is None else sums + wide(bias)


@operation(_OUTPUTS, x=_INPUTS, weight=_WEIGHT, bias="outputs")
def linear(x: Tensor, weight: Tensor, bias: Tensor = None) -> Tensor:
    """x @ weight.T + bias."""
    return _on_rows(x, lambda rows: _biased(matmul(rows, weight, True), bias).cast(x.dtype))


@operation(_OUTPUTS, x=_INPUTS, gate="hidden inputs", up="hidden inputs", down="outputs hidden")
def ffn(
    x: Tensor,
    gate: Tensor,
    up: Tensor,
    down: Tensor,
    *,
    activation: Callable[[Tensor], Tensor] = silu,
) -> Tensor:
    """down(activation(gate(x)) * up(x)): the gated feed-forward block."""

    def apply(rows: Tensor) -> Tensor:
        gated, raised = matmul(rows, gate, True), matmul(rows, up, True)
        return linear((activation(gated) * raised).cast(x.dtype), down)

    return _on_rows(x, apply)


def _quantized(x: Tensor) -> tuple[Tensor, Tensor]:
    values = wide(x)
    scale = (abs(values).amax(-1, keepdim=True) / _INT8_TOP).maximum(_LEAST_SCALE)
    steps = (values / scale).cast(pypto.DT_INT8, pypto.CastMode.CAST_RINT, pypto.SaturationMode.ON)
    return steps, scale


@operation("int8: rows? width", "float32: rows?", x="rows? width")
def quantize_rows(x: Tensor) -> tuple[Tensor, Tensor]:
    """Each row as whole steps from -127 to 127, and the size of its step."""
    steps, scale = _quantized(x)
    return steps, scale.reshape([x.shape[0]])


@operation(_OUTPUTS, x=_INPUTS, weight=f"int8: {_WEIGHT}", scale="outputs", bias="outputs")
def int8_linear(x: Tensor, weight: Tensor, scale: Tensor, bias: Tensor = None) -> Tensor:
    """`linear` in INT8, for a weight from `quantize_rows`. Each row of x is quantized likewise."""

    def apply(rows: Tensor) -> Tensor:
        steps, row_scale = _quantized(rows)
        sums = pypto.matmul(steps, weight, pypto.DT_INT32, b_trans=True)
        return _biased(wide(sums) * row_scale * wide(scale), bias).cast(x.dtype)

    return _on_rows(x, apply)
