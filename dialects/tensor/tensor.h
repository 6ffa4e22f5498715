// The pto_tensor dialect, for passes.
#ifndef PTO_TENSOR_TENSOR_H
#define PTO_TENSOR_TENSOR_H

#include "common/checks.h"
#include "ir/build.h"
#include "ir/types.h"
#include "ops/tensor.h"
#include "ptoc/routines.h"

// On a function: no op of it may drop data. See pto-guard-extents.
#define LOSSLESS_ATTR "pto_tensor.lossless"

// For code that serves several ops. A view's operands are also those of a slice.
static inline Value source_of(Op op) { return tensor_unary_source(op); } // the first operand
static inline int axis_of(Op op) { return (int)op_int_attr(op, "axis", -1); }
Group given_valid(Op op);             // the valid extents that it is given, if any
int transposed_axis(Op op, int axis); // the axis itself, unless it is a transpose that moves it

bool is_composite(Op op); // one that pto-expand-composites replaces

// Whether it is a `choose` that gives only the truth of its comparison. False for a null op.
bool is_comparison(Op op);

Shape shape_with_axis(Shape shape, int axis, int64_t size); // a new one, before `axis`

// Where a matmul's operands keep their m, k and n.
typedef struct {
  int lhs_m, lhs_k, rhs_k, rhs_n;
} MatmulAxes;
MatmulAxes matmul_axes(Op matmul);

// For a side of a scaled_matmul: its m or n, its k, and where its scales keep the former. Those
// come in pairs, on their last axis.
typedef struct {
  int own, k, scales_own;
} MxAxes;
MxAxes mx_axes(Op op, int side);

// A reshape maps runs of axes onto each other: [first, end) in the source and in the result.
// Axes of size 1 may belong to none.
typedef struct {
  int from_first, from_end, to_first, to_end;
} AxisRun;
typedef struct {
  AxisRun at[PTO_MAX_RANK];
  size_t len;
} AxisRuns;
AxisRuns reshape_runs(Shape from, Shape to);

Value build_extent(Builder *b, Value tensor, int axis);

// The options of the routine for a `convolve`, but for its first filter and its first output.
void describe_conv(Op op, int64_t options[PTO_CONV_OPTIONS]);

#endif
