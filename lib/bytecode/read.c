// Reads PTO bytecode. After the first error every read gives 0, so that each loop ends by itself.
#include "bytecode/bytecode.h"
#include "bytecode/records.h"
#include "ir/types.h"
#include "ops/func.h"
#include "pto/attrs.h"
#include <string.h>

enum { DEEPEST = 64 };

typedef struct {
  Builder *b;
  const char *name;
  TextCheck *may_parse;
  const uint8_t *start, *at, *end; // `end` is that of the section
  bool failed;
  VEC(const char *) strings;
  TypeVec types;
  VEC(Attr) dictionaries, constants;
  ValueVec values;   // of the function
  VEC(OpVec) bodies; // each function's ops, parents first
} Reader;

static uint64_t fail(Reader *r, const char *problem) {
  if (!r->failed)
    loc_error(r->b->loc, "invalid PTO bytecode at byte %td: %s", r->at - r->start, problem);
  r->failed = true;
  return 0;
}

static uint64_t read_fixed(Reader *r, size_t bytes) {
  if (r->failed || (size_t)(r->end - r->at) < bytes) return fail(r, "it ends too soon");
  uint64_t value = 0;
  for (size_t i = 0; i < bytes; i++) value |= (uint64_t)*r->at++ << 8 * i;
  return value;
}

static uint64_t read_leb128(Reader *r, bool is_signed) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    uint64_t byte = read_fixed(r, 1);
    value |= (byte & 0x7F) << shift;
    if (byte & 0x80) continue;
    return is_signed && byte & 0x40 && shift < 57 ? value | ~UINT64_C(0) << (shift + 7) : value;
  }
  return fail(r, "a number is too long");
}
static uint64_t read_number(Reader *r) { return read_leb128(r, false); }

// Each thing that is counted takes at least a byte.
static size_t read_count(Reader *r) {
  uint64_t count = read_number(r);
  return count <= (size_t)(r->end - r->at) ? count : fail(r, "a count exceeds what follows");
}

static bool read_index(Reader *r, size_t len, size_t *out) {
  *out = read_number(r);
  return !r->failed && (*out < len || fail(r, "a number refers to nothing"));
}

static const char *read_string(Reader *r) {
  size_t i;
  return read_index(r, r->strings.len, &i) ? r->strings.at[i] : "";
}

static Type read_type(Reader *r) {
  size_t i;
  return read_index(r, r->types.len, &i) ? r->types.at[i] : r->types.at[0];
}

static Types read_types(Reader *r, size_t count) {
  TypeVec types = {0};
  while (count--) VEC_PUSH(r->b->arena, &types, read_type(r));
  return TYPES_OF(types);
}

static void read_dictionary(Reader *r, Contents *c) {
  size_t i;
  if (!read_index(r, r->dictionaries.len, &i) || !i) return;
  for (intptr_t k = 0; k < mlirDictionaryAttrGetNumElements(r->dictionaries.at[i]); k++) {
    MlirNamedAttribute attr = mlirDictionaryAttrGetElement(r->dictionaries.at[i], k);
    put_attr(r->b, c, mlirIdentifierStr(attr.name).data, attr.attribute);
  }
}

// The tables

static void read_strings(Reader *r) {
  for (size_t count = read_count(r); count--;) {
    size_t length = read_count(r);
    VEC_PUSH(r->b->arena, &r->strings, arena_printf(r->b->arena, "%.*s", (int)length, r->at));
    r->at += length;
  }
}

static MlirStringRef read_entry(Reader *r) {
  if (!(read_fixed(r, 2) & 0x100)) fail(r, "an entry has no text");
  MlirStringRef text = string_ref(read_string(r));
  r->failed = r->failed || !r->may_parse(r->b->context, text, r->name);
  return text;
}

static void read_type_table(Reader *r) {
  VEC_PUSH(r->b->arena, &r->types, mlirNoneTypeGet(r->b->context));
  for (size_t count = read_count(r); count--;) {
    MlirStringRef text = read_entry(r);
    Type type = r->failed ? (Type){0} : mlirTypeParseGet(r->b->context, text);
    if (type.ptr) VEC_PUSH(r->b->arena, &r->types, type);
    else fail(r, "a type cannot be read");
  }
}

static void read_attr_table(Reader *r) {
  VEC_PUSH(r->b->arena, &r->dictionaries, (Attr){0});
  for (size_t count = read_count(r); count--;) {
    MlirStringRef text = read_entry(r);
    Attr attr = r->failed ? (Attr){0} : mlirAttributeParseGet(r->b->context, text);
    if (attr.ptr && mlirAttributeIsADictionary(attr)) VEC_PUSH(r->b->arena, &r->dictionaries, attr);
    else fail(r, "an op's attributes cannot be read");
  }
}

