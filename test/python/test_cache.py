"""The cache serves what it has, and never what is stale or damaged."""

import contextvars
import dataclasses
import hashlib
import importlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import types

import numpy as np
import pytest

import pypto
from support import Rows, Static, blank, f32

OFFSET = 1
TABLE = {"sizes": [1]}
WEIGHTS = np.ones(1000)


class Settings:
    gain = 1

    def __init__(self):
        self.bias = 1

    @property
    def shift(self):
        return HIDDEN


HIDDEN = 1
SETTINGS = Settings()


def helper(amount=1):
    return amount


@dataclasses.dataclass
class Config:
    scale: float
    tiles: list


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """An empty cache, and a C++ compiler that counts its calls."""
    real = os.environ.get("CXX") or next(filter(shutil.which, ["clang++-22", "clang++", "c++"]))
    log, script = tmp_path / "calls", tmp_path / "counting-cxx"
    log.touch()
    script.write_text(f'#!/bin/sh\necho >> {shlex.quote(str(log))}\nexec {real} "$@"\n')
    script.chmod(0o755)
    monkeypatch.setenv("CXX", str(script))
    monkeypatch.setenv("PTO_CACHE_DIR", str(tmp_path / "cache"))
    return lambda: len(log.read_text())


def fresh_kernel():
    """The same source each time, with nothing remembered in this process."""

    @pypto.jit
    def increment(x: Rows):
        x[:] = x + 1

    return increment


def result(kernel, *constants):
    out = np.zeros(1, f32)
    kernel(out, *constants)
    return out[0]


def test_programs_are_found_again(compiles):
    kernel = fresh_kernel()
    directory = kernel.compile(blank((3, 4)))
    count = compiles()
    assert count > 0
    assert kernel.compile(blank((900, 4))) == directory
    assert fresh_kernel().compile(blank((1, 4))) == directory
    assert compiles() == count
    assert kernel.compile(blank((3, 5))) != directory
    for level in ["tensor", "tile", "block", "exec", "isa"]:
        assert (directory / "ir" / f"{level}.mlir").stat().st_size


def test_a_cached_call_does_not_read_the_kernel_again():
    readings = []

    @pypto.jit
    def kernel(x: Rows, config):
        readings.append(x.shape[0])
        x[:] = x * config.scale + SETTINGS.shift + helper() + data.shape[0]

    data = np.zeros(1000)
    for rows in range(1, 4):
        data += 1
        kernel(blank(rows), Config(2.0, [1]))
    assert len(readings) == 1


def test_whatever_the_source_refers_to_is_watched(monkeypatch):
    module, this = types.ModuleType("settings"), sys.modules[__name__]
    module.__file__, module.LIMIT = "settings.py", 1
    local, readings = 1, []

    def terms():
        found = [OFFSET, local, TABLE["sizes"][0], WEIGHTS[0], module.LIMIT, helper()]
        return [*found, SETTINGS.gain, SETTINGS.bias, SETTINGS.shift, int(os.getenv("TERM_", "1"))]

    @pypto.jit
    def kernel(x: Static):
        readings.append(terms())
        x[:] = max(readings[-1])

    def set_local(value):
        nonlocal local
        local = value

    monkeypatch.setattr(this, "TABLE", {"sizes": [1]})
    monkeypatch.setattr(this, "WEIGHTS", np.ones(1000))
    assert result(kernel) == 1
    for change in [
        lambda: monkeypatch.setattr(this, "OFFSET", 2),
        lambda: set_local(2),
        lambda: TABLE["sizes"].insert(0, 2),
        lambda: WEIGHTS.fill(2),
        lambda: setattr(module, "LIMIT", 2),
        lambda: monkeypatch.setattr(helper, "__defaults__", (2,)),
        lambda: monkeypatch.setattr(helper, "__code__", (lambda amount: amount - 1).__code__),
        lambda: monkeypatch.setattr(this, "helper", lambda: 2),
        lambda: monkeypatch.setattr(Settings, "gain", 2),
        lambda: monkeypatch.setattr(SETTINGS, "bias", 2),
        lambda: monkeypatch.setattr(this, "HIDDEN", 2),
        lambda: monkeypatch.setenv("TERM_", "2"),
    ]:
        before = terms()
        change()
        assert result(kernel) == 2
        assert readings[-1] == terms() != before


