// RUN: %check-values

// A grid whose points use the cube and a vector core in turn.
// ARG x = normal(1000, 16)
// ARG w = normal(16, 16)
// ARG out = filled(7, 1000, 16)
// WANT 2 = abs(x @ w) @ w
!tile = !pto_tile.tile<16x16xf32>
func.func @mixed(%x: memref<1000x16xf32>, %w: memref<16x16xf32>, %out: memref<1000x16xf32>) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c1000 = arith.constant 1000 : index
  %true = arith.constant true
  pto_tile.task [%row, %rows] in %c1000 by 16 {
    %a = pto_tile.load %x[%row, %c0] valid [%rows, %c16] axes [0, 1] : memref<1000x16xf32> -> !tile
    %b = pto_tile.load %w[%c0, %c0] valid [%c16, %c16] axes [0, 1] : memref<16x16xf32> -> !tile
    %none = pto_tile.empty valid [%rows, %c16] : !tile
    %p = pto_tile.matmul %a, %b into %none first %true : !tile, !tile -> !tile
    %size = pto_tile.abs %p : !tile
    %q = pto_tile.matmul %size, %b into %none first %true : !tile, !tile -> !tile
    pto_tile.store %q into %out[%row, %c0] axes [0, 1] : !tile, memref<1000x16xf32>
  }
  return
}
