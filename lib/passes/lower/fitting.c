#include "passes/lower/fitting.h"
#include "index/index.h"
#include "passes/isa/turns.h"
#include "passes/tile/elements.h"
#include "pto/row.h"

// ---- Operands ----

static Value new_scratch(Lowering *l, Type elem, PtoScratch needed, Valid valid) {
  int64_t cols = round_up(MAX(needed.bytes, 1), l->target->row_bytes) / elem_bytes(elem);
  TileBuf storage = tile_buf(PTO_VEC, elem, MAX(needed.rows, 1), cols, DYNAMIC, DYNAMIC,
                             l->target->spaces[PTO_VEC].layout);
  return new_buffer(l->b, storage, valid);
}

static Valid valid_of_buffer(Builder *b, Value buffer) {
  TileBuf tile = storage_of(buffer);
  Op def = value_def(buffer);
  while (is_pto_bitcast(def)) def = value_def(isa_operand(def, "src"));
  Valid valid;
  for (int axis = ROWS; axis <= COLS; axis++) {
    int64_t extent = axis == ROWS ? tile.valid_rows : tile.valid_cols;
    valid.at[axis] = extent != DYNAMIC ? index_const(b, extent)
                                       : isa_operand(def, axis == ROWS ? "valid_row" : "valid_col");
  }
  return valid;
}

// The use with every valid extent as large as it may be at run time.
static PtoUsage at_its_largest(PtoUsage use) {
  for (PtoOperand *x = use.parts; x < use.parts + PTO_PARTS; x++) {
    if (x->valid_rows == PTO_UNKNOWN) x->valid_rows = x->rows;
    if (x->valid_cols == PTO_UNKNOWN) x->valid_cols = x->cols;
  }
  return use;
}

static bool suffices(const PtoOperand *tmp, PtoScratch needed) {
  int64_t bytes = tmp->cols * pto_formats[tmp->element].bytes;
  return needed.rows == 1 ? tmp->rows * bytes >= needed.bytes
                          : !needed.rows || (tmp->rows >= needed.rows && bytes >= needed.bytes);
}

// The row of an op that lacks its optional tmp tells where among the operands that goes.
static void add_scratch(const Instr *in, Value scratch) {
  int slot = slot_named(in->row, "tmp", 3), count = op_operand_count(in->op);
  if (slot < 0) return;
  Value operands[MAX_OPERANDS + 1];
  for (int i = 0; i < count; i++) operands[i + (i >= in->first[slot])] = op_operand(in->op, i);
  operands[in->first[slot]] = scratch;
  mlirOperationSetOperands(in->op, count + 1, operands);
}

static void fit_scratch(Lowering *l, const Instr *in) {
  PtoUsage use = instr_use(in, l->target), largest = at_its_largest(use);
  PtoScratch needed = pto_use_scratch(&use);
  PtoBreach breach = pto_use_check(&largest);
  Value old = instr_part(in, PTO_TMP), dst = instr_part(in, PTO_DST);
  PtoBreachKind fault = breach.part == PTO_TMP ? breach.kind : PTO_BREACH_NONE;
  bool is_mistyped = fault == PTO_BREACH_ELEMENT;
  if (old.ptr ? (!fault || fault == PTO_BREACH_FIXED) && suffices(&use.parts[PTO_TMP], needed)
              : !needed.rows)
    return;
  Type elem = is_mistyped ? dtype_type(l->b->context, __builtin_ctzll(breach.wanted))
                          : elem_of(value_type(old.ptr ? old : dst));
  Valid valid = {0};
  if (pto_traits(use.opcode, use.chip) & PTO_TMP_AS_VALID) {
    valid = valid_of_buffer(l->b, dst);
    needed = (PtoScratch){use.parts[PTO_DST].rows, use.parts[PTO_DST].cols * elem_bytes(elem)};
  }
  Value scratch = new_scratch(l, elem, needed, valid);
  if (old.ptr) set_operand(l->b, in->op, in->first[instr_part_slot(in, PTO_TMP)], scratch);
  else add_scratch(in, scratch);
}

