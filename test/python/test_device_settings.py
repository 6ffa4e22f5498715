"""Limits on cores, PyPTO's profile files, the stand-in for torch_npu's profiler, and logging."""

import csv
import json
import logging
from pathlib import Path

import numpy as np
import pytest

import pypto
from pypto.simulate import npu, profiler
from pypto.toolkit import device


@pypto.jit(target="a2a3")
def doubled(x: pypto.Tensor, out: pypto.Tensor):
    pypto.set_vec_tile_shapes(8, 1024)
    out[:] = x * 2


def call():
    x, out = np.ones((512, 1024), "f"), np.zeros((512, 1024), "f")
    doubled(x, out)
    assert (out == 2).all()


def test_a_limit_on_cores_shows_in_the_profile(tmp_path, monkeypatch):
    monkeypatch.setenv("TILE_FWK_OUTPUT_DIR", str(tmp_path))

    def cores_at_work():
        with pypto.options(debug_options={"runtime_debug_mode": 1}):
            call()
        folder = Path(pypto.pypto_impl.LogTopFolder())
        assert (folder / "dyn_topo.txt").read_text().splitlines()[1].startswith("0,0,")
        return len(json.loads((folder / "tilefwk_L1_prof_data.json").read_text()))

    assert cores_at_work() > 6
    try:
        npu.set_device_limit(0, 4, 7)
        assert cores_at_work() == 6
    finally:
        device.limits.clear()
    with pytest.raises(pypto.ArgumentError, match="at least 1 cube core"):
        npu.set_device_limit(0, 0, 8)


def test_the_profiler_lists_the_calls_of_its_active_steps(tmp_path):
    steps = profiler.schedule(wait=1, warmup=1, active=2, repeat=1)
    with profiler.profile(
        schedule=steps, on_trace_ready=profiler.tensorboard_trace_handler(tmp_path)
    ) as profiled:
        for _ in range(5):
            call()
            profiled.step()
    [file] = tmp_path.rglob("kernel_details.csv")
    rows = list(csv.DictReader(file.read_text().splitlines()))
    assert [(row["Step Id"], row["Name"]) for row in rows] == [(n, "PYPTO_doubled") for n in "23"]
    modelled = pypto.toolkit.model(doubled, *np.zeros((2, 512, 1024), "f"))
    assert float(rows[0]["Duration(us)"]) == pytest.approx(modelled.latency_us, abs=1e-3)


def test_logging(caplog):
    pypto.set_log_level(pypto.LogLevel.INFO)
    pypto.log_debug("hidden")
    pypto.log_warn("shown")
    assert pypto.get_log_level() is pypto.LogLevel.INFO
    logging.getLogger("pypto").setLevel(logging.NOTSET)
    assert caplog.messages == ["shown"]
    with pytest.raises(pypto.InternalError, match="broken"):
        pypto.internal_check(False, "broken")
