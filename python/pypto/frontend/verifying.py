"""Looking at values under `enable_pass_verify`. Without that option, none of this does anything.

The compiled program shows them. If compiling is to stop before there is one, the interpreter does.
"""

import contextvars
import math
import string
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._core import arguments, compiler, options, output
from .._core.dtypes import DataType, numpy_type
from .._core.errors import ArgumentError, CompileError, Error, RunError
from .._reader import regions, scalar, showing
from . import graph
from .tensor import Tensor, read


class Observers:
    """What one kernel expects to be shown. Each observer's values come one after another."""

    def __init__(self, folder: str = "") -> None:
        self._all: list[tuple[int, Callable[..., None]]] = []
        self._folder = Path(folder) if folder else None

    def add(self, values: Sequence["Tensor | scalar.Int"], show: Callable[..., None]) -> None:
        for value in values:
            operand = read(value) if isinstance(value, Tensor) else scalar.to_index(value)
            graph.current().op("pto_tensor.observe", [operand], [], {"key": len(self._all)})
        self._all.append((len(values), show))

    def replay(self, record: bytes) -> None:
        """Takes what the interpreter wrote."""
        numbers, at, values = np.frombuffer(record), 0, []
        while at < len(numbers):
            key, rank = map(int, numbers[at : at + 2])
            shape = [int(size) for size in numbers[at + 2 : at + 2 + rank]]
            at += 2 + rank + math.prod(shape)
            data = numbers[at - math.prod(shape) : at].reshape(shape)
            values.append(data if rank else int(data))
            count, show = self._all[key]
            if len(values) == count:
                show(*values)
                values.clear()

    def save(self, name: str, data: Any, dtype: DataType) -> None:
        self._folder = self._folder or output.new_folder() / "tensor"
        output.save_tensor(self._folder, name, data, dtype.name)


def _observe(values: Sequence[object], cond: scalar.Int, show: Callable[..., None]) -> None:
    """Calls `show` with the values, wherever the interpreter passes here and `cond` holds."""
    observers = graph.current().observers
    live = {at: x for at, x in enumerate(values) if isinstance(x, Tensor | scalar.SymbolicScalar)}
    dtypes = {at: x.dtype for at, x in live.items() if isinstance(x, Tensor)}
    if DataType.DT_FP8E8M0 in dtypes.values():
        raise CompileError("to see scales, view them as DT_UINT8")

    def complete(holds: int, *found: Any) -> None:
        seen = dict(zip(live, found, strict=True))
        seen |= {at: seen[at].astype(numpy_type(dtype)) for at, dtype in dtypes.items()}
        if holds:
            show(*(seen.get(at, value) for at, value in enumerate(values)))

    observers.add([cond, *live.values()], complete)


def _verifying(cond: scalar.Int, send: Callable[[], object], observe: Callable[[], None]) -> None:
    if not options.current().enable_pass_verify:
        return
    if compiler.stops_early(options.current()):
        observe()
    elif scalar.is_unknown(cond):
        regions.branch([], cond, lambda: send() and None, lambda: None)
    elif cond:
        send()


def pass_verify_print(*values: object, cond: scalar.Int = 1) -> None:
    """Prints tensors' valid regions, run-time integers and other objects."""
    _verifying(cond, lambda: showing.say("bare", values), lambda: _observe(values, cond, print))


def pass_verify_save(
    tensor: Tensor, fname: "str | scalar.Int", cond: scalar.Int = 1, **kwargs: scalar.Int
) -> None:
    """Writes the valid region to `fname`.data, in which each $NAME stands for that keyword."""
    observers, dtype, place = graph.current().observers, tensor.dtype, graph.current().location
    if (
        options.current().enable_pass_verify
        and isinstance(fname, str)
        and (not fname or {"/", "\0"} & {*fname})
    ):
        raise CompileError(f"pass_verify_save expects a file's name, not {fname!r}")

    def send() -> None:
        numbers, template = (
            (kwargs, fname) if isinstance(fname, str) else ({"name": fname}, "$name")
        )
        for key, number in numbers.items():
            showing.show(f"word {key}", scalar.wrap(number))
        folder = options.current().value("pass_verify_save_tensor_dir")
        showing.show(f"save {template}/{dtype.name}/{folder}", tensor)

    def save(data: Any, name: object, *numbers: int) -> None:
        name = string.Template(str(name)).safe_substitute(dict(zip(kwargs, numbers, strict=True)))
        try:
            observers.save(name, data, dtype)
        except Error as error:
            raise error.at(place) from None

    _verifying(cond, send, lambda: _observe([tensor, fname, *kwargs.values()], cond, save))


def save_parameters(tensors: Mapping[str, Any]) -> None:
    """At a kernel's end, if the options ask."""
    for name, tensor in tensors.items():
        if isinstance(tensor, Tensor) and options.current().value("pass_verify_save_tensor"):
            pass_verify_save(tensor, name)


_goldens: contextvars.ContextVar[tuple[Sequence[Any], Sequence[Any]]] = contextvars.ContextVar(
    "pypto goldens", default=((), ())
)


def set_verify_golden_data(
    in_out_tensors: Sequence[Any] | None = None, goldens: Sequence[Any] | None = None
) -> None:
    """What the tensors of the next verified call should hold after it. None skips a tensor."""
    _goldens.set((list(in_out_tensors or ()), list(goldens or ())))


def _as_doubles(tensor: Any) -> Any:
    data = tensor if arguments.is_host_tensor(tensor) else tensor.data  # of from_torch
    return data.astype(float) if isinstance(data, np.ndarray) else data.detach().double().numpy()


def compare_with_goldens(names: Sequence[str], tensors: Sequence[Any], tolerances: Any) -> None:
    named, goldens = _goldens.get()
    _goldens.set(((), ()))
    if named and list(map(id, named)) != list(map(id, tensors)):
        raise ArgumentError("set_verify_golden_data: in_out_tensors are not the call's tensors")
    if goldens and len(goldens) != len(names):
        raise ArgumentError(f"expected a golden or None for each of {names}, not {len(goldens)}")
    for name, tensor, golden in zip(names, tensors, goldens, strict=False):
        if golden is None:
            continue
        if not arguments.is_host_tensor(golden) or tuple(golden.shape) != tuple(tensor.shape):
            raise ArgumentError(f"the golden of '{name}' expects the shape {list(tensor.shape)}")
        found, wanted = _as_doubles(tensor), _as_doubles(golden)
        wrong = np.argwhere(
            ~np.isclose(found, wanted, tolerances[0], tolerances[1], equal_nan=True)
        )
        if len(wrong):
            first = tuple(wrong[0])
            raise RunError(
                f"{len(wrong)} of the {found.size} values of '{name}' differ from the golden: "
                f"{wrong[0].tolist()} is {found[first]:.9g}, not {wanted[first]:.9g}"
            )