// A source that must have the shape of dst, and has not, is copied into a tile that has.
static void fit_shape(Lowering *l, const Instr *in, PtoPart part) {
  PtoUsage use = instr_use(in, l->target);
  const PtoOperand *dst = &use.parts[PTO_DST], *x = &use.parts[part];
  if (!(pto_traits(use.opcode, use.chip) & PTO_ONE_TYPE)) return;
  if (x->rows == dst->rows && x->cols == dst->cols) return;
  Value zero = index_const(l->b, 0), model = instr_part(in, PTO_DST);
  Valid valid = valid_of_buffer(l->b, model);
  Value copy = new_buffer(l->b, tile_storage(model), valid);
  move_rectangle(l, true, copy, instr_part(in, part), zero, zero, valid);
  set_operand(l->b, in->op, in->first[instr_part_slot(in, part)], copy);
}

// Positions are never negative, so either sign will do for them.
static void fit_positions(Lowering *l, const Instr *in) {
  Value positions = instr_value(in, "idx");
  if (in->row->opcode != PTO_OP_TSORT32 || !type_is(storage_of(positions).elem, PTO_I32)) return;
  TileBuf storage = storage_of(positions);
  storage.elem = dtype_type(l->b->context, PTO_U32);
  set_operand(
      l->b, in->op, in->first[instr_part_slot(in, PTO_SRC1)],
      BUILD_VALUE(l->b, "pto.bitcast", tile_buf_get(storage), .operands = VALUES(positions)));
}

// Gathers whole repeats into another tile, with offsets of 0 after the last that is valid.
static bool gather_whole_repeats(Lowering *l, const Instr *in) {
  if (in->row->opcode != PTO_OP_TGATHERB) return false;
  PtoUsage use = instr_use(in, l->target);
  PtoOperand *probe = &use.parts[PTO_DST];
  probe->valid_cols = probe->valid_cols == PTO_UNKNOWN ? 1 : probe->valid_cols;
  PtoBreach breach = pto_use_check(&use);
  if (breach.kind != PTO_BREACH_EXTENT) return false;
  Builder *b = l->b;
  Value dst = instr_part(in, PTO_DST), offsets = instr_value(in, "offsets");
  Value zero = index_const(b, 0);
  Valid valid = valid_of_buffer(b, dst), rows = {{valid.at[ROWS]}};
  TileBuf wide = storage_of(dst), more = storage_of(offsets);
  wide.cols = round_up(wide.cols, breach.wanted);
  more.cols = MAX(more.cols, wide.cols * elem_bytes(wide.elem) / l->target->row_bytes);
  Value all = new_buffer(b, more, rows), gathered = new_buffer(b, wide, rows);
  Value none = element_of_scalar(b, zero, more.elem);
  build_instr(b, "texpands", VALUES(none), VALUES(all), NO_ATTRS);
  move_rectangle(l, false, offsets, all, zero, zero, valid_of_buffer(b, offsets));
  build_instr(b, "tgatherb", VALUES(instr_part(in, PTO_SRC0), all), VALUES(gathered), NO_ATTRS);
  move_rectangle(l, true, dst, gathered, zero, zero, valid);
  return true;
}

static bool copy_elements(Lowering *l, const Instr *in) {
  PtoUsage use = instr_use(in, l->target);
  if (use.opcode != PTO_OP_TMOV || use.parts[PTO_SRC0].space != PTO_VEC ||
      pto_use_check(&use).kind != PTO_BREACH_ELEMENT)
    return false;
  Value dst = instr_part(in, PTO_DST), zero = index_const(l->b, 0);
  move_rectangle(l, true, dst, instr_part(in, PTO_SRC0), zero, zero, valid_of_buffer(l->b, dst));
  return true;
}

// A chip may negate the scalar of a subtraction in f32, which holds 24 bits.
static bool loses_scalar(const Lowering *l, const Instr *in) {
  if (!op_is(in->op, "pto.tsubs") || !(pto_traits(PTO_OP_TSUBS, l->target->chip) & PTO_VIA_F32))
    return false;
  Value scalar = instr_value(in, "scalar");
  int64_t known = constant_or_dynamic(scalar);
  return type_is(value_type(scalar), PTO_I32) && (known < -(1 << 24) || known > 1 << 24);
}

void fit_instruction(Lowering *l, Op op) {
  Instr in;
  if (target_is_host(l->target) || !instr_read(op, &in)) return;
  Builder before = *l->b, *after = l->b;
  l->b = &before;
  build_before(l->b, op);
  bool replaced = loses_scalar(l, &in);
  if (replaced) {
    Value scalar = instr_value(&in, "scalar"), zero = build_int(l->b, value_type(scalar), 0);
    build_instr(l->b, "tadds",
                VALUES(instr_value(&in, "src"), build_binary(l->b, ARITH_SUBI, zero, scalar)),
                VALUES(instr_value(&in, "dst")), NO_ATTRS);
  } else if (!(replaced = gather_whole_repeats(l, &in) || copy_elements(l, &in))) {
    fit_positions(l, &in);
    fit_shape(l, &in, PTO_SRC0);
    fit_shape(l, &in, PTO_SRC1);
    fit_scratch(l, &in);
  }
  l->b = after;
  build_after(l->b, op);
  if (replaced) erase_op(l->b, op);
}

