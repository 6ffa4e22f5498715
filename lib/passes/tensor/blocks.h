// Computing a tensor one block at a time, in loops. The ops that gave it whole stay, for their
// extents and their checks; nothing reads what they write, so their work is dropped later.
#ifndef PTO_PASSES_TENSOR_BLOCKS_H
#define PTO_PASSES_TENSOR_BLOCKS_H

#include "passes/tensor/parts.h"

// Part of a tensor, or of any that broadcasts to it. A size of 0 takes the whole axis.
typedef struct {
  int rank;
  int64_t sizes[PTO_MAX_RANK];
  Value offsets[PTO_MAX_RANK];
  // How much is valid. All that meet in the box have so much, so their grids are seen to be alike.
  Value extents[PTO_MAX_RANK];
} Box;
void box_step(Builder *b, Box *box, int axis, Value offset, int64_t size, Value stop);
Box box_for(Box box, Value tensor); // with that tensor's axes
Shape block_shape(Box box, Value tensor);
Values block_extents(Parts p, Box box, Value tensor);
Value slice_block(Parts p, Box box, Value tensor);

// Whether each element of its result depends only on the operands' elements in that place.
bool is_pointwise_op(Op op);
bool is_narrowing_store(Op op);  // a cast that rounds as an accumulator's store does
int count_readers(Value tensor); // the uses of its elements, which an `extent` is not
Op only_reader(Value tensor);    // or null

void replace_readers(Builder *b, Value tensor, Value with);

// Whether the op is a reshape that only adds and drops axes of size 1. Gives the source's axis for
// each of the result's, or NO_AXIS.
bool match_axes(Op op, int from[PTO_MAX_RANK]);
// Whether a transposition would keep the order of the elements of a part of this shape, and its
// rows.
bool moves_nothing(Op transpose, Shape part);

// Ops that are done again on blocks. Other tensors are sliced.
typedef struct {
  Map ops;
  OpVec matmuls;
} Chain;
// Adds the pointwise ops and matmuls from which `tensor` comes, as far as only the chain reads them
// or they cost less to repeat than to store.
void chain_back_from(Arena *arena, Chain *chain, Value tensor);

typedef struct Blocker Blocker;
struct Blocker {
  Parts p;
  const Chain *chain;
  Box box;
  Map made;                              // a tensor's block
  Value (*stands_for)(Blocker *, Op op); // may give an operand that the op equals in this box
  const void *data;
};
Value block_of(Blocker *blocker, Value tensor);
// A copy of the op, for the block of its result. Vector work without a tile shape takes that of
// `p`.
Value repeat_on(Blocker *blocker, Op op, Values operands);

// Loops over a result's blocks, after the op that gives it. Building continues inside.
typedef struct {
  Parts p;
  Value result, buffer;
  Values corner; // in the buffer; none for its origin
  Box box;
  int loops;
  Op choice;
  Op transposer; // whose result the buffer holds, if any; it moves the axis `moved` past the rows
  int moved;
} BlockLoops;
// Where `worth` is false at run time, the chain is done whole instead.
BlockLoops open_blocks(Builder *b, Value result, const int64_t *sizes, Value worth);
void close_blocks(BlockLoops *loops, Value block, const Chain *chain);

// A loop that the program did not write. It is fused unless the program forbids that.
Op build_added_loop(Builder *b, Value start, Value stop, int64_t step, Values carried);

#endif
