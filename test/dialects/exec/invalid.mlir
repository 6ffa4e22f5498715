// RUN: pto-opt %s --split-input-file --verify-diagnostics

func.func @f(%ok: i1, %n: index) {
  // expected-error @+1 {{expects 2 values, not 1}}
  pto_exec.require %ok, "{} and {}"(%n)
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{expects 0 dynamic sizes, not 1}}
  %b = pto_exec.alloc[%n] : memref<4xf32>
  return
}

// -----

func.func @f(%x: memref<4xf32>) {
  // expected-error @+1 {{expects one element type}}
  %b = pto_exec.reshape %x : memref<4xf32> -> memref<2x2xf16>
  return
}

// -----

func.func @f(%x: memref<4xf32>, %n: index) {
  // expected-error @+1 {{expects 1 offsets, not 2}}
  %b = pto_exec.view %x[%n, %n] sizes [%n] : memref<4xf32> -> memref<2xf32, strided<[1], offset: ?>>
  return
}

// -----

func.func @f(%x: memref<4xf32>, %n: index) {
  // expected-error @+1 {{gives memref<?xf32, strided<[1], offset: ?>>}}
  %b = pto_exec.view %x[%n] sizes [%n] : memref<4xf32> -> memref<2xf32, strided<[1], offset: ?>>
  return
}

// -----

pto_block.kernel @k vector reads(%x: memref<4xf32>) {
  pto_tile.task {}
}
func.func @f(%x: memref<4xf32>, %y: memref<8xf32>, %n: index) {
  // expected-error @+1 {{expects 1 reads, not 0}}
  pto_exec.submit vector @k blocks %n
  return
}

// -----

pto_block.kernel @k vector reads(%x: memref<4xf32>) {
  pto_tile.task {}
}
func.func @f(%x: memref<4xf32>, %y: memref<8xf32>, %n: index) {
  // expected-error @+1 {{has 0 buffers and 17 scalars; the limits are 32 and 16}}
  pto_exec.submit vector @k blocks %n scalars(%n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n
      : index, index, index, index, index, index, index, index, index, index, index, index, index, index, index, index, index)
  return
}

// -----

func.func @k(%x: !pto.ptr<f32>) {
  return
}
func.func @f(%x: memref<4xf32>, %y: memref<8xf32>, %n: index) {
  // expected-error @+1 {{expects 1 arguments for its lowered kernel, not 3}}
  pto_exec.submit vector @k blocks %n reads(%x : memref<4xf32>)
  return
}
