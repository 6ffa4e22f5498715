"""The state of one reading of a kernel, for one kind of core."""

import collections
import contextlib
import enum
import itertools
import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pypto._core import ir
from pypto._core.errors import Location
from pypto._core.machine import CHIPS
from pypto._reader import graph, scalar

if TYPE_CHECKING:
    from .enums import PipeType
    from .evaluator import Evaluator
    from .pipeline import PipelineConfig, Stages
    from .registers import Scope
    from .tiles import Link


class Core(enum.Enum):
    CUBE = "cube"
    VECTOR = "vector"


@dataclass
class Needs:
    """What a reading must declare first, and finds out only as it goes. It is then repeated."""

    records: collections.Counter[Hashable] = field(default_factory=collections.Counter)
    changing: set[Hashable] = field(default_factory=set)  # layouts that replace constants

    def covers(self, other: "Needs") -> bool:
        return other.records <= self.records and other.changing <= self.changing

    def __or__(self, other: "Needs") -> "Needs":
        return Needs(self.records | other.records, self.changing | other.changing)


class Graph(graph.Graph):
    verifies_late = True

    def __init__(self, location: Location, target: str, auto_mutex: bool) -> None:
        super().__init__(location)
        self.target = target
        self.has_mutexes = CHIPS[target].has_mutexes  # or else the compiler inserts flags
        self.takes_mutexes = auto_mutex and self.has_mutexes
        self.sections: set[Core] = set()  # that the kernel has
        self.any_pointer: ir.Value | None = None
        self.core = Core.VECTOR
        self.evaluator: Evaluator
        self.vector_scope: Scope | None = None
        self.in_threads = False  # while a SIMT function is read
        self.function_numbers = itertools.count()
        self.pipeline: PipelineConfig | None = None
        self.stages: Stages | None = None  # inside a loop of such a kernel
        self.shared_uses: dict[Link, set[PipeType]] | None = None  # while a stage is rehearsed
        self.declared, self.needed = Needs(), Needs()
        self.columns: dict[Hashable, ir.Value] = {}  # the array of each field of a record
        self._module.set_attribute("pto.target_arch", ir.quoted(target))
        self._module.set_attribute("pto.given_addresses", "unit")
        if auto_mutex and not self.has_mutexes:
            self._module.set_attribute("pto.insert_sync", "unit")

    def open_blocks(self) -> list[ir.Block]:
        return [*self._blocks]

    @contextlib.contextmanager
    def in_module(self) -> Iterator[None]:
        """For building another function, which sees none of this one's values."""
        blocks, regions = self._blocks, self.regions
        self._blocks, self.regions = blocks[:1], []
        for block in blocks[1:]:
            block.visible = False
        try:
            yield
        finally:
            self._blocks, self.regions = blocks, regions
            for block in blocks:
                block.visible = True

    @property
    def destination(self) -> object:
        """What the variable holds that the call being read is assigned to; a tuple for several."""
        return self.evaluator.destination

    def call(
        self, function: Callable[..., object], args: Sequence[object], kwargs: Mapping[str, object]
    ) -> object:
        return self.evaluator.call(function, [*args], {**kwargs})

    def replace(self, old: object, new: object) -> None:
        """Changes an object in place, as far as the variables that hold it can tell."""
        for scope in self.evaluator.scopes:
            scope.variables.update({name: new for name, v in scope.variables.items() if v is old})

    def when(self, condition: object, body: Callable[..., None]) -> None:
        self.evaluator.choose(scalar.settled(condition), body, lambda: None)

    def repeat(self, times: int, body: Callable[[scalar.SymbolicScalar], None]) -> None:
        """A run-time loop that changes no variable."""
        with self.new_block() as block:
            with self.inside(block):
                body(scalar.from_value(self.argument(ir.INDEX, "step"), natural=True))
                self.op("scf.yield", terminator=True)
            self.op("scf.for", [*map(scalar.to_index, (0, times, 1))], regions=[block])

    def guard_divisor(self, divisor: scalar.SymbolicScalar) -> None:
        scalar.require(divisor != 0, "division by zero")

    def placeholder(self, type: ir.Type) -> ir.Value:
        if self.any_pointer is not None and type.element.startswith("!pto.ptr"):
            return self.value("pto.castptr", [self.any_pointer], type)
        if type.element.startswith(("!pto.vreg", "!pto.mask", "!pto.align")):
            return self.evaluator.any_register(type)
        return super().placeholder(type)

    def print(self, format: str, value: ir.Value | None = None) -> None:
        """`format` is printf's, with a conversion if there is a value."""
        self.op("pto.print", [value or self.constant(0, ir.I64)], attributes={"format": format})

    def require(self, condition: ir.Value, message: str, values: Sequence[ir.Value] = ()) -> None:
        place = f"{self.location}: ".replace("%", "%%")
        first, *pieces = re.sub(r"\s", " ", message).replace("%", "%%").split("{}")
        with self.new_block() as holds, self.new_block() as fails:
            with self.inside(holds):
                self.op("scf.yield", terminator=True)
            with self.inside(fails):
                self.print("\n")  # the runtime reports the last line
                self.print(place + first)
                for value, piece in zip(values, pieces, strict=True):
                    self.print("%ld" + piece, value)
                self.print("\n")
                self.op("pto.trap")
                self.op("scf.yield", terminator=True)
            self.op("scf.if", [condition], regions=[holds, fails])


def current() -> Graph:
    return graph.current_as(Graph, "this works only inside a kernel of pypto_pro.language.jit")