// ---- Loads ----

// How far apart the lines of a tensor may be, to be loaded into the tile at once.
static int64_t longest_pitch(const Target *target, Value tile, int layout) {
  PtoUsage use = {.opcode = PTO_OP_TLOAD, target->chip, {tile_operand(tile_storage(tile))}};
  int64_t far = INT32_MAX, near = 1;
  if (layout == VIEW_DN) SWAP(far, near);
  use.parts[PTO_SRC0] =
      (PtoOperand){true, PTO_GLOBAL,       use.parts[PTO_DST].element, 2,
                   2,    .layout = layout, .row_stride = far,          .col_stride = near};
  PtoBreach breach = pto_use_check(&use);
  return breach.kind == PTO_BREACH_EXTENT && breach.actual == INT32_MAX ? breach.wanted : INT64_MAX;
}

// Columns fill the rows of the mirrored layout, which has the same bytes.
static void load_lines(Builder *b, const GlobalView *whole, const GlobalView *window, int axis,
                       Value tile) {
  TileBuf storage = storage_of(tile);
  if (axis == COLS) {
    SWAP(storage.rows, storage.cols);
    storage.col_major = true, storage.box = BOX_ROW_MAJOR;
    tile = seen_as(b, tile, storage);
  }
  Value zero = index_const(b, 0), one = index_const(b, 1), length = window->sizes[!axis];
  Value line = for_index(build_for(b, zero, window->sizes[axis], one, NO_VALUES));
  Value skipped = index_mul(b, index_add(b, window->offsets[axis], line), whole->strides[axis]);
  Value start = build_addptr(b, whole->base, index_add(b, skipped, window->offsets[!axis]));
  Value view = build_make_tensor_view(b, start, VALUES(one, length),
                                      VALUES(index_const(b, storage.cols), one), VIEW_ND);
  build_instr(
      b, "tload", VALUES(build_partition_view(b, view, VALUES(zero, zero), VALUES(one, length))),
      VALUES(part_of(b, tile, line, storage.rows, storage.cols, (Valid){{one, length}})), NO_ATTRS);
  build_yield(b, NO_VALUES);
}

void load_within_limits(Lowering *l, Value window, Value tile) {
  Builder *b = l->b;
  GlobalView part, whole;
  isa_global_view(value_def(window), &part);
  isa_global_view(value_def(part.base), &whole);
  int layout = enum_read(op_attr(value_def(part.base), "layout"), ENUM_LAYOUT);
  int axis = layout == VIEW_DN ? COLS : ROWS;
  int64_t limit = whole.rank == 2 ? longest_pitch(l->target, tile, layout) : INT64_MAX;
  int64_t pitch = limit == INT64_MAX ? 0 : constant_or_dynamic(whole.strides[axis]);
  if (pitch == DYNAMIC)
    build_if(b, index_is_le(b, whole.strides[axis], index_const(b, limit)), (Types){0}, true);
  if (pitch == DYNAMIC || pitch <= limit)
    build_instr(b, "tload", VALUES(window), VALUES(tile), NO_ATTRS);
  if (pitch == DYNAMIC) build_yield(b, NO_VALUES);
  if (pitch == DYNAMIC || pitch > limit) load_lines(b, &whole, &part, axis, tile);
  if (pitch == DYNAMIC) build_yield(b, NO_VALUES);
}

// ---- Rectangles ----

static bool is_multiple(Value value, int64_t unit) {
  Op def = value_def(value), loop = value_owner(value);
  int64_t constant;
  if (value_constant(value, &constant)) return constant % unit == 0;
  if (!def.ptr)
    return is_scf_for(loop) && SAME(value, for_index(loop)) &&
           is_multiple(scf_for_lowerBound(loop), unit) && is_multiple(scf_for_step(loop), unit);
  if (is_arith_muli(def))
    return is_multiple(op_operand(def, 0), unit) || is_multiple(op_operand(def, 1), unit);
  return (is_arith_addi(def) || is_arith_subi(def) || is_arith_minsi(def) || is_arith_maxsi(def)) &&
         is_multiple(op_operand(def, 0), unit) && is_multiple(op_operand(def, 1), unit);
}

