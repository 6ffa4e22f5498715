"""Loads, stores and moves."""

from collections.abc import Sequence
from typing import Any

from pypto._core import ir
from pypto._core.errors import CompileError, refuse_keywords
from pypto._reader import scalar

from . import scalars
from .enums import (
    AccToVecMode,
    AtomicType,
    DataType,
    MemorySpace,
    PipeType,
    ReluPreMode,
    STPhase,
    TensorLayout,
    attribute,
)
from .graph import current
from .instructions import indices, issue
from .scalars import Int
from .tensors import Ptr, Tensor, as_tensor
from .tiles import Tile, as_tile

Offsets = Sequence[Int] | Int

_SIGNED_RESULT = 1 << 46  # in a quantisation word
_DUAL_MODES = (AccToVecMode.DualModeSplitM, AccToVecMode.DualModeSplitN)


def view(pointer: Ptr, shape: Sequence[Int], strides: Sequence[Int], layout: str) -> ir.Value:
    type = ir.Type(f"!pto.tensor_view<{'?x' * len(shape)}{pointer.dtype.element}>")
    operands = [pointer.value, *indices(*shape, *strides)]
    attributes = {"layout": ir.Verbatim(f"#pto.layout<{layout}>")}
    return current().op("pto.make_tensor_view", operands, [type], attributes, name="window")[0]


def _holds_scales(tile: Tile) -> bool:
    return tile.dtype is DataType.FP8E8M0 and tile.type.fractal == 32


def _axes(tensor: Tensor, tile: Tile, order: Sequence[int] | None) -> list[int]:
    """The tensor's axes along the tile's rows and columns; only the latter if it has just one."""
    rank = len(tensor.shape)
    if _holds_scales(tile):  # the last axis pairs them
        if rank < 3 or not scalar.provably_equal(tensor.shape[-1], 2):
            raise CompileError("MX scales need a tensor of 3 axes or more, the last of size 2")
        rank -= 1
    if order is None:
        return [*range(rank)][-2:]
    axes = [scalars.constant(axis, "order") for axis in scalars.integers(order, "order", 2)]
    if axes[0] == axes[1] or not all(0 <= axis < rank for axis in axes):
        raise CompileError(f"order must name two of the axes 0 to {rank - 1}, not {axes}")
    return axes


