"""Kernels that span several chips. The first axis of each tensor is the rank.

They are host functions of the tile language, and every rank gets the same bits.
"""

import functools
import math
import sys
from collections.abc import Callable
from typing import Any

from .. import language
from .._core import arguments, cache, options
from .._core.dtypes import DataType, bytes_of
from .._core.errors import ArgumentError, Error, Location
from ..language import distributed as pld, entry, jit
from ..language.distributed.collectives import reduce_share
from ..runtime import RunConfig
from ..runtime.worker import DistributedConfig
from ._common import Tensor

pl: Any = language  # whose statements, such as `with pl.spmd`, type checkers do not follow

_REDUCTIONS = {"sum": "Sum", "max": "Max", "min": "Min", "prod": "Prod"}
_ADD, _AT_LEAST = pld.NotifyOp.AtomicAdd, pld.WaitCmp.Ge
_CHUNK = 8192  # elements that a block copies at once
_BLOCKS = 12  # of a task that waits for other ranks...
_TASKS_THAT_WAIT = 4  # ...so that this many fit the vector cores, and none keeps another out
_CUBES = 24

# ---- On each chip ----


@jit.inline
def _copy(dst: Any, src: Any) -> None:
    """This block's share of a row."""
    for at in pl.range(pl.get_block_idx() * _CHUNK, src.shape[1], pl.get_block_num() * _CHUNK):
        pl.store(pl.load(src, [0, at], [1, _CHUNK]), [0, at], dst)


@jit.inline
def _meet(signals: Any, cell: Any) -> None:
    """Holds every block of the task until all ranks have begun theirs."""
    ranks = pld.nranks(pld.get_comm_ctx(signals))
    for peer in pl.range(pl.get_block_idx(), ranks, pl.get_block_num()):
        pld.system.notify(signals, peer, [cell], 1, op=_ADD)
    pld.system.wait(signals, [cell], ranks, cmp=_AT_LEAST)


@jit.inline
def _reduce(window: Any, op: Any) -> None:
    """This block's share of this rank's, stored on every rank."""
    context, blocks = pld.get_comm_ctx(window), _blocks(window)
    share = pl.get_block_idx() * pld.nranks(context) + pld.rank(context)
    reduce_share(window, op, share, blocks * pld.nranks(context))


