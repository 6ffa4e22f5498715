"""Random mixtures of tails, writes, loops and branches. PTO_TEST_SEEDS=FIRST:END tries others."""

import os

import pytest

import random_sources
from pypto.frontend import graph

FIRST, END = map(int, os.environ.get("PTO_TEST_SEEDS", "0:4").split(":"))


@pytest.mark.parametrize("number", range(FIRST, END))
def test_agrees_with_the_model(target, number, tmp_path, monkeypatch):
    # These programs cut operands short on purpose; test_random_python.py is for the guards.
    monkeypatch.setattr(graph, "_FLAGS", [])
    seed = number + {"a2a3": 0, "a5": 100_000, "cpu": 200_000}[target]
    while not random_sources.check(seed, tmp_path):  # the model had no answer for any size
        seed += 1_000_000
