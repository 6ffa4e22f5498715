"""`pl.simt`: functions of scalar code that many threads of an a5's vector unit run."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pypto._core import ir
from pypto._core.errors import CompileError
from pypto._core.objects import Opaque
from pypto._reader import merge

from . import registers, scalars
from .enums import DataType, PipeType
from .graph import current
from .mutexes import holding
from .scalars import Int
from .tiles import Tile

_MOST_THREADS, _WARP = 2048, 32


@dataclass(frozen=True)
class Function(Opaque):
    function: Callable[..., object]
    max_threads: int | None

    def __call__(self, *args: object, **kwargs: object) -> object:
        if not current().in_threads:
            raise CompileError("run a SIMT function with pl.simt.launch")
        return current().call(self.function, args, kwargs)


def function(fn: Callable[..., object] | None = None, *, max_threads: int | None = None) -> Any:
    """Marks a function for threads. One that is launched needs `max_threads`."""
    if max_threads is not None and not 1 <= max_threads <= _MOST_THREADS:
        raise CompileError(f"max_threads must be from 1 to {_MOST_THREADS}, not {max_threads}")
    return Function(fn, max_threads) if fn else lambda given: Function(given, max_threads)


class Dim3(NamedTuple):
    x: Int
    y: Int
    z: Int


def _query(name: str) -> Dim3:
    builder = current()
    if not builder.in_threads:
        raise CompileError("this works only inside a SIMT function")
    words = (builder.value(f"pto.get_{name}_{axis}", [], ir.I32) for axis in "xyz")
    return Dim3(*(scalars.from_value(word, DataType.UINT32) for word in words))  # type: ignore[arg-type]


def thread_idx() -> Dim3:
    return _query("tid")


def block_dim() -> Dim3:
    return _query("block_dim")


def block_idx() -> Dim3:
    return _query("block_idx")


def grid_dim() -> Dim3:
    return _query("grid_dim")


def linear_thread_idx() -> Int:
    """x varies fastest."""
    thread, extent = thread_idx(), block_dim()
    return thread.x + extent.x * (thread.y + extent.y * thread.z)


def warp_size() -> int:
    return _WARP


def _define(callee: Function, plan: merge.Plan) -> str:
    """Reads the function for arguments of this plan, and gives its name in the module."""
    builder = current()
    name = f"{callee.function.__name__}_{next(builder.function_numbers)}"
    with builder.in_module(), builder.new_block() as body:
        with builder.inside(body):
            parameters = [builder.argument(type, None) for type in plan.types()]
            arguments: Any = plan.rebuild(iter(parameters))
            builder.in_threads = True
            try:
                builder.call(callee.function, arguments, {})
            finally:
                builder.in_threads = False
            builder.op("func.return", terminator=True)
        attributes: dict[str, ir.Attribute] = {
            "sym_name": name,
            "sym_visibility": "private",
            "function_type": ir.Verbatim(f"({', '.join(map(str, plan.types()))}) -> ()"),
            "pto.simt_entry": True,
        }
        builder.op("func.func", attributes=attributes, regions=[body])
    return name


def launch(callee: Function, *, threads: int | Sequence[int], args: Sequence[object] = ()) -> None:
    """Runs a function on the vector pipe. With auto_mutex, it holds the mutexes of its tiles."""
    builder = registers.require_vector_unit("SIMT functions")
    if not isinstance(callee, Function) or callee.max_threads is None:
        raise CompileError("expected a function marked @pl.simt.function(max_threads=...)")
    if builder.in_threads or builder.vector_scope:
        raise CompileError("threads cannot be launched from a SIMT function or a vector function")
    extents = [scalars.constant(n, "threads") for n in scalars.integers(threads, "threads")]
    if not 1 <= len(extents) <= 3 or min(extents) < 1 or math.prod(extents) > callee.max_threads:
        raise CompileError(
            f"threads must be one to three positive extents with a product of at most "
            f"{callee.max_threads}, not {extents}"
        )
    # The threads cannot see the kernel's own variables, so a tile's valid extents go by value.
    given = tuple(each.viewed() if isinstance(each, Tile) else each for each in args)
    plan = merge.Same(given).exported()
    sizes = [builder.constant(extent, ir.I32) for extent in (*extents, 1, 1)[:3]]
    operands, symbol = [*sizes, *plan.flatten(given)], ir.Verbatim(f"@{_define(callee, plan)}")
    with holding(PipeType.V, [tile.mutexes for tile in registers.tiles_in(given)]):
        builder.op("pto.simt_launch", operands, attributes={"callee": symbol})
