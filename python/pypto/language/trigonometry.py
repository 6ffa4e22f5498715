"""The sine and the cosine, which the chips lack, from the instructions that they have."""

import math
from typing import Any

from .._core.dtypes import DataType
from . import data, shaping
from .arithmetic import OPERATIONS, binary

# Parts of pi so short that their products with either half of the turns are exact.
_PI = (3.140625, 0.0009675025939941406, 1.5099067240953445e-7, 5.126688303e-12)
_HALF = 2.0**11
_GREATEST = 2.0**22  # beyond which the turns have more bits than two halves hold
_SERIES = [(-1) ** n / math.factorial(2 * n + 1) for n in range(7, -1, -1)]


def _rounded(x: Any, mode: str) -> Any:
    return shaping.cast(shaping.cast(x, DataType.DT_INT32, mode), DataType.DT_FP32)


def _wave(input: Any, shift: float) -> Any:
    """sin(x + shift * pi), as ±sin(x - (k - shift) * pi) for the nearest whole k."""
    x = shaping.cast(data.wanted(input, "sin and cos"), DataType.DT_FP32)
    within = binary("min", binary("sub", _GREATEST, OPERATIONS["abs"](x)), 0.0)
    x = binary("add", x, OPERATIONS["sqrt"](within))  # NaN beyond
    k = _rounded(binary("add", binary("mul", x, 1 / math.pi), shift), "rint")
    high = binary("mul", _rounded(binary("mul", k, 1 / _HALF), "rint"), _HALF)
    k = binary("sub", k, high)  # which is even, so the sign stays
    for part in _PI:
        x = binary("sub", x, binary("mul", high, part))
        x = binary("sub", x, binary("mul", binary("sub", k, shift) if shift else k, part))
    square, total = binary("mul", x, x), _SERIES[0]
    for coefficient in _SERIES[1:]:
        total = binary("add", binary("mul", square, total), coefficient)
    half = binary("mul", k, 0.5)
    sign = binary("add", binary("mul", binary("sub", half, _rounded(half, "floor")), -4.0), 1.0)
    result = binary("mul", binary("mul", x, total), sign)
    return shaping.cast(result, input.dtype if input.dtype.is_float else result.dtype, "rint")


def sin(input: Any) -> Any:
    """The sine of each element, or NaN for an angle beyond 2^22."""
    return _wave(input, 0.0)


def cos(input: Any) -> Any:
    """The cosine of each element, or NaN for an angle beyond 2^22."""
    return _wave(input, 0.5)
