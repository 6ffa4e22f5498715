"""The state of one reading of a kernel in the tensor language."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from .._core import ir, options
from .._core.dtypes import BY_ELEMENT
from .._core.errors import CompileError, Location
from .._core.settings import Merging
from .._reader import graph

if TYPE_CHECKING:
    from .._reader.scalar import Int
    from .loops import Iteration, Loop
    from .tensor import Tensor
    from .verifying import Observers

building, in_kernel = graph.building, graph.in_kernel

_FLAGS = ["pto_tensor.lossless"]


class Graph(graph.Graph):
    real_type = ir.F64  # as Python's: the orchestration computes them
    quotients_are_sizes = True

    def __init__(self, location: Location, observers: "Observers") -> None:
        super().__init__(location)
        self.observers = observers
        self.iterations: list[Iteration] = []  # the run-time loops around this point
        self.tags: dict[ir.Value, dict[str, ir.Attribute]] = {}  # on the kernel's arguments
        self.origins: dict[ir.Value, tuple[Tensor, Sequence[Int]]] = {}  # of views, with offsets
        self.ids: dict[Tensor, int] = {}
        self.copy_writes: dict[Location, bool] = {}  # to copies: whether anything read them

    def placeholder(self, type: ir.Type) -> ir.Value:
        if not type.kind:
            return super().placeholder(type)
        zero = self.constant(0, ir.F32 if BY_ELEMENT[type.element].is_float else ir.I32)
        valid = [self.constant(0, ir.INDEX)] * len(type.shape) if None in type.shape else []
        return self.value("pto_tensor.full", [zero, *valid], type)

    def entry(self, name: str, types: Sequence[ir.Type], body: ir.Block) -> None:
        """Makes the program's function, and reports the errors that had to wait for its end."""
        with self.inside(body):
            self.op("func.return", terminator=True)
        self.function(name, types, body, [*self.tags.values()], _FLAGS)
        for location in self.unwritten_reads:
            message = "this reads a declared tensor before anything is written to it"
            raise CompileError(message, location)
        for location in (place for place, read in self.copy_writes.items() if not read):
            raise CompileError(
                "this writes to a copy that nothing reads afterwards, and not to the tensor that "
                "it was made from; write to that, or to a subscript of it",
                location,
            )

    # ---- What differs where Python itself runs the program (tracing.py) ----

    def iterate(self, loop: "Loop") -> Iterator[Any]:
        raise CompileError("pypto.loop works only directly in a `for` statement of a kernel")

    def decide(self, condition: Any) -> Any:
        return condition

    def attempt(self, write: Callable[[], None]) -> None:
        """Makes a write, which may ask for a loop or a branch to start over."""
        write()

    def adopt(self, tensor: "Tensor") -> None:
        """Is told of the first use of a tensor that was declared outside."""
        raise CompileError("this tensor was declared outside the kernel; declare it inside")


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
        "fuse_loops": now.auto_mix_partition,
        "schedule": now.ooo_sched_mode or None,
        "vec_nbuffer": _merging(now.vec_nbuffer_setting),
        "cpu_vec_tile": now.cpu_vec_tile_shapes,
    }
    if matmul:
        hints["cpu_cube_tile"] = now.cpu_cube_tile_shapes
        hints["split_k"] = now.enable_split_k
        hints["cube_nbuffer"] = _merging(now.cube_nbuffer_setting)
        hints["cube_l1_reuse"] = _merging(now.cube_l1_reuse_setting)
    text = ir.dictionary(hints)
    tile = now.cube_tile_shapes if matmul else now.vec_tile_shapes
    return {"tile": tile, "pto.hints": None if text == "{}" else text}


def current() -> Graph:
    return graph.current_as(Graph, "tensor operations work only inside a pypto.frontend.jit kernel")
