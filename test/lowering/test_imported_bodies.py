"""Bodies of linalg.generic that do more than compute one used result."""

import subprocess

import numpy as np

import ptoc

PROGRAM = """
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
func.func @main(%x: tensor<4x8xf32>) -> tensor<4xf32> {
  %zero = arith.constant 0.0 : f32
  %low = arith.constant dense<0xFF800000> : tensor<4xf32>
  %none = arith.constant dense<0> : tensor<4xi64>
  %r:2 = linalg.generic {indexing_maps = [#all, #row, #row],
                         iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<4x8xf32>) outs(%low, %none : tensor<4xf32>, tensor<4xi64>) {
  ^bb0(%v: f32, %top: f32, %at: i64):
    %fine = arith.cmpf one, %v, %zero : f32
    cf.assert %fine, "a zero"
    %j = linalg.index 1 : index
    %wide = arith.index_cast %j : index to i64
    %max = arith.maximumf %v, %top : f32
    %more = arith.cmpf ogt, %v, %top : f32
    %place = arith.select %more, %wide, %at : i64
    linalg.yield %max, %place : f32, i64
  } -> (tensor<4xf32>, tensor<4xi64>)
  return %r#0 : tensor<4xf32>
}
"""


def test_an_assertion_and_an_unused_index(tmp_path):
    def run(tool, *words):
        command = [f"{ptoc.prefix()}/bin/{tool}", "m.mlir", *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    (tmp_path / "m.mlir").write_text(PROGRAM)
    imported = run("pto-opt", "--pto-import-linalg").stdout
    assert "pto_tensor.amax" in imported and "scf.for" not in imported

    x = np.random.default_rng(0).standard_normal((4, 8), np.float32)
    np.save(tmp_path / "x.npy", x)
    assert run("pto-run", "x.npy", "--out", "1=y.npy").returncode == 0
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), x.max(1))

    x[3, 5] = 0
    np.save(tmp_path / "x.npy", x)
    assert "m.mlir:13: a zero" in run("pto-run", "x.npy").stderr
