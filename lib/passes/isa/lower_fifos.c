// A front end opens a FIFO and then names only the core at its other end. This gives each FIFO a
// !pto.pipe, through global memory on a2a3 and straight into the consumer's memory elsewhere.
#include "passes/isa/epilogues.h"
#include "passes/passes.h"
#include "pto/build.h"
#include "pto/row.h"

enum { TO_VECTOR = 1, TO_CUBE = 2 }; // dir_mask

static const struct {
  const char *name, *lowered;
  int direction;
} transfers[] = {
    {"pto.talloc_to_aiv", "pto.talloc", TO_VECTOR}, {"pto.talloc_to_aic", "pto.talloc", TO_CUBE},
    {"pto.tpush_to_aiv", "pto.tpush", TO_VECTOR},   {"pto.tpush_to_aic", "pto.tpush", TO_CUBE},
    {"pto.tpop_from_aic", "pto.tpop", TO_VECTOR},   {"pto.tpop_from_aiv", "pto.tpop", TO_CUBE},
    {"pto.tfree_from_aic", "pto.tfree", TO_VECTOR}, {"pto.tfree_from_aiv", "pto.tfree", TO_CUBE},
};

typedef struct {
  Value pipe;
  int64_t id, directions;
  KernelKind core;
} End;
typedef VEC(End) Ends;

static const End *find_end(const Ends *ends, Op op, int64_t directions) {
  FOR_EACH(end, *ends)
    if (end->id == op_int_attr(op, "id", 0) && end->core == isa_kernel_kind(op) &&
        end->directions & directions)
      return end;
  return NULL;
}

// The consumer's buffer for each direction. A FIFO whose entries are tensors has none.
static bool add_buffers(Builder *b, Op op, int64_t directions, ValueVec *operands) {
  static const char *const names[] = {"c2v_consumer_buf", "v2c_consumer_buf"};
  if (isa_operand(op, "gm_slot_tensor").ptr && !isa_operand(op, names[0]).ptr &&
      !isa_operand(op, names[1]).ptr)
    return true;
  for (int i = 0; i < 2; i++) {
    if (!(directions >> i & 1)) continue;
    if (!isa_operand(op, names[i]).ptr) return op_error(op, "needs %s", names[i]);
    VEC_PUSH(b->arena, operands, isa_operand(op, names[i]));
  }
  return true;
}

static bool open_end(Pass *pass, Op op, Ends *ends) {
  Builder *b = pass->builder;
  int64_t directions = op_int_attr(op, "dir_mask", 0), id = op_int_attr(op, "id", 0);
  if (find_end(ends, op, directions))
    return op_error(op, "opens FIFO %lld a second time", (long long)id);
  Value slot = isa_operand(op, "gm_slot_tensor"),
        global = slot.ptr ? slot : isa_operand(op, "gm_slot_buffer");
  bool staged =
      slot.ptr || (chip_of(pass->target)->clusters && !chip_of(pass->target)->joins_cores);
  ValueVec operands = {0};
  if (staged && !global.ptr) return op_error(op, "needs gm_slot_buffer on %s", pass->target->name);
  if (staged) VEC_PUSH(b->arena, &operands, global);
  if (!add_buffers(b, op, directions, &operands)) return false;
  bool has_buffers = operands.len > staged;
  int64_t slots = op_int_attr(op, "slot_num", default_slot_count(directions));
  if (!staged && op_int_attr(op, "local_slot_num", slots) != slots && !target_is_host(pass->target))
    return op_error(op, "takes no local_slot_num on %s, where all its slots are local",
                    pass->target->name);
  Attr local =
      staged && has_buffers ? attr_i32(b, op_int_attr(op, "local_slot_num", slots)) : (Attr){0};
  Attr epilogue = op_attr(op, "acc_push_epilogue");
  Value pipe = BUILD_VALUE(
      b, staged ? "pto.initialize_l2g2l_pipe" : "pto.initialize_l2l_pipe",
      mlirTypeParseGet(b->context, string_ref("!pto.pipe")), .operands = VALUES_OF(operands),
      .attrs = ATTRS({"dir_mask", op_attr(op, "dir_mask")}, {"slot_size", op_attr(op, "slot_size")},
                     {"slot_num", attr_i32(b, slots)}, {"local_slot_num", local},
                     {"nosplit", op_attr(op, "nosplit")}, {"acc_push_epilogue", epilogue},
                     {FIFO_ID_ATTR, epilogue.ptr || !has_buffers ? attr_i32(b, id) : (Attr){0}}));
  VEC_PUSH(b->arena, ends, (End){pipe, id, directions, isa_kernel_kind(op)});
  erase_op(b, op);
  return true;
}

