"""pypto.debug: printing, recording, comparing and stepping."""

import re
import runpy
import subprocess
import sys

import numpy as np
import pytest

import pypto
import pypto.language as pl
import pypto_pro.language as pro
from commands import KERNEL, path_of
from pypto import debug

Rows = pypto.Tensor([pypto.DYNAMIC, 24])


def rows(count=37):
    x = np.random.default_rng(0).standard_normal((count, 24)).astype(np.float32)
    return x, np.zeros_like(x)


def line_of(finding):
    with open(finding.location.file) as file:
        return file.read().splitlines()[finding.location.line - 1].strip()


@pypto.jit
def blocks(x: Rows, out: Rows):
    powers = pypto.exp(x)
    for row in pypto.loop(0, x.shape[0], 16):
        part = powers[row : row + 16] * 2
        out[row:] = part / part.sum(-1, keepdim=True)


def test_variables_are_recorded_in_their_own_shapes(target):
    x, out = rows()
    recording = debug.record(blocks, x, out)
    np.testing.assert_allclose(recording["powers"], np.exp(x), rtol=1e-6)
    assert recording.all("row") == [0, 16, 32]
    assert [part.shape for part in recording.all("part")] == [(16, 24), (16, 24), (5, 24)]
    np.testing.assert_array_equal(np.concatenate(recording.all("out")), out)
    assert "record" not in blocks.mlir(x, out).replace("test_variables_are_recorded", "")


def test_a_choice_of_values_and_the_limit(tmp_path):
    recording = debug.record(blocks, *rows(), names=["part"], limit_mib=4200 / 2**20)
    assert ([value.name for value in recording.values], recording.dropped) == (["part"] * 2, 1)
    recording.save(tmp_path / "values.npz")
    line = recording.values[0].location.line
    assert list(np.load(tmp_path / "values.npz")) == [f"part.{line}.0", f"part.{line}.1"]


def test_printing_at_run_time(capsys):
    @pypto.jit
    def talks(x: Rows, out: Rows):
        for row in pypto.loop(2):
            debug.print("row", row, "begins with", x[row, :2] * 2, "%d")
        out[:] = x

    talks(np.arange(48, dtype=np.float32).reshape(2, 24), np.zeros((2, 24), np.float32))
    printed = re.findall(r"test_debug.py:\d+: (.*)", capsys.readouterr().out)
    assert printed == ["row 0 begins with [0. 2.] %d", "row 1 begins with [48. 50.] %d"]


@pl.jit
def tiled(x: pl.Tensor, out: pl.Out[pl.Tensor]):
    for block in pl.spmd(2):
        squares = pl.mul(x[block * 16 : block * 16 + 16, :], x[block * 16 : block * 16 + 16, :])
        out[block * 16 : block * 16 + 16, :] = pl.add(squares, 1.0)


def test_the_tile_language_gives_each_blocks_tiles():
    x, out = rows(32)
    values = debug.record(tiled, x, out, names="squares").values
    products = [value for value in values if value.instruction == "TMUL"]
    assert [value.block for value in products] == [0, 1]
    np.testing.assert_array_equal(np.concatenate([value.data for value in products]), x * x)
    assert not debug.compare(tiled, x, out, target="a5")


@pro.jit
def doubled(x: pro.Tensor[[32, 24], pro.DT_FP32], out: pro.Tensor[[32, 24], pro.DT_FP32]):
    tiles = pro.make_tile_group(type=pro.TileType([16, 24], pro.DT_FP32), addrs=0, mutex_ids=[0])
    with pro.section_vector():
        tile = tiles.next()
        pro.load(tile, x, [0, 0])  # every block loads the first rows
        pro.mul(tile, tile, 2.0)
        pro.store(out, tile, [pro.get_block_idx() * 16, 0])


def test_a_wrong_output_is_traced_to_the_block_that_stored_it():
    x, out = rows(32)
    finding = debug.compare(lambda x, out: doubled[2](x, out), x, out, expected={"out": 2 * x})
    assert line_of(finding).startswith("pro.store(") and finding.value.block == 1
    assert "axis 0: 16 to 31 (the tail); axis 1: all" in str(finding)
    assert re.search(r"(?s)\n    \.{24}\n.*\n    #{24}$", str(finding))


def test_the_first_nan_and_the_first_overflow():
    @pypto.jit
    def unstable(x: Rows, out: Rows):
        masked = pypto.where(x > -1, x, -np.inf)
        powers = pypto.exp(masked * 10).cast(pypto.DT_FP16)
        out[:] = (powers / powers.sum(-1, keepdim=True)).cast(pypto.DT_FP32)

    @pypto.jit
    def negative(x: Rows, out: Rows):
        shifted = x + 1
        root = pypto.sqrt(shifted)
        out[:] = root * 2

    overflow, nan = debug.compare(unstable, *rows()), debug.compare(negative, *rows())
    assert (overflow.kind, overflow.value.name) == ("overflow", "powers")
    assert (nan.kind, nan.value.name) == ("nan", "root")
    assert not debug.compare(blocks, *rows())


