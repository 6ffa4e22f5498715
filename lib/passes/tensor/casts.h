#ifndef PTO_PASSES_TENSOR_CASTS_H
#define PTO_PASSES_TENSOR_CASTS_H

#include "passes/tensor/parts.h"

// Splits a pto_tensor.cast that no instruction does.
PatternFn route_cast;

#endif
