"""Runs the kernels of values.pto. Usage: check_values.py FILE DIRECTORY."""

import subprocess
import sys
from pathlib import Path

import numpy as np

source, directory = sys.argv[1], Path(sys.argv[2])
directory.mkdir(parents=True, exist_ok=True)
x = np.arange(16 * 64, dtype=np.float32).reshape(16, 64)
np.save(directory / "x.npy", x)
np.save(directory / "out.npy", np.full_like(x, np.nan))


def run(entry, *scalars):
    flags = ["--entry", entry, "--enable-insert-sync", "--check", "--out", "1=result.npy"]
    command = ["pto-run", source, "x.npy", "out.npy", *map(str, scalars), *flags]
    subprocess.run(command, check=True, cwd=directory)
    return np.load(directory / "result.npy")


np.testing.assert_array_equal(run("negative_start"), x + 3)
np.testing.assert_array_equal(run("tile_from_if", 1), x)
np.testing.assert_array_equal(run("tile_from_if", 0), np.full_like(x, -np.inf))
np.testing.assert_array_equal(run("swapped_views", 3), x * 8)
patched = x.copy()
patched[5:13, 32:] = -x[:8, :32]
np.testing.assert_array_equal(run("parts", 5), patched)
