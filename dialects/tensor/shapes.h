// What the shape rules of pto_tensor share. Each check reports its own error.
#ifndef PTO_TENSOR_SHAPES_H
#define PTO_TENSOR_SHAPES_H

#include "common/checks.h"
#include "tensor/tensor.h"

// `infer` starts from the shape of the first operand, or else of the first two, and gives that of
// each result.
typedef struct {
  const char *name;
  int operands; // at least
  bool pairs;   // the first two broadcast with each other
  Elements elements;
  bool (*infer)(Op op, Shape *shape);
} Rule;
bool infer_windows(Op op, Shape *shape); // of a convolution, before any epilogue
const Rule *composite_rule(Op op);       // NULL for any other op

// The shapes that a compute op's operands give its results.
bool tensor_infer(Op op, Shape out[2]);

bool infer_same(Op op, Shape *shape);
bool infer_along(Op op, Shape *shape); // checks the op's axis
bool infer_concat(Op op, Shape *shape);
bool infer_matrix_sizes(Op op, Shape *out, Shape b); // of any matmul; `out` starts as its left
bool operand_shape(Op op, int index, Shape *out);
// Broadcasts two shapes, aligned at their ends. The axes in `skipped`, a bit mask, are a's.
bool broadcast(Op op, Shape a, Shape b, unsigned skipped, Shape *out);
bool set_element(Op op, Shape *shape, PtoDType elem); // true
static inline Type given_element(Op op) { return value_shape(op_result(op, 0)).elem; }

bool check_axis(Op op, int64_t axis, Shape shape);
bool check_same_rank(Op op, Shape a, Shape b);
bool check_between(Op op, const char *what, int64_t value, int64_t lowest, int64_t highest);
// An operand holds positions along `axis`; `out` is the shape of what a gather or a scatter moves.
bool check_indexed(Op op, Shape source, int operand, Shape *out);

#endif
