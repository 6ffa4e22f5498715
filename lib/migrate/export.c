// Rewrites a module in the terms that PTOAS's verifier takes. It means the same when read back.
#include "migrate/fp4.h"
#include "migrate/migrate.h"
#include "migrate/ptoas.h"
#include "ops/arith.h"
#include "ops/func.h"
#include "pto/build.h"
#include "pto/row.h"

static Value build_index(Builder *b, int64_t value) { return build_int(b, index_type(b), value); }

static void state_saturation(Builder *b, Op op) {
  enum { ON };
  if (!op_has_attr(op, "satmode") && !op_has_attr(op, "sat_mode") &&
      pto_saturates_by_default(format_of(elem_of(value_type(isa_operand(op, "dst"))))->id,
                               format_of(elem_of(value_type(isa_operand(op, "src"))))->id))
    op_set_attr(op, "sat_mode", enum_get(b->context, ENUM_SATURATION, ON));
}

// ---- Flags between cores ----

static void name_peers_flag(Builder *b, Op op) {
  if (!op_int_attr(op, "ffts_mode", 0)) return;
  build_like_flag(b, op, "pto.sync.set", op_attr(op, "ffts_mode"));
  erase_op(b, op);
}

// The scalar unit cannot take part there, so it meets a pipe that can at a barrier.
static void name_paired_flag(Builder *b, Op op) {
  if (!is_paired_flag(op)) return;
  bool sets = is_pto_sync_set(op), both = isa_signals_both(op);
  bool scalar = enum_read(op_attr(op, "pipe"), ENUM_PIPE) == PIPE_S;
  const char *name = sets ? "pto.set_intra_block" : "pto.wait_intra_block";
  if (scalar) op_set_attr(op, "pipe", enum_get(b->context, ENUM_PIPE, PIPE_MTE2));
  build_like_flag(b, op, name, (Attr){0});
  if (scalar && !sets) build_barrier(b, PIPE_ALL);
  if (both && op_operand_count(op))
    set_operand(
        b, op, 0,
        BUILD_VALUE(b, ARITH_ADDI, index_type(b),
                    .operands = VALUES(op_operand(op, 0), build_index(b, SECOND_CORE_EVENTS))));
  else if (both)
    op_set_attr(op, "event_id", attr_i32(b, op_int_attr(op, "event_id", 0) + SECOND_CORE_EVENTS));
  if (both) build_like_flag(b, op, name, (Attr){0});
  erase_op(b, op);
}

// ---- Valid extents: a type there leaves them open only for values that are not constants ----

static Value build_start(Builder *b, Value whole, TileBuf part, Values valid) {
  Value zero = build_index(b, 0);
  Attr sizes[] = {attr_int(b, part.rows), attr_int(b, part.cols)};
  int count = valid.len != 0;
  return BUILD_VALUE(b, "pto.subview", tile_buf_get(part),
                     .groups = GROUPS(VALUES(whole), VALUES(zero), VALUES(zero),
                                      values_at(valid.at, count),
                                      values_at(count ? valid.at + 1 : NULL, count)),
                     .attrs = ATTRS({"sizes", mlirArrayAttrGet(b->context, 2, sizes)}));
}

static TileBuf type_of(Value tile) {
  TileBuf type = {0};
  tile_buf_read(value_type(tile), &type);
  return type;
}

// The first `cols` columns of a tile, with its valid extents in a type that does not have them.
static Value build_open(Builder *b, Value tile, int64_t cols) {
  TileBuf type = type_of(tile);
  type.cols = cols, type.valid_rows = type.valid_cols = DYNAMIC;
  Op asked = BUILD(b, "pto.get_validshape", .operands = VALUES(tile),
                   .results = TYPES(index_type(b), index_type(b)));
  return build_start(b, tile, type, VALUES(op_result(asked, 0), op_result(asked, 1)));
}

