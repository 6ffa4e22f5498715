// Rewrites correct instructions that a chip's headers would refuse, stop or get wrong. It runs
// last, so each replacement keeps to the pipe, the bytes and the events of what it replaces.
#include "index/index.h"
#include "ir/names.h"
#include "passes/passes.h"
#include "pto/build.h"
#include "pto/row.h"

typedef struct {
  Value rows, cols; // both null for those that the source has
} Valid;

static Value build_index(Builder *b, int64_t value) { return build_int(b, index_type(b), value); }

static TileBuf type_of(Value tile) {
  TileBuf type;
  tile_buf_read(value_type(tile), &type);
  return type;
}

static Value named_after(Builder *b, Value view, Value source, const char *suffix) {
  if (value_name(source))
    value_set_name(view, arena_printf(b->arena, "%s_%s", value_name(source), suffix));
  return view;
}

// A part of `whole` with the shape of `like`, whose type has no valid extents and no pad value.
static Value build_part(Builder *b, Value whole, Value row, Value col, TileBuf like, Valid valid) {
  TileBuf part = type_of(whole);
  part.rows = like.rows, part.cols = like.cols;
  part.valid_rows = part.valid_cols = DYNAMIC, part.pad = 0;
  Attr sizes[] = {attr_int(b, part.rows), attr_int(b, part.cols)};
  int count = valid.rows.ptr != NULL;
  return BUILD_VALUE(b, "pto.subview", tile_buf_get(part),
                     .groups = GROUPS(VALUES(whole), VALUES(row), VALUES(col),
                                      values_at(&valid.rows, count), values_at(&valid.cols, count)),
                     .attrs = ATTRS({"sizes", mlirArrayAttrGet(b->context, 2, sizes)}));
}

// False if a valid extent is known only to the tile itself.
static bool has_known_extents(Value tile) {
  return (type_of(tile).valid_rows != DYNAMIC || given_extent(tile, true).ptr) &&
         (type_of(tile).valid_cols != DYNAMIC || given_extent(tile, false).ptr);
}

static Valid build_extents(Builder *b, Value tile) {
  TileBuf type = type_of(tile);
  if (!has_known_extents(tile)) return (Valid){0};
  return (Valid){
      type.valid_rows == DYNAMIC ? given_extent(tile, true) : build_index(b, type.valid_rows),
      type.valid_cols == DYNAMIC ? given_extent(tile, false) : build_index(b, type.valid_cols)};
}

static bool read_on_tiles(Op op, Instr *out) {
  for (int i = 0; i < op_operand_count(op); i++)
    if (type_is_buffer(value_type(op_operand(op, i)))) return false;
  return instr_read(op, out) && out->row->opcode;
}

// An operand whose static valid extents or pad value do not suit the chip gets a view without them.
static bool open_operand(Rewrite *r, Op op) {
  Instr in;
  if (!read_on_tiles(op, &in)) return false;
  PtoUsage use = instr_use(&in, r->target);
  instr_place_use(&in, &use);
  PtoBreach breach = pto_use_check(&use);
  if (breach.kind != PTO_BREACH_FIXED) return false;
  Builder *b = r->builder;
  Value tile = instr_part(&in, breach.part), zero = build_index(b, 0);
  Value open = build_part(b, tile, zero, zero, type_of(tile), build_extents(b, tile));
  named_after(b, open, tile, "open");
  for (int i = 0; i < op_operand_count(op); i++)
    if (SAME(op_operand(op, i), tile)) set_operand(b, op, i, open);
  return true;
}

static bool read_asserted(const Rewrite *r, Op op, Instr *out) {
  return read_on_tiles(op, out) &&
         pto_traits(out->row->opcode, r->target->chip) & PTO_FAULTY_ASSERT;
}

static Value as_integers(Builder *b, Value tile, Type integer) {
  TileBuf type = type_of(tile);
  if (SAME(type.elem, integer)) return tile;
  type.elem = integer;
  Value view = BUILD_VALUE(b, "pto.bitcast", tile_buf_get(type), .operands = VALUES(tile));
  return named_after(b, view, tile, "bits");
}

// The assertion on a rectangle in vec adds DYNAMIC, which is -1, to an unsigned index, and so fails
// at 0. An integer addition of 0 copies the same bits. A corner that is not constant keeps its
// instruction, which alone checks it.
static bool copy_rectangle_by_adding(Rewrite *r, Op op) {
  Instr in;
  if (!read_asserted(r, op, &in)) return false;
  bool extracts = in.row->opcode == PTO_OP_TEXTRACT;
  Value small = instr_value(&in, extracts ? "dst" : "src"), row = instr_value(&in, "indexRow");
  Value large = instr_value(&in, extracts ? "src" : "dst"), col = instr_value(&in, "indexCol");
  TileBuf type = type_of(small);
  int bytes = elem_bytes(type.elem);
  bool iterations = (type.valid_rows == DYNAMIC && value_is(row, 0)) ||
                    (type.valid_cols == DYNAMIC && value_is(col, 0));
  if (!iterations || type.space != PTO_VEC || type_of(large).space != PTO_VEC || bytes == 1 ||
      constant_or_dynamic(row) == DYNAMIC || constant_or_dynamic(col) == DYNAMIC ||
      !has_known_extents(small))
    return false;
  Builder *b = r->builder;
  Type integer = dtype_type(b->context, bytes == 2 ? PTO_I16 : PTO_I32);
  Value part =
      named_after(b, build_part(b, large, row, col, type, build_extents(b, small)), large, "part");
  Value from = as_integers(b, extracts ? part : small, integer);
  Value to = as_integers(b, extracts ? small : part, integer);
  build_instr(b, "tadds", VALUES(from, build_int(b, integer, 0)), VALUES(to), NO_ATTRS);
  erase_op(b, op);
  return true;
}

