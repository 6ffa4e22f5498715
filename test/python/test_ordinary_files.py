"""Files as editors and other programs save them give what a clean one gives."""

import importlib.util

import numpy as np
import pytest
import torch

import pypto
from commands import KERNEL, SQUARE, X, squares, tool


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (folder := tmp_path / "my files, größer").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("TMPDIR", str(folder))
    np.save("x.npy", X)
    return folder


def untidy(text, path):
    """With a byte order mark, CRLF, tabs, a comment in Chinese and no last newline."""
    text = text.replace(".\n", " 平方。\n", 1).replace("    ", "\t").replace("  ", "\t").rstrip()
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    return path


def test_ir(folder):
    (folder / "clean.mlir").write_text(SQUARE)
    path = untidy(SQUARE, folder / "平方 1.mlir")
    lowered = tool("pto-opt", path, "--pto-pipeline")
    assert lowered == tool("pto-opt", "clean.mlir", "--pto-pipeline")
    cpp = tool("pto-translate", "--pto-to-cpp", untidy(lowered, folder / "lowered.mlir"))
    assert "TMUL" in cpp
    assert squares(untidy(SQUARE.replace("@square", '@"größe 2"'), path), "--save", folder / "a b")
    assert squares("a b")


def test_kernel(folder):
    (folder / "a.pto").write_text(KERNEL)
    clean = tool("pto-as", "a.pto")
    untidy(KERNEL, folder / "a.pto")
    assert tool("pto-as", "a.pto") == clean
    untidy(KERNEL.replace("%one :", "%two :"), folder / "a.pto")
    assert "a.pto:5:" in tool("pto-as", "a.pto", status=1)
    (folder / "a.pto").write_text(KERNEL, encoding="utf-16")
    assert "save it as UTF-8" in tool("pto-as", "a.pto", status=1)


def test_python_source(folder):
    source = """# Squares a matrix.
import pypto

@pypto.jit
def 平方(größe: pypto.Tensor, 结果: pypto.Tensor):
    积 = größe * größe
    结果[:] = 积
"""
    spec = importlib.util.spec_from_file_location("untidy", untidy(source, folder / "核 1.py"))
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    module.平方(X, out := np.empty_like(X))
    assert np.array_equal(out, X * X)
    (folder / "saved.mlir").write_text(module.平方.mlir(X, out, locations=True), encoding="utf-8")
    np.save("zeros.npy", 0 * X)
    assert squares("saved.mlir", "zeros.npy")


def test_npy(folder):
    (folder / "square.mlir").write_text(SQUARE)
    assert squares("square.mlir", "--save", "program")
    swapped = X.astype(">f4")
    for version in (1, 2, 3):
        for array in (X, np.asfortranarray(X), swapped, np.asfortranarray(swapped)):
            with open("x.npy", "wb") as file:
                np.lib.format.write_array(file, array, (version, 0))
            assert squares("program")


@pypto.jit
def square(x: pypto.Tensor([pypto.DYNAMIC, 3]), out: pypto.Tensor([pypto.DYNAMIC, 3])):
    out[:] = x * x


@pytest.mark.parametrize(
    "out",
    [
        np.zeros((2, 6), np.float32)[:, ::2],
        np.zeros((2, 3), np.float32)[::-1],
        np.zeros((2, 3), ">f4"),
        np.frombuffer(bytearray(25), np.float32, offset=1).reshape(2, 3),
        np.frombuffer(bytes(24), np.float32).reshape(2, 3),
        torch.frombuffer(bytearray(25), dtype=torch.float32, offset=1).view(2, 3),
        torch.zeros(3).expand(2, 3),
    ],
)
def test_an_awkward_tensor_is_named(out):
    with pytest.raises(pypto.Error, match="'out'"):
        square(X, out)


def test_read_only_and_empty_tensors():
    square(np.frombuffer(X.tobytes(), np.float32).reshape(2, 3), out := np.empty_like(X))
    square(X[:0], out[:0])
    square(torch.zeros(0, 3), torch.zeros(0, 3))
    assert np.array_equal(out, X * X)