static void restate_part(Builder *b, Op op) {
  Value part = op_result(op, 0);
  TileBuf type = type_of(part), stated = type;
  Value given[] = {isa_operand(op, "valid_row"), isa_operand(op, "valid_col")};
  TileBuf whole = type_of(op_operand(op, 0));
  if (!type.pad) stated.pad = whole.pad;
  if (!given[0].ptr && type.valid_rows == DYNAMIC && type.valid_cols == DYNAMIC &&
      type.rows == whole.rows && type.cols == whole.cols && value_is(isa_operand(op, "row"), 0) &&
      value_is(isa_operand(op, "col"), 0)) {
    replace_op(b, op, VALUES(build_open(b, op_operand(op, 0), type.cols)));
    return;
  }
  if (given[0].ptr)
    stated.valid_rows = constant_or_dynamic(given[0]),
    stated.valid_cols = constant_or_dynamic(given[1]);
  if (SAME(tile_buf_get(stated), value_type(part))) return;
  Op copy = mlirRewriterBaseClone(b->rewriter, op);
  mlirValueSetType(op_result(copy, 0), tile_buf_get(stated));
  bool is_open = type.valid_rows == DYNAMIC || type.valid_cols == DYNAMIC;
  replace_op(b, op,
             VALUES(is_open ? build_open(b, op_result(copy, 0), type.cols) : op_result(copy, 0)));
}

// A gather takes no tile whose type says that only some columns are valid.
static void open_gathered(Builder *b, Op op) {
  for (int i = 1; !isa_operand(op, "cdst").ptr && i < op_operand_count(op); i++) {
    TileBuf type = type_of(op_operand(op, i));
    if (type.valid_cols != DYNAMIC && type.valid_cols != type.cols)
      set_operand(b, op, i, build_open(b, op_operand(op, i), type.cols));
  }
}

// On a5 a mask has the shape of what is compared, though its rows must be whole blocks.
static void narrow_mask(Builder *b, Op op) {
  TileBuf src = type_of(op_operand(op, 0)), mask = type_of(op_operand(op, 2));
  if (target_of(op)->wide_masks && src.elem.ptr && mask.cols > src.cols &&
      mask.valid_cols <= src.cols)
    set_operand(b, op, 2, build_open(b, op_operand(op, 2), src.cols));
}

// ---- Element types ----

static void retype_operand(Builder *b, Op op, int operand, PtoDType elem) {
  TileBuf type = type_of(op_operand(op, operand));
  int bytes = elem_bytes(type.elem);
  type.elem = dtype_type(b->context, elem);
  if (bytes != elem_bytes(type.elem)) {
    type.cols = type.valid_cols = type.cols * bytes / elem_bytes(type.elem);
    type.valid_rows = type.rows;
  }
  set_operand(b, op, operand,
              BUILD_VALUE(b, bytes == elem_bytes(type.elem) ? "pto.bitcast" : "pto.treshape",
                          tile_buf_get(type), .operands = VALUES(op_operand(op, operand))));
}

static void widen_select_scratch(Builder *b, Op op) {
  enum { TMP = 3 };
  Value tmp = isa_operand(op, "tmp");
  if (tmp.ptr && !target_of(op)->wide_masks && is_pto_alloc_tile(value_def(tmp)) &&
      elem_bytes(type_of(tmp).elem) != 4)
    retype_operand(b, op, TMP, PTO_I32);
}

// Within vec, a rectangle of integers is copied as one of floats.
static void copy_as_floats(Builder *b, Op op) {
  enum { DST = 3 };
  TileBuf src = type_of(op_operand(op, 0)), dst = type_of(op_operand(op, DST));
  int bytes =
      src.elem.ptr && dst.elem.ptr && mlirTypeIsAInteger(src.elem) ? elem_bytes(src.elem) : 0;
  if (src.space != PTO_VEC || dst.space != PTO_VEC || src.box || (bytes != 2 && bytes != 4)) return;
  retype_operand(b, op, 0, bytes == 2 ? PTO_F16 : PTO_F32);
  retype_operand(b, op, DST, bytes == 2 ? PTO_F16 : PTO_F32);
}

static void state_pairing(Builder *b, Op op) {
  if (isa_operand(op, "tmp").ptr && !op_has_attr(op, "isBinary"))
    op_set_attr(op, "isBinary", mlirBoolAttrGet(b->context, false));
}

static Value build_cast(Builder *b, Value value, Type to) {
  return BUILD_VALUE(b, ARITH_INDEX_CAST, to, .operands = VALUES(value));
}

