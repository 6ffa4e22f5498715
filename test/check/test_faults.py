"""The checker on hand-written tile C++. Inputs/faults.cpp holds the cases and their reports."""

import functools
import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass

import numpy as np
import pytest
from running import INPUTS, TOOLS, results, run

SOURCE = INPUTS / "faults.cpp"
TARGETS = ["a2a3", "a5", "cpu"]
X = np.arange(1024, dtype=np.float32).reshape(16, 64) / 1024
Y = np.zeros((32, 64), np.float32)


@dataclass
class Case:
    name: str
    words: list
    line: int
    report: str = ""
    here: str = ""
    there: str = ""

    @property
    def arguments(self):
        blocks = [word.removeprefix("blocks=") for word in self.words if "=" in word]
        return X, Y, self.line, *(blocks or [1]), int("mixed" in self.words)


def read_cases():
    cases = []
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1):
        if head := re.fullmatch(r" *CASE // (\w+): (.*)", line):
            cases.append(Case(head[1], head[2].split(), number))
        elif cases and (quoted := re.fullmatch(r' *// "(.*)"', line)):
            cases[-1].report += quoted[1]
        elif cases:
            for mark in re.findall(r"\bT?HERE\b", line):
                setattr(cases[-1], mark.lower(), f"{SOURCE}:{number}")
    return cases


def runs(wanted):
    return [
        pytest.param(case, target, id=f"{case.name}-{target}")
        for case in read_cases()
        for target in TARGETS
        if target in case.words and wanted(case)
    ]


def write_manifest(folder, target, source=SOURCE):
    manifest = {
        "format": 1,
        "name": "faults",
        "target": target,
        "orchestration": str(INPUTS / "orchestration.cpp"),
        "parameters": [
            {"name": "x", "dtype": "f32", "shape": [16, 64]},
            {"name": "y", "dtype": "f32", "shape": [32, 64], "written": True},
            *({"name": name, "dtype": "i32"} for name in ("case", "blocks", "mixed")),
        ],
        "kernels": [
            {"name": core, "core": core, "source": str(source)} for core in ("cube", "vector")
        ],
    }
    (folder / "manifest.json").write_text(json.dumps(manifest))


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    @functools.cache
    def build(target):
        folder = tmp_path_factory.mktemp(target)
        write_manifest(folder, target)
        results(folder, X, Y, 0, 1, 0, "--save", folder)
        return folder

    return build


@pytest.mark.parametrize(("case", "target"), runs(lambda case: not case.report))
def test_a_sound_kernel_passes_with_its_values_unchanged(case, target, program):
    checked = results(program(target), *case.arguments, "--check")
    np.testing.assert_array_equal(
        checked[1], results(program(target), *case.arguments, "--no-check")[1]
    )


@pytest.mark.parametrize(("case", "target"), runs(lambda case: case.report))
def test_a_fault_is_reported(case, target, program, monkeypatch):
    monkeypatch.setenv("PTO_NUM_THREADS", "1")  # so that the same one of two blocks comes second
    monkeypatch.delenv("PTO_CHECK", raising=False)
    errors = run(program(target), *case.arguments, "--check").errors
    assert f"{case.here}: " in errors or not case.here
    for part in case.report.replace("@", case.there).split("..."):
        assert part in errors
    if "wild" not in case.words:
        unchecked = run(program(target), *case.arguments, "--no-check").errors
        assert unchecked == (errors if "always" in case.words else "")


def case_named(name):
    return next(case for case in read_cases() if case.name == name)


@pytest.mark.parametrize(
    ("target", "setting", "flags", "checks"),
    [
        ("a2a3", "", [], True),
        ("a5", "", [], True),
        ("cpu", "", [], False),
        ("cpu", "1", [], True),
        ("a2a3", "0", [], False),
        ("a2a3", "0", ["--check"], True),
        ("a2a3", "1", ["--no-check"], False),
    ],
)
def test_a_chip_is_checked_unless_told(target, setting, flags, checks, program, monkeypatch):
    monkeypatch.setenv("PTO_CHECK", setting)
    case = case_named("left_set")
    assert (case.report in run(program(target), *case.arguments, *flags).errors) == checks


def test_each_distinct_fault_is_reported_once(program):
    lines = run(program("a2a3"), *case_named("several_faults").arguments).errors.splitlines()
    assert [re.search(r"faults.cpp:\d+: (\w+)", line)[1] for line in lines] == [
        "TEXP",
        "TSTORE",
        "wait_flag",
    ]
    assert all("block 0 of 3" in line for line in lines)


def test_faults_that_outgrow_the_message_are_not_lost(program):
    errors = run(program("a2a3"), *case_named("many_faults").arguments).errors
    assert "more faults, which are on standard error" in errors
    assert errors.count("waits for ever") == 60


def test_blocks_on_many_threads_may_store_one_value(program, monkeypatch):
    monkeypatch.setenv("PTO_NUM_THREADS", "8")
    for name in ("blocks_store_the_same", "blocks_store_the_same_scalars"):
        for _ in range(5):
            results(program("a2a3"), *case_named(name).arguments)


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_pointers_are_seen_with_gxx_too(tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "g++")
    write_manifest(tmp_path, "a2a3")
    case = case_named("blocks_race_through_pointers")
    assert f"{case.here}: a store: " in run(tmp_path, *case.arguments).errors


def test_sources_are_built_again_when_they_change(tmp_path):
    def kernel(value):
        (tmp_path / "kernel.cpp").write_text(
            '#include "tensor.h"\n'
            f"float value() {{ return {value}; }}\n"  # in both kernels
            'extern "C" void kernel_entry(ChipTensor **args) {\n'
            "  *args[1]->data_as<float>() = value();\n"
            "}\n"
        )

    write_manifest(tmp_path, "a2a3", "kernel.cpp")
    kernel(3)
    assert results(tmp_path, X, Y, 0, 1, 0, "--save", tmp_path)[1][0, 0] == 3
    kernel(4)
    assert results(tmp_path, X, Y, 0, 1, 0)[1][0, 0] == 4
    kernel("oops")
    assert "kernel.cpp:2:" in run(tmp_path, X, Y, 0, 1, 0).errors


def test_a_program_that_calls_kernels_itself_is_checked(tmp_path):
    source, libraries = INPUTS / "host_program.cpp", TOOLS.parent / "lib"
    flags = [f"-I{TOOLS.parent}/include", f"-L{libraries}", f"-Wl,-rpath,{libraries}"]
    command = ["c++", "-std=c++17", source, *flags, "-lpto_runtime", "-o", tmp_path / "copy"]
    subprocess.run(command, check=True)

    def call(fault, check):
        words, environment = [tmp_path / "copy", fault], os.environ | {"PTO_CHECK": check}
        done = subprocess.run(words, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == bool(done.stderr)
        return done.stderr

    assert call("0", "1") == call("0", "") == call("1", "0") == ""
    assert call("1", "") == call("1", "1")
    assert f"{source}:13: TSTORE: on PIPE_MTE3, reads bytes 0 to 32" in call("1", "1")
    assert f"{source}:14: set_flag: (PIPE_MTE3, PIPE_V, EVENT_ID0) is left set" in call("2", "1")

    subprocess.run([*command, "-DPTO_NO_DEVICE_RULES"], check=True)  # for no chip, so only if asked
    assert call("1", "") == call("2", "") == "" != call("1", "1")
