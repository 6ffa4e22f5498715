"""`pl.system`: flags, barriers and mutexes, within a core and between cores."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from pypto._core import ir
from pypto._core.errors import CompileError, UnsupportedError, refuse_keywords
from pypto._core.machine import CHIPS
from pypto._reader import scalar

from . import mutexes, scalars
from .enums import (
    CacheLine,
    CrossCoreSyncMode,
    DataType,
    DcciDst,
    PipeType,
    SyncAllMode,
    SyncCoreType,
    attribute,
    member,
)
from .graph import Core, current
from .instructions import i32
from .movement import view
from .scalars import Int
from .tensors import Tensor, as_tensor

_PIPE_EVENTS, _CORE_EVENTS = 8, 16


def _flag(op: str, *, set_pipe: PipeType, wait_pipe: PipeType, event_id: Int) -> None:
    event = scalars.position(event_id, _PIPE_EVENTS, "event_id")
    pipes = {"src_pipe": attribute(set_pipe, PipeType), "dst_pipe": attribute(wait_pipe, PipeType)}
    if isinstance(event, int):
        pipes["event_id"] = ir.Verbatim(f"#pto.event<EVENT_ID{event}>")
        current().op(f"pto.{op}", attributes=pipes)
    else:
        current().op(f"pto.{op}_dyn", [scalar.to_index(event)], attributes=pipes)


def _barrier(pipe: PipeType) -> None:
    current().op("pto.barrier", attributes={"pipe": attribute(pipe, PipeType)})


def _mutex(
    op: str,
    *,
    pipe: PipeType,
    mutex_id: Int,
    mode: int = 0,
    max_mutex_id: int = 2,
    mutex_ids: Sequence[int] | None = None,
) -> None:
    """The last two list the ids that may occur, which ptoc does not need to know."""
    if not current().has_mutexes:
        raise UnsupportedError("only an a5 has mutexes; use sync_src and sync_dst, or auto_mutex")
    mutexes.use(op, pipe, mutexes.checked_id(mutex_id), scalars.constant(mode, "mode"))


def _cross_core(
    signals: bool,
    *,
    pipe: PipeType,
    event_id: Int,
    sync_mode: CrossCoreSyncMode = CrossCoreSyncMode.INTRA_BLOCK,
) -> None:
    builder, mode = current(), member(sync_mode, CrossCoreSyncMode)
    is_joined, alone = CHIPS[builder.target].joins_cores, mode is CrossCoreSyncMode.UNICAST_BLOCK
    if alone and not is_joined:
        raise UnsupportedError("only an a5 has CrossCoreSyncMode.UNICAST_BLOCK")
    # An a5's cube core has a second set of flags, for its second vector core.
    events = [scalars.position(event_id, _CORE_EVENTS * (1 + alone), "event_id")]
    among_peers = not alone and mode is not CrossCoreSyncMode.INTRA_BLOCK
    if is_joined and builder.core is Core.CUBE and mode is CrossCoreSyncMode.INTRA_BLOCK:
        events.append(events[0] + _CORE_EVENTS)
    op = "set" if signals else "wait_peers" if among_peers else "wait"
    attributes: dict[str, ir.Attribute] = {
        "pipe": attribute(pipe, PipeType),
        "ffts_mode": i32(mode.value, "the mode") if signals and among_peers else None,
        "pto.unicast": signals,
    }
    for event in events:
        builder.op(f"pto.sync.{op}", [scalar.to_index(event)], attributes=attributes)


def _bound(doc: str, function: Callable[..., None], first: object) -> Callable[..., None]:
    def call(*args: Any, **kwargs: Any) -> None:
        function(first, *args, **kwargs)

    call.__doc__ = doc
    call.__signature__ = inspect.signature(functools.partial(function, first))  # type: ignore[attr-defined]
    return call


sync_src = _bound("Sets a flag from one pipe to another.", _flag, "set_flag")
sync_dst = _bound("Waits for a flag from one pipe to another.", _flag, "wait_flag")
mutex_lock = _bound("Holds a pipe until it has the mutex.", _mutex, "get_buf")
mutex_unlock = _bound("Frees the mutex after the pipe's earlier work.", _mutex, "rls_buf")
set_cross_core = _bound("Sets a flag for other cores, after the pipe's work.", _cross_core, True)
wait_cross_core = _bound("Waits for a flag from other cores.", _cross_core, False)
bar_v, bar_m, bar_mte1, bar_mte2, bar_mte3, bar_fix, bar_all = (
    _bound(f"A barrier on the pipe {pipe.name}.", _barrier, pipe)
    for pipe in PipeType
    if pipe is not PipeType.S
)


def sync_all(
    workspaces: Sequence[object] | None = None,
    *,
    core_type: SyncCoreType = SyncCoreType.MIX,
    mode: SyncAllMode = SyncAllMode.HARD,
) -> None:
    """A barrier across cores. The SOFT mode takes a tensor, and perhaps a number of cores."""
    operands = [
        view(item.pointer, item.shape, item.strides, "nd")
        for item in workspaces or ()
        if isinstance(item, Tensor)
    ]
    operands += [
        scalars.to_value(n, DataType.INT32) for n in workspaces or () if scalars.is_number(n)
    ]
    attributes = {
        "mode": attribute(mode, SyncAllMode),
        "core_type": attribute(core_type, SyncCoreType),
    }
    current().op("pto.syncall", operands, attributes=attributes)


def dcci(
    target: Tensor,
    offset: Sequence[Int] | Int = 0,
    *,
    cache_line: CacheLine = CacheLine.ENTIRE_DATA_CACHE,
    dst: DcciDst = DcciDst.AUTO,
) -> None:
    """Drops a line of the scalar cache, or all of them."""
    refuse_keywords("dcci", dst=dst not in (DcciDst.AUTO, DcciDst.CACHELINE_OUT) and dst)
    tensor = as_tensor(target)
    if member(cache_line, CacheLine) is CacheLine.ENTIRE_DATA_CACHE:
        space = ir.Verbatim("#pto.address_space<gm>")
        current().op("pto.cmo.cacheinvalid", attributes={"space": space})
        return
    start = tensor.pointer + (tensor.offset(offset) if isinstance(offset, Sequence) else offset)
    current().op("pto.cmo.cacheinvalid", [view(start, [1], [1], "nd")])


def set_mm_layout_transform(*, enabled: bool) -> None:
    """Chooses the order in which results leave Acc, which changes no value."""
    if not isinstance(enabled, bool):
        raise CompileError(f"enabled is True or False, not {enabled!r}")
    current().op("pto.set_mm_layout", attributes={"by_columns": ir.Verbatim(str(enabled).lower())})
