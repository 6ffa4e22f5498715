#include "passes/tile/storage.h"
#include "common/rows.h"
#include "passes/tile/residence.h"

Type stored_element(Type elem) {
  return type_is(elem, PTO_BOOL) ? dtype_type(mlirTypeGetContext(elem), PTO_U8) : elem;
}

static bool is_axis(Op window, int axis, int64_t size, int64_t stride) {
  return axis >= 0 && value_is(group_at(tile_window_sizes(window), axis), size) &&
         value_is(group_at(tile_window_strides(window), axis), stride);
}

// The window's axes are rows of boxes, a box's rows, columns of boxes and a box's columns. One of
// size 1 may be absent.
bool unboxes_scales(Op op) {
  Access load;
  Op first = is_tile_reshape(op) ? value_def(op_operand(op, 0)) : op;
  if (!is_tile_load(first) || !tile_access(first, &load) || !load.window.ptr ||
      !value_only_user(load.tile).ptr)
    return false;
  TileType scales = tile_of(op_result(op, 0));
  int64_t down = scales.dims[ROWS] / SCALE_BOX_ROWS, across = scales.dims[COLS] / SCALE_BOX_COLS;
  int last = tile_window_sizes(load.window).count - 1;
  return type_is(scales.elem, PTO_F8E8M0) && last == 1 + (down > 1) + (across > 1) &&
         is_axis(load.window, last, SCALE_BOX_COLS, 1) &&
         is_axis(load.window, down > 1, SCALE_BOX_ROWS, SCALE_BOX_COLS) &&
         (across == 1 || is_axis(load.window, last - 1, across, SCALE_BOX_ROWS * SCALE_BOX_COLS));
}

// The cube finds its operands' boxes from their valid extents, so its tiles are compact.
static TileBuf compacted(const Target *target, TileBuf tile) {
  if (target->staged && tile.space != PTO_MAT && tile.box) tile.compact = COMPACT_NORMAL;
  return tile;
}

// Rows are padded to as many columns as f16 needs, because a conversion expects tiles of one shape.
// Bytes need twice that; so do both axes of their matrices, either of which may be loaded as rows.
TileBuf padded_tile(const Target *target, TileType tile) {
  PtoSpace space = tile.space == NO_SPACE ? PTO_VEC : (PtoSpace)tile.space;
  TileLayout layout = target->spaces[space].layout;
  bool bytes = space == PTO_ACC ? !type_is_float(tile.elem) : element_bytes(tile.elem) == 1;
  int64_t unit = MAX(layout.col_multiple, target->row_bytes / (bytes ? 1 : 2));
  int64_t rows = round_up(tile.dims[ROWS], bytes && layout.box ? unit : layout.row_multiple);
  int64_t cols = round_up(tile.dims[COLS], unit);
  if (layout.odd_cols && cols / unit % 2 == 0) cols += unit;
  return compacted(
      target, tile_buf(space, stored_element(tile.elem), rows, cols, DYNAMIC, DYNAMIC, layout));
}

TileBuf packed_tile(const Target *target, TileType tile) {
  if (is_column(tile)) SWAP(tile.dims[ROWS], tile.dims[COLS]);
  TileLayout layout = target->spaces[tile.space].layout;
  int64_t line = target->row_bytes / element_bytes(tile.elem);
  int64_t depth = MAX(line, layout.col_multiple); // k, which mat may have on either axis
  bool deep_rows = tile.space == PTO_MAT || tile.space == PTO_RIGHT;
  bool deep_cols = tile.space != PTO_ACC && tile.space != PTO_RIGHT;
  TileBuf storage = tile_buf((PtoSpace)tile.space, stored_element(tile.elem),
                             round_up(tile.dims[ROWS], deep_rows ? depth : layout.row_multiple),
                             round_up(tile.dims[COLS], deep_cols ? depth : layout.col_multiple),
                             DYNAMIC, DYNAMIC, layout);
  return compacted(target, storage);
}

TileBuf mask_for(const Target *target, TileType compared) {
  if (!target->wide_masks) compared.dims[COLS] = ceil_div(compared.dims[COLS], 8);
  compared.elem = dtype_type(mlirTypeGetContext(compared.elem), PTO_U8);
  return padded_tile(target, compared);
}

TileBuf select_scratch(const Target *target, Type elem) {
  return padded_tile(target, (TileType){{1, 16}, elem, NO_SPACE});
}

