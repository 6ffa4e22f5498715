"""What a core does to other ranks' windows: loads, stores, copies and signals."""

import enum
import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..._core import ir
from ..._core.dtypes import DataType, bytes_of
from ..._core.errors import CompileError
from ..._core.objects import Opaque
from ..._reader import scalar
from ..._reader.scalar import Int
from ...runtime.plan import RANK_WORD, WINDOW_WORDS
from .. import data, graph, memory, numbers
from ..data import Data
from ..types import AtomicType

NotifyOp = enum.Enum("NotifyOp", {"AtomicAdd": "atomic_add", "Set": "set"})
WaitCmp = enum.Enum("WaitCmp", {"Eq": "eq", "Ge": "ge"})

_STAGE_BYTES = 16 << 10


@dataclass(frozen=True, eq=False)
class CommCtx(Opaque):
    """The ranks that share a window."""

    words: Data  # of the PtoCommContext
    count: int


def in_window(tensor: object, what: str) -> Data:
    """The tensor as it lies in memory, which must be a window's."""
    tensor = data.wanted(tensor, what)
    if not tensor.window or tensor.window.buffer.value not in graph.current().windows:
        raise CompileError(
            f"{what} expects a pld.DistributedTensor, which a host function makes with pld.window, "
            f"not a plain {tensor!r}"
        )
    return replace(tensor, tile=None, tile_level=False)


def get_comm_ctx(dist_tensor: Data) -> CommCtx:
    """The communication context of a tensor in a window."""
    in_window(dist_tensor, "get_comm_ctx")
    context = graph.current().comm_context
    assert context
    return CommCtx(*context)


def nranks(ctx: CommCtx) -> int:
    """The number of ranks."""
    if not isinstance(ctx, CommCtx):
        raise CompileError(f"this expects what pld.get_comm_ctx gives, not {ctx!r}")
    return ctx.count


def rank(ctx: CommCtx) -> Any:
    """The number of the rank that runs this task."""
    above = nranks(ctx) << 32
    return memory.read(ctx.words, [RANK_WORD]) - above


def on_rank(tensor: object, peer: Any, what: str) -> Data:
    """The same tensor in another rank's window."""
    graph.current().in_core(what)
    tensor, peer = in_window(tensor, what), scalar.simplify(peer, f"the peer of {what}")
    assert tensor.window
    context = get_comm_ctx(tensor)
    exists = (scalar.wrap(peer) >= 0) & (scalar.wrap(peer) < context.count)
    scalar.require(exists, f"there is no rank {{}}: they are 0 to {context.count - 1}", peer)
    far, near = (memory.read(context.words, [WINDOW_WORDS + r]) for r in (peer, rank(context)))
    offset = tensor.window.offset + (far - near) // bytes_of(tensor.dtype)
    return replace(tensor, window=replace(tensor.window, offset=offset))


def remote_load(target: Data, peer: Int, offsets: Any, shape: Any, valid_shape: Any = None) -> Data:
    """Loads a tile from the peer's copy of a tensor."""
    return memory.load(on_rank(target, peer, "remote_load"), offsets, shape, valid_shape)


def remote_store(
    src: Data, target: Data, peer: Int, offsets: Any, *, atomic: AtomicType = AtomicType.None_
) -> None:
    """Stores a tile to the peer's copy of a tensor, or adds it."""
    memory.assemble(on_rank(target, peer, "remote_store"), src, offsets, atomic=atomic)


def _perform(name: str, inputs: Sequence[ir.Value], options: dict[str, str], **others: Any) -> None:
    spelled: Any = {key: ir.Verbatim(text) for key, text in options.items()}
    graph.current().perform(f"comm.{name}", inputs, **spelled, **others)


# ---- Copies ----


def _region(tensor: Data, offsets: Any, shape: Any, what: str) -> Data:
    """Unlike a slice, it may not overhang."""
    if not tensor.is_current():
        raise CompileError(f"{what} expects a tensor in global memory, not one on the chip")
    tensor = replace(tensor, tile=None)
    if offsets is None and shape is None:
        return tensor
    if offsets is None or shape is None:
        raise CompileError(f"{what} expects dst_offsets, src_offsets and shape together")
    sizes, corner = (data.sizes(given, what, len(tensor.shape)) for given in (shape, offsets))
    for size, at, limit in zip(sizes, corner, tensor.shape, strict=True):
        fits = (scalar.wrap(size) >= 0) & (scalar.wrap(at) + size <= limit)
        scalar.require(
            fits, f"{what}: {{}} elements from {{}} on do not fit in {{}}", size, at, limit
        )
    return memory.view(tensor, sizes, corner)


def _stage_size(extent: Int, most: int) -> int:
    """The chip expects a staging tile that divides what it copies."""
    if not isinstance(extent, int):
        return most
    return next(size for size in range(min(most, max(extent, 1)), 0, -1) if extent % size == 0)


