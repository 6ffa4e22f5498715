"""Shows `pypto.debug` the tensor language's values: valid regions, and integers."""

from .._core import ir
from .._reader import scalar, showing
from .._reader.showing import show
from . import graph, tensor
from .tensor import Tensor

__all__ = ["show"]


@showing.send.register
def _send(builder: graph.Graph, label: str, value: object = showing.NOTHING) -> bool:
    buffer, integers = list[ir.Value](), list[scalar.Int]()
    if isinstance(value, Tensor) and tensor.has_contents(value):
        copy = tensor.from_value(tensor.read(value))
        buffer, integers = [tensor.stored(copy)], [*copy.valid_shape]
    elif isinstance(value, scalar.SymbolicScalar):
        integers = [value]
    elif value is not showing.NOTHING:
        return False
    values = tensor.indices(integers)
    attributes = {"label": label, **ir.segments(buffer, values)}
    builder.op("pto_exec.record", [*buffer, *values], [], attributes)
    return True
