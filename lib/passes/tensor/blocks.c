#include "passes/tensor/blocks.h"
#include "ir/names.h"
#include "passes/hints.h"
#include "passes/tensor/region.h"
#include "passes/tensor/tiling.h"
#include <string.h>

enum { MOST_CHAINED = 150 }; // ops; keeps compile time linear in the length of the program

// ---- Boxes ----

void box_step(Builder *b, Box *box, int axis, Value offset, int64_t size, Value stop) {
  box->sizes[axis] = size, box->offsets[axis] = offset;
  box->extents[axis] = index_min(b, index_sub(b, stop, offset), index_const(b, size));
}

static void copy_axis(Box *to, int axis, const Box *from, int own) {
  to->sizes[axis] = from->sizes[own], to->offsets[axis] = from->offsets[own];
  to->extents[axis] = from->extents[own];
}

Box box_for(Box box, Value tensor) {
  Shape shape = value_shape(tensor);
  Box own = {.rank = shape.rank};
  for (int d = 0; d < shape.rank; d++)
    if (shape.dims[d] != 1) copy_axis(&own, d, &box, d + box.rank - shape.rank);
  return own;
}

Shape block_shape(Box box, Value tensor) {
  Shape shape = value_shape(tensor);
  box = box_for(box, tensor);
  for (int d = 0; d < shape.rank; d++)
    if (box.sizes[d]) shape.dims[d] = box.sizes[d];
  return shape;
}

Values block_extents(Parts p, Box box, Value tensor) {
  box = box_for(box, tensor);
  Value *extents = ARENA_NEW(p.b->arena, Value, box.rank);
  for (int d = 0; d < box.rank; d++)
    extents[d] = box.sizes[d] ? box.extents[d] : part_extent(p, tensor, d);
  return values_at(extents, box.rank);
}

static bool is_whole(Box box) {
  for (int d = 0; d < box.rank; d++)
    if (box.sizes[d]) return false;
  return true;
}

Value slice_block(Parts p, Box box, Value tensor) {
  if (!is_tensor(tensor)) return tensor;
  Box own = box_for(box, tensor);
  if (is_whole(own)) return tensor;
  for (int d = 0; d < own.rank; d++)
    if (!own.sizes[d]) own.offsets[d] = index_const(p.b, 0);
  return build_tensor_slice(p.b, tensor_type(block_shape(box, tensor)), tensor,
                            values_at(own.offsets, own.rank), block_extents(p, box, tensor), true);
}

// ---- Chains ----

bool is_pointwise_op(Op op) {
  return op_in_dialect(op, "pto_tensor") &&
         (math_is(op, MATH_UNARY) || math_is(op, MATH_BINARY) || is_tensor_cast(op) ||
          is_tensor_choose(op) || is_tensor_full(op) ||
          (is_tensor_bitcast(op) && element_bytes(element_of(source_of(op))) ==
                                        element_bytes(element_of(op_result(op, 0)))));
}

bool is_narrowing_store(Op op) {
  return is_tensor_cast(op) && type_is(element_of(source_of(op)), PTO_F32) &&
         element_in(element_of(op_result(op, 0)), 1 << PTO_F16 | 1 << PTO_BF16) &&
         !op_has_attr(op, "mode") && !tensor_cast_saturate(op);
}

int count_readers(Value tensor) {
  int count = 0;
  FOR_USES(use, tensor) count += !is_tensor_extent(use_owner(use));
  return count;
}

Op only_reader(Value tensor) {
  Op reader = {0};
  FOR_USES(use, tensor) {
    if (is_tensor_extent(use_owner(use))) continue;
    if (reader.ptr && !SAME(reader, use_owner(use))) return (Op){0};
    reader = use_owner(use);
  }
  return reader;
}

void replace_readers(Builder *b, Value tensor, Value with) {
  OpVec readers = {0};
  FOR_USES(use, tensor)
    if (!is_tensor_extent(use_owner(use))) VEC_PUSH(b->arena, &readers, use_owner(use));
  FOR_EACH(reader, readers)
    for (int i = 0; i < op_operand_count(*reader); i++)
      if (SAME(op_operand(*reader, i), tensor)) set_operand(b, *reader, i, with);
}

