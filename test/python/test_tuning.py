"""Each control reaches the compiler or the runtime, and leaves the values as they were."""

import json
import re
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pytest

import pypto
from pypto._core import monitor, options, settings
from support import Static, assert_close, blank, raises_here, random, run, wide

A, B = random((128, 256)), random((256, 128))


def layer(a: Static, b: Static, out: Static, split_k=False):
    pypto.set_semantic_label("project")
    pypto.set_cube_tile_shapes([32, 32], [64, 64], [32, 32], split_k)
    product = a @ b
    pypto.set_semantic_label("activate")
    pypto.set_vec_tile_shapes(8, 128)
    out[:] = pypto.sigmoid(product)


def check(kernel, **constants):
    """Runs the layer, and gives its program's directory."""
    out = blank((128, 128))
    run(kernel, A, B, out, **constants)
    assert_close(out, 1 / (1 + np.exp(-wide(A) @ wide(B))), 20)
    return kernel.compile(A, B, out, **constants)


def level(directory, name):
    return re.sub(r"(?m) ?loc\(.*$|^#loc.*$", "", (directory / "ir" / f"{name}.mlir").read_text())


@pytest.fixture(autouse=True)
def outputs(tmp_path, monkeypatch):
    monkeypatch.setenv("TILE_FWK_OUTPUT_DIR", str(tmp_path / "output"))
    with pypto.options(check=True):
        yield tmp_path / "output"


@pytest.mark.parametrize(
    "setting",
    [
        {"vec_nbuffer_setting": {-1: 4, -2: 1}},
        {"vec_nbuffer_setting": {"activate": 2}},
        {"cube_nbuffer_setting": {0: 2}},
        {"cube_l1_reuse_setting": {"project": (2, "left")}},
    ],
    ids=str,
)
def test_a_merge_setting_changes_the_kernels(setting):
    plain, tuned = check(pypto.jit(layer)), check(pypto.jit(layer, pass_options=setting))
    assert level(plain, "isa").count("pto.t") != level(tuned, "isa").count("pto.t") or (
        "cube_l1_reuse_setting" in setting
        and level(plain, "exec").count("scf.for") != level(tuned, "exec").count("scf.for")
    )


def test_split_k_adds_partial_products():
    kernel = pypto.jit(layer)
    plain, split = (level(check(kernel, split_k=on), "isa") for on in (False, True))
    assert split.count("pto.tadd ") + split.count("pto.tcolsum") > plain.count("pto.tadd ")


def test_a_scope_keeps_operations_apart():
    def kernel(x: Static, out: Static, scopes):
        pypto.set_pass_options(sg_set_scope=scopes[0])
        y = pypto.exp(x)
        pypto.set_pass_options(sg_set_scope=scopes[1])
        out[:] = y * y

    for scopes, kernels in [((-1, -1), 1), ((1, 2), 2), ((1, (1, True, False)), 1)]:
        directory = pypto.jit(kernel).compile(A, blank(A.shape), scopes)
        assert len(list(directory.glob("kernels/*.cpp"))) == kernels, scopes


def test_a_key_that_matches_nothing_warns_at_the_line_even_from_the_cache():
    for _ in range(2):
        kernel = pypto.jit(layer, pass_options={"vec_nbuffer_setting": {'no "such"': 2}})
        with pytest.warns(pypto.CompileWarning, match='no "such".*activate') as caught:
            kernel.compile(A, B, blank((128, 128)))
        assert caught[0].filename == __file__


def test_formats_and_cache_policies_are_tags():
    @pypto.jit
    def kernel(a: Static, b: pypto.Tensor(format=pypto.TileOpFormat.TILEOP_NZ), out: Static):
        a.set_cache_policy(pypto.CachePolicy.NONE_CACHEABLE, True)
        assert a.get_cache_policy(pypto.CachePolicy.NONE_CACHEABLE)
        assert not a.get_cache_policy(pypto.CachePolicy.PREFETCH)
        assert b.format is pypto.TileOpFormat.TILEOP_NZ
        out[:] = pypto.sigmoid(a @ b)

    text = level(check(kernel), "tensor")
    assert "{pto.uncached}" in text
    assert '{pto.format = "nz"}' in text


@pytest.mark.parametrize(
    ("stage", "last", "absent"),
    [
        ("TENSOR_GRAPH", "ir/tensor.mlir", "ir/tile.mlir"),
        ("TILE_GRAPH", "ir/tile.mlir", "ir/block.mlir"),
        ("EXECUTE_GRAPH", "ir/exec.mlir", "ir/isa.mlir"),
        ("CODEGEN_INSTRUCTION", "orchestration.cpp", "program.so"),
        ("CODEGEN_BINARY", "program.so", "passes"),
    ],
)
def test_compile_stage_stops_without_running(stage, last, absent, outputs):
    out = blank((128, 128))
    pypto.jit(layer, host_options={"compile_stage": pypto.CompStage[stage]})(A, B, out)
    [folder] = outputs.iterdir()
    assert (folder / last).exists()
    assert not (folder / absent).exists()
    assert (out == blank(out.shape)).all()


