"""pypto.debug in the tile languages, .pto and C++: printing, stopping, dumping and the report."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest

import pypto
import pypto.language as pl
import pypto_pro.language as pro
from commands import path_of
from pypto import debug
from pypto.runtime import RunConfig

PLATFORMS = {"a2a3": "a2a3sim", "a5": "a5sim", "cpu": "cpu"}


def counted():
    x = np.arange(64 * 16, dtype=np.float32).reshape(64, 16)
    return x, np.zeros_like(x)


@pytest.fixture
def typed(monkeypatch, capsys):
    """Runs a function while pdb reads the commands, and gives what was printed."""

    def run(commands, function, *args, **kwargs):
        lines = iter(commands)
        monkeypatch.setattr("builtins.input", lambda prompt: next(lines, "q"))
        function(*args, **kwargs)
        return capsys.readouterr().out

    return run


@pl.jit
def tiled(x: pl.Tensor, out: pl.Out[pl.Tensor]):
    debug.print("corner", x[2:3, 1:3])
    for block in pl.spmd(2):
        for step in pl.range(2):
            row = block * 32 + step * 16
            twice = x[row : row + 16, :] * 2.0
            more = twice + 1.0
            debug.print("row", row, pl.load(x, [row, 0], [1, 8], valid_shape=[1, 2]))
            if row == 48:
                breakpoint()
            out[row : row + 16, :] = more


def test_the_tile_language_prints_and_stops(target, typed):
    x, out = counted()
    commands = ["p block, step, twice[0, :2].tolist(), more.shape", "c"]
    printed = typed(commands, tiled, x, out, config=RunConfig(platform=PLATFORMS[target]))
    assert re.search(r"test_debugger.py:\d+: corner \[\[33. 34.\]\]", printed)
    rows = re.findall(r"task \d+, block (\d): row (\d+) \[\[ *(\d+)\.", printed)
    assert rows == [(f"{row // 32}", f"{row}", f"{row * 16}") for row in range(0, 64, 16)]
    assert "(1, 1, [1536.0, 1538.0], (16, 16))" in printed
    np.testing.assert_array_equal(out, 2 * x + 1)


def test_a_breakpoint_on_the_cube_leaves_the_task_there(typed):
    @pl.jit
    def kernel(x: pl.Tensor, out: pl.Out[pl.Tensor]):
        with pl.at(level=pl.Level.CORE_GROUP):
            product = pl.matmul(x[:, :], x[0:16, :])
            breakpoint()
            out[:, :] = product

    x, out = counted()
    printed = typed(["p product[0, 0].item(), len(spaces['acc'])", "c"], kernel, x, out)
    assert f"({float(out[0, 0])}, 131072)" in printed and printed.count("-> breakpoint()") == 1


def instructions(stops):
    @pro.jit
    def kernel(x: pro.Tensor[[64, 16], pro.DT_FP32], out: pro.Tensor[[64, 16], pro.DT_FP32]):
        tile = pro.make_tile(pro.TileType([16, 16], pro.DT_FP32), addr=1024, size=1024)
        with pro.section_vector():
            row = pro.get_block_idx() * 16
            pro.load(tile, x, [row, 0])
            pro.system.sync_src(set_pipe=pro.PipeType.MTE2, wait_pipe=pro.PipeType.MTE3, event_id=3)
            if stops:
                debug.print("from", row)
                if row == 16:
                    breakpoint()
                pro.system.sync_dst(
                    set_pipe=pro.PipeType.MTE2, wait_pipe=pro.PipeType.MTE3, event_id=3
                )
            pro.store(out, tile, [row, 0])

    return kernel[2]


@pytest.mark.parametrize("chip", ["a2a3", "a5"])
def test_pypto_pro_shows_spaces_and_flags(chip, typed):
    commands = ["p row, tile[0, 1].item(), flags, spaces['vec'][1024:1028].view('f').item()", "c"]
    with pypto.options(target=chip):
        printed = typed(commands, instructions(stops=True), *counted())
    assert "(16, 257.0, [('MTE2', 'MTE3', 3)], 256.0)" in printed
    assert re.findall(r"block (\d): from (\d+)", printed) == [("0", "0"), ("1", "16")]


def test_a_fault_of_the_checker_stops_in_pdb(typed, capsys):
    with pytest.raises(pypto.RunError, match="nothing orders the two"):
        typed(["p 'pending', flags", "q"], debug.run, instructions(stops=False), *counted())
    printed = capsys.readouterr().out
    assert re.search(
        r"(?s)nothing orders.*-> pro.store\(.*'pending', \[\('MTE2', 'MTE3', 3", printed
    )


LOOP = """func.func @count() attributes {pto.entry} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1.0 : f32
  %sum = pto.alloc_tile : !pto.tile_buf<vec, 8x8xf32>
  pto.texpands ins(%one : f32) outs(%sum : !pto.tile_buf<vec, 8x8xf32>)
  scf.for %i = %c0 to %c4 step %c1 {
    pto.tadds ins(%sum, %one : !pto.tile_buf<vec, 8x8xf32>, f32) outs(%sum : !pto.tile_buf<vec, 8x8xf32>)
  }
  return
}
"""  # noqa: E501


def converse(commands, *command):
    done = subprocess.run(command, input=commands, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_pto_run_stops_at_a_chosen_block_and_iteration(target, tmp_path):
    (path := tmp_path / "count.pto").write_text(LOOP)
    commands = "break 9, block == 1 and iteration == 2\nc\np block, sum[0, 0].item()\nc\n"
    options = "--debug", "--blocks=2", f"--target={target}", "--enable-insert-sync"
    assert "(1, 4.0)" in converse(commands, path_of("pto-run"), path, *options)


CPP = """#include <acl/acl.h>
#include <pto/pto-inst.hpp>
using namespace pto;
__global__ AICORE void fill() {
#ifdef __DAV_VEC__
  Tile<TileType::Vec, float, 8, 8> ones;
  TASSIGN(ones, 0);
  TEXPANDS(ones, 1.0f + get_block_idx());
  if (get_block_idx() == 1) PTO_BREAKPOINT();
#endif
}
int main() {
  fill<<<2, nullptr, nullptr>>>();
  return aclrtSynchronizeStream(nullptr);
}
"""


def test_a_kernel_in_cpp_is_stopped_and_recorded(tmp_path):
    (source := tmp_path / "fill.cpp").write_text(CPP)
    program = tmp_path / "fill"
    converse(
        "", path_of("pto-cc"), "-xcce", "--cce-aicore-arch=dav-c220-vec", source, "-o", program
    )
    watched = sys.executable, "-m", "pypto.debug"
    assert "(1, 128.0)" in converse("c\np block, ones.sum().item()\nq\n", *watched, program)
    converse("", *watched, "--save", tmp_path / "all.npz", program)
    assert [x[0, 0] for x in np.load(tmp_path / "all.npz").values()] == [1, 2]


@pytest.mark.parametrize("level", [1, 2])
def test_the_arguments_of_tasks_are_dumped(level, tmp_path, monkeypatch):
    @pl.jit
    def kernel(x: pl.Tensor, out: pl.Out[pl.Tensor]):
        middle = pl.create_tensor([64, 16], pl.FP32)
        pl.dump_tag(middle)
        with pl.at(level=pl.Level.CORE_GROUP, name_hint="first"):
            middle[:, :] = x[:, :] + 1.0
        with pl.at(level=pl.Level.CORE_GROUP, name_hint="second"):
            out[:, :] = middle[:, :] * 2.0

    monkeypatch.setenv("TILE_FWK_OUTPUT_DIR", str(tmp_path))
    x, out = counted()
    kernel(x, out, config=RunConfig(enable_dump_args=level))
    [folder] = tmp_path.glob("*/dfx_outputs/args_dump")
    entries = json.loads((folder / "args_dump.json").read_text())["args"]
    expected = [(0, "input", x), (0, "output", x + 1), (1, "input", x + 1), (1, "output", out)]
    for entry, (task, role, data) in zip(entries, expected[2 - level : 2 + level], strict=True):
        assert (int(entry["task_id"], 16), entry["role"]) == (task, role)
        found = np.fromfile(folder / "args.bin", entry["dtype"], x.size, offset=entry["bin_offset"])
        np.testing.assert_array_equal(found.reshape(entry["shape"]), data)
