// What can be read off a tile's value, and off the ops that use memory.
#include "common/rows.h"
#include "tile/instruction.h"

Value updated_tile(Op op) {
  bool updates =
      is_tile_matmul(op) || is_tile_insert(op) || is_tile_set(op) || is_tile_load_into(op);
  return updates ? op_operand(op, 0) : (Value){0};
}

static bool follows_first_operand(Op op) {
  return math_is(op, MATH_UNARY) || math_is(op, MATH_BINARY) || is_tile_cast(op) ||
         is_tile_matmul(op) || is_tile_choose(op) || is_tile_sort(op) || is_tile_lookup(op) ||
         is_tile_place(op) || is_tile_set(op) || is_tile_load_into(op);
}

Valid tile_valid(Value tile) {
  if (!is_tile(tile)) return (Valid){0};
  Op op = value_owner(tile);
  while (is_scf_for(op) || follows_first_operand(op)) {
    tile = is_scf_for(op) ? for_initial(op, carried_index(tile)) : op_operand(op, 0);
    op = value_owner(tile);
  }
  if (!op_in_dialect(op, "pto_tile") || op_region_count(op)) return (Valid){0};
  if (is_tile_transpose(op)) return valid_transposed(tile_valid(tile_transpose_source(op)));
  if (math_is(op, MATH_REDUCE)) {
    Valid valid = tile_valid(tile_reduce_source(op));
    valid.at[tile_reduce_axis(op) == COLS] = (Value){0};
    return valid;
  }
  // An instruction has them last, and any other op after its first operand, if it has one.
  int count = op_operand_count(op), first = count == 2 || is_instruction(op) ? count - 2 : 1;
  return count < 2 ? (Valid){0} : (Valid){{op_operand(op, first), op_operand(op, first + 1)}};
}

Valid build_valid(Builder *b, Value tile) {
  Valid valid = tile_valid(tile);
  for (int axis = ROWS; axis <= COLS; axis++)
    if (!valid.at[axis].ptr) valid.at[axis] = build_int(b, index_type(b), tile_of(tile).dims[axis]);
  return valid;
}

static bool has_extents(Value tile, Valid wanted) {
  Valid valid = tile_valid(tile);
  for (int axis = ROWS; axis <= COLS; axis++) {
    int64_t known = tile_of(tile).dims[axis];
    if (!SAME(valid.at[axis], wanted.at[axis]) &&
        !((!valid.at[axis].ptr || value_constant(valid.at[axis], &known)) &&
          value_is(wanted.at[axis], known)))
      return false;
  }
  return true;
}

Value build_with_valid(Builder *b, Value tile, Valid valid) {
  return has_extents(tile, valid)
             ? tile
             : build_tile_set_valid(b, value_type(tile), tile, valid.at[ROWS], valid.at[COLS]);
}

// A branch's tile keeps its set_valid, so that every other op has operands whose extents are known.
Value tile_restating_fold(Op op) {
  Value source = op_operand(op, 0), result = op_result(op, 0);
  Valid valid = tile_valid(source);
  for (int axis = ROWS; axis <= COLS; axis++)
    if (!valid.at[axis].ptr && tile_of(source).dims[axis] > 1) return (Value){0};
  bool same =
      SAME(value_type(source), value_type(result)) && has_extents(source, tile_valid(result));
  return same ? source : (Value){0};
}

Value buffer_behind(Value memory) {
  return is_tile_window(value_def(memory)) ? tile_window_buffer(value_def(memory)) : memory;
}

bool tile_writes_operand(Op op, int index) {
  Instruction instruction;
  if (is_tile_store(op) || is_tile_atomic_add(op)) return index == TILE_STORE_BUFFER;
  if (is_tile_routine(op)) return index == TILE_ROUTINE_BUFFER;
  if (!is_instruction(op) || !instruction_of(op, &instruction))
    return is_tile_write(op) && index == TILE_WRITE_WINDOW;
  FOR_EACH(slot, instruction)
    if (SAME(slot->input, op_operand(op, index)) && slot->written) return true;
  return false;
}

bool is_per_lane(Op op) {
  for (int i = 0; i < op_operand_count(op); i++) {
    Op def = value_def(op_operand(op, i));
    if (is_tile_window(def) && tile_window_per_lane(def)) return true;
  }
  return false;
}

bool tile_access(Op op, Access *out) {
  Value memory;
  if (is_memref_load(op)) {
    *out = (Access){op, .tile = op_result(op, 0), .offsets = memref_load_indices(op)};
    memory = memref_load_memref(op);
  } else if (is_tile_load(op)) {
    *out = (Access){op, .tile = op_result(op, 0), .offsets = tile_load_offsets(op)};
    memory = tile_load_source(op);
  } else if (is_tile_store(op) || is_tile_atomic_add(op)) {
    *out = (Access){op, true, tile_store_source(op), .offsets = tile_store_offsets(op)};
    memory = tile_store_buffer(op);
  } else {
    return false;
  }
  out->buffer = buffer_behind(memory);
  if (is_window(memory)) out->window = value_def(memory);
  out->axes[ROWS] = out->axes[COLS] = NO_AXIS;
  op_ints_attr(op, "axes", out->axes, 2);
  return true;
}

Op loop_test(Op loop) {
  if (!is_scf_for(loop)) return (Op){0};
  FOR_OPS(op, op_body(loop, 0))
    if (is_tile_again(op)) return op;
  return (Op){0};
}

Attr attr_axes(Builder *b, int row, int col) { return attr_ints(b, (int64_t[]){row, col}, 2); }