// A float goes by way of its bits in hexadecimal, which keeps a NaN's.
static Attr read_constant(Reader *r) {
  uint64_t tag = read_fixed(r, 1);
  if (tag == LIST_CONSTANT) {
    for (size_t count = read_count(r); count--;) read_number(r);
    return (Attr){0};
  }
  Type type = read_type(r);
  bool whole =
      mlirTypeIsAIndex(type) || (mlirTypeIsAInteger(type) && mlirIntegerTypeGetWidth(type) <= 64);
  if (tag == SIGNED_CONSTANT && whole)
    return mlirIntegerAttrGet(type, (int64_t)read_leb128(r, true));
  size_t bytes = read_count(r);
  if (tag != FLOAT_CONSTANT || !type_is_float(type) || bytes > sizeof(uint64_t))
    return fail(r, "a constant is no integer or float of up to 64 bits"), (Attr){0};
  unsigned long long bits = read_fixed(r, bytes);
  return mlirAttributeParseGet(
      r->b->context, string_ref(arena_printf(r->b->arena, "0x%llX : %s", bits, type_text(type).s)));
}

static void read_constants(Reader *r) {
  for (size_t count = read_count(r); count--;) {
    Attr constant = read_constant(r);
    VEC_PUSH(r->b->arena, &r->constants, constant);
  }
}

// The ops

static void read_keyword(Reader *r, Contents *c, const char *name, AttrKind kind) {
  uint64_t value = read_fixed(r, 1);
  if (value >= COUNT(enumeration(kind)->words) || !enumeration(kind)->words[value])
    fail(r, "an event is unknown");
  else put_attr(r->b, c, name, enum_get(r->b->context, kind, (int)value));
}

// Gives the number of operands.
static size_t read_immediate(Reader *r, const Record *record, Contents *c) {
  size_t i;
  switch (record->immediate) {
  case PREDICATE: put_attr(r->b, c, "predicate", attr_int(r->b, (int64_t)read_fixed(r, 1))); break;
  case EVENT:
    read_keyword(r, c, "src_op", ENUM_OP_TYPE);
    read_keyword(r, c, "dst_op", ENUM_OP_TYPE);
    read_keyword(r, c, "event_id", ENUM_EVENT);
    break;
  case CONSTANT:
    if (read_index(r, r->constants.len, &i)) put_attr(r->b, c, "value", r->constants.at[i]);
    break;
  case TWO_LISTS:
    if (read_fixed(r, 1)) return fail(r, "a list is not one of values");
    i = read_count(r);
    return record->operands + i + read_count(r);
  case PRESENCE: return __builtin_popcount(read_fixed(r, 1) & 7);
  default: break;
  }
  return record->operands == COUNTED ? read_count(r) : (size_t)record->operands;
}

static void read_operands(Reader *r, size_t count, Contents *c) {
  for (size_t i; count-- && read_index(r, r->values.len, &i);)
    VEC_PUSH(r->b->arena, &c->operands, r->values.at[i]);
}

static void read_region(Reader *r, Op op, int region, int depth);

static void read_op(Reader *r, Block block, int depth) {
  Contents c = {0};
  Record record = {0};
  Types results;
  int opcode = (int)read_fixed(r, 2);
  read_dictionary(r, &c);
  if (opcode == IN_FULL) {
    c.name = read_string(r);
    results = read_types(r, read_count(r));
    read_operands(r, read_count(r), &c);
    record.regions = (int)read_count(r);
  } else if (record_by_opcode(opcode,
                              opcode_has_variants(opcode) ? (int)read_fixed(r, 1) : NO_VARIANT,
                              &record)) {
    c.name = arena_printf(r->b->arena, "%s%s", opcode_dialect(opcode), record.name);
    read_operands(r, read_immediate(r, &record, &c), &c);
    results = read_types(r, record.results == COUNTED ? read_count(r) : (size_t)record.results);
  } else {
    fail(r, "an opcode is unknown");
    return;
  }
  if (!r->failed && !mlirContextIsRegisteredOperation(r->b->context, string_ref(c.name)))
    fail(r, arena_printf(r->b->arena, "there is no op '%s'", c.name));
  if (r->failed || (r->failed = !adopt_contents(r->b, &c, record.slots))) return;
  build_at_end(r->b, block);
  Op op = BUILD(r->b, c.name, .operands = VALUES_OF(c.operands), .results = results,
                .attrs = {c.attrs.at, c.attrs.len}, .regions = record.regions);
  VEC_PUSH(r->b->arena, &r->bodies.at[r->bodies.len - 1], op);
  for (int i = 0; i < op_result_count(op); i++) VEC_PUSH(r->b->arena, &r->values, op_result(op, i));
  for (int i = 0; i < record.regions; i++) read_region(r, op, i, depth + 1);
}

