// The grid of a patch_matmul, which is one point. It loads a few blocks of the image and their
// weights at a time, and takes those to L0 in smaller steps.
#include "passes/tensor/grids.h"

enum { BYTES = 2, DEEPEST_L1 = 640 };

// An even number of steps lets one run of a loop follow another without draining.
PatchSteps patch_steps(const Target *target, const Patches *p, int64_t blocks, int64_t filters) {
  int64_t outputs = round_up(patch_outputs(p, 0) * patch_outputs(p, 1), PATCH_CHANNELS);
  int64_t image = p->sizes[0] * p->sizes[1] * PATCH_CHANNELS;
  filters = round_up(filters, PATCH_CHANNELS);
  PatchSteps steps = {0};
  for (int64_t count = 1; count <= blocks && (count == 1 || count * patch_depth(p) <= DEEPEST_L1);
       count++)
    if (blocks % count == 0 && (count <= 2 || blocks / count % 2 == 0) &&
        count * patch_depth(p) <= target->max_tile_dim &&
        2 * count * (image + filters * patch_depth(p)) * BYTES <=
            space_usable(&target->spaces[PTO_MAT]))
      steps.blocks = count;
  int64_t whole = steps.blocks * patch_depth(p);
  int64_t most = space_usable(&target->spaces[PTO_LEFT]) / (2 * MAX(outputs, filters) * BYTES);
  for (int64_t depth = PATCH_CHANNELS; depth <= MIN(whole, most); depth += PATCH_CHANNELS)
    if (whole % depth == 0 && (whole / depth % 2 == 0 || depth >= 2 * steps.depth))
      steps.depth = depth;
  return steps.depth ? steps : (PatchSteps){0};
}

bool patch_matmul_fits(const Target *target, Op op) {
  Patches patches = patches_of(op);
  return target->staged && patch_steps(target, &patches, value_shape(source_of(op)).dims[ROWS],
                                       value_shape(op_result(op, 0)).dims[COLS])
                               .blocks;
}

void expand_patch_matmul(Builder *b, const Target *target, Op op, const Region *out) {
  Patches patches = patches_of(op);
  Region image = region_of(b, source_of(op)),
         weights = region_of(b, tensor_patch_matmul_weights(op));
  int64_t m = out->shape.dims[ROWS], n = out->shape.dims[COLS], each = patch_depth(&patches);
  PatchSteps steps = patch_steps(target, &patches, image.shape.dims[ROWS], n);
  int64_t k1 = steps.blocks * each, k0 = steps.depth;
  Type elem = image.shape.elem;
  Value windows[] = {region_window(b, &image), region_window(b, &weights), region_window(b, out)};
  Op grid;
  Point place = open_grid(b, out, out->shape.dims, 0, &grid);
  Value zero = index_const(b, 0), rows = index_const(b, m), cols = place.sizes[COLS];
  Type type = tile_type((TileType){{m, n}, scalar_type_for(elem), NO_SPACE});
  int64_t depth = weights.shape.dims[COLS];
  Steps outer =
      open_steps(b, index_const(b, depth), depth, k1, build_tile_empty(b, type, rows, cols));
  Point from = {{index_div(b, outer.offset, index_const(b, each)), zero},
                {index_const(b, steps.blocks), index_const(b, image.shape.dims[COLS])}};
  Value pixels = load_tile(b, windows[0], &from, ROWS, COLS,
                           (TileType){{steps.blocks, image.shape.dims[COLS]}, elem, PTO_MAT});
  from = (Point){{zero, outer.offset}, {cols, index_const(b, k1)}};
  Value filters = load_tile(b, windows[1], &from, COLS, ROWS, (TileType){{k1, n}, elem, PTO_MAT});
  Steps inner = open_steps(b, index_const(b, k1), k1, k0, outer.carried);
  Value step = index_const(b, k0);
  Value left = tile_op(b, "patches", (TileType){{m, k0}, elem, PTO_LEFT},
                       VALUES(pixels, rows, step, inner.offset),
                       ATTRS({"geometry", op_attr(op, "geometry")}));
  Value right = build_tile_extract(b, tile_type((TileType){{k0, n}, elem, PTO_RIGHT}), filters,
                                   step, cols, inner.offset, zero);
  Value first = index_is_equal(b, index_add(b, outer.offset, inner.offset), zero);
  Value sum = build_tile_matmul(b, type, inner.carried, left, right, first, NO_VALUES, (Attr){0});
  store_tile(b, close_steps(b, outer, close_steps(b, inner, sum)), windows[2], &place, ROWS, COLS);
  build_after(b, grid);
}
