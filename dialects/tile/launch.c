// The rules of launches, windows, and what is applied in them. An instruction's come from its row.
#include "tile/launch.h"
#include "common/checks.h"
#include "pto/types.h"
#include <string.h>

bool is_tile(Value value) { return type_is_tile(value_type(value)); }

Value build_window(Builder *b, Value buffer, Value offset, Value inside, Values sizes,
                   Values strides) {
  Values lists = values_join(b->arena, sizes, strides);
  return BUILD_VALUE(b, "pto_tile.window",
                     mlirUnrankedMemRefTypeGet(value_shape(buffer).elem, (Attr){0}),
                     .operands = values_join(b->arena, VALUES(buffer, offset, inside), lists));
}

Valid stated_valid(Value tile) {
  Op def = value_def(tile);
  if (!op_is(def, "pto_tile.apply")) return (Valid){0};
  return (Valid){{group_at(op_group(def, 1), ROWS), group_at(op_group(def, 1), COLS)}};
}

static Attrs with_name(Builder *b, const char *what, Attrs attrs) {
  NamedAttr *all = ARENA_NEW(b->arena, NamedAttr, attrs.len + 1);
  for (size_t i = 0; i < attrs.len; i++) all[i] = attrs.at[i];
  all[attrs.len] = (NamedAttr){"what", attr_string(b, what)};
  return (Attrs){all, attrs.len + 1};
}

Value build_apply(Builder *b, const char *what, TileType type, Values inputs, Valid valid,
                  Attrs attrs) {
  return BUILD_VALUE(b, "pto_tile.apply", tile_type(type),
                     .groups = GROUPS(inputs, values_at(valid.at, 2)),
                     .attrs = with_name(b, what, attrs));
}

Op build_perform(Builder *b, const char *what, Values inputs, Attrs attrs) {
  return BUILD(b, "pto_tile.perform", .operands = inputs, .attrs = with_name(b, what, attrs));
}

Value updated_tile(Op op) {
  if (applies(op, "matmul"))
    return applied_inputs(op).count > PRODUCT_SUM ? applied_input(op, PRODUCT_SUM) : (Value){0};
  bool updates = applies(op, "insert") || applies(op, "set") || applies(op, "fetch");
  return updates ? applied_input(op, 0) : (Value){0};
}

static Phrase tile_text(TileType tile) {
  return shape_text((Shape){2, {tile.dims[ROWS], tile.dims[COLS]}, tile.elem});
}

static bool fail(Op op, const char *rule, TileType a, TileType b) {
  return loc_error(op_loc(op), "%s wants %s, not %s of %s and %s of %s", applied_name(op), rule,
                   tile_text(a).s, type_text(a.elem).s, tile_text(b).s, type_text(b.elem).s);
}

static bool verify_instruction(Op op, const Applied *applied) {
  if (!op_result_count(op)) return true;
  if (!is_tile(op_result(op, 0))) return op_error(op, "gives a tile");
  TileType result = tile_of(op_result(op, 0)), leader = {0};
  FOR_EACH(slot, *applied) {
    if (!slot->input.ptr || !is_tile(slot->input)) continue;
    TileType tile = tile_of(slot->input);
    if ((slot->same_rows && tile.dims[ROWS] != result.dims[ROWS]) ||
        (slot->same_cols && tile.dims[COLS] != result.dims[COLS]))
      return fail(op, "shapes that agree", result, tile);
    if (!slot->same_elem) continue;
    if (!leader.elem.ptr) leader = tile;
    if (!SAME(leader.elem, tile.elem)) return fail(op, "one type of element", leader, tile);
  }
  return true;
}

// ---- The steps that are not single instructions ----

static TileType input(Op op, int i) { return tile_of(applied_input(op, i)); }
static TileType output(Op op) { return tile_of(op_result(op, 0)); }

static bool same_shape(TileType a, TileType b) {
  return a.dims[ROWS] == b.dims[ROWS] && a.dims[COLS] == b.dims[COLS];
}

static bool keeps_shape(Op op) {
  return same_shape(input(op, 0), output(op)) || fail(op, "one shape", input(op, 0), output(op));
}