// The columns at which a rectangle within vec may begin are multiples of this. 0: there are none.
static int64_t cutting_unit(const Target *target, bool extracts, Value part, Value whole) {
  PtoUsage use = {.opcode = extracts ? PTO_OP_TEXTRACT : PTO_OP_TINSERT, target->chip};
  use.parts[extracts ? PTO_DST : PTO_SRC0] = tile_operand(tile_storage(part));
  use.parts[extracts ? PTO_SRC0 : PTO_DST] = tile_operand(tile_storage(whole));
  if (use.parts[PTO_DST].space != PTO_VEC || use.parts[PTO_SRC0].space != PTO_VEC) return 1;
  if (pto_use_check(&use).kind) return 0;
  use.options[3] = 1;
  PtoBreach breach = pto_use_check(&use);
  return breach.kind ? breach.wanted : 1;
}

static Value offset_of(Builder *b, Value tile, Value row, Value col) {
  return index_add(b, index_mul(b, row, index_const(b, tile_storage(tile).cols)), col);
}

static void move_elements(Builder *b, bool extracts, Value part, Value whole, Value row, Value col,
                          Valid valid) {
  Value at[2], tiles[] = {part, whole};
  for (int axis = ROWS; axis <= COLS; axis++)
    at[axis] =
        for_index(build_for(b, index_const(b, 0), valid.at[axis], index_const(b, 1), NO_VALUES));
  Value offsets[] = {offset_of(b, part, at[ROWS], at[COLS]),
                     offset_of(b, whole, index_add(b, row, at[ROWS]), index_add(b, col, at[COLS]))};
  Value element = BUILD_VALUE(b, "pto.tgetval", storage_of(part).elem,
                              .operands = VALUES(tiles[extracts], offsets[extracts]));
  build_instr(b, "tsetval", VALUES(offsets[!extracts], element), VALUES(tiles[!extracts]),
              NO_ATTRS);
  build_yield(b, NO_VALUES);
  build_yield(b, NO_VALUES);
}

// The same bytes, as elements of that size which the instruction takes, if there are any.
static Value as_movable(Lowering *l, Value tile) {
  TileBuf storage = storage_of(tile);
  PtoOperand operand = tile_operand(tile_storage(tile));
  PtoUsage use = {.opcode = PTO_OP_TINSERT, l->target->chip, {operand, operand}};
  PtoBreach breach = pto_use_check(&use);
  if (storage.space != PTO_VEC || breach.kind != PTO_BREACH_ELEMENT) return tile;
  int64_t bytes = elem_bytes(storage.elem);
  if (bytes > 4) return tile;
  storage.elem = dtype_type(l->b->context, bytes == 4 ? PTO_I32 : bytes == 2 ? PTO_F16 : PTO_I8);
  return BUILD_VALUE(l->b, "pto.bitcast", tile_buf_get(storage), .operands = VALUES(tile));
}

void move_rectangle(Lowering *l, bool extracts, Value part, Value whole, Value row, Value col,
                    Valid valid) {
  Builder *b = l->b;
  if (storage_of(part).space == storage_of(whole).space)
    part = as_movable(l, part), whole = as_movable(l, whole);
  int64_t unit = cutting_unit(l->target, extracts, part, whole);
  bool always = unit == 1 || (unit && is_multiple(col, unit));
  bool sometimes = unit && !always && constant_or_dynamic(col) == DYNAMIC;
  if (sometimes)
    build_if(b, index_is_equal(b, index_rem(b, col, index_const(b, unit)), index_const(b, 0)),
             (Types){0}, true);
  if (always || sometimes)
    build_instr(b, extracts ? "textract" : "tinsert", VALUES(extracts ? whole : part, row, col),
                VALUES(extracts ? part : whole), NO_ATTRS);
  if (sometimes) build_yield(b, NO_VALUES);
  if (!always) move_elements(b, extracts, part, whole, row, col, valid);
  if (sometimes) build_yield(b, NO_VALUES);
}

bool packs_gathered_rows(const Target *target) {
  PtoOperand tile = {true, PTO_VEC, PTO_F32, 2, 8, 2, 1, .address = PTO_UNKNOWN};
  return pto_use_check(&(PtoUsage){.opcode = PTO_OP_TGATHER_MASK, target->chip, {tile, tile}}).kind;
}
