"""Random kernels, planned and synchronised, on the runtime. PTO_TEST_SEEDS=FIRST:END tries others.

The symbolic machine that tests the passes shares no code with the checker, and says which flags
are needed.
"""

import os
import re
import subprocess
from collections import defaultdict

import numpy as np
import pytest
from machine import PIPES, KernelFaultError, Machine, parse
from numeric_kernels import RunnableKernel
from running import INPUTS, TOOLS, results, run

SEEDS = range(*map(int, os.getenv("PTO_TEST_SEEDS", "0:6").split(":")))
PATHS = [(0, 0, 0), (1, 1, 1), (3, 2, 0), (7, 2, 3)]
MOST_DROPS = 40


class MachineWithoutOneFlag(Machine):
    def __init__(self, target, drop):
        super().__init__(defaultdict(lambda: 1 << 20), ["S", "V"] if target == "a5" else ["S"])
        self.drop, self.sets = drop, 0

    def pto_set_flag(self, op, event=None):
        super().pto_set_flag(op, event)
        if self.sets == self.drop:
            self.raised[self.flag(op, event)] = dict.fromkeys(PIPES, 0)
        self.sets += 1

    pto_set_flag_dyn = pto_set_flag

    def pto_wait_flag(self, op, event=None):
        """What the scalar unit waits for, every pipe waits for."""
        flag = self.flag(op, event)
        for pipe in PIPES if flag[1] == "S" else []:
            self.learn(pipe, self.raised[flag])
        super().pto_wait_flag(op, event)

    pto_wait_flag_dyn = pto_wait_flag


def lower(text, target, *passes):
    module = f'module attributes {{pto.target_arch = "{target}"}} {{\n{text}\n}}'
    command = [TOOLS / "pto-opt", *passes]
    done = subprocess.run(command, input=module, capture_output=True, text=True, check=False)
    if "live here take" in done.stderr:
        pytest.skip("the kernel does not fit")
    assert done.returncode == 0, done.stderr
    return done.stdout


def build(text, folder, arrays):
    folder.mkdir()
    (folder / "k.pto").write_text(text)
    flags = "--pto-level=level3", "--no-check", "--save", folder
    results(folder / "k.pto", *arrays, *PATHS[0], *flags)
    return folder


def is_needed(function, target, path, drop):
    try:
        MachineWithoutOneFlag(target, drop).run(function, path)
    except KernelFaultError as fault:
        return "a race" in str(fault)
    return False


@pytest.mark.parametrize("seed", SEEDS)
def test_passes_as_compiled_and_fails_without_any_needed_flag(seed, tmp_path, monkeypatch):
    target, addressed = ["a2a3", "a5"][seed % 2], seed % 3 == 2
    text = "\n".join(RunnableKernel(seed, addressed, target).lines)
    arrays = np.random.default_rng(seed).uniform(-2, -1, (2, 320, 1024)).astype(np.float32)
    synchronised = lower(text, target, "--pto-schedule", "--pto-plan-memory", "--pto-insert-sync")
    program = build(synchronised, tmp_path / "synchronised", arrays)
    # Only the cpu target has room for every tile at once. It has no mat space.
    apart = (
        (text, target) if addressed else (re.sub(r"<mat, [^>]*", "<vec, 16x16xf32", text), "cpu")
    )
    plain = build(lower(*apart, "--pto-plan-memory=reuse=false"), tmp_path / "plain", arrays)
    for path in PATHS:
        checked = results(program, *arrays, *path, "--check")
        np.testing.assert_array_equal(checked, results(plain, *arrays, *path, "--no-check"))

    [source] = program.glob("kernels/*.cpp")
    source.write_text(f'#include "{INPUTS}/drop_flag.hpp"\n{source.read_text()}')
    monkeypatch.setenv("DROP", "-1")
    results(program, *arrays, *PATHS[0], "--check", "--save", program)
    for index, array in enumerate(arrays):
        np.save(tmp_path / f"{index}.npy", array)
    [function], path = parse(synchronised), PATHS[2]
    whole = MachineWithoutOneFlag(target, None)
    whole.run(function, path)
    verdicts = []
    for drop in range(0, whole.sets, -(-whole.sets // MOST_DROPS)):
        monkeypatch.setenv("DROP", str(drop))
        errors = run(program, tmp_path / "0.npy", tmp_path / "1.npy", *path, "--check").errors
        verdicts.append("nothing orders the two" in errors)
        assert verdicts[-1] == is_needed(function, target, path, drop), f"flag {drop}: {errors}"
    assert any(verdicts)
