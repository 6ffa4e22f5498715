// The matmul of two views, of any layouts, in a tile or in global memory.
#ifndef PTO_TILE_GEMM_H
#define PTO_TILE_GEMM_H

#include "tile/compute.h"

// c = a b, or c += a b: floats summed in f32, or bytes in i32. No view is empty, and c overlaps
// neither factor. A sum runs over ascending k, in stretches of up to 1024 terms that each start
// from zero and are added to c.
void pto_multiply(PtoCore *core, const PtoView *c, const PtoView *a, const PtoView *b,
                  bool accumulate);

// The same, summed in whichever order is fastest. The views may overlap. Two bf16 factors
// may have their subnormals taken for zeros.
void pto_multiply_freely(PtoCore *core, const PtoView *c, const PtoView *a, const PtoView *b,
                         bool accumulate);

// Multiplies all the rows of `a` by the packed block in `gemm`, whose c is at their first.
void pto_multiply_packed(PtoCore *core, PtoGemm *gemm, const PtoView *a);

#endif
