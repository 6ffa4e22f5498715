// Writes PTO bytecode. An op that its opcode cannot describe is recorded in full.
#include "bytecode/bytecode.h"
#include "bytecode/records.h"
#include "ir/types.h"
#include "ops/func.h"
#include "pto/attrs.h"
#include "pto/isa.h"
#include <string.h>

typedef struct {
  Text bytes;
  Map places; // what was entered -> its place, from 1
  size_t len;
} Table;

typedef struct {
  Builder *b;
  Table strings, types, dictionaries, constants, values;
  Text code;
} Writer;

static void put_fixed(Text *out, uint64_t value, int bytes) {
  for (; bytes--; value >>= 8) text_append(out, &(char){(char)value}, 1);
}

static void put_number(Text *out, uint64_t value) {
  for (; value > 0x7F; value >>= 7) put_fixed(out, value | 0x80, 1);
  put_fixed(out, value, 1);
}

static void put_signed(Text *out, int64_t value) {
  for (; value < -0x40 || value > 0x3F; value >>= 7) put_fixed(out, (uint64_t)value | 0x80, 1);
  put_fixed(out, value & 0x7F, 1);
}

// Gives its place, and whether the caller has yet to write its entry.
static bool enter(Table *table, const void *key, size_t *out) {
  const size_t *known = map_get(&table->places, key);
  if (known) return *out = *known, false;
  size_t *place = ARENA_NEW(table->bytes.arena, size_t, 1);
  *out = *place = ++table->len;
  map_put(table->bytes.arena, &table->places, key, place);
  return true;
}

static size_t string_id(Writer *w, const char *text) {
  size_t place;
  if (enter(&w->strings, attr_string(w->b, text).ptr, &place)) {
    put_number(&w->strings.bytes, strlen(text));
    text_append(&w->strings.bytes, text, strlen(text));
  }
  return place - 1;
}

static void put_entry(Writer *w, Table *table, const Text *text) {
  put_fixed(&table->bytes, 0x100, 2); // opaque, and given as text
  put_number(&table->bytes, string_id(w, text_string(text)));
}

static size_t type_id(Writer *w, Type type) {
  size_t place;
  Text text = {.arena = w->b->arena};
  if (!enter(&w->types, type.ptr, &place)) return place;
  mlirTypePrint(type, text_append_piece, &text);
  put_entry(w, &w->types, &text);
  return place;
}

static void put_dictionary(Writer *w, const Contents *c) {
  VEC(MlirNamedAttribute) named = {0};
  FOR_EACH(attr, c->attrs)
    if (attr->value.ptr)
      VEC_PUSH(w->b->arena, &named,
               mlirNamedAttributeGet(mlirIdentifierGet(w->b->context, string_ref(attr->name)),
                                     attr->value));
  Attr dictionary = mlirDictionaryAttrGet(w->b->context, (intptr_t)named.len, named.at);
  size_t place = 0;
  Text text = {.arena = w->b->arena};
  if (named.len && enter(&w->dictionaries, dictionary.ptr, &place)) {
    mlirAttributePrint(dictionary, text_append_piece, &text);
    put_entry(w, &w->dictionaries, &text);
  }
  put_number(&w->code, place);
}

static bool is_pooled(Attr value) {
  Type type = mlirAttributeGetType(value);
  return mlirTypeIsAIndex(type) || mlirTypeIsAF32(type) ||
         (mlirTypeIsAInteger(type) && mlirIntegerTypeIsSignless(type) &&
          mlirIntegerTypeGetWidth(type) <= 64);
}

static size_t constant_id(Writer *w, Attr value) {
  size_t place;
  Text *out = &w->constants.bytes;
  if (!enter(&w->constants, value.ptr, &place)) return place - 1;
  bool real = mlirAttributeIsAFloat(value);
  put_fixed(out, real ? FLOAT_CONSTANT : SIGNED_CONSTANT, 1);
  put_number(out, type_id(w, mlirAttributeGetType(value)));
  union {
    float value;
    uint32_t bits;
  } number = {real ? (float)mlirFloatAttrGetValueDouble(value) : 0};
  if (real) put_number(out, sizeof number), put_fixed(out, number.bits, sizeof number);
  else put_signed(out, mlirIntegerAttrGetValueInt(value));
  return place - 1;
}

static bool fits(const Record *record, Op op) {
  bool counts = record->operands == COUNTED || record->immediate >= TWO_LISTS;
  return (counts || record->operands == op_operand_count(op)) &&
         record->regions == op_region_count(op) &&
         (record->results == COUNTED || record->results == op_result_count(op)) &&
         (record->immediate != CONSTANT || is_pooled(op_attr(op, "value")));
}

// Moves what the record holds by itself out of the attributes.
static void take_immediate(Writer *w, const Record *record, Op op, Contents *c, Text *out) {
  switch (record->immediate) {
  case PREDICATE: put_fixed(out, mlirIntegerAttrGetValueInt(take_attr(c, "predicate")), 1); break;
  case EVENT:
    put_fixed(out, enum_read(take_attr(c, "src_op"), ENUM_OP_TYPE), 1);
    put_fixed(out, enum_read(take_attr(c, "dst_op"), ENUM_OP_TYPE), 1);
    put_fixed(out, enum_read(take_attr(c, "event_id"), ENUM_EVENT), 1);
    break;
  case CONSTANT: put_number(out, constant_id(w, take_attr(c, "value"))); break;
  case TWO_LISTS:
    put_fixed(out, 0, 1);
    for (int list = 0; list < 2; list++) put_number(out, c->operands.len / 2);
    break;
  case PRESENCE:
    put_fixed(out,
              !!isa_operand(op, "valid_row").ptr | !!isa_operand(op, "valid_col").ptr << 1 |
                  !!isa_operand(op, "addr").ptr << 2,
              1);
    break;
  default: break;
  }
}

