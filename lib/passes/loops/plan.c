#include "passes/loops/plan.h"
#include "analysis/effects.h"
#include "common/checks.h"
#include "index/linear.h"
#include "passes/hints.h"
#include "passes/tile/dependence.h"
#include "passes/tile/iterations.h"

// ---- What a task can do ----

bool may_be_stage(Op grid) {
  if (is_tuned_apart(grid)) return false;
  bool cube = has_matmul(grid);
  FOR_NESTED(op, grid) {
    Access access;
    if (tile_access(op, &access) ? access.window.ptr != NULL : uses_contents(op)) return false;
    if (is_tile_atomic_add(op) || is_tile_block_index(op) || is_tile_block_count(op) ||
        is_tile_lane(op) || is_tile_stage(op) || is_tile_sync(op))
      return false;
    if (cube && op_result_count(op) && is_tile(op_result(op, 0)) &&
        tile_of(op_result(op, 0)).space == PTO_VEC)
      return false;
    if (cube && is_tile_store(op) && !is_tile_matmul(value_def(tile_store_source(op))) &&
        !op_region_count(value_owner(tile_store_source(op))))
      return false;
  }
  return true;
}

static bool may_fuse_within(Op owner, int depth) {
  if (depth == SEMAPHORE_CHANNELS) return false;
  for (int i = 0; i < op_result_count(owner); i++)
    if (mlirTypeIsAShaped(value_type(op_result(owner, i)))) return false;
  int nodes = 0;
  for (int region = 0; region < op_region_count(owner); region++)
    FOR_OPS(op, op_body(owner, region)) {
      nodes += op_region_count(op) > 0;
      bool allowed = is_grid(op)                       ? may_be_stage(op)
                     : is_scf_for(op) || is_scf_if(op) ? may_fuse_within(op, depth + 1)
                     : is_exec_alloc(op) ? shape_is_static(value_shape(op_result(op, 0))) &&
                                               !op_has_attr(op, "fill")
                                         : is_scalar_work(op) || is_memref_load(op);
      if (!allowed) return false;
    }
  return nodes <= MAX_NODES &&
         (!is_scf_for(owner) || mlirTypeIsAIndex(value_type(for_index(owner))));
}

// Scalars are read through a cache, which knows nothing of a task's own stores.
bool may_be_fused(Op loop) {
  if (!may_fuse_within(loop, 0)) return false;
  bool works = false;
  FOR_NESTED(op, loop) {
    works |= is_grid(op);
    if (is_memref_load(op) &&
        (writes_buffer(loop, buffer_root(memref_load_memref(op))) ||
         (!op_enclosing(op, TILE_TASK).ptr &&
          !element_in(value_type(op_result(op, 0)), 1 << PTO_I32 | 1 << PTO_I64 | 1 << PTO_F32))))
      return false;
  }
  return works;
}

// ---- Nodes ----

// The first axis that parts evenly, or else the first that parts at all.
Halves halves_of(Arena *arena, Op grid) {
  Linears linears = {.arena = arena};
  Halves best = {NO_AXIS, 0};
  for (int axis = 0; !has_matmul(grid) && axis < grid_rank(grid); axis++) {
    int64_t bound = range_of(&linears, grid_extent(grid, axis)).max, step = grid_step(grid, axis);
    int64_t points = bound > 0 && bound < UINT32_MAX ? ceil_div(bound, step) : 0;
    Halves own = {axis, ceil_div(points, 2) * step};
    if (points > 1 && vector_half(bound) % step == 0) own.half = vector_half(bound);
    if (points > 1 && own.half * 5 <= bound * 3) return own;
    if (points > 1 && !best.half) best = own;
  }
  return best;
}

static void add_touch(Arena *arena, Node *node, Touch touch) {
  FOR_EACH(old, node->touches)
    if (SAME(old->window, touch.window) && old->side == touch.side && old->writes == touch.writes &&
        old->halves.axis == touch.halves.axis && old->halves.half == touch.halves.half)
      return;
  VEC_PUSH(arena, &node->touches, touch);
}

