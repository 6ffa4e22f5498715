// The verifiers of pto_tile's ops on tiles. Which spaces an instruction takes is the ISA's to
// check.
#include "common/checks.h"
#include "common/patches.h"
#include "common/rows.h"
#include "ptoc/routines.h"
#include "tile/instruction.h"
#include <inttypes.h>

static Value source_of(Op op) { return op_operand(op, 0); }
static TileType result_of(Op op) { return tile_of(op_result(op, 0)); }

static Phrase tile_text(Value tile) {
  TileType type = tile_of(tile);
  return shape_text((Shape){2, {type.dims[ROWS], type.dims[COLS]}, type.elem});
}

bool tile_mismatch(Op op, const char *rule, Value a, Value b) {
  return op_error(op, "expects %s, not %s of %s and %s of %s", rule, tile_text(a).s,
                  type_text(tile_of(a).elem).s, tile_text(b).s, type_text(tile_of(b).elem).s);
}

// A front end verifies each op as it makes it, in a block that has no parent yet.
static bool is_on_host(Op op) {
  do op = op_parent(op);
  while (op_in_dialect(op, "scf"));
  return is_func_func(op) || op_in_dialect(op, "builtin") || op_in_dialect(op, "pto_block");
}

static bool check_windows(Op op) {
  for (int i = 0; i < op_operand_count(op); i++)
    if (is_window(op_operand(op, i)) && !is_tile_window(value_def(op_operand(op, i))))
      return op_error(op, "expects a window that comes straight from " TILE_WINDOW);
  return true;
}

bool tile_in_task_verify(Op op) {
  if (is_on_host(op)) return op_error(op, "must be in a task");
  for (int i = 0; i < op_operand_count(op); i++) {
    Op owner = value_owner(op_operand(op, i));
    if (is_tile(op_operand(op, i)) && owner.ptr && !op_in_dialect(owner, "pto_tile") &&
        !is_scf_for(owner) && !is_scf_if(owner) && !is_arith_select(owner))
      return op_error(op, "takes a tile from %s, which is not supported", op_name(owner));
  }
  return check_windows(op);
}

bool tile_again_verify(Op op) {
  Op loop = op_parent(op);
  if (loop.ptr && (!is_scf_for(loop) || !SAME(loop_test(loop), op)))
    return op_error(op, "must be directly in a scf.for, and the only one there");
  int64_t start, stop;
  if (loop.ptr && !(value_constant(scf_for_lowerBound(loop), &start) &&
                    value_constant(scf_for_upperBound(loop), &stop) && stop - 1 > start))
    return op_error(op, "expects a loop with constant bounds, which are at least 2 apart");
  return tile_in_task_verify(op);
}

bool tile_stated_verify(Op op) {
  Valid valid = tile_valid(op_result(op, 0));
  for (int d = ROWS; d <= COLS; d++) {
    int64_t extent, size = result_of(op).dims[d];
    if (value_constant(valid.at[d], &extent) && (extent < 0 || extent > size))
      return op_error(op, "has a valid extent of %" PRId64 " on an axis of size %" PRId64, extent,
                      size);
  }
  return tile_in_task_verify(op);
}

static bool check_result(Op op, TileType wanted) {
  wanted.space = result_of(op).space;
  Type actual = value_type(op_result(op, 0));
  return tile_in_task_verify(op) &&
         (SAME(actual, tile_type(wanted)) ||
          op_error(op, "gives %s, not %s", type_text(tile_type(wanted)).s, type_text(actual).s));
}

static bool check_like_source(Op op, Type elem) {
  TileType tile = tile_of(source_of(op));
  tile.elem = elem;
  return check_result(op, tile);
}

// ---- Global memory ----

static Type window_element(Value window) {
  return mlirShapedTypeGetElementType(value_type(window));
}

bool tile_window_verify(Op op) {
  Type buffer = value_type(tile_window_buffer(op));
  int rank = tile_window_sizes(op).count;
  return check_count(op, "sizes and strides", 2 * rank, op_operand_count(op) - TILE_WINDOW_SIZES) &&
         check_dense(op, buffer) &&
         check_same_element(op, shape_of(buffer).elem, window_element(op_result(op, 0))) &&
         ((rank >= 2 && rank <= PTO_MAX_RANK) ||
          op_error(op, "expects from 2 to %d axes, not %d", PTO_MAX_RANK, rank));
}

