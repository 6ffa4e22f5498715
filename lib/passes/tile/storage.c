#include "passes/tile/storage.h"
#include "common/rows.h"

// Rows are padded alike whatever they hold, because a conversion wants tiles of one shape.
enum { NARROWEST_ELEMENT = 2 };

TileBuf padded_tile(const Target *target, TileType tile) {
  PtoSpace space = tile.space == NO_SPACE ? PTO_VEC : (PtoSpace)tile.space;
  TileLayout layout = target->spaces[space].layout;
  int64_t unit = MAX(layout.col_multiple, target->row_bytes / NARROWEST_ELEMENT);
  int64_t cols = round_up(tile.dims[COLS], unit);
  if (layout.odd_cols && cols / unit % 2 == 0) cols += unit;
  return tile_buf(space, tile.elem, round_up(tile.dims[ROWS], layout.row_multiple), cols, DYNAMIC,
                  DYNAMIC, layout);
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

static void count_op(Census *census, Op op) {
  const Target *target = census->target;
  int now = span_of(census, op)->first;
  for (int i = 0; i < op_result_count(op); i++) {
    Value tile = op_result(op, i);
    int last = span_of(census, op)->last;
    FOR_USES(use, tile) // a use in a loop keeps it until the loop ends
      last = MAX(last, span_of(census, op_ancestor_in(use_owner(use), op_block(op)))->last);
    if (type_is_tile(value_type(tile)))
      count(census, padded_tile(target, tile_of(tile)), now, last);
  }
  if (math_is(op, MATH_REDUCE) || op_is(op, "pto_tile.transpose")) // their scratch
    count(census, padded_tile(target, tile_of(op_operand(op, 0))), now, now);
  if (!math_is(op, MATH_BINARY) || !type_is_tile(value_type(op_operand(op, 1)))) return;
  TileType rhs = tile_of(op_operand(op, 1));
  if (rhs.dims[COLS] != tile_of(op_operand(op, 0)).dims[COLS])
    count(census, widened_column(target, rhs), now, now);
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
