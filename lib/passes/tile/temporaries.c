#include "passes/tile/temporaries.h"
#include "common/checks.h"
#include "exec/exec.h"

// Sizes are often powers of two; a gap keeps the buffers' first bytes in different cache sets.
enum { ALIGNMENT = 64, GAP = 5 * ALIGNMENT };

// It is live from `first` to `last`, which are in the block that makes it.
typedef struct {
  Op first, last;
  int64_t offset, bytes;
} Temporary;

static void note_uses(Temporary *t, Value buffer, Block block) {
  FOR_USES(use, buffer) {
    Op user = use_owner(use), place = op_ancestor_in(user, block);
    if (op_result_count(user) && type_is_buffer(value_type(op_result(user, 0))))
      note_uses(t, op_result(user, 0), block);
    if (!t->first.ptr || mlirOperationIsBeforeInBlock(place, t->first)) t->first = place;
    if (mlirOperationIsBeforeInBlock(t->last, place)) t->last = place;
  }
}

// A chain may put off a load or a store as far as the end of its straight run of ops.
static Op latest_place(Op op) {
  if (op_region_count(op) || is_block_call(op)) return op;
  while (op_next(op).ptr && !op_region_count(op_next(op))) op = op_next(op);
  return op;
}

// `a` is made first. If `b` is not made within that block, the block has ended by then.
static bool are_live_together(const Temporary *a, const Temporary *b) {
  Block block = op_block(a->last);
  Op first = op_ancestor_in(b->first, block), last = op_ancestor_in(b->last, block);
  return first.ptr && !mlirOperationIsBeforeInBlock(a->last, first) &&
         !mlirOperationIsBeforeInBlock(last, a->first);
}

int64_t temporary_bytes(Shape shape) {
  int64_t bytes = element_bytes(shape.elem);
  for (int d = 0; d < shape.rank; d++) // too many is as good as any more
    bytes = MIN(bytes * MIN(shape.dims[d], INT32_MAX), INT32_MAX);
  return round_up(bytes, ALIGNMENT) + GAP;
}

Temporaries place_temporaries(Arena *arena, Op outer) {
  OpVec allocations = ops_named(arena, outer, EXEC_ALLOC);
  Temporary *all = ARENA_NEW(arena, Temporary, allocations.len), *next = all;
  Temporaries placed = {0};
  FOR_EACH(op, allocations) {
    Value buffer = op_result(*op, 0);
    if (!shape_is_static(value_shape(buffer))) continue;
    *next = (Temporary){.last = *op, .bytes = temporary_bytes(value_shape(buffer))};
    note_uses(next, buffer, op_block(*op));
    if (!next->first.ptr) next->first = *op;
    else next->last = latest_place(next->last), mlirOperationMoveBefore(*op, next->first);
    for (const Temporary *t = all; t < next;) {
      bool clash = t->offset < next->offset + next->bytes && next->offset < t->offset + t->bytes &&
                   are_live_together(t, next);
      if (clash) next->offset = t->offset + t->bytes;
      t = clash ? all : t + 1;
    }
    placed.bytes = MAX(placed.bytes, next->offset + next->bytes);
    map_put(arena, &placed.offsets, op->ptr, &next++->offset);
  }
  return placed;
}
