// Where PTOAS orders an op's operands, groups them or names its attributes otherwise than its row.
#include "bytecode/records.h"
#include "ops/arith.h"
#include "pto/build.h"
#include "pto/row.h"

#define SEGMENTS "operandSegmentSizes"

// PTOAS's operands by our slots: a space ends a group, and a plus joins two in one. NULL: as ours.
typedef struct {
  const char *name, *slots;
  bool is_segmented;
} Order;

// clang-format off
static const Order orders[] = {
    {"tload", "src dst padValue leftPadding rightPadding condition", true},
    {"tstore", "src dst fp preQuantScalar", true},
    {"tmov", "src dst fp+tmp preQuantScalar", true},
    {"tgather", "src dst cdst indices tmp kValue", true},
    {"tmrgsort", "src+src0+src1+src2+src3 blockLen dst tmp executed", true},
    {"tquant", "src fp offset tmp dst", true},
    {"subview", "source row+col valid_row valid_col", true},
    {"tpop_from_aiv", "valid_row valid_col", true},
    {"tpow", "src0 src1 dst tmp", false},
    {"tpows", "src scalar dst tmp", false},
    {"tscatter", "src dst indexes", false},
    {"mgather", "mem idx dst scratch", false},
    {"tcvt", "src tmp dst", false},
#define AS_OURS(name) {name, NULL, true}
    AS_OURS("alloc_tile"), AS_OURS("alloc_multi_tile"), AS_OURS("make_tensor_view"),
    AS_OURS("partition_view"), AS_OURS("textract"), AS_OURS("tinsert"), AS_OURS("syncall"),
    AS_OURS("aic_initialize_pipe"), AS_OURS("aiv_initialize_pipe"), AS_OURS("initialize_l2g2l_pipe"),
    AS_OURS("tpop_from_aic"), AS_OURS("comm.tgather"), AS_OURS("comm.tscatter"),
    AS_OURS("comm.tbroadcast"), AS_OURS("comm.treduce"),
};

static const struct {
  const char *op, *ours, *theirs;
} renamings[] = {
    {"pto.reserve_buffer", "auto", "autoAlloc"},
    {"pto.get_buf_dyn", "pipe", "op_type"},
    {"pto.rls_buf_dyn", "pipe", "op_type"},
};

// PTOAS records these on every form of an op, and ours has them only where they mean something.
static const char *const defaults[][2] = {
    {"init_out_buffer", "false"}, {"exhausted", "false"}, {"reluPreMode", "#pto<relu_pre_mode no_relu>"},
};
// clang-format on

static const Order *order_of(const char *name) {
  for (size_t i = 0; i < COUNT(orders); i++)
    if (strcmp(orders[i].name, name + strlen("pto.")) == 0) return &orders[i];
  return NULL;
}

Attr take_attr(Contents *contents, const char *name) {
  FOR_EACH(attr, contents->attrs) {
    if (!attr->value.ptr || strcmp(attr->name, name) != 0) continue;
    Attr value = attr->value;
    attr->value = (Attr){0};
    return value;
  }
  return (Attr){0};
}

void put_attr(Builder *b, Contents *contents, const char *name, Attr value) {
  if (!value.ptr) return;
  take_attr(contents, name);
  VEC_PUSH(b->arena, &contents->attrs, (NamedAttr){name, value});
}

static void rename_attrs(Builder *b, Contents *c, bool to_ours) {
  for (size_t i = 0; i < COUNT(renamings); i++) {
    const char *names[] = {renamings[i].theirs, renamings[i].ours};
    if (strcmp(renamings[i].op, c->name) == 0)
      put_attr(b, c, names[to_ours], take_attr(c, names[!to_ours]));
  }
}

// A path is a list of attributes here, and a dense array there.
static Attr other_path(Builder *b, Attr path) {
  bool dense = path.ptr && mlirAttributeIsADenseI64Array(path);
  if (!dense && !(path.ptr && attr_has_kind(path, ATTR_INTS))) return path;
  intptr_t count = dense ? mlirDenseArrayGetNumElements(path) : mlirArrayAttrGetNumElements(path);
  int64_t *numbers = ARENA_NEW(b->arena, int64_t, count);
  Attr *attrs = ARENA_NEW(b->arena, Attr, count);
  for (intptr_t i = 0; i < count; i++)
    if (dense) attrs[i] = attr_int(b, mlirDenseI64ArrayGetElement(path, i));
    else numbers[i] = mlirIntegerAttrGetValueInt(mlirArrayAttrGetElement(path, i));
  return dense ? mlirArrayAttrGet(b->context, count, attrs) : attr_ints(b, numbers, (int)count);
}

