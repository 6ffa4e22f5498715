"""The operations of `pl.Vf` that load and store. An offset counts the tile's elements."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pypto._core import ir
from pypto._core.errors import CompileError
from pypto._reader import scalar

from . import registers, scalars
from .enums import DataType, PipeType, member
from .graph import current
from .handles import Handle
from .modes import DataCopyMode, LoadDist, MemBarMode, StoreDist
from .mutexes import holding
from .registers import ALIGNMENT, Alignment, Mask, Register, issue, vector_type
from .scalars import Int
from .tiles import Tile, as_tile

_BLOCK = 32


@dataclass(frozen=True, eq=False)
class Displacement(Handle):
    bytes: Int

    varying = ("bytes",)

    def kind(self) -> object:
        return None


def create_addr_reg(*pairs: Int, dtype: DataType = DataType.FP32) -> Displacement:
    """The offset `index0 * stride0 + index1 * stride1 + ...`, in elements of `dtype`."""
    numbers = scalars.integers(pairs, "an index or a stride")
    if len(numbers) not in (2, 4, 6, 8):
        raise CompileError("expected one to four pairs of an index and a stride")
    total = sum(index * stride for index, stride in zip(numbers[::2], numbers[1::2], strict=True))
    return Displacement(total * member(dtype, DataType).size)


def _bytes(tile: Tile, offset: Any) -> Int:
    if isinstance(offset, Displacement):
        return offset.bytes
    if isinstance(offset, list | tuple):
        row, column = scalars.integers(offset, "the offset", 2)
        offset = row * tile.shape[1] + column
    elements = scalars.integer(0 if offset is None else offset, "the offset")
    return elements * tile.dtype.size if tile.dtype.bits >= 8 else elements // 2


@contextlib.contextmanager
def _reaching(tile: Tile, dtype: DataType, step: Int, advances: bool) -> Iterator[ir.Value]:
    """Gives a pointer `step` bytes into the tile, or at its cursor, which then moves so far."""
    as_tile(tile).note_use(PipeType.V)
    distance = registers.advance(tile, step) if advances else step
    with holding(PipeType.V, [] if current().vector_scope else [as_tile(tile).mutexes]):
        yield tile.pointer(dtype, distance)


def _zero() -> ir.Value:
    return scalar.to_index(0)


def _widened(word: str, dtype: DataType) -> str:
    """Adds the width of the elements to a distribution that needs one."""
    needs = word in ("BRC", "US", "DS", "UNPK", "E2B", "1PT", "PK", "INTLV")
    return f"{word}_B{8 * dtype.size}" if needs else word


def _by_blocks(mode: object) -> bool:
    return mode is not None and member(mode, DataCopyMode) is not DataCopyMode.NORM


def _strides(block_stride: Int | None) -> list[ir.Value]:
    """From block to block, and none before the first."""
    return [
        scalars.to_value(stride, DataType.INT16)
        for stride in (0 if block_stride is None else block_stride, 0)
    ]


def load_align(
    src: Tile,
    offset: Any = None,
    dtype: DataType | None = None,
    dist: LoadDist | None = None,
    data_copy_mode: DataCopyMode | None = None,
    block_stride: Int | None = None,
    post_update: bool = False,
    repeat_stride: Int = 0,
) -> Any:
    """Loads a register, or two with DINTLV. By blocks, `offset` is a mask.

    Assigned to a variable that holds a mask, it loads a mask, and the offset counts bytes.
    """
    word = member(dist or LoadDist.NORM, LoadDist).value
    dtype = member(dtype or as_tile(src).dtype, DataType)
    if isinstance(old := current().destination, Mask):
        step = _bytes(src.viewed(dtype=DataType.UINT8), offset)
        with _reaching(src, DataType.UINT32, step, post_update) as pointer:
            return Mask(issue("plds", [pointer, _zero()], [old.value.type], dist=word)[0], old.bits)
    if _by_blocks(data_copy_mode):
        with _reaching(src, dtype, repeat_stride * _BLOCK * post_update, post_update) as pointer:
            operands = [pointer, *_strides(block_stride), registers.mask(offset)]
            return Register(issue("vsldb", operands, [vector_type(dtype)])[0], dtype)
    with _reaching(src, dtype, _bytes(src, offset), post_update) as pointer:
        if word.startswith("DINTLV"):
            both = issue("vldsx2", [pointer, _zero()], [vector_type(dtype)] * 2, dist=word)
            return tuple(Register(value, dtype) for value in both)
        word = _widened(word, dtype)
        return Register(
            issue("vlds", [pointer, _zero()], [vector_type(dtype)], dist=word)[0], dtype
        )


def _rest(given: Sequence[Any], count: int) -> list[Any]:
    if len(given) > count:
        raise CompileError(f"expected at most {count} arguments after the source, not {len(given)}")
    return [*given, *[None] * (count - len(given))]


def store_align(
    dst: Tile,
    src: Register | Mask,
    *rest: Any,
    offset: Any = None,
    dist: StoreDist | None = None,
    data_copy_mode: DataCopyMode | None = None,
    block_stride: Int | None = None,
    repeat_stride: Int | None = None,
    post_update: bool = False,
) -> None:
    """After a register come a mask and an offset; before those, with INTLV, a second register.

    By blocks, the two strides may follow the mask. After a mask comes only an offset, in bytes.
    """
    word, dst = member(dist or StoreDist.NORM, StoreDist).value, as_tile(dst)
    rest = (*rest, offset) if offset is not None else rest
    if isinstance(src, Mask):
        step = _bytes(dst.viewed(dtype=DataType.UINT8), *_rest(rest, 1))
        with _reaching(dst, DataType.UINT32, step, post_update) as pointer:
            issue("psts", [src.value, pointer, _zero()], dist=word)
        return
    dtype = registers.register(src).dtype
    if _by_blocks(data_copy_mode):
        mask, *given = _rest(rest, 3)
        pairs = zip(given, (block_stride, repeat_stride), strict=True)
        block, repeat = (keyword if first is None else first for first, keyword in pairs)
        with _reaching(dst, dtype, _BLOCK * (0 if repeat is None else repeat), post_update) as at:
            issue("vsstb", [src.value, at, *_strides(block), registers.mask(mask)])
    elif word.startswith("INTLV"):
        other, mask, offset = _rest(rest, 3)
        pair = [src.value, registers.register(other).viewed(dtype).value]
        with _reaching(dst, dtype, _bytes(dst, offset), post_update) as at:
            issue("vstsx2", [*pair, at, _zero(), registers.mask(mask)], dist=_widened(word, dtype))
    else:
        mask, offset = _rest(rest, 2)
        chosen = None if word == "NORM" else _widened(word, dtype)
        with _reaching(dst, dtype, _bytes(dst, offset), post_update) as at:
            issue("vsts", [src.value, at, _zero(), registers.mask(mask)], dist=chosen)


def gather(
    src: Tile | Register,
    indices: Register,
    mask: Mask | None = None,
    data_copy_mode: DataCopyMode | None = None,
) -> Register:
    """The element of a tile or a register at each index. A tile's bytes widen to 16 bits."""
    at = registers.register(indices).value
    if isinstance(src, Register):
        return Register(issue("vselr", [src.value, at], [src.value.type])[0], src.dtype)
    dtype, mnemonic = as_tile(src).dtype, "vgatherb"
    if not _by_blocks(data_copy_mode):
        mnemonic = "vgather2_bc" if dtype.size < indices.dtype.size == 4 else "vgather2"
        if dtype.size == 1:
            dtype = DataType.INT16 if dtype is DataType.INT8 else DataType.UINT16
    with _reaching(src, src.dtype, 0, False) as pointer:
        operands = [pointer, at, registers.mask(mask)]
        return Register(issue(mnemonic, operands, [vector_type(dtype)])[0], dtype)


