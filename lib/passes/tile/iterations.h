// How the iterations of a host loop depend on each other, at the tile or the block level.
#ifndef PTO_PASSES_TILE_ITERATIONS_H
#define PTO_PASSES_TILE_ITERATIONS_H

#include "ir/build.h"

bool is_scalar_work(Op op); // it computes integers or views, or checks them

// Whether it is defined outside the loop, or could be.
bool is_invariant(Value value, Op loop);

// Whether each iteration keeps to its own part of a buffer.
bool is_shared_out(Arena *arena, Value root, Op loop);

// True if it carries nothing, has a constant step, and no iteration touches what another writes.
bool iterations_are_independent(Arena *arena, Op loop);

// Independent loops of which each holds the next, and only scalar work besides. Their bounds are
// invariant in the first.
enum { MAX_NEST = 4 };
typedef struct {
  Op at[MAX_NEST];
  size_t len;
} Nest;
Nest nest_from(Arena *arena, Op independent);

// Builds the iteration count of each of its loops, before the first, and gives their product.
Value count_iterations(Builder *b, const Nest *nest, Value counts[MAX_NEST]);

// Builds a copy of the nest that runs one iteration of each loop, counted from 0.
void build_iteration(Builder *b, const Nest *nest, const Value *numbers);

#endif
