// Single elements, on the host and in a kernel. Scalars are indices, i32 and f32.
#ifndef PTO_PASSES_TILE_ELEMENTS_H
#define PTO_PASSES_TILE_ELEMENTS_H

#include "ir/build.h"

Type signless(Type type); // what arith takes; a float is its own
Value scalar_of_element(Builder *b, Value element, Type scalar);
Value element_of_scalar(Builder *b, Value scalar, Type elem);

const char *outside_message(Arena *arena, Value buffer);

#endif
