"""A wheel of the build, installed in a new environment."""

import re
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from outside import BUILD, ROOT, python_files, run

PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")
ON_EVERY_LINUX = r"linux-vdso|/.*/ld-linux|lib(c|m|mvec|z|dl|pthread|stdc\+\+|gcc_s)\.so"


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    settings = [
        "cmake.source-dir=test/packaging/prebuilt",
        f"cmake.define.BUILD={BUILD}",
    ]
    settings = [f"--config-settings={setting}" for setting in settings]
    run(*PIP, "wheel", ROOT, "--no-build-isolation", "--no-deps", "-w", folder, *settings)
    venv = folder / "new env"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    (wheel,) = folder.glob("ptoc-*.whl")
    run(*PIP, "--python", venv / "bin/python", "install", "--no-deps", "--no-compile", wheel)
    for name in ("numpy", "ml_dtypes"):  # borrowed, so that the test needs no network
        (packages_of(venv) / name).symlink_to(Path(find_spec(name).origin).parent)
    return venv


def packages_of(venv):
    return next(venv.glob("lib/python3*/site-packages"))


def test_it_holds_every_package_and_their_types(venv):
    held = python_files(packages_of(venv))
    assert python_files(ROOT / "python") <= held
    assert {Path("pypto/py.typed"), Path("_ptoc-stubs/__init__.pyi")} <= held
    folder = Path(run(venv / "bin/python", "-m", "ptoc", "--cmake-dir").strip())
    assert folder.is_relative_to(venv) and (folder / "ptocConfig.cmake").exists()


def test_it_needs_only_what_every_linux_has(venv):
    packages = packages_of(venv)
    for file in [*packages.glob("ptoc/bin/*"), *packages.glob("_ptoc*.so")]:
        for line in run("ldd", file).splitlines():
            assert str(venv) in line or re.match(ON_EVERY_LINUX, line.strip()), file


def test_demo(venv, tmp_path):
    demo = ROOT / "examples/transformer_block.py"
    printed = run(venv / "bin/python", demo, cwd=tmp_path, PTO_CACHE_DIR=tmp_path, CXX="g++")
    assert "a2a3" in printed


def test_ranks_find_their_program(venv, tmp_path):
    run(venv / "bin/python", ROOT / "examples/ring.py", cwd=tmp_path, PTO_CACHE_DIR=tmp_path)


def test_tools(venv, tmp_path):
    tools, program = venv / "bin", ROOT / "test/run/softmax.mlir"
    run(tools / "pto-opt", program, "--canonicalize", "--pto-pipeline", "-o", tmp_path / "isa.mlir")
    assert "TEXP" in run(tools / "pto-translate", "--pto-to-cpp", tmp_path / "isa.mlir")
    assert run(tools / "pto-as", "--version").startswith("ptoas")
    check = ROOT / "test/run/check_values.py"
    run(sys.executable, check, program, tmp_path, program, PATH=f"{tools}:/usr/bin")


def test_no_compiler(venv, tmp_path):
    nothing = {"PATH": tmp_path, "CXX": "", "PTO_CACHE_DIR": tmp_path, "status": 1}
    for command in [
        (venv / "bin/python", ROOT / "examples/add.py"),
        (venv / "bin/pto-run", ROOT / "test/run/softmax.mlir"),
    ]:
        assert "found no C++ compiler" in run(*command, **nothing)


def test_upstream_installed_beside_it(venv):
    record = packages_of(venv) / "pypto-0.2.0.dist-info"
    record.mkdir()
    try:
        printed = run(venv / "bin/python", "-c", "import pypto", status=1)
        assert "ImportError: upstream's pypto is installed" in printed
        assert "pip uninstall pypto ptoc" in printed
    finally:
        record.rmdir()


def test_other_programs_import_nothing_of_it(venv):
    assert "ptoc" not in run(venv / "bin/python", "-c", "import sys; print(*sys.modules)")


def test_upstream_elsewhere_on_the_path(venv, tmp_path):
    (tmp_path / "pypto-0.2.0.dist-info").mkdir()
    printed = run(venv / "bin/python", "-c", "import pypto", PYTHONPATH=tmp_path)
    assert printed.count(f"upstream's pypto is installed in {tmp_path}") == 1
