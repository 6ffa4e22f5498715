// Makes a zero divisor, or a loop that would never end, a run-time error at the user's line.
// It runs first, before folding can make anything of them.
#include "exec/exec.h"
#include "index/index.h"
#include "passes/passes.h"
#include "tile/tile.h"

static bool divides(Op op) {
  static const char *const names[] = {ARITH_DIVSI,     ARITH_DIVUI,     ARITH_REMSI,
                                      ARITH_REMUI,     ARITH_CEILDIVSI, ARITH_CEILDIVUI,
                                      ARITH_FLOORDIVSI};
  for (size_t i = 0; i < COUNT(names); i++)
    if (op_is(op, names[i])) return !mlirTypeIsAShaped(value_type(op_result(op, 0)));
  return false;
}

static void guard(Builder *b, Op op) {
  bool loop = is_scf_for(op);
  if ((!loop && !divides(op)) || is_grid(op_enclosing(op, TILE_TASK))) return;
  Value value = loop ? scf_for_step(op) : arith_divsi_rhs(op);
  if (proven_at_least(value, 1)) return;
  build_before(b, op);
  Value zero = build_int(b, value_type(value), 0);
  build_require(b, build_compare(b, loop ? CMP_SGT : CMP_NE, value, zero),
                loop ? "a loop's step must be positive" : "division by zero", NO_VALUES);
}

bool guard_scalars(Pass *pass) {
  FOR_OPS(func, op_body(pass->module, 0))
    if (is_host_function(func)) {
      FOR_NESTED(op, func) guard(pass->builder, op);
    }
  return true;
}
