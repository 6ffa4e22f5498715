// RUN: pto-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{a tile has two static sizes}}
func.func private @f(!pto_tile.tile<4xf32>)

// -----

// expected-error @+1 {{a tile has two static sizes}}
func.func private @f(!pto_tile.tile<4x?xf32>)

// -----

// expected-error @+1 {{a tile cannot hold elements of this type}}
func.func private @f(!pto_tile.tile<4x4xf64>)

// -----

// expected-error @+1 {{unknown memory space}}
func.func private @f(!pto_tile.tile<4x4xf32, l2>)

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{has a step of 0}}
  pto_tile.task [%i, %size] in %n by 0 {}
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{expects 2 block arguments, not 1}}
  "pto_tile.task"(%n) <{steps = array<i64: 4>, operandSegmentSizes = array<i32: 1, 0, 0, 0>}> ({
  ^body(%i: index):
  }) : (index) -> ()
  return
}

// -----

func.func @f(%n: index, %v: f32) {
  pto_tile.task {
    // expected-error @+1 {{cannot be in another task}}
    pto_tile.task {}
  }
  return
}

// -----

func.func @f(%n: index, %v: f32) {
  // expected-error @+1 {{must be in a task}}
  %a = pto_tile.full %v valid [%n, %n] : f32 -> !pto_tile.tile<4x4xf32>
  return
}

// -----

func.func @f(%a: !pto_tile.tile<4x4xf32>) {
  pto_tile.task {
    // expected-error @+1 {{takes a tile from func.func}}
    %b = pto_tile.exp %a : !pto_tile.tile<4x4xf32>
  }
  return
}

// -----

func.func @f(%v: f32) {
  pto_tile.task {
    %n = arith.constant 5 : index
    // expected-error @+1 {{has a valid extent of 5 on an axis of size 4}}
    %a = pto_tile.full %v valid [%n, %n] : f32 -> !pto_tile.tile<4x4xf32>
  }
  return
}

// -----

func.func @f(%n: index, %v: f32) {
  pto_tile.task {
    // expected-error @+1 {{expects an i32 scalar}}
    %a = pto_tile.full %v valid [%n, %n] : f32 -> !pto_tile.tile<4x4xi32>
  }
  return
}

// -----

func.func @f(%n: index, %v: f32, %x: memref<8x8xf32>) {
  pto_tile.task {
    // expected-error @+1 {{expects 2 offsets, not 1}}
    %a = pto_tile.load %x[%n] valid [%n, %n] axes [0, 1] : memref<8x8xf32> -> !pto_tile.tile<4x4xf32>
  }
  return
}

// -----

func.func @f(%n: index, %v: f32, %x: memref<8x8xf32>) {
  pto_tile.task {
    // expected-error @+1 {{cannot lay its tile along axes -1 and 1 of [8, 8]}}
    %a = pto_tile.load %x[%n, %n] valid [%n, %n] axes [-1, 1] : memref<8x8xf32> -> !pto_tile.tile<4x4xf32>
  }
  return
}

// -----

func.func @f(%n: index, %v: f32, %x: memref<8x8xf32>) {
  pto_tile.task {
    // expected-error @+1 {{expects one element type}}
    %a = pto_tile.load %x[%n, %n] valid [%n, %n] axes [0, 1] : memref<8x8xf32> -> !pto_tile.tile<4x4xf16>
  }
  return
}

// -----

func.func @f(%n: index, %v: f32, %x: memref<8x8xf32>) {
  pto_tile.task {
    %a = pto_tile.full %v valid [%n, %n] : f32 -> !pto_tile.tile<4x4xf32>
    // expected-error @+1 {{cannot lay its tile along axes 1 and 0}}
    pto_tile.store %a into %x[%n, %n] axes [1, 0] : !pto_tile.tile<4x4xf32>, memref<8x8xf32>
  }
  return
}

// -----

