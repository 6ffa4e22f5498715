"""Random programs in the tile language. PTO_TEST_SEEDS=FIRST:END tries others."""

import os

import pytest

import random_tiles
from pypto.language import coverage


@pytest.mark.parametrize("seed", range(*map(int, os.getenv("PTO_TEST_SEEDS", "0:20").split(":"))))
def test_agrees_with_the_model(seed, tmp_path, monkeypatch):
    monkeypatch.setenv("PTO_STRICT", "1")
    # These programs cut operands short on purpose; test_random_python.py is for the guards.
    monkeypatch.setattr(coverage, "_at_most", lambda *_: True)
    target = ["a2a3", "a5", "cpu"][seed % 3]
    while not random_tiles.check(seed, tmp_path, target):  # the model had no answer for any size
        seed += 1_000_000
