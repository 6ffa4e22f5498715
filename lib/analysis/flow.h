// A function as a tree of the ops that run on a pipe, touch memory or hold others that do.
#ifndef PTO_ANALYSIS_FLOW_H
#define PTO_ANALYSIS_FLOW_H

#include "analysis/calls.h"
#include "analysis/overlap.h"

typedef struct {
  int operand;
  unsigned kind; // ACCESS_ bits; 0 when the op only names the tile
  const Place *place;
} Access;
static inline bool access_writes(unsigned kind) { return kind & (ACCESS_WRITE | ACCESS_SCRATCH); }

typedef struct Step Step;
typedef struct {
  Block block;
  Step *owner; // null for the function's own
  int depth;   // as region_depth counts
  VEC(Step *) steps;
} Body;

typedef enum {
  STEP_INSTR,
  STEP_SYNC,   // a flag or a barrier
  STEP_CALL,   // or anything else that touches memory from no one pipe
  STEP_BRANCH, // runs at most one of its bodies
  STEP_LOOP,   // runs its last body any number of times; the others have no steps
  STEP_TANGLE, // runs its bodies in any order, any number of times
} StepKind;

struct Step {
  Op op;
  StepKind kind;
  int index, last; // in the order of the text: its own, and that of the last step inside it
  Body *parent;
  Pipe pipe;       // of an instruction, which may have none
  KernelKind core; // of the section around it
  VEC(Access) accesses;
  VEC(Body *) bodies;
  Range iterations; // how many times it runs a body
};

typedef struct {
  Op func;
  Arena *arena;
  Places *places;
  Body *body;
  VEC(Step *) steps;
  Map step_of;    // by op
  bool has_flags; // written by hand
} Flow;

// NULL after reporting control flow that is not structured.
Flow *flow_analyse(Arena *arena, const Function *function, const Target *target);

// Whether each of a pipe's instructions sees what the one before did, with no barrier between.
static inline bool pipe_runs_in_order(const Target *target, Pipe pipe) {
  return pipe == PIPE_S || (pipe == PIPE_V && chip_of(target)->vector_in_order);
}

// Whether it runs on a pipe; the other STEP_INSTRs only name a tile.
static inline bool step_is_instruction(const Step *step) {
  return step->kind == STEP_INSTR && step->pipe != PIPE_NONE;
}

#define FOR_PIPES(pipe) for (Pipe pipe = 0; pipe < PIPE_COUNT; pipe++)
// Those whose indices are from `first` to `last`; `each` points at a pointer to one.
#define FOR_INSTRUCTIONS(each, flow, first, last)                                                  \
  for (Step *const *each = (flow)->steps.at + (first); each < (flow)->steps.at + ((last) + 1);     \
       each++)                                                                                     \
    if (step_is_instruction(*each))

static inline bool step_repeats(const Step *step) {
  return step->bodies.len && step->iterations.max > 1;
}

#endif
