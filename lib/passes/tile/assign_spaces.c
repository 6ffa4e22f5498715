// Puts each tile in a memory space, and adds the moves between spaces that the target needs.
// Matrix operands reach `left` and `right`, through `mat` on a staged target; the rest is `vec`.
#include "ir/names.h"
#include "passes/passes.h"
#include "tile/tile.h"

static Type in_space(Value tile, int space) {
  TileType type = tile_of(tile);
  type.space = space;
  return tile_type(type);
}

// Also places the values that a loop or an in-place op ties to the tile.
static void place(Value tile, int space) {
  if (!type_is_tile(value_type(tile)) || tile_of(tile).space != NO_SPACE) return;
  mlirValueSetType(tile, in_space(tile, space));
  Op owner = value_owner(tile);
  if (op_is(owner, "pto_tile.matmul")) place(op_operand(owner, MATMUL_SUM), space);
  if (op_is(owner, "scf.for")) {
    int i = value_index(tile) - !value_def(tile).ptr;
    Value tied[] = {for_initial(owner, i), for_carried(owner, i), yielded(owner, 0, i),
                    op_result(owner, i)};
    for (size_t j = 0; j < COUNT(tied); j++) place(tied[j], space);
  }
  FOR_USES(use, tile) {
    Op user = use_owner(use);
    if (op_is(user, "scf.for")) place(op_result(user, use_index(use) - 3), space);
    if (op_is(user, "scf.yield")) place(op_result(op_parent(user), use_index(use)), space);
  }
}

// A copy of `op`, beside it, with a result of another type: the original may have other users.
static Value retyped(Builder *b, Op op, Type type) {
  build_before(b, op);
  Value copy = op_result(mlirRewriterBaseClone(b->rewriter, op), 0);
  mlirValueSetType(copy, type);
  return copy;
}

// Null when the operand does not come from global memory.
static Value stage(Rewrite *r, Op matmul, Value operand, PtoSpace space) {
  Builder *b = r->builder;
  Op def = value_def(operand);
  if (!r->target->staged) {
    TileType wide = tile_of(operand);
    if (type_is_float(wide.elem)) wide.elem = dtype_type(b->context, PTO_F32);
    wide.space = (int)space;
    return op_is(def, "pto_tile.load") ? retyped(b, def, tile_type(wide)) : (Value){0};
  }
  bool part = op_is(def, "pto_tile.extract");
  Value loaded = part ? op_operand(def, 0) : operand;
  if (!op_is(value_def(loaded), "pto_tile.load")) return (Value){0};
  place(loaded, PTO_MAT);
  if (part) return retyped(b, def, in_space(operand, (int)space));
  build_before(b, matmul);
  b->loc = loc_named(b->loc, space_name(space));
  Valid valid = tile_valid(operand);
  return BUILD_VALUE(b, "pto_tile.move", in_space(operand, (int)space),
                     .operands = VALUES(operand, valid.at[ROWS], valid.at[COLS]));
}

static bool place_matmul(Rewrite *r, Op matmul) {
  bool changed = tile_of(op_result(matmul, 0)).space == NO_SPACE;
  place(op_result(matmul, 0), PTO_ACC);
  for (int i = MATMUL_LHS; i <= MATMUL_RHS; i++) {
    Value operand = op_operand(matmul, i);
    if (tile_of(operand).space != NO_SPACE && tile_of(operand).space != PTO_MAT) continue;
    operand = stage(r, matmul, operand, i == MATMUL_LHS ? PTO_LEFT : PTO_RIGHT);
    if (!operand.ptr)
      return op_error(matmul, "wants operands that are loaded from a buffer") || rewrite_fail(r);
    set_operand(r->builder, matmul, i, operand);
    changed = true;
  }
  return changed;
}

bool assign_spaces(Pass *pass) {
  static const Pattern patterns[] = {{"pto_tile.matmul", place_matmul}};
  if (!apply_patterns(pass, patterns, COUNT(patterns), NULL)) return false;
  FOR_NESTED(op, pass->module)
    for (int i = 0; op_in_dialect(op, "pto_tile") && i < op_result_count(op); i++)
      place(op_result(op, i), op_is(op, "pto_tile.accumulator") ? PTO_ACC : PTO_VEC);
  return true;
}
