// A few things mean something else in a file that was written for PTOAS than in ptoc's own IR.
#include "migrate/ptoas.h"
#include "migrate/fp4.h"
#include "migrate/migrate.h"
#include "pto/build.h"
#include "pto/row.h"
#include "pto/rules.h"

// ---- A tcvt that says nothing does not saturate there, and here does as pto-isa's does ----

static void turn_saturation_off(Op op) {
  enum { OFF = 1 };
  if (is_pto_tcvt(op) && !op_has_attr(op, "satmode") && !op_has_attr(op, "sat_mode"))
    op_set_attr(op, "sat_mode", enum_get(op_context(op), ENUM_SATURATION, OFF));
}

// ---- An mscatter that does not say goes by elements if it has an index for each ----

static void choose_coalescing(Op op) {
  enum { BY_ELEMENT = 1 };
  Instr in;
  if (!op_is(op, "pto.mscatter") || op_has_attr(op, "coalesce") || !instr_read(op, &in)) return;
  TileBuf data = instr_tile(&in, "src"), indices = instr_tile(&in, "idx");
  if (data.valid_cols > 1 && indices.valid_rows == data.valid_rows &&
      indices.valid_cols == data.valid_cols)
    op_set_attr(op, "coalesce", enum_get(op_context(op), ENUM_COALESCE, BY_ELEMENT));
}

// ---- PyPTO gives all valid extents as operands, and a5's gathers need them in the types ----

static void fix_extents(Builder *b, Value tile) {
  TileAlloc alloc;
  TileBuf type;
  if (!is_pto_alloc_tile(value_def(tile)) || !isa_tile_alloc(value_def(tile), &alloc) ||
      !tile_buf_read(value_type(tile), &type))
    return;
  FOR_USES(use, tile) {
    Op user = use_owner(use);
    if (!isa_row(user) || op_result_count(user) || !isa_access(user, use_index(use))) return;
  }
  if (!alloc.valid_rows.ptr || !value_constant(alloc.valid_rows, &type.valid_rows) ||
      !alloc.valid_cols.ptr || !value_constant(alloc.valid_cols, &type.valid_cols) ||
      MIN(type.valid_rows, type.valid_cols) < 1 || type.valid_rows > type.rows ||
      type.valid_cols > type.cols)
    return;
  build_before(b, value_def(tile));
  b->loc = op_loc(value_def(tile));
  replace_op(b, value_def(tile),
             VALUES(build_alloc_tile(b, type, alloc.addr, (Value){0}, (Value){0})));
}

static void fix_indexed_extents(Builder *b, Op op) {
  if ((!op_is(op, "pto.mgather") && !op_is(op, "pto.mscatter")) ||
      !chip_of(target_of(op))->joins_cores)
    return;
  for (int i = 0; i < op_operand_count(op); i++) fix_extents(b, op_operand(op, i));
}

// ---- The name of a device stands for its target ----

void adopt_device_name(Op module) {
  const char *device = op_string_attr(module, "pto.device-spec");
  if (device && !op_has_attr(module, TARGET_ATTR) &&
      (strstr(device, "950") || strstr(device, "910_95")))
    op_set_attr(module, TARGET_ATTR, mlirStringAttrGet(op_context(module), string_ref("a5")));
}

// ---- On a5, sync.set joins a block's three cores there, and here only two ----

bool is_paired_flag(Op op) {
  const Target *target = is_pto_sync_set(op) || is_pto_sync_wait(op) ? target_of(op) : NULL;
  return target && !target_is_host(target) && chip_of(target)->joins_cores &&
         op_int_attr(op, "ffts_mode", WITHIN_BLOCK) == WITHIN_BLOCK;
}

Op build_like_flag(Builder *b, Op op, const char *name, Attr mode) {
  build_before(b, op);
  return BUILD(b, name, .operands = op_operands(b->arena, op),
               .attrs = ATTRS({"pipe", op_attr(op, "pipe")}, {"event_id", op_attr(op, "event_id")},
                              {"ffts_mode", mode}));
}

// A module that may name the second core's events can only mean pairs.
static void join_three_cores(Builder *b, Op module) {
  OpVec flags = {0};
  FOR_NESTED(op, module) {
    if (!is_paired_flag(op) || op_result_count(op)) continue;
    int64_t event = op_operand_count(op) ? constant_or_dynamic(op_operand(op, 0))
                                         : op_int_attr(op, "event_id", 0);
    if (event >= SECOND_CORE_EVENTS || (event == DYNAMIC && !op_has_attr(op, "ffts_mode"))) return;
    VEC_PUSH(b->arena, &flags, op);
  }
  FOR_EACH(op, flags) {
    if (is_pto_sync_set(*op))
      build_like_flag(b, *op, "pto.set_cross_block", attr_i32(b, WITHIN_BLOCK));
    else build_like_flag(b, *op, "pto.wait_cross_block", (Attr){0});
    erase_op(b, *op);
  }
}

bool is_our_own(Op module) {
  return op_has_attr(module, FORMAT_ATTR) || op_has_attr(module, "pto.given_addresses");
}

void adopt_ptoas_conventions(Op module) {
  if (is_our_own(module) || target_is_host(target_of(module))) return;
  Arena arena = {0};
  Context context = op_context(module);
  Builder b = {mlirIRRewriterCreate(context), context, op_loc(module), .arena = &arena};
  if (!op_has_attr(module, VALUES_ATTR)) recount_fp4(&b, TO_VALUES, module);
  FOR_NESTED(op, module)
    turn_saturation_off(op), fix_indexed_extents(&b, op), choose_coalescing(op);
  join_three_cores(&b, module);
  mlirIRRewriterDestroy(b.rewriter);
  arena_free(&arena);
}
