"""Prints the bandwidth of the scaling kernel, from L2 and from memory."""

import torch
import torch_npu  # noqa: F401
from jit import load

scale = load("scale")
blocks = torch.npu.get_device_properties(0).cube_core_num
x, y = (torch.ones(1 << 22, device="npu") for _ in range(2))
flush = torch.empty(256 << 20, dtype=torch.uint8, device="npu")

for name, prepare in [("warm", x.sum), ("cold", flush.zero_)]:
    start, end = torch.npu.Event(enable_timing=True), torch.npu.Event(enable_timing=True)
    scale(blocks, x, y, x.numel(), 2.0)
    prepare()
    start.record()
    scale(blocks, x, y, x.numel(), 2.0)
    end.record()
    torch.npu.synchronize()
    print(f"{name}: {2 * x.nbytes / start.elapsed_time(end) / 1e6:.0f} GB/s")
