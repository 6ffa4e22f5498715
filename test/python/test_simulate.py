"""The launcher. Its stand-ins change torch for good, so one other process tries them all."""

import subprocess
import sys
from pathlib import Path

import pytest
import torch

from pypto.simulate import __main__ as launcher, operators


def test_a_program_for_an_npu():
    program = Path(__file__).with_name("npu_program.py")
    command = [sys.executable, "-m", "pypto.simulate", program, "--rows", "5"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    assert result.stdout == "checked 5 rows on npu:0\n"


def test_nothing_is_supplied_until_it_is_asked_for():
    assert "torch_npu" not in sys.modules
    assert not hasattr(torch.Tensor, "npu")


@pytest.mark.parametrize(("arguments", "message"), [([], "usage:"), (["no.py"], "no file 'no.py'")])
def test_a_wrong_command(arguments, message, monkeypatch):
    monkeypatch.setattr(sys, "argv", sys.argv)
    with pytest.raises(SystemExit, match=message):
        launcher.main(arguments)


def test_operators():
    x = torch.tensor([[1.0, -2.0], [0.0, 0.0]])
    quantized, scale = operators.npu_dynamic_quant(x)
    assert quantized.tolist() == [[64, -127], [0, 0]]
    assert scale.tolist() == pytest.approx([2 / 127, 0])
    two, one = torch.tensor([2.0, 100.0]), torch.ones(2)
    assert operators.npu_quantize(x, two, one, torch.qint8, -1, False).tolist()[0] == [3, -128]
    assert operators.npu_quantize(x * 8, two, None, torch.qint8, -1).tolist()[0] == [4, 0]
    assert operators.npu_swiglu(x)[0].item() == pytest.approx(-2 * torch.sigmoid(one)[0].item())
    a = torch.tensor([[1, 2], [3, 4]], dtype=torch.int8)
    given = {"pertoken_scale": torch.tensor([1.0, 0.5]), "output_dtype": torch.float32}
    for bias, row in [(one.int(), [16, 1150]), (one, [16, 1101])]:
        assert operators.npu_quant_matmul(a, a, two, bias=bias, **given)[1].tolist() == row
