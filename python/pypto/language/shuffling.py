"""Counting, sorting, gathering and scattering."""

from dataclasses import replace
from typing import Any

from .._core import ir
from .._core.dtypes import DataType, bytes_of
from .._core.errors import CompileError, UnsupportedError, refuse_keywords
from .._reader import regions, scalar
from . import arithmetic, data, graph, memory, numbers, shaping
from .data import Data, Sizes
from .types import MaskPattern, MemorySpace

_PITCHES = {MaskPattern.P0101: 2, MaskPattern.P1010: 2, MaskPattern.P1111: 1}  # the others have 4


def _with_cols(items: Sizes, cols: Any) -> Sizes:
    return (*items[:-1], scalar.simplify(cols))


def arange(
    start: Any, shape: Any, dtype: DataType = DataType.DT_INT32, descending: bool = False
) -> Data:
    """One row that counts from `start`."""
    sizes = data.sizes(shape, "arange")
    if data.plane(sizes)[0] != 1:
        raise CompileError(f"arange fills one row, not {list(sizes)}")
    down = ir.Verbatim("true") if descending else None
    return data.apply("tci", [start], Data(dtype, sizes, sizes), descending=down)


def arange_tile(*args: Any, **kwargs: Any) -> Data:
    """`pl.arange`, as a tile."""
    return replace(arange(*args, **kwargs), tile_level=True)


def tri(
    diagonal: Any,
    shape: Any,
    valid_shape: Any = None,
    dtype: DataType = DataType.DT_INT32,
    upper: bool = False,
) -> Data:
    """A tile of ones on and below a diagonal, or above it if `upper`, and zeros elsewhere."""
    sizes, valid = data.sizes(shape, "tri", 2), data.sizes(valid_shape or shape, "tri", 2)
    side = ir.Verbatim(f"{int(upper)} : i32")
    return data.apply(
        "ttri", [diagonal], Data(dtype, sizes, valid, tile_level=True), upperOrLower=side
    )


def random(
    key0: Any,
    key1: Any,
    counter0: Any,
    counter1: Any,
    counter2: Any,
    counter3: Any,
    shape: Any,
    valid_shape: Any = None,
    dtype: DataType = DataType.DT_UINT32,
    rounds: int = 10,
) -> Data:
    """Philox numbers from two words of a key and four of a counter."""
    if isinstance(valid_shape, DataType):  # a tensor's form has none
        valid_shape, dtype, rounds = None, valid_shape, dtype if isinstance(dtype, int) else rounds
    sizes, words = (
        data.sizes(shape, "random", 2),
        [key0, key1, counter0, counter1, counter2, counter3],
    )
    like = Data(dtype, sizes, data.sizes(valid_shape or sizes, "random", 2))
    return data.apply("trandom", words, like, rounds=ir.Verbatim(f"{int(rounds)} : i32"))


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
        raise CompileError("mrgsort expects either block_len or several sorted lists")
    if block_len is not None:
        return data.apply(
            "tmrgsort", [src0, block_len], src0, by_rows=data.plane(src0.shape)[0] > 1
        )
    shape = _with_cols(src0.shape, sum(src.shape[-1] for src in lists))
    valid = _with_cols(src0.valid, sum(src.valid[-1] for src in lists))
    stops = ir.Verbatim("true") if exhausted else None
    return data.apply("tmrgsort", lists, src0, shape=shape, valid=valid, exhausted=stops)


def _pattern(mask_pattern: Any) -> tuple[int, dict[str, Any]]:
    pattern = MaskPattern(mask_pattern)
    return _PITCHES.get(pattern, 4), {
        "maskPattern": ir.Verbatim(f"#pto.mask_pattern<{pattern.name}>")
    }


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


