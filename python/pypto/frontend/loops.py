"""`pypto.loop` and its relatives. They describe a loop; the `for` statement builds it."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from .._core import compiler, source
from .._core.errors import CompileError
from .._core.objects import Opaque
from .._reader import scalar
from .._reader.scalar import Int
from . import graph


@dataclass(frozen=True, eq=False)
class Iteration:
    """The pass through a loop's body that is being built."""

    index: Int
    start: Int
    stop: Int
    covered: Int  # the distance to the next iteration's index


@dataclass(frozen=True, eq=False)
class Loop(Opaque):
    start: Int
    stop: Int
    step: Int
    name: str | None
    index_name: str | None
    factors: list[int]  # largest first, ending in 1
    gives_width: bool  # the body covers a whole tier's step itself, instead of being repeated

    def __iter__(self) -> Iterator[Any]:
        return graph.current().iterate(self)

    def items(self, factor: int, first: Int) -> Generator[Any, None, None]:
        """What the `for` statement's target gets, in one step of a tier."""
        iterations, width = graph.current().iterations, self.step * factor
        for copy in range(1 if self.gives_width else factor):
            index = first if self.gives_width else first + copy * self.step
            covered = width if self.gives_width else self.step
            iterations.append(Iteration(index, self.start, self.stop, covered))
            try:
                yield (index, width) if self.gives_width else index
            finally:
                iterations.pop()

    def has_one_iteration(self) -> bool:
        """Programs write loop(1) for a scope, which may change shapes."""
        bounds = (self.start, self.stop, self.step)
        known = not any(map(scalar.is_unknown, bounds))
        return known and self.factors == [1] and len(range(*bounds)) == 1

    def tiers(self) -> Iterator[tuple[int, tuple[Int, Int, Int]]]:
        """Each factor with its bounds. A tier takes as many whole steps as are left."""
        start = self.start
        for factor in self.factors[:-1]:
            width = self.step * factor
            stop = start + scalar.maximum(self.stop - start, 0) // width * width
            yield factor, (start, stop, width)
            start = stop
        yield 1, (start, self.stop, self.step)


def _describe(
    function: str,
    bounds: Sequence[Int],
    names: tuple[str | None, str | None],
    unroll_list: Sequence[int] | None,
    unknown: Iterable[str],
) -> Loop:
    for keyword in unknown:
        place = graph.current().location if graph.in_kernel() else source.caller()
        compiler.warn([(*place, f"{function} has no keyword '{keyword}', and ignores it")])
    if not 1 <= len(bounds) <= 3:
        raise CompileError(
            f"{function} expects ([start,] stop[, step]), not {len(bounds)} arguments"
        )
    given = [scalar.simplify(bound, function) for bound in bounds]
    start, stop, step = (0, given[0], 1) if len(given) == 1 else (*given, 1)[:3]
    if isinstance(step, int) and step <= 0:
        raise CompileError(f"{function} expects a positive step, not {step}")
    if not all(name is None or isinstance(name, str) for name in names):
        raise CompileError(f"{function} expects strings for name and idx_name, not {names}")
    factors = {1, *(unroll_list or ())}
    if not all(isinstance(factor, int) and factor > 0 for factor in factors):
        raise CompileError(f"unroll_list expects positive integers, not {unroll_list}")
    tiers = sorted(factors, reverse=True)
    return Loop(start, stop, step, names[0], names[1], tiers, function == "loop_unroll")


def loop(
    *bounds: Int,
    name: str | None = None,
    idx_name: str | None = None,
    unroll_list: Sequence[int] | None = None,
    parallel: bool = False,
    submit_before_loop: bool = False,
    **unknown: object,
) -> Loop:
    """`for i in loop([start,] stop[, step])` runs at run time, and its body is compiled once.

    Iterations overlap where their data allows, whatever `parallel` and `submit_before_loop` say.
    """
    return _describe("loop", bounds, (name, idx_name), unroll_list, unknown)


def loop_unroll(
    *bounds: Int,
    name: str | None = None,
    idx_name: str | None = None,
    unroll_list: Sequence[int] | None = None,
    parallel: bool = False,
    submit_before_loop: bool = False,
    idx: str | None = None,
    **unknown: object,
) -> Loop:
    """`for i, k in loop_unroll(n, unroll_list=[16, 4])`: the body covers k items, 16, 4 or 1."""
    return _describe("loop_unroll", bounds, (name, idx_name or idx), unroll_list, unknown)


def _iteration_of(function: str, index: Int) -> Iteration:
    for iteration in reversed(graph.current().iterations):
        if scalar.provably_equal(iteration.index, scalar.wrap(index, function)):
            return iteration
    raise CompileError(f"{function} expects the index of a pypto.loop around it, not {index!r}")


def is_loop_begin(index: Int) -> Int:
    """Whether this is the first iteration of the loop that `index` belongs to."""
    iteration = _iteration_of("is_loop_begin", index)
    return scalar.wrap(iteration.index) == iteration.start


def is_loop_end(index: Int) -> Int:
    """Whether this is the last iteration of the loop that `index` belongs to."""
    iteration = _iteration_of("is_loop_end", index)
    return scalar.wrap(iteration.index) + iteration.covered >= iteration.stop


def cond(scalar: Any, file: str | None = None, lineno: int | None = None) -> Any:
    """A run-time condition, for `if`. Only `pypto.function` needs it; `jit` takes one as it is."""
    return graph.current().decide(scalar) if graph.in_kernel() else scalar
