// Time counts steps from the start of an iteration of the pipeline, and is negative in earlier
// ones. A side works in order, so to have waited for one of its steps is to have waited for all
// before.
#include "passes/loops/handshakes.h"
#include <limits.h>

enum {
  NO_NEED = INT_MIN / 2,
  FAR = 3, // iterations by which a side may run ahead where no buffer holds it back
};

typedef struct {
  const Body *body;
  Node *const *order;
  int steps;
  int *needs[2]; // by the side that is waited for, and by step: the latest time that must be over
} Needs;

static int own_step(int place) { return STEPS_PER_NODE * place + 1; }

static void need(Needs *n, CoreSide side, int step, int time) {
  n->needs[side][step] = MAX(n->needs[side][step], time);
}

// The cube waits for both vector cores, and they for the cube.
static void need_other_lane(Needs *n, int step, int time) {
  need(n, SIDE_VECTOR, step - 1, time);
  need(n, SIDE_CUBE, step, step - 1);
}

static bool moves_in(Value window, Op loop) {
  for (Op op; is_buffer_alias(op = value_def(window)); window = exec_view_source(op))
    if (is_exec_view(op) && op_contains(loop, op)) return true;
  return false;
}

static bool on_same_lane(const Needs *n, const Touch *a, const Touch *b, int distance) {
  if (!a->halves.half && !b->halves.half) return true;
  return a->halves.axis != NO_AXIS && a->halves.axis == b->halves.axis &&
         a->halves.half == b->halves.half && SAME(a->window, b->window) &&
         (!distance || !moves_in(a->window, n->body->owner));
}

// Orders the node in place `to` after the last run of that in `from`, in the loop as it was
// written.
static void add_needs(Needs *n, int from, int to) {
  const Node *earlier = n->order[from], *later = n->order[to];
  bool same_iteration = earlier < later;
  if (!same_iteration && !is_scf_for(n->body->owner)) return;
  int time = own_step(from) - (later->lag - earlier->lag) * n->steps;
  FOR_EACH(a, earlier->touches)
    FOR_EACH(b, later->touches) {
      if (!touches_conflict(a, b)) continue;
      int distance = same_iteration ? 0 : reuse_distance(n->body, a->root);
      if (!same_iteration && distance == NEVER_AGAIN) {
        if (a->side == b->side) continue;
        distance = FAR + earlier->lag - later->lag;
      }
      // A window that moves may also be met again, in the next iteration.
      bool crosses = a->side == SIDE_VECTOR && !on_same_lane(n, a, b, distance);
      if (a->side != b->side) need(n, a->side, own_step(to), time - distance * n->steps);
      else if (crosses) need_other_lane(n, own_step(to), time - distance * n->steps);
      else if (a->side == SIDE_VECTOR && reuse_distance(n->body, a->root) != NEVER_AGAIN &&
               is_scf_for(n->body->owner) && !is_temporary_of(n->body, a->root) &&
               !on_same_lane(n, a, b, 1))
        need_other_lane(n, own_step(to), time - n->steps);
    }
}

// Drops each need that an earlier one covers, in this iteration or the last.
static void drop_covered(Needs *n, CoreSide side) {
  int *needs = n->needs[side], known = NO_NEED;
  for (int step = 0; is_scf_for(n->body->owner) && step < n->steps; step++)
    known = MAX(known, needs[step] - n->steps);
  for (int step = 0; step < n->steps; step++) {
    if (needs[step] <= known) needs[step] = NO_NEED;
    known = MAX(known, needs[step]);
  }
}

static int iterations_back(const Needs *n, int time) { return (n->steps - 1 - time) / n->steps; }
static int step_at(const Needs *n, int time) { return time + iterations_back(n, time) * n->steps; }

// The most signals of a side that the other may not yet have waited for.
static int most_ahead(const Needs *n, CoreSide side) {
  bool loops = is_scf_for(n->body->owner);
  int most = 0, known = loops ? -(FAR + MAX_LAG + 1) * n->steps : -1;
  for (int step = 0; loops && step < n->steps; step++)
    known = MAX(known, n->needs[!side][step] - n->steps);
  for (int now = 0; now < n->steps; now++) {
    known = MAX(known, n->needs[!side][now]);
    int ahead = 0;
    for (int step = 0; step < n->steps; step++) {
      int time = n->needs[side][step];
      if (time == NO_NEED) continue;
      ahead += loops ? iterations_back(n, known - step) - iterations_back(n, now - time)
                     : time <= now && step > known;
    }
    most = MAX(most, ahead);
  }
  return most;
}

// The signals of an inner body may meet those of the next on its channel.
static bool may_overflow(const Needs *n) {
  int room = is_tile_task(op_parent(n->body->owner)) ? SEMAPHORE_LIMIT - 1 : SEMAPHORE_LIMIT / 2;
  return MAX(most_ahead(n, SIDE_VECTOR), most_ahead(n, SIDE_CUBE)) > room;
}

// Makes each wait one for a signal of at most so many whole iterations before.
static void tighten(Needs *n, int iterations) {
  for (CoreSide side = SIDE_VECTOR; side <= SIDE_CUBE; side++) {
    for (int step = 0, *time = n->needs[side]; step < n->steps; step++, time++)
      while (*time != NO_NEED && *time < step - iterations * n->steps) *time += n->steps;
    drop_covered(n, side);
  }
}

// The sides take turns: each node waits for all that the other side has before it.
static void serialise(Needs *n) {
  int nodes = n->steps / STEPS_PER_NODE, first = is_scf_for(n->body->owner) ? -nodes : 0;
  for (CoreSide side = SIDE_VECTOR; side <= SIDE_CUBE; side++)
    for (int place = first, last = NO_NEED; place < nodes; place++) {
      unsigned sides = n->order[(place + nodes) % nodes]->sides;
      if (place >= 0 && sides != 1U << side) need(n, side, own_step(place), last);
      if (sides & 1U << side) last = own_step(place);
    }
}

Handshakes plan_handshakes(Arena *arena, const Body *body, Node *const *order) {
  int nodes = (int)body->nodes.len;
  Needs n = {body, order, .steps = STEPS_PER_NODE * nodes};
  Handshakes plan = {0};
  for (CoreSide side = SIDE_VECTOR; side <= SIDE_CUBE; side++) {
    n.needs[side] = ARENA_NEW(arena, int, n.steps);
    plan.awaited[side] = ARENA_NEW(arena, bool, n.steps);
    plan.signalled[side] = ARENA_NEW(arena, bool, n.steps);
    for (int step = 0; step < n.steps; step++) n.needs[side][step] = NO_NEED;
  }
  for (int from = 0; from < nodes; from++)
    for (int to = 0; to < nodes; to++) add_needs(&n, from, to);
  drop_covered(&n, SIDE_VECTOR), drop_covered(&n, SIDE_CUBE);
  for (int iterations = FAR; iterations && may_overflow(&n); iterations--) tighten(&n, iterations);
  if (may_overflow(&n)) {
    serialise(&n);
    drop_covered(&n, SIDE_VECTOR), drop_covered(&n, SIDE_CUBE);
  }
  for (CoreSide side = SIDE_VECTOR; side <= SIDE_CUBE; side++)
    for (int step = 0; step < n.steps; step++) {
      int time = n.needs[side][step];
      if (time == NO_NEED) continue;
      plan.awaited[side][step] = plan.signalled[side][step_at(&n, time)] = true;
      plan.primed[side] += iterations_back(&n, time);
    }
  return plan;
}
