"""y = alpha * x1 + x2, perhaps clamped at 0, on vectors of any length."""

from dataclasses import dataclass

import pypto_pro.language as pl
from pypto_pro.runtime.tilingkey import TilingKeyField


@dataclass
class ScaledAddTiling:
    length: int
    alpha: float
    share: int  # how many elements each block computes


class ScaledAddKey:
    Relu = TilingKeyField(bits=1, values=[0, 1])
    Width = TilingKeyField(bits=2, values=[64, 2048])


@pl.jit(tiling_key=ScaledAddKey)
def scaled_add(
    x1: pl.Ptr[pl.DT_FP32],
    x2: pl.Ptr[pl.DT_FP32],
    y: pl.Ptr[pl.DT_FP32],
    workspace: pl.Ptr[pl.DT_UINT8],
    tiling: ScaledAddTiling,
):
    # The key's fields need no declaration.
    width, relu = Width, Relu  # type: ignore[name-defined]  # noqa: F821
    first, second, result = [pl.make_tensor(each, [tiling.length]) for each in (x1, x2, y)]
    line = pl.TileType(shape=[1, width], dtype=pl.DT_FP32)
    terms = pl.make_tile_group(type=line, addrs=0, mutex_ids=[0, 1])
    sums = pl.make_tile_group(type=line, addrs=2 * line.bytes, mutex_ids=[2, 3])

    with pl.section_vector():
        start = pl.get_block_idx() * tiling.share
        stop = pl.min(start + tiling.share, tiling.length)
        for at in pl.range(start, stop, width):
            term, total = terms.next(), sums.next()
            for tile in (term, total):
                pl.set_validshape(tile, [1, pl.min(width, stop - at)])
            pl.load(term, first, [at])
            pl.load(total, second, [at])
            pl.axpy(total, term, tiling.alpha)
            if relu:
                pl.relu(total, total)
            pl.store(result, total, [at])
