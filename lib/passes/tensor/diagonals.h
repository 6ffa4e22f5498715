// Masks that compare an element's column with its row, as a causal one does.
#ifndef PTO_PASSES_TENSOR_DIAGONALS_H
#define PTO_PASSES_TENSOR_DIAGONALS_H

#include "passes/tensor/blocks.h"

// An element is below it if its column is at most its row plus the offset, and otherwise above.
typedef struct {
  Op choice; // null if there is none
  Value offset;
  bool yes_below;
} Diagonal;

// The first among the ops of a chain that lead to `tensor`. Builds its offset.
Diagonal find_diagonal(Builder *b, const Chain *chain, Value tensor);

// The operand that a `choose` takes everywhere on one side of it; or else null.
Value chosen_beside(const Diagonal *diagonal, bool below, Op op);

// Whether all of a tensor above it is so low that a softmax gives it no weight.
bool vanishes_above(const Diagonal *diagonal, Value tensor);

#endif
