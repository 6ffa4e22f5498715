"""The state of one reading of a kernel."""

import contextlib
import contextvars
from collections.abc import Hashable, Iterator, Sequence
from typing import TYPE_CHECKING

from .._core import ir, source
from .._core.errors import CompileError, Location

if TYPE_CHECKING:
    from .loops import Trip
    from .regions import Region


class Graph(ir.Builder):
    def __init__(self, location: Location) -> None:
        super().__init__(location)
        self.regions: list[Region] = []  # the run-time loops and branches around this point
        self.trips: list[Trip] = []  # of those, the loops
        self.unwritten_reads: list[Location] = []  # errors, unless a loop turns out to carry them
        self._unknowns: dict[Hashable, int] = {}

    def unknown(self, meaning: Hashable) -> int:
        """A number for a run-time integer, equal for two that have the same meaning."""
        return self._unknowns.setdefault(meaning, len(self._unknowns))

    def require(self, condition: ir.Value, message: str, values: Sequence[ir.Value] = ()) -> None:
        """Stops the run unless the condition holds. Each {} in the message shows a value."""
        self.op("pto_exec.require", [condition, *values], attributes={"message": message})


_current: contextvars.ContextVar[Graph | None] = contextvars.ContextVar("graph", default=None)


def in_kernel() -> bool:
    return _current.get() is not None


def current() -> Graph:
    graph = _current.get()
    if graph is None:
        message = "tensor operations work only inside a pypto.frontend.jit kernel"
        raise CompileError(message, source.caller())
    return graph


@contextlib.contextmanager
def building(graph: Graph) -> Iterator[None]:
    token = _current.set(graph)
    try:
        yield
    finally:
        _current.reset(token)