bool match_axes(Op op, int from[PTO_MAX_RANK]) {
  if (!is_tensor_reshape(op) || given_valid(op).count) return false;
  Shape source = value_shape(source_of(op)), result = value_shape(op_result(op, 0));
  int at = 0, kept = 0;
  for (int d = 0; d < source.rank; d++) kept += source.dims[d] != 1;
  for (int d = 0; d < result.rank; d++) {
    from[d] = NO_AXIS;
    if (result.dims[d] == 1) continue;
    while (at < source.rank && source.dims[at] == 1) at++;
    if (at == source.rank || source.dims[at] != result.dims[d] || source.dims[at] == DYNAMIC)
      return false;
    from[d] = at++, kept--;
  }
  return !kept;
}

bool moves_nothing(Op transpose, Shape part) {
  int64_t axes[2];
  op_ints_attr(transpose, "axes", axes, 2);
  int longer = 0;
  for (int64_t d = MIN(axes[0], axes[1]); d <= MAX(axes[0], axes[1]); d++)
    longer += part.dims[d] != 1;
  return longer <= 1 && MAX(axes[0], axes[1]) < part.rank - 1;
}

static bool is_matrix(Value tensor) {
  Shape shape = value_shape(tensor);
  return shape.rank > 1 && shape.dims[shape.rank - 1] != 1 && shape.dims[shape.rank - 2] != 1;
}

// As a mask is, which comes from no matrix.
static bool is_made_anew(Op op, int depth) {
  for (int i = 0; is_pointwise_op(op) && i < op_operand_count(op); i++) {
    Value operand = op_operand(op, i);
    if (is_tensor(operand) && is_matrix(operand) &&
        (!depth || !is_made_anew(value_def(operand), depth - 1)))
      return false;
  }
  return is_pointwise_op(op);
}

static bool may_join(const Chain *chain, Value tensor, Value end) {
  Op op = value_def(tensor);
  if (!is_tensor(tensor) || !is_matrix(tensor) || map_get(&chain->ops, op.ptr) ||
      chain->ops.len > MOST_CHAINED)
    return false;
  if (is_made_anew(op, 3)) return true;
  if (!(is_pointwise_op(op) || (is_tensor_matmul(op) && !matmul_size(op).is_biased)) ||
      !SAME(op_block(op), op_block(value_def(end))))
    return false;
  Shape own = value_shape(tensor), all = value_shape(end);
  bool private = own.rank == all.rank; // and not repeated for each of a batch
  for (int d = 0; private && d < own.rank; d++) private = own.dims[d] != 1 || all.dims[d] == 1;
  FOR_USES(use, tensor) {
    Op user = use_owner(use);
    private &= SAME(tensor, end) || is_tensor_extent(user) ||
               (map_get(&chain->ops, user.ptr) && !is_tensor_matmul(user));
  }
  return private;
}

// An op is tried each time that one of its readers joins, and so also when the last does.
static void grow(Arena *arena, Chain *chain, Value tensor, Value end) {
  Op op = value_def(tensor);
  if (!op.ptr || !may_join(chain, tensor, end)) return;
  map_put(arena, &chain->ops, op.ptr, op.ptr);
  if (is_tensor_matmul(op)) VEC_PUSH(arena, &chain->matmuls, op);
  for (int i = 0; !is_tensor_matmul(op) && i < op_operand_count(op); i++)
    grow(arena, chain, op_operand(op, i), end);
}

void chain_back_from(Arena *arena, Chain *chain, Value tensor) {
  grow(arena, chain, tensor, tensor);
}

// ---- Blocks ----

Value repeat_on(Blocker *blocker, Op op, Values operands) {
  Builder *b = blocker->p.b;
  Op copy = mlirRewriterBaseClone(b->rewriter, op);
  mlirOperationSetOperands(copy, (intptr_t)operands.len, operands.at);
  mlirValueSetType(op_result(copy, 0), tensor_type(block_shape(blocker->box, op_result(op, 0))));
  if (!is_tensor_matmul(op) && !op_has_attr(op, "tile")) op_set_attr(copy, "tile", blocker->p.tile);
  if (hint_int(op, "fuse_loops", true)) set_hint(b, copy, "fuse_loops", attr_int(b, true));
  return op_result(copy, 0);
}

static Value factor_block(Blocker *blocker, Op matmul, int operand) {
  MatmulAxes axes = matmul_axes(matmul);
  int side = operand % 2;
  if (is_whole(blocker->box)) return block_of(blocker, op_operand(matmul, operand));
  Box all = box_for(blocker->box, op_result(matmul, 0)), box = all;
  int own = side ? axes.rhs_n : axes.lhs_m, from = all.rank - 2 + side;
  if (operand > 1) own = all.rank - 2; // of scales
  box.sizes[all.rank - 2] = box.sizes[all.rank - 1] = 0;
  copy_axis(&box, own, &all, from);
  return slice_block(blocker->p, box, op_operand(matmul, operand));
}

