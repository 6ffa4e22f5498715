// A kernel being rewritten, op by op, into a function of the ISA. Functions that return bool have
// reported an error when it is false.
#ifndef PTO_PASSES_LOWER_LOWERING_H
#define PTO_PASSES_LOWER_LOWERING_H

#include "passes/lower/buffers.h"
#include "passes/tile/storage.h"

// What a buffer argument becomes.
typedef struct {
  Value pointer, sizes[PTO_MAX_RANK], strides[PTO_MAX_RANK];
  Value skipped; // elements from the start of the argument that it is part of; null for none
} Global;

typedef struct {
  Builder *b;
  const Target *target;
  bool cube;   // the kernel's core
  bool packed; // its tiles are as `packed_tile` has them
  Value block, blocks;
  Map values;      // a scalar to its copy; a tile to the tile_buf that holds it
  Map homes;       // a tile to the memory that it lies in
  Map globals;     // a buffer to its Global
  Map temporaries; // as `place_temporaries` places them
  bool has_rings;  // on the chip
  Map corners;     // a tile that is part of such a ring in mat, to its row and column there
} Lowering;

static inline Value lowered(const Lowering *l, Value value) {
  return (Value){map_get(&l->values, value.ptr)};
}
static inline void set_lowered(Lowering *l, Value value, Value to) {
  map_put(l->b->arena, &l->values, value.ptr, to.ptr);
}

// ---- lower_kernels.c ----

bool lower_block(Lowering *l, Block block);
bool lower_op(Lowering *l, Op op);
Values lowered_group(Lowering *l, Group group);
// Unless the condition holds, prints the message with a value for each {}, and stops the kernel.
void build_check(Lowering *l, Value holds, const char *message, Values values);

// ---- homes.c: the buffers of tiles ----

TileBuf storage_for(const Lowering *l, TileType tile);
static inline bool is_held_as_row(const Lowering *l, Value tile) {
  return l->packed && is_column(tile_of(tile));
}
Valid valid_of(Lowering *l, Value tile);                   // as lowered values
Valid as_held(const Lowering *l, Value tile, Valid valid); // transposed, if it is held as a row
// The tile's buffer with its extents, or with others.
Value held(Lowering *l, Value tile);
Value held_with(Lowering *l, Value tile, Valid valid);

// Whether a loop or a branch expects the tile in memory of its own.
bool has_destination(const Lowering *l, Value tile);
// Gives op's result memory, and returns it as `held` does. That is its destination if that is free,
// even if `in_place` inputs still lie there.
Value place_result(Lowering *l, Op op, bool in_place);
Value place_apart(Lowering *l, Value tile); // likewise, in new memory
// Likewise, in the memory of `updated_tile` and with its contents. They are copied if others need
// them.
bool place_update(Lowering *l, Op op);
void place_view(Lowering *l, Op op, Value buffer); // it is part of the first operand's memory
void place_new(Lowering *l, Value tile, Value buffer);
bool lower_control(Lowering *l, Op op); // scf.for and scf.if

// ---- columns.c ----

Value as_column(Lowering *l, Value tile, Valid valid); // what instructions take for a single column
Value upright(Lowering *l, Value tile, Valid valid);   // with its rows as rows, so perhaps a copy
// Where to compute op's result with its rows as rows, and what must follow that.
Value begin_upright(Lowering *l, Op op, bool in_place);
bool finish_upright(Lowering *l, Op op, Value computed);
void transpose_into(Lowering *l, Value from, Value to);

typedef bool Lower(Lowering *l, Op op);

// ---- residents.c: rings that lie on the chip ----

void reserve_rings(Lowering *l, Op task);
Lower lower_resident_load, lower_resident_store;
// The place in a ring where op's result can be computed, as for `place_result`; or else null.
Value ring_destination(Lowering *l, Op op, bool in_place);

// ---- Instruction selection ----

Lower lower_instruction; // instructions.c
Lower lower_load, lower_store, lower_load_into, lower_element, lower_scalar_load,
    lower_routine; // memory.c
// A load that only gives rows to the `insert` after it goes straight to them.
bool is_loaded_in_place(const Lowering *l, Value part);
Lower load_in_place; // of that insert
Lower lower_view, lower_move, lower_extract, lower_insert, lower_reshape, lower_bitcast,
    lower_transpose, lower_fillpad, lower_get, lower_set;                         // shapes.c
Lower lower_math, lower_cast, lower_choose, lower_lookup, lower_sort, lower_iota; // arithmetic.c
Lower lower_matmul;                                                               // matmuls.c
Lower lower_scales;                                                               // scales.c
bool gives_scales(Op op);
Lower lower_bias; // matmuls.c
bool gives_bias(Op op);
Lower lower_patches; // patches.c
bool gives_patches(Op op);
bool lower_in_host_matmul(Lowering *l,
                          Op op); // false unless it is part of one that is made in place

void instruct(Lowering *l, const char *mnemonic, Values ins, Value out); // within the chip's rules
// Stops the kernel here if a constant row or column lies outside the tile.
void check_corner(Lowering *l, Value tile, Value row, Value col);
Value strided_view(Lowering *l, Op window, Values sizes, Values strides, ViewLayout layout);
Value window_view(Lowering *l, Op window);
Value access_view(Lowering *l, const Access *access, Valid valid); // of so much of it

#endif
