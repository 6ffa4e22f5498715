"""What the operations share: making one op of pto_tensor."""

from collections.abc import Sequence
from typing import TypeAlias

from .._core import ir
from .._core.dtypes import BY_ELEMENT, HELD_AS, DataType
from .._core.errors import CompileError
from .._reader.merge import Lost
from .._reader.real import Real
from .._reader.scalar import SymbolicScalar
from . import graph
from .element import Element, element_scalar
from .tensor import Tensor, from_value, read, type_of

Operand: TypeAlias = Tensor | SymbolicScalar | Real | Element | float

# What FP4, INT4 and HiFloat8 take part in.
_MOVES = {"broadcast", "concat", "gather", "packed_concat", "reshape", "strided", "transpose"}
_CONSUMERS = {"cast", "fused_matmul", "matmul", "scaled_matmul"}


def compute_all(
    op: str, operands: Sequence[ir.Value], types: Sequence[ir.Type], **attributes: ir.Attribute
) -> tuple[Tensor, ...]:
    """The compiler checks the op and infers its results. `types` have what operands do not give."""
    attributes = graph.tuning() | attributes
    sources = [x.type.element for x in operands[: 1 if op == "gather" else None] if x.type.kind]
    for element in (x.type.element for x in operands if x.type.element in HELD_AS):
        if op in _MOVES and {*sources} == {element}:
            types = [ir.Type(element, "tensor")]
        elif op not in _CONSUMERS:
            raise CompileError(f"{op} does not take {BY_ELEMENT[element].name}; cast it first")
    results = graph.current().op(f"pto_tensor.{op}", operands, types, attributes, infer=True)
    for result in results:
        result.padded = op != "packed_concat" and any(operand.padded for operand in operands)
    return tuple(map(from_value, results))


def compute(
    op: str, operands: Sequence[ir.Value], element: str = "f32", **attributes: ir.Attribute
) -> Tensor:
    return compute_all(op, operands, [ir.Type(element)], **attributes)[0]


def given(optional: Tensor | None) -> list[ir.Value]:
    return [] if optional is None else [read(optional)]


def operands(*all: Operand, default: DataType | None = None, kept: bool = False) -> list[ir.Value]:
    """Tensors, and scalars that go with the first of them or else with the default.

    Scalars that are `kept` become elements of the result.
    """
    tensors = [x for x in all if isinstance(x, Tensor | Lost)]
    type = ir.Type(default.element) if default and not tensors else type_of((*tensors, *all)[0])
    return [read(x) if isinstance(x, Tensor) else element_scalar(x, type, kept) for x in all]


def dtype_of(input: object) -> DataType:
    type_of(input)
    assert isinstance(input, Tensor)
    return input.dtype


def check_kind(function: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise CompileError(f"{function} expects a {kind.__name__}, not {value!r}")


def constant(
    function: str, name: str, value: object, lowest: int = -1 << 31, highest: int = (1 << 31) - 1
) -> int:
    """An integer argument that must be known now."""
    if not hasattr(value, "__index__"):
        raise CompileError(f"{function} expects an integer for {name}, not {value!r}")
    if not lowest <= (number := int(value.__index__())) <= highest:
        raise CompileError(f"{function} expects {name} from {lowest} to {highest}, not {value!r}")
    return number