static void describe_grid(Arena *arena, Node *node) {
  CoreSide side = has_matmul(node->op) ? SIDE_CUBE : SIDE_VECTOR;
  Halves halves = halves_of(arena, node->op);
  node->sides = 1U << side;
  Accesses accesses = accesses_in(arena, node->op);
  FOR_EACH(access, accesses) {
    Halves own = {NO_AXIS, halves.half};
    for (int d = 0; halves.half && d < access->offsets.count; d++)
      if (stays_in_step(access, d, halves.axis)) own.axis = d;
    add_touch(arena, node,
              (Touch){buffer_root(access->buffer), access->buffer, side, access->writes, own});
  }
}

static Body *plan_body(Arena *arena, Op owner, int region, bool independent);

static void describe_node(Arena *arena, Node *node) {
  if (is_grid(node->op)) return describe_grid(arena, node);
  for (int region = 0; region < op_region_count(node->op); region++) {
    node->bodies[region] = plan_body(arena, node->op, region, false);
    FOR_EACH(inner, node->bodies[region]->nodes) {
      node->sides |= inner->sides;
      FOR_EACH(touch, inner->touches) add_touch(arena, node, *touch);
    }
  }
}

// ---- Lags ----

typedef struct {
  uint64_t words[MAX_NODES / 64];
} NodeSet;
static bool has(const NodeSet *set, size_t i) { return set->words[i / 64] >> i % 64 & 1; }
static void insert(NodeSet *set, size_t i) { set->words[i / 64] |= UINT64_C(1) << i % 64; }

int reuse_distance(const Body *body, Value root) {
  const int *distance = map_get(&body->distances, root.ptr);
  return distance ? *distance : 1;
}

void set_reuse_distance(Arena *arena, Body *body, Value root, int distance) {
  int *held = ARENA_NEW(arena, int, 1);
  *held = distance;
  map_put(arena, &body->distances, root.ptr, held);
}

// The nodes that must follow each, in its own iteration or the next.
static NodeSet *find_successors(Arena *arena, const Body *body) {
  size_t count = body->nodes.len;
  NodeSet *successors = ARENA_NEW(arena, NodeSet, count);
  for (size_t i = 0; i < count; i++)
    for (size_t j = i + 1; j < count; j++)
      FOR_EACH(a, body->nodes.at[i].touches)
        FOR_EACH(b, body->nodes.at[j].touches) {
          if (!touches_conflict(a, b)) continue;
          insert(&successors[i], j);
          if (!is_temporary_of(body, a->root) && reuse_distance(body, a->root) != NEVER_AGAIN)
            insert(&successors[j], i);
        }
  return successors;
}

static NodeSet *closure(Arena *arena, const NodeSet *successors, size_t count) {
  NodeSet *reach = ARENA_NEW(arena, NodeSet, count);
  for (size_t i = 0; i < count; i++) reach[i] = successors[i];
  for (size_t via = 0; via < count; via++)
    for (size_t i = 0; i < count; i++)
      for (size_t w = 0; has(&reach[i], via) && w < COUNT(reach->words); w++)
        reach[i].words[w] |= reach[via].words[w];
  return reach;
}

typedef struct {
  Node *nodes;
  size_t count;
  const NodeSet *next, *reach;
} Precedence;

// A node lags one more than those of the other side that it follows, unless a recurrence holds
// both.
static int gap(const Precedence *p, size_t i, size_t j) {
  return (p->nodes[i].sides ^ p->nodes[j].sides) == ON_BOTH && !has(&p->reach[j], i);
}

// Gives each node the longest path to it as its lag, or with `backwards` the longest from it.
static void measure_paths(const Precedence *p, bool backwards) {
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = 0; i < p->count; i++)
      for (size_t j = 0; j < p->count; j++) {
        int *from = &p->nodes[backwards ? j : i].lag, *to = &p->nodes[backwards ? i : j].lag;
        int least = has(&p->next[i], j) ? MIN(*from + gap(p, i, j), MAX_LAG) : 0;
        if (*to < least) *to = least, changed = true;
      }
  }
}

