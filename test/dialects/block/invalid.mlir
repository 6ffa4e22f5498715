// RUN: pto-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{one of vector, cube, mixed}}
pto_block.kernel @k scalar {
  pto_tile.task {}
}

// -----

// expected-error @+1 {{expects one task as its body}}
pto_block.kernel @k vector {
  pto_exec.scope
}

// -----

// expected-error @+1 {{cannot have index among its reads}}
pto_block.kernel @k vector reads(%n: index) {
  pto_tile.task {}
}

// -----

// expected-error @+1 {{counts more buffers than it has arguments}}
"pto_block.kernel"() <{sym_name = "k", core = "cube", reads = 1, writes = 0}> ({
  pto_tile.task {}
}) : () -> ()

// -----

pto_block.kernel @k vector reads(%x: memref<4xf32>) scalars(%n: index, %v: f32) {
  pto_tile.task {
    %a = pto_tile.full %v valid [%n, %n] : f32 -> !pto_tile.tile<1x4xf32>
    // expected-error @+1 {{writes a buffer that its kernel only reads}}
    pto_tile.store %a into %x[%n] axes [-1, 0] : !pto_tile.tile<1x4xf32>, memref<4xf32>
  }
}

// -----

func.func @f() {
  // expected-error @+1 {{which is not defined}}
  pto_block.call @absent
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expects a pto_block.kernel, not func.func}}
  pto_block.call @f
  return
}

// -----

pto_block.kernel @k vector reads(%x: memref<4xf32>) {
  pto_tile.task {}
}
func.func @f(%x: memref<4xf32>, %y: memref<8xf32>, %n: index) {
  // expected-error @+1 {{expects 1 reads, not 0}}
  pto_block.call @k writes(%x : memref<4xf32>)
  return
}

// -----

pto_block.kernel @k vector reads(%x: memref<4xf32>) {
  pto_tile.task {}
}
func.func @f(%x: memref<4xf32>, %y: memref<8xf32>, %n: index) {
  // expected-error @+1 {{passes memref<8xf32> as argument 0, but the kernel takes memref<4xf32>}}
  pto_block.call @k reads(%y : memref<8xf32>)
  return
}
