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


def build_and_run(source, folder, prefix):
    run("cmake", "-GNinja", "-S", source, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", folder)
    return run(folder / "embedding", folder)


def test_example_with_find_package(prefix, tmp_path):
    assert build_and_run(EXAMPLE, tmp_path, prefix) == REWRITTEN
    assert (prefix / "lib/cmake/ptoc/PyptoPro.cmake").exists()


def test_example_with_pkg_config(prefix, tmp_path):
    flags = run(
        "pkg-config", "--cflags", "--libs", "ptoc", PKG_CONFIG_PATH=prefix / "lib/pkgconfig"
    )
    run("gcc", EXAMPLE / "main.c", "-o", tmp_path / "embedding", *shlex.split(flags))
    assert run(tmp_path / "embedding", tmp_path) == REWRITTEN


def test_example_on_the_shared_mlir(prefix, tmp_path):
    (tmp_path / "main.c").symlink_to(EXAMPLE / "main.c")
    lists = (EXAMPLE / "CMakeLists.txt").read_text()
    (tmp_path / "CMakeLists.txt").write_text(lists.replace("compiler", "mlir"))
    assert build_and_run(tmp_path, tmp_path, prefix) == REWRITTEN
    assert "libMLIR.so" in run("ldd", tmp_path / "embedding")


@pytest.mark.parametrize("tool", ["as", "lsp-server", "opt", "run", "translate"])
def test_tools_use_their_own_libraries(prefix, tool):
    assert str(BUILD) not in run("ldd", prefix / f"bin/pto-{tool}")
    assert "usage" in run(prefix / f"bin/pto-{tool}", "--help").lower()


def test_python_packages(prefix, tmp_path):
    (packages,) = prefix.glob("lib/python3*/site-packages")
    assert python_files(ROOT / "python") <= python_files(packages)
    folder = run(sys.executable, "-m", "ptoc", "--prefix", cwd=tmp_path, PYTHONPATH=packages)
    assert folder == f"{prefix}\n"
