"""Issues one instruction of the pto dialect, whose row in the compiler has its rules."""

from collections.abc import Sequence

from pypto._core import ir
from pypto._core.errors import CompileError
from pypto._reader import real, scalar

from . import scalars
from .enums import DataType, MemorySpace, PipeType
from .graph import Core, current
from .mutexes import holding
from .tiles import Tile, TileGroup, as_tile

_CORES = {
    PipeType.V: Core.VECTOR,
    PipeType.M: Core.CUBE,
    PipeType.MTE1: Core.CUBE,
    PipeType.FIX: Core.CUBE,
}


def _operand(value: object) -> ir.Value:
    if isinstance(value, ir.Value):
        return value
    if scalars.is_real(value):
        return scalars.to_f32(value)
    if scalars.is_number(value):
        return scalars.to_value(value, DataType.INT64)
    return as_tile(value).value()


def issue(
    mnemonic: str,
    operands: Sequence[object],
    pipe: PipeType = PipeType.V,
    unguarded: Tile | None = None,
    **attributes: ir.Attribute,
) -> None:
    """The operands are in the row's order, and those that are None are left out.

    The mutexes of `unguarded` are not taken: something else orders its uses.
    """
    builder = current()
    given = [operand for operand in operands if operand is not None]
    tiles = [as_tile(operand) for operand in given if isinstance(operand, Tile | TileGroup)]
    in_vec = any(tile.space is MemorySpace.Vec for tile in tiles)
    core = _CORES.get(pipe, Core.VECTOR if in_vec else Core.CUBE)
    if core is not builder.core:
        raise CompileError(f"this belongs inside `with pl.section_{core.value}()`")
    for number in filter(scalars.is_number, given) if pipe is PipeType.V and tiles else ():
        dtype = tiles[mnemonic.startswith("tsel") and len(tiles) > 1].dtype
        is_mask = mnemonic in ("tands", "tors", "txors") and isinstance(number, int) and number > 0
        element = f"ui{dtype.bits}" if is_mask else dtype.element
        real.require_fits(number, element, str(dtype))
    for tile in tiles:
        tile.note_use(pipe)
    values = [*map(_operand, given)]
    # The cores of a block have their own mutexes, and cross-core flags guard what they share.
    own = [tile for tile in tiles if (tile.space is MemorySpace.Vec) == (core is Core.VECTOR)]
    with holding(pipe, [tile.mutexes for tile in own if tile is not unguarded]):
        builder.op(f"pto.{mnemonic}", values, attributes=attributes)


def indices(*numbers: object) -> list[ir.Value]:
    return [scalar.to_index(scalars.integer(number, "an offset")) for number in numbers]


def i32(number: object, what: str) -> ir.Verbatim:
    return ir.Verbatim(f"{scalars.constant(number, what)} : i32")
