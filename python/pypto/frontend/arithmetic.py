"""Operations that compute: one op of pto_tensor each, or a few put together."""

import numbers
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn, TypeAlias

from .._core import ir
from .._core.dtypes import DataType
from .._core.errors import CompileError, UnsupportedError, refuse_keywords
from . import graph, scalar
from .enums import CastMode, SaturationMode
from .scalar import SymbolicScalar
from .shaping import axis_of, drop_axes, element_scalar
from .tensor import Tensor, element_of, from_value, method, read, type_of

Operand: TypeAlias = Tensor | SymbolicScalar | float


def _compute(
    op: str, operands: Sequence[ir.Value], element: str = "f32", **attributes: ir.Attribute
) -> Tensor:
    """The compiler infers the result's type; only cast and matmul need `element`."""
    attributes |= graph.tuning(matmul=op == "matmul")
    results = [ir.Type(element, "tensor", (1,))]
    return from_value(
        graph.current().op(f"pto_tensor.{op}", operands, results, attributes, infer=True)[0]
    )


def _binary(op: str, a: Operand, b: Operand) -> Tensor:
    type = type_of(b if isinstance(a, numbers.Real | SymbolicScalar) else a)
    operands = [read(x) if isinstance(x, Tensor) else element_scalar(x, type) for x in (a, b)]
    return _compute(op, operands)


def _reflected(
    function: Callable[[Operand, Operand], Tensor],
) -> Callable[[Tensor, Operand], Tensor]:
    return lambda self, other: function(other, self)


@method("__add__")
def add(input_tensor: Operand, other: Operand) -> Tensor:
    return _binary("add", input_tensor, other)


@method("__sub__")
def sub(input_tensor: Operand, other: Operand) -> Tensor:
    return _binary("sub", input_tensor, other)


@method("__mul__")
def mul(input_tensor: Operand, other: Operand) -> Tensor:
    return _binary("mul", input_tensor, other)


@method("__truediv__")
def div(input: Operand, other: Operand) -> Tensor:
    return _binary("div", input, other)


@method()
def maximum(input: Operand, other: Operand) -> Tensor:
    """The larger element, or NaN if either is."""
    return _binary("maximum", input, other)


@method()
def minimum(input: Operand, other: Operand) -> Tensor:
    """The smaller element, or NaN if either is."""
    return _binary("minimum", input, other)


@method("__neg__")
def neg(a: Tensor) -> Tensor:
    return _compute("neg", [read(a)])


@method()
def exp(input: Tensor) -> Tensor:
    return _compute("exp", [read(input)])


@method()
def sqrt(input: Tensor) -> Tensor:
    return _compute("sqrt", [read(input)])


@method()
def rsqrt(input: Tensor) -> Tensor:
    """One over the square root."""
    return _compute("rsqrt", [read(input)])


@method()
def sigmoid(input: Tensor) -> Tensor:
    """1 / (1 + exp(-x)), computed in FP32."""
    return _compute("sigmoid", [read(input)])


@method("__abs__")
def abs(a: Tensor) -> Tensor:
    larger = maximum(a, neg(a))
    return add(larger, 0) if a.dtype.is_float else larger  # -0.0 + 0 is 0.0


@method()
def relu(a: Tensor) -> Tensor:
    return maximum(a, 0)


@method()
def reciprocal(a: Tensor) -> Tensor:
    return div(1, a)


