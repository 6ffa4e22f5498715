// A caller gives the storage for results, so it must know their dynamic sizes before the run.
// They are recorded as steps over the arguments; ptoc/results.h gives the format.
#include "exec/exec.h"
#include "passes/import/import.h"

typedef struct {
  Importer *im;
  Block entry;
  VEC(Attr) steps;
  Map places; // a value to its step's number
} Recipe;

// A size is never negative, so the unsigned ops are the signed ones.
static const char *operation_of(Op op) {
  static const char *const comparisons[] = {"eq", "ne", "lt", "le", "gt",
                                            "ge", "lt", "le", "gt", "ge"};
  static const char *const names[][2] = {
      {ARITH_ADDI, "add"},          {ARITH_SUBI, "sub"},          {ARITH_MULI, "mul"},
      {ARITH_DIVSI, "div"},         {ARITH_DIVUI, "div"},         {ARITH_FLOORDIVSI, "floordiv"},
      {ARITH_CEILDIVSI, "ceildiv"}, {ARITH_CEILDIVUI, "ceildiv"}, {ARITH_REMSI, "rem"},
      {ARITH_REMUI, "rem"},         {ARITH_MINSI, "min"},         {ARITH_MINUI, "min"},
      {ARITH_MAXSI, "max"},         {ARITH_MAXUI, "max"},         {ARITH_SELECT, "select"}};
  if (is_arith_cmpi(op)) return comparisons[op_int_attr(op, "predicate", 0)];
  for (size_t i = 0; i < COUNT(names); i++)
    if (op_is(op, names[i][0])) return names[i][1];
  return NULL;
}

static bool is_argument(const Recipe *r, Value value) {
  return !value_def(value).ptr && SAME(mlirBlockArgumentGetOwner(value), r->entry);
}

static size_t add_step(Recipe *r, const char *text) {
  VEC_PUSH(r->im->b->arena, &r->steps, attr_string(r->im->b, text));
  return r->steps.len - 1;
}

static size_t step_for(Recipe *r, Value value);

static const char *describe(Recipe *r, Value value) {
  Arena *arena = r->im->b->arena;
  Op op = value_def(value);
  int64_t number;
  if (value_constant(value, &number)) return arena_printf(arena, "constant %ld", number);
  if (is_argument(r, value)) return arena_printf(arena, "scalar %d", value_index(value));
  number = is_tensor_extent(op) ? axis_of(op) : -1;
  if (is_memref_dim(op)) value_constant(memref_dim_index(op), &number);
  if (number >= 0 && is_argument(r, source_of(op)))
    return arena_printf(arena, "size %d %ld", value_index(source_of(op)), number);
  const char *text = operation_of(op);
  if (!text) refuse(r->im, "the size of a result must follow from those of the arguments");
  for (int i = 0; text && i < op_operand_count(op); i++)
    text = arena_printf(arena, "%s %zu", text, step_for(r, op_operand(op, i)));
  return text ? text : "";
}

static size_t step_for(Recipe *r, Value value) {
  while (is_arith_index_cast(value_def(value))) value = arith_index_cast_in(value_def(value));
  size_t *place = map_get(&r->places, value.ptr);
  if (!place) {
    place = ARENA_NEW(r->im->b->arena, size_t, 1);
    *place = add_step(r, describe(r, value));
    map_put(r->im->b->arena, &r->places, value.ptr, place);
  }
  return *place;
}

void record_result_sizes(Importer *im, Op func, Values sizes) {
  Recipe r = {im, .entry = op_body(func, 0)};
  FOR_EACH(size, sizes) add_step(&r, arena_printf(im->b->arena, "result %zu", step_for(&r, *size)));
  if (sizes.len)
    op_set_attr(func, RESULT_SIZES_ATTR,
                mlirArrayAttrGet(im->b->context, (intptr_t)r.steps.len, r.steps.at));
}
