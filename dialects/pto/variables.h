// A tile followed through loops, branches and selects.
#ifndef PTO_PTO_VARIABLES_H
#define PTO_PTO_VARIABLES_H

#include "pto/isa.h"

// The values that are one C++ variable with `value`, or are assigned to and from it, itself first.
// `*out_crosses` tells whether one of them is passed to or from a function.
ValueVec same_variable(Arena *arena, Value value, bool *out_crosses);

// Where a tile lies whose type names `space`. The text has one scaling space where a5 has three,
// and the tile's use tells which is meant, or else its boxes of 32 bytes.
PtoSpace physical_space(Value tile, PtoSpace space);

#endif
