"""Normalisation of the last axis, computed in FP32."""

import pypto

from ._common import Tensor, operation, wide


@operation("... width", x="... width", gain="width")
def rms_norm(x: Tensor, gain: Tensor = None, *, epsilon: float = 1e-6) -> Tensor:
    """x / sqrt(mean(x * x) + epsilon) * gain."""
    return pypto.rms_norm(x, gain, epsilon)


@operation("... width", x="... width", gain="width", bias="width")
def layer_norm(
    x: Tensor, gain: Tensor = None, bias: Tensor = None, *, epsilon: float = 1e-5
) -> Tensor:
    """(x - mean(x)) / sqrt(variance(x) + epsilon) * gain + bias."""
    values = wide(x)
    centred = values - values.sum(-1, keepdim=True) / x.valid_shape[-1]
    normed = rms_norm(centred, gain, epsilon=epsilon)
    return (normed if bias is None else normed + wide(bias)).cast(x.dtype)
