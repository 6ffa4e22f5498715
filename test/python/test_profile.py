"""What a profile's folder holds, and the commands that read it."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pypto
from pypto.toolkit import analyze, merge
from support import assert_close, random, wide

X, W = random((256, 128)), random((128, 128))
MODELLED = "CostModelSimulationOutput/merged_swimlane.json"
PIPES = "CostModelSimulationOutput/pipe_trace.json"
PROFILED = {"debug_options": {"runtime_debug_mode": 1}}


@pypto.jit
def layer(x: pypto.Tensor([pypto.DYNAMIC, 128]), w: pypto.Tensor, out: pypto.Tensor):
    pypto.set_cube_tile_shapes([32, 32], [64, 64], [64, 64])
    pypto.set_vec_tile_shapes(4, 128)
    pypto.set_pass_options(vec_nbuffer_setting={"func1_0": 2})
    for i in pypto.loop(x.shape[0] // 128):
        product = x[i * 128 : i * 128 + 128, :] @ w
        out[i * 128 :, :] = 1 + 2 * product


@pytest.fixture
def profiled(tmp_path, monkeypatch):
    """Calls the layer, checks its values, and gives the folder that it wrote."""
    monkeypatch.setenv("TILE_FWK_OUTPUT_DIR", str(tmp_path))

    def call(**options):
        before, out = set(tmp_path.iterdir()), np.ones_like(X)
        with pypto.options(**options):
            layer(X, W, out)
        assert_close(out, 1 + 2 * wide(X) @ wide(W), 20)
        made = set(tmp_path.iterdir()) - before
        return made.pop() if made else None

    return call


def load(path):
    return json.loads(path.read_text())


def spans(trace, *categories):
    return [e for e in trace["traceEvents"] if e["ph"] == "X" and e["cat"] in categories]


@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_both_swimlanes_name_each_task_and_keep_its_order(profiled, capsys, target):
    folder = profiled(target=target, **PROFILED)
    measured, modelled = load(folder / "merged_swimlane.json"), load(folder / MODELLED)
    assert (measured["clock"], modelled["clock"]) == ("measured", "modelled")
    assert measured["tasks"] == modelled["tasks"]
    assert [(k["key"], k["merged"]) for k in measured["kernels"]] == [
        ("func1_0", 1),
        ("func1_0", 2),
    ]
    tasks = [task for task in measured["tasks"] if task["kernels"]]
    assert [(task["subgraphs"], task["blocks"]) for task in tasks] == [(8, 8), (32, 16)] * 2
    assert all(task["source"].startswith(__file__) for task in tasks)
    for trace in measured, modelled:
        blocks = spans(trace, "cube", "vector")
        assert len(blocks) == trace["summary"]["blocks"] == 48
        for block in blocks:
            after = trace["tasks"][block["args"]["task"]]["after"]
            producers = [other for other in blocks if other["args"]["task"] in after]
            assert len(producers) == (8 if block["cat"] == "vector" else 0)
            assert all(other["ts"] + other["dur"] <= block["ts"] + 0.002 for other in producers)
    shown = capsys.readouterr().out
    assert f"modelled on the chip: latency {modelled['summary']['latency_us']:.1f} us" in shown
    assert "measured on the host: latency" in shown
    assert Path(load(folder / "profile.json")["program"], "manifest.json").exists()


def test_tasks_that_share_a_kernel_keep_their_own_lines(tmp_path, monkeypatch):
    def twice(x: pypto.Tensor, first: pypto.Tensor, second: pypto.Tensor):
        first[:] = x @ x
        second[:] = first @ first

    monkeypatch.setenv("TILE_FWK_OUTPUT_DIR", str(tmp_path))
    pypto.jit(twice, **PROFILED)(W, W.copy(), W.copy())
    [trace] = map(load, tmp_path.glob("*/merged_swimlane.json"))
    lines = [f"{__file__}:{twice.__code__.co_firstlineno + n}" for n in (1, 2)]
    assert len({block["args"]["kernel"] for block in spans(trace, "cube")}) == 1
    assert [*dict.fromkeys(block["args"]["source"] for block in spans(trace, "cube"))] == lines


def test_the_cpu_target_is_only_measured(profiled):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DUMP_DEVICE_PERF", "true")
        folder = profiled(target="cpu")
    assert load(folder / "profile.json")["modelled"] is None
    assert not (folder / MODELLED).exists()
    with pypto.options(target="cpu"), pytest.raises(pypto.ArgumentError, match="one for cpu"):
        pypto.toolkit.model(layer, X, W, X.copy())


def test_simulation_models_the_first_call_quietly(profiled, capsys):
    assert profiled() is None
    folder = profiled(runtime_options={"run_mode": pypto.RunMode.SIM})
    assert str(os.getpid()) in folder.name
    assert load(folder / MODELLED)["summary"]["tasks"] == 4
    assert not (folder / "merged_swimlane.json").exists()
    assert profiled(runtime_options={"run_mode": pypto.RunMode.SIM}) is None
    assert capsys.readouterr().out == ""


def test_scheduler_lanes_and_their_summary(profiled, monkeypatch):
    monkeypatch.setenv("DUMP_DEVICE_PERF", "true")
    lanes = profiled() / "machine_trace_perf_data_0.json"
    names = [span["name"] for span in spans(load(lanes), "scheduler")]
    assert names.count("submit") == len(load(lanes)["tasks"])
    assert names.count("dispatch") == names.count("run") == names.count("complete") >= 48
    command = [sys.executable, "-m", "pypto.toolkit", "analyze", lanes.parent]
    printed = subprocess.check_output(command, text=True)
    for text in "measured on the host", "modelled for a2a3", "wait for every task", "busiest pipe":
        assert text in printed


def test_counters_join_both_clocks(profiled, monkeypatch):
    monkeypatch.setenv("PYPTO_PROF_PMU_EVENT_TYPE", "2")
    with (profiled() / "tilefwk_prof_pmu.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 48
    assert all(float(row["host_us"]) > 0 for row in rows)
    cubes = [row for row in rows if row["core_kind"] == "cube"]
    assert {int(row["modelled_M_cycles"]) for row in cubes} == {2 * (6 + 2 * 4 * 8 * 2)}
    assert sum(int(row["modelled_written_bytes"]) for row in cubes) == X.nbytes


def test_the_pipe_trace_accounts_for_a_block(profiled):
    folder = profiled(codegen_options={"enable_pmu_trace": True})
    pipes, blocks = load(folder / PIPES), spans(load(folder / MODELLED), "cube", "vector")
    assert [block["kernel"] for block in pipes["blocks"]] == [0, 1]  # the others are alike
    for number, traced in enumerate(pipes["blocks"]):
        place = traced["task"], traced["block"]
        [block] = [b for b in blocks if (b["args"]["task"], b["args"]["block"]) == place]
        for pipe, busy in block["args"]["busy"].items():
            work = [event for event in spans(pipes, pipe) if event["pid"] == number]
            assert sum(event["dur"] for event in work) == pytest.approx(busy, abs=0.01)
            assert all(event["args"]["source"].startswith(__file__) for event in work)


@pytest.mark.parametrize("name", ["DUMP_DEVICE_PERF", "PYPTO_PROF_PMU_EVENT_TYPE"])
def test_a_wrong_variable_is_refused(profiled, monkeypatch, name):
    monkeypatch.setenv(name, "3")
    with pytest.raises(pypto.Error, match=f"{name} must be .*, but is '3'"):
        profiled()


def test_there_is_no_limit_on_tasks_and_names_stay_text(tmp_path, monkeypatch):
    def chain(x: pypto.Tensor([pypto.DYNAMIC, 8]), out: pypto.Tensor):
        pypto.set_semantic_label('=a"b\\')
        pypto.set_pass_options(auto_mix_partition=0)
        for i in pypto.loop(x.shape[0]):
            out[0:, :] = out[0:1, :] + x[i : i + 1, :]

    monkeypatch.setenv("TILE_FWK_OUTPUT_DIR", str(tmp_path))
    out = np.zeros((1, 8), np.float32)
    pypto.jit(chain, **PROFILED)(np.ones((3000, 8), np.float32), out)
    assert (out == 3000).all()  # so the model wrote nothing
    for path in tmp_path.rglob("merged_swimlane.json"):
        tasks = [task for task in load(path)["tasks"] if task["kernels"]]
        assert len(tasks) >= 3000
        assert all(task["after"] for task in tasks[1:])


def test_a_damaged_swimlane_is_named(profiled, tmp_path):
    trace, path = load(profiled(**PROFILED) / "merged_swimlane.json"), tmp_path / "damaged.json"
    endless = spans(trace, "vector")[0] | {"ts": 10**400, "dur": 10**400}
    damaged = [json.dumps(trace | {"traceEvents": events}) for events in (None, [{}], [endless])]
    for text in [*damaged, "[" * 100_000]:
        path.write_text(text)
        for command in analyze, lambda path: merge([path], tmp_path / "merged.json"):
            with pytest.raises(pypto.ArgumentError, match=r"damaged\.json"):
                command(path)
    path.write_text(json.dumps(trace | {"name": "a\ud800"}))
    assert analyze(path).startswith("a?, measured")


def test_merging_keeps_the_hosts_clock(profiled, tmp_path):
    first, second = (profiled(**PROFILED) / "merged_swimlane.json" for _ in range(2))
    merge([first, second], tmp_path / "both.json")
    starts = [span["ts"] for span in spans(load(tmp_path / "both.json"), "cube", "vector")]
    assert len(starts) == 96
    assert max(starts[:48]) < min(starts[48:])
    with pytest.raises(pypto.ArgumentError, match="all measured, or all modelled"):
        merge([first, first.parent / MODELLED], tmp_path / "both.json")
    with pytest.raises(pypto.ArgumentError, match="one of the swimlanes"):
        merge([first, second], first)
    for path in tmp_path, tmp_path / "absent", first.with_name("profile.json"):
        with pytest.raises(pypto.ArgumentError):
            analyze(path)
