"""The rules for ATen's elementwise operators."""

import math
from collections.abc import Callable
from typing import Any

import pypto

from .._core.errors import UnsupportedError
from ..frontend.tensor import Tensor
from .rules import Wanted, cast, rule, spread, wide


def _direct(names: str, function: Callable[..., Any], grows: bool = False) -> None:
    rule(names, promotes=True, grows=grows)(lambda _, *operands: function(*operands))


_SAME_NAMES = """sqrt rsqrt exp exp2 expm1 sigmoid log log2 log10 log1p sin cos tan asin acos atan
    sign sinh cosh tanh asinh acosh atanh erf erfc floor ceil trunc reciprocal relu neg abs atan2
    hypot copysign maximum minimum remainder fmod gcd isnan isfinite signbit eq ne lt le gt ge
    bitwise_and bitwise_or bitwise_xor bitwise_not bitwise_right_shift logical_and logical_not"""
for _name in _SAME_NAMES.split():
    _direct(_name, getattr(pypto, _name))


def _truth(x: Tensor) -> Any:
    return cast(x, pypto.DT_BOOL)


def _ignoring_nan(function: Callable[..., Any], x: Tensor, y: Tensor) -> Any:
    return pypto.where(pypto.isnan(x), y, pypto.where(pypto.isnan(y), x, function(x, y)))


_direct("mul", pypto.mul, grows=True)
_direct("pow", pypto.pow, grows=True)
_direct("fmax", lambda x, y: _ignoring_nan(pypto.maximum, x, y))
_direct("fmin", lambda x, y: _ignoring_nan(pypto.minimum, x, y))
_direct("floor_divide", pypto.floor_div)
_direct("leaky_relu", pypto.lrelu)
_direct("logical_or", lambda x, y: _truth(x) | _truth(y))
_direct("logical_xor", lambda x, y: _truth(x) ^ _truth(y))
_direct("isinf", lambda x: pypto.eq(pypto.abs(cast(x, pypto.DT_FP32)), math.inf))
_direct("hardtanh", lambda x, lowest=-1, highest=1: pypto.clip(x, lowest, highest))
_direct("clamp clamp_min", pypto.clip)
_direct("clamp_max", pypto.minimum)
_direct("__rshift__", pypto.bitwise_right_shift)
_direct("silu", lambda x: wide(x) * pypto.sigmoid(wide(x)))


@rule("bitwise_left_shift __lshift__", promotes=True, grows=True)
def _shift_left(wanted: Wanted, x: Any, places: Any) -> Any:
    return x * 2.0**places if wanted.dtype.is_float else pypto.bitwise_left_shift(x, places)


def _scaled(x: Any, alpha: Any) -> Any:
    return x if alpha == 1 else (wide(x) if isinstance(x, Tensor) else x) * alpha


def _sum(function: Callable[..., Any]) -> Callable[..., Any]:
    def build(_: Wanted, x: Any, y: Any, alpha: Any = 1) -> Any:
        y = _scaled(y, alpha)
        return function(cast(x, y.dtype) if isinstance(y, Tensor) else x, y)

    return build


rule("add", promotes=True, grows=True)(_sum(pypto.add))
rule("sub", promotes=True, grows=True)(_sum(pypto.sub))


@rule("div", promotes=True)
def _div(wanted: Wanted, x: Any, y: Any, rounding_mode: str | None = None) -> Any:
    if rounding_mode == "floor":
        return pypto.floor_div(x, y)
    if rounding_mode and not wanted.dtype.is_float:
        return pypto.floor_div(x - pypto.fmod(x, y), y)
    return pypto.trunc(pypto.div(x, y)) if rounding_mode else pypto.div(x, y)


@rule("round")
def _round(_: Wanted, x: Tensor, decimals: int = 0) -> Any:
    return pypto.round(x, decimals)


@rule("gelu")
def _gelu(_: Wanted, x: Any, approximate: str = "none") -> Any:
    x = wide(x)
    if approximate == "tanh":
        return x * pypto.sigmoid(x * (x * x * 0.044715 + 1) * math.sqrt(8 / math.pi))
    return x * (pypto.erf(x * math.sqrt(0.5)) * 0.5 + 0.5)


@rule("where")
def _where(wanted: Wanted, condition: Tensor, yes: Any, no: Any) -> Any:
    return pypto.where(_truth(condition), cast(yes, wanted.dtype), cast(no, wanted.dtype))


@rule("_to_copy convert_element_type", converts=True)
def _convert(wanted: Wanted, x: Tensor, *_: Any, device: Any = None, **__: Any) -> Any:
    if device is not None and device.type != "cpu":
        raise UnsupportedError(f"moving a tensor to {device} is not supported")
    return cast(x, wanted.dtype)


@rule("copy", grows=True)
def _copy(wanted: Wanted, _: Tensor, source: Tensor, non_blocking: bool = False) -> Any:
    return spread(cast(source, wanted.dtype), wanted.shape)


def _full(wanted: Wanted, value: Any) -> Any:
    whole = isinstance(value, float) and not wanted.dtype.is_float
    if wanted.dtype is pypto.DT_BOOL:
        value, whole = value != 0, False
    return pypto.full(wanted.shape, int(value) if whole else value, wanted.dtype)


rule("full full_like fill.Scalar")(lambda wanted, _, value, **__: _full(wanted, value))
rule("scalar_tensor")(lambda wanted, value, **_: _full(wanted, value))
rule("empty empty_like empty_strided empty_permuted")(lambda wanted, *_, **__: _full(wanted, 0))


@rule("arange", grows=True)
def _arange(wanted: Wanted, *bounds: Any, **_: Any) -> Any:
    start, step = (0, 1) if len(bounds) == 1 else (bounds[0], (*bounds, 1)[2])
    exact = not wanted.dtype.is_float and not any(isinstance(n, float) for n in (start, step))
    counts = cast(pypto.arange(wanted.shape[0]), pypto.DT_INT32 if exact else pypto.DT_FP32)
    return counts * step + start


@rule("iota", grows=True)
def _iota(wanted: Wanted, length: Any, *, start: Any, step: Any, **_: Any) -> Any:
    return _arange(wanted, start, length, step)
