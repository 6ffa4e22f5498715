"""Each chip adds its left neighbour's row to its own: `python ring.py 4`, or under mpirun."""

import sys

import numpy as np

import pypto.language as pl
import pypto.language.distributed as pld
from pypto.ir.distributed_compiled_program import DistributedConfig
from pypto.runtime import RunConfig

WIDTH = 256


@pl.jit
def add_neighbour(x, y, inbox, arrived):
    with pl.at(level=pl.Level.CORE_GROUP):
        context = pld.get_comm_ctx(inbox)
        right = (pld.rank(context) + 1) % pld.nranks(context)
        pld.tensor.put(inbox, right, x)
        pld.system.notify(arrived, right, [0], 1, op=pld.NotifyOp.Set)
        pld.system.wait(arrived, [0], 1, cmp=pld.WaitCmp.Eq)
        y[:] = x + inbox


@pl.jit.host
def ring(x, y):
    rows = pld.alloc_window_buffer([1, WIDTH], dtype=pl.FP32)
    signals = pld.alloc_window_buffer([1], dtype=pl.INT32)
    for r in pl.range(pld.world_size()):
        inbox = pld.window(rows, [1, WIDTH], dtype=pl.FP32)
        add_neighbour(x[r], y[r], inbox, pld.window(signals, [1], dtype=pl.INT32), device=r)


if __name__ == "__main__":
    ranks = int(sys.argv[1]) if len(sys.argv) > 1 else 2
    x = np.random.default_rng().random((ranks, 1, WIDTH), np.float32)
    y = np.empty_like(x)
    ring(x, y, config=RunConfig(distributed_config=DistributedConfig(list(range(ranks)))))
    assert np.array_equal(y, x + np.roll(x, 1, axis=0))
    print(f"{ranks} ranks agree with NumPy")