// Work that follows no other side's goes beside its consumer, so that its result needs fewer slots.
static void postpone_sources(const Precedence *p) {
  for (size_t i = p->count; i--;) {
    int latest = INT32_MAX;
    for (size_t j = i + 1; j < p->count; j++)
      if (has(&p->next[i], j)) latest = MIN(latest, p->nodes[j].lag - gap(p, i, j));
    if (!p->nodes[i].lag && !has(&p->reach[i], i) && latest != INT32_MAX)
      p->nodes[i].lag = MAX(latest, 0);
  }
}

static bool asks_for(Op loop, const char *mode) {
  FOR_NESTED(op, loop) {
    Attr given = is_grid(op) ? hint(op, "schedule") : (Attr){0};
    if (given.ptr && mlirAttributeIsAString(given))
      return mlirStringRefEqual(mlirStringAttrGetValue(given),
                                mlirStringRefCreateFromCString(mode));
  }
  return false;
}

// By the hint `schedule`: with GAPMIN each node starts as soon as it can, and with HLF those go
// first that have the longest way to the end. By default, the former with its sources postponed.
static void assign_lags(Arena *arena, Body *body) {
  Precedence p = {body->nodes.at, body->nodes.len, .next = find_successors(arena, body)};
  p.reach = closure(arena, p.next, p.count);
  bool by_level = asks_for(body->owner, "HLF");
  measure_paths(&p, by_level);
  int highest = 0;
  FOR_EACH(node, body->nodes) highest = MAX(highest, node->lag);
  if (by_level) {
    FOR_EACH(node, body->nodes) node->lag = highest - node->lag;
  } else if (!asks_for(body->owner, "GAPMIN")) {
    postpone_sources(&p);
  }
}

int least_slots(const Body *body, Value temporary) {
  int first = MAX_LAG, last = 0;
  FOR_EACH(node, body->nodes)
    FOR_EACH(touch, node->touches)
      if (SAME(touch->root, temporary)) first = MIN(first, node->lag), last = MAX(last, node->lag);
  return MAX(last - first, 0) + 1;
}

// One slot more lets a side run ahead where iterations differ, as long as the rings stay in L2.
enum { SPARE_BYTES = 1 << 20 };
static void count_slots(Arena *arena, Body *body) {
  FOR_OPS(op, body->block) {
    if (!is_exec_alloc(op)) continue;
    Shape shape = value_shape(op_result(op, 0));
    int least = least_slots(body, op_result(op, 0));
    bool spare = least > 1 && shape_elements(shape) <= SPARE_BYTES / element_bytes(shape.elem);
    set_reuse_distance(arena, body, op_result(op, 0), least + spare);
  }
}

static Body *plan_body(Arena *arena, Op owner, int region, bool independent) {
  Body *body = ARENA_NEW(arena, Body, 1);
  *body = (Body){owner, .block = op_body(owner, region)};
  FOR_OPS(op, body->block) {
    Node node = {.op = op};
    if (op_region_count(op)) describe_node(arena, &node);
    if (node.sides) VEC_PUSH(arena, &body->nodes, node);
  }
  if (!is_scf_for(owner)) return body;
  FOR_EACH(node, body->nodes)
    FOR_EACH(touch, node->touches)
      if (touch->writes && !value_is_inside(touch->root, owner) &&
          !map_get(&body->distances, touch->root.ptr))
        set_reuse_distance(arena, body, touch->root,
                           independent || is_shared_out(arena, touch->root, owner) ? NEVER_AGAIN
                                                                                   : 1);
  assign_lags(arena, body);
  count_slots(arena, body);
  return body;
}

Body *plan_loop(Arena *arena, Op loop, bool independent) {
  return plan_body(arena, loop, 0, independent);
}

Node **pipeline_order(Arena *arena, const Body *body) {
  Node **order = ARENA_NEW(arena, Node *, body->nodes.len), **end = order;
  for (int lag = 0; lag <= MAX_LAG; lag++)
    FOR_EACH(node, body->nodes)
      if (node->lag == lag) *end++ = node;
  return order;
}
