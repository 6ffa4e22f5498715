// A core's share of a launch being rewritten into instructions.
#ifndef PTO_PASSES_LAUNCH_LOWERING_H
#define PTO_PASSES_LAUNCH_LOWERING_H

#include "passes/block/lowering.h"
#include "passes/launch/buffers.h"

typedef struct {
  Lowering *l;
  Builder *b;
  Map homes; // a tile to the Home that holds it
} Share;

// `arguments` stand for those of the pto_tile.core's body. False after an error, here and below.
bool lower_core(Lowering *l, Op core, Values arguments);
bool lower_applied(Share *s, Op op);

// A tile's valid extents, as lowered values.
Valid valid_of(Share *s, Value tile);
// Its buffer with those extents, or with others. A column is a row here.
Value held(Share *s, Value tile);
Value held_with(Share *s, Value tile, Valid valid);

// Gives op's result memory, and returns it as `held` does. That is where a loop or a branch wants
// the result if it is free, even if `in_place` inputs still lie there.
Value place_result(Share *s, Op op, bool in_place);
// Likewise, in the memory of `source` and with its contents; they are copied if others need them.
bool place_update(Share *s, Op op, Value source);
void place_view(Share *s, Op op, Value source,
                Value buffer); // it is part of the memory of `source`
void place_new(Share *s, Value tile, Value buffer);

#endif