static bool keeps_type(Op op) {
  return keeps_shape(op) && (SAME(input(op, 0).elem, output(op).elem) ||
                             fail(op, "one type of element", input(op, 0), output(op)));
}

static bool check_part(Op op, TileType part, TileType whole) {
  return (SAME(part.elem, whole.elem) && part.dims[ROWS] <= whole.dims[ROWS] &&
          part.dims[COLS] <= whole.dims[COLS]) ||
         fail(op, "a part that fits the whole", part, whole);
}

static bool verify_extract(Op op) { return check_part(op, output(op), input(op, 0)); }
static bool verify_fillpad(Op op) { return check_part(op, input(op, 0), output(op)); }
static bool verify_insert(Op op) {
  return keeps_type(op) && check_part(op, input(op, 1), output(op));
}
static bool verify_cast(Op op) { return keeps_shape(op); }

static int64_t bytes_of(TileType tile) {
  return tile.dims[ROWS] * tile.dims[COLS] * element_bytes(tile.elem);
}

static bool verify_reshape(Op op) {
  return bytes_of(input(op, 0)) == bytes_of(output(op)) ||
         fail(op, "equal sizes", input(op, 0), output(op));
}

static bool verify_transpose(Op op) {
  TileType turned = input(op, 0);
  SWAP(turned.dims[ROWS], turned.dims[COLS]);
  return same_shape(turned, output(op)) || fail(op, "mirrored shapes", input(op, 0), output(op));
}

static bool verify_matmul(Op op) {
  TileType lhs = input(op, PRODUCT_LHS), rhs = input(op, PRODUCT_RHS);
  TileType wanted = {{lhs.dims[ROWS], rhs.dims[COLS]}, scalar_type_for(lhs.elem), NO_SPACE};
  TileType sum = updated_tile(op).ptr ? input(op, PRODUCT_SUM) : output(op);
  if (lhs.dims[COLS] != rhs.dims[ROWS]) return fail(op, "[m, k] and [k, n]", lhs, rhs);
  if (!SAME(lhs.elem, rhs.elem) && !element_in(lhs.elem, ELEMENTS_FP8))
    return fail(op, "one type of element", lhs, rhs);
  return (same_shape(wanted, sum) && same_shape(sum, output(op)) && SAME(wanted.elem, sum.elem)) ||
         fail(op, "a sum like its product", sum, wanted);
}

// Inputs and results: a tile, a window, an index, a scalar, a condition, or nothing.
// clang-format off
static const struct {
  const char *name, *inputs;
  char result;
  bool (*verify)(Op op);
} steps[] = {
    {"empty", "", 't', NULL},                   // no contents; `space` may say where
    {"valid", "t", 't', keeps_type},            // other valid extents
    {"move", "t", 't', keeps_type},             // to `space`
    {"load", "w", 't', NULL},                   // leading axes become rows; `space` is a wish
    {"fetch", "twii", 't', keeps_type},         // loads into part of a tile, from a row and a column
    {"store", "tw", '-', NULL},                 // adds if `atomic`; an accumulator may narrow
    {"extract", "tii", 't', verify_extract},    // `space` may say where to
    {"insert", "ttii", 't', verify_insert},
    {"reshape", "t", 't', verify_reshape},      // the same bytes, perhaps as other elements
    {"transpose", "t", 't', verify_transpose},
    {"cast", "t", 't', verify_cast},            // rounds as `mode` says
    {"fillpad", "t", 't', verify_fillpad},      // `pad`: 1 zero, 2 the greatest, 3 the least
    {"matmul", "tt", 't', verify_matmul},
    {"matmul", "tttc", 't', verify_matmul},     // adds to a sum, unless this is the first
    {"read", "w", 's', NULL},                   // on the host too
    {"write", "ws", '-', NULL},                 // likewise
    {"get", "tii", 's', NULL},
    {"set", "tiis", 't', keeps_type},
    {"signal", "", '-', NULL},                  // raises `flag` on the other kind of core, after `pipe`
    {"await", "", '-', NULL},
};
// clang-format on

