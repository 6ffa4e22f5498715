"""A kernel means what it does in NumPy, or is refused. PTO_TEST_SEEDS=FIRST:END tries others."""

import os

import numpy as np
import pytest

import pypto
import random_python

FIRST, END = map(int, os.environ.get("PTO_TEST_SEEDS", "0:4").split(":"))
BATCH = 10  # kernels for each seed


@pytest.mark.parametrize("number", range(FIRST, END))
def test_views_and_assignments(number, tmp_path):
    seeds = range(number * BATCH, (number + 1) * BATCH)
    with pypto.options(target=["cpu", "a2a3"][number % 2]):
        ran = [random_python.check(seed, tmp_path) for seed in seeds]
    assert sum(map(bool, ran)) >= BATCH // 4, "nearly everything was refused"


HEADERS = {
    "tensor": """import pypto
@pypto.jit
def kernel(given: pypto.Tensor, out: pypto.Tensor):
    for j in pypto.loop(given.shape[0]):
""",
    "tile": """import pypto.language as pl
@pl.jit
def kernel(given: pl.Tensor, out: pl.Out[pl.Tensor]):
  with pl.at(level=pl.Level.CORE_GROUP):
    for j in pl.range(given.shape[0]):
""",
    "instruction": """import pypto_pro.language as pl
Numbers = pl.Tensor[[pl.STATIC, pl.STATIC], pl.DT_INT64]
@pl.jit
def kernel(given: Numbers, out: Numbers):
    for j in pl.range(given.shape[0]):
""",
}


@pytest.mark.parametrize("language", HEADERS)
@pytest.mark.parametrize("seed", range(FIRST, END, 2))
def test_integers(language, seed, tmp_path):
    maker = random_python.Integers(seed)
    maker.integers = ["a", "b", "j"]
    expressions = [maker.integer(3) for _ in range(24)]
    lines = ["a, b = given[j, 0], given[j, 1]"]
    lines += [f"out[j, {at}] = {text}" for at, text in enumerate(expressions)]
    source = HEADERS[language] + "".join(f"        {line}\n" for line in lines)
    given = np.random.default_rng(seed).integers(-20, 20, (16, 2))
    out = np.zeros((len(given), len(expressions)), np.int64)
    random_python.load(source, tmp_path / f"{language}_{seed}.py").kernel(given, out)
    for j, (a, b) in enumerate(given.tolist()):
        for text, value in zip(expressions, out[j], strict=True):
            assert value == eval(text, {"a": a, "b": b, "j": j}), f"{text} of {a}, {b}, {j}"
