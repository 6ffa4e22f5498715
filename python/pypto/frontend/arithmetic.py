"""Elementwise operations and Tensor's operators."""

import builtins
from collections.abc import Callable
from typing import Any, Protocol

from .._core.dtypes import BY_ELEMENT, HELD_AS, DataType
from .._core.errors import UnsupportedError
from . import narrow
from .compute import Operand, check_kind, compute, constant, dtype_of, operands
from .element import Element
from .enums import CastMode, PrecisionType, SaturationMode
from .formulas import docstring
from .shaping import clone, move, reshape
from .tensor import Tensor, attach, element_of, method, read, type_of


class _Unary(Protocol):
    def __call__(self, input: Tensor, precision_type: PrecisionType = ...) -> Tensor: ...


class _Binary(Protocol):
    def __call__(
        self, input: Operand, other: Operand, precision_type: PrecisionType = ...
    ) -> Tensor: ...


def _named(function: Any, name: str, operator: str | None, reflected: bool = False) -> Any:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = docstring(name, "other" in function.__annotations__)
    if reflected:
        setattr(Tensor, f"__r{operator}__", lambda self, other: function(other, self))
    return method(*([f"__{operator}__"] if operator else []))(function)


def _unary(op: str, operator: str | None = None, keeps_integers: bool = False) -> _Unary:
    def apply(input: Tensor, precision_type: PrecisionType = PrecisionType.INTRINSIC) -> Tensor:
        check_kind("precision_type", precision_type, PrecisionType)
        if op in ("exp2", "expm1") and not dtype_of(input).is_float:
            input = cast(input, DataType.DT_FP32)
        kept = keeps_integers and not dtype_of(input).is_float
        return clone(input) if kept else compute(op, [read(input)])

    return _named(apply, op, operator)  # type: ignore[no-any-return]


def _binary(name: str, operator: str | None = None, op: str | None = None) -> _Binary:
    def apply(
        input: Operand, other: Operand, precision_type: PrecisionType = PrecisionType.INTRINSIC
    ) -> Tensor:
        check_kind("precision_type", precision_type, PrecisionType)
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
sign, signbit, isfinite = map(_unary, ["sign", "signbit", "isfinite"])
floor, ceil, trunc = (_unary(op, keeps_integers=True) for op in ["floor", "ceil", "trunc"])

add, sub, mul = _binary("add", "add"), _binary("sub", "sub"), _binary("mul", "mul")
div, floor_div = _binary("div", "truediv"), _binary("floor_div", "floordiv")
remainder, fmod = _binary("remainder", "mod"), _binary("fmod")
maximum, minimum, ceil_div, gcd = map(_binary, ["maximum", "minimum", "ceil_div", "gcd"])
atan2, hypot, copysign = map(_binary, ["atan2", "hypot", "copysign"])
bitwise_and, bitwise_or = _binary("bitwise_and", "and"), _binary("bitwise_or", "or")
bitwise_xor = _binary("bitwise_xor", "xor")
bitwise_left_shift = _binary("bitwise_left_shift", "lshift", "shift_left")
bitwise_right_shift = _binary("bitwise_right_shift", "rshift", "shift_right")

eq, ne, lt, le, gt, ge = map(_comparison, ["eq", "ne", "lt", "le", "gt", "ge"])
attach("greater", gt)

_MOST_FACTORS = 4  # up to which a constant power is a product


@method("__pow__")
def pow(
    input: Operand, other: Operand, precision_type: PrecisionType = PrecisionType.INTRINSIC
) -> Tensor:
    """For each element, input ** other. Either may be a number."""
    check_kind("precision_type", precision_type, PrecisionType)
    if isinstance(other, int | float) and other in range(1, _MOST_FACTORS + 1):
        return compute("powi", operands(input), exponent=int(other))
    if isinstance(other, float) and builtins.abs(other) == 0.5 and dtype_of(input).is_float:
        return (sqrt if other > 0 else rsqrt)(input)  # type: ignore[arg-type]
    return compute("pow", operands(input, other))


attach("__rpow__", lambda self, other: pow(other, self))


