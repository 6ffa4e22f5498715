#include "passes/block/stages.h"
#include "index/index.h"
#include "ir/names.h"

bool has_stages(Op outer) {
  FOR_NESTED(op, outer)
    if (is_tile_stage(op)) return true;
  return false;
}

// Opens a loop over one axis of the stage, unless that has exactly one point. Gives whether it did.
static bool open_axis(Builder *b, Op stage, int axis, Value start, Value stop) {
  Value step = index_const(b, grid_step(stage, axis)), offset = start;
  Value span = index_sub(b, stop, start);
  bool loops = !proven_at_least(span, 1) || !proven_le(span, step);
  if (loops) {
    offset = for_index(build_for(b, start, stop, step, NO_VALUES));
    value_set_name(offset, value_name(grid_offset(stage, axis)));
  }
  replace_uses(b, grid_offset(stage, axis), offset);
  replace_uses(b, grid_size(stage, axis), index_min(b, index_sub(b, stop, offset), step));
  return loops;
}

static void expand_stage(Builder *b, Op stage, Core core) {
  int64_t halves[2] = {NO_AXIS, 0};
  if (core != CORE_COUNT) op_ints_attr(stage, "halves", halves, 2);
  build_before(b, stage);
  int loops = 0;
  for (int axis = 0; axis < grid_rank(stage); axis++) {
    Value start = index_const(b, 0), stop = grid_extent(stage, axis);
    if (axis == halves[0] && core == CORE_SECOND_VECTOR) start = index_const(b, halves[1]);
    else if (axis == halves[0]) stop = index_min(b, stop, index_const(b, halves[1]));
    loops += open_axis(b, stage, axis, start, stop);
  }
  move_contents(b, op_body(stage, 0));
  while (loops--) build_yield(b, NO_VALUES);
}

static bool takes_part(Op op, Core core) {
  bool cube = core == CORE_CUBE;
  if (is_semaphore(op))
    return core != CORE_COUNT &&
           (cube == (tile_semaphore_side(op) == SIDE_CUBE)) == is_tile_signal(op);
  return core == CORE_COUNT ||
         (cube == has_matmul(op) && (core != CORE_SECOND_VECTOR || tile_stage_halves(op).ptr));
}

void keep_stages(Builder *b, Op kernel, Core core) {
  OpVec ops = {0};
  FOR_NESTED(op, kernel)
    if (is_tile_stage(op) || is_semaphore(op)) VEC_PUSH(b->arena, &ops, op);
  FOR_EACH(op, ops) {
    if (takes_part(*op, core) && is_semaphore(*op)) continue;
    if (takes_part(*op, core)) expand_stage(b, *op, core);
    erase_op(b, *op);
  }
}