func.func @f(%n: index, %v: i32) {
  pto_tile.task {
    %a = pto_tile.full %v valid [%n, %n] : i32 -> !pto_tile.tile<4x4xi32>
    // expected-error @+1 {{expects floating-point elements}}
    %b = pto_tile.sqrt %a : !pto_tile.tile<4x4xi32>
  }
  return
}

// -----

func.func @f(%n: index, %v: f32) {
  pto_tile.task {
    %a = pto_tile.full %v valid [%n, %n] : f32 -> !pto_tile.tile<4x4xf32>
    %b = pto_tile.full %v valid [%n, %n] : f32 -> !pto_tile.tile<2x4xf32>
    // expected-error @+1 {{cannot repeat}}
    %c = pto_tile.add %a, %b : !pto_tile.tile<4x4xf32>, !pto_tile.tile<2x4xf32>
  }
  return
}

// -----

func.func @f(%n: index, %v: f32) {
  pto_tile.task {
    %a = pto_tile.full %v valid [%n, %n] : f32 -> !pto_tile.tile<1x1xf32>
    // expected-error @+1 {{cannot repeat}}
    %b = pto_tile.broadcast %a valid [%n, %n] : !pto_tile.tile<1x1xf32> -> !pto_tile.tile<4x4xf32>
  }
  return
}

// -----

func.func @f(%n: index, %v: f32) {
  pto_tile.task {
    %a = pto_tile.full %v valid [%n, %n] : f32 -> !pto_tile.tile<4x8xf32>
    // expected-error @+1 {{expects axis 0 or 1, not 2}}
    %b = pto_tile.sum %a axis 2 : !pto_tile.tile<4x8xf32> -> !pto_tile.tile<4x1xf32>
  }
  return
}

// -----

func.func @f(%n: index, %v: f32) {
  pto_tile.task {
    %a = pto_tile.full %v valid [%n, %n] : f32 -> !pto_tile.tile<4x8xf32>
    // expected-error @+1 {{gives !pto_tile.tile<1x8xf32>}}
    %b = pto_tile.sum %a axis 0 : !pto_tile.tile<4x8xf32> -> !pto_tile.tile<4x1xf32>
  }
  return
}

// -----

func.func @f(%n: index, %v: f32) {
  pto_tile.task {
    %a = pto_tile.full %v valid [%n, %n] : f32 -> !pto_tile.tile<4x8xf32>
    // expected-error @+1 {{gives !pto_tile.tile<4x8xf16>}}
    %b = pto_tile.cast %a : !pto_tile.tile<4x8xf32> -> !pto_tile.tile<4x4xf16>
  }
  return
}

// -----

func.func @f(%n: index, %v: f32) {
  pto_tile.task {
    %a = pto_tile.full %v valid [%n, %n] : f32 -> !pto_tile.tile<4x8xf32>
    // expected-error @+1 {{gives !pto_tile.tile<8x4xf32>}}
    %b = pto_tile.transpose %a : !pto_tile.tile<4x8xf32> -> !pto_tile.tile<4x8xf32>
  }
  return
}

// -----

func.func @f(%n: index, %v: f32) {
  pto_tile.task {
    %a = pto_tile.full %v valid [%n, %n] : f32 -> !pto_tile.tile<4x8xf32>
    // expected-error @+1 {{gives !pto_tile.tile<4x8xf32>}}
    %b = pto_tile.move %a valid [%n, %n] : !pto_tile.tile<4x8xf32> -> !pto_tile.tile<4x4xf32>
  }
  return
}

// -----

func.func @f(%n: index, %v: f32) {
  pto_tile.task {
    %a = pto_tile.full %v valid [%n, %n] : f32 -> !pto_tile.tile<4x8xf32>
    // expected-error @+1 {{expects a part that fits the whole}}
    %b = pto_tile.extract %a[%n, %n] valid [%n, %n] : !pto_tile.tile<4x8xf32> -> !pto_tile.tile<8x4xf32>
  }
  return
}