// An array of indices becomes one of i64, unless it is passed on.
static void hold_integers(Builder *b, Op op) {
  Value array = op_result(op, 0);
  Shape shape;
  OpVec users = {0};
  local_array_read(value_type(array), &shape);
  FOR_USES(use, array) {
    if (!mlirTypeIsAIndex(shape.elem) || !strstr(op_name(use_owner(use)), "pto.local_array_"))
      return;
    VEC_PUSH(b->arena, &users, use_owner(use));
  }
  if (mlirTypeIsAIndex(shape.elem)) shape.elem = dtype_type(b->context, PTO_I64);
  mlirValueSetType(array, local_array_get(shape));
  FOR_EACH(user, users) {
    int last = op_operand_count(*user) - 1;
    build_before(b, *user);
    if (!op_result_count(*user)) {
      set_operand(b, *user, last, build_cast(b, op_operand(*user, last), shape.elem));
      continue;
    }
    build_after(b, *user);
    Value word = op_result(*user, 0), index = build_cast(b, word, index_type(b));
    mlirRewriterBaseReplaceAllUsesExcept(b->rewriter, word, index, value_def(index));
    mlirValueSetType(word, shape.elem);
  }
}

static void print_as_integer(Builder *b, Op op) {
  if (mlirTypeIsAIndex(value_type(op_operand(op, 0))))
    set_operand(b, op, 0, build_cast(b, op_operand(op, 0), dtype_type(b->context, PTO_I64)));
}

// PTOAS's MLIR has no type for MX exponents, so its dialect has.
static void respell_type(Builder *b, Value value) {
  Type type = value_type(value), elem = elem_of(type);
  if (!elem.ptr || !mlirTypeIsAFloat8E8M0FNU(elem)) return;
  TileBuf tile;
  Shape shape;
  elem = mlirTypeParseGet(b->context, string_ref("!pto.f8E8M0"));
  if (tile_buf_read(type, &tile)) tile.elem = elem, type = tile_buf_get(tile);
  else if (ptr_read(type, NULL)) type = ptr_get(elem);
  else if (tensor_view_read(type, &shape)) shape.elem = elem, type = tensor_view_get(shape);
  else if (partition_view_read(type, &shape)) shape.elem = elem, type = partition_view_get(shape);
  mlirValueSetType(value, type);
}

static void respell_types(Builder *b, Op op) {
  for (int i = 0; i < op_result_count(op); i++) respell_type(b, op_result(op, i));
  for (int region = 0; region < op_region_count(op); region++) {
    Block body = op_body(op, region);
    for (int i = 0; body.ptr && i < block_arg_count(body); i++) respell_type(b, block_arg(body, i));
  }
  Op end = is_func_func(op) && op_body(op, 0).ptr ? block_terminator(op_body(op, 0)) : (Op){0};
  if (is_func_return(end) && !op_operand_count(end)) func_update_type(b, op, (Types){0});
}

// ---- Whole tensors, where it expects windows ----

static void cut_windows(Builder *b, Op op) {
  for (int i = 0; i < op_operand_count(op); i++) {
    GlobalView view;
    Op def = value_def(op_operand(op, i));
    if (!is_pto_make_tensor_view(def) || !isa_global_view(def, &view)) continue;
    Value zeros[PTO_MAX_RANK];
    for (int d = 0; d < view.rank; d++) zeros[d] = d ? zeros[0] : build_index(b, 0);
    set_operand(b, op, i,
                build_partition_view(b, op_operand(op, i), values_at(zeros, view.rank),
                                     values_at(view.sizes, view.rank)));
  }
}

// ---- What only our own lowering leaves behind ----

static void unfold_epilogue(Builder *b, Op push) {
  Value pipe = isa_operand(push, "pipe"), scale = isa_operand(push, "scale"),
        factors = isa_operand(push, "fp");
  build_before(b, push);
  if (scale.ptr || factors.ptr)
    BUILD(b, scale.ptr ? "pto.set_quant_scalar" : "pto.set_quant_vector",
          .operands = VALUES(scale.ptr ? scale : factors),
          .attrs = ATTRS({"id", attr_i32(b, op_int_attr(value_owner(pipe), FIFO_ID_ATTR, 0))}));
  BUILD(b, "pto.tpush", .operands = VALUES(isa_operand(push, "src"), pipe),
        .attrs = ATTRS({"split", mlirIntegerAttrGet(dtype_type(b->context, PTO_I8), 0)}));
  erase_op(b, push);
}

