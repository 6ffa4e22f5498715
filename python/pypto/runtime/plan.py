"""What one call of a host function asks of its ranks. It holds no tensor, so calls can share it."""

import enum
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

from .._core.dtypes import DataType, bytes_of
from .._core.errors import Location

CONTEXT_WORDS = 132  # of 64 bits, in a PtoCommContext
RANK_WORD, WINDOW_WORDS = 2, 4  # rankId with rankNum above it; windowsIn[0]

# As ptoc/ranks.h and ptoc/comm.h number them.
Kind = enum.IntEnum("Kind", "allreduce reduce_scatter broadcast allgather all_to_all", start=0)
ReduceOp = enum.IntEnum("ReduceOp", "Sum Max Min Prod", start=0)


@dataclass(frozen=True, eq=False)
class Root:
    """Memory that a host function names: an argument, a tensor that it makes, or a window's."""

    name: str
    size: int  # in bytes
    argument: int | None = None
    window_offset: int | None = None


@dataclass(frozen=True)
class Part:
    """A dense tensor in a root."""

    root: Root
    offset: int  # in bytes
    shape: tuple[int, ...]
    data_type: DataType

    @classmethod
    def of_argument(
        cls, name: str, index: int, data_type: DataType, shape: tuple[int, ...]
    ) -> Self:
        return cls(Root(name, math.prod(shape) * bytes_of(data_type), index), 0, shape, data_type)

    @property
    def size(self) -> int:
        return math.prod(self.shape) * bytes_of(self.data_type)


class Context(NamedTuple):
    """Stands for the PtoCommContext of the ranks that share a window buffer."""

    ranks: tuple[int, ...]


class Launch(NamedTuple):
    rank: int
    directory: Path
    operands: tuple[Part | Context | int | float, ...]
    written: tuple[bool, ...]
    site: Location


class Collective(NamedTuple):
    kind: Kind
    source: Part
    target: Part
    length: int  # the elements of one rank's part
    reduction: ReduceOp = ReduceOp.Sum
    root: int = 0


class Callback(NamedTuple):
    """A Python function that the host runs, once all before it has ended."""

    function: Any  # of pypto.language
    operands: tuple[Part | int | float, ...]


class Barrier(NamedTuple):
    """No launch after it starts until all before it have ended."""


Step: TypeAlias = Launch | Collective | Callback | Barrier


@dataclass(eq=False)
class Plan:
    steps: list[Step] = field(default_factory=list)
    buffers: list[Root] = field(default_factory=list)  # those in the window, in their order
    created: list[tuple[Part, float]] = field(default_factory=list)  # with their first values
    window_size: int = 0

    def describe_windows(self) -> str:
        return ", ".join(f"'{root.name}' of {root.size} bytes" for root in self.buffers)
