// The extents of 4-bit floats count bytes in PTOAS's files, and here values, as pto-isa's do.
#include "migrate/fp4.h"
#include "ops/arith.h"
#include "ops/func.h"
#include "pto/row.h"

static bool is_packed(Type elem) { return elem_bit(elem) & (1U << PTO_F4E1M2 | 1U << PTO_F4E2M1); }

static void recount(int64_t *extent, Unit unit) {
  if (*extent >= 0 && *extent <= INT32_MAX)
    *extent = unit == TO_VALUES ? 2 * *extent : ceil_div(*extent, 2);
}

// A tile in boxes counts values already, since a matmul's K does.
static bool counts_bytes(Type type, TileBuf *out) {
  return tile_buf_read(type, out) && !out->box && is_packed(out->elem);
}

static bool is_packed_view(Type type, Shape *out) {
  return (tensor_view_read(type, out) || partition_view_read(type, out)) && is_packed(out->elem);
}

// Whether a view, or a window on it, moves to or from a tile that counts bytes.
static bool meets_bytes(Value view) {
  TileBuf tile;
  FOR_USES(use, view) {
    Op user = use_owner(use);
    if (is_pto_partition_view(user) && meets_bytes(op_result(user, 0))) return true;
    for (int i = 0; (is_pto_tload(user) || is_pto_tstore(user)) && i < op_operand_count(user); i++)
      if (counts_bytes(value_type(op_operand(user, i)), &tile)) return true;
  }
  return false;
}

static Value whole_view(Value view) {
  return is_pto_partition_view(value_def(view)) && op_operand_count(value_def(view))
             ? op_operand(value_def(view), 0)
             : view;
}

static bool is_recounted(Value value) {
  TileBuf tile;
  Shape shape;
  return counts_bytes(value_type(value), &tile) ||
         (is_packed_view(value_type(value), &shape) && meets_bytes(whole_view(value)));
}

static Type recounted_type(Type type, Unit unit) {
  TileBuf tile;
  Shape shape;
  if (counts_bytes(type, &tile)) {
    recount(tile.col_major ? &tile.rows : &tile.cols, unit);
    recount(tile.col_major ? &tile.valid_rows : &tile.valid_cols, unit);
    return tile_buf_get(tile);
  }
  is_packed_view(type, &shape);
  recount(&shape.dims[shape.rank - 1], unit);
  return tensor_view_read(type, NULL) ? tensor_view_get(shape) : partition_view_get(shape);
}

static Value build_recounted(Builder *b, Value value, Unit unit) {
  int64_t known = constant_or_dynamic(value);
  recount(&known, unit);
  if (known != DYNAMIC) return build_int(b, index_type(b), known);
  return BUILD_VALUE(b, unit == TO_VALUES ? ARITH_MULI : ARITH_CEILDIVSI, index_type(b),
                     .operands = VALUES(value, build_int(b, index_type(b), 2)));
}

// From `first` up to `end` within a slot; negative numbers count from its end.
static void recount_operands(Builder *b, Unit unit, const Instr *in, const char *slot, int first,
                             int end) {
  Group group = instr_group(in, slot);
  for (int i = first < 0 ? group.count + first : first; i >= 0 && i < group.count + end; i++) {
    set_operand(b, in->op, group.first + i, build_recounted(b, group_at(group, i), unit));
  }
}

static void recount_arguments(Builder *b, Unit unit, Op op, Type type) {
  Instr in;
  TileBuf tile;
  if (!instr_read(op, &in)) return;
  build_before(b, op);
  if (tile_buf_read(type, &tile)) {
    Attr sizes[] = {attr_int(b, tile.rows), attr_int(b, tile.cols)};
    if (op_has_attr(op, "sizes")) op_set_attr(op, "sizes", mlirArrayAttrGet(b->context, 2, sizes));
    recount_operands(b, unit, &in, tile.col_major ? "row" : "col", 0, 0);
    recount_operands(b, unit, &in, tile.col_major ? "valid_row" : "valid_col", 0, 0);
    return;
  }
  recount_operands(b, unit, &in, "strides", 0, -1);
  recount_operands(b, unit, &in, "shape", -1, 0);
  recount_operands(b, unit, &in, "offsets", -1, 0);
  recount_operands(b, unit, &in, "sizes", -1, 0);
}

// What a tile says of itself is in the new unit, and its users still count in the old.
static void recount_answer(Builder *b, Unit unit, Op op, Type type) {
  TileBuf tile;
  if (!tile_buf_read(type, &tile) || op_result_count(op) != 2) return;
  build_after(b, op);
  Value given = op_result(op, !tile.col_major),
        old = build_recounted(b, given, unit == TO_VALUES ? TO_BYTES : TO_VALUES);
  mlirRewriterBaseReplaceAllUsesExcept(b->rewriter, given, old, value_def(old));
}

void recount_fp4(Builder *b, Unit unit, Op module) {
  ValueVec packed = {0};
  FOR_NESTED(op, module) {
    for (int i = 0; i < op_result_count(op); i++)
      if (is_recounted(op_result(op, i))) VEC_PUSH(b->arena, &packed, op_result(op, i));
    for (int region = 0; region < op_region_count(op); region++) {
      Block body = op_body(op, region);
      for (int i = 0; body.ptr && i < block_arg_count(body); i++)
        if (is_recounted(block_arg(body, i))) VEC_PUSH(b->arena, &packed, block_arg(body, i));
    }
  }
  FOR_EACH(value, packed) {
    Op owner = value_owner(*value);
    mlirValueSetType(*value, recounted_type(value_type(*value), unit));
    recount_arguments(b, unit, owner, value_type(*value));
    FOR_USES(use, *value) {
      if (is_pto_set_validshape(use_owner(use)))
        recount_arguments(b, unit, use_owner(use), value_type(*value));
      if (is_pto_get_validshape(use_owner(use)))
        recount_answer(b, unit, use_owner(use), value_type(*value));
    }
    if (is_func_func(owner) && block_terminator(op_body(owner, 0)).ptr &&
        !op_operand_count(block_terminator(op_body(owner, 0))))
      func_update_type(b, owner, (Types){0});
  }
}