def scatter(base_ptr: Tile, src: Register, index: Register, mask: Mask) -> None:
    """Stores each active lane at its position in a tile."""
    with _reaching(base_ptr, registers.register(src).dtype, 0, False) as pointer:
        issue(
            "vscatter", [src.value, pointer, registers.register(index).value, registers.mask(mask)]
        )


def mem_bar(mode: MemBarMode = MemBarMode.VST_VLD) -> None:
    """Orders a vector function's earlier accesses of one kind before later ones of another."""
    issue("mem_bar", kind=member(mode, MemBarMode).value)


# ---- Unaligned streams. These change their alignment register where it is. ----


def unalign_reg_for_store() -> Alignment:
    """The state that a run of unaligned accesses carries."""
    return Alignment(*issue("init_align", [], [ALIGNMENT]))


load_unalign_init = unalign_reg_for_store


def _state(value: object) -> ir.Value:
    if not isinstance(value, Alignment):
        raise CompileError(f"expected an alignment register, not {value!r}")
    return value.value


def load_unalign_pre(ureg: Alignment, src_ptr: Tile) -> None:
    """Starts a run of unaligned loads."""
    _state(ureg)
    current().replace(ureg, Alignment(*issue("vldas", [as_tile(src_ptr).pointer()], [ALIGNMENT])))


