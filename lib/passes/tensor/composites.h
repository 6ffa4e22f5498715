// The definitions of pto_tensor's composite ops, which pto-expand-composites applies. Each gives
// the op's result from its first operand, in any element type.
#ifndef PTO_PASSES_TENSOR_COMPOSITES_H
#define PTO_PASSES_TENSOR_COMPOSITES_H

#include "common/patches.h"
#include "passes/tensor/parts.h"

typedef Value Definition(Parts p, Value x);
Definition define_conv, define_fused_matmul, define_scaled_matmul, define_random;
PatternFn expand_quantize_mx;

// Of a conv: its input as [batch, groups, a filter's weights, outputs].
Value unfold(Parts p, Value x, Shape filters, Shape out);
Value join_valid(Parts p, Values parts, int axis); // their valid regions, one after another
Value take_strided(Parts p, Value x, int64_t first, int64_t step); // along the last axis

static inline Shape result_shape(Parts p) { return value_shape(op_result(p.whole, 0)); }

// How a chip's cube can make a convolution's patches itself.
typedef struct {
  Patches patches;      // of the rows of the image that one block of outputs needs
  int64_t top, filters; // rows of padding; and the filters in a block
} PatchPlan;
bool plan_patches(Op conv, PatchPlan *best); // false if it cannot, or would be slower
typedef Value FinishSums(Parts p, Value sums, Value bias);
Value convolve_by_patches(Parts p, const PatchPlan *plan, FinishSums *finish);

// Marks the convolutions of floats whose operands are all valid, which the host does as one op, and
// a chip perhaps by patches. On the host, the batch and the filters need not be.
void mark_whole_convolutions(Builder *b, Op func);

#endif
