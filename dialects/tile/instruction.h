// The ISA's instructions as ops on tile values. Each row of its table gives one:
//
//   %r = pto_tile.tsort32 %keys, %positions valid [%rows, %cols] : (tile, tile) -> tile
//
// It takes the instruction's operands without dst and scratch, and has the row's attributes. It may
// also have `scratch`, which asks for optional scratch; `by_rows`, which runs it on each row by
// itself; and `stage`, the shape of the tiles through which it copies between windows.
#ifndef PTO_TILE_INSTRUCTION_H
#define PTO_TILE_INSTRUCTION_H

#include "pto/row.h"
#include "tile/tile.h"

// Those that passes know by name.
#define TILE_FENCE "pto_tile.fence.barrier_all"
#define TILE_INVALIDATE "pto_tile.cmo.cacheinvalid"
#define TILE_SYNCALL "pto_tile.syncall"
#define TILE_NOTIFY "pto_tile.comm.tnotify"
#define TILE_WAIT "pto_tile.comm.twait"

bool is_instruction(Op op);
Group instruction_inputs(Op op); // of such an op, or of arithmetic: all but its valid extents

typedef struct {
  enum { SLOT_INPUT, SLOT_RESULT, SLOT_SCRATCH, SLOT_COUNTS } role;
  Value input;
  bool same_rows, same_cols, same_elem; // as dst
  bool in_place;                        // dst may be its very bytes
  bool read, written;
} InstructionSlot;

// A row, and the operands that it gets, in their order.
typedef struct {
  InstructionSlot at[MAX_OPERANDS];
  size_t len;
  const IsaRow *row;
} Instruction;

// That of such an op, or the one that is selected for arithmetic, `full`, `iota` or `broadcast`.
// False if there is none that the op's inputs fit.
bool instruction_of(Op op, Instruction *out);

#endif
