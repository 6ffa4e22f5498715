// An image goes to mat as it is, without boxes, and `timg2col` takes its patches from there.
#include "common/patches.h"
#include "index/index.h"
#include "passes/lower/fitting.h"

bool gives_patches(Op op) {
  return is_tile_patches(is_tile_load(op) ? value_only_user(op_result(op, 0)) : op);
}

static Attr attr_list(Builder *b, const int64_t *values, int count) {
  Attr items[4];
  for (int i = 0; i < count; i++) items[i] = attr_int(b, values[i]);
  return mlirArrayAttrGet(b->context, count, items);
}

static void load_image(Lowering *l, const Access *load) {
  TileType type = tile_of(load->tile);
  TileBuf storage = tile_buf(PTO_MAT, type.elem, type.dims[ROWS], type.dims[COLS], DYNAMIC, DYNAMIC,
                             l->target->spaces[PTO_VEC].layout);
  Valid valid = valid_of(l, load->tile);
  Value blocks = new_buffer(l->b, storage, valid);
  instruct(l, "tload", VALUES(access_view(l, load, valid)), blocks);
  storage.rows *= storage.cols / PATCH_CHANNELS, storage.cols = PATCH_CHANNELS;
  set_lowered(l, load->tile, seen_as(l->b, blocks, storage));
}

bool lower_patches(Lowering *l, Op op) {
  Builder *b = l->b;
  Access load;
  if (tile_access(op, &load)) return load_image(l, &load), true;
  Value image = tile_patches_source(op);
  if (!l->target->staged || !gives_patches(value_def(image)))
    return op_error(op, "expects a chip, and an image that was loaded for it alone");
  Patches p = patches_of(op);
  int64_t sizes[] = {tile_of(image).dims[ROWS], p.sizes[0], p.sizes[1]};
  build_instr(
      b, "timg2col", VALUES(lowered(l, image), index_const(b, 0), lowered(l, tile_patches_col(op))),
      VALUES(place_result(l, op, false)),
      ATTRS({"image", attr_list(b, sizes, 3)}, {"filter", attr_list(b, p.filter, 2)},
            {"strides", attr_list(b, p.strides, 2)}, {"dilations", attr_list(b, p.dilations, 2)},
            {"padding", attr_list(b, (int64_t[]){p.left, p.right, 0, 0}, 4)}));
  return true;
}
