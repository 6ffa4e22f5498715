"""Counting, sorting, gathering and scattering."""

from dataclasses import replace
from typing import Any

from .._core import ir
from .._core.dtypes import DataType, bytes_of
from .._core.errors import CompileError, UnsupportedError, refuse_keywords
from .._reader import scalar
from . import arithmetic, data, graph, memory, shaping
from .data import Data, Sizes
from .types import MaskPattern

_PITCHES = {MaskPattern.P0101: 2, MaskPattern.P1010: 2, MaskPattern.P1111: 1}  # the others have 4


def _with(**attributes: ir.Attribute) -> dict[str, Any]:
    return {"options": attributes}


def _with_cols(items: Sizes, cols: Any) -> Sizes:
    return (*items[:-1], scalar.simplify(cols))


def arange(
    start: Any, shape: Any, dtype: DataType = DataType.DT_INT32, descending: bool = False
) -> Data:
    """One row that counts from `start`."""
    sizes = data.sizes(shape, "arange")
    if data.plane(sizes)[0] != 1:
        raise CompileError(f"arange fills one row, not {list(sizes)}")
    attributes = _with(descending=ir.Verbatim("true") if descending else None)
    return data.apply("tci", [start], Data(dtype, sizes, sizes), **attributes)


def arange_tile(*args: Any, **kwargs: Any) -> Data:
    return replace(arange(*args, **kwargs), tile_level=True)


def tri(
    diagonal: Any,
    shape: Any,
    valid_shape: Any = None,
    dtype: DataType = DataType.DT_INT32,
    upper: bool = False,
) -> Data:
    sizes, valid = data.sizes(shape, "tri", 2), data.sizes(valid_shape or shape, "tri", 2)
    side = _with(upperOrLower=ir.Verbatim(f"{int(upper)} : i32"))
    return data.apply("ttri", [diagonal], Data(dtype, sizes, valid, tile_level=True), **side)


def sort32(src: Data, idx: Data) -> Data:
    """Each 32 elements, downwards, as records of a value and its index: 8 bytes each."""
    times = 8 // bytes_of(data.wanted(src, "sort32").dtype)
    shape, valid = (_with_cols(items, items[-1] * times) for items in (src.shape, src.valid))
    return data.apply("tsort32", [src, data.wanted(idx, "sort32")], src, shape=shape, valid=valid)


def mrgsort(
    src0: Data,
    src1: Data | None = None,
    src2: Data | None = None,
    src3: Data | None = None,
    tmp: Any = None,
    exhausted: bool = False,
    *,
    block_len: Any = None,
) -> Data:
    """Merges each four runs of `block_len` in one row of records, or else two to four rows."""
    lists = [data.wanted(src, "mrgsort") for src in (src0, src1, src2, src3) if src is not None]
    if (block_len is None) != (len(lists) > 1):
        raise CompileError("mrgsort wants either block_len or several sorted lists")
    if block_len is not None:
        return data.apply(
            "tmrgsort", [src0, block_len], src0, by_rows=data.plane(src0.shape)[0] > 1
        )
    shape = _with_cols(src0.shape, sum(src.shape[-1] for src in lists))
    valid = _with_cols(src0.valid, sum(src.valid[-1] for src in lists))
    attributes = _with(exhausted=ir.Verbatim("true") if exhausted else None)
    return data.apply("tmrgsort", lists, src0, shape=shape, valid=valid, **attributes)


def _pattern(mask_pattern: Any) -> tuple[int, dict[str, Any]]:
    pattern = MaskPattern(mask_pattern)
    return _PITCHES.get(pattern, 4), _with(
        maskPattern=ir.Verbatim(f"#pto.mask_pattern<{pattern.name}>")
    )


def gather_mask(src: Data, mask_pattern: Any, *, output_dtype: DataType | None = None) -> Data:
    """One of every two or four columns, whose bits may be taken as another type."""
    pitch, attributes = _pattern(mask_pattern)
    source = data.wanted(src, "gather")
    shape, valid = (_with_cols(items, items[-1] // pitch) for items in (source.shape, source.valid))
    return data.apply(
        "tgather", [src], src, dtype=output_dtype, shape=shape, valid=valid, **attributes
    )


def _last_axis(source: Data, dim: Any, what: str) -> None:
    if shaping.axis_of(data.wanted(source, what), dim, what) != len(source.shape) - 1:
        raise UnsupportedError(f"{what} along any axis but the last is not supported")


def gather_flat(src: Data, indices: Data, tmp: Any = None, by_rows: bool = False) -> Data:
    """The elements at these positions, which count along the rows of the whole tile."""
    if data.wanted(src, "gather").dtype is DataType.DT_BF16:  # the instruction only moves them
        bits = shaping.reinterpret_view(src, DataType.DT_INT16)
        return shaping.reinterpret_view(gather_flat(bits, indices, tmp, by_rows), src.dtype)
    like = replace(data.wanted(indices, "gather"), dtype=src.dtype, tile_level=src.tile_level)
    return data.apply("tgather", [src, indices], like, scratch=True, by_rows=by_rows)


def gather(
    input: Data,
    dim: int | None = None,
    index: Data | None = None,
    *,
    mask_pattern: Any = None,
    output_dtype: DataType | None = None,
    kvalue: Any = None,
    **comparison: Any,
) -> Data:
    """out[r, k] = input[r, index[r, k]]; or the columns that a pattern picks."""
    refuse_keywords("gather", kvalue=kvalue is not None, **comparison)
    if mask_pattern is not None:
        return gather_mask(input, mask_pattern, output_dtype=output_dtype)
    _last_axis(input, dim, "gather")
    index = data.wanted(index, "gather")
    if data.plane(input.shape)[0] != data.plane(index.shape)[0]:
        raise CompileError(f"gather wants equal numbers of rows, not {input!r} and {index!r}")
    return gather_flat(input, index, by_rows=True)


def scatter_flat(dst: Data, src: Data, indexes: Data, by_rows: bool = False) -> Data:
    result = data.apply(
        "tscatter", [data.wanted(dst, "scatter"), src, indexes], dst, onto=True, by_rows=by_rows
    )
    graph.current().rebind(dst, result)
    return result


def scatter_mask(dst: Data, src: Data, mask_pattern: Any) -> Data:
    """Writes the columns that the pattern picks, and keeps the others."""
    pitch, attributes = _pattern(mask_pattern)
    rows, cols = data.plane(data.wanted(src, "scatter").shape)
    if data.plane(data.wanted(dst, "scatter").shape) != (rows, cols * pitch):
        raise CompileError(f"scatter by this pattern wants {[rows, cols * pitch]}, not {dst!r}")

    def spread(values: Data) -> Data:
        return data.apply(
            "tscatter", [memory.expands(dst, 0), values], dst, onto=True, **attributes
        )

    picked = replace(spread(memory.expands(src, 1)), tile_level=True)
    return arithmetic.sel(arithmetic.cmp(picked, 1), spread(src), dst)


def scatter(
    input: Data,
    dim: int | None = None,
    index: Any = None,
    src: Any = None,
    *,
    mask_pattern: Any = None,
    dst: Any = None,
) -> Data:
    """out[r, index[r, k]] = src[r, k], over `input`; or `input` into some columns of `dst`."""
    if mask_pattern is not None:
        return scatter_mask(dst, input, mask_pattern)
    _last_axis(input, dim, "scatter")
    return scatter_flat(input, src, index, by_rows=True)
