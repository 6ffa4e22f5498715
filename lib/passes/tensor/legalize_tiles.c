// Rewrites the tile ops that no instruction of the target does, by the casts and the formulas that
// tensors have. Tensor ops were legalised before they were tiled, so their tiles need none of this.
#include "index/index.h"
#include "passes/passes.h"
#include "passes/tensor/casts.h"
#include "pto/attrs.h"
#include "tile/instruction.h"
#include <string.h>

// ---- Parts of a tile op ----

static Value spread(Parts p, Value value, Value like, Type elem) {
  if (is_tile(value)) return value;
  TileType type = tile_of(like);
  type.elem = elem;
  Valid valid = build_valid(p.b, like);
  return build_tile_full(p.b, tile_type(type), value, valid.at[ROWS], valid.at[COLS]);
}

Value tile_part(Parts p, const char *mnemonic, Values operands, PtoDType elem, Attrs attrs) {
  Builder *b = p.b;
  Value v[4] = {0};
  memcpy(v, operands.at, operands.len * sizeof *v);
  Value like = v[!is_tile(v[0])];
  TileType type = tile_of(like);
  const MathRow *math = math_row_named(mnemonic);
  if (math && math->traits & COMMUTES && !is_tile(v[0])) SWAP(v[0], v[1]);
  v[0] = spread(p, v[0], like, type.elem);
  if (!math) type.elem = dtype_type(b->context, elem);
  if (operands.len == 4) {
    if (is_tile(v[TILE_CHOOSE_NO])) type.elem = element_of(v[TILE_CHOOSE_NO]);
    v[TILE_CHOOSE_YES] = spread(p, v[TILE_CHOOSE_YES], like, type.elem);
  }
  if (strcmp(mnemonic, "bitcast") != 0)
    return BUILD_VALUE(b, arena_printf(b->arena, "pto_tile.%s", mnemonic), tile_type(type),
                       .operands = {v, operands.len}, .attrs = attrs);
  Valid valid = build_valid(b, like);
  return build_tile_reshape(b, tile_type(type), like, valid.at[ROWS], valid.at[COLS]);
}

// ---- Casts and functions ----

static bool route_tile_cast(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  Value x = tile_cast_source(op);
  PtoDType from = dtype_id(x), to = dtype_id(op_result(op, 0));
  bool is_host = target_is_host(r->target),
       widens_words = from == PTO_U32 && element_bytes(element_of(op_result(op, 0))) == 8;
  if (to == PTO_BOOL && from != to) {
    x = part_choose(p, part_cast(p, x, PTO_F32), IS_NE, part_real(p, 0), part_real(p, 1),
                    part_real(p, 0));
    return parts_finish(p, part_bitcast(p, part_cast(p, x, PTO_U8), to));
  }
  if (is_host ? widens_words || (1U << from | 1U << to) & ~ELEMENTS_CAST
              : pto_conversions(from, r->target->chip) >> to & 1)
    return false;
  if (!widens_words) return route_cast(r, op);
  return op_error(op, "from ui32 to 64 bits is not supported on %s", r->target->name) ||
         rewrite_fail(r);
}

static bool expand_function(Rewrite *r, Op op) {
  if (!math_row(op) || math_row(op)->isa) return false;
  Parts p = parts_of(r, op);
  Value x = op_operand(op, 0), y = {0};
  if (dtype_id(x) == PTO_F32 && target_is_host(r->target) && is_library_call(op) &&
      !tile_task_fixed(op_enclosing(op, TILE_TASK)))
    return false;
  PtoDType wide = has_floats(x) ? PTO_F32 : PTO_I32;
  x = part_cast(p, x, wide);
  if (math_is(op, MATH_BINARY))
    y = spread(p, part_cast(p, tile_binary_rhs(op), wide), x, element_of(x));
  return parts_finish(p, part_formula(p, op_mnemonic(op), x, y));
}

// ---- Element types ----

static bool takes(const Rewrite *r, const Instruction *in, PtoDType elem) {
  return pto_elements_taken(in->row->opcode, r->target->chip) >> elem & 1;
}

static bool does(const Instruction *in, const char *stem) { return strstr(in->row->name, stem); }

static bool is_in_family(const IsaRow *row, const IsaRow *family) {
  while (family->name && family != row) family++;
  return family->name;
}

// Whether it is arithmetic on tiles of one element type.
static bool is_arithmetic(const Instruction *in) {
  bool has_tiles = false;
  FOR_EACH(slot, *in) {
    if (!slot->input.ptr || !is_tile(slot->input)) continue;
    if (!slot->same_elem) return false;
    has_tiles = true;
  }
  return has_tiles && is_tile(in->at[0].input) &&
         (is_in_family(in->row, elementwise_rows) || is_in_family(in->row, reduce_rows));
}

static Value as_word(Parts p, Value scalar) {
  Type word = dtype_type(p.b->context, PTO_I32);
  return mlirTypeIsAIndex(value_type(scalar))
             ? BUILD_VALUE(p.b, ARITH_INDEX_CAST, word, .operands = VALUES(scalar))
             : scalar;
}

