"""The state of one reading of a kernel. A language adds its own in a subclass."""

import contextlib
import contextvars
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from .._core import ir, source
from .._core.errors import CompileError, Location
from .._core.limits import MOST_ITERATIONS

if TYPE_CHECKING:
    from .merge import Plan
    from .regions import Region
    from .scalar import SymbolicScalar


class Graph(ir.Builder):
    real_type = ir.F32  # of run-time floats
    quotients_are_sizes = False  # `n / 4` may stand where an integer is wanted, rounded toward zero

    def __init__(self, location: Location) -> None:
        super().__init__(location)
        self.regions: list[Region] = []  # the run-time loops and branches around this point
        self.unwritten_reads: list[Location] = []  # errors, unless a loop turns out to carry them
        self.pinned = False  # while the source is ptoc's own, the location stays at its call
        self._iterations = 0

    def count_iteration(self) -> None:
        """Is told of each iteration of a loop that runs while compiling."""
        self._iterations += 1
        if self._iterations > MOST_ITERATIONS:
            raise CompileError(
                f"this kernel's Python loops take over {MOST_ITERATIONS} iterations while "
                "compiling; end this one, or make it a run-time loop"
            )

    def guard_divisor(self, divisor: "SymbolicScalar") -> None:
        """For a language whose programs do not pass through pto-guard-scalars."""

    def plan_constants(self, one: object, other: object) -> "Plan | None":
        """For a variable that holds a constant, and then something else that it can carry."""
        return None

    def outlives(self, value: object) -> bool:
        """Whether a run-time object may be kept in a variable that only one path assigns."""
        return False

    def placeholder(self, type: ir.Type) -> ir.Value:
        """Any value of a type, for a path on which it is never read."""
        return self.constant(0, type)

    def require(self, condition: ir.Value, message: str, values: Sequence[ir.Value] = ()) -> None:
        """Stops the run unless the condition holds. Each {} in the message shows a value."""
        self.op("pto_exec.require", [condition, *values], attributes={"message": message})


G = TypeVar("G", bound=Graph)

_current: contextvars.ContextVar[Graph | None] = contextvars.ContextVar("graph", default=None)


def in_kernel() -> bool:
    return _current.get() is not None


def current() -> Graph:
    return current_as(Graph, "run-time integers work only inside a kernel")


def current_as(kind: type[G], complaint: str) -> G:
    """The graph being built, which must be of this language."""
    graph = _current.get()
    if not isinstance(graph, kind):
        raise CompileError(complaint, source.caller())
    return graph


@contextlib.contextmanager
def building(graph: Graph) -> Iterator[None]:
    token = _current.set(graph)
    try:
        yield
    finally:
        _current.reset(token)
