// One set of vector kernels. The build compiles this file once for each set, with VARIANT as its
// name and LANES as its width.
#include "tile/vector/arithmetic.h"
#include "tile/vector/boxes.h"
#include "tile/vector/convert.h"
#include "tile/vector/fused.h"
#include "tile/vector/gemm.h"
#include "tile/vector/mask.h"
#include "tile/vector/pack.h"
#include "tile/vector/sort.h"
#include "tile/vector/thin.h"
#include "tile/vector/transpose.h"
#include "tile/vector/unfold.h"

#define DEFINE_AS(name)                                                                            \
  const PtoKernels pto_kernels_##name = {                                                          \
      #name, convert, transpose, round_rows, spread,     stream, map,  fold, compare, select_rows, \
      boxes, pack,    unfold,    filter,     multiplies, thin,   gemm, sort, fused}
#define DEFINE(name) DEFINE_AS(name)

DEFINE(VARIANT);
