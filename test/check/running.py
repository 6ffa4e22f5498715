"""Runs pto-run on arrays and numbers."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import _ptoc

TOOLS = Path(_ptoc.libraries()[0]).resolve().parents[1] / "bin"
INPUTS = Path(__file__).parent / "Inputs"


@dataclass
class Result:
    errors: str  # empty on success
    arrays: list  # the array arguments afterwards


def run(program, *arguments):
    """An argument that is no array is a word of the command."""
    with tempfile.TemporaryDirectory() as folder:
        words, outputs = [], []
        for index, argument in enumerate(arguments):
            if isinstance(argument, np.ndarray):
                np.save(f"{folder}/{index}.npy", argument)
                outputs.append(f"{folder}/out{index}.npy")
                words += [f"{folder}/{index}.npy", f"--out={index}={outputs[-1]}"]
            else:
                words.append(str(argument))
        command = [TOOLS / "pto-run", program, *words]
        done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)
        assert done.returncode == (1 if "error: " in done.stderr else 0), done.stderr
        if done.returncode:
            return Result(done.stderr, [])
        return Result("", [np.load(path) for path in outputs])


def results(program, *arguments):
    result = run(program, *arguments)
    assert not result.errors, result.errors
    return result.arrays
