// pto_tile.grid [%offset, %size] in %extent by STEP, ... { body }
#include "bridge/bridge.h"
#include "common/checks.h"
#include "tile/tile.h"
#include <inttypes.h>

Op build_grid(Builder *b, Values extents, const int64_t *steps) {
  Op grid = BUILD(b, "pto_tile.grid", .operands = extents, .regions = 1,
                  .attrs = ATTRS({"steps", attr_ints(b, steps, (int)extents.len)}));
  TypeVec arguments = {0};
  while (arguments.len < 2 * extents.len) VEC_PUSH(b->arena, &arguments, index_type(b));
  build_at_end(b, build_block(b, grid, 0, TYPES_OF(arguments)));
  return grid;
}

static bool parse_axis(BrParser *p, int64_t *step) {
  Type index = mlirIndexTypeGet(br_context(p));
  return br_parse_argument(p, index) && br_expect(p, ",") && br_parse_argument(p, index) &&
         br_expect(p, "]") && br_expect(p, "in") && br_parse_operand(p) && br_resolve(p, index) &&
         br_expect(p, "by") && br_parse_int(p, step);
}

bool grid_parse(BrParser *p) {
  int64_t steps[PTO_MAX_RANK];
  int rank = 0;
  for (bool more = br_accept(p, "["); more;) {
    if (rank == PTO_MAX_RANK) return br_error(p, "a grid has at most 5 axes");
    if (!parse_axis(p, &steps[rank++])) return false;
    more = br_accept(p, ",");
    if (more && !br_expect(p, "[")) return false;
  }
  br_add_attr(p, "steps", mlirDenseI64ArrayGet(br_context(p), rank, steps));
  return br_parse_attr_dict(p, true) && br_parse_region(p);
}

void grid_print(BrPrinter *p, Op grid) {
  for (int axis = 0; axis < grid_rank(grid); axis++) {
    br_print(p, axis ? ", [" : " [");
    br_print_value(p, grid_offset(grid, axis));
    br_print(p, ", ");
    br_print_value(p, grid_size(grid, axis));
    br_print(p, "] in ");
    br_print_value(p, grid_extent(grid, axis));
    br_print(p, " by ");
    br_print_int(p, grid_step(grid, axis));
  }
  br_print_attr_dict(p, grid, true, (const char *[]){"steps", NULL});
  br_print(p, " ");
  br_print_region(p, mlirOperationGetRegion(grid, 0));
}

bool grid_verify(Op grid) {
  int rank = grid_rank(grid);
  Block body = op_body(grid, 0);
  if (rank > PTO_MAX_RANK) return op_error(grid, "has %d axes; at most 5 are allowed", rank);
  if (op_enclosing(grid, "pto_tile.grid").ptr) return op_error(grid, "cannot be in another grid");
  if (!check_count(grid, "steps", rank, op_ints_attr(grid, "steps", NULL, 0)) ||
      !check_count(grid, "block arguments", 2 * rank, block_arg_count(body)))
    return false;
  for (int i = 0; i < 2 * rank; i++)
    if (!mlirTypeIsAIndex(value_type(block_arg(body, i))))
      return op_error(grid, "wants block arguments of type index");
  for (int axis = 0; axis < rank; axis++)
    if (grid_step(grid, axis) < 1 || grid_step(grid, axis) > INT32_MAX)
      return op_error(grid, "has a step of %" PRId64 "; use 1 to %d", grid_step(grid, axis),
                      INT32_MAX);
  return true;
}