// A power of integers has no use for one.
static void drop_scratch(Builder *b, Op op) {
  (void)b;
  Value operands[] = {op_operand(op, 0), op_operand(op, 1), isa_operand(op, "dst")};
  if (mlirTypeIsAInteger(elem_of(value_type(operands[0]))))
    mlirOperationSetOperands(op, COUNT(operands), operands);
}

// ---- PTOAS has merged some ops into others ----

static void respell(Builder *b, Op op) {
  static const char *const successors[][2] = {{"tfillpad_expand", "tfillpad"},
                                              {"tfillpad_inplace", "tfillpad"},
                                              {"tstore_fp", "tstore"},
                                              {"tstore.fp", "tstore"},
                                              {"tmov.fp", "tmov"},
                                              {"textract_fp", "textract"},
                                              {"tinsert_fp", "tinsert"},
                                              {"sync.wait_peers", "wait_cross_block"},
                                              {"subset", "subview"},
                                              {"tquant.tmp", "tquant"}};
  size_t i = 0;
  Instr in;
  while (i < COUNT(successors) && strcmp(op_mnemonic(op), successors[i][0]) != 0) i++;
  if (i == COUNT(successors) || !instr_read(op, &in)) return;
  const IsaRow *row = isa_row_named(arena_printf(b->arena, "pto.%s", successors[i][1]));
  Values groups[MAX_SLOTS];
  for (int s = 0; s < slot_count(row); s++)
    groups[s] = group_values(b->arena, instr_group(&in, row->operands[s].name));
  NamedAttr attrs[MAX_ATTRS];
  size_t count = 0;
  for (const AttrSpec *spec = in.row->attrs; spec->name; spec++)
    attrs[count++] = (NamedAttr){spec->name, op_attr(op, spec->name)};
  Type result = row->result ? value_type(op_result(op, 0)) : (Type){0};
  build_before(b, op);
  Op made = BUILD(b, row->name, .groups = {groups, slot_count(row)}, .attrs = {attrs, count},
                  .results = {&result, result.ptr != NULL});
  if (result.ptr) replace_uses(b, op_result(op, 0), op_result(made, 0));
  erase_op(b, op);
}

static const struct {
  const char *name;
  void (*rewrite)(Builder *b, Op op);
} rewrites[] = {
    {"pto.tcvt", state_saturation},     {"pto.set_cross_block", name_peers_flag},
    {"pto.sync.set", name_paired_flag}, {"pto.sync.wait", name_paired_flag},
    {"pto.subview", restate_part},      {"pto.tgather", open_gathered},
    {"pto.tcmp", narrow_mask},          {"pto.tsel", widen_select_scratch},
    {"pto.textract", copy_as_floats},   {"pto.tinsert", copy_as_floats},
    {"pto.print", print_as_integer},    {"pto.tload", cut_windows},
    {"pto.tstore", cut_windows},        {"pto.tpush.fixpipe", unfold_epilogue},
    {"pto.tcolsum", state_pairing},     {"pto.declare_local_array", hold_integers},
    {"pto.tpow", drop_scratch},         {"pto.tpows", drop_scratch},
};

void follow_ptoas_conventions(Op module) {
  if (target_is_host(target_of(module))) return;
  Arena arena = {0};
  Context context = op_context(module);
  Builder b = {mlirIRRewriterCreate(context), context, op_loc(module), .arena = &arena};
  OpVec ops = ops_named(&arena, module, NULL);
  FOR_EACH(op, ops) respell(&b, *op);
  ops = ops_named(&arena, module, NULL);
  FOR_EACH(op, ops) {
    size_t i = 0;
    while (i < COUNT(rewrites) && !op_is(*op, rewrites[i].name)) i++;
    build_before(&b, *op);
    if (i < COUNT(rewrites)) rewrites[i].rewrite(&b, *op);
  }
  FOR_NESTED(op, module) respell_types(&b, op);
  if (!is_our_own(module) && !op_has_attr(module, VALUES_ATTR)) recount_fp4(&b, TO_BYTES, module);
  mlirIRRewriterDestroy(b.rewriter);
  arena_free(&arena);
}
