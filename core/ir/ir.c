#include "ir/ir.h"
#include "bridge/bridge.h"
#include <mlir-c/Diagnostics.h>
#include <stdio.h>
#include <string.h>

// MLIR ends every uniqued string with a NUL, so its names serve as C strings.
const char *op_name(Op op) { return mlirIdentifierStr(mlirOperationGetName(op)).data; }

const char *op_mnemonic(Op op) {
  const char *dot = strchr(op_name(op), '.');
  return dot ? dot + 1 : op_name(op);
}

bool op_is(Op op, const char *name) { return op.ptr && strcmp(op_name(op), name) == 0; }

bool op_in_dialect(Op op, const char *name) {
  size_t length = strlen(name);
  return op.ptr && strncmp(op_name(op), name, length) == 0 && op_name(op)[length] == '.';
}

Block op_body(Op op, int region) {
  return mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region));
}

Op op_ancestor_in(Op op, Block block) {
  while (op.ptr && !SAME(op_block(op), block)) op = op_parent(op);
  return op;
}

Op op_enclosing(Op op, const char *name) {
  do op = op_parent(op);
  while (op.ptr && !op_is(op, name));
  return op;
}

bool op_contains(Op outer, Op op) {
  while (op.ptr && !SAME(op, outer)) op = op_parent(op);
  return op.ptr;
}

Group op_group(Op op, int index) {
  Attr sizes = op_attr(op, "operandSegmentSizes");
  Group group = {op, 0, mlirDenseI32ArrayGetElement(sizes, index)};
  for (int i = 0; i < index; i++) group.first += mlirDenseI32ArrayGetElement(sizes, i);
  return group;
}

Attr op_attr(Op op, const char *name) {
  return mlirOperationGetAttributeByName(op, string_ref(name));
}

int64_t op_int_attr(Op op, const char *name, int64_t fallback) {
  Attr attr = op_attr(op, name);
  return attr.ptr && mlirAttributeIsAInteger(attr) ? mlirIntegerAttrGetValueInt(attr) : fallback;
}

const char *op_string_attr(Op op, const char *name) {
  Attr attr = op_attr(op, name);
  if (!attr.ptr) return NULL;
  if (mlirAttributeIsAFlatSymbolRef(attr)) return mlirFlatSymbolRefAttrGetValue(attr).data;
  if (!mlirAttributeIsAString(attr)) return NULL;
  MlirStringRef text = mlirStringAttrGetValue(attr);
  return text.length ? text.data : "";
}

int op_enum_attr(Op op, const char *name, const char *const *words) {
  const char *word = op_string_attr(op, name);
  for (int i = 0; word && words[i]; i++)
    if (strcmp(word, words[i]) == 0) return i;
  return 0;
}

void op_set_attr(Op op, const char *name, Attr value) {
  if (value.ptr) mlirOperationSetAttributeByName(op, string_ref(name), value);
  else mlirOperationRemoveAttributeByName(op, string_ref(name));
}

int op_ints_attr(Op op, const char *name, int64_t *out, int capacity) {
  Attr attr = op_attr(op, name);
  if (!attr.ptr || !mlirAttributeIsADenseI64Array(attr)) return 0;
  int count = (int)mlirDenseArrayGetNumElements(attr);
  for (int i = 0; i < count && i < capacity; i++) out[i] = mlirDenseI64ArrayGetElement(attr, i);
  return count;
}

Op value_def(Value value) {
  return mlirValueIsAOpResult(value) ? mlirOpResultGetOwner(value) : (Op){0};
}

Op value_owner(Value value) {
  return mlirValueIsAOpResult(value) ? mlirOpResultGetOwner(value)
                                     : block_owner(mlirBlockArgumentGetOwner(value));
}

int value_index(Value value) {
  return (int)(mlirValueIsAOpResult(value) ? mlirOpResultGetResultNumber(value)
                                           : mlirBlockArgumentGetArgNumber(value));
}

bool value_is_used(Value value) { return mlirValueGetFirstUse(value).ptr; }

Op value_only_user(Value value) {
  MlirOpOperand use = mlirValueGetFirstUse(value);
  return use.ptr && !mlirOpOperandGetNextUse(use).ptr ? use_owner(use) : (Op){0};
}

bool value_is_inside(Value value, Op op) {
  Op def = value_def(value);
  return op_contains(op, def.ptr ? op_parent(def) : value_owner(value));
}

bool value_constant(Value value, int64_t *out) {
  Op def = value_def(value);
  if (!op_is(def, "arith.constant")) return false;
  Attr attr = op_attr(def, "value");
  Type type = value_type(value);
  if (!mlirAttributeIsAInteger(attr)) return false;
  if (mlirTypeIsAInteger(type) && mlirIntegerTypeGetWidth(type) > 64) return false;
  *out = mlirAttributeIsABool(attr) ? mlirBoolAttrGetValue(attr) : mlirIntegerAttrGetValueInt(attr);
  return true;
}

bool value_is(Value value, int64_t constant) {
  int64_t actual;
  return value_constant(value, &actual) && actual == constant;
}

// The first op in `block`, in a later block of `region`, or in a later region of the same op.
static Op first_op_from(MlirRegion region, Block block) {
  while (region.ptr) {
    for (; block.ptr; block = mlirBlockGetNextInRegion(block))
      if (block_first(block).ptr) return block_first(block);
    region = mlirRegionGetNextInOperation(region);
    if (region.ptr) block = mlirRegionGetFirstBlock(region);
  }
  return (Op){0};
}

Op op_next_nested(Op root, Op op) {
  Op next = {0};
  if (op_region_count(op)) next = first_op_from(mlirOperationGetRegion(op, 0), op_body(op, 0));
  for (; !next.ptr && !SAME(op, root); op = op_parent(op)) {
    Block block = op_block(op);
    next = op_next(op);
    if (!next.ptr)
      next = first_op_from(mlirBlockGetParentRegion(block), mlirBlockGetNextInRegion(block));
  }
  return next;
}

OpVec ops_named(Arena *arena, Op root, const char *name) {
  OpVec ops = {0};
  FOR_NESTED(op, root)
    if (!name || op_is(op, name)) VEC_PUSH(arena, &ops, op);
  return ops;
}

static void report(Loc loc, const char *name, const char *format, va_list arguments) {
  Arena arena = {0};
  const char *message = arena_vprintf(&arena, format, arguments);
  mlirEmitError(loc, name ? arena_printf(&arena, "'%s' %s", name, message) : message);
  arena_free(&arena);
}

bool op_error(Op op, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  report(op_loc(op), op_name(op), format, arguments);
  va_end(arguments);
  return false;
}

bool loc_error(Loc loc, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  report(loc, NULL, format, arguments);
  va_end(arguments);
  return false;
}

void loc_warning(Loc loc, const char *format, ...) {
  Arena arena = {0};
  va_list arguments;
  va_start(arguments, format);
  br_warning(loc, arena_vprintf(&arena, format, arguments));
  va_end(arguments);
  arena_free(&arena);
}

static void append_to_phrase(MlirStringRef piece, void *data) {
  Phrase *phrase = data;
  size_t used = strlen(phrase->s);
  snprintf(phrase->s + used, sizeof phrase->s - used, "%.*s", (int)piece.length, piece.data);
}

Phrase type_text(Type type) {
  Phrase phrase = {0};
  mlirTypePrint(type, append_to_phrase, &phrase);
  return phrase;
}
