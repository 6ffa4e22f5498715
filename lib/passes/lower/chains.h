// Chains: runs of vector ops that the host does as one pto.tfused, reading and writing global
// memory where it lies. chains.c gathers them, and chain_program.c writes each one's program.
#ifndef PTO_PASSES_LOWER_CHAINS_H
#define PTO_PASSES_LOWER_CHAINS_H

#include "passes/lower/lowering.h"

// The ops of one block that have been met, and not yet lowered. Starts as {l}.
typedef struct {
  Lowering *l;
  OpVec open;    // the chain so far; all its ops have the same valid rows
  OpVec waiting; // loads and fills, which a chain needs no tile for
  Map chained;   // the ops that have been lowered as part of a chain
} Chains;

// Takes `op` into a chain, or else lowers whatever must come before it and returns false.
bool chains_take(Chains *c, Op op);
void chains_finish(Chains *c); // at the end of the block

typedef enum { LINK_NONE, LINK_ALIAS, LINK_STEP, LINK_CHOICE, LINK_FOLD, LINK_STORE } LinkKind;

// What an op does to the running value, if a chain can do it.
typedef struct {
  LinkKind kind;
  const char *step, *swapped; // `swapped` takes the operands the other way round; may be NULL
  const char *before;         // a step that comes first, or NULL
} Link;
Link link_of(Op op);
const char *rounding_step(Type elem); // from f32 or i32; NULL for elements of 32 bits
bool same_extent(Value a, Value b);   // null stands for 1

// Whether the op alone reads a loop's tile, and gives that tile's next value.
bool updates_in_place(const Lowering *l, Op op);

// A chain's instruction, in terms of the kernel's own values.
typedef struct {
  const char *text;
  ValueVec sources; // tiles; one that is not lowered yet is a load, and is read where it lies
  ValueVec scalars;
  OpVec sinks; // stores, and ops whose results are needed as tiles
} ChainProgram;

// False if it would be too large for one instruction. Changes nothing.
bool write_chain(const Lowering *l, const Op *ops, size_t count, ChainProgram *out);

#endif
