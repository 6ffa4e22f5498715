"""Convolution, as a gather of each window and one matrix product."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from .._core import options
from .._core.dtypes import DataType
from .._core.errors import CompileError, UnsupportedError, refuse_keywords
from .arithmetic import add, eq, floor_div, mul, remainder, sub, where
from .compute import check_floats, constant
from .formulas import clip
from .indexing import index_select
from .layout import iota
from .matrix import matmul
from .shaping import reshape
from .tensor import Tensor, type_of


def _amounts(name: str, given: object, count: int, lowest: int) -> list[int]:
    if not isinstance(given, list | tuple) or len(given) != count:
        raise CompileError(f"conv wants {count} {name}, not {given!r}")
    return [constant("conv", name, amount, lowest) for amount in given]


def _coordinates(flat: Tensor, sizes: Sequence[int]) -> list[Tensor]:
    steps = [math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))]
    return [remainder(floor_div(flat, step), size) for step, size in zip(steps, sizes, strict=True)]


def _tiles(places: int) -> options.Options:
    """The options for the product, in which m is the filters and n the outputs."""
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
    check_floats("conv", input_conv)
    if not 3 <= len(type_of(weight).shape) == input_conv.dim:
        raise CompileError(f"conv wants one rank from 3 to 5, not {input_conv!r} and {weight!r}")
    if None in (*type_of(input_conv).shape[1:], *type_of(weight).shape):
        raise UnsupportedError("conv: only the batch axis may be dynamic")
    (batch, channels, *sizes), (filters, depth, *window) = input_conv.shape, weight.shape
    groups, rank = constant("conv", "groups", groups, 1), len(sizes)
    if depth * groups != channels or filters % groups:
        raise CompileError(f"conv cannot apply {weight!r} to {input_conv!r} in {groups} groups")
    steps, gaps = _amounts("strides", strides, rank, 1), _amounts("dilations", dilations, rank, 1)
    pads = _amounts("paddings", paddings, 2 * rank, 0)
    outs = [
        (sizes[d] + pads[2 * d] + pads[2 * d + 1] - gaps[d] * (window[d] - 1) - 1) // steps[d] + 1
        for d in range(rank)
    ]
    if min(outs) < 1:
        raise CompileError(f"conv: the window of {weight!r} does not fit in {input_conv!r}")

    # For each place in the window and then each output: the input's element, and whether it exists.
    places = _coordinates(iota(math.prod(window) * math.prod(outs)), [*window, *outs])
    position, inside = mul(places[0], 0), eq(places[0], places[0])
    for d in range(rank):
        at = sub(add(mul(places[d], gaps[d]), mul(places[rank + d], steps[d])), pads[2 * d])
        nearest = clip(at, 0, sizes[d] - 1)
        position, inside = (
            add(mul(position, sizes[d]), nearest),
            inside.logical_and(eq(at, nearest)),
        )
    taken = index_select(reshape(input_conv, [batch, channels, math.prod(sizes)]), 2, position)
    k = depth * math.prod(window)
    columns = reshape(where(inside, taken, 0), [batch, groups, k, math.prod(outs)])

    by_filter = [1, groups, filters // groups]
    extras = {
        key: reshape(value, [*by_filter, 1]) if isinstance(value, Tensor) else value
        for key, value in (extend_params or {}).items()
    }
    with options.scope(_tiles(math.prod(window))):
        result = matmul(reshape(weight, [*by_filter, k]), columns, out_dtype, extend_params=extras)
    return reshape(result, [batch, filters, *outs])
