// A kernel being rewritten, op by op, into a function of the ISA.
#ifndef PTO_PASSES_BLOCK_LOWERING_H
#define PTO_PASSES_BLOCK_LOWERING_H

#include "passes/tile/storage.h"
#include "pto/build.h"

// What a buffer argument becomes.
typedef struct {
  Value pointer, sizes[PTO_MAX_RANK], strides[PTO_MAX_RANK];
} Global;

typedef struct {
  Builder *b;
  const Target *target;
  Map values;  // a scalar to its copy; a tile to its tile_buf, which may be set before it is made
  Map globals; // a buffer to its Global
  Map temporaries; // as callers.h places them
} Lowering;

static inline Value lowered(const Lowering *l, Value value) {
  return (Value){map_get(&l->values, value.ptr)};
}
static inline void set_lowered(Lowering *l, Value value, Value to) {
  map_put(l->b->arena, &l->values, value.ptr, to.ptr);
}

Value allocate_like(Lowering *l, Value tile); // a new tile_buf, with the tile's shape and extents
void copy_tile(Lowering *l, Value from, Value to);
Value window_of(Lowering *l, const Access *access);
bool lower_in_product(Lowering *l, Op op); // false unless it is part of a product made in place
bool lower_tile_op(Lowering *l, Op op);    // false after an error
bool lower_scalar_op(Lowering *l, Op op);  // likewise
// Unless the condition holds, prints the message with a value for each {}, and stops the kernel.
void build_check(Lowering *l, Value holds, const char *message, Values values);

#endif
