"""Collectives within a kernel, which every rank calls. host.py has those of a host function.

Each leaves its signals as it found them, and may be followed at once by any use of its tensors.
"""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..._core.dtypes import DataType
from ..._core.errors import CompileError, UnsupportedError
from ..._reader import regions, scalar
from ..._reader.scalar import Int
from ...runtime.plan import ReduceOp
from .. import arithmetic, data, graph, memory, numbers, shaping
from ..data import Data
from . import remote
from .remote import NotifyOp, WaitCmp

_TILE_CHUNK, _GROUP_CHUNK, _LINE = 4096, 32768, 32  # elements: the most at once, and the fewest
_GROUP_DTYPES = (DataType.DT_FP32, DataType.DT_INT32)  # TREDUCE would round others at each step
_LARGEST_GROUP = 16
_COMBINE = {ReduceOp.Sum: "add", ReduceOp.Max: "max", ReduceOp.Min: "min", ReduceOp.Prod: "mul"}


def _repeat(start: Int, stop: Int, step: Int, body: Callable[[Int], None]) -> None:
    regions.loop([], (start, stop, step), (None, None), body)


def _flat(tensor: Data, what: str) -> Data:
    """As one row."""
    if not tensor.is_current():
        raise CompileError(f"{what} expects a tensor in global memory, not one on the chip")
    window, dense = tensor.window, data.dense_strides(tensor.shape)
    assert window
    for size, stride, wanted in zip(tensor.shape, window.strides, dense, strict=True):
        if not data.is_one(size) and not scalar.provably_equal(stride, wanted):
            raise UnsupportedError(f"{what} of a tensor that is not contiguous is not supported")
    count, valid, room = map(numbers.product, (tensor.shape, tensor.valid, window.room))
    rest = numbers.every(
        scalar.wrap(a) == b for a, b in zip(tensor.valid[1:], tensor.shape[1:], strict=True)
    )
    if numbers.product(tensor.shape[:-1]) != 1:
        scalar.require(rest, f"{what} expects whole rows, but some columns are not valid")
    window = replace(window, strides=(count, 1), room=(1, room))
    return Data(tensor.dtype, (1, count), (1, valid), window)


def _window_row(tensor: object, what: str) -> Data:
    graph.current().in_core(what)
    return _flat(remote.in_window(tensor, what), what)