// A tensor in a slot has the strides of the one that the FIFO was opened with, where they are
// known.
static Value declare_entry(Builder *b, Op op, const End *end) {
  Type type = value_type(op_result(op, 0));
  Shape shape;
  if (tensor_view_read(type, &shape)) {
    GlobalView slot;
    Value global = isa_operand(value_def(end->pipe), "gm_addr");
    int64_t strides[PTO_MAX_RANK];
    bool known = global.ptr && isa_global_view(value_def(global), &slot) && slot.rank == shape.rank;
    for (int d = 0; known && d < shape.rank; d++)
      known = value_constant(slot.strides[d], &strides[d]);
    if (!known || !shape_is_static(shape))
      return op_error(
                 op, "needs static sizes, and a gm_slot_tensor of that rank with constant strides"),
             (Value){0};
    return BUILD_VALUE(b, "pto.declare_global", type,
                       .attrs = ATTRS({STRIDES_ATTR, attr_ints(b, strides, shape.rank)}));
  }
  Value tile = op_result(BUILD(b, "pto.declare_tile", .results = TYPES(type)), 0);
  if (isa_operand(op, "valid_row").ptr)
    BUILD(b, "pto.set_validshape",
          .operands = VALUES(tile, isa_operand(op, "valid_row"), isa_operand(op, "valid_col")));
  return tile;
}

static bool lower_transfer(Builder *b, Op op, size_t kind, const Ends *ends) {
  const End *end = find_end(ends, op, transfers[kind].direction);
  if (!end || !op_ancestor_in(op, op_block(value_def(end->pipe))).ptr)
    return op_error(op, "needs an initialize_pipe before it, with id = %lld and dir_mask = %d or 3",
                    (long long)op_int_attr(op, "id", 0), transfers[kind].direction);
  if (op_int_attr(op, "split", 0) && op_has_attr(value_def(end->pipe), "acc_push_epilogue"))
    return op_error(op, "needs split = 0, since its FIFO has an acc_push_epilogue");
  Value entry = op_result_count(op)    ? declare_entry(b, op, end)
                : op_operand_count(op) ? op_operand(op, 0)
                                       : (Value){0};
  if (op_result_count(op) && !entry.ptr) return false;
  if (entry.ptr && value_is_tile_buf(entry) && !isa_operand(value_def(end->pipe), "local_addr").ptr)
    return op_error(op,
                    "has a tile, but its FIFO has no consumer's buffer, and so carries tensors");
  Value operands[] = {entry, end->pipe, isa_operand(op, "aiv_subblockid")};
  Op lowered = BUILD(b, transfers[kind].lowered,
                     .operands = entry.ptr ? values_at(operands, operands[2].ptr ? 3 : 2)
                                           : VALUES(end->pipe),
                     .attrs = ATTRS({"split", op_attr(op, "split")}));
  if (op_result_count(op)) replace_uses(b, op_result(op, 0), entry);
  erase_op(b, op);
  return isa_verify(lowered);
}

static bool lower_fifo_op(Pass *pass, Op op, Ends *ends) {
  build_before(pass->builder, op);
  if (is_pto_aic_initialize_pipe(op) || is_pto_aiv_initialize_pipe(op))
    return open_end(pass, op, ends);
  for (size_t i = 0; i < COUNT(transfers); i++)
    if (op_is(op, transfers[i].name)) return lower_transfer(pass->builder, op, i, ends);
  return true;
}

bool lower_fifos(Pass *pass) {
  FOR_OPS(func, op_body(pass->module, 0)) {
    Ends ends = {0};
    OpVec ops = ops_named(pass->builder->arena, func, NULL);
    FOR_EACH(op, ops)
      if (isa_is_ordered(*op) && !lower_fifo_op(pass, *op, &ends)) return false;
    if (!attach_scales(pass->builder, func)) return false;
  }
  return true;
}