def _gather_along(source: Data, axis: int, index: Data) -> Data:
    """Along a leading axis: each position becomes one among all the source's elements."""
    sizes = zip(source.shape, index.shape, strict=False)
    if len(source.shape) != len(index.shape) or any(
        a < b for at, (a, b) in enumerate(sizes) if at != axis
    ):
        raise CompileError(
            f"gather expects an index within its source, not {index!r} and {source!r}"
        )
    strides, (rows, cols) = data.dense_strides(source.shape), data.plane(index.shape)
    pitches = data.dense_strides(index.shape[:-1])
    cell: Any = [data.apply("empty", [], Data(DataType.DT_INT32, (rows, cols), (rows, cols)))]

    def count(row: Any) -> None:
        others = (at for at in range(len(pitches)) if at != axis)
        start = sum(row // pitches[at] % index.shape[at] * strides[at] for at in others)
        cell[0] = data.apply("insert", [cell[0], arange(start, [1, cols]), row, 0], cell[0])

    regions.loop([cell], (0, rows, 1), (None, "row"), count)
    steps = arithmetic.binary("mul", shaping.cast(index, DataType.DT_INT32), strides[axis])
    positions = arithmetic.binary("add", steps, shaping.reshape(cell[0], index.shape))
    whole = source if data.same(source.valid, source.shape) else shaping.fillpad(source)
    return gather_flat(shaping.reshape(whole, [1, numbers.product(source.shape)]), positions)


def gather(
    input: Data,
    dim: Any = None,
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
    index, axis = (
        data.wanted(index, "gather"),
        shaping.axis_of(data.wanted(input, "gather"), dim, "gather"),
    )
    if axis < len(input.shape) - 1:
        return _gather_along(input, axis, index)
    if data.plane(input.shape)[0] < data.plane(index.shape)[0] or not data.same(
        input.shape[1:-1], index.shape[1:-1]
    ):
        raise CompileError(
            f"gather expects a row for each of the index's, not {input!r} and {index!r}"
        )
    return gather_flat(input, index, by_rows=True)


def gatherb(src: Data, offset: Data, *, output_dtype: DataType | None = None) -> Data:
    """A block of 32 bytes for each offset, which counts bytes."""
    dtype, offset = (
        output_dtype or data.wanted(src, "gatherb").dtype,
        data.wanted(offset, "gatherb"),
    )
    shape, valid = (
        _with_cols(items, items[-1] * 32 // bytes_of(dtype))
        for items in (offset.shape, offset.valid)
    )
    return data.apply("tgatherb", [src, offset], src, dtype=dtype, shape=shape, valid=valid)


def _choice(kind: str, given: Any, words: tuple[str, ...]) -> str:
    if given not in (*words, *range(len(words))):
        raise CompileError(f"{kind} is one of {', '.join(words)}, not {given!r}")
    return given if isinstance(given, str) else words[given]


def mgather(
    mem: Data,
    idx: Data,
    coalesce: Any = "row",
    *,
    gather_oob: Any = "undefined",
    target_memory: MemorySpace = MemorySpace.Vec,
    scratch: Any = None,
    valid_shape: Any = None,
) -> Data:
    """Loads whole rows of a tensor, or single elements, by their indices."""
    if target_memory not in (MemorySpace.Vec, MemorySpace.Mat):
        raise CompileError(f"mgather reaches Vec or Mat, not {target_memory}")
    mem, idx = memory.in_memory(mem, "mgather"), data.wanted(idx, "mgather")
    unit = _choice("coalesce", coalesce, ("row", "elem"))
    beyond = _choice("gather_oob", gather_oob, ("undefined", "clamp", "wrap", "zero"))
    if unit == "row":
        idx = shaping.reshape(idx, [1, numbers.product(idx.shape)])
    if valid_shape is not None:
        given = data.sizes(valid_shape, "mgather", 2)
        idx = shaping.set_validshape(idx, *((1, given[0]) if unit == "row" else given))
    shape, valid = idx.shape, idx.valid
    if unit == "row":
        shape, valid = (idx.shape[1], mem.shape[-1]), (idx.valid[1], mem.valid[-1])
    result = data.apply(
        "mgather",
        [data.window_value(mem), idx],
        idx,
        dtype=mem.dtype,
        shape=shape,
        valid=valid,
        coalesce=ir.Verbatim(f"#pto<coalesce {unit}>"),
        gatherOob=ir.Verbatim(f"#pto<gather_oob {beyond}>"),
    )
    result = result if valid_shape is None else shaping.set_validshape(result, *given)
    return replace(result, tile_level=True)


def paged_gather(
    src: Data,
    indices: Data,
    block_table: Data,
    block_size: Any,
    size: int,
    max_indices: int,
    *,
    space: MemorySpace = MemorySpace.Mat,
    col_off: Any = 0,
    is_trans: bool = False,
    is_b_matrix: bool = False,
) -> Data:
    """Loads `size` columns of rows of a pool, whose pages the table lists."""
    pool = memory.in_memory(src, "paged_gather")
    rows, table = (
        shaping.reshape(x, [numbers.product(data.wanted(x, "paged_gather").shape)])
        for x in (indices, block_table)
    )
    count = scalar.minimum(rows.valid[0], max_indices)
    cell: Any = [memory.create_tile([max_indices, size], pool.dtype, space)]

    def load(at: Any) -> None:
        page, within = divmod(memory.read(rows, at), block_size)
        row = memory.read(table, page) * block_size + within
        cell[0] = memory.gather_row(cell[0], pool, [at, 0], [row, col_off], [1, size])

    regions.loop([cell], (0, count, 1), (None, "row"), load)
    result = replace(shaping.set_validshape(cell[0], count, size), tile_level=False)
    return shaping.transpose_view(result) if is_trans else result


def mscatter(src: Data, idx: Data, output_tensor: Data) -> Data:
    """Stores each element at its index, which counts through the whole tensor."""
    target = memory.in_memory(output_tensor, "mscatter")
    data.require_gapless(data.wanted(src, "mscatter"), "mscatter")
    inputs = data.operands([data.wanted(src, "mscatter"), data.wanted(idx, "mscatter")])
    inputs.append(data.window_value(target, inputs))
    graph.current().perform("mscatter", inputs, coalesce=ir.Verbatim("#pto<coalesce elem>"))
    memory.record_store(target)
    return target


def scatter_update(input: Data, *args: Any, **kwargs: Any) -> Data:
    """(input, [dim,] index, src): row index[i] of `input` becomes row i of `src`, in place."""
    given = [arg for arg in args if isinstance(arg, Data)]
    given += [kwargs[name] for name in ("index", "src") if name in kwargs]
    dim = next((arg for arg in args if not isinstance(arg, Data)), kwargs.get("dim", -2))
    if len(given) != 2 or dim != -2:
        raise CompileError("scatter_update expects an index and a source, with dim=-2")
    count, cols = data.plane(data.wanted(given[1], "scatter_update").shape)
    index, src = shaping.reshape(given[0], [count]), shaping.reshape(given[1], [count, cols])
    builder = graph.current()
    builder.in_core("scatter_update")
    variables, key = builder.scopes[-1].variables, "rows being updated"
    variables[key] = shaping.reshape(data.wanted(input, "scatter_update"), data.flat(input.shape))

    def update(row: Any) -> None:
        part = memory.slice(src, [1, cols], [row, 0])
        memory.assemble(data.wanted(variables[key], key), part, [memory.read(index, row), 0])

    regions.loop(builder.scopes, (0, count, 1), (None, "row"), update)
    result = shaping.reshape(data.wanted(variables.pop(key), key), input.shape)
    builder.rebind(input, result)
    return result


def _scattered(dst: Data, src: Data, where: list[Data], **attributes: Any) -> Data:
    """The instruction clears what it does not write, so scattered ones tell what to keep."""

    def spread(values: Data) -> Data:
        return data.apply("tscatter", [values, *where], dst, **attributes)

    data.require_gapless(src, "scatter")
    picked = replace(spread(memory.expands(src, 1)), tile_level=True)
    result = arithmetic.sel(arithmetic.cmp(picked, 1), spread(src), dst)
    if dst.tile:
        graph.current().rebind(dst, result)
    return result


def scatter_flat(dst: Data, src: Data, indexes: Data, by_rows: bool = False) -> Data:
    """Writes each element to its position in `dst`, counted along the rows of the whole tile."""
    dst, src, indexes = (data.wanted(operand, "scatter") for operand in (dst, src, indexes))
    return _scattered(dst, src, [indexes], by_rows=by_rows)


def scatter_mask(dst: Data, src: Data, mask_pattern: Any) -> Data:
    """Writes the columns that the pattern picks, and keeps the others."""
    pitch, attributes = _pattern(mask_pattern)
    rows, cols = data.plane(data.wanted(src, "scatter").shape)
    if data.plane(data.wanted(dst, "scatter").shape) != (rows, cols * pitch):
        raise CompileError(f"scatter by this pattern expects {[rows, cols * pitch]}, not {dst!r}")
    return _scattered(dst, src, [], **attributes)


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
