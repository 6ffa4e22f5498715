// Single values, small arrays of them, and printing.
#include "pto/rows.h"
#include <string.h>

static bool verify_load(const Instr *in) {
  return check_same_elem(in, in->row->operands[0].name, "result");
}

static bool verify_store(const Instr *in) {
  return check_same_elem(in, "value", in->row->operands[0].name);
}

static bool check_in_tile(const Instr *in, const char *slot) {
  TileBuf tile = instr_tile(in, slot);
  return check_range(in, "offset", constant_or_dynamic(instr_value(in, "offset")), 0,
                     tile.rows * tile.cols - 1);
}

static bool verify_get(const Instr *in) { return verify_load(in) && check_in_tile(in, "src"); }
static bool verify_set(const Instr *in) { return verify_store(in) && check_in_tile(in, "dst"); }

static bool verify_array(const Instr *in) {
  Value array = op_operand_count(in->op) ? instr_value(in, "array") : op_result(in->op, 0);
  Shape shape;
  local_array_read(value_type(array), &shape);
  for (int d = 0; d < shape.rank; d++)
    if (shape.dims[d] < 1)
      return op_error(in->op, "an array has static, positive sizes, not %s", shape_text(shape).s);
  if (!op_operand_count(in->op)) return true;
  Group indices = instr_group(in, "index");
  if (!check_equal(in, "the number of indices", indices.count, shape.rank)) return false;
  for (int d = 0; d < shape.rank; d++)
    if (!check_range(in, "index", constant_or_dynamic(group_at(indices, d)), 0, shape.dims[d] - 1))
      return false;
  return op_result_count(in->op) ? verify_load(in) : verify_store(in);
}

static bool verify_field(const Instr *in) {
  Attr path = op_attr(in->op, "path");
  Type type = value_type(instr_value(in, "record")), fields;
  if (!op_is(value_def(instr_value(in, "record")), "pto.declare_struct"))
    return op_error(in->op, "takes a struct only from declare_struct, in the same function");
  for (intptr_t i = 0; i < mlirArrayAttrGetNumElements(path); i++) {
    int64_t field = mlirIntegerAttrGetValueInt(mlirArrayAttrGetElement(path, i));
    if (!struct_read(type, &fields)) return op_error(in->op, "has a path that goes past a scalar");
    if (!check_range(in, "a field", field, 0, mlirTupleTypeGetNumTypes(fields) - 1)) return false;
    type = mlirTupleTypeGetType(fields, field);
  }
  Type given = value_type(in->row->result ? op_result(in->op, 0) : instr_value(in, "value"));
  return SAME(type, given) ||
         op_error(in->op, "has a path to %s, not to %s", type_text(type).s, type_text(given).s);
}

static bool verify_struct(const Instr *in) {
  FOR_USES(use, op_result(in->op, 0))
    if (!op_in_dialect(use_owner(use), "pto"))
      return op_error(in->op, "gives a struct that cannot leave its scope, as it would through %s",
                      op_name(use_owner(use)));
  return true;
}

// A tile outside vec is printed by way of global memory.
static bool verify_tile_print(const Instr *in) {
  TileBuf tile = instr_tile(in, "src");
  bool staged = instr_value(in, "staging").ptr;
  if (!tile.elem.ptr) return !staged || op_error(in->op, "takes a staging window only for a tile");
  return staged || tile.space == PTO_VEC || instr_chip(in)->is_host ||
         op_error(in->op, "src must be in vec, not %s, unless there is a staging window",
                  space_name(tile.space));
}

// The format reaches printf, so it must take just the one value.
static bool verify_print(const Instr *in) {
  Type type = value_type(op_operand(in->op, 0));
  bool real = type_is_float(type), pointer = kinds_of(type) & KIND_PTR;
  int conversions = 0;
  for (const char *at = op_string_attr(in->op, "format"); (at = strchr(at, '%')); at++) {
    if (*++at == '%') continue;
    at += strspn(at, "+-# .0123456789lh");
    if (!*at || !strchr(real ? "feEgG" : pointer ? "p" : "diuxX", *at) || conversions++)
      return op_error(in->op, "format may have one conversion, which must be for %s",
                      real      ? "a float"
                      : pointer ? "a pointer"
                                : "an integer");
  }
  return true;
}

