// An instruction of the ISA's table in value form: what pto_tile.apply and pto_tile.perform name.
//
// Their inputs are the instruction's operands without dst and scratch, and `options` holds its
// attributes. `scratch` asks for optional scratch; `by_rows` runs it on each row by itself.
#ifndef PTO_TILE_APPLIED_H
#define PTO_TILE_APPLIED_H

#include "ir/build.h"
#include "ptoc/instructions.h"

bool is_tile(Value value);
static inline bool is_window(Value value) { return mlirTypeIsAUnrankedMemRef(value_type(value)); }

const char *applied_name(Op op); // NULL for any other op
bool applies(Op op, const char *what);
Group applied_inputs(Op op);

typedef struct {
  enum { SLOT_INPUT, SLOT_RESULT, SLOT_SCRATCH, SLOT_COUNTS } role;
  Value input;
  bool same_rows, same_cols, same_elem; // as dst
  bool in_place;                        // dst may be its very bytes
  bool read, written;
} AppliedSlot;

// The operands that the instruction gets, in their order.
typedef struct {
  AppliedSlot at[24]; // as many as an op may have
  size_t len;
  PtoOpcode opcode;
} Applied;
bool applied_instruction(Op op, Applied *out); // false if it names none that its inputs fit

#endif