def test_dumps_and_disabled_passes():
    def dumped(**given):
        return [
            p.stem.partition("-")[2]
            for p in sorted(check(pypto.jit(layer, **given)).glob("passes/*"))
        ]

    every = dumped(debug_options={"compile_debug_mode": 1})
    at = every.index("pto-expand-tiles")
    assert dumped(debug_options={"dump_pass_graph": ["ExpandFunction"]}) == every[at - 1 : at + 1]
    with pytest.warns(pypto.CompileWarning, match="'Nothing' is not among .*pto-expand-tiles"):
        assert dumped(debug_options={"dump_pass_graph": ["Nothing"]}) == []
    pypto.set_pass_config("PVC2_OOO", "GraphPartition", pypto.PassConfigKey.KEY_DISABLE_PASS, True)
    assert "pto-fuse-grids" in set(every) - set(dumped(debug_options={"compile_debug_mode": 1}))
    with pytest.raises(pypto.CompileError, match="pto-expand-tiles"):
        dumped(pass_options={"disabled_passes": ["pto-expand-tiles"]})


def test_verification_names_the_pass_that_changes_the_values():
    def total(x: Static, out: Static):
        pypto.set_vec_tile_shapes(1, 8)
        out[:] = x.sum(-1)

    def verify(tolerance):
        given = {"enable_pass_verify": True, "pass_verify_error_tol": [tolerance, tolerance]}
        pypto.jit(total, verify_options=given)(A[:9].copy(), blank(9))

    verify(1e-4)
    with pytest.raises(pypto.CompileError, match="the pass pto-expand-tiles changed"):
        verify(0)


def test_the_trace_names_labels(outputs):
    check(pypto.jit(layer, debug_options={"runtime_debug_mode": 1}))
    [trace] = outputs.glob("output_*/merged_swimlane.json")
    names = " ".join(event["name"] for event in json.loads(trace.read_text())["traceEvents"])
    assert "project" in names
    assert "activate" in names


def test_a_terminal_shows_progress(capsys, monkeypatch):
    monkeypatch.setattr(monitor, "_PATIENCE", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    pypto.jit(layer, host_options={"compile_monitor_enable": 2}).compile(A[:7], B, blank((7, 128)))
    shown = capsys.readouterr().err
    assert "\rcompiling layer: " in shown
    assert "pto-expand-tiles took" in shown


def test_a_slow_compile_warns_and_logs(capsys):
    limits = {"compile_timeout": 1, "compile_timeout_stage": 1, "compile_monitor_print_interval": 1}
    chosen = options.updated(options.Options(), {"host_options": limits})
    with (
        warnings.catch_warnings(record=True, action="always") as caught,
        monitor.Monitor("f", chosen) as report,
    ):
        report("waiting")
        time.sleep(1.3)
    assert [str(w.message).split()[-3] for w in caught] == [
        "compile_timeout_stage",
        "compile_timeout",
    ]
    assert "compiling f: waiting" in capsys.readouterr().err


def test_options_are_shown_as_they_were_set():
    pypto.set_pass_options(cube_nbuffer_setting={-1: 2}, sg_set_scope=3)
    pypto.set_host_options(compile_timeout=5)
    pypto.set_cube_tile_shapes([16, 32], [64, 128, 256], [16, 16], True)
    assert pypto.get_pass_options()["cube_nbuffer_setting"] == {"DEFAULT": 2}
    assert pypto.get_pass_options()["sg_set_scope"] == (3, False, False)
    assert pypto.get_host_options()["compile_timeout"] == 5
    assert pypto.get_cube_tile_shapes() == ([16, 32], [64, 128], [16, 16], True)


def test_an_option_of_the_whole_kernel_is_refused_inside_it():
    @pypto.jit
    def kernel(x: Static):
        pypto.set_debug_options(runtime_debug_mode=1)  # here

    with raises_here(pypto.CompileError, "runtime_debug_mode holds for a whole kernel"):
        kernel(A)


def test_the_manual_explains_every_option():
    manual = (Path(__file__).parents[2] / "docs/reference/options.md").read_text()
    assert [name for name in settings.SETTINGS if f"`{name}" not in manual] == []


def test_conv_tile_shapes_tile_its_product():
    l1 = pypto.pypto_impl.TileL1Info(4, 2, 8, 16, 16, 32, 32, 1)

    @pypto.jit
    def kernel(x: pypto.Tensor, weight: pypto.Tensor, out: pypto.Tensor):
        pypto.set_conv_tile_shapes(l1, pypto.pypto_impl.TileL0Info(1, 16, 48, 16))
        assert pypto.get_conv_tile_shapes()[::2] == (l1, True)
        out[:] = pypto.conv(x, weight, pypto.DT_FP32, [1, 1], [0, 0, 0, 0], [1, 1])

    x, weight = np.ones((1, 32, 8, 8), np.float32), np.ones((40, 32, 3, 3), np.float32)
    out = np.zeros((1, 40, 6, 6), np.float32)
    assert "tile = array<i64: 16, 32, 48, 144, 16, 32>" in kernel.mlir(x, weight, out)
    kernel(x, weight, out)
    assert (out == 32 * 9).all()


def test_pass_defaults_show_in_each_pass():
    dump = pypto.PassConfigKey.KEY_DUMP_GRAPH
    with pypto.options():
        assert not pypto.get_pass_configs("PVC2_OOO", "AutoCast").dumpGraph
        pypto.set_pass_default_config(dump, True)
        assert pypto.get_pass_configs("PVC2_OOO", "AutoCast").dumpGraph
        assert pypto.get_debug_options()["compile_debug_mode"] == 1