static void read_region(Reader *r, Op op, int region, int depth) {
  if (depth > DEEPEST) fail(r, "regions nest too deeply");
  for (size_t blocks = read_count(r); blocks-- && !r->failed;) {
    Block block = build_block(r->b, op, region, read_types(r, read_count(r)));
    for (int i = 0; i < block_arg_count(block); i++)
      VEC_PUSH(r->b->arena, &r->values, block_arg(block, i));
    for (size_t ops = read_count(r); ops-- && !r->failed;) read_op(r, block, depth);
  }
}

static void read_functions(Reader *r, Op module) {
  Builder *b = r->b;
  Contents own = {0};
  read_fixed(r, 2); // a profile, and the width of an index
  read_dictionary(r, &own);
  FOR_EACH(attr, own.attrs) op_set_attr(module, attr->name, attr->value);
  if (read_number(r)) fail(r, "it has globals");
  size_t count = read_count(r), i = 0;
  bool *is_imported = ARENA_NEW(b->arena, bool, count);
  build_at_end(b, op_body(module, 0));
  for (; i < count && !r->failed; i++) {
    Contents c = {0};
    put_attr(b, &c, "sym_name", attr_string(b, read_string(r)));
    put_attr(b, &c, "function_type", mlirTypeAttrGet(read_type(r)));
    is_imported[i] = read_fixed(r, 1) & 1;
    read_dictionary(r, &c);
    BUILD(b, FUNC_FUNC, .attrs = {c.attrs.at, c.attrs.len}, .regions = 1);
  }
  FOR_OPS(func, op_body(module, 0)) {
    r->values.len = 0;
    VEC_PUSH(b->arena, &r->bodies, (OpVec){0});
    if (!*is_imported++) read_region(r, func, 0, 0);
  }
}

// Only the ops' places are of use: the names of values are numbers or those of constants.
static void read_debug_info(Reader *r) {
  VEC(const char *) files = {0};
  for (size_t count = read_count(r); count--;) {
    const char *path = read_string(r);
    VEC_PUSH(r->b->arena, &files, path);
    size_t hash = read_fixed(r, 1) ? read_count(r) : 0;
    r->at += hash;
  }
  for (size_t count = 3 * read_count(r); count--;) read_number(r);
  for (size_t count = read_count(r), func, op, file; count--;) {
    if (!read_index(r, r->bodies.len, &func) || !read_index(r, r->bodies.at[func].len, &op) ||
        !read_index(r, files.len, &file))
      return;
    unsigned span[4];
    for (size_t i = 0; i < COUNT(span); i++) span[i] = (unsigned)read_number(r);
    mlirOperationSetLocation(
        r->bodies.at[func].at[op],
        mlirLocationFileLineColGet(r->b->context, string_ref(files.at[file]), span[0], span[1]));
  }
  r->at = r->end;
}

static void read_sections(Reader *r, Op module) {
  static const uint8_t first[] = {STRINGS, TYPE_TABLE, ATTR_TABLE, CONSTANTS, MODULE};
  const uint8_t *end = r->end;
  for (size_t i = 0; !r->failed && (i < COUNT(first) || r->at < end); i++, r->end = end) {
    uint64_t id = read_fixed(r, 1), bytes = read_fixed(r, 4);
    if (i < COUNT(first) ? id != first[i] : id != DEBUG_INFO && id != EXTRA)
      fail(r, "a section is out of place");
    if (bytes > (size_t)(end - r->at)) fail(r, "it ends too soon");
    if (r->failed) return;
    r->end = r->at + bytes;
    switch (id) {
    case STRINGS: read_strings(r); break;
    case TYPE_TABLE: read_type_table(r); break;
    case ATTR_TABLE: read_attr_table(r); break;
    case CONSTANTS: read_constants(r); break;
    case MODULE: read_functions(r, module); break;
    case DEBUG_INFO: read_debug_info(r); break;
    default: r->at = r->end;
    }
    if (r->at != r->end) fail(r, "a section has bytes left over");
  }
}

MlirModule read_bytecode(Context context, MlirStringRef bytes, const char *name,
                         TextCheck *may_parse) {
  Arena arena = {0};
  Builder b = {mlirIRRewriterCreate(context), context,
               mlirLocationFileLineColGet(context, string_ref(name), 0, 0), .arena = &arena};
  const uint8_t *start = (const uint8_t *)bytes.data;
  Reader r = {
      &b, name, may_parse, start, start + sizeof BYTECODE_MAGIC, .end = start + bytes.length};
  mlirContextLoadAllAvailableDialects(context);
  MlirModule module = mlirModuleCreateEmpty(b.loc);
  if (read_fixed(&r, 2)) fail(&r, "its version is not 0");
  read_fixed(&r, 2); // flags, of which none is defined
  uint64_t length = read_fixed(&r, 4);
  if (length != (size_t)(r.end - r.at)) fail(&r, "its length is not the one that it states");
  read_sections(&r, mlirModuleGetOperation(module));
  mlirIRRewriterDestroy(b.rewriter);
  arena_free(&arena);
  if (r.failed) mlirModuleDestroy(module);
  return r.failed ? (MlirModule){0} : module;
}
