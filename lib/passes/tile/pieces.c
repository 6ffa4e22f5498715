#include "passes/tile/pieces.h"
#include "common/rows.h"
#include "index/index.h"
#include "tile/instruction.h"

bool is_arithmetic(Op op) {
  static const char *const instructions[] = {"pto_tile.trelu",  "pto_tile.tlrelu", "pto_tile.tdiv",
                                             "pto_tile.trecip", "pto_tile.trsqrt", "pto_tile.tlog"};
  for (size_t i = 0; i < COUNT(instructions); i++)
    if (op_is(op, instructions[i])) return true;
  return math_is(op, MATH_UNARY) || math_is(op, MATH_BINARY) || is_tile_choose(op) ||
         is_tile_full(op) || is_tile_broadcast(op);
}

bool is_plain_access(Op op) {
  Access access;
  return tile_access(op, &access) && access.window.ptr && !access.axes[ROWS] &&
         tile_window_sizes(access.window).count == 2;
}

int stated_extents(Op op) {
  if (is_tile_empty(op) || is_instruction(op)) return op_operand_count(op) - 2;
  bool states = is_tile_load(op) || is_tile_full(op) || is_tile_broadcast(op);
  return states || is_tile_set_valid(op) || is_tile_reshape(op) ? 1 : -1;
}

Value piece_extent(Builder *b, Piece piece, Value extent) {
  Value rest = index_max(b, index_sub(b, extent, piece.start), index_const(b, 0));
  return index_min(b, rest, index_const(b, piece.size));
}

Value piece_window(Builder *b, Piece piece, Value window) {
  Op whole = value_def(window);
  Value skipped = index_mul(b, piece.start, group_at(tile_window_strides(whole), piece.axis));
  Value offset = index_add(b, tile_window_offset(whole), skipped);
  Value size = piece_extent(b, piece, group_at(tile_window_sizes(whole), piece.axis));
  Op part = mlirRewriterBaseClone(b->rewriter, whole);
  set_operand(b, part, TILE_WINDOW_OFFSET, offset);
  set_operand(b, part, TILE_WINDOW_SIZES + piece.axis, size);
  return op_result(part, 0);
}
