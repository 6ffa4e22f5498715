"""A failing machine gives a clear error, and leaves nothing half written."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import pypto
from commands import KERNEL, SQUARE, X, path_of, squares, tool

FULL_DISK = ("sh", "-c", 'trap "" XFSZ; ulimit -f 0; exec "$@"', "sh")
# Starts the library, and then does as it is told.
COMPILER = """#!/bin/sh
for word; do case $word in -o*) echo half > "${{word#-o}}";; esac; done
{}
"""
SCRIPT = """
import numpy as np, pypto

@pypto.jit
def kernel(x: pypto.Tensor):
    x[:] = x + 1

kernel(np.zeros(1, np.float32))
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, variable in [("tmp", "TMPDIR"), ("cache", "PTO_CACHE_DIR")]:
        Path(name).mkdir(mode=0o755)
        monkeypatch.setenv(variable, str(tmp_path / name))
    np.save("x.npy", X)
    for name, text in [("square.mlir", SQUARE), ("fill.pto", KERNEL), ("script.py", SCRIPT)]:
        Path(name).write_text(text)


def compiler_that(does):
    Path("cxx").write_text(COMPILER.format(does))
    Path("cxx").chmod(0o755)
    return os.environ | {"CXX": "./cxx"}


def compile_adding(amount):
    @pypto.jit
    def add(x: pypto.Tensor):
        x[:] = x + amount

    return add.compile(X.copy())


@pytest.mark.parametrize(
    ("does", "message"),
    [("echo out of luck; exit 1", "failed:\nout of luck"), ("kill -9 $$", "ended by signal 9")],
)
def test_a_failing_compiler(does, message):
    words = ("square.mlir", "x.npy", "--save", "program")
    assert message in tool("pto-run", *words, env=compiler_that(does), status=1)
    assert not list(Path("program").glob("*.so*"))
    with pypto.options(cxx="./cxx"), pytest.raises(pypto.CompileError, match=message):
        compile_adding(1)
    assert not os.listdir("cache")


def test_a_missing_compiler():
    missing = os.environ | {"CXX": "no-such-c++"}
    assert "'no-such-c++'" in tool("pto-run", "square.mlir", "x.npy", env=missing, status=1)
    assert not os.listdir("tmp")


def test_a_full_disk():
    assert squares("square.mlir", "--save", "program")
    Path("fill.cpp").write_text("old")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    for command in [
        ("pto-as", "fill.pto", "-o", "fill.cpp"),
        ("pto-run", "program", "x.npy", "--out", "1=y.npy"),
        ("pto-run", "square.mlir", "x.npy", "--save", "program"),
        ("pto-run", "square.mlir", "x.npy"),
    ]:
        assert "cannot write" in tool(*command, before=FULL_DISK, status=1)
    done = subprocess.run([*FULL_DISK, sys.executable, "script.py"], capture_output=True, text=True)
    assert "CompileError" in done.stderr and "cannot write" in done.stderr
    assert before == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_a_full_standard_output():
    Path("lowered.pto").write_text(tool("pto-as", "fill.pto", "--emit-pto-ir"))
    with open("/dev/full", "w") as full:
        for command in [
            ("pto-as", "fill.pto"),
            ("pto-opt", "fill.pto"),
            ("pto-translate", "--pto-to-cpp", "lowered.pto"),
        ]:
            assert "No space left" in tool(*command, stdout=full, status=1)


def kill_while_compiling(*command):
    """The compiler kills its process group, which is the command's own."""
    settings = {"env": compiler_that("kill -9 0"), "start_new_session": True}
    # The output ends only when every process that shares it has.
    done = subprocess.run(command, capture_output=True, **settings)
    assert done.returncode == -signal.SIGKILL


def test_a_killed_run_leaves_no_folder():
    kill_while_compiling(path_of("pto-run"), "square.mlir", "x.npy")
    assert not os.listdir("tmp")


