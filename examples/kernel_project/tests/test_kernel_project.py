import os
import subprocess
from pathlib import Path

import pytest
import torch
import torch_npu
from jit import load


@pytest.fixture(scope="module")
def scale():
    return load("scale")


@pytest.mark.parametrize("blocks", [1, 24, 48])
def test_scale(scale, blocks):
    x = torch.randn(300_001).npu()
    y = torch.empty_like(x)
    scale(blocks, x, y, x.numel(), 3.0)
    assert torch.equal(y.cpu(), 3 * x.cpu())


def test_a_short_output_is_noticed(scale):
    x, y = torch.randn(5000).npu(), torch.empty(4000, device="npu")
    scale(1, x, y, x.numel(), 3.0)
    with pytest.raises(Exception, match=r"scale\.cpp:22: TSTORE: writes outside its tensor"):
        torch.npu.synchronize()


def test_matmul_relu():
    a, b = torch.randn(2, 30, 64, 64, dtype=torch.half).npu()
    c = torch.empty(a.shape, device="npu")
    load("matmul_relu")(len(a), a, b, c)
    torch.testing.assert_close(c, torch.relu(a.float() @ b.float()), atol=1e-4, rtol=1e-4)


def test_the_operator(tmp_path):
    packages = {"TORCH_PATH": torch, "TORCH_NPU_PATH": torch_npu}
    paths = [f"-D{name}={os.path.dirname(module.__file__)}" for name, module in packages.items()]
    subprocess.run(["cmake", "-S", Path(__file__).parents[1], "-B", tmp_path, *paths], check=True)
    subprocess.run(["cmake", "--build", tmp_path], check=True)
    torch.ops.load_library(tmp_path / "liboperators.so")
    x = torch.randn(10_000, device="npu")
    assert torch.equal(torch.ops.kernel_project.scale(x, 0.5), x / 2)
