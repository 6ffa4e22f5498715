"""Tile shapes: scoped settings that each later operation reads."""

from collections.abc import Sequence

from .._core import options
from .._core.errors import refuse_keywords


def set_vec_tile_shapes(*shapes: int) -> None:
    """Sets the tile size, on each axis, of the vector operations that follow."""
    options.set_options(vec_tile_shapes=shapes)


def get_vec_tile_shapes() -> list[int]:
    """Empty when the choice is left to the compiler."""
    return list(options.current().vec_tile_shapes or ())


def set_cube_tile_shapes(
    m: Sequence[int], k: Sequence[int], n: Sequence[int], enable_split_k: bool = False
) -> None:
    """Sets the [L0, L1] tile sizes of the matrix products that follow."""
    refuse_keywords("set_cube_tile_shapes", enable_split_k=enable_split_k)
    options.set_options(cube_tile_shapes=(m, k, n))


def get_cube_tile_shapes() -> tuple[list[int], list[int], list[int], bool]:
    """Gives m, k, n and enable_split_k. The lists are empty when the compiler chooses."""
    sizes = list(options.current().cube_tile_shapes or ())
    return sizes[0:2], sizes[2:4], sizes[4:6], False
