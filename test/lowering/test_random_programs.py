"""Random programs give NumPy's values on every target. PTO_TEST_SEEDS=FIRST:END tries others."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from random_programs import Program

PTO_RUN = Path(__file__).resolve().parents[2] / "build/bin/pto-run"
TARGETS = ["a2a3", "a5", "cpu"]


@pytest.mark.parametrize("seed", range(*map(int, os.getenv("PTO_TEST_SEEDS", "0:45").split(":"))))
def test_matches_the_model(seed, tmp_path):
    program = Program(seed)
    (tmp_path / "f.mlir").write_text(program.text())
    arguments, outputs = [], []
    for i, array in enumerate(program.inputs()):
        np.save(tmp_path / f"in{i}.npy", array)
        arguments.append(f"in{i}.npy")
        outputs.append(f"--out={i}=out{i}.npy")
    arguments += map(str, program.scalars.values())
    command = [PTO_RUN, "f.mlir", *arguments, *outputs, "--check", "--target", TARGETS[seed % 3]]
    command += ["--verify=1e-3"] * (seed % 4 == 0)  # the interpreter, after every pass
    # In strict mode, an order that simpler would not infer is an error.
    subprocess.run(command, cwd=tmp_path, check=True, env={**os.environ, "PTO_STRICT": "1"})

    for i, expected in enumerate(program.outputs()):
        largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
        np.testing.assert_allclose(np.load(tmp_path / f"out{i}.npy"), expected, atol=largest * 1e-6)
