"""The sine and the cosine, which the chips lack, from the instructions that they have."""

import math
from typing import Any

from .._core.dtypes import DataType
from . import data, shaping
from .arithmetic import binary

# Parts of pi so short that their multiples are exact, for angles up to 2^13.
_PI = (3.140625, 9.67502593994140625e-4, 1.509957990978376432e-7)
_SERIES = [(-1) ** n / math.factorial(2 * n + 1) for n in range(6, -1, -1)]


def _rounded(x: Any, mode: str) -> Any:
    return shaping.cast(shaping.cast(x, DataType.DT_INT32, mode), DataType.DT_FP32)


def _wave(input: Any, shift: float) -> Any:
    """sin(x + shift * pi), as ±sin(x - (k - shift) * pi) for the nearest whole k."""
    x = shaping.cast(data.wanted(input, "sin and cos"), DataType.DT_FP32)
    k = _rounded(binary("add", binary("mul", x, 1 / math.pi), shift), "rint")
    turns = binary("sub", k, shift)
    for part in _PI:
        x = binary("sub", x, binary("mul", turns, part))
    square, total = binary("mul", x, x), _SERIES[0]
    for coefficient in _SERIES[1:]:
        total = binary("add", binary("mul", square, total), coefficient)
    half = binary("mul", k, 0.5)
    sign = binary("add", binary("mul", binary("sub", half, _rounded(half, "floor")), -4.0), 1.0)
    result = binary("mul", binary("mul", x, total), sign)
    return shaping.cast(result, input.dtype if input.dtype.is_float else result.dtype, "rint")


def sin(input: Any) -> Any:
    return _wave(input, 0.0)


def cos(input: Any) -> Any:
    return _wave(input, 0.5)
