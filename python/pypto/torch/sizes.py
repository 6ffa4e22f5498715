"""PyTorch's symbolic sizes, as Python's integers or as a program's run-time ones."""

import functools
import operator
from collections.abc import Callable, Mapping
from typing import Any

import torch

from .._core.errors import UnsupportedError
from .._reader import scalar

SYMBOLIC = torch.SymInt, torch.SymFloat, torch.SymBool


def _extreme(of_numbers: Callable[..., Any], of_symbols: Callable[..., Any]) -> Callable[..., Any]:
    return lambda a, b: (of_symbols if any(map(scalar.is_unknown, (a, b))) else of_numbers)(a, b)


# By the name of SymPy's class. Each is applied to two arguments at a time, from the left.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "Add": operator.add,
    "Mul": operator.mul,
    "Max": _extreme(max, scalar.maximum),
    "Min": _extreme(min, scalar.minimum),
    **dict.fromkeys(["Pow", "PowByNatural"], operator.pow),
    **dict.fromkeys(["FloorDiv", "CleanDiv"], operator.floordiv),
    **dict.fromkeys(["Mod", "PythonMod"], operator.mod),
    **dict.fromkeys(["IntTrueDiv", "FloatTrueDiv"], operator.truediv),
    **{name: lambda only: only for name in ("ToFloat", "Identity")},
}


def symbol_of(size: Any) -> Any:
    """The symbol that a size is, if it is just that."""
    return size.node.expr if isinstance(size, SYMBOLIC) and size.node.expr.is_Symbol else None


def evaluate(size: Any, symbols: Mapping[Any, Any]) -> Any:
    return _value(size.node.expr, symbols) if isinstance(size, SYMBOLIC) else size


def _value(expression: Any, symbols: Mapping[Any, Any]) -> Any:
    if expression.is_number:
        return int(expression) if expression.is_integer else float(expression)
    if expression in symbols:
        return symbols[expression]
    function = _FUNCTIONS.get(type(expression).__name__)
    if function is None:
        raise UnsupportedError(f"the size {expression} is not supported; pass dynamic=False")
    return functools.reduce(function, (_value(part, symbols) for part in expression.args))


def constant(size: Any, fixed: Mapping[Any, int]) -> int | None:
    """Its value, unless that depends on a symbol that is not fixed."""
    is_known = not isinstance(size, SYMBOLIC) or size.node.expr.free_symbols <= fixed.keys()
    return evaluate(size, fixed) if is_known else None
