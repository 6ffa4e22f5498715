#include "passes/isa/epilogues.h"
#include "pto/row.h"
#include <inttypes.h>

#define EPILOGUE_ATTR "acc_push_epilogue"

static const char *quant_name(Epilogue epilogue) {
  return enumeration(ENUM_FIXPIPE_QUANT)->words[epilogue.quant];
}

static bool sets_scale(Op op) { return is_pto_set_quant_scalar(op) || is_pto_set_quant_vector(op); }

static bool check_setting(Op op, OpVec fifos) {
  int64_t id = op_int_attr(op, "id", 0);
  Epilogue epilogue;
  FOR_EACH(fifo, fifos) {
    if (op_int_attr(*fifo, FIFO_ID_ATTR, -1) != id ||
        !epilogue_read(op_attr(*fifo, EPILOGUE_ATTR), &epilogue))
      continue;
    return epilogue.scaling == (is_pto_set_quant_scalar(op) ? BY_SCALAR : BY_VECTOR) ||
           op_error(op, "does not suit FIFO %" PRId64 ", which converts by %s", id,
                    quant_name(epilogue));
  }
  return op_error(op, "needs an initialize_pipe with id = %" PRId64 " and an " EPILOGUE_ATTR, id);
}

// `settings` holds those of the push's block so far.
static bool convert_push(Builder *b, Op push, Op fifo, OpVec settings) {
  Epilogue epilogue;
  epilogue_read(op_attr(fifo, EPILOGUE_ATTR), &epilogue);
  Value src = isa_operand(push, "src"), operands[] = {src, op_result(fifo, 0), {0}};
  TileBuf tile = tile_storage(src);
  if (!tile.elem.ptr || tile.space != PTO_ACC || !(elem_bit(tile.elem) & epilogue.from))
    return op_error(push, "src must be in acc and hold %s, for %s",
                    pto_elements_text(epilogue.from).text, quant_name(epilogue));
  int64_t id = op_int_attr(fifo, FIFO_ID_ATTR, 0);
  FOR_EACH(setting, settings)
    if (op_int_attr(*setting, "id", 0) == id) operands[2] = op_operand(*setting, 0);
  if (epilogue.scaling && !operands[2].ptr)
    return op_error(push, "needs a set_quant_%s with id = %" PRId64 " before it, in the same block",
                    epilogue.scaling == BY_SCALAR ? "scalar" : "vector", id);
  Attr element = {0};
  if (epilogue.scaling == BY_SCALAR)
    element = mlirTypeAttrGet(dtype_type(b->context, __builtin_ctz(epilogue.to)));
  build_before(b, push);
  BUILD(b, "pto.tpush.fixpipe", .operands = values_at(operands, epilogue.scaling ? 3 : 2),
        .attrs = ATTRS({EPILOGUE_ATTR, op_attr(fifo, EPILOGUE_ATTR)}, {"element", element}));
  erase_op(b, push);
  return true;
}

static bool attach_in(Builder *b, Block block, OpVec fifos) {
  OpVec settings = {0};
  FOR_OPS(op, block) {
    for (int i = 0; i < op_region_count(op); i++)
      if (!attach_in(b, op_body(op, i), fifos)) return false;
    if (!isa_is_ordered(op)) continue;
    if (sets_scale(op) && !check_setting(op, fifos)) return false;
    if (sets_scale(op)) VEC_PUSH(b->arena, &settings, op);
    Value pipe = isa_operand(op, "pipe");
    Op fifo = pipe.ptr ? value_def(pipe) : (Op){0};
    if (!fifo.ptr || !op_has_attr(fifo, EPILOGUE_ATTR)) continue;
    if (op_int_attr(op, "split", 0))
      return op_error(op, "needs split = 0, since its FIFO has an " EPILOGUE_ATTR);
    if (is_pto_tpush(op) && !convert_push(b, op, fifo, settings)) return false;
  }
  FOR_EACH(setting, settings) erase_op(b, *setting);
  return true;
}

bool attach_scales(Builder *b, Op func) {
  OpVec fifos = {0};
  bool any = false;
  FOR_NESTED(op, func) {
    if (!isa_is_ordered(op)) continue;
    if (op_result_count(op) && op_has_attr(op, EPILOGUE_ATTR)) VEC_PUSH(b->arena, &fifos, op);
    any |= sets_scale(op);
  }
  return (!any && !fifos.len) || attach_in(b, op_body(func, 0), fifos);
}

// The one type of all that an end pops; or null.
static Type popped_type(Op end) {
  Type type = {0};
  FOR_USES(use, op_result(end, 0)) {
    if (!is_pto_tpop(use_owner(use))) continue;
    Type own = value_type(isa_operand(use_owner(use), "dst"));
    if (type.ptr && !SAME(type, own)) return (Type){0};
    type = own;
  }
  return type;
}

static bool check_consumer(Op end, Epilogue epilogue, TileBuf *out) {
  static const char *const layouts[] = {"row-major, without boxes", "column-major, without boxes",
                                        "column-major, in row-major boxes"};
  Type type = popped_type(end);
  if (!type.ptr || !tile_buf_read(type, out))
    return op_error(end, "has an " EPILOGUE_ATTR ", so it must pop tiles, all of one type");
  if (epilogue.to && !(elem_bit(out->elem) & epilogue.to))
    return op_error(end, "must pop %s, for %s, not %s", pto_elements_text(epilogue.to).text,
                    quant_name(epilogue), type_text(out->elem).s);
  if (out->col_major != (epilogue.layout != NZ_TO_ND) ||
      out->box != (epilogue.layout == NZ_TO_NZ ? BOX_ROW_MAJOR : BOX_NONE))
    return op_error(end, "must pop tiles that are %s, for %s", layouts[epilogue.layout],
                    enumeration(ENUM_FIXPIPE_LAYOUT)->words[epilogue.layout]);
  return op_int_attr(end, "slot_size", 0) >= tile_buf_bytes(*out) ||
         op_error(end, "needs a slot_size of at least %" PRId64 ", for the tiles that it pops",
                  tile_buf_bytes(*out));
}

bool check_epilogue(Op end, Op peer) {
  Epilogue epilogue;
  TileBuf popped = {0};
  if (peer.ptr && !SAME(op_attr(end, EPILOGUE_ATTR), op_attr(peer, EPILOGUE_ATTR)))
    return op_error(end, "must have the same " EPILOGUE_ATTR " as the other end");
  if (!epilogue_read(op_attr(end, EPILOGUE_ATTR), &epilogue) || isa_kernel_kind(end) == KERNEL_CUBE)
    return true;
  if (!check_consumer(end, epilogue, &popped)) return false;
  if (!peer.ptr) return true;
  FOR_USES(use, op_result(peer, 0)) {
    Op push = use_owner(use);
    Value src = isa_operand(push, "src");
    if (op_has_attr(push, "element")) op_set_attr(push, "element", mlirTypeAttrGet(popped.elem));
    if (src.ptr && !epilogue.to && !SAME(elem_of(value_type(src)), popped.elem))
      return op_error(push, "must send %s, which the other end pops, since nothing converts it",
                      type_text(popped.elem).s);
  }
  return true;
}