def load_unalign(ureg: Alignment, src_ptr: Tile, stride: Int | None = None) -> Register:
    """With a stride, the tile's cursor then moves so many elements."""
    dtype = as_tile(src_ptr).dtype
    with _reaching(src_ptr, dtype, _bytes(src_ptr, stride), stride is not None) as pointer:
        lanes, state = issue("vldus", [pointer, _state(ureg)], [vector_type(dtype), ALIGNMENT])
    current().replace(ureg, Alignment(state))
    return Register(lanes, dtype)


def store_unalign(
    dst_ptr: Tile,
    src: Register | Mask,
    align_reg: Alignment,
    stride: Int | None = None,
    post_update: bool = False,
) -> None:
    """Stores `stride` elements; without it, those that `squeeze` has kept; or a mask's lanes."""
    before = _state(align_reg)
    if isinstance(src, Mask):
        dtype = DataType.UINT16 if as_tile(dst_ptr).dtype.size <= 2 else DataType.UINT32
        with _reaching(dst_ptr, dtype, _BLOCK // dtype.size, True) as at:
            after, _ = issue("pstu", [before, src.value, at], [ALIGNMENT, at.type])
    elif stride is None:
        with _reaching(dst_ptr, registers.register(src).dtype, 0, False) as at:
            (after,) = issue("vstur", [before, src.value, at], [ALIGNMENT], mode="POST_UPDATE")
    else:
        dtype, count = registers.register(src).dtype, scalars.to_value(stride, DataType.INT32)
        with _reaching(dst_ptr, dtype, stride * dtype.size * post_update, post_update) as at:
            (after,) = issue("vstus", [before, count, src.value, at], [ALIGNMENT])
    current().replace(align_reg, Alignment(after))


def store_unalign_post(
    dst_ptr: Tile, align_reg: Alignment, stride: Int | None = None, post_update: bool = False
) -> None:
    """Stores what the alignment register has held back."""
    dst_ptr = as_tile(dst_ptr)
    with _reaching(dst_ptr, dst_ptr.dtype, _bytes(dst_ptr, stride), post_update) as pointer:
        if stride is None:
            issue("vstar", [_state(align_reg), pointer])
        else:
            issue("vstas", [_state(align_reg), pointer, scalars.to_value(0, DataType.INT32)])


def clear_spr() -> None:
    """Makes `store_unalign` without a stride start again at its tile's first element."""
    issue("sprclr", spr="AR")


def load(
    src_ptr: Tile,
    stride: Int | None = None,
    post_update: bool = False,
    repeat_stride: Int | None = None,
    count: Int | None = None,
) -> Register:
    """Loads from any address. With a stride, the tile's cursor then moves so many elements."""
    if repeat_stride is not None or count is not None:
        raise CompileError("vf.load takes a whole register; give it only a stride")
    dtype, advances = as_tile(src_ptr).dtype, post_update or stride is not None
    with _reaching(src_ptr, dtype, _bytes(src_ptr, stride), advances) as pointer:
        operands = [pointer, *issue("vldas", [pointer], [ALIGNMENT])]
        return Register(issue("vldus", operands, [vector_type(dtype), ALIGNMENT])[0], dtype)


def store(
    dst_ptr: Tile, src: Register, count: Int | None = None, post_update: bool = False
) -> None:
    """Stores the first `count` lanes, or all, at any address."""
    dtype = registers.register(src).dtype
    count = registers.BYTES // dtype.size if count is None else count
    lanes = scalars.to_value(count, DataType.INT32)
    with _reaching(dst_ptr, dtype, count * dtype.size * post_update, post_update) as at:
        operands = [unalign_reg_for_store().value, lanes, src.value, at]
        issue("vstas", [*issue("vstus", operands, [ALIGNMENT]), at, lanes])
