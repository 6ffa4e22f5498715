"""examples/operator, built by CMake against an installed ptoc."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ptoc
import pypto
from pypto_pro.runtime.opc import prepare_binary_headers, pypto_compile_op

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/operator"
KERNEL = "scaled_add/op_kernel/scaled_add.py"


def run(*command, status=0, **variables):
    done = subprocess.run(
        command,
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    run("cmake", "--install", ptoc.prefix(), "--prefix", folder := tmp_path_factory.mktemp("ptoc"))
    return folder


@pytest.fixture
def project(tmp_path):
    return Path(shutil.copytree(EXAMPLE, tmp_path / "an operator"))


def configure(project, prefix, *flags, **how):
    given = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DPYPTO_PYTHON={sys.executable}", *flags]
    return run("cmake", "-GNinja", "-S", project, "-B", project / "build", *given, **how)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def build_and_run(project):
    run("cmake", "--build", project / "build")
    lines = run(project / "build/scaled_add/run_scaled_add").splitlines()
    index = project / "build/scaled_add/kernel_meta/scaled_add/kernels.json"
    return lines, json.loads(index.read_text())


def test_the_example_runs_and_follows_its_python(project, prefix):
    configure(project, prefix, "-DASCEND_COMPUTE_UNIT=ascend950")
    lines, index = build_and_run(project)
    assert lines[1::2] == [
        "key 1 on 2 blocks: 0 of 100 elements are wrong",
        "key 3 on 8 blocks: 0 of 50001 elements are wrong",
    ]
    assert (index["target"], [each["key"] for each in index["kernels"]]) == ("a5", [0, 2, 1, 3])
    assert "no work to do" in run("cmake", "--build", project / "build")

    # The host's code must see both the new layout and the new keys, or its numbers go wrong.
    edit(project / KERNEL, "    length: int\n", "    spare: bool\n    length: int\n")
    edit(project / KERNEL, "values=[64, 2048]", "values=[2048, 64]")
    lines, _ = build_and_run(project)
    assert lines[0] == "key 2 on 2 blocks: 0 of 100 elements are wrong"


def test_the_soc_or_the_environment_picks_the_architecture(project, prefix):
    infer = project / "build/scaled_add/scaled_add_pypto_gen/scaled_add_pypto_infer.cpp"
    configure(project, prefix, PYPTO_JIT_ARCH="a3")
    assert build_and_run(project)[1]["target"] == "a2a3"
    for soc, target in (("ascend950", "a5"), ("ascend910_93", "a2a3")):
        configure(project, prefix, f"-DASCEND_COMPUTE_UNIT={soc}")
        assert f"for {target}," in infer.read_text()
    output = configure(project, prefix, "-DASCEND_COMPUTE_UNIT=ascend310p", status=1)
    assert "the SoC 'ascend310p' is not supported" in output


def test_without_the_package_the_operator_is_skipped(project, prefix, tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "empty")
    output = configure(
        project, prefix, f"-DPYPTO_PYTHON={tmp_path}/empty/bin/python", PYTHONPATH=""
    )
    assert "Skipping the operator scaled_add" in output
    assert "no work to do" in run("cmake", "--build", project / "build")


def test_headers_need_neither_torch_nor_a_compiler(tmp_path, prefix):
    script = f"""
import os, sys
sys.modules["torch"] = None
os.chdir({str(tmp_path)!r})
from pypto_pro.runtime.opc import prepare_binary_headers
print(prepare_binary_headers({str(EXAMPLE / KERNEL)!r}))"""
    folder = Path(run(sys.executable, "-c", script, CXX="false").strip())
    assert sorted(path.name for path in folder.iterdir()) == [
        "ScaledAddKey_tilingkey.h",
        "ScaledAddTiling_tiling.h",
        "scaled_add_pypto_infer.cpp",
    ]
    flags = ["-std=c++17", "-DPTO_NPU_ARCH_A5", "-D__DAV_VEC__", f"-I{prefix}/include"]
    run("g++", *flags, "-c", folder / "scaled_add_pypto_infer.cpp", "-o", tmp_path / "infer.o")
    assert " T scaled_add\n" in run("nm", tmp_path / "infer.o")


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("y: pl.Ptr[pl.DT_FP32]", "y: pl.Tensor[[pl.DYNAMIC], pl.DT_FP32]", "only addresses"),
        ("    tiling: ScaledAddTiling,\n", "", "must end with a workspace and the tiling"),
        ("tiling_key=ScaledAddKey", "", "needs a tiling_key"),
        ("alpha: float", "alpha: str", "alpha is str, but must be int, float or bool"),
        ("@pl.jit(tiling_key=ScaledAddKey)\n", "", "must define one @pl.jit kernel"),
    ],
)
def test_a_kernel_that_is_no_operator(project, monkeypatch, old, new, complaint):
    monkeypatch.chdir(project)
    edit(project / KERNEL, old, new)
    with pytest.raises(pypto.CompileError, match=complaint):
        prepare_binary_headers(KERNEL)


def test_a_failed_build_keeps_what_was_there(project, monkeypatch):
    monkeypatch.chdir(project)
    (index := project / "kernel_meta/scaled_add/kernels.json").parent.mkdir(parents=True)
    (index.parent / "notes.txt").touch()
    with pytest.raises(pypto.CompileError, match="is in the way"):
        pypto_compile_op(KERNEL, "scaled_add", {})
    index.write_text("earlier")
    edit(project / KERNEL, "pl.relu(total, total)", "pl.relu(total, 1)")
    with pytest.raises(pypto.CompileError, match=r"pl.relu\(total, 1\)"):
        pypto_compile_op(KERNEL, "scaled_add", {})
    assert index.read_text() == "earlier"
