"""The rules for ATen's matmuls, attention, convolutions and pooling."""

import functools
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import pypto

from .._core.errors import UnsupportedError, refuse_keywords
from .._reader import scalar
from ..frontend.tensor import Tensor, stored
from .rules import Wanted, along, cast, padded, reshaped, rule, section, spread, wide


@rule("mm bmm _int_mm")
def _matmul(wanted: Wanted, x: Tensor, y: Tensor) -> Any:
    return pypto.matmul(x, y, wanted.dtype)


def _times(x: Any, factor: Any) -> Any:
    return x if factor == 1 else x * factor


@rule("addmm baddbmm")
def _matmul_added(_: Wanted, bias: Any, x: Any, y: Any, beta: Any = 1, alpha: Any = 1) -> Any:
    product = _times(pypto.matmul(x, y, pypto.DT_FP32), alpha)
    return product + _times(wide(bias), beta) if beta else product


def _grouped(x: Tensor, groups: int) -> Any:
    """With an axis for the groups of keys and one for the heads that share each."""
    batch, heads, *matrix = x.shape
    return reshaped(x, [batch, min(heads, groups), max(heads // groups, 1), *matrix])


@rule("_scaled_dot_product_flash_attention_for_cpu")
def _attention(
    _: Wanted,
    queries: Any,
    keys: Any,
    values: Any,
    dropout_p: float = 0,
    is_causal: bool = False,
    attn_mask: Any = None,
    scale: float | None = None,
) -> Any:
    """The plain formula, which the compiler makes flash attention of."""
    refuse_keywords("scaled_dot_product_attention", dropout_p=dropout_p)
    if (mask := attn_mask) is not None:
        mask = wide(reshaped(mask, [1] * (queries.dim - mask.dim) + mask.shape))
        stored(mask := pypto.clone(mask))  # or else it would be computed again for each head
    if (groups := keys.shape[1]) != queries.shape[1]:
        queries, keys, values = (_grouped(x, groups) for x in (queries, keys, values))
        mask = None if mask is None else _grouped(mask, groups)
    scores = pypto.matmul(queries, keys, pypto.DT_FP32, b_trans=True)
    scores = scores * (1 / math.sqrt(queries.shape[-1]) if scale is None else scale)
    if is_causal:
        rows, columns = (pypto.arange(size) for size in scores.shape[-2:])
        scores = pypto.where(pypto.unsqueeze(rows, 1) >= columns, scores, -math.inf)
    weights = pypto.softmax(scores if mask is None else scores + mask, -1)
    result = pypto.matmul(cast(weights, values.dtype), values, pypto.DT_FP32)
    if mask is not None:  # a query that sees no key gives 0
        result = pypto.where(pypto.eq(pypto.amax(mask, -1, keepdim=True), -math.inf), 0, result)
    return result, None


def _for_each_axis(amounts: Sequence[int], axes: int) -> list[int]:
    return [*amounts] * (axes // len(amounts))


def _spaced(x: Any, axis: int, stride: int) -> Any:
    """With `stride - 1` zeros after each element but the last."""
    if stride == 1:
        return x
    places = pypto.arange((x.shape[axis] - 1) * stride + 1)
    repeated = pypto.index_select(x, axis, places // stride)
    return pypto.where(along(pypto.eq(places % stride, 0), axis, x.dim), repeated, 0)


def _mirrored(filters: Any, groups: int) -> Any:
    """A transposed convolution's filters, as those of a plain one."""
    inputs, outputs, *window = filters.shape
    taps = math.prod(window)
    filters = reshaped(filters, [groups, inputs // groups, outputs, taps])
    filters = section(pypto.transpose(filters, 1, 2), 3, taps - 1, taps, -1)
    return reshaped(filters, [groups * outputs, inputs // groups, *window])


@rule("convolution")
def _convolution(
    _: Wanted,
    x: Any,
    filters: Any,
    bias: Any,
    strides: Sequence[int],
    paddings: Sequence[int],
    dilations: Sequence[int],
    transposed: bool,
    extras: Sequence[int],
    groups: int,
) -> Any:
    axes = x.dim - 2
    strides, paddings, dilations, extras = (
        _for_each_axis(amounts, axes) for amounts in (strides, paddings, dilations, extras)
    )
    if transposed:
        for at in range(axes):
            edge = dilations[at] * (filters.shape[2 + at] - 1) - paddings[at]
            x = padded(_spaced(x, 2 + at, strides[at]), 2 + at, edge, edge + extras[at], 0)
        filters, strides, paddings = _mirrored(filters, groups), [1] * axes, [0] * axes
    both = [amount for amount in paddings for _side in range(2)]
    result = pypto.conv(x, filters, pypto.DT_FP32, strides, both, dilations, groups=groups)
    return result if bias is None else result + along(wide(bias), 1, x.dim)


# ---- Pooling, an axis at a time ----

_Window: TypeAlias = tuple[int, int, int, int]  # size, stride, padding and dilation


def _taps(x: Any, axis: int, count: Any, window: _Window, edge: float) -> list[Any]:
    """For each place in the window, the elements that it meets."""
    size, stride, padding, dilation = window
    needed = (count - 1) * stride + (size - 1) * dilation + 1
    x = padded(x, axis, padding, scalar.simplify(needed - padding - x.shape[axis]), edge)
    return [section(x, axis, tap * dilation, count, stride) for tap in range(size)]


def _windows(axes: int, sizes: Any, strides: Any, *more: Any) -> dict[int, _Window]:
    given = sizes, strides or sizes, *more, *[[0], [1]][len(more) :]
    columns = (_for_each_axis(amounts, axes) for amounts in given)
    return dict(zip(range(-axes, 0), zip(*columns, strict=True), strict=True))


def _max_pool(axes: int, wanted: Wanted, x: Any, sizes: Any, strides: Any = (), *more: Any) -> Any:
    """Also gives the first place of each maximum, or the last of a NaN."""
    edge = -math.inf if x.dtype.is_float else x.dtype.limits()[0]
    places = reshaped(pypto.arange(math.prod(x.shape[-axes:])), x.shape[-axes:])
    places = spread(places, x.shape)
    for axis, window in reversed(_windows(axes, sizes, strides, *more[:2]).items()):
        x, *taps = _taps(x, axis, wanted.shape[axis], window, edge)
        places, *others = _taps(places, axis, wanted.shape[axis], window, -1)
        for tap, other in zip(taps, others, strict=True):
            places = pypto.where((tap > x) | pypto.isnan(tap) | (places < 0), other, places)
            x = pypto.maximum(x, tap)
    return x, places


def _average_pool(
    axes: int,
    wanted: Wanted,
    x: Any,
    sizes: Any,
    strides: Any = (),
    paddings: Any = (0,),
    _ceil_mode: bool = False,
    counts_padding: bool = True,
    divisor: int | None = None,
) -> Any:
    x = wide(x)
    for axis, window in _windows(axes, sizes, strides, paddings).items():
        size, stride, padding, _ = window
        starts = pypto.arange(wanted.shape[axis]) * stride - padding
        margin = padding if counts_padding else 0
        counts = pypto.minimum(starts + size, x.shape[axis] + margin)
        counts = cast(counts - pypto.maximum(starts, -margin), pypto.DT_FP32)
        x = functools.reduce(pypto.add, _taps(x, axis, wanted.shape[axis], window, 0))
        x = x if divisor else x / along(counts, axis, x.dim)
    return x / divisor if divisor else x


def _adaptive_pool(wanted: Wanted, x: Any, counts: Sequence[Any]) -> Any:
    x = wide(x)
    for axis in range(-len(counts), 0):
        size, count = x.shape[axis], wanted.shape[axis]
        if scalar.is_unknown(size) or scalar.is_unknown(count):
            raise UnsupportedError("adaptive pooling of a dynamic axis is not supported")
        starts = pypto.arange(count) * size // count
        lengths = pypto.ceil_div((pypto.arange(count) + 1) * size, count) - starts
        taps = (
            pypto.where(
                along(lengths > tap, axis, x.dim),
                pypto.index_select(x, axis, pypto.minimum(starts + tap, size - 1)),
                0,
            )
            for tap in range(-(-size // count) + bool(size % count))
        )
        x = functools.reduce(pypto.add, taps) / along(cast(lengths, pypto.DT_FP32), axis, x.dim)
    return x


for _axes in 2, 3:
    rule(f"_adaptive_avg_pool{_axes}d")(_adaptive_pool)
    rule(f"max_pool{_axes}d_with_indices")(functools.partial(_max_pool, _axes))
    rule(f"avg_pool{_axes}d")(functools.partial(_average_pool, _axes))
