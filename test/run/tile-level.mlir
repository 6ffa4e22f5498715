// RUN: %check-values

// A program written at the tile level, in which two carried tiles change places on every iteration.
// ARG x = normal(21, 24)
// ARG out = filled(7, 21, 24)
// WANT 1 = x * 8
!tile = !pto_tile.tile<8x24xf32>
func.func @fibonacci(%x: memref<21x24xf32>, %out: memref<21x24xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c21 = arith.constant 21 : index
  %c24 = arith.constant 24 : index
  pto_tile.task [%row, %rows] in %c21 by 8 {
    %one = pto_tile.load %x[%row, %c0] valid [%rows, %c24] axes [0, 1] : memref<21x24xf32> -> !tile
    %a, %b = scf.for %i = %c0 to %c5 step %c1 iter_args(%older = %one, %newer = %one)
        -> (!tile, !tile) {
      %sum = pto_tile.add %older, %newer : !tile, !tile
      scf.yield %newer, %sum : !tile, !tile
    }
    pto_tile.store %a into %out[%row, %c0] axes [0, 1] : !tile, memref<21x24xf32>
  }
  return
}
