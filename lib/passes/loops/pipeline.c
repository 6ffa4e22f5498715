#include "passes/loops/pipeline.h"
#include "common/checks.h"
#include "index/index.h"
#include "ir/names.h"
#include "passes/hints.h"
#include "passes/loops/handshakes.h"
#include "passes/loops/residents.h"

typedef struct {
  Builder *b;
  Op task;
  bool mixed;
} Pipeliner;

static void make_stage(const Pipeliner *p, Node *node) {
  Builder *b = p->b;
  Op grid = node->op;
  Halves halves = p->mixed ? halves_of(b->arena, grid) : (Halves){0};
  build_before(b, grid);
  merge_hints(b, grid, p->task);
  node->op = build_tile_stage(b, op_operands(b->arena, grid), tile_task_steps(grid),
                              halves.half ? attr_ints(b, (int64_t[]){halves.axis, halves.half}, 2)
                                          : (Attr){0});
  mlirRegionTakeBody(mlirOperationGetRegion(node->op, 0), mlirOperationGetRegion(grid, 0));
  erase_op(b, grid);
}

// Each block has a ring of slots for a temporary, which its iterations take in turn.
static void make_ring(const Pipeliner *p, const Body *body, Op alloc) {
  Builder *b = p->b;
  Value temporary = op_result(alloc, 0);
  Shape shape = value_shape(temporary);
  int64_t elements = shape_elements(shape), slots = reuse_distance(body, temporary);
  int64_t pitch = slot_pitch(temporary);
  build_before(b, p->task);
  b->loc = op_loc(alloc);
  Value size = index_mul(b, grid_extent(p->task, 0), index_const(b, slots * pitch));
  Type type = buffer_type((Shape){1, {DYNAMIC}, shape.elem});
  Value ring = build_exec_alloc(b, type, .sizes = VALUES(size));

  build_before(b, alloc);
  b->loc = loc_named(b->loc, NULL);
  Value slot = index_mul(b, grid_offset(p->task, 0), index_const(b, slots));
  if (slots > 1) {
    Op loop = body->owner;
    Value done = index_sub(b, for_index(loop), scf_for_lowerBound(loop));
    done = index_div(b, done, scf_for_step(loop));
    slot = index_add(b, slot, index_rem(b, done, index_const(b, slots)));
  }
  Value run = build_exec_view(b, window_type(type, &elements), ring,
                              VALUES(index_mul(b, slot, index_const(b, pitch))),
                              VALUES(index_const(b, elements)));
  b->loc = op_loc(alloc);
  replace_op(b, alloc, VALUES(build_exec_reshape(b, value_type(temporary), run, NO_VALUES)));
}

// ---- Semaphores ----

typedef struct {
  Builder *b;
  Handshakes plan;
  int channel;
} Semaphores;

static void repeat(const Semaphores *s, const char *name, CoreSide side, int times) {
  while (times--) build_tile_semaphore(s->b, name, side, attr_int(s->b, s->channel));
}

static void build_each(const Semaphores *s, const char *name, bool *const wanted[2], int step) {
  for (CoreSide side = SIDE_VECTOR; side <= SIDE_CUBE; side++)
    repeat(s, name, side, wanted[side][step]);
}

static void before_node(const Semaphores *s, size_t place) {
  int step = STEPS_PER_NODE * (int)place;
  build_each(s, TILE_AWAIT, s->plan.awaited, step);
  build_each(s, TILE_SIGNAL, s->plan.signalled, step);
  build_each(s, TILE_AWAIT, s->plan.awaited, step + 1);
}

static void after_node(const Semaphores *s, size_t place) {
  build_each(s, TILE_SIGNAL, s->plan.signalled, STEPS_PER_NODE * (int)place + 1);
}

// Takes the signals that are left. Each side hears from the other, so that neither can fill the
// channel from the bodies that follow.
static void drain(const Semaphores *s, const Body *body) {
  bool any = false;
  for (size_t step = 0; step < STEPS_PER_NODE * body->nodes.len; step++)
    any |= s->plan.awaited[SIDE_VECTOR][step] || s->plan.awaited[SIDE_CUBE][step];
  for (CoreSide side = SIDE_VECTOR; any && side <= SIDE_CUBE; side++)
    repeat(s, TILE_SIGNAL, side, !s->plan.primed[side]);
  for (CoreSide side = SIDE_VECTOR; any && side <= SIDE_CUBE; side++)
    repeat(s, TILE_AWAIT, side, MAX(s->plan.primed[side], 1));
}

// ---- Skewing ----

static bool is_work(Op op) { return is_tile_stage(op) || is_semaphore(op); }

// Erases the work in an op, and its checks too unless they are `kept`. Its scalars stay.
static void erase_work(Builder *b, Op op, bool kept) {
  if (is_work(op) || (is_exec_require(op) && !kept)) return erase_op(b, op);
  for (int region = 0; region < op_region_count(op); region++)
    FOR_OPS(inner, op_body(op, region)) erase_work(b, inner, kept);
}

// One node's part of an iteration, with all the loop's scalar work. The first node also makes the
// checks. Gives the values carried on.
static Values copy_node(Builder *b, Op loop, Op node, bool first, Value index, Values carried) {
  Op copy = mlirRewriterBaseClone(b->rewriter, loop), original = block_first(op_body(loop, 0));
  FOR_OPS(op, op_body(copy, 0)) {
    if (!SAME(original, node)) erase_work(b, op, first && !op_region_count(op));
    original = op_next(original);
  }
  replace_uses(b, for_index(copy), index);
  for (size_t i = 0; i < carried.len; i++)
    replace_uses(b, for_carried(copy, (int)i), carried.at[i]);
  Op yield = block_terminator(op_body(copy, 0));
  Values results = op_operands(b->arena, yield);
  erase_op(b, yield);
  move_contents(b, op_body(copy, 0));
  erase_op(b, copy);
  return results;
}