def test_what_cannot_be_proven_unchanged_is_read_again(tmp_path, monkeypatch):
    class Table(dict):
        pass

    class Indirect:
        def __float__(self):
            return float(file.read_text())

    def holder():
        return holder.gain

    @pypto.jit
    def kernel(x: Static, gain):
        x[:] = gain()

    table, other, plain = Table(), Table(), {"gain": 1}
    table.gain, other.gain, holder.gain = 1, 2, 1
    frozen, variable = types.MappingProxyType(plain), contextvars.ContextVar("gain", default=1)
    arrays, large, indirect = [np.ones(1000)], np.ones(1 << 20), Indirect()
    (file := tmp_path / "gain").write_text("1")
    monkeypatch.setattr(sys, "argv", ["1"])
    for gain, change in [
        (lambda: table.gain, lambda: setattr(table, "gain", 2)),
        (holder, lambda: setattr(holder, "gain", 2)),
        (variable.get, lambda: variable.set(2)),
        (lambda: frozen["gain"], lambda: plain.update(gain=2)),
        (lambda: float(np.max(arrays)), lambda: arrays[0].fill(2)),
        (lambda: large[-1], lambda: large.fill(2)),
        (lambda: int(sys.argv[0]), lambda: sys.argv.insert(0, "2")),
        (lambda: float(indirect), lambda: file.write_text("2")),
        (lambda: int(file.read_text()) - 1, lambda: file.write_text("3")),
    ]:
        assert result(kernel, gain) == 1
        change()
        assert result(kernel, gain) == 2

    @pypto.jit
    def given(x: Static, settings):
        x[:] = settings.gain

    table.gain = 1
    assert [result(given, table), result(given, other)] == [1, 2]


def test_constants_are_told_apart():
    @pypto.jit
    def kernel(x: Static, config):
        x[:] = 1 / (pypto.ones(1) * config.scale) * len(config.tiles)

    config = Config(0.0, [1])
    assert result(kernel, config) == np.inf
    config.scale = -0.0
    assert result(kernel, config) == -np.inf
    config.scale = 1.0
    assert result(kernel, config) == 1
    config.tiles.append(1)
    assert result(kernel, config) == 2


def test_an_edited_file_is_never_mistaken_for_the_imported_one(tmp_path, monkeypatch):
    def write(name, text):
        (tmp_path / f"{name}.py").write_text(text)

    kernel = "import pypto, edited_helper\n@pypto.jit\ndef kernel(x: pypto.Tensor):\n    x[:] = "
    write("edited_kernel", kernel + "edited_helper.value()\n")
    write("edited_helper", "def value():\n    return 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("edited_kernel")

    write("edited_kernel", kernel + "100\n")
    write("edited_helper", "def value():\n    return 22\n")
    with pytest.raises(pypto.CompileError, match="has changed since 'value' was imported"):
        result(module.kernel)
    importlib.reload(module.edited_helper)
    assert result(module.kernel) == 22
    assert result(importlib.reload(module).kernel) == 100


def test_settings_choose_the_program(compiles, tmp_path, monkeypatch):
    kernel, x = fresh_kernel(), blank(4)

    def target():
        text = (kernel.compile(x) / "ir" / "isa.mlir").read_text()
        return next(name for name in ["a2a3", "a5", "cpu"] if f'"{name}"' in text)

    assert target() == "a2a3"
    monkeypatch.setenv("PTO_TARGET", "cpu")
    assert target() == "cpu"
    with pypto.options(target="a5"):
        assert target() == "a5"
    with pypto.options(cache_dir=tmp_path / "other"):
        assert kernel.compile(x).parent == tmp_path / "other"
    with pypto.options(cxx="false"), pytest.raises(pypto.CompileError, match="false"):
        kernel.compile(x)
    assert not list((tmp_path / "cache").glob(".*"))  # the failed build left nothing

    count = compiles()
    with open(os.environ["CXX"], "a") as compiler:
        compiler.write("# a new version\n")
    fresh_kernel().compile(x)
    assert compiles() > count


@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: (entry / "program.so").write_bytes(b"\x7fELF"),
        lambda entry: (entry / "manifest.json").unlink(),
        lambda entry: (entry / "checksums.json").write_text("{"),
        lambda entry: (entry / "checksums.json").write_text(json.dumps({"format": 0})),
        lambda entry: (shutil.rmtree(entry), entry.touch()),
    ],
)
def test_a_damaged_entry_is_built_again(damage, tmp_path):
    # A copy, since changing a library that this process has loaded would crash it.
    sound = fresh_kernel().compile(blank(1))
    entry = shutil.copytree(sound, tmp_path / sound.name)
    damage(entry)
    with pypto.options(cache_dir=tmp_path):
        assert result(fresh_kernel()) == 1
    assert list(tmp_path.iterdir()) == [entry]
    listed = json.loads((entry / "checksums.json").read_text())["sha256"]
    assert listed["program.so"] == hashlib.sha256((entry / "program.so").read_bytes()).hexdigest()


def test_a_cache_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    with (
        pypto.options(cache_dir=tmp_path / "file"),
        pytest.raises(pypto.CompileError, match="PTO_CACHE_DIR"),
    ):
        result(fresh_kernel())


def test_processes_race_for_one_entry(compiles, tmp_path):
    script = tmp_path / "script.py"
    script.write_text("""
import numpy as np, pypto

@pypto.jit
def kernel(x: pypto.Tensor):
    x[:] = x + 1

x = np.zeros(1, np.float32)
kernel(x)
raise SystemExit(int(x[0] != 1))
""")
    racers = [subprocess.Popen([sys.executable, script]) for _ in range(3)]
    assert [racer.wait() for racer in racers] == [0, 0, 0]
    assert len(list((tmp_path / "cache").iterdir())) == 1
    count = compiles()
    subprocess.run([sys.executable, script], check=True)
    assert compiles() == count
