// RUN: pto-opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{must be in a task that is not fixed, and outside its stages}}
  pto_tile.signal "cube" 0
  return
}

// -----

func.func @f(%n: index) {
  pto_tile.task {
    // expected-error @+1 {{expects 'halves' to be an axis, and a multiple of that axis's step}}
    pto_tile.stage [%i, %rows] in %n by 16 attributes {halves = array<i64: 0, 8>} {}
  }
  return
}

// -----

func.func @f(%n: index) {
  pto_tile.task {
    %t = pto_tile.empty valid [%n, %n] : !pto_tile.tile<8x8xf32>
    pto_tile.stage {
      // expected-error @+1 {{takes a tile from outside its stage}}
      %e = pto_tile.exp %t : !pto_tile.tile<8x8xf32>
    }
  }
  return
}
