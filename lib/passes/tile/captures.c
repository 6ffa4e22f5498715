#include "passes/tile/captures.h"
#include "analysis/effects.h"
#include "common/checks.h"
#include "tile/tile.h"

bool is_recomputable(Op op) {
  if (!op_in_dialect(op, "arith")) return is_tile_window(op);
  for (int i = 0; i < op_operand_count(op); i++) {
    Type type = value_type(op_operand(op, i));
    if (!mlirTypeIsAIndex(type) && !type_is(type, PTO_F32) && !type_is(type, PTO_BOOL))
      return false;
  }
  return true;
}

static void find_scalars(Arena *arena, Map *seen, Value value, int *count) {
  Op def = value_def(value);
  if (is_arith_constant(def) || map_get(seen, value.ptr)) return;
  map_put(arena, seen, value.ptr, value.ptr);
  *count += !is_recomputable(def);
  for (int i = 0; is_recomputable(def) && i < op_operand_count(def); i++)
    find_scalars(arena, seen, op_operand(def, i), count);
}

bool all_fit_one_task(Arena *arena, const Op *ops, size_t count, int buffers, int scalars) {
  Map seen = {0};
  for (size_t i = 0; i < count; i++) {
    ValueVec captured = captured_values(arena, ops[i]);
    FOR_EACH(value, captured) {
      if (!type_is_buffer(value_type(*value))) find_scalars(arena, &seen, *value, &scalars);
      else if (!map_get(&seen, value->ptr)) buffers++, map_put(arena, &seen, value->ptr, value);
    }
  }
  return buffers <= PTO_MAX_TASK_TENSORS && scalars <= PTO_MAX_TASK_SCALARS;
}
