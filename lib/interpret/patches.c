// The ops that read an image as the matrix of its patches.
#include "common/patches.h"
#include "interpret/machine.h"

// What is not valid of the image counts as padding.
static double patch_element(const Patches *p, const Array *image, int64_t output, int64_t column) {
  Position at = {.at = {column / patch_depth(p), patch_place(p, output, column)}};
  bool inside = column >= 0 && at.at[ROWS] < image->size[ROWS] && at.at[COLS] >= 0 &&
                at.at[COLS] < image->size[COLS];
  return inside ? *element(image, at) : 0;
}

void step_patches(Machine *m, Op op) {
  Patches patches = patches_of(op);
  Array image = array_of(m, op, 0);
  int64_t sizes[] = {index_of(m, op, TILE_PATCHES_ROWS), index_of(m, op, TILE_PATCHES_COLS)};
  int64_t first = index_of(m, op, TILE_PATCHES_COL);
  Array out = make_array(m, op_result(op, 0), 2, sizes);
  FOR_POSITIONS(p, out)
    *element(&out, p) = patch_element(&patches, &image, p.at[ROWS], first + p.at[COLS]);
}

void step_patch_matmul(Machine *m, Op op) {
  Patches patches = patches_of(op);
  Array image = array_of(m, op, 0), weights = array_of(m, op, 1);
  Shape shape = value_shape(op_result(op, 0));
  Array out = make_array(m, op_result(op, 0), 2, (int64_t[]){shape.dims[ROWS], weights.size[ROWS]});
  FOR_POSITIONS(p, out) {
    double sum = 0;
    for (Position at = {.at = {p.at[COLS]}}; at.at[COLS] < weights.size[COLS]; at.at[COLS]++)
      sum += patch_element(&patches, &image, p.at[ROWS], at.at[COLS]) * *element(&weights, at);
    *element(&out, p) = rounded(shape.elem, sum);
  }
}