bool tile_routine_verify(Op op) {
  static const struct {
    const char *name;
    int tensors, options;
  } routines[] = {
#define ROUTINE(name, tensors, options) {#name, tensors, options},
      PTO_ROUTINES(ROUTINE)};
  const Target *target = target_of(op);
  if (!target || !tile_in_task_verify(op)) return false;
  if (!target_is_host(target)) return op_error(op, "needs the cpu target, not %s", target->name);
  for (int i = 0; i <= tile_routine_sources(op).count; i++)
    if (!check_shaped(op, value_type(op_operand(op, i)))) return false;
  for (size_t i = 0; i < COUNT(routines); i++)
    if (strcmp(routines[i].name, tile_routine_routine(op)) == 0)
      return check_count(op, "sources", routines[i].tensors - 1, tile_routine_sources(op).count) &&
             check_count(op, "options", routines[i].options, tile_routine_options(op).count);
  return op_error(op, "names '%s', which is no routine", tile_routine_routine(op));
}

static bool check_access(Op op) {
  Access access;
  if (!check_windows(op) || !tile_access(op, &access) ||
      !check_shaped(op, value_type(access.buffer)))
    return false;
  Shape buffer = value_shape(access.buffer);
  TileType tile = tile_of(access.tile);
  if (!check_count(op, "offsets", access.window.ptr ? 0 : buffer.rank, access.offsets.count) ||
      !check_count(op, "axes", 2, op_ints_attr(op, "axes", NULL, 0)))
    return false;
  int64_t row = access.axes[ROWS], col = access.axes[COLS];
  int64_t last = access.window.ptr ? COLS : buffer.rank - 1;
  bool single = tile.dims[ROWS] == 1 && !access.window.ptr;
  bool by_rows = col == last && row < last && row >= (single ? NO_AXIS : 0);
  bool by_cols = row == last && col < last && col >= 0 && !access.writes &&
                 (!access.window.ptr || tile_window_sizes(access.window).count == 2);
  if (!by_rows && !by_cols)
    return op_error(op, "cannot lay its tile along axes %" PRId64 " and %" PRId64 " of %s", row,
                    col, access.window.ptr ? "a window" : shape_text(buffer).s);
  if (is_tile_store(op) && op_has_attr(op, "scale"))
    return check_store_scale(op, tile.elem) &&
           check_elements(op, buffer.elem, 1 << PTO_F16 | 1 << PTO_I8);
  bool converts = type_is(tile.elem, PTO_F32) && type_is_float(buffer.elem);
  return converts || check_same_element(op, tile.elem, buffer.elem);
}

bool tile_load_verify(Op op) { return check_access(op) && tile_stated_verify(op); }
bool tile_store_verify(Op op) {
  Value source = source_of(op);
  const char *step = op_has_attr(op, "relu") ? "relu" : op_has_attr(op, "scale") ? "scale" : NULL;
  if (step && tile_of(source).space != PTO_ACC && !is_tile_matmul(value_def(source)) &&
      !is_scf_for(value_def(source)))
    return op_error(op, "can apply %s only to the sums of a matmul", step);
  return check_access(op) && tile_in_task_verify(op);
}

bool tile_load_into_verify(Op op) {
  return tile_in_task_verify(op) &&
         check_same_element(op, result_of(op).elem, window_element(tile_load_into_window(op)));
}

static bool check_element_type(Op op, Type elem) {
  bool real = type_is_float(value_type(op_result(op, 0)));
  return real == type_is_float(elem) ||
         op_error(op, "gives %s for %s elements", real ? "an f32" : "an index", type_text(elem).s);
}

bool tile_element_verify(Op op) {
  return check_windows(op) &&
         (!op_result_count(op) || check_element_type(op, window_element(tile_read_window(op))));
}

bool tile_get_verify(Op op) {
  return tile_in_task_verify(op) && check_element_type(op, tile_of(source_of(op)).elem);
}

// ---- Arithmetic ----

// An index stands for an integer of 64 bits.
static bool check_tile_scalar(Op op, Value scalar, Type elem) {
  return (mlirTypeIsAIndex(value_type(scalar)) && element_bytes(elem) == 8) ||
         check_scalar(op, scalar, elem);
}

