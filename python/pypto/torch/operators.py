"""Kernels as PyTorch operators, which torch.compile and torch.export keep in their graphs."""

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any

import ml_dtypes  # noqa: F401  (it tells NumPy the names of its types)
import numpy as np
import torch

from .._core import source
from .._core.arguments import writes
from .._core.errors import ArgumentError

_CONSTANTS = {"int": "SymInt", "float": "float", "bool": "bool", "str": "str"}
_BITS = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def _constant_type(parameter: inspect.Parameter) -> str | None:
    """Its name in a schema, by the annotation or else the default."""
    kind = parameter.annotation
    if kind is parameter.empty:
        kind = type(parameter.default)
    return _CONSTANTS.get(kind if isinstance(kind, str) else getattr(kind, "__name__", ""))


def _declaration(parameter: inspect.Parameter, place: int, mutated: bool) -> str:
    constant = _constant_type(parameter)
    if constant is None:
        return f"Tensor(a{place}!) {parameter.name}" if mutated else f"Tensor {parameter.name}"
    default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
    return f"{constant} {parameter.name}{default}"


def _read_only(tensor: Any) -> Any:
    """Its memory as an array, so that a kernel which would write there is refused."""
    dense = tensor.detach().resolve_neg().contiguous()
    array = dense.view(_BITS[dense.element_size()]).numpy()
    array.flags.writeable = False
    return array.view(np.dtype(str(dense.dtype).removeprefix("torch.")))


def custom_op(
    name: str,
    kernel: Callable[..., object],
    *,
    outputs: Mapping[str, Callable[..., Any]] | None = None,
    mutates: Collection[str] = (),
) -> Any:
    """Registers `kernel` as "namespace::name", and gives what torch.library.custom_op does.

    The operator takes the kernel's parameters but those in `outputs`, which it returns. Each of
    these has a function, which is given the operator's arguments and makes the empty tensor.
    `mutates` names the other tensors that the kernel writes.
    """
    makers = dict(outputs or {})
    mutated = [mutates] if isinstance(mutates, str) else list(mutates)
    declared = inspect.signature(kernel).parameters
    tensors = [key for key, parameter in declared.items() if _constant_type(parameter) is None]
    written = [*makers, *mutated]
    if not written or len(set(written)) < len(written) or not set(written) <= set(tensors):
        message = f"outputs and mutates must name, once each, the written ones of {tensors}"
        raise ArgumentError(f"{message}, not {written}", source.caller())

    taken = [parameter for key, parameter in declared.items() if key not in makers]
    listed = [_declaration(each, place, each.name in mutated) for place, each in enumerate(taken)]
    returned = "Tensor" if len(makers) == 1 else f"({', '.join(['Tensor'] * len(makers))})"

    def complete(given: tuple[Any, ...]) -> dict[str, Any]:
        """PyTorch leaves out the last arguments when they have their defaults."""
        return {p.name: given[at] if at < len(given) else p.default for at, p in enumerate(taken)}

    def make(*given: Any) -> list[Any]:
        return [maker(*complete(given).values()).contiguous() for maker in makers.values()]

    def as_result(made: list[Any]) -> Any:
        return tuple(made) if len(made) > 1 else next(iter(made), None)

    def run(*given: Any) -> Any:
        arguments, made = complete(given), make(*given)
        dense = {key: arguments[key].contiguous() for key in mutated}
        read = {key: _read_only(arguments[key]) for key in tensors if key not in written}
        results = dict(zip(makers, made, strict=True))
        seen: dict[int, bool] = {}
        token = writes.set(seen)
        try:
            kernel(**arguments | read | dense | results)
        finally:
            writes.reset(token)
        for key, tensor in results.items():
            if tensor.numel() and seen.get(tensor.data_ptr()) is False:
                raise ArgumentError(f"the kernel of {name} never writes its output '{key}'")
        for key, tensor in dense.items():
            if tensor is not arguments[key]:
                arguments[key].copy_(tensor)
        return as_result(made)

    schema = f"({', '.join(listed)}) -> {returned}"
    op = torch.library.custom_op(name, run, mutates_args=mutated, device_types="cpu", schema=schema)
    op.register_fake(lambda *given: as_result(make(*given)))
    return op
