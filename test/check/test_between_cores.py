"""Moves straight into another core's memory, with and without the checker."""

import re

import numpy as np
import pytest
from running import INPUTS, results, run
from test_faults import write_manifest

VEC0, VEC1, SPLIT_M, SPLIT_N = MODES = range(4)
MOVE, EXTRACT, INSERT = 0, 10, 20
NO_FLAG_BEFORE, NO_FLAG_AFTER, NO_RECEIVER = 100, 200, 300
X = np.random.default_rng(0).integers(-9, 9, (16, 64)).astype(np.float32)
Y = np.zeros((32, 64), np.float32)
PRODUCT = X[:, :16] @ X[:, :32]


def build(folder, target):
    write_manifest(folder, target, INPUTS / "between_cores.cpp")
    return run(folder, X, Y, VEC0, 1, 1, "--save", folder)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a5")
    assert not build(folder, "a5").errors
    return folder


@pytest.fixture(params=["1", "3"])
def _threads(request, monkeypatch):
    monkeypatch.setenv("PTO_NUM_THREADS", request.param)


@pytest.mark.usefixtures("_threads")
@pytest.mark.parametrize("move", [MOVE, EXTRACT, INSERT])
@pytest.mark.parametrize("mode", MODES)
def test_each_vector_core_gets_its_share(program, mode, move):
    sent, nothing = PRODUCT[4:14] if move == EXTRACT else PRODUCT, np.zeros((0, 0))
    shares = [(sent, nothing), (nothing, sent), np.vsplit(sent, 2), np.hsplit(sent, 2)][mode]
    wanted, first = np.full((2, 16, 64), -1.0), 8 * (move == INSERT)
    for core, share in zip(wanted, shares, strict=True):
        core[: share.shape[0], first : first + share.shape[1]] = share
    for blocks, *check in [1], [100], [100, "--check"]:
        y = results(program, X, Y, mode + move, blocks, 1, *check)[1]
        np.testing.assert_array_equal(y, wanted.reshape(32, 64))


@pytest.mark.usefixtures("_threads")
def test_a_receiver_need_not_be_running(program):
    assert not results(program, X, Y, SPLIT_M + NO_RECEIVER, 100, 1, "--check")[1].any()


@pytest.mark.usefixtures("_threads")
@pytest.mark.parametrize(
    ("flaw", "other"), [(NO_FLAG_BEFORE, "TEXPANDS"), (NO_FLAG_AFTER, "TSTORE")]
)
def test_a_missing_flag_is_reported(program, flaw, other):
    errors = run(program, X, Y, VEC1 + flaw, 1, 1, "--check").errors
    for part in "TMOV", other, "bytes 1024 to 4992 of the vec space", "vector core 1":
        assert part in errors
    assert "a flag between the cores" in errors


def test_an_a2a3_refuses(tmp_path):
    assert "does not take tiles in these spaces" in build(tmp_path, "a2a3").errors


def square(source):
    x = X[:, :16].copy()
    return x @ x, results(source, x, np.zeros_like(x), "--enable-insert-sync", "--check")[1]


def test_a_pto_kernel_is_read_for_the_environments_target(monkeypatch):
    monkeypatch.setenv("PTO_TARGET", "a5")
    wanted, y = square(INPUTS / "direct_halves.pto")
    np.testing.assert_array_equal(y, wanted)


def test_a_lone_core_stands_for_the_first_vector_core(tmp_path, monkeypatch):
    monkeypatch.setenv("PTO_TARGET", "a5")
    text = (INPUTS / "direct_halves.pto").read_text()
    text = re.sub(r"(?m)^( *pto\.(sync|section).*|  })$", "", text)
    head, _, tail = text.rpartition("%view = pto.make")
    (tmp_path / "alone.pto").write_text(f"{head}%to = pto.make{tail.replace('%view', '%to')}")
    wanted, y = square(tmp_path / "alone.pto")
    np.testing.assert_array_equal(y[:8], wanted[:8])
    assert not y[8:].any()
