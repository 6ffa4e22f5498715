"""Sections, loops, and which core this is."""

from dataclasses import dataclass

from pypto._core import ir
from pypto._core.errors import CompileError
from pypto._core.objects import Opaque
from pypto._reader import scalar

from . import scalars
from .enums import DataType
from .graph import Core, current
from .scalars import Int


@dataclass(frozen=True)
class Section(Opaque):
    core: Core


def section_vector() -> Section:
    """The body of `with section_vector():` runs on the vector cores alone."""
    return Section(Core.VECTOR)


def section_cube() -> Section:
    """The body of `with section_cube():` runs on the cube core alone."""
    return Section(Core.CUBE)


@dataclass(frozen=True, eq=False)
class Range(Opaque):
    start: Int
    stop: Int
    step: Int

    def holds(self, item: Int) -> Int:
        """`item in self`."""
        index, step = scalar.wrap(item, "'in pl.range'"), scalar.wrap(self.step)
        upwards = (step > 0) & (index >= self.start) & (index < self.stop)
        downwards = (step < 0) & (index <= self.start) & (index > self.stop)
        return (upwards | downwards) & ((index - self.start) % step == 0)


def range(start: Int, stop: Int | None = None, step: Int = 1) -> Range:
    """The indices of a run-time `for` loop."""
    bounds = scalars.integers([0, start, step] if stop is None else [start, stop, step], "pl.range")
    scalar.require(bounds[2] != 0, "the step of pl.range is 0")
    return Range(*bounds)


def constexpr(value: object) -> object:
    """The value, which must be known when the kernel is compiled."""
    if scalars.is_run_time(value):
        raise CompileError("this is known only at run time")
    return value


def _query(name: str) -> Int:
    builder = current()
    number = builder.value(f"pto.get_{name}", [], ir.I64)
    return scalar.from_value(builder.value("arith.index_cast", [number], ir.INDEX), natural=True)


def get_block_num() -> Int:
    """How many blocks were launched."""
    return _query("block_num")


def get_subblock_idx() -> Int:
    """Which vector core of its block this is."""
    return 0 if current().core is Core.CUBE else _query("subblock_idx")


def get_subblock_num() -> Int:
    """How many cores of this kind a block has: 2 vector cores if it also has a cube core."""
    return 1 if current().core is Core.CUBE else _query("subblock_num")


def get_block_idx() -> Int:
    """The number of this core, among those of its kind in all blocks."""
    return _query("block_idx") * get_subblock_num() + get_subblock_idx()


def set_vec_mask(mask_high: Int, mask_low: Int) -> None:
    """Sets the vector mask. Every operation on tiles sets its own, so none is affected."""
    words = [scalars.integer(word, "a mask") for word in (mask_high, mask_low)]
    current().op("pto.set_vector_mask", [scalars.to_value(word, DataType.INT64) for word in words])


def reset_mask() -> None:
    """Enables every lane of the vector mask."""
    set_vec_mask(-1, -1)


def set_mask_count() -> None:
    """Makes the vector mask a count of elements."""
    current().op("pto.set_mask_count")


def set_mask_norm() -> None:
    """Makes the vector mask one bit for each lane."""
    current().op("pto.set_mask_norm")