static Value make_block(Blocker *blocker, Value tensor) {
  Op op = value_def(tensor);
  Parts p = blocker->p;
  if (!op.ptr || !map_get(&blocker->chain->ops, op.ptr))
    return slice_block(p, blocker->box, tensor);
  Value same = blocker->stands_for ? blocker->stands_for(blocker, op) : (Value){0};
  if (same.ptr && SAME(value_type(same), value_type(tensor))) return block_of(blocker, same);
  if (is_tensor_full(op)) same = tensor_full_value(op);
  if (same.ptr && !is_tensor(same) && SAME(value_type(same), scalar_type_for(element_of(tensor))))
    return part_full(p, same, block_shape(blocker->box, tensor),
                     block_extents(p, blocker->box, tensor));
  ValueVec operands = {0};
  for (int i = 0; i < op_operand_count(op); i++)
    VEC_PUSH(p.b->arena, &operands,
             is_tensor_matmul(op) ? factor_block(blocker, op, i)
                                  : block_of(blocker, op_operand(op, i)));
  return repeat_on(blocker, op, VALUES_OF(operands));
}

Value block_of(Blocker *blocker, Value tensor) {
  Value block = {map_get(&blocker->made, tensor.ptr)};
  if (!block.ptr) block = is_tensor(tensor) ? make_block(blocker, tensor) : tensor;
  map_put(blocker->p.b->arena, &blocker->made, tensor.ptr, block.ptr);
  return block;
}

// ---- Loops ----

Op build_added_loop(Builder *b, Value start, Value stop, int64_t step, Values carried) {
  Op loop = build_for(b, start, stop, index_const(b, step), carried);
  op_set_attr(loop, HINTS_ATTR, b->hints);
  set_hint(b, loop, "added", attr_flag(b, true));
  if (hint_int(loop, "fuse_loops", true)) set_hint(b, loop, "fuse_loops", attr_int(b, true));
  b->hints = op_attr(loop, HINTS_ATTR);
  return loop;
}

// Blocks go straight to where the whole was to be assembled, after the checks that would make.
static void take_assemble(BlockLoops *loops, Op assemble) {
  Builder *b = loops->p.b;
  Attr hints = b->hints;
  build_before(b, assemble);
  loops->buffer = tensor_assemble_buffer(assemble);
  loops->corner = group_values(b->arena, tensor_assemble_offsets(assemble));
  for (int d = 0; !loops->corner.len && d < loops->box.rank; d++)
    require_same_size(b, part_size(loops->p, loops->result, d), buffer_dim(b, loops->buffer, d), d);
  for (int d = 0; d < (int)loops->corner.len; d++) require_offset(b, loops->corner.at[d], d);
  Op next = op_next(assemble);
  erase_op(b, assemble);
  build_before(b, next);
  b->loc = op_loc(loops->p.whole), b->hints = hints;
}

static bool starts_at_zero(Op slice) {
  Group offsets = tensor_slice_offsets(slice);
  for (int d = 0; d < offsets.count; d++)
    if (!value_is(group_at(offsets, d), 0)) return false;
  return true;
}

// A transposition of the rows with an earlier axis, if that is all that reads the result.
static Op transposer_of(Value result, int *axis) {
  int places[PTO_MAX_RANK] = {0}, rank = value_shape(result).rank, from[PTO_MAX_RANK] = {0};
  for (int d = 0; d < rank; d++) places[d] = d;
  Op op = only_reader(result);
  for (; op.ptr && !is_tensor_transpose(op); op = only_reader(op_result(op, 0))) {
    if (is_tensor_slice(op) && SAME(value_type(op_result(op, 0)), value_type(source_of(op))) &&
        starts_at_zero(op))
      continue;
    if (!match_axes(op, from)) return (Op){0};
    for (int d = 0; d <= last_axis(op_result(op, 0)); d++)
      from[d] = from[d] == NO_AXIS ? NO_AXIS : places[from[d]];
    memcpy(places, from, sizeof places);
  }
  int last = op.ptr ? last_axis(op_result(op, 0)) : 0;
  if (last < 2 || places[last] != rank - 1 || places[last - 1] != rank - 2 ||
      transposed_axis(op, last - 1) != last - 2 || places[last - 2] == NO_AXIS)
    return (Op){0};
  *axis = places[last - 2];
  return op;
}

