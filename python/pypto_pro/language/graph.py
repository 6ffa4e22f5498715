"""The state of one reading of a kernel, for one kind of core."""

import collections
import enum
import re
import sys
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pypto._core import ir
from pypto._core.errors import Location, UnsupportedError
from pypto._core.machine import CHIPS
from pypto._reader import graph, scalar

if TYPE_CHECKING:
    from .registers import RegisterFile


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
        self.registers: RegisterFile  # the evaluator's
        self._vec_end, self._vec_limit = 0, sys.maxsize
        self.declared, self.needed = Needs(), Needs()
        self.columns: dict[Hashable, ir.Value] = {}  # the array of each field of a record
        self._module.set_attribute("pto.target_arch", ir.quoted(target))
        self._module.set_attribute("pto.given_addresses", "unit")
        if auto_mutex and not self.has_mutexes:
            self._module.set_attribute("pto.insert_sync", "unit")

    def share_vec(self, tiles_end: int = 0, registers_start: int = sys.maxsize) -> None:
        """Keeps the user's tiles in the vector space below the registers."""
        self._vec_end = max(self._vec_end, tiles_end)
        self._vec_limit = min(self._vec_limit, registers_start)
        if self._vec_end > self._vec_limit:
            raise UnsupportedError(
                f"a kernel that uses pl.Vf must keep its Vec tiles below {self._vec_limit}, "
                f"but they end at {self._vec_end}"
            )

    def guard_divisor(self, divisor: scalar.SymbolicScalar) -> None:
        scalar.require(divisor != 0, "division by zero")

    def placeholder(self, type: ir.Type) -> ir.Value:
        if self.any_pointer is not None and type.element.startswith("!pto.ptr"):
            return self.value("pto.castptr", [self.any_pointer], type)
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
