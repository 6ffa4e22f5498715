"""The state of one reading of a kernel in the tensor language."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._core import ir, options
from .._core.errors import Location
from .._core.settings import Merging
from .._reader import graph

if TYPE_CHECKING:
    from .._reader.scalar import Int
    from .loops import Iteration
    from .tensor import Tensor
    from .verifying import Observers

building, in_kernel = graph.building, graph.in_kernel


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
