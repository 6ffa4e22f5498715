// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %python -c "import numpy as n; n.save('x.npy', n.ones(4, 'f4')); n.save('long.npy', n.ones(5, 'f4'))"
// RUN: pto-run %s --entry scale x.npy 2.5 --out 2=y.npy --save 'a "folder"' | count 0
// RUN: %python -c "import numpy as n; assert n.load('y.npy').tolist() == [2.5] * 4"
// RUN: env CXX=g++ PTO_TARGET=cpu pto-run %s --entry=scale x.npy -3 --out=2=y.npy --save host
// RUN: %python -c "import numpy as n; assert n.load('y.npy').tolist() == [-3] * 4"
// RUN: FileCheck %s --check-prefix=MANIFEST < host/manifest.json
// MANIFEST: "target": "cpu"

// RUN: not pto-run %s x.npy 1 > log 2>&1
// RUN: not pto-run %s --entry absent >> log 2>&1
// RUN: not pto-run %s --entry scale --target gpu >> log 2>&1
// RUN: not pto-run %s --entry scale --blocks 2 >> log 2>&1
// RUN: not env CXX=absent-c++ pto-run %s --entry scale >> log 2>&1
// RUN: not env CXX=false pto-run %s --entry scale >> log 2>&1
// RUN: not pto-run absent.mlir >> log 2>&1
// RUN: not pto-run host/ir/exec.mlir --target a5 >> log 2>&1
// RUN: not pto-run host x.npy >> log 2>&1
// RUN: not pto-run host 1 1 >> log 2>&1
// RUN: not pto-run host long.npy 1 >> log 2>&1
// RUN: not pto-run host x.npy 1 --out 3=y.npy >> log 2>&1
// RUN: not pto-run host x.npy 1 --out y.npy >> log 2>&1
// RUN: not pto-run host x.npy 1 --target a5 >> log 2>&1
// RUN: not pto-run host --fast yes >> log 2>&1
// RUN: FileCheck %s < log
// CHECK: error: there are 2 public functions; name the entry
// CHECK: error: no function is named 'absent'
// CHECK: error: unknown target 'gpu'
// CHECK: error: a number of blocks applies to a bare kernel
// CHECK: error: cannot run the C++ compiler 'absent-c++'
// CHECK: error: the C++ compiler 'false' failed
// CHECK: error: cannot read absent.mlir
// CHECK: error: the program was lowered for cpu, and cannot run on a5
// CHECK: error: the program takes 2 arguments, not 1
// CHECK: error: 'x' is a tensor: give a .npy file, not 1
// CHECK: error: {{.*}}'x'{{.*}}[4]{{.*}}[5]
// CHECK: error: --out 3: the program has 3 arguments and results
// CHECK: error: --out expects INDEX=FILE.npy
// CHECK: error: host is already compiled
// CHECK: error: unknown option --fast

func.func @scale(%x: tensor<4xf32>, %by: f32) -> tensor<4xf32> {
  %y = pto_tensor.mul %x, %by : tensor<4xf32>, f32 -> tensor<4xf32>
  return %y : tensor<4xf32>
}

func.func @other(%x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}
