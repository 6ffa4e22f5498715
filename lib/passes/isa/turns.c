#include "passes/isa/turns.h"
#include "ir/names.h"

Value build_binary(Builder *b, const char *name, Value x, Value y) {
  return BUILD_VALUE(b, name, value_type(x), .operands = VALUES(x, y));
}

static Value build_cast(Builder *b, Value x, Type type) {
  if (SAME(value_type(x), type)) return x;
  return BUILD_VALUE(b, ARITH_INDEX_CAST, type, .operands = VALUES(x));
}

typedef struct Turn {
  int period;
  Value value;
  const struct Turn *next;
} Turn;

Value loop_turn(const Builder *outer, Map *made, Op loop, int period, Type type) {
  const Turn *known = map_get(made, loop.ptr);
  for (const Turn *turn = known; turn; turn = turn->next)
    if (turn->period == period && SAME(value_type(turn->value), type)) return turn->value;

  Builder b = {mlirIRRewriterCreate(outer->context), outer->context, loc_named(op_loc(loop), NULL),
               .arena = outer->arena};
  build_at_start(&b, op_body(loop, 0));
  Type index = index_type(&b);
  Value iteration = build_cast(&b, for_index(loop), index);
  Value start = scf_for_lowerBound(loop), step = scf_for_step(loop);
  if (!value_is(start, 0))
    iteration = build_binary(&b, ARITH_SUBI, iteration, build_cast(&b, start, index));
  if (!value_is(step, 1))
    iteration = build_binary(&b, ARITH_DIVSI, iteration, build_cast(&b, step, index));
  Value value = build_binary(&b, ARITH_REMSI, iteration, build_int(&b, index, period));
  value = build_cast(&b, value, type);
  value_set_name(value, "turn");
  mlirIRRewriterDestroy(b.rewriter);

  Turn *turn = ARENA_NEW(b.arena, Turn, 1);
  *turn = (Turn){period, value, known};
  map_put(b.arena, made, loop.ptr, turn);
  return value;
}