def _blocks(window: Any) -> int:
    """As many as have a chunk to work on."""
    return max(min(_BLOCKS, math.prod(window.shape) // (4 * _CHUNK)), 1)


def _flat(tensor: Any) -> Any:
    return pl.reshape(tensor, [1, math.prod(tensor.shape)])


@jit.inline
def _all_reduce(x: Any, out: Any, window: Any, signals: Any, op: Any) -> None:
    with pl.spmd(_blocks(x), name_hint="publish"):
        _copy(window, x)
    with pl.spmd(_blocks(x), name_hint="reduce"):
        _meet(signals, 0)
        _reduce(window, op)
    with pl.spmd(_blocks(x), name_hint="collect"):
        _meet(signals, 1)
        _copy(out, window)


@jit.inline
def _reduce_scatter(x: Any, out: Any, window: Any, signals: Any, op: Any) -> None:
    length = out.shape[1]
    with pl.spmd(_blocks(x), name_hint="publish"):
        _copy(window, x)
    own = pl.slice(window, [1, length], [0, pld.rank(pld.get_comm_ctx(window)) * length])
    with pl.spmd(_blocks(out), name_hint="reduce"):
        _meet(signals, 0)
        reduce_share(own, op, pl.get_block_idx(), _blocks(out), into=out)


@jit.inline
def _all_gather(x: Any, out: Any, window: Any, signals: Any, _: Any) -> None:
    length = x.shape[1]
    with pl.spmd(_blocks(x), name_hint="publish"):
        _copy(window, x)
    ranks = pld.nranks(pld.get_comm_ctx(window))
    for block in pl.spmd(min(ranks, _BLOCKS), name_hint="gather"):
        _meet(signals, 0)
        for peer in pl.range(block, ranks, _BLOCKS):
            pld.tensor.get(out, peer, window, [0, peer * length], [0, 0], [1, length])


def _rounded(size: int, most: int) -> int:
    return min(-(-size // 32) * 32, most)


@jit.inline
def _matmul_tile(a: Any, b: Any, row: Any, col: Any, shape: tuple[int, int], b_trans: bool) -> Any:
    """Of a @ b, in f32."""
    depth = _rounded(a.shape[1], 512 // bytes_of(a.dtype))
    total = pl.create_tensor(shape, pl.FP32)
    for k in pl.range(0, a.shape[1], depth):
        left = pl.slice(a, [shape[0], depth], [row, k])
        right = (
            pl.slice(b, [shape[1], depth], [col, k])
            if b_trans
            else pl.slice(b, [depth, shape[1]], [k, col])
        )
        total = pl.matmul_acc(total, left, right, b_trans=b_trans, init_cond=k == 0)
    return total


def _tiling(rows: int, cols: int) -> tuple[tuple[int, int], int, int]:
    """A tile's shape, the tiles across, and the rows of a band: about one tile for each cube."""
    tile = _rounded(rows, 128), _rounded(cols, 256)
    across = -(-cols // tile[1])
    return tile, across, tile[0] * max(min(_CUBES // across, -(-rows // tile[0])), 1)


def _bands(rows: int, cols: int) -> int:
    return -(-rows // _tiling(rows, cols)[2])


@jit.inline
def _matmul_all_reduce(
    a: Any, b: Any, out: Any, sums: Any, signals: Any, b_trans: bool, fused: bool, after: Any = None
) -> None:
    """A band of the result travels while the cubes go on to the next."""
    rows, cols = out.shape
    (tile, across, height), bands = _tiling(rows, cols), _bands(rows, cols)
    sums, signals = pl.no_dep(sums), pl.no_dep(signals)  # each task has a part of its own
    with pl.manual_scope():
        made = pl.array.create(bands, pl.TASK_ID)
        sent = pl.array.create(_TASKS_THAT_WAIT, pl.TASK_ID)
        for band in pl.range(bands):
            down = pl.min(height, rows - band * height + tile[0] - 1) // tile[0]
            with pl.spmd(down * across, name_hint="multiply", deps=[after]) as task:
                row = band * height + pl.get_block_idx() // across * tile[0]
                col = pl.get_block_idx() % across * tile[1]
                pl.assemble(sums, _matmul_tile(a, b, row, col, tile, b_trans), [row, col])
            made[band] = task
        for band in pl.range(bands):
            part = pl.slice(_flat(sums), [1, height * cols], [0, band * height * cols])
            deps = [made[band] if fused else made, sent[band % _TASKS_THAT_WAIT]]
            with pl.spmd(_blocks(part), name_hint="reduce", deps=deps) as task:
                _meet(signals, band)
                _reduce(part, pld.ReduceOp.Sum)
            sent[band % _TASKS_THAT_WAIT] = task
        with pl.spmd(2 * _blocks(out), name_hint="collect", deps=[sent]):
            _meet(signals, bands)
            _copy(_flat(out), _flat(sums))


@jit.inline
def _gated(x: Any, gate: Any, up: Any, hidden: Any) -> Any:
    """hidden = silu(x @ gate.T) * (x @ up.T). Gives its task."""
    tile = _rounded(hidden.shape[0], 64), _rounded(hidden.shape[1], 64)
    down, across = -(-hidden.shape[0] // tile[0]), -(-hidden.shape[1] // tile[1])
    with pl.spmd(min(down * across, _CUBES), name_hint="gate") as task:
        for index in pl.range(pl.get_block_idx(), down * across, pl.get_block_num()):
            row, col = index // across * tile[0], index % across * tile[1]
            gated = _matmul_tile(x, gate, row, col, tile, True)
            raised = _matmul_tile(x, up, row, col, tile, True)
            pl.assemble(hidden, gated / (pl.exp(-gated) + 1) * raised, [row, col])
    return task


# ---- On the host ----


@functools.cache
def _exchange(collective: Any, op: Any) -> Any:
    """The host function for one of the first three, on a row for each rank."""

    @jit
    def exchange(x: Any, out: Any, window: Any, signals: Any) -> None:
        collective(x, out, window, signals, op)

    @jit.host
    def host(x: Any, out: Any) -> None:
        row = [1, math.prod(x.shape[1:])]
        window = pld.window(pld.alloc_window_buffer(row, dtype=x.data_type), row, dtype=x.data_type)
        signals = pld.window(pld.alloc_window_buffer([2], dtype=pl.INT32), [2], dtype=pl.INT32)
        for r in pl.range(pld.world_size()):
            exchange(_flat(x[r]), _flat(out[r]), window, signals, device=r)

    return host


def _windows_for(out: Any) -> tuple[Any, Any]:
    """A matmul's sums and signals."""
    shape, cells = out.shape[1:], [_bands(*out.shape[1:]) + 1]
    sums = pld.alloc_window_buffer(shape, dtype=out.data_type)
    signals = pld.alloc_window_buffer(cells, dtype=pl.INT32)
    return pld.window(sums, shape, dtype=out.data_type), pld.window(signals, cells, dtype=pl.INT32)


@functools.cache
def _matmul_host(b_trans: bool, fused: bool) -> Any:
    @jit
    def matmul_all_reduce(a: Any, b: Any, out: Any, sums: Any, signals: Any) -> None:
        _matmul_all_reduce(a, b, out, sums, signals, b_trans, fused)

    @jit.host
    def host(a: Any, b: Any, out: Any) -> None:
        windows = _windows_for(out)
        for r in pl.range(pld.world_size()):
            matmul_all_reduce(a[r], b[r], out[r], *windows, device=r)

    return host


@jit
def _ffn(x: Any, gate: Any, up: Any, down: Any, out: Any, sums: Any, signals: Any) -> None:
    hidden = pl.create_tensor([x.shape[0], gate.shape[0]], x.dtype)
    _matmul_all_reduce(hidden, down, out, sums, signals, True, True, _gated(x, gate, up, hidden))


@jit.host
def _parallel_ffn(x: Any, gate: Any, up: Any, down: Any, out: Any) -> None:
    windows = _windows_for(out)
    for r in pl.range(pld.world_size()):
        _ffn(x, gate[r], up[r], down[r], out[r], *windows, device=r)


# ---- From Python ----


def _measure(**tensors: tuple[Tensor, str]) -> tuple[DataType, dict[str, int]]:
    """Checks the tensors against the names of their axes. Gives their dtype and those sizes."""
    sizes: dict[str, int] = {}
    dtypes = set()
    for name, (tensor, axes) in tensors.items():
        dtype, shape = entry.described(tensor, name)
        dtypes.add(dtype)
        names = axes.split()
        if names[-1] == "...":
            names[-1:] = [f"axis {axis}" for axis in range(len(names) - 1, len(shape))]
        wanted = [sizes.setdefault(axis, size) for axis, size in zip(names, shape, strict=False)]
        if len(shape) != len(names) or wanted != list(shape) or 0 in shape:
            raise ArgumentError(
                f"'{name}' expects the axes [{axes}], none of them empty, but has {list(shape)}"
                + "".join(
                    f"; {a} is {n}"
                    for a, n, has in zip(names, wanted, shape, strict=False)
                    if n != has
                )
            )
    if len(dtypes) > 1:
        raise ArgumentError(
            f"the tensors must have one dtype, not {sorted(d.name for d in dtypes)}"
        )
    return dtypes.pop(), sizes


def _run(host: Any, inputs: list[Tensor], shape: list[int], dtype: DataType) -> Tensor:
    out = arguments.filled(shape, dtype, 0, inputs)
    target = options.current().target or cache.environment()[0]
    config = RunConfig(
        platform="a5" if target == "a5" else "a2a3",
        distributed_config=DistributedConfig(list(range(shape[0]))),
    )
    host(*inputs, out, config=config)
    return out


def _located(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """An error in the arguments is shown at the call."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Tensor:
        try:
            return function(*args, **kwargs)
        except Error as error:
            caller = sys._getframe(1)
            raise error.at(Location(caller.f_code.co_filename, caller.f_lineno)) from None

    return call


def _reduction(op: str) -> Any:
    if op not in _REDUCTIONS:
        raise ArgumentError(f"op is one of {', '.join(_REDUCTIONS)}, not {op!r}")
    return pld.ReduceOp[_REDUCTIONS[op]]


@_located
def all_reduce(x: Tensor, op: str = "sum") -> Tensor:
    """[ranks, n, ...] to the same shape: each rank gets the reduction of all the ranks' slices."""
    dtype, _ = _measure(x=(x, "ranks n ..."))
    return _run(_exchange(_all_reduce, _reduction(op)), [x], [*x.shape], dtype)


@_located
def all_gather(x: Tensor) -> Tensor:
    """[ranks, n, ...] to [ranks, ranks * n, ...]: each rank gets all the slices, joined."""
    dtype, size = _measure(x=(x, "ranks n ..."))
    shape = [size["ranks"], size["ranks"] * size["n"], *x.shape[2:]]
    return _run(_exchange(_all_gather, None), [x], shape, dtype)


@_located
def reduce_scatter(x: Tensor, op: str = "sum") -> Tensor:
    """[ranks, ranks * n, ...] to [ranks, n, ...]: rank r gets part r of the reduction."""
    dtype, size = _measure(x=(x, "ranks n ..."))
    if size["n"] % size["ranks"]:
        raise ArgumentError(f"{size['n']} rows cannot be dealt evenly to {size['ranks']} ranks")
    shape = [size["ranks"], size["n"] // size["ranks"], *x.shape[2:]]
    return _run(_exchange(_reduce_scatter, _reduction(op)), [x], shape, dtype)


def _check_float(dtype: DataType) -> None:
    if dtype not in (pl.FP16, pl.BF16, pl.FP32):
        raise ArgumentError(f"a matmul expects FP16, BF16 or FP32, not {dtype.name}")


@_located
def matmul_all_reduce(a: Tensor, b: Tensor, *, b_trans: bool = False, fused: bool = True) -> Tensor:
    """Each rank gets the sum over r of a[r] @ b[r]. Unless `fused`, nothing travels until a rank's
    whole matmul is done."""
    dtype, size = _measure(a=(a, "ranks m k"), b=(b, "ranks n k" if b_trans else "ranks k n"))
    _check_float(dtype)
    shape = [size["ranks"], size["m"], size["n"]]
    return _run(_matmul_host(bool(b_trans), bool(fused)), [a, b], shape, dtype)


@_located
def parallel_ffn(x: Tensor, gate: Tensor, up: Tensor, down: Tensor) -> Tensor:
    """`ffn` with the hidden axis dealt to the ranks, each of which gets the whole result."""
    dtype, size = _measure(
        x=(x, "tokens inputs"),
        gate=(gate, "ranks hidden inputs"),
        up=(up, "ranks hidden inputs"),
        down=(down, "ranks outputs hidden"),
    )
    _check_float(dtype)
    shape = [size["ranks"], size["tokens"], size["outputs"]]
    return _run(_parallel_ffn, [x, gate, up, down], shape, dtype)