// -----

func.func @f(%n: index, %v: f32, %first: i1) {
  pto_tile.task {
    %a = pto_tile.full %v valid [%n, %n] : f32 -> !pto_tile.tile<8x4xf32>
    %sum = pto_tile.empty valid [%n, %n] : !pto_tile.tile<8x8xf32>
    // expected-error @+1 {{expects [m, k] and [k, n]}}
    %c = pto_tile.matmul %a, %a into %sum first %first : !pto_tile.tile<8x4xf32>, !pto_tile.tile<8x4xf32> -> !pto_tile.tile<8x8xf32>
  }
  return
}

// -----

func.func @f(%n: index, %s: f32, %k: i32) {
  pto_tile.task {
    %a = pto_tile.full %s valid [%n, %n] : f32 -> !pto_tile.tile<1x16xf32>
    %one = pto_tile.full %s valid [%n, %n] : f32 -> !pto_tile.tile<1x1xf32>
    // expected-error @+1 {{expects two tiles of one type}}
    %y = pto_tile.fmod %a, %one : !pto_tile.tile<1x16xf32>, !pto_tile.tile<1x1xf32>
  }
  return
}

// -----

func.func @f(%n: index, %s: f32, %k: i32) {
  pto_tile.task {
    %a = pto_tile.full %s valid [%n, %n] : f32 -> !pto_tile.tile<1x16xf32>
    // expected-error @+1 {{expects multiples of 32 columns, not 16 and 32}}
    %y = pto_tile.bitcast %a valid [%n, %n] : !pto_tile.tile<1x16xf32> -> !pto_tile.tile<1x32xi16>
  }
  return
}

// -----

func.func @f(%n: index, %s: f32, %k: i32) {
  pto_tile.task {
    %a = pto_tile.full %s valid [%n, %n] : f32 -> !pto_tile.tile<1x16xf32>
    %b = pto_tile.full %k valid [%n, %n] : i32 -> !pto_tile.tile<1x16xi32>
    // expected-error @+1 {{expects two tiles of one type}}
    %y = pto_tile.choose %a "lt" %b, %a, %s
        : !pto_tile.tile<1x16xf32>, !pto_tile.tile<1x16xi32>, !pto_tile.tile<1x16xf32>, f32
        -> !pto_tile.tile<1x16xf32>
  }
  return
}

// -----

func.func @f(%n: index, %s: f32, %k: i32) {
  pto_tile.task {
    // expected-error @+1 {{gives !pto_tile.tile<1x16xi32>}}
    %y = pto_tile.iota %n valid [%n, %n] : !pto_tile.tile<2x16xi32>
  }
  return
}

// -----

func.func @f(%n: index, %s: f32, %k: i32) {
  pto_tile.task {
    %a = pto_tile.full %s valid [%n, %n] : f32 -> !pto_tile.tile<1x16xf32>
    %b = pto_tile.full %k valid [%n, %n] : i32 -> !pto_tile.tile<1x16xi32>
    // expected-error @+1 {{expects two rows of one width}}
    %y:2 = pto_tile.sort %a, %b : !pto_tile.tile<1x16xf32>, !pto_tile.tile<1x16xi32>
  }
  return
}

// -----

func.func @f(%n: index, %s: f32, %k: i32) {
  pto_tile.task {
    %a = pto_tile.full %s valid [%n, %n] : f32 -> !pto_tile.tile<2x16xf32>
    %b = pto_tile.full %k valid [%n, %n] : i32 -> !pto_tile.tile<1x16xi32>
    // expected-error @+1 {{expects two single rows}}
    %y = pto_tile.lookup %b in %a
        : (!pto_tile.tile<1x16xi32>, !pto_tile.tile<2x16xf32>) -> !pto_tile.tile<1x16xf32>
  }
  return
}
