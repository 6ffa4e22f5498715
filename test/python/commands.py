"""The tools, and a small program for each of them."""

import subprocess

import numpy as np

import ptoc

SQUARE = """// Squares a matrix.
func.func @square(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %y = pto_tensor.mul %x, %x : tensor<2x3xf32>, tensor<2x3xf32> -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}
"""
KERNEL = """// Fills a tile.
func.func @fill() {
  %one = arith.constant 1.0 : f32
  %tile = pto.alloc_tile : !pto.tile_buf<vec, 8x8xf32>
  pto.texpands ins(%one : f32) outs(%tile : !pto.tile_buf<vec, 8x8xf32>)
  return
}
"""
X = np.arange(6, dtype=np.float32).reshape(2, 3)


def path_of(name):
    return f"{ptoc.prefix()}/bin/{name}"


def tool(name, *words, status=0, before=(), **settings):
    """Gives what it printed: on standard error, if it is to fail."""
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | settings
    done = subprocess.run([*before, path_of(name), *words], encoding="utf-8", **settings)
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


def squares(program, *words):
    """Whether the program squares x.npy, in the current folder."""
    tool("pto-run", program, "x.npy", "--out", "1=y.npy", *words)
    return np.array_equal(np.load("y.npy"), X * X)
