"""Elementwise operations that are one op of pto_tensor each, and Tensor's operators."""

import builtins
import math
from collections.abc import Callable
from typing import Any, Protocol

from .._core.dtypes import DataType
from .._core.errors import CompileError, UnsupportedError
from .compute import Operand, compute, constant, dtype_of, operands
from .element import Element
from .enums import CastMode, PrecisionType, SaturationMode
from .tensor import Tensor, element_of, from_value, method, read, type_of


class _Unary(Protocol):
    def __call__(self, input: Tensor, precision_type: PrecisionType = ...) -> Tensor: ...


class _Binary(Protocol):
    def __call__(
        self, input: Operand, other: Operand, precision_type: PrecisionType = ...
    ) -> Tensor: ...


def _check_precision(precision: object) -> None:
    if not isinstance(precision, PrecisionType):
        raise CompileError(f"precision_type wants a PrecisionType, not {precision!r}")


def _named(function: Any, name: str, operator: str | None, reflected: bool = False) -> Any:
    function.__name__ = function.__qualname__ = name
    if reflected:
        setattr(Tensor, f"__r{operator}__", lambda self, other: function(other, self))
    return method(*([f"__{operator}__"] if operator else []))(function)


def _unary(op: str, operator: str | None = None) -> _Unary:
    def apply(input: Tensor, precision_type: PrecisionType = PrecisionType.INTRINSIC) -> Tensor:
        _check_precision(precision_type)
        return compute(op, [read(input)])

    return _named(apply, op, operator)  # type: ignore[no-any-return]


def _binary(name: str, operator: str | None = None, op: str | None = None) -> _Binary:
    def apply(
        input: Operand, other: Operand, precision_type: PrecisionType = PrecisionType.INTRINSIC
    ) -> Tensor:
        _check_precision(precision_type)
        return compute(op or name, operands(input, other))

    return _named(apply, name, operator, bool(operator))  # type: ignore[no-any-return]


def _comparison(predicate: str) -> Callable[[Operand, Operand], Tensor]:
    def apply(input: Operand, other: Operand) -> Tensor:
        return compute("compare", operands(input, other), predicate=predicate)

    return _named(apply, predicate, predicate)  # type: ignore[no-any-return]


neg, abs = _unary("neg", "neg"), _unary("abs", "abs")
sqrt, rsqrt, cbrt = map(_unary, ["sqrt", "rsqrt", "cbrt"])
exp, exp2, expm1, sigmoid = map(_unary, ["exp", "exp2", "expm1", "sigmoid"])
log, log2, log10, log1p = map(_unary, ["log", "log2", "log10", "log1p"])
sin, cos, tan, asin, acos, atan = map(_unary, ["sin", "cos", "tan", "asin", "acos", "atan"])
sinh, cosh, tanh = map(_unary, ["sinh", "cosh", "tanh"])
asinh, acosh, atanh = map(_unary, ["asinh", "acosh", "atanh"])
erf, erfc = map(_unary, ["erf", "erfc"])

add, sub, mul = _binary("add", "add"), _binary("sub", "sub"), _binary("mul", "mul")
div, floor_div = _binary("div", "truediv"), _binary("floor_div", "floordiv")
remainder, fmod = _binary("remainder", "mod"), _binary("fmod")
maximum, minimum = map(_binary, ["maximum", "minimum"])
atan2, hypot, copysign = map(_binary, ["atan2", "hypot", "copysign"])
bitwise_and, bitwise_or = _binary("bitwise_and", "and"), _binary("bitwise_or", "or")
bitwise_xor = _binary("bitwise_xor", "xor")
bitwise_left_shift = _binary("bitwise_left_shift", "lshift", "shift_left")
bitwise_right_shift = _binary("bitwise_right_shift", "rshift", "shift_right")

eq, ne, lt, le, gt, ge = map(_comparison, ["eq", "ne", "lt", "le", "gt", "ge"])

_MOST_FACTORS = 4  # up to which a constant power is a product


@method("__pow__")
def pow(
    input: Operand, other: Operand, precision_type: PrecisionType = PrecisionType.INTRINSIC
) -> Tensor:
    _check_precision(precision_type)
    if isinstance(other, int | float) and other in range(1, _MOST_FACTORS + 1):
        result = from_value(read(input))  # type: ignore[arg-type]
        for _ in range(int(other) - 1):
            result = mul(result, input)
        return result
    if isinstance(other, float) and builtins.abs(other) == 0.5 and dtype_of(input).is_float:
        return (sqrt if other > 0 else rsqrt)(input)  # type: ignore[arg-type]
    return compute("pow", operands(input, other))


