"""The ops that show a running kernel's values to `pypto.debug`. A label is a kind, then a text."""

from collections.abc import Mapping

from .._core import ir
from .._reader import scalar
from . import graph, tensor
from .tensor import Tensor


def _send(label: str, buffer: list[ir.Value], integers: list[scalar.Int]) -> None:
    values = tensor.indices(integers)
    attributes = {"label": label, **ir.segments(buffer, values)}
    graph.current().op("pto_exec.record", [*buffer, *values], [], attributes)


def _is_live(value: object) -> bool:
    if isinstance(value, Tensor):
        return tensor.has_contents(value)
    return isinstance(value, scalar.SymbolicScalar)


def show(label: str, value: object) -> None:
    """A tensor's valid region or a run-time integer. Anything else is passed over."""
    if not _is_live(value):
        return
    if isinstance(value, Tensor):
        copy = tensor.from_value(tensor.read(value))
        _send(label, [tensor.stored(copy)], copy.valid_shape)
    else:
        _send(label, [], [scalar.wrap(value)])


def print(*values: object) -> None:
    """Prints at run time in the tensor language, where `print` does so while compiling.

    After the file and the line, it shows tensors' valid regions, integers and any other objects.
    """
    graph.current().speaks, words = True, list[str]()
    for value in values:
        if _is_live(value):
            show(f"word {' '.join(words)}", value)
            words.clear()
        else:
            words.append(str(value))
    _send(f"print {' '.join(words)}", [], [])


def stop(variables: Mapping[str, object]) -> None:
    graph.current().speaks = True
    for name, value in variables.items():
        if name.isidentifier():
            show(f"variable {name}", value)
    _send("breakpoint ", [], [])
