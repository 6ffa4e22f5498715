// Where each axis of a tensor comes from, and what is known of its valid extent while compiling.
#ifndef PTO_PASSES_TENSOR_AXES_H
#define PTO_PASSES_TENSOR_AXES_H

#include "tensor/tensor.h"

typedef struct {
  Value tensor;
  int index;
} TensorAxis;
typedef VEC(TensorAxis) TensorAxes;

typedef struct {
  enum {
    AXIS_MEETS,   // its elements pair off with those of its sources; a filler has none
    AXIS_SLICED,  // part of its one source, from `offset` on
    AXIS_READ,    // part of a buffer, or the result of a reduction or a convolution
    AXIS_PADDED,  // its one source, and then padding
    AXIS_REGROUPS // all that is valid of its sources, in another order or number
  } kind;
  TensorAxes sources;
  TensorAxes repeated; // of size 1: they decide only whether anything is valid
  Value offset;        // or null
  Value limit;         // a valid extent that the program gave, or null
} Origin;

// Of an axis of the result of a pto_tensor op. Only the second finds the limit.
Origin axis_origin(Arena *arena, Op op, int axis);
Origin limited_origin(Arena *arena, Op op, int axis);
// The axes of the op's tensor operands, aligned at their ends, that make one axis of `rank`.
Origin operands_origin(Arena *arena, Op op, int axis, int rank);

// Each of these may hold on some path.
typedef struct {
  bool partial; // less than its size is valid
  bool data;    // it is more than a filler, such as zeros or a count
  bool limited; // the program gave its valid extent
} AxisFacts;

// Finds the facts of every tensor in a function. They are keyed by value. A part's axis of size 1
// is taken to be an index, which the front end has checked; for the strict facts it must be proven
// so.
Map find_axis_facts(Arena *arena, Op func);
Map find_strict_axis_facts(Arena *arena, Op func);
AxisFacts facts_of(const Map *facts, TensorAxis axis);

// Replaces a `packed` reshape by ops that put the valid elements in their places.
void pack_reshape(Builder *b, Op reshape, const AxisFacts *source);

#endif