static bool is_kind(Value value, char kind) {
  bool index = mlirTypeIsAIndex(value_type(value));
  return kind == 't'   ? is_tile(value)
         : kind == 'w' ? op_is(value_def(value), "pto_tile.window")
         : kind == 'c' ? type_is(value_type(value), PTO_BOOL)
                       : index || (kind == 's' && type_is(value_type(value), PTO_F32));
}

static bool fits_step(Op op, size_t step) {
  Group inputs = applied_inputs(op);
  if (!applies(op, steps[step].name) || (size_t)inputs.count != strlen(steps[step].inputs))
    return false;
  for (int i = 0; i < inputs.count; i++)
    if (!is_kind(group_at(inputs, i), steps[step].inputs[i])) return false;
  return op_result_count(op)
             ? steps[step].result != '-' && is_kind(op_result(op, 0), steps[step].result)
             : steps[step].result == '-';
}

// What lowering reads without looking twice. A flag counts by being there.
static bool check_attributes(Op op) {
  static const char *const flags[] = {"atomic", "both_lanes", "by_rows", "if_present"};
  static const struct {
    const char *name;
    int least, most;
  } integers[] = {{"pad", PAD_ZERO, PAD_MIN},
                  {"flag", 0, 15},
                  {"cores", 0, 7},
                  {"stage_rows", 1, INT32_MAX},
                  {"stage_cols", 1, INT32_MAX}};
  for (size_t i = 0; i < COUNT(flags); i++)
    if (op_has_attr(op, flags[i]) && !mlirAttributeIsAUnit(op_attr(op, flags[i])))
      return op_error(op, "expects '%s' to have no value; leave it out to turn it off", flags[i]);
  for (size_t i = 0; i < COUNT(integers); i++) {
    Attr given = op_attr(op, integers[i].name);
    if (!given.ptr) continue;
    int64_t value = mlirAttributeIsAInteger(given) ? op_int_attr(op, integers[i].name, 0) : -1;
    if (value < integers[i].least || value > integers[i].most)
      return op_error(op, "expects '%s' to be an integer from %d to %d", integers[i].name,
                      integers[i].least, integers[i].most);
  }
  return true;
}

bool applied_verify(Op op) {
  if (!check_attributes(op)) return false;
  if (op_result_count(op) &&
      !check_count(op, "valid extents", 2 * is_tile(op_result(op, 0)), op_group(op, 1).count))
    return false;
  const char *space = op_string_attr(op, "space");
  if (space && space_named(string_ref(space)) < 0)
    return op_error(op, "names no memory space with '%s'", space);
  for (size_t step = 0; step < COUNT(steps); step++)
    if (fits_step(op, step)) return !steps[step].verify || steps[step].verify(op);
  Applied applied;
  return applied_instruction(op, &applied)
             ? verify_instruction(op, &applied)
             : op_error(op, "has no '%s' that takes and gives such values", applied_name(op));
}

static bool check_indices(Op op, int count) {
  Block body = op_body(op, 0);
  for (int i = 0; i < block_arg_count(body); i++)
    if (!mlirTypeIsAIndex(value_type(block_arg(body, i))))
      return op_error(op, "gives its body only indices");
  return check_count(op, "arguments of its body", count, block_arg_count(body));
}

bool launch_verify(Op op) {
  return (!op_enclosing(op, "pto_tile.launch").ptr || op_error(op, "is inside another")) &&
         check_indices(op, ARG_LANE + 1);
}

bool core_verify(Op op) { return check_indices(op, ARG_LANE); }

bool window_verify(Op op) {
  Type buffer = value_type(op_operand(op, WINDOW_BUFFER));
  int rank = window_sizes(op).count;
  return check_dense(op, buffer) &&
         check_same_element(op, shape_of(buffer).elem,
                            mlirShapedTypeGetElementType(value_type(op_result(op, 0)))) &&
         ((rank >= 2 && rank <= PTO_MAX_RANK) ||
          op_error(op, "wants from 2 to %d axes, not %d", PTO_MAX_RANK, rank));
}
