// RUN: pto-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{a tile cannot be in global memory}}
func.func private @f(!pto.tile_buf<gm, 8x8xf32>)

// -----

// expected-error @+1 {{unknown address_space 'ub'; use vec, mat,}}
func.func private @f(!pto.tile_buf<ub, 8x8xf32>)

// -----

// expected-error @+1 {{a tile has 2 dimensions, not 1}}
func.func private @f(!pto.tile_buf<vec, 8xf32>)

// -----

// expected-error @+1 {{rows must be static}}
func.func private @f(!pto.tile_buf<vec, ?x8xf32>)

// -----

// expected-error @+1 {{cols must be from 1 to 16777216, not 99999999999}}
func.func private @f(!pto.tile_buf<vec, 8x99999999999xf32>)

// -----

// expected-error @+1 {{i1 cannot be an element}}
func.func private @f(!pto.tile_buf<vec, 8x8xi1>)

// -----

// expected-error @+1 {{v_row must be from 0 to 8, not 9}}
func.func private @f(!pto.tile_buf<vec, 8x8xf32, valid=9x8>)

// -----

// expected-error @+1 {{valid has 2 extents, not 1}}
func.func private @f(!pto.tile_buf<vec, 8x8xf32, valid=8>)

// -----

// expected-error @+1 {{pad is given twice}}
func.func private @f(!pto.tile_buf<vec, 8x8xf32, pad=1, pad=1>)

// -----

// expected-error @+1 {{pad must be from 0 to 3, not 4}}
func.func private @f(!pto.tile_buf<vec, 8x8xf32, pad=4>)

// -----

// expected-error @+1 {{fractal must be 16, 32, 512, 1024 or 4096, not 100}}
func.func private @f(!pto.tile_buf<vec, 8x8xf32, fractal=100>)

// -----

// expected-error @+1 {{expected valid, blayout, slayout, fractal, pad or compact}}
func.func private @f(!pto.tile_buf<vec, 8x8xf32, rows=8>)

// -----

// expected-error @+1 {{expected 'dtype'}}
func.func private @f(!pto.tile_buf<loc=vec, rows=8, dtype=f32>)

// -----

// expected-error @+1 {{a slot is a tile_buf, not f32}}
func.func private @f(!pto.multi_tile_buf<f32, count=2>)

// -----

// expected-error @+1 {{count must be from 2 to 16, not 17}}
func.func private @f(!pto.multi_tile_buf<!pto.tile_buf<vec, 8x8xf32>, count=17>)

// -----

// expected-error @+1 {{too many dimensions}}
func.func private @f(!pto.tensor_view<1x1x1x1x1x1xf32>)

// -----

// expected-error @+1 {{expected at least one dimension}}
func.func private @f(!pto.tensor_view<f32>)

// -----

// expected-error @+1 {{unknown attribute #pto.colour}}
func.func private @f(memref<8xf32, #pto.colour<red>>)

// -----

// expected-error @+1 {{invalid pad}}
func.func private @f(memref<8xf32, #pto.tile_buf_config<pad=9>>)
