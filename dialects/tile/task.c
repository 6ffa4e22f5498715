// pto_tile.task fixed? ([%offset, %size] in %extent by STEP),*
//               (blocks %n)? (after(%id, ...))? (untracked(%buffer : type, ...))? { body }
#include "bridge/bridge.h"
#include "common/checks.h"
#include "tile/tile.h"
#include <inttypes.h>

Op build_grid(Builder *b, Values extents, const int64_t *steps) {
  Op task = build_tile_task(b, (Types){0}, .extents = extents,
                            .steps = attr_ints(b, steps, (int)extents.len));
  op_set_attr(task, HINTS_ATTR, b->hints);
  TypeVec arguments = {0};
  while (arguments.len < 2 * extents.len) VEC_PUSH(b->arena, &arguments, index_type(b));
  build_at_end(b, build_block(b, task, 0, TYPES_OF(arguments)));
  return task;
}

static bool parse_axis(BrParser *p, int64_t *step) {
  Type index = mlirIndexTypeGet(br_context(p));
  return br_parse_argument(p, index) && br_expect(p, ",") && br_parse_argument(p, index) &&
         br_expect(p, "]") && br_expect(p, "in") && br_parse_operand(p) && br_resolve(p, index) &&
         br_expect(p, "by") && br_parse_int(p, step);
}

bool parse_grid(BrParser *p, int *rank) {
  int64_t steps[PTO_MAX_RANK];
  for (bool more = br_accept(p, "["); more;) {
    if (*rank == PTO_MAX_RANK) return br_error(p, "a grid has at most 5 axes");
    if (!parse_axis(p, &steps[(*rank)++])) return false;
    more = br_accept(p, ",");
    if (more && !br_expect(p, "[")) return false;
  }
  br_add_attr(p, "steps", mlirDenseI64ArrayGet(br_context(p), *rank, steps));
  return true;
}

// Each operand is followed by its type, unless that is given.
static bool parse_list(BrParser *p, const char *keyword, Type given, int *count) {
  if (!br_accept(p, keyword)) return true;
  if (!br_expect(p, "(")) return false;
  do {
    Type type = given;
    if (!br_parse_operand(p) || (!given.ptr && !(br_expect(p, ":") && br_parse_type(p, &type))) ||
        !br_resolve(p, type))
      return false;
    ++*count;
  } while (br_accept(p, ","));
  return br_expect(p, ")");
}

bool tile_task_parse(BrParser *p) {
  Context context = br_context(p);
  Type id = mlirIntegerTypeGet(context, 64);
  int32_t rank = 0, after = 0, untracked = 0;
  if (br_accept(p, "fixed")) br_add_attr(p, "fixed", mlirUnitAttrGet(context));
  if (!parse_grid(p, &rank)) return false;
  bool blocks = br_accept(p, "blocks");
  if ((blocks && !(br_parse_operand(p) && br_resolve(p, mlirIndexTypeGet(context)))) ||
      !parse_list(p, "after", id, &after) || !parse_list(p, "untracked", (Type){0}, &untracked))
    return false;
  if (blocks) br_add_result(p, id);
  br_add_attr(p, "operandSegmentSizes",
              mlirDenseI32ArrayGet(context, 4, (int32_t[]){rank, blocks, after, untracked}));
  return br_parse_attr_dict(p, true) && br_parse_region(p);
}

static void print_list(BrPrinter *p, const char *opening, Group group, bool with_types) {
  for (int i = 0; i < group.count; i++) {
    br_print(p, i ? ", " : opening);
    br_print_value(p, group_at(group, i));
    if (with_types) br_print(p, " : "), br_print_type(p, value_type(group_at(group, i)));
  }
  if (group.count) br_print(p, ")");
}

void print_grid(BrPrinter *p, Op task) {
  for (int axis = 0; axis < grid_rank(task); axis++) {
    br_print(p, axis ? ", [" : " [");
    br_print_value(p, grid_offset(task, axis));
    br_print(p, ", ");
    br_print_value(p, grid_size(task, axis));
    br_print(p, "] in ");
    br_print_value(p, grid_extent(task, axis));
    br_print(p, " by ");
    br_print_int(p, grid_step(task, axis));
  }
}

