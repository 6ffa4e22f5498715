"""The state of one reading of a program in the tile language."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from .._core import ir
from .._core.errors import CompileError, Location
from .._core.objects import Opaque
from .._reader import graph, merge, regions, scalar
from .._reader.scalar import Int, SymbolicScalar
from .._reader.scopes import Scope
from .types import SplitMode

# The ops whose valid extents are their first operand's, and those that derive them from that.
FOLLOWING = {
    "add", "sub", "mul", "div", "maximum", "minimum", "fmod", "bitwise_and", "bitwise_or",
    "bitwise_xor", "shift_left", "shift_right", "neg", "abs", "exp", "log", "sqrt", "rsqrt", "sin",
    "cos", "cast", "matmul", "place", "set", "load_into",
}  # fmt: skip
_DERIVING = {"sum", "prod", "amax", "amin", "transpose"}


class PartialCodegenError(CompileError):
    """The program does not produce an output that it declares."""


@dataclass(frozen=True, eq=False)
class Held(Opaque):
    """A run-time object that is one value of the IR."""

    value: ir.Value


@dataclass
class _Same(merge.Plan):
    """Held objects of one class and type."""

    kind: type[Held]
    type: ir.Type

    def widen(self, value: Any) -> merge.Plan:
        fits = type(value) is self.kind and value.value.type == self.type
        return self if fits else merge.conflict(f"a {self.kind.__name__} of {self.type}", value)

    def types(self) -> list[ir.Type]:
        return [self.type]

    def flatten(self, value: Any) -> list[ir.Value]:
        return [value.value]

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        return self.kind(next(values))


def carry_as_value(kind: type[Held]) -> None:
    merge.register(kind, lambda held: _Same(kind, held.value.type))


@dataclass(eq=False)
class Launch:
    """The task whose body is being read."""

    block: SymbolicScalar
    blocks: SymbolicScalar
    lane: SymbolicScalar
    depth: int  # of the host's run-time loops and branches around it
    untracked: list[ir.Value]  # buffers that do not order it
    outside: ir.Block  # where it is submitted
    submitted: Int  # how many blocks, as the host knows it
    split: Any = None  # the SplitMode, while both vector cores take part
    split_depth: int = 0  # of run-time loops and branches, where that began
    by_lane: set[ir.Value] = field(default_factory=set)  # what may differ between the two
    halves: list[tuple[Int, Int]] = field(default_factory=list)  # extents, of a half and its whole
    group: Any = None  # the fifos.Group whose functions are being read
    uses: dict[ir.Value, set[bool]] = field(default_factory=dict)  # whether each buffer is written
    tagged: set[ir.Value] = field(default_factory=set)  # the buffers in its `dumps=`
    uses_lane: bool = False
    together: bool = False
    effects: int = 0  # how many things it performs
    # For a kernel in C++: gives the task's reads, writes and scalars, and its attributes.
    external: Callable[[], tuple[list[list[ir.Value]], dict[str, ir.Attribute]]] | None = None


class Graph(graph.Graph):
    def __init__(self, location: Location, target: str) -> None:
        super().__init__(location)
        self.target = target
        self.scopes: list[Scope] = []  # the evaluator's
        self.launch: Launch | None = None
        self.manual = False  # within pl.manual_scope
        self.sizes: dict[str, Int] = {}  # what each pl.dynamic name stands for
        self.extents: dict[ir.Value, tuple[Int, Int]] = {}  # of each tile, as the IR has them
        self.batches: dict[ir.Value, Any] = {}  # each tile's batches.Batch, if it has one
        self.turned_scales: set[ir.Value] = set()  # the tiles that scaled.py has transposed
        self.stores: dict[ir.Value, int] = {}  # how many there have been, to each buffer
        # Buffers that a loop or a branch reads in place of a tile that was loaded before it began.
        self.borrowed: dict[ir.Value, regions.Region] = {}
        self.created: dict[ir.Value, int] = {}  # buffers without contents, with their depth
        self.untracked: list[ir.Value] = []  # buffers that never order tasks
        self.dump_level = 0  # enable_dump_args: 1 for the buffers that are tagged, 2 for all
        self.tagged: set[ir.Value] = set()
        self.parameters: set[ir.Value] = set()  # the buffers that the caller sees
        self.windows: set[ir.Value] = set()  # the buffers that other ranks reach
        self.comm_context: tuple[Any, int] | None = None  # its words, and the number of ranks
        self.externals: dict[object, tuple[str, str, str]] = {}  # C++ kernels: name, core and text
        self.passes_buffers = False  # a loop or a branch does, so `stores` may miss some
        self.constant_plan: Callable[[object, object], merge.Plan | None] = lambda a, b: None

    def keep_unfused(self) -> None:
        """So that on `cpu` too, each operation is an instruction that a debugger sees."""
        self._module.set_attribute("ptoc.unfused", "unit")

    def plan_constants(self, one: object, other: object) -> merge.Plan | None:
        return self.constant_plan(one, other)

    def outlives(self, value: Any) -> bool:
        return hasattr(type(value), "is_visible") and bool(value.is_visible())

    def placeholder(self, type: ir.Type) -> ir.Value:
        if type.element.startswith("!"):
            return self.make("empty", [], type, (0, 0))
        if type.kind:
            raise CompileError("a jump cannot pass a tensor's choice among several buffers")
        return self.constant(0, type)

    def in_core(self, what: str) -> Launch:
        if self.launch is None:
            raise CompileError(
                f"{what} computes on a core, so it belongs inside `with pl.at(level="
                "pl.Level.CORE_GROUP)`, a pl.spmd body or an in-core function"
            )
        return self.launch

    def on_host(self, what: str) -> None:
        if self.launch is not None:
            raise CompileError(f"{what} belongs to the orchestration, outside any in-core scope")

    @contextlib.contextmanager
    def on_the_host(self) -> Iterator[None]:
        """From within a task: what is built here comes before it."""
        launch, inner = self.in_core("this"), self._blocks
        self.launch, self._blocks = None, inner[: inner.index(launch.outside) + 1]
        try:
            yield
        finally:
            self.launch, self._blocks = launch, inner

    def make(
        self,
        name: str,
        inputs: Sequence[ir.Value],
        type: ir.Type,
        valid: tuple[Int, Int],
        **attributes: ir.Attribute,
    ) -> ir.Value:
        """A tile with those valid extents, from an op of pto_tile."""
        if name not in FOLLOWING and name not in _DERIVING:
            at = 1 if name in ("load", "extract", "insert") else len(inputs)
            inputs = [*inputs[:at], *map(scalar.to_index, valid), *inputs[at:]]
        tile = self.value(f"pto_tile.{name}", inputs, type, **attributes)
        self.extents[tile] = valid
        return tile

    def perform(self, name: str, inputs: Sequence[ir.Value], **attributes: ir.Attribute) -> None:
        if self.launch:
            self.launch.effects += 1
        self.op(f"pto_tile.{name}", inputs, [], attributes)

    def is_per_lane(self, operands: Sequence[ir.Value], writes: bool) -> bool:
        """Where the cores share tiles by halves, a write that is the same on both is done once."""
        launch = self.launch
        if launch is None or launch.split is None:
            return False
        in_branch = launch.uses_lane and len(self.regions) > launch.split_depth
        differs = launch.split is SplitMode.NONE or in_branch
        return not writes or differs or not launch.by_lane.isdisjoint(operands)

    def rebind(self, old: object, new: object) -> None:
        """Makes a change in place visible: every variable that held `old` holds `new`."""
        for scope in self.scopes:
            for name, value in scope.variables.items():
                if value is old:
                    scope.variables[name] = new

    def held(self) -> Iterator[object]:
        """What the variables hold."""
        return (value for scope in self.scopes for value in [*scope.variables.values()])

    def op(self, op_name: str, operands: Sequence[ir.Value] = (), *args: Any, **kwargs: Any) -> Any:
        results = super().op(op_name, operands, *args, **kwargs)
        if self.launch and not self.launch.by_lane.isdisjoint(operands):
            self.launch.by_lane.update(results)
            self.launch.uses_lane = True
        elif self.launch and self.launch.uses_lane and kwargs.get("regions"):
            self.launch.by_lane.update(results)
        return results


def is_visible(number: Int) -> bool:
    """Whether it was computed around this point, and not in a region that has ended."""
    return not scalar.is_unknown(number) or scalar.wrap(number)._value.block.visible  # type: ignore[union-attr]


def current() -> Graph:
    return graph.current_as(Graph, "pypto.language's operations work only inside its functions")
