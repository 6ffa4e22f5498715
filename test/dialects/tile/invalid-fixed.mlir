// RUN: pto-opt %s --split-input-file --verify-diagnostics

!t = !pto_tile.tile<8x16xf32>
func.func @f(%x: memref<8xf32>, %n: index, %yes: i1) {
  pto_tile.task fixed blocks %n {
    %a = pto_tile.empty valid [%n, %n] : !t
    // expected-error @+1 {{has no form that takes and gives such values}}
    %r = pto_tile.tadd %a valid [%n, %n] : (!t) -> !t
  }
  return
}

// -----
!t = !pto_tile.tile<8x16xf32>
func.func @f(%x: memref<8xf32>, %n: index, %yes: i1) {
  pto_tile.task fixed blocks %n {
    %a = pto_tile.empty valid [%n, %n] : !t
    // expected-error @+2 {{expected a type for each input}}
    %r = pto_tile.texp %a : (!t) -> !t
  }
  return
}

// -----
!t = !pto_tile.tile<8x16xf32>
func.func @f(%x: memref<8xf32>, %n: index, %yes: i1) {
  pto_tile.task fixed blocks %n {
    %a = pto_tile.empty valid [%n, %n] : !t
    // expected-error @+1 {{expects shapes that agree, not [4, 16] of f32 and [8, 16] of f32}}
    %r = pto_tile.tadd %a, %a valid [%n, %n] : (!t, !t) -> !pto_tile.tile<4x16xf32>
  }
  return
}

// -----
!t = !pto_tile.tile<8x16xf32>
func.func @f(%x: memref<8xf32>, %n: index, %yes: i1) {
  pto_tile.task fixed blocks %n {
    %a = pto_tile.empty valid [%n, %n] : !t
    // expected-error @+1 {{has no attribute 'colour'}}
    %r = pto_tile.texp %a valid [%n, %n] {colour = 1} : (!t) -> !t
  }
  return
}

// -----
!t = !pto_tile.tile<8x16xf32>
func.func @f(%x: memref<8xf32>, %n: index, %yes: i1) {
  pto_tile.task fixed blocks %n {
    %a = pto_tile.empty valid [%n, %n] : !t
    // expected-error @+1 {{cmpMode must be a #pto.}}
    %r = pto_tile.tcmp %a, %a valid [%n, %n] {cmpMode = 9} : (!t, !t) -> !pto_tile.tile<8x32xui8>
  }
  return
}

// -----
!t = !pto_tile.tile<8x16xf32>
func.func @f(%x: memref<8xf32>, %n: index, %yes: i1) {
  pto_tile.task fixed blocks %n {
    %a = pto_tile.empty valid [%n, %n] : !t
    // expected-error @+1 {{needs the attribute 'maskPattern'}}
    %r = pto_tile.tgather %a valid [%n, %n] : (!t) -> !t
  }
  return
}

// -----
!t = !pto_tile.tile<8x16xf32>
func.func @f(%x: memref<8xf32>, %n: index, %yes: i1) {
  pto_tile.task fixed blocks %n {
    %a = pto_tile.empty valid [%n, %n] : !t
    // expected-error @+1 {{expects 'by_rows' to have no value}}
    %r = pto_tile.texp %a valid [%n, %n] {by_rows = false} : (!t) -> !t
  }
  return
}

// -----
!t = !pto_tile.tile<8x16xf32>
func.func @f(%x: memref<8xf32>, %n: index, %yes: i1) {
  pto_tile.task fixed blocks %n {
    %a = pto_tile.empty valid [%n, %n] : !t
    // expected-error @+1 {{expects equal sizes}}
    %r = pto_tile.reshape %a valid [%n, %n] : !t -> !pto_tile.tile<8x16xf16>
  }
  return
}

// -----
!t = !pto_tile.tile<8x16xf32>
func.func @f(%x: memref<8xf32>, %n: index, %yes: i1) {
  pto_tile.task fixed blocks %n {
    %a = pto_tile.empty valid [%n, %n] : !t
    // expected-error @+1 {{one of vec, mat, left, right, acc}}
    %r = pto_tile.place %a in "attic" : !t
  }
  return
}

// -----
!t = !pto_tile.tile<8x16xf32>
func.func @f(%x: memref<8xf32>, %n: index, %yes: i1) {
  pto_tile.task fixed blocks %n {
    %a = pto_tile.empty valid [%n, %n] : !t
    // expected-error @+1 {{one of zero, max, min}}
    %r = pto_tile.fillpad %a with "99" valid [%n, %n] : !t -> !t
  }
  return
}

// -----
!t = !pto_tile.tile<8x16xf32>
func.func @f(%x: memref<8xf32>, %n: index, %yes: i1) {
  pto_tile.task fixed blocks %n {
    %a = pto_tile.empty valid [%n, %n] : !t
    %w = pto_tile.window %x at %n sizes [%n, %n] strides [%n, %n] if %yes : memref<8xf32> -> memref<*xf32>
    // expected-error @+1 {{expects 0 offsets, not 1}}
    pto_tile.store %a into %w[%n] axes [0, 1] : !t, memref<*xf32>
  }
  return
}

// -----
!t = !pto_tile.tile<8x16xf32>
func.func @f(%x: memref<8xf32>, %n: index, %yes: i1) {
  pto_tile.task fixed blocks %n {
    %a = pto_tile.empty valid [%n, %n] : !t
    %w = pto_tile.window %x at %n sizes [%n, %n] strides [%n, %n] if %yes : memref<8xf32> -> memref<*xf32>
    // expected-error @+1 {{cannot lay its tile along axes 1 and 0 of a window}}
    pto_tile.atomic_add %a into %w axes [1, 0] : !t, memref<*xf32>
  }
  return
}

// -----
!t = !pto_tile.tile<8x16xf32>
func.func @f(%x: memref<8xf32>, %n: index, %yes: i1) {
  pto_tile.task fixed blocks %n {
    %w = pto_tile.window %x at %n sizes [%n, %n] strides [%n, %n] if %yes : memref<8xf32> -> memref<*xf32>
    // expected-error @+1 {{gives an index for f32 elements}}
    %r = pto_tile.read %w : memref<*xf32> -> index
  }
  return
}

// -----
!t = !pto_tile.tile<8x16xf32>
func.func @f(%x: memref<8xf32>, %n: index, %yes: i1) {
  pto_tile.task fixed blocks %n {
    // expected-error @+1 {{expects from 2 to 5 axes, not 1}}
    %r = pto_tile.window %x at %n sizes [%n] strides [%n] if %yes : memref<8xf32> -> memref<*xf32>
  }
  return
}

// -----
func.func @f(%n: index) {
  // expected-error @+1 {{must have blocks and an id if it is fixed}}
  pto_tile.task blocks %n {}
  return
}

// -----
func.func @f(%n: index) {
  // expected-error @+1 {{is fixed, so it has no grid}}
  pto_tile.task fixed [%i, %size] in %n by 1 blocks %n {}
  return
}
