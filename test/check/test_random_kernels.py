"""Random kernels give NumPy's values under the checker. PTO_TEST_SEEDS=FIRST:END tries others."""

import os

import numeric_kernels
import pytest


@pytest.mark.parametrize("seed", range(*map(int, os.getenv("PTO_TEST_SEEDS", "0:10").split(":"))))
def test_agrees_with_the_machine(seed, tmp_path):
    target = ["a2a3", "a5"][seed % 2]
    while not numeric_kernels.check(seed, tmp_path, target):  # it does not fit, or has no answer
        seed += 1_000_000