// No tmp passes both of TPRELU's assertions, so its steps are spelt out: a product, a mask in the
// first rows of tmp, and a selection that works in the last. That takes tiles of one shape.
static bool expand_prelu(Rewrite *r, Op op) {
  enum { CMP_GT = 4 };
  Instr in;
  if (!read_asserted(r, op, &in)) return false;
  Value x = instr_value(&in, "src0"), dst = instr_value(&in, "dst"), tmp = instr_value(&in, "tmp");
  TileBuf from = tile_storage(x), to = tile_storage(dst), bytes = type_of(tmp), line = bytes;
  PtoUsage use = instr_use(&in, r->target);
  PtoScratch needed = pto_use_scratch(&use);
  if (from.rows != to.rows || from.cols != to.cols || bytes.rows < needed.rows ||
      bytes.cols < needed.bytes || elem_bytes(bytes.elem) != 1 || !has_known_extents(dst))
    return false;
  Builder *b = r->builder;
  Value zero = build_index(b, 0), width = build_index(b, bytes.cols);
  bytes.rows--, line.rows = 1;
  Value mask = build_part(b, tmp, zero, zero, bytes, (Valid){build_extents(b, dst).rows, width});
  Value last =
      build_part(b, tmp, build_index(b, bytes.rows), zero, line, (Valid){build_index(b, 1), width});
  build_instr(b, "tmul", VALUES(x, instr_value(&in, "src1")), VALUES(dst), NO_ATTRS);
  build_barrier(b, PIPE_V);
  build_instr(b, "tcmps", VALUES(x, build_float(b, from.elem, 0)),
              VALUES(named_after(b, mask, x, "positive")),
              ATTRS({"cmpMode", enum_get(b->context, ENUM_CMP, CMP_GT)}));
  build_barrier(b, PIPE_V);
  build_instr(b, "tsel", VALUES(mask, x, dst, named_after(b, last, tmp, "last")), VALUES(dst),
              NO_ATTRS);
  erase_op(b, op);
  return true;
}

// PyPTO describes MX scales in boxes as a matrix. The headers take a view of the boxes themselves.
static bool view_boxes_of_scales(Rewrite *r, Op op) {
  enum { LINES = 16, PAIR = 2 }; // of a box
  GlobalView part, whole;
  Op window = value_def(isa_operand(op, "src"));
  if (!is_pto_partition_view(window) || !isa_global_view(window, &part) || part.rank != 2 ||
      !is_pto_make_tensor_view(value_def(part.base)) ||
      !isa_global_view(value_def(part.base), &whole))
    return false;
  int layout = enum_read(op_attr(value_def(part.base), "layout"), ENUM_LAYOUT);
  if (layout != VIEW_MX_A_ZZ && layout != VIEW_MX_B_NN) return false;
  Builder *b = r->builder;
  int own = layout == VIEW_MX_B_NN, depth = !own; // the axes of m or n, and of k
  Value one = index_const(b, 1), lines = index_const(b, LINES), pair = index_const(b, PAIR);
  Value pitch = index_mul(b, whole.sizes[depth], lines);
  Value start = index_add(b, index_mul(b, part.offsets[own], whole.sizes[depth]),
                          index_mul(b, part.offsets[depth], lines));
  Values sizes = VALUES(one, index_ceil_div(b, part.sizes[own], lines),
                        index_ceil_div(b, part.sizes[depth], pair), lines, pair);
  Value boxes = build_make_tensor_view(b, build_addptr(b, whole.base, start), sizes,
                                       VALUES(pitch, pitch, index_mul(b, lines, pair), pair, one),
                                       (ViewLayout)layout);
  Value zero = index_const(b, 0);
  set_operand(b, op, 0,
              build_partition_view(b, boxes, VALUES(zero, zero, zero, zero, zero), sizes));
  return true;
}

// One that no FIFO uses has only kept the planner from its bytes.
static bool drop_reservation(Rewrite *r, Op op) {
  if (value_is_used(op_result(op, 0)) || !op_has_attr(op, "base")) return false;
  erase_op(r->builder, op);
  return true;
}

bool fit_instructions(Pass *pass) {
  static const Pattern patterns[] = {{"pto.textract", copy_rectangle_by_adding},
                                     {"pto.tinsert", copy_rectangle_by_adding},
                                     {"pto.tprelu", expand_prelu},
                                     {"pto.tload", view_boxes_of_scales},
                                     {"pto.reserve_buffer", drop_reservation},
                                     {"pto.*", open_operand}};
  return target_is_host(pass->target) || walk_patterns(pass, patterns, COUNT(patterns), NULL);
}
