// Tensors during expansion. Working from the top down, each value becomes an `in_bounds` view,
// whose buffer, offsets and extents are then at hand for the ops that use it.
#ifndef PTO_PASSES_TENSOR_REGION_H
#define PTO_PASSES_TENSOR_REGION_H

#include "index/index.h"
#include "rewrite/pass.h"
#include "tensor/tensor.h"

typedef struct {
  Value buffer;
  Shape shape; // static bounds
  Value offsets[PTO_MAX_RANK], extents[PTO_MAX_RANK];
} Region;

bool is_resolved(Value value);                // true also of a scalar
Region region_of(Builder *b, Value resolved); // a scalar gives rank 0
void replace_with_region(Builder *b, Op op, const Region *region);

// A new buffer for the given extents.
Region region_allocate(Builder *b, Shape shape, const Value *extents);
// What an assemble writes of a value with the given extents.
Region region_assembled(Builder *b, Op assemble, const Value *extents);
// Its checks, with an offset and without.
void require_offset(Builder *b, Value offset, int axis);
void require_same_size(Builder *b, Value given, Value place, int axis);
// A buffer that starts at the region's offsets, and lets tasks depend on little more than it.
Value region_window(Builder *b, const Region *region);

// The valid extents of a compute op's result. Checks at run time that dynamic sizes agree.
void result_extents(Builder *b, Op op, Value out[PTO_MAX_RANK]);
void scatter_extents(Builder *b, Op scatter, Value out[PTO_MAX_RANK]); // of what it moves
Value matmul_depth(Builder *b, Op matmul);                             // the extent of k

// The patterns of ops that move no data, or not by themselves.
PatternFn resolve_part, resolve_extent, resolve_reshape;

#endif