// clang-format off
#define QUERY(call) .opcode = PTO_OP_none, .result = KIND_I64, .syntax = "attrs", .cpp = call "()"
#define SETTING(call) .opcode = PTO_OP_none, .flags = ORDERED, .cpp = call
#define NEW_ARRAY                                                                                  \
  .opcode = PTO_OP_none, .flags = DECLARES, .result = KIND_ARRAY, .syntax = "attrs -> @result",        \
  .cpp = "", .verify = verify_array
#define ELEMENT     {"array", KIND_ARRAY}, INDEX("index", VARIADIC)
#define FIELD       PTO_OP_none, .flags = ORDERED, .attrs = {{"path", ATTR_INTS, REQUIRED}}, .verify = verify_field
#define ARRAY_GET   PTO_OP_none, .flags = ORDERED, .cpp = "$array[$index]", .verify = verify_array
#define ARRAY_SET   PTO_OP_none, .flags = ORDERED, .cpp = "$array[$index] = $value", .verify = verify_array

const IsaRow scalar_rows[] = {
    {"pto.get_block_idx", "Which block of the launch this is", QUERY("get_block_idx")},
    {"pto.get_block_num", "How many blocks there are", QUERY("get_block_num")},
    {"pto.get_subblock_idx", "Which vector core of the block this is", QUERY("get_subblockid")},
    {"pto.get_subblock_num", "How many vector cores it has", QUERY("get_subblockdim")},
    {"pto.load_scalar", "One element of global memory, or on a5 of vec",
     {{"ptr", KIND_PTR | KIND_LOCAL_PTR, ACCESS_READ}, INDEX("offset", 0)}, PTO_OP_load_scalar, .result = KIND_SCALAR,
     .syntax = "$ptr [ $offset ] attrs : @ptr -> @result", .cpp = "$ptr[$offset]",
     .verify = verify_load},
    {"pto.store_scalar", "Writes one",
     {{"ptr", KIND_PTR | KIND_LOCAL_PTR, ACCESS_WRITE | PARTIAL}, INDEX("offset", 0), {"value", KIND_SCALAR}}, PTO_OP_store_scalar, .syntax = "$value , $ptr [ $offset ] attrs : @ptr , @value",
     .cpp = "$ptr[$offset] = $value", .verify = verify_store},
    {"pto.tgetval", "One element of a tile", {IN("src", 0), INDEX("offset", 0)}, PTO_OP_GetValue,
     .result = KIND_SCALAR, .syntax = "ins ( $src , $offset : @src , @offset ) outs : @result attrs",
     .cpp = "$src.GetValue($offset)", .verify = verify_get},
    {"pto.tsetval", "Writes one", {DST(PARTIAL), INDEX("offset", 0), {"value", KIND_SCALAR}}, PTO_OP_SetValue, .cpp = "$dst.SetValue($offset, $value)", .verify = verify_set},
    {"pto.ssbuf_load", "The word at a byte offset in the scalar buffer that a block's cores share",
     {INDEX("offset", 0)}, PTO_OP_load_scalar, .flags = ORDERED | JOINED_ONLY, .result = KIND_I32,
     .syntax = "$offset attrs -> @result", .cpp = "PTO_SSBUF($offset)"},
    {"pto.ssbuf_store", "Writes one", {INDEX("offset", 0), {"value", KIND_I32}}, PTO_OP_store_scalar,
     .flags = ORDERED | JOINED_ONLY, .syntax = "$offset , $value attrs : @value",
     .cpp = "PTO_SSBUF($offset) = $value"},

    {"pto.declare_local_array", "An array of scalars, all zero", NEW_ARRAY},
    {"pto.local_array_get", "One of its elements", {ELEMENT}, ARRAY_GET, .result = KIND_SCALAR,
     .syntax = "$array [ $index ] attrs : @array -> @result"},
    {"pto.local_array_set", "Writes one", {ELEMENT, {"value", KIND_SCALAR}}, ARRAY_SET,
     .syntax = "$array [ $index ] , $value attrs : @array , @value"},
    {"pto.declare_eventid_array", "An array of event numbers, all zero", NEW_ARRAY},
    {"pto.eventid_array_get", "One of its elements", {ELEMENT}, ARRAY_GET, .result = KIND_INDEX,
     .syntax = "$array [ $index ] attrs : @array"},
    {"pto.eventid_array_set", "Writes one", {ELEMENT, INDEX("value", 0)}, ARRAY_SET,
     .syntax = "$array [ $index ] , $value attrs : @array"},
    {"pto.declare_struct", "A struct of scalars, all zero", .opcode = PTO_OP_none, .flags = DECLARES,
     .result = KIND_STRUCT, .syntax = "attrs -> @result", .cpp = "", .verify = verify_struct},
    {"pto.struct_get", "The field at the end of a path", {{"record", KIND_STRUCT}}, FIELD, .result = KIND_SCALAR,
     .syntax = "$record #path attrs : @record -> @result", .cpp = "$record#path"},
    {"pto.struct_set", "Writes one", {{"record", KIND_STRUCT}, {"value", KIND_SCALAR}}, FIELD,
     .syntax = "$record #path , $value attrs : @record , @value", .cpp = "$record#path = $value"},

    {"pto.set_vector_mask", "Sets the vector mask, which every tile instruction sets again",
     {{"high", KIND_I64}, {"low", KIND_I64}}, SETTING("set_vector_mask($high, $low)"),
     .syntax = "$high , $low attrs : @high , @low"},
    {"pto.set_mask_norm", "Makes that mask a bit for each element", SETTING("set_mask_norm()"),
     .syntax = "attrs"},
    {"pto.set_mask_count", "Makes it a count of elements", SETTING("set_mask_count()"),
     .syntax = "attrs"},
    {"pto.set_mm_layout", "Chooses the order in which a product's boxes are finished",
     SETTING("set_ctrl(#by_columns ? sbitset1(get_ctrl(), 51) : sbitset0(get_ctrl(), 51))"),
     .attrs = {{"by_columns", ATTR_BOOL}}, .syntax = "attrs"},

    {"pto.tprint", "Prints a tile or a window", 
     {{"src", KIND_TILE | KIND_WINDOW, ACCESS_READ}, GLOBAL("staging", ACCESS_SCRATCH | OPTIONAL)},
     PTO_OP_TPRINT, .flags = ORDERED, .attrs = {{"printFormat", ENUM_PRINT_FORMAT}},
     .cpp = "TPRINT($src)|TPRINT<#printFormat>($src, $staging?)", .verify = verify_tile_print},
    {"pto.print", "Prints a scalar or an address, as printf would",
     {{"scalar", KIND_SCALAR | KIND_PTR}}, PTO_OP_TPRINT,
     .flags = ORDERED | NO_PIPE, .attrs = {{"format", ATTR_STRING, REQUIRED}},
     .syntax = "ins ( #format , $scalar : @scalar ) attrs", .cpp = "cce::printf(#format, $scalar)",
     .verify = verify_print},
    {"pto.show", "Shows ptoc's debugger a label, with a tile, a window or a scalar",
     {{"src", KIND_TILE | KIND_WINDOW | KIND_SCALAR | KIND_INDEX, ACCESS_READ | OPTIONAL}}, PTO_OP_show,
     .flags = ORDERED | NO_PIPE, .attrs = {{"label", ATTR_STRING, REQUIRED}},
     .syntax = "#label <? , $src : @src ?> attrs", .cpp = "PTO_SHOW(#label, $src?)"},
    {"pto.trap", "Stops the kernel with an error", .opcode = PTO_OP_none, .flags = ORDERED,
     .syntax = "attrs", .cpp = "trap()"},
    {0},
};
// clang-format on
