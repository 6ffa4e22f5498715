"""The state of one reading of a kernel."""

import contextlib
import contextvars
import functools
from collections.abc import Hashable, Iterator, Sequence
from typing import TYPE_CHECKING

from .._core import ir, options, source
from .._core.errors import CompileError, Location
from .._core.settings import Merging

if TYPE_CHECKING:
    from .loops import Trip
    from .regions import Region
    from .scalar import Int
    from .tensor import Tensor


class Graph(ir.Builder):
    def __init__(self, location: Location) -> None:
        super().__init__(location)
        self.regions: list[Region] = []  # the run-time loops and branches around this point
        self.trips: list[Trip] = []  # of those, the loops
        self.unwritten_reads: list[Location] = []  # errors, unless a loop turns out to carry them
        self.tags: dict[ir.Value, dict[str, ir.Attribute]] = {}  # on the kernel's arguments
        self.origins: dict[ir.Value, tuple[Tensor, Sequence[Int]]] = {}  # of views, with offsets
        self._unknowns: dict[Hashable, int] = {}

    def unknown(self, meaning: Hashable) -> int:
        """A number for a run-time integer, equal for two that have the same meaning."""
        return self._unknowns.setdefault(meaning, len(self._unknowns))

    def require(self, condition: ir.Value, message: str, values: Sequence[ir.Value] = ()) -> None:
        """Stops the run unless the condition holds. Each {} in the message shows a value."""
        self.op("pto_exec.require", [condition, *values], attributes={"message": message})


def _merging(setting: Merging | None) -> ir.Attribute:
    return {
        key: n if isinstance(n, int) else ir.Verbatim(f"[{n[0]}, {ir.quoted(n[1])}]")
        for key, n in setting or ()
    } or None


def tuning(matmul: bool = False) -> dict[str, ir.Attribute]:
    """The attributes that give an op the tile shape and the hints now in force."""
    return dict(_tuning(options.current(), matmul))


@functools.lru_cache(maxsize=64)
def _tuning(now: options.Options, matmul: bool) -> dict[str, ir.Attribute]:
    scope, parallel, cross = now.sg_set_scope or (None, False, False)
    hints: dict[str, ir.Attribute] = {
        "label": now.semantic_label,
        "scope": scope,
        "scope_parallel": parallel,
        "scope_cross": cross,
        "vec_nbuffer": _merging(now.vec_nbuffer_setting),
    }
    if matmul:
        hints["split_k"] = now.enable_split_k
        hints["cube_nbuffer"] = _merging(now.cube_nbuffer_setting)
        hints["cube_l1_reuse"] = _merging(now.cube_l1_reuse_setting)
    text = ir.dictionary(hints)
    tile = now.cube_tile_shapes if matmul else now.vec_tile_shapes
    return {"tile": tile, "pto.hints": None if text == "{}" else text}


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