// The same op on f32 or i32.
static bool widen(Rewrite *r, Op op, const Instruction *in) {
  Parts p = parts_of(r, op);
  Type elem = element_of(op_operand(op, 0));
  bool ordered = type_is(elem, PTO_U32) && (does(in, "max") || does(in, "min") || does(in, "cmp"));
  bool wraps = does(in, "add") || does(in, "sub") || does(in, "mul") || does(in, "neg") ||
               does(in, "sum") || does(in, "prod");
  if (!element_in(elem, ELEMENTS_NUMBERS) ||
      (element_bytes(elem) == 4 && !(type_is(elem, PTO_U32) && (ordered || wraps))) ||
      !takes(r, in, dtype_of(scalar_type_for(elem))->id))
    return false;
  Values operands = op_operands(p.b->arena, op);
  Value *wide = (Value *)operands.at;
  for (int i = 0; i < instruction_inputs(op).count; i++)
    wide[i] = part_widen(p, ordered ? as_word(p, wide[i]) : wide[i], elem, ordered);
  Op copy = mlirRewriterBaseClone(p.b->rewriter, op);
  mlirOperationSetOperands(copy, (intptr_t)operands.len, wide);
  Value result = op_result(copy, 0);
  if (does(in, "cmp") || does(in, "arg")) return parts_finish(p, result);
  TileType type = tile_of(result);
  type.elem = scalar_type_for(elem);
  mlirValueSetType(result, tile_type(type));
  return parts_finish(p, ordered ? part_flip_sign(p, result) : result);
}

// A chip may divide integers in f32.
static bool make_remainder_exact(Rewrite *r, Op op, const Instruction *in) {
  Parts p = parts_of(r, op);
  Value x = part_cast(p, op_operand(op, 0), PTO_I32);
  Value y = spread(p, part_cast(p, as_word(p, op_operand(op, 1)), PTO_I32), x, element_of(x));
  return parts_finish(p, part_formula(p, does(in, "fmod") ? "exact_fmod" : "remainder", x, y));
}

// The first element that equals the extreme is the first greatest among ones and zeros.
static bool search_among_floats(Rewrite *r, Op op, const Instruction *in) {
  Parts p = parts_of(r, op);
  Value x = op_operand(op, 0);
  int axis = does(in, "row") ? COLS : ROWS;
  TileType line = tile_of(x);
  line.dims[axis] = 1;
  Valid valid = build_valid(p.b, x);
  Value extreme =
      build_tile_reduce(p.b, does(in, "max") ? TILE_AMAX : TILE_AMIN, tile_type(line), x, axis);
  extreme = build_tile_broadcast(p.b, value_type(x), extreme, valid.at[ROWS], valid.at[COLS]);
  Type elem = element_of(x);
  Value marks = part_choose(p, part_widen(p, x, elem, false), IS_EQ,
                            part_widen(p, extreme, elem, false), part_real(p, 1), part_real(p, 0));
  valid = tile_valid(op_result(op, 0));
  return parts_finish(p,
                      BUILD_VALUE(p.b, axis == COLS ? "pto_tile.trowargmax" : "pto_tile.tcolargmax",
                                  value_type(op_result(op, 0)),
                                  .operands = VALUES(marks, valid.at[ROWS], valid.at[COLS])));
}

// A chip may compare integers only for equality: x <= y when x is their minimum.
static bool compare_by_equality(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  Value x = op_operand(op, 0);
  Predicate predicate = (Predicate)MAX(enum_read(op_attr(op, "cmpMode"), ENUM_CMP), 0);
  if (!type_is(element_of(x), PTO_I32) || can_compare(r->target, element_of(x), (int)predicate))
    return false;
  Value extreme = part_math(p, predicate == IS_LE || predicate == IS_GT ? "minimum" : "maximum",
                            VALUES(x, as_word(p, op_operand(op, 1))));
  Valid valid = tile_valid(op_result(op, 0));
  Attr mode =
      enum_get(p.b->context, ENUM_CMP, predicate == IS_LE || predicate == IS_GE ? IS_EQ : IS_NE);
  return parts_finish(p, BUILD_VALUE(p.b, "pto_tile.tcmp", value_type(op_result(op, 0)),
                                     .operands = VALUES(x, extreme, valid.at[ROWS], valid.at[COLS]),
                                     .attrs = ATTRS({"cmpMode", mode})));
}

static bool legalize_arithmetic(Rewrite *r, Op op) {
  Instruction in;
  if (!op_result_count(op) || !instruction_of(op, &in) || !is_arithmetic(&in)) return false;
  Type elem = element_of(op_operand(op, 0));
  bool taken = takes(r, &in, dtype_of(elem)->id), is_integer = element_in(elem, ELEMENTS_INTEGERS);
  if (does(&in, "trem") || does(&in, "fmod")) {
    taken &= !(pto_traits(in.row->opcode, r->target->chip) & PTO_VIA_F32);
    if (!taken && is_integer && !type_is(elem, PTO_U32)) return make_remainder_exact(r, op, &in);
  }
  if (!taken && is_integer && is_tile_abs(op)) return expand_integer_abs(r, op);
  if (!taken && is_integer && does(&in, "arg")) return search_among_floats(r, op, &in);
  return taken ? does(&in, "cmp") && compare_by_equality(r, op) : widen(r, op, &in);
}

// Where one kind of core does all the work, a barrier for either kind is for all.
static bool widen_barrier(Rewrite *r, Op op) {
  enum { MIX = 2 };
  Attr all = enum_get(r->builder->context, ENUM_SYNC_CORES, MIX);
  if (r->target->staged || SAME(op_attr(op, "core_type"), all)) return false;
  op_set_attr(op, "core_type", all);
  return true;
}

bool legalize_tiles(Pass *pass) {
  static const Pattern patterns[] = {
      {TILE_CAST, route_tile_cast},
      {TILE_SYNCALL, widen_barrier},
      {"pto_tile.*", expand_function},
      {"pto_tile.*", legalize_arithmetic},
  };
  return apply_patterns(pass, patterns, COUNT(patterns), NULL);
}