void tile_task_print(BrPrinter *p, Op task) {
  if (tile_task_fixed(task)) br_print(p, " fixed");
  print_grid(p, task);
  if (tile_task_blocks(task).ptr)
    br_print(p, " blocks "), br_print_value(p, tile_task_blocks(task));
  print_list(p, " after(", tile_task_after(task), false);
  print_list(p, " untracked(", tile_task_untracked(task), true);
  br_print_attr_dict(p, task, true,
                     (const char *[]){"steps", "fixed", "operandSegmentSizes", NULL});
  br_print(p, " ");
  br_print_region(p, mlirOperationGetRegion(task, 0));
}

bool tile_stage_parse(BrParser *p) {
  int rank = 0;
  return parse_grid(p, &rank) && br_parse_attr_dict(p, true) && br_parse_region(p);
}

void tile_stage_print(BrPrinter *p, Op stage) {
  print_grid(p, stage);
  br_print_attr_dict(p, stage, true, (const char *[]){"steps", NULL});
  br_print(p, " ");
  br_print_region(p, mlirOperationGetRegion(stage, 0));
}

bool has_matmul(Op grid) {
  FOR_NESTED(op, grid)
    if (is_tile_matmul(op)) return true;
  return false;
}

static bool check_grid(Op task, int rank) {
  Block body = op_body(task, 0);
  if (rank > PTO_MAX_RANK) return op_error(task, "has %d axes; at most 5 are allowed", rank);
  if (!check_count(task, "steps", rank, op_ints_attr(task, "steps", NULL, 0)) ||
      !check_count(task, "block arguments", 2 * rank, block_arg_count(body)))
    return false;
  for (int i = 0; i < 2 * rank; i++)
    if (!mlirTypeIsAIndex(value_type(block_arg(body, i))))
      return op_error(task, "expects block arguments of type index");
  for (int axis = 0; axis < rank; axis++)
    if (grid_step(task, axis) < 1 || grid_step(task, axis) > INT32_MAX)
      return op_error(task, "has a step of %" PRId64 "; use 1 to %d", grid_step(task, axis),
                      INT32_MAX);
  return true;
}

bool tile_task_verify(Op task) {
  if (op_enclosing(task, TILE_TASK).ptr) return op_error(task, "cannot be in another task");
  if (!check_grid(task, tile_task_extents(task).count)) return false;
  if (tile_task_fixed(task) && grid_rank(task))
    return op_error(task, "is fixed, so it has no grid");
  bool submits = tile_task_fixed(task) && !op_in_dialect(op_parent(task), "pto_block");
  bool orders = tile_task_after(task).count || tile_task_untracked(task).count ||
                tile_task_manual(task) || tile_task_together(task);
  if (submits != (tile_task_blocks(task).ptr != NULL) || submits != op_result_count(task) ||
      (orders && !submits))
    return op_error(task, "must have blocks and an id if it is fixed and outside a kernel, and "
                          "may have those or an order only then");
  return true;
}

static bool check_between_stages(Op op) {
  return (is_grid(op_enclosing(op, TILE_TASK)) && !op_enclosing(op, TILE_STAGE).ptr) ||
         op_error(op, "must be in a task that is not fixed, and outside its stages");
}

bool tile_semaphore_verify(Op op) { return check_between_stages(op); }

bool tile_stage_verify(Op stage) {
  if (!check_between_stages(stage) || !check_grid(stage, op_operand_count(stage))) return false;
  FOR_NESTED(op, stage)
    for (int i = 0; i < op_operand_count(op); i++)
      if (is_tile(op_operand(op, i)) && !value_is_inside(op_operand(op, i), stage))
        return op_error(op, "takes a tile from outside its stage");
  int64_t halves[2];
  int count = op_ints_attr(stage, "halves", halves, 2);
  return !tile_stage_halves(stage).ptr ||
         (count == 2 && halves[0] >= 0 && halves[0] < grid_rank(stage) && halves[1] > 0 &&
          halves[1] % grid_step(stage, (int)halves[0]) == 0) ||
         op_error(stage, "expects 'halves' to be an axis, and a multiple of that axis's step");
}