// It takes what its row says, and whatever else a chip's instruction does.
bool tile_unary_verify(Op op) {
  Type elem = tile_of(source_of(op)).elem;
  Instruction instruction;
  if (!tile_in_task_verify(op)) return false;
  if (element_in(elem, math_row(op)->elements)) return true;
  PtoDType held = type_is(elem, PTO_BOOL) ? PTO_U8 : dtype_of(elem)->id;
  for (PtoChip chip = 0; chip < (PtoChip)PTO_DEVICE_COUNT; chip++)
    if (instruction_of(op, &instruction) && instruction.row->opcode != PTO_OP_TCVT &&
        pto_elements_taken(instruction.row->opcode, chip) >> held & 1)
      return true;
  return check_elements(op, elem, math_row(op)->elements);
}

// `part` is `whole`, or one row or one column of it.
static bool check_repeats(Op op, Value part, Value whole) {
  TileType a = tile_of(part), b = tile_of(whole);
  bool rows = a.dims[ROWS] == b.dims[ROWS], cols = a.dims[COLS] == b.dims[COLS];
  if ((rows && (cols || a.dims[COLS] == 1)) || (cols && a.dims[ROWS] == 1))
    return check_same_element(op, b.elem, a.elem);
  return op_error(op, "cannot repeat %s over %s", tile_text(part).s, tile_text(whole).s);
}

// `other` is a tile like it, or a scalar.
static bool check_partner(Op op, Value tile, Value other) {
  if (!is_tile(other)) return check_tile_scalar(op, other, tile_of(tile).elem);
  return SAME(value_type(tile), value_type(other)) ||
         tile_mismatch(op, "two tiles of one type", tile, other);
}

bool tile_binary_verify(Op op) {
  Value lhs = tile_binary_lhs(op), rhs = tile_binary_rhs(op);
  bool repeats = math_row(op)->traits & REPEATS && is_tile(rhs);
  return (repeats ? check_repeats(op, rhs, lhs) : check_partner(op, lhs, rhs)) &&
         tile_unary_verify(op);
}

bool tile_reduce_verify(Op op) {
  TileType tile = tile_of(source_of(op));
  int64_t axis = tile_reduce_axis(op);
  if (axis != ROWS && axis != COLS) return op_error(op, "expects axis 0 or 1, not %" PRId64, axis);
  tile.dims[axis] = 1;
  return check_result(op, tile);
}

bool tile_cast_verify(Op op) { return check_like_source(op, result_of(op).elem); }

bool tile_choose_verify(Op op) {
  Value yes = tile_choose_yes(op);
  return check_partner(op, tile_choose_lhs(op), tile_choose_rhs(op)) &&
         check_partner(op, yes, tile_choose_no(op)) && check_like_source(op, tile_of(yes).elem) &&
         check_result(op, tile_of(yes));
}

bool tile_lookup_verify(Op op) {
  TileType positions = tile_of(tile_lookup_positions(op)), table = tile_of(tile_lookup_table(op));
  if (positions.dims[ROWS] != 1 || table.dims[ROWS] != 1)
    return op_error(op, "expects two single rows");
  return check_elements(op, positions.elem, 1 << PTO_I32) &&
         check_elements(op, table.elem, ELEMENTS_LOOKED_UP) && check_like_source(op, table.elem);
}

bool tile_sort_verify(Op op) {
  TileType keys = tile_of(tile_sort_keys(op)), positions = tile_of(tile_sort_positions(op));
  int64_t width = SORT_NARROWEST;
  while (width < SORT_WIDEST && width < keys.dims[COLS]) width = wider_sort(width);
  if (keys.dims[ROWS] != 1 || positions.dims[ROWS] != 1 || keys.dims[COLS] != width ||
      positions.dims[COLS] != width)
    return op_error(op, "expects two rows of one width: 32, or a power of two from 128 to 4096");
  return check_elements(op, keys.elem, 1 << PTO_F32) &&
         check_elements(op, positions.elem, 1 << PTO_I32) && tile_in_task_verify(op);
}

