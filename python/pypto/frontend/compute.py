"""What the operations share: making one op of pto_tensor."""

from collections.abc import Sequence
from typing import TypeAlias

from .._core import ir
from .._core.dtypes import DataType
from .._core.errors import CompileError
from .._reader.merge import Lost
from .._reader.real import Real
from .._reader.scalar import SymbolicScalar
from . import graph
from .element import Element, element_scalar
from .tensor import Tensor, from_value, read, type_of

Operand: TypeAlias = Tensor | SymbolicScalar | Real | Element | float


def compute(
    op: str, operands: Sequence[ir.Value], element: str = "f32", **attributes: ir.Attribute
) -> Tensor:
    """The compiler infers the result's type, except for an `element` that operands do not give."""
    attributes |= graph.tuning(matmul=op == "matmul")
    results = [ir.Type(element, "tensor", (1,))]
    [result] = graph.current().op(f"pto_tensor.{op}", operands, results, attributes, infer=True)
    result.padded = any(operand.padded for operand in operands)
    return from_value(result)


def operands(
    *given: Operand, default: DataType | None = None, kept: bool = False
) -> list[ir.Value]:
    """Tensors, and scalars that go with the first of them or else with the default.

    Scalars that are `kept` become elements of the result.
    """
    tensors = [x for x in given if isinstance(x, Tensor | Lost)]
    type = ir.Type(default.element) if default and not tensors else type_of((*tensors, *given)[0])
    return [read(x) if isinstance(x, Tensor) else element_scalar(x, type, kept) for x in given]


def dtype_of(input: object) -> DataType:
    type_of(input)
    assert isinstance(input, Tensor)
    return input.dtype


def check_floats(function: str, input: Tensor) -> None:
    if not dtype_of(input).is_float:
        raise CompileError(f"{function} wants a floating-point tensor, not {input!r}")


def constant(
    function: str, name: str, value: object, lowest: int, highest: int = (1 << 31) - 1
) -> int:
    """An integer argument that must be known now."""
    number = value.__index__() if hasattr(value, "__index__") else None
    if number is None or not lowest <= number <= highest:
        raise CompileError(f"{function} wants {name} from {lowest} to {highest}, not {value!r}")
    return int(number)
