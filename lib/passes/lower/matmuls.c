// Matmuls. A target that does not stage their operands multiplies them where they lie, if it can.
// The loads, the matmul and perhaps the store of its result then become one instruction, which is
// issued in the place of the last of them.
#include "common/checks.h"
#include "index/index.h"
#include "ir/names.h"
#include "passes/lower/fitting.h"

bool gives_bias(Op op) {
  return (is_tile_load(op) && tile_of(op_result(op, 0)).space == PTO_BIAS) ||
         (is_tile_broadcast(op) && tile_of(op_result(op, 0)).space == PTO_ACC);
}

// A row reaches the bias table through mat. The matmul itself repeats it.
bool lower_bias(Lowering *l, Op op) {
  enum { BIAS_UNIT = 16 }; // elements
  Access load;
  if (!tile_access(op, &load)) return true;
  TileType row = tile_of(load.tile);
  Valid valid = valid_of(l, load.tile);
  TileBuf storage = tile_buf(PTO_MAT, row.elem, 1, round_up(row.dims[COLS], BIAS_UNIT), DYNAMIC,
                             DYNAMIC, l->target->spaces[PTO_BIAS].layout);
  Value staged = new_buffer(l->b, storage, valid);
  instruct(l, "tload", VALUES(access_view(l, &load, valid)), staged);
  storage.space = PTO_BIAS;
  set_lowered(l, load.tile, new_buffer(l->b, storage, valid));
  instruct(l, "tmov", VALUES(staged), lowered(l, load.tile));
  return true;
}

static void start_from(Lowering *l, const char *name, Values factors, Value bias, Value sum) {
  Values inputs = values_join(l->b->arena, factors, VALUES(lowered(l, bias)));
  instruct(l, arena_printf(l->b->arena, "%s.bias", name), inputs, sum);
}

// `name` overwrites the sum, `name.acc` adds to it, and `name.bias` starts from a row.
static bool accumulate(Lowering *l, Op matmul, const char *name, Values factors) {
  Builder *b = l->b;
  Op start = value_def(tile_matmul_sum(matmul));
  if (gives_bias(start)) {
    start_from(l, name, factors, op_operand(start, 0), place_result(l, matmul, false));
    return true;
  }
  Value first = lowered(l, tile_matmul_first(matmul));
  if (value_is(first, true) && !value_only_user(tile_matmul_sum(matmul)).ptr)
    place_result(l, matmul, false);
  else if (!place_update(l, matmul)) return false;
  Value sum = held(l, op_result(matmul, 0));
  build_if(b, first, (Types){0}, true);
  Value bias = bias_among(tile_matmul_extras(matmul));
  if (bias.ptr) start_from(l, name, factors, bias, sum);
  else instruct(l, name, factors, sum);
  build_yield(b, NO_VALUES);
  instruct(l, arena_printf(b->arena, "%s.acc", name), values_join(b->arena, VALUES(sum), factors),
           sum);
  build_yield(b, NO_VALUES);
  return true;
}

// Whether `last` follows `first` in its block, and nothing between them may write memory.
static bool reaches_unchanged(Op first, Op last) {
  Op op = op_next(first);
  while (op.ptr && !SAME(op, last) && !op_region_count(op) &&
         (op_result_count(op) || !op_in_dialect(op, "pto_tile")))
    op = op_next(op);
  return SAME(op, last);
}

static bool reads_in_place(Op matmul, Op last) {
  for (int i = TILE_MATMUL_LHS; i <= TILE_MATMUL_RHS; i++) {
    Value factor = op_operand(matmul, i);
    Access load;
    if (!tile_access(value_def(factor), &load) || !value_only_user(factor).ptr ||
        (load.window.ptr && tile_window_sizes(load.window).count > 2) ||
        !reaches_unchanged(load.op, last))
      return false;
  }
  return true;
}

// The op that stands for the matmul: itself, or its store. Null if its factors must be loaded. A
// window may overlap the factors, so only a store to a buffer can be that op.
static Op last_op_of(Op matmul) {
  Op store = value_only_user(op_result(matmul, 0));
  Value sum = tile_matmul_sum(matmul);
  if (is_tile_store(store) && !is_window(tile_store_buffer(store)) && !op_has_attr(store, "relu") &&
      !op_has_attr(store, "scale") && value_is(tile_matmul_first(matmul), true) &&
      is_tile_empty(value_def(sum)) && value_only_user(sum).ptr && reads_in_place(matmul, store))
    return store;
  return reads_in_place(matmul, matmul) ? matmul : (Op){0};
}

static Value view_at(Lowering *l, Op op, Value rows, Value cols) {
  Access access;
  tile_access(op, &access);
  return access_view(l, &access, (Valid){{rows, cols}});
}

static bool issue(Lowering *l, Op matmul, Op last) {
  Builder *b = l->b;
  b->loc = loc_named(op_loc(matmul), NULL);
  Value left = tile_matmul_lhs(matmul), right = tile_matmul_rhs(matmul);
  Valid x = valid_of(l, left), y = valid_of(l, right), sum = valid_of(l, op_result(matmul, 0));
  Value depth = index_min(b, x.at[COLS], y.at[ROWS]);
  Value lhs = view_at(l, value_def(left), x.at[ROWS], depth);
  Value rhs = view_at(l, value_def(right), depth, y.at[COLS]);
  if (SAME(last, matmul)) return accumulate(l, matmul, "tgemm", VALUES(lhs, rhs));
  instruct(l, "tgemm", VALUES(lhs, rhs), view_at(l, last, sum.at[ROWS], sum.at[COLS]));
  return true;
}

bool lower_matmul(Lowering *l, Op op) {
  if (scales_among(tile_matmul_extras(op)).count && !multiplies_fp8(l->target))
    return op_error(op, "with scales is not supported on %s", l->target->name);
  if (bias_among(tile_matmul_extras(op)).ptr && !l->target->staged)
    return op_error(op, "with a bias is not supported on %s", l->target->name);
  if (!l->target->staged && last_op_of(op).ptr) return issue(l, op, op);
  Value lhs = held(l, tile_matmul_lhs(op)), rhs = held(l, tile_matmul_rhs(op));
  Values scales = lowered_group(l, scales_among(tile_matmul_extras(op)));
  if (!scales.len) return accumulate(l, op, "tmatmul", VALUES(lhs, rhs));
  return accumulate(l, op, "tmatmul.mx", VALUES(lhs, scales.at[0], rhs, scales.at[1]));
}

static Op matmul_beside(Op op) {
  if (is_tile_store(op)) op = value_def(tile_store_source(op));
  else if (is_tile_load(op) || is_tile_empty(op)) op = value_only_user(op_result(op, 0));
  return is_tile_matmul(op) ? op : (Op){0};
}

bool lower_in_host_matmul(Lowering *l, Op op) {
  Op matmul = l->target->staged ? (Op){0} : matmul_beside(op);
  Op last = matmul.ptr ? last_op_of(matmul) : matmul;
  if (!last.ptr) return false;
  if (SAME(last, matmul)) return is_tile_load(op);
  return !SAME(op, last) || issue(l, matmul, last);
}
