#include "pto/micro_build.h"
#include <string.h>

Value build_register_cast(Builder *b, Value value, Type type) {
  Op def = value_def(value);
  if (op_is(def, "pto.vbitcast") || op_is(def, "pto.pbitcast")) value = op_operand(def, 0);
  if (SAME(value_type(value), type)) return value;
  return BUILD_VALUE(b, register_of(type).kind == MASK ? "pto.pbitcast" : "pto.vbitcast", type,
                     .operands = VALUES(value));
}

Op build_micro(Builder *b, const char *mnemonic, Values operands, Types results, const char *attr,
               const char *word) {
  Op op = BUILD(b, arena_printf(b->arena, "pto.%s", mnemonic), .operands = operands,
                .results = results);
  if (attr && word) op_set_attr(op, attr, attr_string(b, word));
  Loc loc = b->loc;
  int next = 0;
  for (MicroWord each = {.rest = micro_row(op)->operands}; micro_next(&each);
       next += each.letter != '"') {
    if (each.letter != 'm') continue;
    build_before(b, op);
    Type type = mask_get(b->context, mask_bits(micro_elem(op)));
    set_operand(b, op, next, build_register_cast(b, op_operand(op, next), type));
    build_after(b, op);
  }
  b->loc = loc;
  return op;
}

Value build_all_lanes(Builder *b, int bits) {
  return op_result(build_micro(b, arena_printf(b->arena, "pset_b%d", bits), NO_VALUES,
                               TYPES(mask_get(b->context, bits)), "pattern", "PAT_ALL"),
                   0);
}

Value build_first_lanes(Builder *b, int bits, Value count) {
  return op_result(build_micro(b, arena_printf(b->arena, "plt_b%d", bits), VALUES(count),
                               TYPES(mask_get(b->context, bits), value_type(count)), NULL, NULL),
                   0);
}
