// A buffer that outlives a trip, and is written, must be reached only through views that move on
// along one axis, from trip to trip, by at least as much as they cover.
#include "passes/exec/trips.h"
#include "exec/exec.h"
#include "index/facts.h"
#include "ir/build.h"

enum { MAX_DEPTH = 8 };

// slope * index + scale * fixed + constant, where `fixed` is the same on every trip, or null.
typedef struct {
  int64_t slope, scale, constant;
  Value fixed;
} Line;

static bool is_invariant(Value value, Op loop, int depth) {
  if (!value_is_inside(value, loop)) return true;
  Op def = value_def(value);
  if (!depth || !(op_in_dialect(def, "arith") || op_is(def, "memref.dim"))) return false;
  for (int i = 0; i < op_operand_count(def); i++)
    if (!is_invariant(op_operand(def, i), loop, depth - 1)) return false;
  return true;
}

// Small numbers cannot overflow in the next sum or product.
static bool is_small(int64_t n) { return n >= -INT32_MAX && n <= INT32_MAX; }

static bool read_line(Value value, Op loop, int depth, Line *out) {
  *out = (Line){.slope = SAME(value, for_index(loop))};
  if (out->slope || value_constant(value, &out->constant)) return is_small(out->constant);
  Op def = value_def(value);
  Line x, y;
  bool sum = op_is(def, "arith.addi");
  if (depth && (sum || op_is(def, "arith.muli")) &&
      read_line(op_operand(def, 0), loop, depth - 1, &x) &&
      read_line(op_operand(def, 1), loop, depth - 1, &y)) {
    if (!x.fixed.ptr && (y.fixed.ptr || y.slope)) SWAP(x, y);
    int64_t by = y.constant;
    *out = sum ? (Line){x.slope + y.slope, x.scale, x.constant + y.constant, x.fixed}
               : (Line){x.slope * by, x.scale * by, x.constant * by, x.fixed};
    if (!y.fixed.ptr && (sum || !y.slope) && is_small(out->slope) && is_small(out->scale) &&
        is_small(out->constant))
      return true;
  }
  *out = (Line){.scale = 1, .fixed = value};
  return is_invariant(value, loop, MAX_DEPTH);
}

static bool move_apart(OpVec views, int axis, Op loop, int64_t step) {
  Line first, line;
  int64_t lowest = INT64_MAX;
  for (int round = 0; round < 2; round++)
    FOR_EACH(view, views) {
      if (!read_line(group_at(op_group(*view, VIEW_OFFSETS), axis), loop, MAX_DEPTH, &line))
        return false;
      if (view == views.at) first = line;
      if (line.slope != first.slope || line.scale != first.scale || !SAME(line.fixed, first.fixed))
        return false;
      lowest = MIN(lowest, line.constant);
      int64_t room = MAX(line.slope, -line.slope) * step - (line.constant - lowest);
      if (round && !proven_at_most(group_at(op_group(*view, VIEW_SIZES), axis), room)) return false;
    }
  return true;
}

static bool is_shared_out(Arena *arena, Value root, Op loop, int64_t step) {
  OpVec views = {0};
  FOR_NESTED(op, loop)
    for (int i = 0;
         (op_is(op, "pto_block.call") || op_is(op, "memref.load")) && i < op_operand_count(op);
         i++) {
      if (!SAME(buffer_root(op_operand(op, i)), root)) continue;
      Op view = value_def(op_operand(op, i));
      if (!op_is(view, "pto_exec.view") || value_is_inside(op_operand(view, 0), loop) ||
          (views.len && !SAME(op_operand(view, 0), op_operand(views.at[0], 0))))
        return false;
      VEC_PUSH(arena, &views, view);
    }
  for (int axis = 0; views.len && axis < op_group(views.at[0], VIEW_SIZES).count; axis++)
    if (move_apart(views, axis, loop, step)) return true;
  return false;
}

bool trips_are_independent(Arena *arena, Op loop) {
  int64_t step;
  if (op_result_count(loop) || !value_constant(op_operand(loop, 2), &step) || step < 1 ||
      !is_small(step) || !mlirTypeIsAIndex(value_type(for_index(loop))))
    return false;
  Map seen = {0};
  FOR_NESTED(op, loop) {
    Group writes = op_is(op, "pto_block.call") ? op_group(op, WRITES) : (Group){0};
    for (int i = 0; i < writes.count; i++) {
      Value root = buffer_root(group_at(writes, i));
      if (value_is_inside(root, loop) || map_get(&seen, root.ptr)) continue;
      if (!is_shared_out(arena, root, loop, step)) return false;
      map_put(arena, &seen, root.ptr, root.ptr);
    }
  }
  return true;
}
