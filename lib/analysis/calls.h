// Which functions of a module hold pto ops, and what their callers do with them.
#ifndef PTO_ANALYSIS_CALLS_H
#define PTO_ANALYSIS_CALLS_H

#include "ir/ir.h"

typedef struct {
  Op op;
  bool has_pto_ops; // or calls a function that has
  bool calls, is_called;
  bool arguments_overlap; // as some call passes them
} Function;

typedef struct {
  VEC(Function *) functions; // those with pto ops, each after all that it calls
  Map by_op;                 // a func.func or a func.call leads to its Function
} CallGraph;

CallGraph calls_analyse(Arena *arena, Op module);

#endif