def _part(row: Data, index: Int, parts: int, what: str) -> Data:
    count = row.shape[1]
    scalar.require(count % parts == 0, f"{what} cannot deal {{}} elements to {parts} ranks", count)
    return memory.view(row, (1, count // parts), (0, index * (count // parts)))


def _who(tensor: Data) -> tuple[Int, int]:
    context = remote.get_comm_ctx(tensor)
    return remote.rank(context), context.count


def barrier(signal: Data) -> Data:
    """Each rank counts the others' arrivals, and takes one from each count as it leaves."""
    cells = _window_row(signal, "barrier")
    me, count = _who(cells)
    message = f"{count} ranks need as many signals, not {{}}"
    scalar.require(scalar.wrap(cells.shape[1]) >= count, message, cells.shape[1])
    add = functools.partial(remote.notify, cells, op=NotifyOp.AtomicAdd)

    def await_rank(peer: Int) -> None:
        remote.wait(cells, [0, peer], 1, cmp=WaitCmp.Ge)
        add(me, [0, peer], -1)

    _repeat(0, count, 1, lambda peer: add(peer, [0, me], 1))
    _repeat(0, count, 1, await_rank)
    return signal


def _reduce_as_tiles(op: ReduceOp, sources: list[Data], targets: list[Data]) -> None:
    dtype, shape = sources[0].dtype, sources[0].shape
    wide = DataType.DT_FP32 if dtype.is_float else dtype
    tiles = (shaping.cast(memory.load(source, [0, 0], shape), wide) for source in sources)
    total = functools.reduce(functools.partial(arithmetic.binary, _COMBINE[op]), tiles)
    total = shaping.cast(total, dtype, "rint")
    for target in targets:
        memory.store(total, [0, 0], target)


def _reduce_as_group(op: ReduceOp, sources: list[Data], targets: list[Data]) -> None:
    root = {"root": "0 : i32"}
    how = {"reduceOp": f"#pto<reduce_op {op.name.lower()}>", **root}
    remote.staged("treduce", [targets[0], *sources], how)
    if len(targets) > 1:
        remote.staged("tbroadcast", targets, root)
    memory.record_store(targets[0])


def reduce_share(
    tensor: Data, op: ReduceOp, share: Int, shares: int, into: Data | None = None
) -> None:
    """Reduces every `shares`th chunk over the ranks, in their order, and stores it in place on each
    of them, or else in a row of this one's. 16-bit floats are combined as f32."""
    row = _window_row(tensor, "a reduction")
    if not isinstance(op, ReduceOp):
        raise CompileError(f"a reduction expects a pld.ReduceOp, not {op!r}")
    (me, count), length = _who(row), row.valid[1]
    has_instruction = (
        row.dtype in _GROUP_DTYPES and op is not ReduceOp.Prod and count <= _LARGEST_GROUP
    )
    reduce, chunk = (
        (_reduce_as_group, _GROUP_CHUNK) if has_instruction else (_reduce_as_tiles, _TILE_CHUNK)
    )
    if isinstance(length, int):
        chunk = min(chunk, max(-(-length // (shares * _LINE)), 1) * _LINE)
    sources = [remote.on_rank(row, peer, "a reduction") for peer in range(count)]
    # Each rank begins with another peer, so that all the links are busy.
    others = (remote.on_rank(row, (me + i) % count, "a reduction") for i in range(1, count))
    targets = [row, *others] if into is None else [into]

    def parts(rows: list[Data], at: Int) -> list[Data]:
        return [memory.view(each, (1, chunk), (0, at)) for each in rows]

    _repeat(
        share * chunk,
        length,
        shares * chunk,
        lambda at: reduce(op, parts(sources, at), parts(targets, at)),
    )


def check_mode(mode: str) -> None:
    if mode not in ("mesh", "ring"):
        raise CompileError(f"allreduce's mode is mesh or ring, not {mode!r}")


def allreduce(
    target: Data,
    signal: Data | None = None,
    *,
    op: ReduceOp = ReduceOp.Sum,
    mode: str = "mesh",
    core_num: int = 1,
) -> Data:
    """In place. Each rank reduces its share for all, whatever the mode."""
    check_mode(mode)
    if signal is None or core_num != 1:
        raise CompileError("in a kernel, allreduce needs a signal, and runs on one core")
    barrier(signal)
    reduce_share(target, op, *_who(signal))
    barrier(signal)
    return target


def reduce_scatter(target: Data, signal: Data, *, op: ReduceOp = ReduceOp.Sum) -> Data:
    """Rank r's part r becomes the reduction of all ranks' part r."""
    row = _window_row(target, "reduce_scatter")
    barrier(signal)
    own = _part(row, *_who(row), "reduce_scatter")
    reduce_share(own, op, 0, 1, into=own)
    barrier(signal)
    return target


def broadcast(target: Data, signal: Data, *, root: int) -> Data:
    """Every rank's `target` becomes the root's."""
    row = _window_row(target, "broadcast")
    barrier(signal)
    source = remote.on_rank(row, root, "broadcast")
    is_other = scalar.wrap(_who(row)[0]) != root
    regions.branch([], is_other, lambda: remote.copy("get", row, source), lambda: None)
    barrier(signal)
    return target


def _exchange(what: str, target: Data, signal: Data, sent: Callable[[Int], Data]) -> None:
    """Puts `sent(peer)` in this rank's part of each peer's target."""
    row = _window_row(target, what)
    me, count = _who(row)
    own = _part(row, me, count, what)

    def send(turn: Int) -> None:
        peer = (me + turn) % count
        remote.copy("put", remote.on_rank(own, peer, what), sent(peer))

    barrier(signal)
    _repeat(0, count, 1, send)
    barrier(signal)


def _source(tensor: object, target: Data, what: str) -> Data:
    row = _flat(data.wanted(tensor, what), what)
    if row.window and target.window and row.window.buffer is target.window.buffer:
        raise CompileError(f"{what} expects its source and its target in different buffers")
    return row


def allgather(local_data: Data, target: Data, signal: Data) -> Data:
    """Every rank's part r becomes rank r's `local_data`."""
    source = _source(local_data, remote.in_window(target, "allgather"), "allgather")
    _exchange("allgather", target, signal, lambda _: source)
    return target


def all_to_all(input: Data, target: Data, signal: Data) -> Data:
    """Rank r's part s becomes part r of rank s's `input`."""
    source = _source(input, remote.in_window(target, "all_to_all"), "all_to_all")
    count = remote.get_comm_ctx(target).count
    _exchange("all_to_all", target, signal, lambda peer: _part(source, peer, count, "all_to_all"))
    return target


def all_to_all_v(
    input: Data, target: Data, signal: Data, send_counts: Data, recv_counts: Data
) -> Data:
    """The same, and tells each peer how many of the rows of its part count."""
    source = _source(input, remote.in_window(target, "all_to_all_v"), "all_to_all_v")
    counts, received = _flat(send_counts, "send_counts"), _window_row(recv_counts, "recv_counts")
    me, count = _who(received)

    def sent(peer: Any) -> Data:
        rows = numbers.clamp(memory.read(counts, [0, peer]), target.shape[0] // count)
        remote.notify(received, peer, [0, me], rows, op=NotifyOp.Set)
        return _part(source, peer, count, "all_to_all_v")

    _exchange("all_to_all_v", target, signal, sent)
    return target
