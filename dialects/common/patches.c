#include "common/patches.h"
#include <string.h>

enum { MEMBERS = sizeof(Patches) / sizeof(int64_t) };

Patches patches_of(Op op) {
  int64_t members[MEMBERS] = {0};
  Patches patches = {0};
  if (op_ints_attr(op, "geometry", members, MEMBERS) == MEMBERS)
    memcpy(&patches, members, sizeof patches);
  return patches;
}

Attr attr_patches(Builder *b, Patches patches) {
  int64_t members[MEMBERS];
  memcpy(members, &patches, sizeof members);
  return attr_ints(b, members, MEMBERS);
}

int64_t patch_outputs(const Patches *p, int axis) {
  int64_t rest =
      p->sizes[axis] + (axis ? p->left + p->right : 0) - (p->filter[axis] - 1) * p->dilations[axis];
  return rest > 0 ? ceil_div(rest, p->strides[axis]) : 0;
}

int64_t patch_place(const Patches *p, int64_t output, int64_t column) {
  int64_t tap = column % patch_depth(p) / PATCH_CHANNELS, across = MAX(patch_outputs(p, 1), 1);
  int64_t y = output / across * p->strides[0] + tap / p->filter[1] * p->dilations[0];
  int64_t x = output % across * p->strides[1] + tap % p->filter[1] * p->dilations[1] - p->left;
  if (y >= p->sizes[0] || x < 0 || x >= p->sizes[1]) return -1;
  return (y * p->sizes[1] + x) * PATCH_CHANNELS + column % PATCH_CHANNELS;
}

static bool is_within(int64_t value, int64_t least, int64_t most) {
  return value >= least && value <= most;
}

bool patches_are_possible(const Patches *p) {
  enum { LONGEST_STRIDE = 63 };
  bool possible = is_within(p->left, 0, UINT8_MAX) && is_within(p->right, 0, UINT8_MAX);
  for (int axis = 0; axis < 2; axis++)
    possible = possible && is_within(p->sizes[axis], 1, INT16_MAX) &&
               is_within(p->filter[axis], 1, UINT8_MAX) &&
               is_within(p->strides[axis], 1, LONGEST_STRIDE) &&
               is_within(p->dilations[axis], 1, UINT8_MAX) && patch_outputs(p, axis);
  return possible;
}

bool check_patches(Op op, int64_t row_elements) {
  Patches p = patches_of(op);
  return (patches_are_possible(&p) && p.sizes[0] * p.sizes[1] * PATCH_CHANNELS == row_elements) ||
         op_error(op, "expects a geometry of 10 numbers that suit its image: two each for the "
                      "sizes, the filter, the strides, the dilations and the padding");
}
