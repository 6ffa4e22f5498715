"""VPTO and VMI through pto-run."""

import numpy as np
import pytest
from running import INPUTS, results, run

PROGRAM = INPUTS / "registers.pto"
X = np.arange(128, dtype=np.float32)


@pytest.mark.parametrize("entry", ["vpto", "vmi"])
def test_masks_keep_the_tail_out(entry):
    [found] = results(PROGRAM, X, "--entry", entry, "--check")
    np.testing.assert_array_equal(found, np.where(X < 100, X - 99, X))


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("!v = !pto.vreg<64xf32>", "!v = !pto.vreg<32xf32>", "has 64 lanes of f32, not 32"),
        ('"PAT_ALL"', '"PAT_SOME"', "PAT_SOME"),
        ('"a5"', '"a3"', "a5"),
        ("%c64 = arith.constant 64", "%c64 = arith.constant 65", "must be a multiple of 32"),
        ('pto.wait_flag["PIPE_MTE2", "PIPE_V"', 'pto.set_flag["PIPE_MTE2", "PIPE_S"', "vlds"),
    ],
)
def test_a_mistake(tmp_path, right, wrong, complaint):
    (tmp_path / "k.pto").write_text(PROGRAM.read_text().replace(right, wrong))
    assert complaint in run(tmp_path / "k.pto", X, "--entry", "vpto").errors
