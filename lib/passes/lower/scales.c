// The scales of an MX matmul, on their way to the cube. They lie in boxes of 16 by 2.
#include "common/checks.h"
#include "index/index.h"
#include "passes/lower/lowering.h"

enum { BOX_LINES = SCALE_BOX_ROWS, PAIR = SCALE_BOX_COLS };

bool gives_scales(Op op) {
  if (!op_result_count(op) || !is_tile(op_result(op, 0))) return false;
  TileType type = tile_of(op_result(op, 0));
  return type_is(type.elem, PTO_F8E8M0) && type.space != PTO_VEC &&
         (is_tile_load(op) || is_tile_extract(op) || is_tile_move(op) || is_tile_reshape(op) ||
          is_tile_transpose(op));
}

// A side is also the axis of its scales that is not along k.
static Value place_scales(Lowering *l, Value tile, int side) {
  TileType type = tile_of(tile);
  TileLayout layout = {side, side ? BOX_COL_MAJOR : BOX_ROW_MAJOR, .fractal = BOX_LINES * PAIR};
  type.dims[side] = round_up(type.dims[side], BOX_LINES);
  TileBuf storage = tile_buf(type.space == PTO_MAT ? PTO_MAT : PTO_SCALING, type.elem,
                             type.dims[ROWS], type.dims[COLS], DYNAMIC, DYNAMIC, layout);
  if (type.space != PTO_MAT) storage.compact = COMPACT_NORMAL; // as its matrix is
  place_new(l, tile, new_buffer(l->b, storage, valid_of(l, tile)));
  return lowered(l, tile);
}

// One instruction loads a window, takes it out of its boxes if it is in them, and transposes it if
// it is for the right side. It is issued for the last of those ops.
static bool load_window(Lowering *l, Op last) {
  Builder *b = l->b;
  Value tile = op_result(last, 0);
  Op next = value_only_user(tile);
  if (is_tile_reshape(next) || is_tile_transpose(next)) return true;
  int side = is_tile_transpose(last);
  Op op = side ? value_def(op_operand(last, 0)) : last;
  Access load;
  bool boxed = unboxes_scales(op);
  bool found = tile_access(boxed && is_tile_reshape(op) ? value_def(op_operand(op, 0)) : op, &load);
  if (!found || !load.window.ptr || load.axes[ROWS] ||
      (!boxed && tile_window_sizes(load.window).count != 2))
    return op_error(last, "of scales is supported only straight after their load");
  Valid valid = valid_of(l, tile);
  Value one = index_const(b, 1), pair = index_const(b, PAIR), lines = index_const(b, BOX_LINES);
  Value pitch = lowered(l, group_at(tile_window_strides(load.window), 0));
  Value pairs = index_div(b, valid.at[!side], pair), box = index_mul(b, lines, pair);
  if (boxed && tile_of(tile).dims[side] == BOX_LINES) pitch = index_mul(b, pairs, box);
  Value view =
      boxed ? strided_view(l, load.window,
                           VALUES(one, index_div(b, valid.at[side], lines), pairs, lines, pair),
                           VALUES(pitch, pitch, box, pair, one), side ? VIEW_MX_B_NN : VIEW_MX_A_ZZ)
            : strided_view(l, load.window, VALUES(valid.at[side], pairs, pair),
                           VALUES(pitch, pair, one), side ? VIEW_MX_B_DN : VIEW_MX_A_ND);
  build_instr(b, "tload", VALUES(view), VALUES(place_scales(l, tile, side)), NO_ATTRS);
  return true;
}

// In memory, each of m or n has its scales in a row.
static bool load_scales(Lowering *l, Op op) {
  Builder *b = l->b;
  Access load;
  tile_access(op, &load);
  int side = load.axes[ROWS] > load.axes[COLS];
  if (load.axes[!side] != load.offsets.count - 1)
    return op_error(op, "of scales is supported only where those along k adjoin in a buffer");
  const Global *global = map_get(&l->globals, load.buffer.ptr);
  Value start = index_const(b, 0), pair = index_const(b, PAIR);
  for (int d = 0; d < load.offsets.count; d++)
    start = index_add(b, start,
                      index_mul(b, lowered(l, group_at(load.offsets, d)), global->strides[d]));
  Valid valid = valid_of(l, load.tile);
  Value view =
      build_make_tensor_view(b, build_addptr(b, global->pointer, start),
                             VALUES(valid.at[side], index_div(b, valid.at[!side], pair), pair),
                             VALUES(global->strides[load.axes[side]], pair, index_const(b, 1)),
                             side ? VIEW_MX_B_DN : VIEW_MX_A_ND);
  build_instr(b, "tload", VALUES(view), VALUES(place_scales(l, load.tile, side)), NO_ATTRS);
  return true;
}

bool lower_scales(Lowering *l, Op op) {
  if (is_tile_load(op) && !is_window(tile_load_source(op))) return load_scales(l, op);
  if (!is_tile_extract(op) && !is_tile_move(op)) return load_window(l, op);
  Value source = lowered(l, op_operand(op, 0)), zero = index_const(l->b, 0);
  Value row = is_tile_extract(op) ? lowered(l, tile_extract_row(op)) : zero;
  Value col = is_tile_extract(op) ? lowered(l, tile_extract_col(op)) : zero;
  Value part = place_scales(l, op_result(op, 0), storage_of(source).col_major);
  build_instr(l->b, "textract", VALUES(source, row, col), VALUES(part), NO_ATTRS);
  return true;
}
