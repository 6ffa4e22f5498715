// How long a chip takes to do things. The cost model and the instruction scheduler both read this.
#ifndef PTOC_TIMING_H
#define PTOC_TIMING_H

// X(enumerator, name): instructions of one class cost about the same for the same bytes.
#define PTO_COSTS(X)                                                                               \
  X(FREE, "free")                                                                                  \
  X(SCALAR, "scalar")                                                                              \
  X(SYNC, "sync")                                                                                  \
  X(LOAD, "load")                                                                                  \
  X(STORE, "store")                                                                                \
  X(MOVE, "move")                                                                                  \
  X(MATMUL, "matmul")                                                                              \
  X(ADD, "add")                                                                                    \
  X(MUL, "multiply")                                                                               \
  X(DIV, "divide")                                                                                 \
  X(EXP, "exponential")                                                                            \
  X(SQRT, "root")                                                                                  \
  X(CONVERT, "convert")                                                                            \
  X(REDUCE, "reduce")                                                                              \
  X(SHUFFLE, "shuffle")                                                                            \
  X(SORT, "sort")                                                                                  \
  X(REMOTE, "remote") /* moves data to or from another chip */                                     \
  X(SIGNAL, "signal") /* signals another chip, or waits for one */

typedef enum {
#define PTO_COST_ENUMERATOR(id, name) PTO_COST_##id,
  PTO_COSTS(PTO_COST_ENUMERATOR)
#undef PTO_COST_ENUMERATOR
      PTO_COST_COUNT
} PtoCost;

#endif