def _scales_window(start: Ptr, tensor: Tensor, tile: Tile, axes: Sequence[int]) -> ir.Value:
    (rows, columns), is_left = tile.valid_shape, tile.type.layout is TensorLayout.ZZ
    shape = [rows, (columns + 1) // 2] if is_left else [(rows + 1) // 2, columns]
    steps, turn = [tensor.strides[axis] for axis in axes], 1 if axes[0] < axes[1] else -1
    layout = f"mx_{'a' if is_left else 'b'}_{'nd'[::turn]}"
    return view(start, [*shape[::turn], 2], [*steps[::turn], 1], layout)


def _window(tensor: Tensor, tile: Tile, offsets: Offsets, order: Sequence[int] | None) -> ir.Value:
    """As much of the tensor as the tile's valid region covers."""
    axes = _axes(as_tensor(tensor), as_tile(tile), order)
    start = tensor.pointer + tensor.offset(offsets)
    if _holds_scales(tile):
        return _scales_window(start, tensor, tile, axes)
    (rows, columns), steps = tile.valid_shape, tensor.steps(axes)
    by_columns = tile.type.layout is TensorLayout.DN
    if len(axes) == 1:
        steps = [steps[0], rows * steps[0]] if by_columns else [columns * steps[0], steps[0]]
    turned = axes[0] > axes[-1] or scalar.provably_equal(steps[0], 1)
    by_columns |= turned and (tile.type.layout is TensorLayout.ZN or tile.space is MemorySpace.Mat)
    return view(start, [rows, columns], steps, "dn" if by_columns else "nd")


def _in_tiles(tensor: Tensor, tile: Tile, offsets: Offsets, order: Any) -> list[Int]:
    axes = _axes(as_tensor(tensor), as_tile(tile), order)
    if _holds_scales(tile):
        raise CompileError("MX scales are loaded by pl.load, at offsets in elements")
    sizes = dict(zip(axes[::-1], tile.shape[::-1], strict=False))
    checked = scalars.integers(offsets, "the offsets", len(tensor.shape))
    return [offset * sizes.get(axis, 1) for axis, offset in enumerate(checked)]


def load(
    dst_tile: Tile, src_tensor: Tensor, offsets: Offsets, *, order: Sequence[int] | None = None
) -> None:
    """Fills the tile's valid region. `order` names the axes along its rows and columns."""
    issue("tload", [_window(src_tensor, dst_tile, offsets, order), dst_tile], PipeType.MTE2)


def load_tile(
    dst_tile: Tile, src_tensor: Tensor, tile_offsets: Offsets, *, order: Sequence[int] | None = None
) -> None:
    """`load`, with offsets that count tiles."""
    load(dst_tile, src_tensor, _in_tiles(src_tensor, dst_tile, tile_offsets, order), order=order)


def _check_factors(factors: Tile) -> None:
    columns = factors.shape[1]
    if factors.space is not MemorySpace.Scaling:
        raise CompileError(f"a scale tile is in MemorySpace.Scaling, not {factors.space.name}")
    if factors.dtype is DataType.FP32:
        raise CompileError(
            "scale tile dtype FP32 is not supported; encode the scales with npu_trans_quant_param"
        )
    if factors.dtype.bits != 64:
        raise CompileError(f"scale tile dtype must be INT64, not {factors.dtype.name}")
    if columns % 16 or columns > 512:
        raise CompileError(f"a scale tile's N is a multiple of 16 up to 512, not {columns}")


def _scaling(scale: Any, source: DataType, result: DataType) -> tuple[Tile | None, ir.Value | None]:
    """A tile of quantisation words, one for each column; or else one word for all."""
    if scale is None:
        return None, None
    if result in (DataType.UINT8, DataType.BF16):
        raise CompileError(f"the way out of Acc cannot scale {source.name} to {result.name}")
    if isinstance(scale, Tile):
        _check_factors(scale)
        return scale, None
    if isinstance(scale, Tensor):
        raise CompileError("scale Tensor is not supported for per-channel quantization; use a tile")
    if not scalars.is_number(scale):
        raise CompileError(f"scale must be a number or a tile, not {scale!r}")
    if isinstance(scale, scalars.Real) and scale.dtype is not None:
        raise CompileError(
            f"scale runtime scalar dtype {scale.dtype.name.lower()} is not supported"
        )
    if not scalar.is_unknown(scale):  # a run-time integer holds the float's bits already
        bits = current().value("arith.bitcast", [scalars.to_f32(scale)], ir.I32)
        scale = scalars.from_value(bits, DataType.INT32)
    word = (scale & 0xFFFFFFFF) + _SIGNED_RESULT * (result is DataType.INT8)
    return None, scalars.to_value(word, DataType.INT64)


def store(
    dst_tensor: Tensor,
    src_tile: Tile,
    offsets: Offsets,
    *,
    relu_pre_mode: ReluPreMode | None = None,
    scale: scalars.Number | Tile | None = None,
    order: Sequence[int] | None = None,
    atomic: AtomicType = AtomicType.AtomicNone,
    phase: STPhase | None = None,
) -> None:
    """Writes the tile's valid region. From Acc it converts, and can scale and clamp at 0."""
    axes = _axes(as_tensor(dst_tensor), as_tile(src_tile), order)
    if axes != sorted(axes):
        raise CompileError(f"a store cannot transpose: order must be ascending, not {axes}")
    window = _window(dst_tensor, src_tile, offsets, order)
    factors, word = _scaling(scale, src_tile.dtype, dst_tensor.dtype)
    pipe = PipeType.FIX if src_tile.space is MemorySpace.Acc else PipeType.MTE3
    adds = attribute(None if atomic is AtomicType.AtomicNone else atomic, AtomicType)
    if factors is not None:
        if relu_pre_mode is not None:
            raise CompileError("a scale tile cannot be used together with relu_pre_mode")
        if phase is not None:
            raise CompileError("a scale tile cannot be combined with phase")
        issue("tstore_fp", [src_tile, factors, window], pipe, atomicType=adds)
        return
    issue(
        "tstore",
        [src_tile, window, word],
        pipe,
        None if phase in (None, STPhase.Unspecified) else src_tile,
        stPhase=attribute(phase, STPhase),
        atomicType=adds,
        reluPreMode=attribute(relu_pre_mode, ReluPreMode),
    )


def store_tile(dst_tensor: Tensor, src_tile: Tile, tile_offsets: Offsets, **given: Any) -> None:
    """`store`, with offsets that count tiles."""
    offsets = _in_tiles(dst_tensor, src_tile, tile_offsets, given.get("order"))
    store(dst_tensor, src_tile, offsets, **given)


def _pipe(dst: Tile, src: Tile) -> PipeType:
    if src.space is MemorySpace.Acc or dst.space is MemorySpace.Scaling:
        return PipeType.FIX
    if src.space is MemorySpace.Mat:
        return PipeType.MTE1
    return PipeType.MTE3 if dst.space is MemorySpace.Mat else PipeType.V


def _as_filled_from(dst: Tile, src: Tile) -> Tile:
    """Boxes go from Vec to Mat as they are, so a tile of the other layout gets the transpose."""
    layouts = {as_tile(dst).type.layout, as_tile(src).type.layout}
    turns = _pipe(dst, src) is PipeType.MTE3 and layouts == {TensorLayout.NZ, TensorLayout.ZN}
    return dst.transposed() if turns else dst


def insert(dst_tile: Tile, src_tile: Tile, offset: Sequence[Int]) -> None:
    """Copies a tile into a larger one, from that row and column on."""
    dst, corner = _as_filled_from(dst_tile, src_tile), scalars.integers(offset, "the offset", 2)
    issue("tinsert", [src_tile, *indices(*corner), dst], _pipe(dst, src_tile))


def _from_column(sums: Tile, offset: Sequence[Int]) -> Tile:
    """An accumulator's columns of boxes lie one after another."""
    row, column = (scalars.constant(n, "the offset") for n in scalars.integers(offset, "it", 2))
    rows, columns = sums.shape
    if row or column % 16 or not 0 <= column < columns:
        raise CompileError(f"a dual move needs the offset [0, a multiple of 16], not {offset}")
    pitch = scalar.ceildiv(sums.valid_shape[0], 16) * 16 if sums.type.compact else rows
    valid = sums.valid_shape[0], scalar.minimum(sums.valid_shape[1], columns - column)
    return sums.viewed(valid, shape=(rows, columns - column)) + column * pitch


def move(
    dst_tile: Tile,
    src_tile: Tile,
    offset: Sequence[Int] | None = None,
    *,
    acc_to_vec_mode: AccToVecMode | None = None,
    relu_pre_mode: ReluPreMode | None = None,
    scale: scalars.Number | Tile | None = None,
) -> None:
    """Copies between spaces or layouts. `offset` places the smaller tile in the larger."""
    dst = _as_filled_from(dst_tile, src_tile)
    pipe = _pipe(dst, src_tile)
    factors, word = _scaling(scale, src_tile.dtype, dst.dtype)
    if scale is not None and acc_to_vec_mode in _DUAL_MODES:
        raise CompileError("a move with a scale only supports single-mode AccToVecMode")
    if acc_to_vec_mode is AccToVecMode.DualModeSplitN:  # which halves whole boxes of 32 columns
        rows, columns = src_tile.valid_shape
        whole = scalar.minimum(scalar.ceildiv(columns, 32) * 32, src_tile.shape[1])
        src_tile = src_tile.viewed((rows, whole))
    if acc_to_vec_mode in _DUAL_MODES:  # the chip goes by the source's valid extents
        dst = dst.viewed([*map(scalar.minimum, dst.valid_shape, dst.shape)])
        if offset is not None:
            src_tile, offset = _from_column(src_tile, offset), None
    if offset is None:
        issue(
            "tmov",
            [src_tile, dst, factors, word],
            pipe,
            accToVecMode=attribute(acc_to_vec_mode, AccToVecMode),
            reluPreMode=attribute(relu_pre_mode, ReluPreMode),
        )
        return
    given = {"acc_to_vec_mode": acc_to_vec_mode, "relu_pre_mode": relu_pre_mode}
    refuse_keywords("move with an offset", scale=scale is not None, **given)
    fits = all(part <= whole for part, whole in zip(src_tile.shape, dst.shape, strict=True))
    if fits and src_tile.shape != dst.shape:
        insert(dst_tile, src_tile, offset)
    else:
        corner = scalars.integers(offset, "the offset", 2)
        issue("textract", [src_tile, *indices(*corner), dst], pipe)


def getval(container: Tile | Tensor | Ptr, offset: Int) -> Any:
    """The element that lies so many elements after the first."""
    at = scalars.integer(offset, "the offset")
    if isinstance(container, Tensor | Ptr):
        return (container.pointer if isinstance(container, Tensor) else container).load(at)
    return as_tile(container).get(at)


def setval(container: Tile | Tensor | Ptr, offset: Int, value: scalars.Number) -> None:
    """Writes the element that lies so many elements after the first."""
    at = scalars.integer(offset, "the offset")
    if isinstance(container, Tensor | Ptr):
        (container.pointer if isinstance(container, Tensor) else container).store(at, value)
    else:
        as_tile(container).set(at, value)