static void define(Writer *w, Value value) {
  enter(&w->values, value.ptr, &(size_t){0});
  put_number(&w->code, type_id(w, value_type(value)));
}

static void put_results(Writer *w, Op op, bool counted) {
  if (counted) put_number(&w->code, op_result_count(op));
  for (int i = 0; i < op_result_count(op); i++) define(w, op_result(op, i));
}

static void put_operands(Writer *w, const Contents *c, bool counted) {
  if (counted) put_number(&w->code, c->operands.len);
  FOR_EACH(value, c->operands)
    put_number(&w->code, *(const size_t *)map_get(&w->values.places, value->ptr) - 1);
}

static bool put_regions(Writer *w, Op op);

static bool put_op(Writer *w, Op op) {
  Contents c = contents_for_ptoas(w->b, op);
  Record record;
  Text immediate = {.arena = w->b->arena};
  bool is_short = record_of(op, &record) && fits(&record, op);
  if (is_short) take_immediate(w, &record, op, &c, &immediate);
  put_fixed(&w->code, is_short ? record.opcode : IN_FULL, 2);
  put_dictionary(w, &c);
  if (is_short) {
    if (record.variant != NO_VARIANT) put_fixed(&w->code, record.variant, 1);
    text_append(&w->code, text_string(&immediate), immediate.len);
    put_operands(w, &c, record.operands == COUNTED);
    put_results(w, op, record.results == COUNTED);
  } else {
    put_number(&w->code, string_id(w, c.name));
    put_results(w, op, true);
    put_operands(w, &c, true);
    put_number(&w->code, op_region_count(op));
  }
  return put_regions(w, op);
}

static bool put_regions(Writer *w, Op op) {
  for (int region = 0; region < op_region_count(op); region++) {
    Block body = op_body(op, region);
    put_number(&w->code, body.ptr != NULL);
    if (!body.ptr) continue;
    if (mlirBlockGetNextInRegion(body).ptr || op_is(op, "builtin.module"))
      return op_error(
          op, "has branches between blocks, or is a module, which PTO bytecode cannot hold");
    put_number(&w->code, block_arg_count(body));
    for (int i = 0; i < block_arg_count(body); i++) define(w, block_arg(body, i));
    size_t count = 0;
    FOR_OPS(inner, body) count++;
    put_number(&w->code, count);
    FOR_OPS(inner, body)
      if (!put_op(w, inner)) return false;
  }
  return true;
}

static bool put_module(Writer *w, Op module) {
  size_t count = 0;
  FOR_OPS(func, op_body(module, 0)) {
    if (!is_func_func(func))
      return op_error(func, "is no function, and PTO bytecode holds only those");
    count++;
  }
  Contents own = contents_for_ptoas(w->b, module);
  put_fixed(&w->code, 64 << 8, 2); // no profile, and an index of 64 bits
  put_dictionary(w, &own);
  put_number(&w->code, 0); // globals
  put_number(&w->code, count);
  FOR_OPS(func, op_body(module, 0)) {
    Contents c = contents_for_ptoas(w->b, func);
    put_number(&w->code, string_id(w, op_string_attr(func, "sym_name")));
    put_number(&w->code, type_id(w, mlirTypeAttrGetValue(op_attr(func, "function_type"))));
    put_fixed(&w->code, 0, 1);
    put_dictionary(w, &c);
  }
  FOR_OPS(func, op_body(module, 0)) {
    w->values = (Table){.bytes = {.arena = w->b->arena}};
    if (!put_regions(w, func)) return false;
  }
  return true;
}

static void put_section(Text *out, int id, const Text *bytes, const size_t *count) {
  Text head = {.arena = out->arena};
  if (count) put_number(&head, *count);
  put_fixed(out, id, 1);
  put_fixed(out, head.len + bytes->len, 4);
  text_append(out, text_string(&head), head.len);
  text_append(out, text_string(bytes), bytes->len);
}

bool write_bytecode(Op module, Text *out) {
  Builder b = {.context = op_context(module), .arena = out->arena};
  Text sections = {.arena = out->arena};
  Table empty = {.bytes = sections};
  Writer w = {&b, empty, empty, empty, empty, empty, sections};
  if (!put_module(&w, module)) return false;
  put_section(&sections, STRINGS, &w.strings.bytes, &w.strings.len);
  put_section(&sections, TYPE_TABLE, &w.types.bytes, &w.types.len);
  put_section(&sections, ATTR_TABLE, &w.dictionaries.bytes, &w.dictionaries.len);
  put_section(&sections, CONSTANTS, &w.constants.bytes, &w.constants.len);
  put_section(&sections, MODULE, &w.code, NULL);
  text_append(out, BYTECODE_MAGIC, sizeof BYTECODE_MAGIC);
  put_fixed(out, 0, 4); // the version, and flags
  put_fixed(out, sections.len, 4);
  text_append(out, sections.at, sections.len);
  return true;
}
