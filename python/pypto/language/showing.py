"""Shows `pypto.debug` the tile language's values, and dumps the tensors of tasks."""

from collections.abc import Sequence

from .._core import ir
from .._reader import scalar, showing
from .._reader.real import Real
from . import data, graph, numbers
from .data import Data

_ALL = (1 << 31) - 1  # as an extent


def _record(
    builder: graph.Graph, label: str, buffer: list[ir.Value], sizes: Sequence[scalar.Int]
) -> None:
    values = [*map(scalar.to_index, sizes)]
    attributes = {"label": label, **ir.segments(buffer, values)}
    builder.op("pto_exec.record", [*buffer, *values], [], attributes)


def show_buffer(builder: graph.Graph, label: str, buffer: ir.Value) -> None:
    _record(builder, label, [buffer], [_ALL] * len(buffer.type.shape))


def _from_orchestration(builder: graph.Graph, label: str, value: object) -> bool:
    """A tensor is sent as its place in a buffer, and then that buffer."""
    if isinstance(value, Data) and value.window and value.is_visible():
        _record(builder, "window", [], [value.window.offset, *value.valid, *value.window.strides])
        show_buffer(builder, label, value.window.buffer.value)
    elif isinstance(value, int | scalar.SymbolicScalar) and graph.is_visible(value):
        _record(builder, label, [], [value])
    elif value is showing.NOTHING:
        _record(builder, label, [], [])
    else:
        return False
    return True


@showing.send.register
def _send(builder: graph.Graph, label: str, value: object = showing.NOTHING) -> bool:
    if not builder.launch:
        return _from_orchestration(builder, label, value)
    stops = label.startswith(("variable", "breakpoint"))
    if isinstance(value, Data) and not stops:  # a debugger has seen each tile being written
        operands = [data.tile_of(value)]
    elif isinstance(value, Real | int | scalar.SymbolicScalar):
        operands = [numbers.to_value(value)]
    elif value is showing.NOTHING:
        operands = []
    else:
        return False
    if stops:
        builder.keep_unfused()
    builder.perform("show", operands, label=label, every_core=stops)
    return True


def dump_arguments(stage: str, name: str, state: graph.Launch) -> None:
    """Before a task, the tensors that it reads; after it, those that it writes."""
    builder = graph.current()
    for at, (buffer, uses) in enumerate(state.uses.items()):
        wanted = builder.dump_level > 1 or buffer in builder.tagged or buffer in state.tagged
        if wanted and buffer.block.visible and (stage == "after_completion") in uses:
            role = "inout" if len(uses) > 1 else "output" if True in uses else "input"
            show_buffer(builder, f"argument {stage} {role} {at} {name}", buffer)
