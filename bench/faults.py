"""Plants twenty faults, and counts those whose line `pypto.debug.compare` names."""

import runpy
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import pypto

ATTENTION = """
import pypto
from pypto import DT_FP16, DT_FP32
Rows = pypto.Tensor([pypto.DYNAMIC, 128])
@pypto.jit
def kernel(q: Rows, k: Rows, v: Rows, out: Rows):
    for row in pypto.loop(0, q.shape[0], 128):
        queries = q[row : row + 128].cast(DT_FP16)
        top, total = pypto.full([128, 1], -1e30, DT_FP32), pypto.zeros(128, 1)
        mixed = pypto.zeros(128, 128)
        for key in pypto.loop(0, k.shape[0], 384):
            keys = k[key : key + 384].cast(DT_FP16)
            scores = pypto.matmul(queries, keys, DT_FP32, b_trans=True) * 0.125
            higher = pypto.maximum(top, scores.amax(-1, keepdim=True))
            weights, fade = pypto.exp(scores - higher), pypto.exp(top - higher)
            total = total * fade + weights.sum(-1, keepdim=True)
            values = v[key : key + 384].cast(DT_FP16)
            mixed = mixed * fade + pypto.matmul(weights.cast(DT_FP16), values, DT_FP32)
            top = higher
        out[row:] = mixed / total
"""
TILES = """
import pypto.language as pl
@pl.jit
def kernel(x: pl.Tensor, w: pl.Tensor, bias: pl.Tensor, out: pl.Out[pl.Tensor]):
    for block in pl.spmd(32):
        row = block * 32
        first = pl.matmul(x[row : row + 32, 0:64], w[0:64, :])
        both = pl.matmul_acc(first, x[row : row + 32, 64:128], w[64:128, :])
        shifted = pl.add(both, bias[row : row + 32, :])
        top = pl.row_max(shifted)
        powers = pl.exp(pl.row_expand_sub(shifted, top))
        total = pl.row_sum(powers)
        out[row : row + 32, :] = pl.row_expand_div(powers, total)
"""
INSTRUCTIONS = """
import pypto_pro.language as pl
Rows = pl.Tensor[[pl.DYNAMIC, 128], pl.DT_FP32]
@pl.jit
def gated(x: Rows, y: Rows, z: Rows, out: Rows):
    type = pl.TileType([32, 128], pl.DT_FP32)
    lefts = pl.make_tile_group(type=type, addrs=0, mutex_ids=[0, 1])
    rights = pl.make_tile_group(type=type, addrs=32768, mutex_ids=[2, 3])
    with pl.section_vector():
        for row in pl.range(pl.get_block_idx() * 32, x.shape[0], pl.get_block_num() * 32):
            left, right = lefts.next(), rights.next()
            pl.load(left, x, [row, 0])
            pl.load(right, y, [row, 0])
            pl.mul(left, left, right)
            pl.exp(right, right)
            pl.add(left, left, right)
            pl.store(out, left, [row, 0])
def kernel(x, y, z, out):
    gated[8](x, y, z, out)
"""
# The kind, the kernel, and the text that is replaced.
FAULTS = [
    ("view", ATTENTION, "q[row : row + 128]", "q[row % 512 : row % 512 + 128]"),
    ("view", ATTENTION, "values = v[", "values = k["),
    ("tail", ATTENTION, "weights.sum(", "weights.fillpad(value=1).sum("),
    ("tail", ATTENTION, "scores.amax(", "scores.fillpad(value=99).amax("),
    ("carried", ATTENTION, "total * fade +", "total +"),
    ("carried", ATTENTION, "mixed * fade +", "mixed +"),
    ("carried", ATTENTION, "  top = higher", "  top = total"),
    ("type", ATTENTION, "* 0.125", ".cast(pypto.DT_INT8).cast(DT_FP32) * 0.125"),
    ("overflow", ATTENTION, "exp(scores - higher)", "exp(scores * 99 - higher)"),
    ("NaN", ATTENTION, "mixed / total", "mixed / (total - 9).sqrt()"),
    ("view", TILES, "w[64:128, :]", "w[0:64, :]"),
    ("view", TILES, "bias[row : row + 32, :]", "bias[0:32, :]"),
    ("crossed", TILES, "pl.row_sum(powers)", "pl.row_sum(shifted)"),
    ("crossed", TILES, "pl.add(both,", "pl.sub(both,"),
    ("reduction", TILES, "pl.row_max(", "pl.row_min("),
    ("overflow", TILES, "row_expand_sub(", "row_expand_mul("),
    ("view", INSTRUCTIONS, "y, [row, 0]", "y, [row % 256, 0]"),
    ("overwritten", INSTRUCTIONS, "pl.mul(left, left,", "pl.mul(left, right,"),
    ("overwritten", INSTRUCTIONS, "pl.exp(right, right)", "pl.exp(right, left)"),
    ("store", INSTRUCTIONS, "out, left, [row, 0]", "out, left, [row // 64 * 64, 0]"),
]


def _kernel(path: Path, text: str) -> Any:
    path.write_text(text)
    return runpy.run_path(str(path))["kernel"]


def main() -> int:
    named = 0
    with tempfile.TemporaryDirectory() as folder:
        for number, (kind, text, right, wrong) in enumerate(FAULTS):
            inputs = np.random.default_rng(0).standard_normal((3, 1024, 128)).astype(np.float32)
            second = inputs[1][:128] if text is TILES else inputs[1]
            arguments = inputs[0], second, inputs[2], np.zeros_like(inputs[0])
            reference = _kernel(Path(folder, f"right{len(text)}.py"), text)
            kernel = _kernel(Path(folder, f"wrong{number}.py"), text.replace(right, wrong))
            with pypto.options(check=False):
                location = pypto.debug.compare(kernel, *arguments, reference=reference).location
            planted, found = text[: text.index(right)].count("\n") + 1, location and location.line
            print(f"{kind:12} {wrong.strip():46} planted at line {planted}, found at {found}")
            named += planted == found
    print(f"The right line was named for {named} of {len(FAULTS)}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