def files():
    return {path: path.read_bytes() for path in Path("program").rglob("*") if path.is_file()}


def test_a_save_replaces_a_program_only_when_it_succeeds():
    words = ("square.mlir", "x.npy", "--save", "program")
    kill_while_compiling(path_of("pto-run"), *words)
    assert not Path("program").exists()
    assert squares("square.mlir", "--save", "program")
    before = files()
    tool("pto-run", *words, "--target", "cpu", env=compiler_that("exit 1"), status=1)
    kill_while_compiling(path_of("pto-run"), *words, "--target", "cpu")
    assert files() == before
    assert squares("square.mlir", "--save", "program", "--target", "cpu")
    assert squares("program") and files() != before


@pytest.mark.parametrize("command", [["pto-as"], ["pto-opt"], ["pto-translate", "--pto-to-cpp"]])
def test_a_failing_tool_leaves_its_output_alone(command):
    faults = {"retrun": "retrun", "nest 200 deep": '"a"() {a = ' + "[" * 100_000}
    for message, text in faults.items():
        Path("wrong.mlir").write_text(source := f"func.func @f() {{\n  {text}\n}}\n")
        for output in ["wrong.mlir", "fill.pto", "new.cpp"]:
            assert message in tool(*command, "wrong.mlir", "-o", output, status=1)
        assert Path("wrong.mlir").read_text() == source
    assert Path("fill.pto").read_text() == KERNEL and not Path("new.cpp").exists()


def test_a_killed_compile_leaves_nothing_in_the_cache():
    kill_while_compiling(sys.executable, "script.py")
    deadline = time.monotonic() + 60
    while os.listdir("cache") and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not os.listdir("cache")
    Path("cache/.ptoc-build-of-a-lost-machine").mkdir()
    entry = compile_adding(1)
    assert os.listdir("cache") == [entry.name]


def test_the_cache_is_private():
    entry = compile_adding(1)
    assert entry.stat().st_mode & 0o777 == 0o700
    entry.chmod(0o777)  # as if planted
    assert compile_adding(1).stat().st_mode & 0o777 == 0o700
    Path("cache").chmod(0o777)
    with pytest.raises(pypto.CompileError, match=r"another user can write.*PTO_CACHE_DIR"):
        compile_adding(1)


def test_the_cache_is_bounded(monkeypatch):
    monkeypatch.setenv("PTO_CACHE_MIB", "1")
    (mine := Path("cache", "notes-" + "0" * 32)).mkdir()
    first = compile_adding(1)
    unused = Path("cache", "unused-" + "0" * 32)
    unused.mkdir()
    (unused / "size.txt").write_text(str(1 << 20))
    os.utime(unused, (0, time.time() - 50))
    os.utime(first, (0, time.time() - 100))
    assert compile_adding(1) == first  # which is a use
    second = compile_adding(2)
    assert set(os.listdir("cache")) == {mine.name, first.name, second.name}
    monkeypatch.setenv("PTO_CACHE_MIB", "lots")
    with pytest.raises(pypto.CompileError, match="PTO_CACHE_MIB expects a whole number"):
        compile_adding(3)


def test_a_program_from_elsewhere():
    assert squares("square.mlir", "--save", "program")
    manifest = Path("program/manifest.json")
    fields = json.loads(manifest.read_text())
    manifest.write_text(json.dumps(fields | {"format": 99}))
    for more in [(), ("--save", "copy")]:
        assert '"format" must be 1' in tool("pto-run", "program", "x.npy", *more, status=1)

    Path("program/program.so").write_bytes(b"another processor's")
    manifest.write_text(json.dumps(fields | {"abi": "riscv64-0123"}))
    assert squares("program")
    for source in Path("program").rglob("*.cpp"):
        source.unlink()
    assert "built for the runtime riscv64-0123" in tool("pto-run", "program", "x.npy", status=1)
