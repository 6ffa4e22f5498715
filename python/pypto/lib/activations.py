"""Activations, computed in FP32."""

import math

import pypto

from ._common import Tensor, operation, wide

_ANY = "... width?"


@operation(_ANY, x=_ANY)
def silu(x: Tensor) -> Tensor:
    """x * sigmoid(x)."""
    values = wide(x)
    return (values / ((-values).exp() + 1)).cast(x.dtype)


@operation(_ANY, x=_ANY)
def gelu(x: Tensor, *, approximate: str = "none") -> Tensor:
    """x times the normal distribution's CDF at x, or that CDF's approximation by "tanh"."""
    if approximate not in ("none", "tanh"):
        raise pypto.CompileError(f"gelu expects approximate='none' or 'tanh', not {approximate!r}")
    values = wide(x)
    if approximate == "none":
        return (values * 0.5 * pypto.erfc(values * -math.sqrt(0.5))).cast(x.dtype)
    cubic = values * (values * values * 0.044715 + 1)
    return (values / ((cubic * -math.sqrt(8 / math.pi)).exp() + 1)).cast(x.dtype)


@operation(_ANY, gate=_ANY, up=_ANY)
def swiglu(gate: Tensor, up: Tensor) -> Tensor:
    """silu(gate) * up."""
    return (silu(wide(gate)) * wide(up)).cast(gate.dtype)


@operation(_ANY, gate=_ANY, up=_ANY)
def geglu(gate: Tensor, up: Tensor, *, approximate: str = "none") -> Tensor:
    """gelu(gate) * up."""
    return (gelu(wide(gate), approximate=approximate) * wide(up)).cast(gate.dtype)
