#ifndef PTO_PASSES_TENSOR_CASTS_H
#define PTO_PASSES_TENSOR_CASTS_H

#include "passes/tensor/parts.h"

// Splits a cast that no instruction does.
PatternFn route_cast;
PatternFn expand_integer_abs; // which a2a3 lacks

// As f32 or i32. A ui32 keeps its bits, or if `ordered`, its place in the order.
Value part_widen(Parts p, Value x, Type elem, bool ordered);
Value part_flip_sign(Parts p, Value x); // moves between the orders of ui32 and i32

#endif