// Each node gets its own copy of the scalars that the loop carries, as it is at its own iteration.
static Op skew(const Semaphores *s, const Body *body, Node *const *order) {
  Builder *b = s->b;
  Op loop = body->owner;
  size_t count = body->nodes.len, each = (size_t)op_result_count(loop);
  Value zero = index_const(b, 0), start = scf_for_lowerBound(loop), step = scf_for_step(loop);
  Value span = index_max(b, index_sub(b, scf_for_upperBound(loop), start), zero);
  Value iterations = index_ceil_div(b, span, step);
  Values initial = {0}, next = {0};
  for (size_t i = 0; i < count; i++)
    initial = values_join(b->arena, initial, group_values(b->arena, scf_for_initArgs(loop)));
  Op skewed = build_for(b, zero, index_add(b, iterations, index_const(b, order[count - 1]->lag)),
                        index_const(b, 1), initial);
  value_set_name(for_index(skewed), "tick");
  for (size_t place = 0; place < count; place++) {
    Value *carried = ARENA_NEW(b->arena, Value, each);
    Type *types = ARENA_NEW(b->arena, Type, each);
    for (size_t i = 0; i < each; i++)
      types[i] = value_type(carried[i] = for_carried(skewed, (int)(place * each + i)));
    before_node(s, place);
    Value number = index_sub(b, for_index(skewed), index_const(b, order[place]->lag));
    Value is_due =
        index_both(b, index_is_le(b, zero, number), build_compare(b, CMP_SLT, number, iterations));
    Op guard = build_if(b, is_due, (Types){types, each}, each);
    Value index = index_add(b, start, index_mul(b, index_max(b, number, zero), step));
    build_yield(b, copy_node(b, loop, order[place]->op, !place, index, (Values){carried, each}));
    if (each) build_yield(b, (Values){carried, each});
    for (size_t i = 0; i < each; i++) carried[i] = op_result(guard, (int)i);
    next = values_join(b->arena, next, (Values){carried, each});
    after_node(s, place);
  }
  build_yield(b, next);
  return skewed;
}

// ---- Bodies ----

typedef struct {
  Node **order;
  Handshakes handshakes;
} Prepared;

// Touches name values of the IR as it was, so all bodies are planned before any changes.
static void prepare(const Pipeliner *p, Body *body, Map *prepared) {
  Arena *arena = p->b->arena;
  Prepared *own = ARENA_NEW(arena, Prepared, 1);
  own->order = pipeline_order(arena, body);
  if (p->mixed) own->handshakes = plan_handshakes(arena, body, own->order);
  map_put(arena, prepared, body, own);
  FOR_EACH(node, body->nodes)
    for (size_t i = 0; i < COUNT(node->bodies); i++)
      if (node->bodies[i]) prepare(p, node->bodies[i], prepared);
}

// A loop that gains semaphores around it is put in a branch that is always taken, so that it stays
// one op. Gives the op that stands for the body's owner.
static Op rewrite_body(const Pipeliner *p, Body *body, const Map *prepared, int depth) {
  Builder *b = p->b;
  const Prepared *own = map_get(prepared, body);
  FOR_EACH(node, body->nodes) {
    if (is_grid(node->op)) make_stage(p, node);
    for (size_t i = 0; i < COUNT(node->bodies); i++)
      if (node->bodies[i]) node->op = rewrite_body(p, node->bodies[i], prepared, depth + 1);
  }
  FOR_OPS(op, body->block)
    if (is_exec_alloc(op)) make_ring(p, body, op);
  size_t count = body->nodes.len;
  if (!p->mixed || !count) return body->owner;

  Semaphores s = {b, own->handshakes, depth};
  bool skews = own->order[count - 1]->lag > 0;
  for (size_t place = 0; !skews && place < count; place++) {
    build_before(b, own->order[place]->op);
    before_node(&s, place);
    build_after(b, own->order[place]->op);
    after_node(&s, place);
  }
  Op loop = body->owner;
  if (!is_scf_for(loop)) {
    build_before(b, block_terminator(body->block));
    drain(&s, body);
    return loop;
  }
  build_before(b, loop);
  TypeVec types = {0};
  for (int i = 0; i < op_result_count(loop); i++)
    VEC_PUSH(b->arena, &types, value_type(op_result(loop, i)));
  Op whole = build_if(b, build_int(b, bool_type(b), 1), TYPES_OF(types), true);
  for (CoreSide side = SIDE_VECTOR; side <= SIDE_CUBE; side++)
    repeat(&s, TILE_SIGNAL, side, s.plan.primed[side]);
  Op inner = skews ? skew(&s, body, own->order) : mlirRewriterBaseClone(b->rewriter, loop);
  drain(&s, body);
  ValueVec results = {0}, outer = {0};
  for (int i = 0; i < op_result_count(loop); i++) {
    VEC_PUSH(b->arena, &results, op_result(inner, i));
    VEC_PUSH(b->arena, &outer, op_result(whole, i));
  }
  build_yield(b, VALUES_OF(results));
  build_yield(b, group_values(b->arena, scf_for_initArgs(loop)));
  replace_op(b, loop, VALUES_OF(outer));
  return whole;
}

void build_pipeline(Builder *b, Op task, Body *loop) {
  unsigned sides = 0;
  FOR_EACH(node, loop->nodes) sides |= node->sides;
  Pipeliner p = {b, task, sides == ON_BOTH};
  Map prepared = {0};
  choose_residents(b, task, loop, p.mixed);
  prepare(&p, loop, &prepared);
  rewrite_body(&p, loop, &prepared, 0);
}
