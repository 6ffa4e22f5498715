"""The rules for ATen's operators along axes: reductions, scans, sorts and normalisations."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import pypto

from .._reader import real, scalar
from ..frontend.tensor import Tensor
from .rules import Wanted, along, cast, reshaped, rule, wide


def _axes(x: Tensor, axes: Sequence[int] | int | None) -> list[int]:
    """None and [] mean all of them."""
    listed = [axes] if isinstance(axes, int) else axes or range(x.dim)
    return sorted({axis % x.dim for axis in listed})


def _count(x: Tensor, axes: Sequence[int]) -> Any:
    return math.prod(x.shape[axis] for axis in axes)


def _reduced(function: Callable[..., Any], x: Any, axes: Sequence[int] | int | None) -> Any:
    """The last axis goes last, since the others are reduced whole rows at a time."""
    for axis in _axes(x, axes):
        if not scalar.provably_equal(x.shape[axis], 1):
            x = function(x, axis, keepdim=True)
    return x


def _reduction(names: str, function: Callable[..., Any], grows: bool = False) -> None:
    @rule(names, grows=grows)
    def build(wanted: Wanted, x: Tensor, axes: Any = None, *_: Any, **__: Any) -> Any:
        return _reduced(function, wide(cast(x, wanted.dtype)), axes)


_reduction("sum", pypto.sum, grows=True)
_reduction("prod", pypto.prod, grows=True)
_reduction("amax any max.default", pypto.amax)
_reduction("amin all min.default", pypto.amin)


@rule("mean")
def _mean(wanted: Wanted, x: Tensor, axes: Any = None, *_: Any, **__: Any) -> Any:
    return _reduced(pypto.sum, wide(cast(x, wanted.dtype)), axes) / _count(x, _axes(x, axes))


def _moments(x: Any, axes: Sequence[int], correction: Any = 0) -> tuple[Any, Any, Any]:
    """The mean, each element less that, and the variance."""
    x, count = wide(x), _count(x, axes)
    mean = _reduced(pypto.sum, x, axes) / count
    centred = x - mean
    freedom = count - correction
    freedom = real.extreme("max", freedom, 0) if real.is_unknown(freedom) else max(freedom, 0)
    return mean, centred, _reduced(pypto.sum, centred * centred, axes) / freedom


@rule("var_mean.correction")
def _var_mean(_: Wanted, x: Tensor, axes: Any = None, *, correction: Any = None, **__: Any) -> Any:
    mean, _centred, variance = _moments(x, _axes(x, axes), 1 if correction is None else correction)
    return variance, mean


rule("var.correction")(lambda *arguments, **named: _var_mean(*arguments, **named)[0])


def _extreme(name: str, value: Callable[..., Any], place: Callable[..., Any]) -> None:
    @rule(f"arg{name}")
    def position(_: Wanted, x: Tensor, axis: int | None = None, *__: Any) -> Any:
        x = reshaped(x, [math.prod(x.shape)]) if axis is None else x
        return place(wide(x), axis or 0, keepdim=True)

    @rule(f"{name}.dim")
    def both(wanted: Wanted, x: Tensor, axis: int, *_: Any) -> Any:
        return value(wide(x), axis, keepdim=True), position(wanted, x, axis)


_extreme("max", pypto.amax, pypto.argmax)
_extreme("min", pypto.amin, pypto.argmin)

rule("cumsum", grows=True)(lambda w, x, axis, **_: pypto.cumsum(wide(cast(x, w.dtype)), axis))
rule("cumprod")(lambda w, x, axis, **_: pypto.cumprod(wide(cast(x, w.dtype)), axis))


@rule("topk")
def _topk(_: Wanted, x: Tensor, k: int, axis: int = -1, largest: bool = True, *__: Any) -> Any:
    return pypto.topk(x, k, axis, largest)


@rule("sort")
def _sort(_: Wanted, x: Tensor, dim: int = -1, descending: bool = False, **__: Any) -> Any:
    order = pypto.argsort(x, dim, descending)
    return pypto.gather(x, dim, order), order


# ---- Normalisations ----

rule("_softmax")(lambda wanted, x, axis, _: pypto.softmax(cast(x, wanted.dtype), axis))


@rule("_log_softmax")
def _log_softmax(_: Wanted, x: Any, axis: int, __: bool) -> Any:
    x = wide(x) - pypto.amax(wide(x), axis, keepdim=True)
    return x - pypto.log(pypto.sum(pypto.exp(x), axis, keepdim=True))


def _affine(x: Any, weight: Any, bias: Any) -> Any:
    x = x if weight is None else x * wide(weight)
    return x if bias is None else x + wide(bias)


@rule("native_layer_norm")
def _layer_norm(_: Wanted, x: Any, sizes: Any, weight: Any, bias: Any, epsilon: float) -> Any:
    mean, centred, variance = _moments(x, range(x.dim - len(sizes), x.dim))
    factor = pypto.rsqrt(variance + epsilon)
    return _affine(centred * factor, weight, bias), mean, factor


@rule("_native_batch_norm_legit_no_training")
def _batch_norm(
    _: Wanted, x: Any, weight: Any, bias: Any, mean: Any, variance: Any, __: float, epsilon: float
) -> Any:
    scale = _affine(pypto.rsqrt(wide(variance) + epsilon), weight, None)
    shift = _affine(-wide(mean), scale, bias)
    return _affine(wide(x), along(scale, 1, x.dim), along(shift, 1, x.dim)), None, None


@rule("native_group_norm")
def _group_norm(wanted: Wanted, x: Any, weight: Any, bias: Any, *sizes: Any) -> Any:
    batch, channels, places, groups, epsilon = sizes
    rows = reshaped(x, [batch, groups, channels // groups * places])
    mean, centred, variance = _moments(rows, [2])
    factor = pypto.rsqrt(variance + epsilon)
    weight, bias = (None if each is None else along(each, 1, x.dim) for each in (weight, bias))
    return _affine(reshaped(centred * factor, wanted.shape), weight, bias), mean, factor
