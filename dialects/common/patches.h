// An image as the cube reads it for a convolution. Each row of the matrix that holds it is a block
// of PATCH_CHANNELS channels, as [height, width, channels]. Its patches make another matrix, with a
// row for each output and the columns [block, filter row, filter column, channel].
#ifndef PTO_COMMON_PATCHES_H
#define PTO_COMMON_PATCHES_H

#include "ir/build.h"

enum { PATCH_CHANNELS = 16 };

// An op's `geometry` is an array of these. Pairs are for the height and the width, and only the
// latter is padded.
typedef struct {
  int64_t sizes[2], filter[2], strides[2], dilations[2];
  int64_t left, right;
} Patches;
Patches patches_of(Op op);
Attr attr_patches(Builder *b, Patches patches);
// Whether the op's geometry is within the instruction's limits, and suits rows of so many elements.
bool check_patches(Op op, int64_t row_elements);

int64_t patch_outputs(const Patches *p, int axis);
static inline int64_t patch_depth(const Patches *p) { // for one block
  return p->filter[0] * p->filter[1] * PATCH_CHANNELS;
}
// Where in its block's row an element of the patches lies; -1 for padding.
int64_t patch_place(const Patches *p, int64_t output, int64_t column);
bool patches_are_possible(const Patches *p);

#endif