def staged(
    name: str,
    tensors: Sequence[Data],
    options: dict[str, str],
    chunk: tuple[int, int] = (0, 0),
    pipeline: bool = False,
) -> None:
    """An instruction that passes through staging tiles, on as much as is valid in every tensor."""
    axes = zip(*(tensor.valid for tensor in tensors), strict=True)
    valid = tuple(functools.reduce(scalar.minimum, extents) for extents in axes)
    most = _STAGE_BYTES // bytes_of(tensors[0].dtype)
    cols = chunk[1] or _stage_size(valid[-1], most)
    rows = chunk[0] or _stage_size(numbers.product(valid[-2:-1]), max(most // max(cols, 32), 1))
    windows = [data.window_value(replace(tensor, valid=valid), []) for tensor in tensors]
    _perform(name, windows, options, stage=(rows, cols), scratch=pipeline)


def copy(
    what: str,
    dst: Data,
    src: Data,
    atomic: AtomicType = AtomicType.None_,
    chunk: tuple[int, int] = (0, 0),
    pipeline: bool = False,
) -> None:
    """`what` is put or get. Either tensor may already be another rank's."""
    if dst.dtype is not src.dtype or len(dst.shape) != len(src.shape):
        raise CompileError(f"{what} expects two tensors alike, not {dst!r} and {src!r}")
    for wanted, given in zip(dst.shape, src.shape, strict=True):
        message = f"{what} expects one shape, but an axis has {{}} in dst and {{}} in src"
        scalar.require(scalar.wrap(wanted) == given, message, wanted, given)
    if pipeline and min(chunk) < 1:
        raise CompileError(f"{what}: pipeline=True needs both chunk_rows and chunk_cols")
    options = {"atomicType": "#pto<atomic_type atomic_add>"} if atomic else {}
    staged(f"t{what}", [dst, src], options, chunk, pipeline)
    memory.record_store(dst)


def put(
    dst: Data,
    peer: Int,
    src: Data,
    dst_offsets: Any = None,
    src_offsets: Any = None,
    shape: Any = None,
    *,
    atomic: AtomicType = AtomicType.None_,
    chunk_rows: int = 0,
    chunk_cols: int = 0,
    pipeline: bool = False,
) -> None:
    """Copies `src` to the peer's `dst`, or adds it."""
    target = _region(on_rank(dst, peer, "put"), dst_offsets, shape, "put")
    source = _region(data.wanted(src, "put"), src_offsets, shape, "put")
    copy("put", target, source, atomic, (chunk_rows, chunk_cols), pipeline)


def get(
    dst: Data,
    peer: Int,
    src: Data,
    dst_offsets: Any = None,
    src_offsets: Any = None,
    shape: Any = None,
    *,
    chunk_rows: int = 0,
    chunk_cols: int = 0,
    pipeline: bool = False,
) -> None:
    """Copies the peer's `src` to `dst`."""
    source = _region(on_rank(src, peer, "get"), src_offsets, shape, "get")
    target = _region(data.wanted(dst, "get"), dst_offsets, shape, "get")
    copy("get", target, source, chunk=(chunk_rows, chunk_cols), pipeline=pipeline)


# ---- Signals ----


def _signal(name: str, signal: Data, offsets: Any, value: Any, options: dict[str, str]) -> None:
    if signal.dtype is not DataType.DT_INT32:
        raise CompileError(f"a signal must be of pl.INT32, not {signal!r}")
    corner = data.sizes(offsets, name, len(signal.shape))
    number = scalar.to_index(scalar.simplify(value, name))
    cell = data.window_value(memory.view(signal, (1,) * len(corner), corner), [number])
    _perform(f"t{name}", [cell, number], options)


def notify(target: Data, peer: Int, offsets: Any, value: Int, *, op: NotifyOp) -> None:
    """Changes one of the peer's signals, after all of this core's earlier loads and stores."""
    if not isinstance(op, NotifyOp):
        raise CompileError(f"notify expects a pld.NotifyOp, not {op!r}")
    target = on_rank(target, peer, "notify")
    _signal("notify", target, offsets, value, {"notifyOp": f"#pto<notify_op {op.value}>"})


def wait(signal: Data, offsets: Any, expected: Int, *, cmp: WaitCmp) -> None:
    """Holds the core until one of its own rank's signals compares with `expected`."""
    graph.current().in_core("wait")
    if not isinstance(cmp, WaitCmp):
        raise CompileError(f"wait expects a pld.WaitCmp, not {cmp!r}")
    options = {"cmp": f"#pto<wait_cmp {cmp.value}>"}
    _signal("wait", in_window(signal, "wait"), offsets, expected, options)