Tensor.__rpow__ = lambda self, other: pow(other, self)


def where(condition: Tensor, input: Operand, other: Operand) -> Tensor:
    """`input` where the condition holds, and otherwise `other`. Two numbers give FP32."""
    dtypes = [x.dtype for x in (input, other) if isinstance(x, Tensor | Element)]
    dtype = dtypes[0] if dtypes else DataType.DT_FP32
    arms = operands(input, other, default=dtype, kept=True)
    return compute("where", [read(condition), *arms], element_of(dtype))


Tensor.where = lambda self, condition, y: where(condition, self, y)  # type: ignore[attr-defined]


def _whole(op: str, input: Tensor) -> Tensor:
    value = read(input)
    return compute(op, [value]) if input.dtype.is_float else from_value(value)


@method()
def floor(input: Tensor) -> Tensor:
    return _whole("floor", input)


@method()
def ceil(input: Tensor) -> Tensor:
    return _whole("ceil", input)


@method()
def trunc(input: Tensor) -> Tensor:
    return _whole("trunc", input)


@method()
def round(input: Tensor, decimals: int = 0) -> Tensor:
    """Ties go to even."""
    decimals = constant("round", "decimals", decimals, -38, 38)
    if decimals == 0 or (decimals > 0 and not dtype_of(input).is_float):
        return _whole("round", input)
    if not dtype_of(input).is_float:
        return _round_integers(input, 10**-decimals)
    scale, (there, back) = (
        10.0 ** builtins.abs(decimals),
        (mul, div) if decimals > 0 else (div, mul),
    )
    wide = cast(input, DataType.DT_FP32)
    scaled = there(wide, scale)
    rounded = where(lt(abs(scaled), math.inf), back(_whole("round", scaled), scale), wide)
    return cast(rounded, input.dtype)


def _round_integers(input: Tensor, unit: int) -> Tensor:
    """To multiples of an even unit. f32 would lose the last digits of large ones."""
    if unit >> 31 or input.dtype.limits()[1] >> 31:
        raise UnsupportedError(f"rounding {input!r} to multiples of {unit} is not supported")
    wide = cast(input, DataType.DT_INT32)
    below, rest = floor_div(wide, unit), remainder(wide, unit)
    up = gt(add(rest, bitwise_and(below, 1)), unit // 2)
    return cast(mul(add(below, cast(up, DataType.DT_INT32)), unit), input.dtype)


_BELOW_HALF = 0.5 - 2.0**-25
_TO_WHOLE_NUMBERS: dict[CastMode, Callable[[Tensor], Tensor]] = {
    CastMode.CAST_RINT: round,
    CastMode.CAST_FLOOR: floor,
    CastMode.CAST_CEIL: ceil,
    CastMode.CAST_TRUNC: trunc,
    CastMode.CAST_ROUND: lambda x: trunc(add(x, copysign(_BELOW_HALF, x))),
}


@method()
def cast(
    input: Tensor,
    dtype: DataType,
    mode: CastMode = CastMode.CAST_NONE,
    satmode: SaturationMode = SaturationMode.OFF,
) -> Tensor:
    """By default, rounds to even, or toward zero when the result is an integer."""
    if not isinstance(mode, CastMode):
        raise CompileError(f"cast wants a CastMode, not {mode!r}")
    if not isinstance(satmode, SaturationMode):
        raise CompileError(f"cast wants a SaturationMode, not {satmode!r}")
    element = element_of(dtype)
    if type_of(input).element != element:
        saturate = satmode is SaturationMode.ON
        return compute("cast", [read(input)], element, mode=mode.value, saturate=saturate)
    if dtype is not DataType.DT_FP32 or mode is CastMode.CAST_NONE:
        return from_value(read(input))
    if mode not in _TO_WHOLE_NUMBERS:
        raise UnsupportedError(f"cast: {mode.name} from DT_FP32 to DT_FP32 is not supported")
    return _TO_WHOLE_NUMBERS[mode](input)  # as the chips do