@method()
def clip(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """Each element, brought within the bounds that are given."""
    result = from_value(read(input)) if min is None else maximum(input, min)
    return result if max is None else minimum(result, max)


@method()
def cast(
    input: Tensor,
    dtype: DataType,
    mode: CastMode = CastMode.CAST_NONE,
    satmode: SaturationMode = SaturationMode.OFF,
) -> Tensor:
    """By default, rounds to even, or toward zero when the result is an integer."""
    refuse_keywords("cast", satmode=satmode is not SaturationMode.OFF and satmode)
    if not isinstance(mode, CastMode):
        raise CompileError(f"cast wants a CastMode, not {mode!r}")
    value, element = read(input), element_of(dtype)
    if value.type.element == element:
        if (
            dtype is DataType.DT_FP32 and mode is not CastMode.CAST_NONE
        ):  # the chips round to whole numbers
            raise UnsupportedError(f"cast: {mode.name} from DT_FP32 to DT_FP32 is not supported")
        return from_value(value)
    return _compute("cast", [value], element, mode=mode.value)


def _reduce(op: str, input: Tensor, dim: int, keepdim: bool) -> Tensor:
    axis = axis_of(input, dim)
    result = _compute(op, [read(input)], axis=axis)
    return result if keepdim else drop_axes(result, [axis])


@method()
def sum(input: Tensor, dim: int, keepdim: bool = False) -> Tensor:
    return _reduce("sum", input, dim, keepdim)


@method()
def amax(input: Tensor, dim: int, keepdim: bool = False) -> Tensor:
    return _reduce("amax", input, dim, keepdim)


@method()
def amin(input: Tensor, dim: int, keepdim: bool = False) -> Tensor:
    return _reduce("amin", input, dim, keepdim)


@method()
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """Swaps two axes."""
    axes = sorted([axis_of(input, dim0), axis_of(input, dim1)])
    if operator.eq(*axes):
        return from_value(read(input))
    return _compute("transpose", [read(input)], axes=axes)


@method()
def matmul(
    input: Tensor,
    mat2: Tensor,
    out_dtype: DataType,
    *,
    a_trans: bool = False,
    b_trans: bool = False,
    c_matrix_nz: bool = False,
    extend_params: Mapping[str, Any] | None = None,
) -> Tensor:
    """A matrix product, summed in FP32. `extend_params` may hold a `bias_tensor` to add."""
    refuse_keywords("matmul", c_matrix_nz=c_matrix_nz)
    extras = dict(extend_params or {})
    bias = extras.pop("bias_tensor", None)
    for key in extras:
        raise UnsupportedError(f"matmul: '{key}' in extend_params is not supported")
    product = _compute(
        "matmul",
        [read(input), read(mat2)],
        element_of(out_dtype if bias is None else DataType.DT_FP32),
        a_trans=bool(a_trans),
        b_trans=bool(b_trans),
    )
    return product if bias is None else cast(add(product, _widened(bias)), out_dtype)


@method("__matmul__")
def _matmul_operator(input: Tensor, mat2: Tensor) -> Tensor:
    return matmul(input, mat2, input.dtype)


def _widened(input: Tensor) -> Tensor:
    if type_of(input).element == "i32":
        raise CompileError(f"wanted a floating-point tensor, not {input!r}")
    return cast(input, DataType.DT_FP32)


@method()
def softmax(input: Tensor, dim: int) -> Tensor:
    """Computed in FP32."""
    x = _widened(input)
    powers = exp(sub(x, amax(x, dim, keepdim=True)))
    return cast(div(powers, sum(powers, dim, keepdim=True)), input.dtype)


def rms_norm(input: Tensor, gamma: Tensor | None = None, epsilon: float = 1e-6) -> Tensor:
    """x / sqrt(mean(x * x) + epsilon) * gamma over the valid part of the last axis, in FP32."""
    x = _widened(input)
    mean = div(sum(mul(x, x), -1, keepdim=True), scalar.wrap(x.valid_shape[-1]))
    result = div(x, sqrt(add(mean, epsilon)))
    return cast(result if gamma is None else mul(result, _widened(gamma)), input.dtype)


def _refusal(symbol: str) -> Callable[..., NoReturn]:
    def refuse(*operands: object) -> NoReturn:
        raise UnsupportedError(f"the operator {symbol} is not supported on tensors")

    return refuse


for _name, _function in {"add": add, "sub": sub, "mul": mul, "truediv": div}.items():
    setattr(Tensor, f"__r{_name}__", _reflected(_function))
for _name, _symbol in {
    "eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=",
    "floordiv": "//", "mod": "%", "pow": "**",
}.items():  # fmt: skip
    setattr(Tensor, f"__{_name}__", _refusal(_symbol))
