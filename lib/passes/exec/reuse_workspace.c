// Lets a temporary take over a dead one of the same size. Only when its first task already follows
// every task of the other: reuse then orders nothing that could have run at once.
#include "analysis/effects.h"
#include "exec/exec.h"
#include "passes/passes.h"

// A block's steps are its ops that use buffers. A set of them is a mask, with bit n for the step n
// before some other; older ones are forgotten, which keeps the pass linear.
typedef uint64_t Steps;
enum { WINDOW = 64 };

typedef struct {
  Value root;
  int first, last, last_writer; // steps; -1 for none
  Steps users;                  // counted back from `last`
  bool pinned;                  // the program orders its tasks, or passes it on
} Usage;

typedef struct {
  Arena *arena;
  Map usages;
  VEC(Steps) before; // for each step, those that it follows
} Timeline;

static Steps earlier_by(Steps steps, int distance) {
  return distance < WINDOW ? steps << distance : 0;
}

static Usage *usage_of(Timeline *t, Value root) {
  Usage *usage = map_get(&t->usages, root.ptr);
  if (usage) return usage;
  usage = ARENA_NEW(t->arena, Usage, 1);
  *usage = (Usage){root, -1, -1, .last_writer = -1};
  map_put(t->arena, &t->usages, root.ptr, usage);
  return usage;
}

static void record(Timeline *t, int step, Op user, Value buffer, bool writes) {
  Usage *usage = usage_of(t, buffer_root(buffer));
  usage->pinned |= !is_block_call(user) && !is_memref_load(user);
  int writer = usage->last_writer;
  if (writer >= 0 && writer != step)
    t->before.at[step] |= earlier_by(t->before.at[writer] | 1, step - writer);
  if (usage->first < 0) usage->first = step;
  usage->users = earlier_by(usage->users, step - usage->last) | 1;
  usage->last = step;
  if (writes) usage->last_writer = step;
}

static void record_step(Timeline *t, Op outer) {
  int step = (int)t->before.len;
  for (Op op = outer; op.ptr; op = op_next_nested(outer, op)) {
    if (!uses_contents(op)) continue;
    if (step == (int)t->before.len) VEC_PUSH(t->arena, &t->before, 0);
    int reads = is_block_call(op) ? op_group(op, READS).count : 0;
    for (int i = 0; i < op_operand_count(op); i++)
      if (type_is_buffer(value_type(op_operand(op, i))))
        record(t, step, op, op_operand(op, i), i >= reads);
  }
}

static bool same_size(Op a, Op b) {
  if (!SAME(value_type(op_result(a, 0)), value_type(op_result(b, 0)))) return false;
  for (int i = 0; i < op_operand_count(a); i++)
    if (!SAME(op_operand(a, i), op_operand(b, i))) return false;
  return true;
}

static bool may_take_over(const Timeline *t, const Usage *next, const Usage *dead) {
  if (dead->last >= next->first || next->first - dead->first >= WINDOW) return false;
  Steps users = earlier_by(dead->users, next->first - dead->last);
  return (users & ~t->before.at[next->first]) == 0 &&
         same_size(value_def(next->root), value_def(dead->root));
}

static void reuse_in(Builder *b, Block block) {
  Timeline t = {.arena = b->arena};
  FOR_OPS(op, block) record_step(&t, op);
  VEC(Usage *) kept = {0};
  FOR_OPS(op, block) {
    Usage *next = is_exec_alloc(op) ? usage_of(&t, op_result(op, 0)) : NULL;
    if (!next || next->first < 0 || next->pinned || op_has_attr(op, "fill")) continue;
    size_t i = kept.len > WINDOW ? kept.len - WINDOW : 0;
    while (i < kept.len && !may_take_over(&t, next, kept.at[i])) i++;
    if (i == kept.len) {
      VEC_PUSH(b->arena, &kept, next);
      continue;
    }
    next->root = kept.at[i]->root;
    kept.at[i] = next;
    replace_op(b, op, VALUES(next->root));
  }
}

bool reuse_workspace(Pass *pass) {
  OpVec allocations = ops_named(pass->builder->arena, pass->module, EXEC_ALLOC);
  VEC(Block) blocks = {0};
  Map seen = {0};
  FOR_EACH(op, allocations) {
    if (!map_get(&seen, op_block(*op).ptr)) VEC_PUSH(pass->builder->arena, &blocks, op_block(*op));
    map_put(pass->builder->arena, &seen, op_block(*op).ptr, op);
  }
  FOR_EACH(block, blocks) reuse_in(pass->builder, *block);
  return true;
}
