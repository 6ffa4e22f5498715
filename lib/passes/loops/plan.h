// A loop nest as a software pipeline between a block's cube core and its vector cores.
//
// A body is a list of nodes: grids, and the loops and branches that hold grids. Each has a lag: in
// iteration i of the pipeline, it does its part of the loop's iteration i - lag.
#ifndef PTO_PASSES_LOOPS_PLAN_H
#define PTO_PASSES_LOOPS_PLAN_H

#include "exec/exec.h"
#include "target/target.h"
#include "tile/tile.h"

enum { MAX_NODES = 192, MAX_LAG = 7 };
enum { ON_VECTOR = 1 << SIDE_VECTOR, ON_CUBE = 1 << SIDE_CUBE, ON_BOTH = ON_VECTOR | ON_CUBE };

// How a grid's points are shared between the vector cores: the first takes those below `half`.
typedef struct {
  int axis;     // or NO_AXIS
  int64_t half; // 0: the first takes them all
} Halves;
Halves halves_of(Arena *arena, Op grid);

// A node's use of a buffer.
typedef struct {
  Value root, window;
  CoreSide side;
  bool writes;
  Halves halves; // along an axis of the window; NO_AXIS if both cores may touch any of it
} Touch;

typedef struct Body Body;
typedef struct {
  Op op;
  Body *bodies[2]; // of a loop or a branch
  VEC(Touch) touches;
  unsigned sides;
  int lag;
} Node;

struct Body {
  Op owner;
  Block block;
  VEC(Node) nodes;
  Map distances; // see `reuse_distance`
};

bool may_be_stage(Op grid);

// Whether a task can do all of a host loop, as stages.
bool may_be_fused(Op loop);

// Of such a loop. With `independent`, its iterations are known to be so.
Body *plan_loop(Arena *arena, Op loop, bool independent);

// After how many iterations the same elements of a written buffer are used again. For a temporary
// of the body, that is its number of slots.
enum { NEVER_AGAIN = 0 };
int reuse_distance(const Body *body, Value root);
void set_reuse_distance(Arena *arena, Body *body, Value root, int distance);
// A temporary needs a slot for each iteration that is under way between its first use and its last.
int least_slots(const Body *body, Value temporary);

static inline bool is_temporary_of(const Body *body, Value root) {
  return is_exec_alloc(value_def(root)) && SAME(op_block(value_def(root)), body->block);
}
static inline bool touches_conflict(const Touch *a, const Touch *b) {
  return SAME(a->root, b->root) && (a->writes || b->writes);
}

// The nodes by rising lag, and otherwise as they were written.
Node **pipeline_order(Arena *arena, const Body *body);

#endif