ATTENTION = """
import pypto
from pypto import DT_FP16, DT_FP32
Rows = pypto.Tensor([pypto.DYNAMIC, 64])
@pypto.jit
def attention(q: Rows, k: Rows, v: Rows, out: Rows):
    for row in pypto.loop(0, q.shape[0], 128):
        queries = q[row : row + 128].cast(DT_FP16)
        top, total = pypto.full([128, 1], -1e30, DT_FP32), pypto.zeros(128, 1)
        mixed = pypto.zeros(128, 64)
        for key in pypto.loop(0, k.shape[0], 256):
            keys = k[key : key + 256].cast(DT_FP16)
            scores = pypto.matmul(queries, keys, DT_FP32, b_trans=True) * 0.125
            new_top = pypto.maximum(top, scores.amax(-1, keepdim=True))
            weights, fade = pypto.exp(scores - new_top), pypto.exp(top - new_top)
            total = total * fade + weights.sum(-1, keepdim=True)
            values = v[key : key + 256].cast(DT_FP16)
            mixed = mixed * fade + pypto.matmul(weights.cast(DT_FP16), values, DT_FP32)
            top = new_top
        out[row:] = mixed / total
"""
FAULTS = {
    "a view's offset": ("q[row : row + 128]", "q[row % 512 : row % 512 + 128]"),
    "a tail's padding": ("weights.sum(", "weights.fillpad(value=1).sum("),
    "a carried value": ("total * fade +", "total +"),
    "crossed values": ("top = new_top", "top = total"),
    "a short type": ("* 0.125", ".cast(pypto.DT_INT8).cast(DT_FP32) * 0.125"),
    "an overflow": ("exp(scores - new_top)", "exp(scores * 99 - new_top)"),
}


def attention(folder, name, text):
    (path := folder / f"{name}.py").write_text(text)
    return runpy.run_path(str(path))["attention"]


def attention_arguments():
    q, k, v = np.random.default_rng(0).standard_normal((3, 640, 64)).astype(np.float32)
    return q, k, v, np.zeros_like(q)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_found_at_its_line(fault, tmp_path):
    right, wrong = FAULTS[fault]
    text = ATTENTION.replace(f"    {right}" if right.startswith("top") else right, "@@")
    text = text.replace("@@", f"    {wrong}" if right.startswith("top") else wrong)
    kernel, reference = attention(tmp_path, "wrong", text), attention(tmp_path, "right", ATTENTION)
    assert wrong in line_of(debug.compare(kernel, *attention_arguments(), reference=reference))


def test_rounding_is_no_fault(tmp_path):
    precise = attention(tmp_path, "precise", ATTENTION.replace("(DT_FP16)", "(DT_FP32)"))
    kernel = attention(tmp_path, "half", ATTENTION)
    finding = debug.compare(kernel, *attention_arguments(), reference=precise)
    assert not finding and "is rounding" in str(finding)


def converse(commands, *words):
    done = subprocess.run(
        [sys.executable, *words], input=commands, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_breakpoint_shows_the_variables(tmp_path):
    (path := tmp_path / "stops.py").write_text("""
import numpy as np, pypto
@pypto.jit
def kernel(x: pypto.Tensor, out: pypto.Tensor):
    for i in pypto.loop(3):
        twice = x[i] * 2
        if i > 0:
            breakpoint()
        out[i] = twice
x, out = np.arange(12, dtype="f").reshape(2, 3, 2)
kernel(x, out)
print("done", out.sum())
""")
    printed = converse("p i, twice.tolist()\nc\np i\nq\n", path)
    assert re.search(r"(?s)stops.py\(8\).*\(1, \[4.0, 6.0\]\).*\) 2\n.*done 30.0", printed)


def test_another_process_is_stepped_printed_and_saved(tmp_path):
    (path := tmp_path / "fill.pto").write_text(KERNEL)
    run = path_of("pto-run"), path
    printed = converse("p tile.sum()\nc\n", "-m", "pypto.debug", *run)
    assert "tile: float32[8, 8], from TEXPANDS in task 0" in printed and "64.0" in printed
    assert "fill.pto:5: tile" in converse("", "-m", "pypto.debug", "--print", "--line=5", *run)
    converse("", "-m", "pypto.debug", "--save", tmp_path / "all.npz", *run)
    assert np.load(tmp_path / "all.npz")["tile.5.0"].tolist() == [[1] * 8] * 8