TileBuf widened_column(const Target *target, TileType column) {
  TileBuf block = padded_tile(target, column);
  block.cols = MAX(target->row_bytes / dtype_of(column.elem)->bytes, 1);
  return block;
}

typedef struct {
  int64_t bytes;
  int *change; // in the number of live tiles, at each time
} SizeClass;

// Ops are numbered in the order of their text; `last` is that of the last one nested inside.
typedef struct {
  int first, last;
} Span;

typedef struct {
  Arena *arena;
  const Target *target;
  Map times; // an op to its Span
  int end;
  VEC(SizeClass) classes;
} Census;

static Span *span_of(const Census *census, Op op) { return map_get(&census->times, op.ptr); }

static void count(Census *census, TileBuf tile, int first, int last) {
  int64_t bytes = round_up(tile_buf_bytes(tile), census->target->spaces[PTO_VEC].alignment);
  size_t i = 0;
  while (i < census->classes.len && census->classes.at[i].bytes != bytes) i++;
  if (i == census->classes.len)
    VEC_PUSH(census->arena, &census->classes,
             (SizeClass){bytes, ARENA_NEW(census->arena, int, census->end + 1)});
  census->classes.at[i].change[first]++;
  census->classes.at[i].change[last + 1]--;
}

// What an op's instructions use besides its operands and results.
static void count_scratch(Census *census, Op op, int now) {
  const Target *target = census->target;
  if (!op_in_dialect(op, "pto_tile") || !op_result_count(op) || !op_operand_count(op) ||
      !is_tile(op_operand(op, 0)) || !is_tile(op_result(op, 0)))
    return;
  TileType source = tile_of(op_operand(op, 0)), result = tile_of(op_result(op, 0));
  bool chooses = is_tile_choose(op);
  int copies = is_tile_sort(op)
                   ? 2
                   : math_is(op, MATH_REDUCE) || is_tile_bitwise_xor(op) || is_tile_transpose(op) ||
                         is_tile_lookup(op) || (chooses && !type_is_float(source.elem));
  for (int i = 0; i < copies; i++) count(census, padded_tile(target, source), now, now);
  if (is_tile_sort(op)) { // two tiles of records
    source.dims[COLS] *= 2;
    for (int i = 0; i < 2; i++) count(census, padded_tile(target, source), now, now);
  }
  if (chooses) {
    count(census, mask_for(target, source), now, now);
    count(census, select_scratch(target, result.elem), now, now);
  }
  if (!math_is(op, MATH_BINARY) || !type_is_tile(value_type(op_operand(op, 1)))) return;
  TileType rhs = tile_of(op_operand(op, 1));
  if (rhs.dims[COLS] != source.dims[COLS]) count(census, widened_column(target, rhs), now, now);
}

static void count_op(Census *census, Op op) {
  const Target *target = census->target;
  int now = span_of(census, op)->first;
  Residence ring;
  if (read_residence(op, &ring) && is_tile_load(op) && ring.in_place) return;
  if (ring.space == PTO_MAT && is_tile_store(op)) { // it is first put into boxes
    TileType boxes = tile_of(tile_store_source(op));
    boxes.space = PTO_MAT;
    count(census, padded_tile(target, boxes), now, now);
  }
  for (int i = 0; i < op_result_count(op); i++) {
    Value tile = op_result(op, i);
    int last = span_of(census, op)->last;
    FOR_USES(use, tile) // a use in a loop keeps it until the loop ends
      last = MAX(last, span_of(census, op_ancestor_in(use_owner(use), op_block(op)))->last);
    if (type_is_tile(value_type(tile)))
      count(census, padded_tile(target, tile_of(tile)), now, last);
  }
  count_scratch(census, op, now);
}

int64_t grid_footprint(Arena *arena, const Target *target, Op grid) {
  Census census = {.arena = arena, .target = target};
  FOR_NESTED(op, grid) {
    Span *span = ARENA_NEW(arena, Span, 1);
    span->first = census.end++;
    map_put(arena, &census.times, op.ptr, span);
    for (Op outer = op; !SAME(outer, grid); outer = op_parent(outer))
      span_of(&census, outer)->last = span->first;
  }
  FOR_NESTED(op, grid) count_op(&census, op);
  int64_t total = 0;
  FOR_EACH(size, census.classes) {
    int most = 0;
    for (int time = 0, live = 0; time < census.end; time++) {
      live += size->change[time];
      most = MAX(most, live);
    }
    total += most * size->bytes;
  }
  return total;
}
