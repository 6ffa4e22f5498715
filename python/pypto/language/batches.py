"""Tiles of several matrices. On the chip those lie one below another."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from .._reader import regions, scalar
from .._reader.scalar import Int
from . import data, graph, numbers
from .data import Data, Sizes


class Batch(NamedTuple):
    """How to make each matrix of a tile anew. Whatever takes them singly needs no room for all."""

    shape: Sizes
    make: Callable[[Sizes], Data]


def places(shape: Sizes) -> Iterator[Sizes]:
    return itertools.product(*(range(int(size)) for size in shape[:-2]))


def _row(shape: Sizes, place: Sizes) -> Int:
    pitches = data.dense_strides(shape[:-1])
    return scalar.simplify(sum(at * pitch for at, pitch in zip(place, pitches, strict=False)))


def own_place(shape: Sizes, place: Sizes) -> Sizes:
    """Axes of size 1, and those that it lacks, repeat."""
    leading = shape[:-2]
    given = place[len(place) - len(leading) :]
    return tuple(0 if data.is_one(size) else at for size, at in zip(leading, given, strict=True))


def holds(tile: Data, place: Sizes) -> Int:
    """1 if that matrix is valid, and otherwise 0."""
    ends = zip(place, tile.valid, strict=False)
    return numbers.product(numbers.clamp(extent - at, 1) for at, extent in ends)


def matrix_of(tile: Data, place: Sizes) -> Data:
    shape, valid = ((1, *items)[-2:] for items in (tile.shape, tile.valid))
    place = own_place(tile.shape, place)
    valid = (scalar.simplify(valid[0] * holds(tile, place)), valid[1])
    inputs = [tile, _row(tile.shape, place), 0]
    return data.apply("extract", inputs, tile, shape=shape, valid=valid)


def _blank(like: Data) -> Data:
    if like.may_have_gaps():
        return data.apply("full", [numbers.to_scalar(0, like.dtype)], like)
    return data.apply("empty", [], like)


def stacked(like: Data, make: Callable[[Sizes], Data]) -> Data:
    """A tile whose valid matrices are made in run-time loops."""
    cell = [_blank(like)]

    def within(place: Sizes) -> None:
        if len(place) < len(like.shape) - 2:
            bounds = (0, like.valid[len(place)], 1)
            regions.loop([cell], bounds, (None, None), lambda at: within((*place, at)))  # type: ignore[list-item]
        else:
            cell[0] = data.apply("insert", [cell[0], make(place), _row(like.shape, place), 0], like)

    within(())
    return replace(cell[0], coverage=None)


def joined(like: Data, make: Callable[[Sizes], Data]) -> Data:
    """Likewise, but compiled for each matrix, and remembered as a Batch."""
    result = _blank(like)
    for place in places(like.shape):
        result = data.apply("insert", [result, make(place), _row(like.shape, place), 0], like)
    assert result.tile
    graph.current().batches[result.tile] = Batch(like.shape, make)
    return result


def batch_of(tile: Data) -> Batch | None:
    builder = graph.current()
    batch: Batch | None = builder.batches.get(tile.tile) if tile.tile else None
    return batch if batch and data.same(batch.shape, tile.shape) else None
