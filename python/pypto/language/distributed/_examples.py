"""The examples in the docstrings of the tile language across chips."""

_PROGRAM = """
@pl.jit.incore
def kernel(x, sent, inbox, signals, counts):
    context = pld.get_comm_ctx(inbox)
    peer = (pld.rank(context) + 1) % pld.nranks(context)
    %s

def new_window(shape, dtype):
    return pld.window(pld.alloc_window_buffer(shape, dtype=dtype), shape, dtype=dtype)

@pl.jit.host
def main(x, sent):
    inbox = new_window([2, 64], pl.FP32)
    signals, counts = new_window([1, 2], pl.INT32), new_window([1, 2], pl.INT32)
    for r in pl.range(pld.world_size()):
        kernel(x[r], sent[r], inbox, signals, counts, device=r)

two = RunConfig(distributed_config=DistributedConfig([0, 1]))
main.compile(np.ones((2, 2, 64), np.float32), np.ones((2, 1, 2), np.int32), config=two)"""

_STATEMENTS = {
    "alloc_window_buffer window world_size get_comm_ctx rank nranks tensor.put": (
        "pld.tensor.put(inbox, peer, x)"
    ),
    "tensor.get": "$(x, peer, inbox)",
    "remote_load": "x[:] = $(inbox, peer, [0, 0], [2, 64])",
    "remote_store": "$(x + 1, inbox, peer, [0, 0])",
    "system.notify system.wait": (
        "pld.system.notify(signals, peer, [0, 0], 1, op=pld.NotifyOp.Set)\n"
        "    pld.system.wait(signals, [0, 0], 1, cmp=pld.WaitCmp.Eq)"
    ),
    "tensor.barrier": "$(signals)",
    "tensor.allreduce tensor.reduce_scatter": "$(inbox, signals, op=pld.ReduceOp.Sum)",
    "tensor.broadcast": "$(inbox, signals, root=0)",
    "tensor.allgather": "$(x[0:1, :], inbox, signals)",
    "tensor.all_to_all": "$(x, inbox, signals)",
    "tensor.all_to_all_v": "$(x, inbox, signals, sent, counts)",
}

TABLE = {
    "on the host": {names: _PROGRAM.replace("%s", code) for names, code in _STATEMENTS.items()}
}
