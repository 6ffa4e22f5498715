// A core's share of a launch being rewritten into instructions.
#ifndef PTO_PASSES_LAUNCH_LOWERING_H
#define PTO_PASSES_LAUNCH_LOWERING_H

#include "passes/block/fitting.h"
#include "passes/launch/buffers.h"

typedef struct {
  Lowering *l;
  Builder *b;
  Map homes; // a tile to the Home that holds it
} Share;

// `arguments` stand for those of the pto_tile.core's body. False after an error, here and below.
bool lower_core(Lowering *l, Op core, Values arguments);
bool lower_applied(Share *s, Op op);
bool lower_instruction(Share *s, Op op);

static inline void instruct(Share *s, const char *mnemonic, Values ins, Value out) {
  fit_instruction(s->l, build_instr(s->b, mnemonic, ins, VALUES(out), NO_ATTRS));
}
Value global_view(Share *s, Value window, bool as_row);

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

Value as_column(Share *s, Value tile, Valid valid); // the same bytes, column-major
Value upright(Share *s, Value tile, Valid valid);   // with its rows as rows: a column is copied
// Where to compute op's result with its rows as rows, and what must follow that.
Value begin_upright(Share *s, Op op, bool in_place);
bool finish_upright(Share *s, Op op, Value computed);
void transpose_into(Share *s, Value from, Value to);

#endif
