// Linear forms, for front ends.
#include "index/linear.h"
#include "ptoc/compiler.h"

struct PtoIntegers {
  Arena arena; // which holds this too
  Linears linears;
};

PtoIntegers *pto_integers_create(void) {
  Arena arena = {0};
  PtoIntegers *integers = ARENA_NEW(&arena, PtoIntegers, 1);
  *integers = (PtoIntegers){arena, {.arena = &integers->arena}};
  return integers;
}

void pto_integers_destroy(PtoIntegers *integers) {
  Arena arena = integers->arena;
  arena_free(&arena);
}

void pto_integers_assume_natural(PtoIntegers *integers, MlirValue value) {
  assume_natural(&integers->linears, value);
}

PtoRelation pto_integers_relate(PtoIntegers *integers, MlirValue a, MlirValue b) {
  Linears *linears = &integers->linears;
  Linear x = linear_of(linears, a), y = b.ptr ? linear_of(linears, b) : (Linear){0};
  Linear gap = linear_add(x, y, -1);
  PtoRelation found = {linear_is_constant(&gap), .difference = gap.constant,
                       .natural = range_of(linears, a).min >= 0};
  found.has_ratio = linear_ratio(&x, &y, &found.ratio);
  return found;
}
