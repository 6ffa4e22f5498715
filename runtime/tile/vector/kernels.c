// One set of vector kernels. The build compiles this file once for each set, with VARIANT as its
// name and LANES as its width.
#include "tile/vector/arithmetic.h"
#include "tile/vector/convert.h"
#include "tile/vector/gemm.h"

#define DEFINE_AS(name)                                                                            \
  const PtoKernels pto_kernels_##name = {#name, convert, transpose, stream, map, fold, gemm}
#define DEFINE(name) DEFINE_AS(name)

DEFINE(VARIANT);