def where(condition: Tensor, input: Operand, other: Operand) -> Tensor:
    """`input` where the condition holds, and otherwise `other`. Two numbers give FP32."""
    dtypes = [x.dtype for x in (input, other) if isinstance(x, Tensor | Element)]
    dtype = dtypes[0] if dtypes else DataType.DT_FP32
    arms = operands(input, other, default=dtype, kept=True)
    return compute("where", [read(condition), *arms], element_of(dtype))


attach("where", lambda self, condition, y: where(condition, self, y))


@method()
def round(input: Tensor, decimals: int = 0) -> Tensor:
    """Ties go to even."""
    decimals = constant("round", "decimals", decimals)
    if decimals == 0 and dtype_of(input).is_float:
        return compute("round", [read(input)])
    return compute("round_decimals", [read(input)], decimals=decimals)


_TO_WHOLE_NUMBERS = {"rint": "round", "round": "round_away"}  # other modes have their op's name


@method()
def cast(
    input: Tensor,
    dtype: DataType,
    mode: CastMode = CastMode.CAST_NONE,
    satmode: SaturationMode = SaturationMode.OFF,
) -> Tensor:
    """By default, rounds to even, or toward zero when the result is an integer."""
    check_kind("cast", mode, CastMode)
    check_kind("cast", satmode, SaturationMode)
    element = element_of(dtype)
    if type_of(input).element != element:
        if element in HELD_AS:
            return narrow.cast(input, BY_ELEMENT[element], mode.value or "none")
        if (input := narrow.held(input)).dtype is dtype:
            return input
        saturate = satmode is SaturationMode.ON
        return compute("cast", [read(input)], element, mode=mode.value, saturate=saturate)
    if dtype is not DataType.DT_FP32 or mode is CastMode.CAST_NONE:
        return clone(input)
    if mode is CastMode.CAST_ODD:
        raise UnsupportedError(f"cast: {mode.name} from DT_FP32 to DT_FP32 is not supported")
    return compute(_TO_WHOLE_NUMBERS.get(mode.value, mode.value), [read(input)])  # as the chips do


@method()
def relu(input: Tensor) -> Tensor:
    """For each element, max(x, 0)."""
    return maximum(input, 0)


@method()
def lrelu(input: Tensor, negative_slope: Operand = 0.01) -> Tensor:
    """For each element, x if it is positive, and otherwise x * negative_slope."""
    return compute("leaky_relu", operands(input, negative_slope))


@method()
def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """`weight` has a slope for each index of axis 1."""
    return lrelu(input, reshape(weight, [-1, *[1] * (len(type_of(input).shape) - 2)]))


@method()
def reciprocal(input: Tensor, precision_type: PrecisionType = PrecisionType.INTRINSIC) -> Tensor:
    """For each element, 1 / x."""
    return div(1, input, precision_type)


@method()
def clip(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """Each element, brought within the bounds that are given."""
    result = clone(input) if min is None else maximum(input, min)
    return result if max is None else minimum(result, max)


@method()
def expand_exp_dif(input: Tensor, other: Tensor) -> Tensor:
    """For each element, exp(input - other)."""
    return exp(sub(input, other))


@method()
def axpy_(y: Tensor, x: Tensor, alpha: Operand = 1) -> Tensor:
    """Adds alpha * x to y, in place."""
    move(y, add(y, mul(cast(x, dtype_of(y)), alpha)))
    return y


@method()
def isnan(input: Tensor) -> Tensor:
    """For each element, whether it is NaN."""
    return ne(input, input)


@method()
def logical_not(input: Tensor) -> Tensor:
    """For each element, whether it is 0."""
    return bitwise_not(cast(input, DataType.DT_BOOL))


@method()
def logical_and(input: Tensor, other: Tensor) -> Tensor:
    """For each element, whether neither operand is 0."""
    return bitwise_and(cast(input, DataType.DT_BOOL), cast(other, DataType.DT_BOOL))


@method("__invert__")
def bitwise_not(input: Tensor) -> Tensor:
    """For each element, ~x."""
    lowest, highest = dtype_of(input).limits()
    return bitwise_xor(input, -1 if lowest else highest)
