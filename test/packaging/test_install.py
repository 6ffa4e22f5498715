"""The tree that `cmake --install` makes, used after it has been moved."""

import shlex
import sys

import pytest
from outside import BUILD, ROOT, python_files, run

EXAMPLE = ROOT / "examples/embedding"
REWRITTEN = "-200 0.5 3 200\n"  # without the example's pattern, the ends are infinite


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def test_example_with_find_package(prefix, tmp_path):
    run("cmake", "-GNinja", "-S", EXAMPLE, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    assert run(tmp_path / "embedding", tmp_path) == REWRITTEN


def test_example_with_pkg_config(prefix, tmp_path):
    flags = run(
        "pkg-config", "--cflags", "--libs", "ptoc", PKG_CONFIG_PATH=prefix / "lib/pkgconfig"
    )
    run("gcc", EXAMPLE / "main.c", "-o", tmp_path / "embedding", *shlex.split(flags))
    assert run(tmp_path / "embedding", tmp_path) == REWRITTEN


@pytest.mark.parametrize("tool", ["as", "lsp-server", "opt", "run", "translate"])
def test_tools_use_their_own_libraries(prefix, tool):
    assert str(BUILD) not in run("ldd", prefix / f"bin/pto-{tool}")
    assert "usage" in run(prefix / f"bin/pto-{tool}", "--help").lower()


def test_python_packages(prefix, tmp_path):
    (packages,) = prefix.glob("lib/python3*/site-packages")
    assert python_files(ROOT / "python") <= python_files(packages)
    folder = run(sys.executable, "-m", "ptoc", "--prefix", cwd=tmp_path, PYTHONPATH=packages)
    assert folder == f"{prefix}\n"
