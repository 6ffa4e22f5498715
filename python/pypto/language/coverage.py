"""Follows what happens where tiles of unequal valid extents meet.

A result is valid where its first operand is. If another is shorter, the rest is computed from
nothing; if another is longer, its rest is dropped. Neither matters until a store to a parameter, a
reduction or a product takes those elements in, and that stops the run.
"""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from .._reader import scalar
from .._reader.scalar import Int

if TYPE_CHECKING:
    from .data import Data

Plane: TypeAlias = tuple[Int, Int]  # rows and columns
_AXES = ("rows", "columns")


class Coverage(NamedTuple):
    defined: Plane  # what was computed from valid elements
    data: Plane  # how far the operands had data; a filler, such as zeros, has none
    is_all_defined: bool = False  # that is valid, as is known while compiling


def _meet(operands: Sequence["Data"], result: "Data", axis: int) -> tuple[Int, Int]:
    own, defined, data = result.extents()[axis], [], []
    for operand in operands:
        has, reaches = (plane[axis] for plane in operand.covered()[:2])
        if operand.plane()[axis] == result.plane()[axis]:
            defined.append(has)
            data.append(reaches)
        elif operand.plane()[axis] == 1 and not scalar.provably_equal(has, 1):
            defined.append(own * scalar.minimum(has, 1))
    return _extreme(scalar.minimum, [own, *defined]), _extreme(scalar.maximum, [0, *data])


def _extreme(pick: object, numbers: Sequence[Int]) -> Int:
    distinct: list[Int] = []
    for number in numbers:
        if not any(scalar.provably_equal(number, known) for known in distinct):
            distinct.append(number)
    if pick is scalar.maximum and len(distinct) > 1:
        del distinct[0]  # no extent is below it
    return functools.reduce(pick, distinct)  # type: ignore[call-overload, no-any-return]


def _planes(rows: tuple[Int, Int], cols: tuple[Int, Int]) -> Coverage:
    return Coverage((rows[0], cols[0]), (rows[1], cols[1]))


def require_defined(source: "Data", axis: int, extent: Int) -> None:
    message = (
        f"this would use {{}} {_AXES[axis]}, of which only {{}} were computed from valid elements; "
        "give the operands one valid shape, or pad the shorter one with fillpad"
    )
    defined = source.covered().defined[axis]
    if source.coverage is not None:
        scalar.require(_at_most(extent, defined), message, extent, defined)


def require_kept(source: "Data", axis: int, extent: Int, room: "Int | None" = None) -> None:
    """That no data lies beyond `extent`, but for what would not fit in `room` anyway."""
    data = source.covered().data[axis]
    if not source.limited and not scalar.provably_equal(data, extent):
        data = data if room is None else scalar.minimum(data, room)
        message = f"this would lose data: of {{}} valid {_AXES[axis]}, only {{}} remain"
        scalar.require(_at_most(data, extent), message, data, extent)


def _at_most(a: Int, b: Int) -> Int:
    return scalar.wrap(a) <= b


def _consume(source: "Data", axis: int) -> None:
    require_defined(source, axis, source.extents()[axis])
    require_kept(source, axis, source.extents()[axis])


def _along(source: "Data", axis: int) -> tuple[Int, Int]:
    covered = source.covered()
    return covered.defined[axis], covered.data[axis]


def _unless_empty(along: tuple[Int, Int], depth: Int) -> tuple[Int, Int]:
    """The instructions give nothing in particular for a reduction over no elements."""
    return scalar.select(scalar.wrap(depth) > 0, along[0], 0), along[1]


def _of_reduction(source: "Data", axis: int) -> Coverage:
    _consume(source, axis)
    kept = _unless_empty(_along(source, 1 - axis), source.extents()[axis])
    return _planes(kept, (1, 1)) if axis else _planes((1, 1), kept)


def _of_matmul(lhs: "Data", rhs: "Data", adds: bool) -> Coverage:
    depth = lhs.extents()[1]
    _consume(lhs, 1)
    if not lhs.limited:
        require_kept(rhs, 0, depth)
    if not rhs.limited:  # else the program has seen to it that the rest counts for nothing
        defined = rhs.covered().defined[0]
        message = "the left operand has {} valid columns, but the right one only {} valid rows"
        scalar.require(_at_most(depth, defined), message, depth, defined)
    rows = _along(lhs, 0)
    return _planes(rows if adds else _unless_empty(rows, depth), _along(rhs, 1))


def _of_part(source: "Data", corner: Sequence[Int], result: "Data") -> Coverage:
    rows, cols = (
        [scalar.minimum(scalar.maximum(end - at, 0), size) for end in _along(source, axis)]
        for axis, (at, size) in enumerate(zip(corner, result.plane(), strict=True))
    )
    return _planes((rows[0], rows[1]), (cols[0], cols[1]))


_REDUCTIONS = re.compile("sum|prod|amax|amin|tcolsum|t(row|col)arg(max|min)")
_ELEMENTWISE = re.compile(
    r"cast|place|set_valid|full|broadcast|add|sub|mul|t?div|fmod|(max|min)imum|bitwise_\w+|shift_\w+"
    r"|exp|t?log|t?r?sqrt|sin|cos|neg|abs|t(rems?|recip|[lp]?relu|not|sels?)"
)


def follows(what: str) -> bool:
    named = what in ("matmul", "transpose", "extract")
    return named or bool(_REDUCTIONS.fullmatch(what) or _ELEMENTWISE.fullmatch(what))


def of(
    what: str,
    inputs: Sequence[object],
    tiles: Sequence["Data"],
    result: "Data",
    attributes: Mapping[str, object],
) -> Coverage | None:
    """Of the result of an operation. None means that it is just as its valid extents say."""
    if _REDUCTIONS.fullmatch(what):
        found = _of_reduction(tiles[0], int(bool(attributes.get("axis")) or "row" in what))
    elif what == "matmul":
        found = _of_matmul(tiles[-2], tiles[-1], adds=len(tiles) > 2)
    elif what == "transpose":
        found = _planes(_along(tiles[0], 1), _along(tiles[0], 0))
    elif what == "extract":
        if tiles[0].coverage is None:
            return None
        found = _of_part(tiles[0], inputs[1:], result)  # type: ignore[arg-type]
    elif _ELEMENTWISE.fullmatch(what) and (tiles or what == "full"):
        operands = tiles[what.startswith("tsel") :]  # a mask has columns of its own
        found = _planes(_meet(operands, result, 0), _meet(operands, result, 1))
        if what == "set_valid":  # what a tile held before it was narrowed is still there
            found = found._replace(defined=tiles[0].covered().defined)
    else:
        return None
    defined, data = (all(map(scalar.provably_equal, x, result.extents())) for x in found[:2])
    return None if defined and data else found._replace(is_all_defined=defined)
