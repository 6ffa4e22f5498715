"""Written as for a machine with an NPU. test_simulate.py launches it."""

import argparse
import os

import torch
import torch_npu
import torchair

import pypto


@pypto.jit
def accumulate(x: pypto.Tensor, total: pypto.Tensor):
    total[:] = total + x


library = torch.library.Library("example", "FRAGMENT")
library.define("plus_one(Tensor x) -> Tensor")


@torch.library.impl(library, "plus_one", "NPU")
def plus_one(x):
    total = torch.ones(x.shape, device="npu")
    accumulate(x, total)
    return total


def main(rows):
    index = int(os.environ["TILE_FWK_DEVICE_ID"])
    torch.npu.set_device(index)
    x = torch.rand(rows, 8, device=f"npu:{index}")
    assert (x * 2).device.type == "npu"
    assert x.cpu().device.type == "cpu"
    assert x.npu() is x

    # A move copies, so the host's tensor keeps its zeros.
    host = torch.zeros(rows, 8)
    total = host.npu()
    accumulate(x, total)
    assert torch.equal(total, x)
    assert not host.any()

    # Captured work waits for a replay, which sees new contents.
    total, graph = host.to(x.device), torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        accumulate(x * 2, total)
        result = torch.ops.example.plus_one(total)
    assert not total.any()
    x.fill_(3)
    graph.replay()
    graph.replay()
    assert (result == 13).all()

    (graph := torch.npu.NPUGraph()).capture_begin()
    assert torch.npu.is_current_stream_capturing()
    accumulate(x, total)
    graph.capture_end()
    graph.replay()
    assert (total == 15).all()

    ranks = torch.arange(99.0, device="npu").sin().topk(50, sorted=False).values.tolist()
    assert ranks == sorted(ranks, reverse=True)

    weights = torch_npu.npu_format_cast(x, torch_npu.Format.FRACTAL_NZ)
    assert [torch_npu.get_npu_format(t) for t in (x, weights)] == [2, 29]
    compiled = torch.compile(torch.ops.example.plus_one, backend=torchair.get_npu_backend())
    assert (compiled(weights) == 4).all()
    assert not hasattr(torch_npu, "npu_fusion_attention")
    print(f"checked {rows} rows on {x.device}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--rows", type=int)
    main(parser.parse_args().rows)