Contents contents_for_ptoas(Builder *b, Op op) {
  Contents c = {.name = op_name(op)};
  for (intptr_t i = 0; i < mlirOperationGetNumAttributes(op); i++) {
    MlirNamedAttribute attr = mlirOperationGetAttribute(op, i);
    VEC_PUSH(b->arena, &c.attrs, (NamedAttr){mlirIdentifierStr(attr.name).data, attr.attribute});
  }
  Instr in;
  const Order *order = instr_read(op, &in) ? order_of(c.name) : NULL;
  int32_t sizes[MAX_SLOTS] = {0};
  int groups = 0;
  if (order && order->slots) {
    for (const char *at = order->slots; *at; at += *at != '\0') {
      size_t length = strcspn(at, " +");
      int s = slot_named(in.row, at, length);
      if (s >= 0 && in.count[s])
        VEC_PUSH(b->arena, &c.operands, op_operand(op, in.first[s])), sizes[groups]++;
      at += length;
      groups += *at != '+';
    }
  } else {
    for (int i = 0; i < op_operand_count(op); i++)
      VEC_PUSH(b->arena, &c.operands, op_operand(op, i));
    for (; order && groups < slot_count(in.row); groups++) sizes[groups] = in.count[groups];
  }
  // PTOAS's MLIR has no such flags on some ops, and nothing here sets them.
  if (is_arith_trunci(op)) take_attr(&c, "overflowFlags");
  if (!in.row) return c;
  take_attr(&c, SEGMENTS);
  if (order && order->is_segmented)
    put_attr(b, &c, SEGMENTS, mlirDenseI32ArrayGet(b->context, groups, sizes));
  rename_attrs(b, &c, false);
  put_attr(b, &c, "path", other_path(b, take_attr(&c, "path")));
  put_attr(b, &c, "sat_mode", take_attr(&c, "satmode"));
  if (op_has_attr(op, "maskPattern") && !op_has_attr(op, "axis"))
    put_attr(b, &c, "axis", attr_string(b, "row"));
  if (is_pto_cacheinvalid(op)) put_attr(b, &c, "space", enum_get(b->context, ENUM_SPACE, SPACE_GM));
  return c;
}

// Deals the operands to the slots of one form. Without `sizes`, the last that are optional get
// none.
static bool deal(const IsaRow *form, const char *slots, Attr sizes, ValueVec operands, Value *out) {
  size_t next = 0, end = sizes.ptr ? 0 : operands.len;
  intptr_t group = 0;
  for (const char *at = slots; *at; at += *at != '\0') {
    if (sizes.ptr && (at == slots || at[-1] == ' ')) {
      if (next != end || group == mlirDenseArrayGetNumElements(sizes)) return false;
      end += (uint32_t)mlirDenseI32ArrayGetElement(sizes, group++);
    }
    size_t length = strcspn(at, " +");
    int s = slot_named(form, at, length);
    at += length;
    bool yields = !sizes.ptr && s >= 0 && form->operands[s].flags & OPTIONAL && next + 1 == end &&
                  strstr(at, "dst");
    if (s >= 0 && !yields && next < MIN(end, operands.len) &&
        kinds_of(value_type(operands.at[next])) & form->operands[s].kinds)
      out[s] = operands.at[next++];
  }
  for (int s = 0; s < slot_count(form); s++)
    if (!out[s].ptr && !(form->operands[s].flags & OPTIONAL) &&
        !slot_is_implied(&form->operands[s]))
      return false;
  return next == operands.len;
}

static const IsaRow *arrange(Builder *b, Contents *c, const IsaRow *form, const char *slots) {
  Attr sizes = take_attr(c, SEGMENTS);
  if (sizes.ptr && !mlirAttributeIsADenseI32Array(sizes)) return NULL;
  for (; form; form = next_form(form)) {
    Value values[MAX_SLOTS] = {0};
    int32_t counts[MAX_SLOTS];
    if (!deal(form, slots, sizes, c->operands, values)) continue;
    c->operands.len = 0;
    for (int s = 0; s < MAX_SLOTS; s++)
      if ((counts[s] = values[s].ptr != NULL)) VEC_PUSH(b->arena, &c->operands, values[s]);
    if (form->flags & SEGMENTED)
      put_attr(b, c, SEGMENTS, mlirDenseI32ArrayGet(b->context, slot_count(form), counts));
    return form;
  }
  return NULL;
}

bool adopt_contents(Builder *b, Contents *c, const char *slots) {
  const IsaRow *row = isa_row_named(c->name);
  if (!row) return true;
  const Order *order = order_of(c->name);
  if (!slots && order) slots = order->slots;
  if (slots && !(row = arrange(b, c, row, slots)))
    return loc_error(b->loc, "'%s' has operands that are not supported", c->name);
  rename_attrs(b, c, true);
  put_attr(b, c, "path", other_path(b, take_attr(c, "path")));
  if (strcmp(c->name, "pto.cmo.cacheinvalid") == 0 && c->operands.len) take_attr(c, "space");
  for (size_t i = 0; i < COUNT(defaults); i++) {
    if (attr_named(row, defaults[i][0], strlen(defaults[i][0]))) continue;
    Attr given = take_attr(c, defaults[i][0]);
    if (given.ptr && !SAME(given, mlirAttributeParseGet(b->context, string_ref(defaults[i][1]))))
      put_attr(b, c, defaults[i][0], given);
  }
  return true;
}