bool tile_matmul_verify(Op op) {
  Value left = tile_matmul_lhs(op), right = tile_matmul_rhs(op);
  TileType lhs = tile_of(left), rhs = tile_of(right);
  const Target *target = target_of(op);
  if (lhs.dims[COLS] != rhs.dims[ROWS]) return tile_mismatch(op, "[m, k] and [k, n]", left, right);
  if (!SAME(lhs.elem, rhs.elem) &&
      !(element_in(lhs.elem, ELEMENTS_FP8) && element_in(rhs.elem, ELEMENTS_FP8)) &&
      !(target && target_is_host(target) && type_is_float(lhs.elem) && type_is_float(rhs.elem)))
    return tile_mismatch(op, "one type of element", left, right);
  Group scales = scales_among(tile_matmul_extras(op));
  for (int side = 0; side < scales.count; side++) {
    TileType own = tile_of(group_at(scales, side));
    if (scales.count != 2 || !element_in(lhs.elem, ELEMENTS_FP8) || lhs.dims[COLS] % MX_DEPTH ||
        !type_is(own.elem, PTO_F8E8M0) || own.dims[!side] * MX_BLOCK != lhs.dims[COLS] ||
        own.dims[side] != (side ? rhs : lhs).dims[side])
      return tile_mismatch(op, "8-bit floats, and a scale for each 32 of k", side ? right : left,
                           group_at(scales, side));
  }
  Value bias = bias_among(tile_matmul_extras(op));
  if (bias.ptr && (tile_of(bias).dims[ROWS] != 1 || tile_of(bias).dims[COLS] != rhs.dims[COLS] ||
                   !SAME(tile_of(bias).elem, scalar_type_for(lhs.elem))))
    return tile_mismatch(op, "a bias of [1, n], in the type of the sums", right, bias);
  return check_elements(op, lhs.elem, ELEMENTS_FACTORS | ELEMENTS_FP8) &&
         check_result(op,
                      (TileType){{lhs.dims[ROWS], rhs.dims[COLS]}, scalar_type_for(lhs.elem), 0});
}

// ---- New tiles, shapes and extents ----

bool tile_full_verify(Op op) {
  return check_tile_scalar(op, tile_full_value(op), result_of(op).elem) && tile_stated_verify(op);
}

bool tile_iota_verify(Op op) {
  TileType row = {{1, result_of(op).dims[COLS]}, dtype_type(op_context(op), PTO_I32), NO_SPACE};
  return check_result(op, row) && tile_stated_verify(op);
}

bool tile_same_tile_verify(Op op) {
  return check_result(op, tile_of(source_of(op))) && tile_stated_verify(op);
}

static int64_t bytes_of(TileType tile) {
  return tile.dims[ROWS] * tile.dims[COLS] * element_bytes(tile.elem);
}

bool tile_reshape_verify(Op op) {
  return bytes_of(tile_of(source_of(op))) == bytes_of(result_of(op))
             ? tile_stated_verify(op)
             : tile_mismatch(op, "equal sizes", source_of(op), op_result(op, 0));
}

bool tile_broadcast_verify(Op op) {
  return check_repeats(op, source_of(op), op_result(op, 0)) && tile_stated_verify(op);
}

bool tile_bitcast_verify(Op op) {
  TileType from = tile_of(source_of(op)), to = from;
  to.elem = result_of(op).elem;
  to.dims[COLS] = from.dims[COLS] * element_bytes(from.elem) / element_bytes(to.elem);
  if (to.dims[COLS] != from.dims[COLS] && (to.dims[COLS] % 32 || from.dims[COLS] % 32))
    return op_error(op, "expects multiples of 32 columns, not %" PRId64 " and %" PRId64,
                    from.dims[COLS], to.dims[COLS]);
  return check_result(op, to) && tile_stated_verify(op);
}

bool tile_transpose_verify(Op op) {
  TileType tile = tile_of(source_of(op));
  SWAP(tile.dims[ROWS], tile.dims[COLS]);
  return check_result(op, tile);
}

static bool check_part(Op op, Value part, Value whole) {
  TileType a = tile_of(part), b = tile_of(whole);
  return SAME(a.elem, b.elem) && a.dims[ROWS] <= b.dims[ROWS] && a.dims[COLS] <= b.dims[COLS]
             ? tile_stated_verify(op)
             : tile_mismatch(op, "a part that fits the whole", part, whole);
}

bool tile_extract_verify(Op op) { return check_part(op, op_result(op, 0), source_of(op)); }
bool tile_patches_verify(Op op) {
  TileType image = tile_of(source_of(op));
  return check_elements(op, image.elem, 1 << PTO_F16 | 1 << PTO_BF16) &&
         check_same_element(op, image.elem, result_of(op).elem) &&
         check_patches(op, image.dims[COLS]) && tile_stated_verify(op);
}
bool tile_insert_verify(Op op) { return check_part(op, tile_insert_part(op), source_of(op)); }
bool tile_fillpad_verify(Op op) { return check_part(op, source_of(op), op_result(op, 0)); }
