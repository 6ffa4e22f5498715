"""The distributed half of pypto.language."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from processes import MPIRUN, finish

import pypto
import pypto.language as pl
import pypto.language.distributed as pld
from pypto.ir.distributed_compiled_program import DistributedConfig
from pypto.runtime import ChipWorker, RunConfig

pytestmark = pytest.mark.usefixtures("_checked")

RING = Path(__file__).parents[2] / "examples" / "ring.py"
CORE = pl.Level.CORE_GROUP
W = 48


def on(ranks, **settings):
    return RunConfig(distributed_config=DistributedConfig(list(range(ranks))), **settings)


def integers(*shape):
    return np.random.default_rng(sum(shape)).integers(-9, 9, shape).astype("f4")


def new_window(shape, dtype=pl.FP32):
    return pld.window(pld.alloc_window_buffer(shape, dtype=dtype), shape, dtype=dtype)


def line_of(comment):
    lines = Path(__file__).read_text().splitlines()
    [number] = [n for n, text in enumerate(lines, 1) if text.endswith(f"# {comment}")]
    return number


def children():
    tasks = Path(f"/proc/{os.getpid()}/task").iterdir()
    return [pid for task in tasks for pid in (task / "children").read_text().split()]


# ---- In kernels ----


@pl.jit.incore
def everything(x, out, a, b, signals):
    """`x` has a row for each rank, and `out` a page like it for each result."""
    context = pld.get_comm_ctx(a)
    me, ranks = pld.rank(context), pld.nranks(context)
    right = (me + 1) % ranks

    def refill():
        pld.tensor.barrier(signals)
        pld.tensor.put(a, me, x)

    def keep(page, tensor):
        pl.store(pl.load(tensor, [0, 0], [ranks, W]), [page * ranks, 0], out)

    pld.tensor.put(b, right, x, [0, 8], [1, 0], [1, 24], chunk_rows=1, chunk_cols=8, pipeline=True)
    pld.tile.remote_store(pl.load(x, [0, 0], [1, W]), b, 0, [1, 0], atomic=pld.AtomicType.Add)
    refill()
    keep(0, b)
    pld.tensor.barrier(signals)
    pl.store(pld.tile.remote_load(a, right, [0, 0], [ranks, W], [1, 5]), [ranks, 0], out)
    pld.tensor.get(out, right, a, [2 * ranks, 0], [0, 0], [ranks, W])
    keep(3, pld.tensor.allreduce(a, signals, op=pld.ReduceOp.Prod))
    refill()
    keep(4, pld.tensor.reduce_scatter(a, signals))
    refill()
    keep(5, pld.tensor.broadcast(a, signals, root=1))
    keep(6, pld.tensor.allgather(x[1:2, :], b, signals))
    keep(7, pld.tensor.all_to_all(x, b, signals))


@pl.jit.host
def run_everything(x, out):
    ranks = pld.world_size()
    windows = new_window([ranks, W]), new_window([ranks, W]), new_window([ranks, 1], pl.INT32)
    for r in pl.range(ranks):
        everything(x[r], pl.reshape(out[r], [8 * ranks, W]), *windows, device=r)


def collected(x):
    """What allreduce with Prod, reduce_scatter, broadcast from 1, allgather of row 1 and
    all_to_all give."""
    wanted = np.zeros((len(x), 5, *x.shape[1:]), "f4")
    wanted[:, 0], wanted[:, 1], wanted[:, 2], wanted[:, 3] = x.prod(0), x, x[1], x[:, 1]
    wanted[range(len(x)), 1, range(len(x))] = x.sum(0)
    wanted[:, 4] = x.transpose(1, 0, 2)
    return wanted


@pytest.mark.parametrize(("ranks", "per_host"), [(2, 4), (3, 1), (4, 4)], ids=["2", "3 TCP", "4"])
def test_every_operation_of_a_kernel(ranks, per_host, monkeypatch):
    monkeypatch.setenv("PTO_RANKS_PER_HOST", str(per_host))
    x, out = integers(ranks, ranks, W), np.zeros((ranks, 8, ranks, W), "f4")
    with run_everything.compile(x, out, config=on(ranks)).prepare() as worker:
        worker(x, out)
    wanted, after = np.zeros_like(out), np.roll(x, -1, 0)
    wanted[:, 0, 0, 8:32] = np.roll(x, 1, 0)[:, 1, :24]
    wanted[0, 0, 1] = x[:, 0].sum(0)
    wanted[:, 1, 0, :5], wanted[:, 2], wanted[:, 3:] = after[:, 0, :5], after, collected(x)
    np.testing.assert_array_equal(out, wanted)


@pl.jit.incore
def pass_product(x, y, inbox, signal):
    """The cube core stores and loads, while a vector core signals."""
    other = 1 - pld.rank(pld.get_comm_ctx(inbox))
    pld.tensor.remote_store(pl.matmul(x, x), inbox, other, [0, 0])
    pld.system.notify(signal, other, [0], 1, op=pld.NotifyOp.Set)
    pld.system.wait(signal, [0], 1, cmp=pld.WaitCmp.Eq)
    y[:] = pl.matmul(inbox, x)


@pl.jit.host
def products_in_pairs(x, y):
    first = new_window([32, 32]), new_window([1], pl.INT32)
    second = new_window([32, 32]), new_window([1], pl.INT32)
    for r in pl.range(4):
        pass_product(x[r], y[r], *(second if r % 2 else first), device=r)


def test_the_ranks_of_a_window_number_one_another():
    x, y = integers(4, 32, 32), np.zeros((4, 32, 32), "f4")
    products_in_pairs(x, y, config=on(4))
    np.testing.assert_array_equal(y, np.roll(x @ x, 2, 0) @ x)


# ---- On the host ----


@pl.jit
def add(x, y: pl.Out[pl.Tensor], more: pl.Scalar[pl.FP32]):
    with pl.at(level=CORE):
        y[:] = x + more
    return y


def copy_each(source, target):
    for r in pl.range(pld.world_size()):
        add(source(r), target(r), 0, device=r)


@pl.jit.host
def host_collectives(x, out):
    a, b = new_window(x.shape[1:]), new_window(x.shape[1:])
    results = [
        lambda: pld.tensor.allreduce(a, op=pld.ReduceOp.Prod),
        lambda: pld.tensor.reduce_scatter(a, None),
        lambda: pld.tensor.broadcast(a, None, root=1),
        lambda: pld.tensor.allgather(a[1], b, None),
        lambda: pld.tensor.all_to_all(a, b, None),
    ]
    for page in pl.range(5):
        copy_each(lambda r: x[r], lambda r: a)
        result = results[page]()
        for r in pl.range(pld.world_size()):
            add(result, out[r, page], 0, device=r)


@pl.jit.incore
def deal(x, counts, y, told, inbox, tallies, signals):
    pld.tensor.all_to_all_v(x, inbox, signals, counts, tallies)
    y[:], told[:] = inbox + 0.0, tallies + 0


@pl.jit.host
def deal_everywhere(x, counts, y, told):
    windows = new_window([6, W]), *(new_window([1, 3], pl.INT32) for _ in range(2))
    for r in pl.range(3):
        deal(x[r], counts[r], y[r], told[r], *windows, device=r)


def test_all_to_all_v_tells_how_many_rows_count():
    x, counts = integers(3, 6, W), np.array([[[0, 1, 2]], [[9, 0, 1]], [[1, 1, -1]]], "i4")
    y, told = np.zeros_like(x), np.zeros_like(counts)
    deal_everywhere(x, counts, y, told, config=on(3))
    np.testing.assert_array_equal(y.reshape(3, 3, -1), x.reshape(3, 3, -1).transpose(1, 0, 2))
    np.testing.assert_array_equal(told[:, 0], counts[:, 0].T.clip(0, 2))


@pytest.mark.parametrize("per_host", [3, 1], ids=["shared memory", "TCP"])
def test_the_hosts_collectives(per_host, monkeypatch):
    monkeypatch.setenv("PTO_RANKS_PER_HOST", str(per_host))
    x, out = integers(3, 3, W), np.zeros((3, 5, 3, W), "f4")
    with host_collectives.compile(x, out, config=on(3)).prepare() as worker:
        worker(x, out)
    np.testing.assert_array_equal(out, collected(x))


@pl.program
class Relay:
    @pl.function(level=pl.Level.HOST, role=pl.Role.SubWorker)
    def double(self, x: pl.InOut[pl.Tensor]):
        x *= 2

    @pl.function(level=pl.Level.HOST, role=pl.Role.SubWorker)
    def look(self, x): ...

    @pl.function(level=pl.Level.HOST, role=pl.Role.Orchestrator)
    def main(
        self,
        x: pl.Tensor[[3, W], pl.FP32],
        more: pl.Scalar[pl.FP32],
        y: pl.Out[pl.Tensor[[3, W], pl.FP32]],
    ):
        first = add(x, pl.create_tensor([3, W], pl.FP32), more, device=1)
        second = add(first, pl.create_tensor([3, W], pl.FP32), more * 10, device=0)
        self.double(second)
        self.look(second)
        return add(second, y, 0, device=1)


@pl.jit.host
def count(weights, y):
    total = new_window([3, W])
    for r in pl.range(pld.world_size()):
        add(total, y[r], 1, device=r)
        add(y[r], total, 0, device=r)
        add(weights[r], weights[r + 2], r, device=r)


def test_a_worker_with_callbacks_and_resident_tensors():
    x, y, seen = integers(4, 3, W), np.zeros((2, 3, W), "f4"), []
    relay = pypto.ir.compile(Relay, distributed_config=DistributedConfig([4, 7]))
    counter = count.compile(x, y, config=on(2))
    with pytest.raises(ValueError, match="'look' has no body"):
        relay.prepare()
    settings = {"persistent": True, "reset_persistent_windows": False}
    callbacks = {"look": lambda tensors: seen.append(tensors[0].copy())}
    before = children()
    with relay.prepare(extra_compiled=[counter], callbacks=callbacks, **settings) as worker:
        weights = worker.alloc_stacked_tensor(x, worker_ids=[0, 1, 0, 1])
        worker.run(counter, weights, y)
        handle = worker.submit(relay, x[0], 1.0)
        np.testing.assert_array_equal(handle.result(), 2 * (x[0] + 11))
        np.testing.assert_array_equal(seen, [handle.result()])
        worker.run(counter, weights, y)
        assert (y == 2).all()

        back = np.empty_like(x)
        worker.copy_stacked_from(weights, back)
        np.testing.assert_array_equal(back, [x[0], x[1], x[0], x[1] + 1])
        with pytest.raises(pypto.ArgumentError, match="gives rank 1 what 'x' has on rank 0"):
            worker.run(relay, weights[0], 1.0, y[0])
        worker.free_stacked_tensor(weights)
        with pytest.raises(ValueError, match="has been freed"):
            worker.run(counter, weights, y)
        with pytest.raises(pypto.RunError, match="are not in memory that it has"):
            worker.copy_from(back.ctypes.data, weights[0].data_ptr, 64)
    assert children() == before


def test_a_chip_worker_keeps_a_tensor():
    x, y = integers(3, W), np.zeros((3, W), "f4")
    with ChipWorker() as worker:
        kept = worker.alloc_tensor(x.shape, x.dtype)
        handle = worker.register(add.compile(x, y, pl.RUNTIME))
        handle(x, kept, 1)
        handle.compiled(kept, y, 2)
        assert worker.aicpu_dlopen_count == 1
    np.testing.assert_array_equal(y, x + 3)


def test_all_ranks_are_on_one_timeline(tmp_path, monkeypatch):
    monkeypatch.setenv("TILE_FWK_OUTPUT_DIR", str(tmp_path))
    x, out = integers(2, 2, W), np.zeros((2, 8, 2, W), "f4")
    run_everything(x, out, config=on(2, enable_chip_swimlane=True))
    np.testing.assert_array_equal(out[:, 3:], collected(x))
    [folder] = tmp_path.iterdir()
    for place in folder, folder / "CostModelSimulationOutput":
        events = json.loads((place / "merged_swimlane.json").read_text())["traceEvents"]
        first, second = (event for event in events if event.get("cat") == "vector")
        assert (first["pid"], second["pid"]) == (0, 1)
        assert first["ts"] < second["ts"] + second["dur"]  # they wait for each other
        assert second["ts"] < first["ts"] + first["dur"]


# ---- Failures ----


@pl.jit.incore
def misbehave(y, data, signal, how):
    me = pld.rank(pld.get_comm_ctx(data))
    y[:] = pl.full([1, W], pl.FP32, 1.0)
    if how == 0 and me == 1:
        pld.system.wait(signal, [0], 2, cmp=pld.WaitCmp.Ge)  # unanswered
    if how == 1:
        pld.system.notify(signal, me + 1, [0], 1, op=pld.NotifyOp.Set)  # no such rank
        pld.system.wait(signal, [0], 1, cmp=pld.WaitCmp.Eq)
    if how == 2:
        pld.tensor.put(data, 0, y)  # both write


@pl.jit.host
def misbehave_everywhere(y, how):
    data, signal = new_window([1, W]), new_window([1], pl.INT32)
    for r in pl.range(pld.world_size()):
        misbehave(y[r], data, signal, how, device=r)  # launches


@pytest.mark.parametrize(
    ("how", "message"),
    [
        (
            0,
            rf"rank 0 has ended\nrank 1 \(\S+:{line_of('launches')}\):\n.* waits for a signal to "
            rf"be >= 2, but it is 0 \(\S+:{line_of('unanswered')}\)",
        ),
        (1, rf"py:{line_of('no such rank')}\S* rank 1: there is no rank 2: they are 0 to 1"),
        (2, rf"py:{line_of('both write')}: TPUT: writes bytes 0 to 192 of rank 0's window, which"),
    ],
    ids=["deadlock", "fault", "race"],
)
def test_a_failure_names_the_rank_and_the_line(how, message):
    y = np.zeros((2, 1, W), "f4")
    with pytest.raises(pypto.RunError, match=message) as caught:
        misbehave_everywhere(y, how, config=on(2))
    assert caught.value.location.file == __file__
    assert not y.any()
    assert children() == []


@pl.jit.host
def mistaken(x, how):
    for r in pl.range(pld.world_size()):
        buffer = pld.alloc_window_buffer(64 + 64 * r * (how == 0))
        pld.window(buffer, [16 + (how == 1)], dtype=pl.FP32)
    if how == 2:
        add(x[0], x[1], 0, device=2)
    if how == 3:
        add(x[0, :, :8], x[1], 0)
    if how == 4:
        add(x[2], x[1], 0)
    if how == 5:
        misbehave(x[0], x[1], x[1], 0)
    if how == 6:
        pld.tensor.allreduce(x)


@pytest.mark.parametrize(
    ("how", "message"),
    [
        *enumerate(
            [
                "the ranks disagree on the size of .* 'buffer': 64 bytes, and then 128",
                r"Tensor\[\[17\], FP32\] takes 68 bytes, but the window buffer 'buffer' has 64",
                "there is no device 2: the ranks are 0 to 1",
                "only contiguous parts",
                r"\[1, 3, 48\] from \[2, 0, 0\] on is outside",
                "get_comm_ctx expects a pld.DistributedTensor",
                "allreduce expects what pld.window gives",
            ]
        )
    ],
)
def test_a_mistake_in_a_host_function(how, message):
    with pytest.raises(pypto.CompileError, match=message) as caught:
        mistaken(integers(2, 3, W), how, config=on(2))
    assert caught.value.location.file == __file__


@pytest.mark.parametrize("launcher", [[], [*MPIRUN, "-n", 3]], ids=["alone", "under mpirun"])
def test_the_example(launcher):
    assert finish([*launcher, sys.executable, RING, 3]) == (0, "3 ranks agree with NumPy\n", "")
