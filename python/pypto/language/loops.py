"""`pl.range` and its relatives. They describe a loop; the `for` statement builds it."""

import builtins
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from .._core.errors import CompileError
from .._core.objects import Opaque
from .._reader import scalar
from .._reader.scalar import Int
from .types import SplitMode


@dataclass(frozen=True, eq=False)
class Loop(Opaque):
    bounds: tuple[Int, Int, Int] | None  # None for `while_`
    carried: tuple[Any, ...] | None
    stages: int | None = None

    def __iter__(self) -> Iterator[Int]:
        raise CompileError("pl.range works only directly in a `for` statement")


@dataclass(frozen=True)
class Lanes(Opaque):
    mode: SplitMode


def _bounds(what: str, given: tuple[Int, ...]) -> tuple[Int, Int, Int]:
    if not 1 <= len(given) <= 3:
        raise CompileError(f"{what} expects ([start,] stop[, step]), not {len(given)} arguments")
    bounds = [scalar.simplify(bound, what) for bound in given]
    start, stop, step = (0, bounds[0], 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    if isinstance(step, int) and step == 0:
        raise CompileError(f"{what} cannot have a step of 0")
    return start, stop, step


def range(*args: Int, init_values: Any = None) -> Loop:
    """A run-time loop. Whatever its body assigns is carried to the next iteration."""
    return Loop(_bounds("a loop", args), None if init_values is None else tuple(init_values))


def parallel(*args: Int, init_values: Any = None, chunk: int | None = None) -> Loop:
    """A run-time loop whose tasks overlap as far as their tensors and `deps` allow."""
    return range(*args, init_values=init_values)


def pipeline(*args: Int, stage: int, init_values: Any = None) -> Loop:
    """A run-time loop with `stage` buffers for each tile that passes between pipes."""
    if not isinstance(stage, int) or stage < 1:
        raise CompileError(f"pipeline expects a positive constant as stage, not {stage!r}")
    return replace(range(*args, init_values=init_values), stages=stage)


def unroll(*args: int) -> builtins.range:
    """A loop whose body is compiled for each of its iterations."""
    bounds = _bounds("unroll", args)
    if any(map(scalar.is_unknown, bounds)):
        raise CompileError("unroll expects bounds that are known when it is compiled; use pl.range")
    return builtins.range(*bounds)


def while_(*, init_values: Any = None) -> Loop:
    """`for (a, b) in pl.while_(init_values=...)`, whose body begins with `pl.cond(condition)`."""
    return Loop(None, tuple(init_values or ()))


def cond(condition: Any) -> NoReturn:
    """States the condition of a `pl.while_` loop, as the first statement of its body."""
    raise CompileError("pl.cond must be the first statement of a pl.while_ loop")


def yield_(*values: Any) -> Any:
    """Gives its arguments. In a loop with `init_values`, they are the next iteration's."""
    return values[0] if len(values) == 1 else values


def split_aiv(n: int, *, mode: SplitMode) -> Lanes:
    """`for lane in pl.split_aiv(2, mode=...)` runs its body on both vector cores of a block."""
    if n != 2 or not isinstance(mode, SplitMode):
        raise CompileError(f"split_aiv expects 2 cores and a SplitMode, not {n!r} and {mode!r}")
    return Lanes(mode)


def static_assert(condition: Any, msg: str = "") -> None:
    """Refuses the kernel unless a condition holds while it compiles."""
    if scalar.is_unknown(condition) or not condition:
        known = "is known only at run time" if scalar.is_unknown(condition) else "is false"
        raise CompileError(f"static_assert: the condition {known}" + (msg and f": {msg}"))


def static_print(*args: Any) -> None:
    """Prints its arguments once, while the kernel compiles."""
    print(*args)
