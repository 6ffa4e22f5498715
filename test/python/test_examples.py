"""The programs in examples/ and in the manual."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from support import assert_close, blank, run

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def demo():
    return runpy.run_path(str(EXAMPLES / "transformer_block.py"))


def test_transformer_block(demo, target):
    for tokens in [1, 64, 129, 300]:
        inputs = demo["make_inputs"](tokens)
        out = blank(inputs[0].shape)
        run(demo["transformer_block"], *inputs, out)
        assert_close(out, demo["reference"](*inputs), 10)


def test_the_demo_reports_a_mismatch(demo, capsys):
    inputs = demo["make_inputs"](5)
    expected = demo["reference"](*inputs)
    assert demo["demonstrate"]("cpu", inputs, expected)
    assert not demo["demonstrate"]("cpu", inputs, expected + 0.01)
    assert not demo["demonstrate"]("cpu", inputs, expected * np.nan)
    assert capsys.readouterr().out.count("MISMATCH") == 2


@pytest.mark.parametrize("name", ["add", "layer_norm", "quantized_linear", "paged_attention"])
def test_an_example_passes_its_own_check(name, target, capsys):
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    assert capsys.readouterr().out == f"{name} matches NumPy\n"