// Where the blocks are of one head each, the buffer has a row of all the heads for each token, as
// its reader expects it. Gives whether it is so.
static bool declare_transposed(BlockLoops *loops, const int64_t *sizes) {
  Builder *b = loops->p.b;
  Shape shape = value_shape(loops->result);
  Op transposer = shape_is_static(shape) ? transposer_of(loops->result, &loops->moved) : (Op){0};
  int col = shape.rank - 1;
  if (!transposer.ptr || sizes[loops->moved] != 1 || sizes[col] ||
      shape.dims[loops->moved] * shape.dims[col] > INT32_MAX)
    return false;
  shape.dims[col] *= shape.dims[loops->moved], shape.dims[loops->moved] = 1;
  loops->buffer = build_tensor_declare(b, buffer_type(shape), NO_VALUES);
  loops->transposer = transposer;
  return true;
}

BlockLoops open_blocks(Builder *b, Value result, const int64_t *sizes, Value worth) {
  Op whole = value_def(result);
  Shape shape = value_shape(result);
  BlockLoops loops = {{b, .whole = whole}, result, .box.rank = shape.rank};
  Values extents = part_extents(loops.p, result);
  Op reader = only_reader(result);
  if (is_tensor_assemble(reader) && SAME(op_block(reader), op_block(whole)))
    take_assemble(&loops, reader);
  else if ((worth.ptr && !value_is(worth, true)) || !declare_transposed(&loops, sizes))
    loops.buffer =
        build_tensor_declare(b, buffer_type(shape), dynamic_sizes(b->arena, shape, extents.at));
  b->loc = loc_named(b->loc, NULL);
  if (worth.ptr && !value_is(worth, true)) loops.choice = build_if(b, worth, (Types){0}, true);
  for (int d = 0; d < shape.rank; d++) {
    if (!sizes[d] || (shape.dims[d] != DYNAMIC && shape.dims[d] <= sizes[d])) continue;
    Op loop = build_added_loop(b, index_const(b, 0), extents.at[d], sizes[d], NO_VALUES);
    int back = shape.rank - 1 - d;
    value_set_name(for_index(loop), back == 0 ? "col" : back == 1 ? "row" : "batch");
    box_step(b, &loops.box, d, for_index(loop), sizes[d], extents.at[d]);
    loops.loops++;
  }
  return loops;
}

static void write_block(const BlockLoops *loops, Box box, Value block) {
  for (int d = 0; d < box.rank; d++) {
    if (!box.sizes[d]) box.offsets[d] = index_const(loops->p.b, 0);
    if (loops->corner.len)
      box.offsets[d] = index_add(loops->p.b, loops->corner.at[d], box.offsets[d]);
  }
  if (loops->transposer.ptr) {
    Value width = part_size(loops->p, loops->result, box.rank - 1);
    box.offsets[box.rank - 1] = index_mul(loops->p.b, box.offsets[loops->moved], width);
    box.offsets[loops->moved] = index_const(loops->p.b, 0);
  }
  build_tensor_assemble(loops->p.b, block, loops->buffer,
                        .offsets = values_at(box.offsets, box.rank));
}

static void replace_transposer(const BlockLoops *loops) {
  Builder *b = loops->p.b;
  Value old = op_result(loops->transposer, 0);
  build_after(b, loops->transposer);
  Value whole = build_tensor_view(b, tensor_type(value_shape(loops->buffer)), loops->buffer,
                                  NO_VALUES, NO_VALUES, false);
  whole = part_reshape(loops->p, whole, value_shape(old), NO_VALUES);
  replace_readers(b, old,
                  part_corner(loops->p, whole, value_shape(old), part_extents(loops->p, old)));
}

void close_blocks(BlockLoops *loops, Value block, const Chain *chain) {
  Builder *b = loops->p.b;
  write_block(loops, loops->box, block);
  FOR_EACH(matmul, chain->matmuls) set_hint(b, *matmul, "replaced", attr_flag(b, true));
  for (int i = 0; i < loops->loops; i++) build_yield(b, NO_VALUES);
  if (loops->choice.ptr) {
    build_yield(b, NO_VALUES);
    Blocker whole = {loops->p, chain, .box.rank = loops->box.rank};
    write_block(loops, whole.box, block_of(&whole, loops->result));
    build_yield(b, NO_VALUES);
  }
  if (loops->transposer.ptr) return replace_transposer(loops);
  if (!count_readers(loops->result)) return;
  replace_readers(b, loops->result,
                  build_tensor_view(b, value_type(loops->result), loops->buffer, NO_VALUES,
                                    part_extents(loops->p, loops->result), true));
}
