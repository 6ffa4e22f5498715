// What the compiler, pto/pto-inst.hpp and the runtime agree on about TROUTINE, which only the cpu
// target has: a whole tensor op on parts of tensors, where they lie in global memory.
#ifndef PTOC_ROUTINES_H
#define PTOC_ROUTINES_H

// X(name, tensors, options). The first tensor is written. Axes count from the end, as -1 and so on.
// clang-format off
#define PTO_ROUTINES(X)                                                                            \
  X(gather, 3, 2)  /* dst, src, index; axis, rank */                                               \
  X(scatter, 3, 3) /* dst, src, index; axis, PtoJoin, rank */                                      \
  X(copy, 2, 2)    /* dst, src; the two axes to swap, which may be the same */                      \
  X(scan, 2, 2)    /* dst, src; axis, PtoJoin */                                                   \
  X(fold, 2, 2)    /* dst, src; an axis but the last, PtoJoin */                                   \
  X(argsort, 2, 1) /* dst, src; whether descending */                                              \
  X(conv, 3, PTO_CONV_OPTIONS) /* dst, image, filters */
// clang-format on

typedef enum { PTO_JOIN_ADD, PTO_JOIN_MUL, PTO_JOIN_MAX, PTO_JOIN_MIN, PTO_JOIN_REPLACE } PtoJoin;

// dst is [1, filters, outputs], and starts at the given filter and output. The last four options
// have three numbers each: for depth, height and width.
enum {
  PTO_CONV_AXES,
  PTO_CONV_GROUP_FILTERS,
  PTO_CONV_FIRST_FILTER,
  PTO_CONV_FIRST_OUTPUT,
  PTO_CONV_OUTPUTS,
  PTO_CONV_STRIDES = PTO_CONV_OUTPUTS + 3,
  PTO_CONV_DILATIONS = PTO_CONV_STRIDES + 3,
  PTO_CONV_PADDINGS = PTO_CONV_DILATIONS + 3, // before the image
  PTO_CONV_OPTIONS = PTO_CONV_PADDINGS + 3,
};

#endif
