"""Tensors of FP4, INT4 and HiFloat8."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .._core import narrow
from .._core.dtypes import HOLDERS, DataType
from .._core.errors import UnsupportedError
from . import tensor
from .compute import compute, operands
from .signature import TensorParameter
from .tensor import Tensor, from_value, read


def _cast(x: Tensor, dtype: DataType, mode: str) -> Tensor:
    rounding = None if mode == "none" else mode
    return x if x.dtype is dtype else compute("cast", [read(x)], dtype.element, mode=rounding)


_LANGUAGE = narrow.Language(
    lambda name, a, b: compute(name, operands(a, b)),
    _cast,
    lambda x, dtype: compute("bitcast", [read(x)], dtype.element),
)


def _as(x: Tensor, dtype: DataType) -> Tensor:
    return from_value(read(x).holding(dtype.element))


def held(x: Tensor) -> Tensor:
    """The same values, in a type that the compiler knows."""
    return _as(x, HOLDERS[x.dtype]) if x.dtype in HOLDERS else x


def cast(x: Tensor, dtype: DataType, mode: str) -> Tensor:
    """To a narrow type."""
    if mode == "odd":
        raise UnsupportedError(f"cast: CAST_ODD to {dtype.name} is not supported")
    lanes = narrow.Lanes(held(x), _LANGUAGE).cast(DataType.DT_FP32)
    return _as(narrow.rounded(lanes, dtype, mode).value, dtype)


def view(x: Tensor, dtype: DataType) -> Tensor:
    """The same bytes as another type, where either is narrow."""
    lanes = narrow.Lanes(held(x), _LANGUAGE)
    if x.dtype in HOLDERS:
        lanes = narrow.packed(lanes, x.dtype)
    if dtype not in HOLDERS:
        result: Tensor = (lanes if lanes.value.dtype is dtype else lanes.view(dtype)).value
        return result
    if lanes.value.dtype is not DataType.DT_UINT8:
        lanes = lanes.view(DataType.DT_UINT8)
    return _as(narrow.unpacked(lanes, dtype).value, dtype)


@contextlib.contextmanager
def parameters(
    tensors: Mapping[str, Any], declared: Iterable[TensorParameter]
) -> Iterator[dict[str, object]]:
    """A kernel works on a copy of each narrow argument, which goes back if it has changed."""
    copies: dict[Tensor, Tensor] = {}
    named = dict(tensors)
    for each in declared:
        if dtype := each.narrow:
            if (raw := tensors[each.name]) not in copies:
                sizes = [*raw.shape[:-1], raw.shape[-1] * (8 // dtype.bits)]
                copies[raw] = tensor.with_sizes(view(raw, dtype), sizes)
            named[each.name] = copies[raw]
    initial = {raw: read(copy) for raw, copy in copies.items()}
    yield named
    for raw, copy in copies.items():
        if read(copy) is not initial[raw]:
            raw.move(view(copy, raw.dtype))
